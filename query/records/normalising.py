"""Old print and scanned text, as a model should read it. The user is always shown her own."""

import re
import unicodedata

import numpy as np

# Inside a word, and no part of it: a soft hyphen, a character of no width, or a hyphen at a line's end.
JOINER = re.compile(r"[-¬⸗\u00ad](?<=[^\s\d-].)\n(?=[^\W\d])|[\u00ad\u200b\u2060\ufeff]|¬(?<=\w¬) ?(?=\w)")
# Not all of NFKC, which would also rewrite ordinary punctuation and turn m² into m2.
OLD_LETTERS = re.compile(f"{JOINER.pattern}|[ſẛꝛﬀ-ﬆĳĲ]|.[\u0300-\u036f]+")
MAY_BE_OLD = re.compile("[\n¬\u00ad\u200b\u2060\ufeffſẛꝛﬀ-ﬆĳĲ\u0300-\u036f]")
# A round r, and the small e above a vowel that became the umlaut.
MODERN = str.maketrans({"ꝛ": "r", "\u0364": "\u0308"})


def _modern(found: re.Match[str]) -> str:
    return (
        "" if JOINER.match(found.string, found.start()) else unicodedata.normalize("NFKC", found[0].translate(MODERN))
    )


def normalised(text: str) -> str:
    return OLD_LETTERS.sub(_modern, text) if MAY_BE_OLD.search(text) else text


def normalised_offsets(text: str) -> np.ndarray:
    """For each offset in the text, and for its end, the offset in the normalised text."""
    lengths = np.ones(len(text) + 1, np.int64)
    for found in OLD_LETTERS.finditer(text):
        lengths[found.start() : found.end()] = 0
        lengths[found.start()] = len(_modern(found))
    return lengths.cumsum() - lengths


def needs_normalising(texts: list[str]) -> bool:
    return any(normalised(text) != text for text in texts)
