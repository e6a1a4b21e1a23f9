"""What to take from a corpus, as the user gives it."""

import re
import unicodedata

from ctxsim.indexer.tables.input_files import read_bytes, text_of
from ctxsim.query.arguments import Names, PathName, names, paths
from ctxsim.query.errors import InputError, unknown
from ctxsim.query.records.targets import TOKEN, normalised

HEADERS = ("word", "words", "lemma", "lemmas")
POS_NAMES = {"n": "n", "noun": "n", "v": "v", "verb": "v", "r": "r", "adv": "r", "adverb": "r"}
POS_NAMES |= {"a": "a", "adj": "a", "adjective": "a"}


def named_words(words: Names, file: PathName | None) -> list[str]:
    given = names(words) + [word for path in paths(file) for word in _listed(path, text_of(read_bytes(path), path))]
    for word in given:
        if not TOKEN.search(word) or re.search(r"[,;\t_*|]", word):
            raise InputError(
                f"'{word[:60]}' is no word to look for. Give each word or phrase by itself, in its dictionary form "
                "and with no tag: one for each --word, or one on each line of --words."
            )
    return list(dict.fromkeys(unicodedata.normalize("NFC", " ".join(normalised(word).split())) for word in given))


def parts_of_speech(given: Names) -> list[str]:
    if unknown_names := [name for name in names(given) if name.lower() not in POS_NAMES]:
        raise unknown("part of speech", unknown_names[0], "nvar", "They are noun, verb, adjective and adverb.")
    return sorted({POS_NAMES[name.lower()] for name in names(given)})


def _listed(path: object, text: str) -> list[str]:
    """One on each line, also as a spreadsheet saves one column."""
    words = [word for line in text.split("\n") if (word := line.strip(' \t,;"\xa0')) and not word.startswith("#")]
    if str(path).lower().endswith((".csv", ".tsv")) and words and words[0].lower() in HEADERS:
        del words[0]
    if not words:
        raise InputError(f"{path} lists no words. Write one on each line.")
    return words
