"""The words around a use, and how strongly they go with a sense."""

import functools
import math
from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import chain
from typing import NamedTuple

from ctxsim.query.records.targets import TOKEN, WITHOUT_SPACES, normalised

WINDOW = 5
# Enough for a window of words, with some punctuation that stands alone among them.
PIECES_READ = 2 * WINDOW
COLLOCATES_GIVEN = 8
FEWEST_TOGETHER = 3


class Collocate(NamedTuple):
    """`together` is how many of the corpus's uses have it in their window."""

    word: str
    log_dice: float
    together: float


@functools.lru_cache(2**16)
def _words_of(piece: str) -> tuple[str, ...]:
    """Of some text that has no space in it."""
    if not WITHOUT_SPACES.search(piece):
        return tuple(TOKEN.findall(piece))
    from icu4py.breakers import WordBreaker

    return tuple(word for segment in WordBreaker(piece, "und") for word in TOKEN.findall(segment))


def window(before: str, after: str) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The nearest words on each side of a use, in lower case."""
    left = normalised(before).lower().rsplit(None, PIECES_READ)[-PIECES_READ:]
    right = normalised(after).lower().split(None, PIECES_READ)[:PIECES_READ]
    return tuple(chain(*map(_words_of, left)))[-WINDOW:], tuple(chain(*map(_words_of, right)))[:WINDOW]


@functools.lru_cache(2**16)
def is_content(word: str, stop_words: frozenset[str]) -> bool:
    return word not in stop_words and not any(map(str.isdigit, word)) and not (len(word) == 1 and word.isascii())


def word_frequencies(batches: Iterable[list[tuple[str, str]]]) -> dict[str, Counter[str]]:
    """In each group, from pairs of a group and a text."""
    pieces = defaultdict[str, Counter[str]](Counter)
    for batch in batches:
        for group, text in batch:
            pieces[group].update(normalised(text).lower().split())
    frequencies = {group: Counter[str]() for group in pieces}
    for group, counts in pieces.items():
        for piece, count in counts.items():
            for word in _words_of(piece):
                frequencies[group][word] += count
    return frequencies


def collocates(
    uses: list[tuple[str, str, float]], frequencies: Counter[str], stop_words: frozenset[str]
) -> list[Collocate]:
    """By logDice (Rychlý 2008). A use is its text before and after, and how many of the corpus's it stands for."""
    weights = defaultdict(list)
    for before, after, weight in uses:
        for word in set(chain(*window(before, after))):
            weights[word].append(weight)
    size, found = sum(weight for _, _, weight in uses), []
    for word, of_word in weights.items():
        if len(of_word) >= FEWEST_TOGETHER and is_content(word, stop_words):
            together = sum(of_word)
            # A sample's weights, or one word between two uses, can make it seem to be there more often than it occurs.
            dice = 2 * min(together, frequencies[word] or together) / (size + (frequencies[word] or together))
            found.append(Collocate(word, 14 + math.log2(dice), together))
    return sorted(found, key=lambda collocate: (-round(collocate.log_dice, 9), collocate.word))[:COLLOCATES_GIVEN]
