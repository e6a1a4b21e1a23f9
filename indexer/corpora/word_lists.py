"""The words to look for, as the user gives them."""

import re
import unicodedata

from ctxsim.indexer.readers.decoding import read_bytes, text_of
from ctxsim.indexer.readers.lemmas import TOKEN
from ctxsim.query.api.arguments import Names, PathName, names, paths, whole_number
from ctxsim.query.api.errors import InputError
from ctxsim.query.store.origins import WordSearch

HEADERS = ("word", "words", "lemma", "lemmas")


def word_search(words: Names, file: PathName | None, max_uses: int | None, seed: int | None) -> WordSearch | None:
    """None where nothing says that the data is a corpus."""
    given = names(words) + [word for path in paths(file) for word in _listed(path, text_of(read_bytes(path), path))]
    if not given and max_uses is None and seed is None:
        return None
    for word in given:
        if not TOKEN.search(word) or re.search(r"[,;\t_*|]", word):
            raise InputError(
                f"'{word[:60]}' is no word to look for. Give each word or phrase by itself, in its dictionary form "
                "and with no tag: one for each --word, or one on each line of --words."
            )
    spelt = [unicodedata.normalize("NFC", " ".join(word.split())) for word in given]
    max_uses = None if max_uses is None else whole_number("--max-uses", max_uses, least=1)
    return WordSearch(spelt, max_uses, None if seed is None else whole_number("--seed", seed)).after(WordSearch([]))


def _listed(path: object, text: str) -> list[str]:
    """One on each line, also as a spreadsheet saves one column."""
    words = [word for line in text.split("\n") if (word := line.strip(' \t,;"\xa0')) and not word.startswith("#")]
    if str(path).lower().endswith((".csv", ".tsv")) and words and words[0].lower() in HEADERS:
        del words[0]
    if not words:
        raise InputError(f"{path} lists no words. Write one on each line.")
    return words
