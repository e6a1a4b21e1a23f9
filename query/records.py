"""What every reader produces, whatever the file format."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

Span = tuple[int, int]


class Target(NamedTuple):
    """A span of text to encode. `partner` is the span it is compared with, when that is in the same text.

    A span that is longer than the model's limit is an error, unless it `may_be_trimmed`.
    """

    text: str
    span: Span
    partner: Span | None = None
    may_be_trimmed: bool = False

    def key(self, cut: bool = False) -> bytes:
        """The content key of its vector. The window of a text that had to be cut depends on the partner too."""
        window = f"cut {self.partner}" if cut else "whole"
        return hashlib.blake2b(f"{window} {self.span} {self.text}".encode(), digest_size=16).digest()


class Word(NamedTuple):
    """A dictionary look-up. `pos` is WordNet's n, v, a or r, or empty when unknown."""

    lemma: str
    pos: str = ""


class Occurrence(NamedTuple):
    text: str
    start: int
    end: int
    word: Word

    @property
    def span(self) -> Span:
        return self.start, self.end

    @property
    def form(self) -> str:
        return self.text[self.start : self.end]


class Slot(NamedTuple):
    first: Occurrence
    second: Occurrence
    gold: float | None = None

    def targets(self) -> tuple[Target, Target]:
        shared = self.first.text == self.second.text
        return (
            Target(self.first.text, self.first.span, self.second.span if shared else None),
            Target(self.second.text, self.second.span, self.first.span if shared else None),
        )


class Item(NamedTuple):
    slots: tuple[Slot, ...]
    line: int


class Sense(NamedTuple):
    """A candidate sense. `rank` is its place in WordNet's order, from 1. `pos_rank` is its place by frequency among
    the senses of the word's part of speech, and 0 for a sense of another part of speech."""

    synset: str
    definition: str
    rank: int
    pos_rank: int


@dataclass(frozen=True)
class Lexicon:
    """All that a data set needs of WordNet, so that scoring works without it."""

    k: int
    source: str
    copula: str
    senses: dict[Word, list[Sense]]
    relations: dict[tuple[str, str], dict[str, float]]

    def template(self, left_to_right: bool) -> str:
        # A left-to-right model must read the definition before it reaches the word.
        return "{definition}: {word}" if left_to_right else f"{{word}} {self.copula} {{definition}}"

    def rows(self) -> Iterator[tuple[Word, Sense]]:
        """Every sense, in the order of the rows of the gloss arrays. A word's senses are adjacent."""
        return ((word, sense) for word, senses in self.senses.items() for sense in senses)

    def gloss_targets(self, left_to_right: bool) -> tuple[list[Target], list[Target]]:
        """For each row's gloss context: the word, and the whole definition."""
        words, definitions = [], []
        for word, sense in self.rows():
            text = self.template(left_to_right).format(word=word.lemma, definition=sense.definition)
            first, last = (sense.definition, word.lemma) if left_to_right else (word.lemma, sense.definition)
            head, tail = (0, len(first)), (len(text) - len(last), len(text))
            words.append(Target(text, tail if left_to_right else head))
            definitions.append(Target(text, head if left_to_right else tail, may_be_trimmed=True))
        return words, definitions


@dataclass(frozen=True)
class Dataset:
    name: str
    lang: str
    items: list[Item]
    source: str = ""
    lexicon: Lexicon | None = field(default=None, repr=False)

    @property
    def slots_per_item(self) -> int:
        return len(self.items[0].slots)

    def slots(self) -> list[Slot]:
        return [slot for item in self.items for slot in item.slots]

    def gold(self) -> np.ndarray:
        """(items, slots), with NaN for no rating."""
        return np.array([[slot.gold for slot in item.slots] for item in self.items], float)

    def occurrences(self) -> list[Occurrence]:
        """Row 2n is the first word of slot n, and row 2n + 1 its second."""
        return [occurrence for slot in self.slots() for occurrence in (slot.first, slot.second)]

    def targets(self) -> list[Target]:
        return [target for slot in self.slots() for target in slot.targets()]
