"""The spellings under which a wordnet may list a word."""

import re
import unicodedata
from collections.abc import Callable, Iterator
from itertools import product
from typing import Any

# In these languages a word is the same word without its accents or vowel marks. In Croatian, sto is not što.
WITH_OPTIONAL_MARKS = ("en", "ar", "he")
SEPARATORS = re.compile(r"[\s_\-‐‑]+")
SAME_CHARACTERS = str.maketrans({"\N{RIGHT SINGLE QUOTATION MARK}": "'", "\N{ARABIC TATWEEL}": None})
LONGEST_INFLECTED_PHRASE = 4
SHORTEST_STEM = 2
ENDINGS = {
    "n": {"s": [""], "ses": ["s"], "xes": ["x"], "zes": ["z"], "ches": ["ch"], "shes": ["sh"], "ies": ["y"]}
    | {"men": ["man"], "'s": [""]},
    "v": {"s": [""], "ies": ["y"], "es": [""], "ed": ["e", ""], "ing": ["e", ""]},
    "a": {"er": ["e", ""], "est": ["e", ""]},
    "r": {},
}
# WordNet has no pronouns, articles or conjunctions. It has these spellings by accident: iodine, helium, Oregon.
FUNCTION_WORDS = frozenset(
    {"a", "an", "at", "he", "his", "i", "it", "its", "lest", "me", "nor", "or", "thou", "us", "who"}
)


def plain(spelling: str, lang: str) -> str:
    """What a word's variant spellings have in common."""
    spelling = SEPARATORS.sub(" ", spelling.lower().translate(SAME_CHARACTERS)).strip()
    if lang in WITH_OPTIONAL_MARKS:
        spelling = "".join(c for c in unicodedata.normalize("NFD", spelling) if not unicodedata.combining(c))
    return unicodedata.normalize("NFC", spelling)


def listed_spellings(entry: str, lang: str) -> set[str]:
    """The Chinese wordnet puts + before a particle that may be left out, as in 漂亮+的. The Hebrew one has ! flags."""
    if lang == "zh":
        return {plain(entry.partition("+")[0], lang), plain(entry.replace("+", ""), lang)}
    return {plain(entry.lstrip("!"), lang)}


def irregular_stems(reader: Any, pos: str) -> Callable[[str], list[str]]:
    """A look-up in WordNet's list of irregular English forms."""
    return lambda form: [plain(stem, "en") for stem in reader._exception_map[pos].get(form.replace(" ", "_"), ())]


def english_stems(form: str, pos: str, irregular: Callable[[str], list[str]]) -> list[str]:
    """What a plain form would be an inflection of, if that were a word. Any word of a phrase may be inflected."""
    words = form.split()
    if len(words) > LONGEST_INFLECTED_PHRASE:
        return []
    each_word = [[word, *(irregular(word) or _regular_stems(word, pos))] for word in words]
    stems = [*irregular(form), *map(" ".join, product(*each_word))]
    return [stem for stem in dict.fromkeys(stems) if stem != form]


def _regular_stems(word: str, pos: str) -> Iterator[str]:
    for ending, replacements in ENDINGS[pos].items():
        if word.endswith(ending) and not word.endswith("ss"):
            stems = (word.removesuffix(ending) + replacement for replacement in replacements)
            yield from (stem for stem in stems if len(stem) >= SHORTEST_STEM)
