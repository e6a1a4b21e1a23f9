"""Uses, and the items that compare them. Every reader produces these, whatever the file format."""

import hashlib
from collections.abc import Iterable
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


class Use(NamedTuple):
    """One word in one text. `line` is in the user's file; `id` and `extra` are the user's own columns.

    Where the user gave no lemma, `word` is the form, and `dictionary_form` the lemmatiser's, if that differs.
    """

    text: str
    start: int
    end: int
    word: Word
    line: int = 0
    id: str | None = None
    extra: dict[str, str] | None = None
    dictionary_form: str | None = None
    gold_senses: list[str] | None = None
    gold_cluster: int | None = None
    has_given_word: bool = False

    @property
    def lemma(self) -> str:
        return self.dictionary_form or self.word.lemma

    @property
    def span(self) -> Span:
        return self.start, self.end

    @property
    def form(self) -> str:
        return self.text[self.start : self.end]


class Slot(NamedTuple):
    """Two uses to compare, as their positions in the data set's uses."""

    left: int
    right: int
    gold: float | None = None


class Item(NamedTuple):
    slots: tuple[Slot, ...]
    line: int
    id: str | None = None
    extra: dict[str, str] | None = None


class Pair(NamedTuple):
    """A slot with its uses filled in."""

    left: Use
    right: Use
    gold: float | None = None

    @property
    def is_of_one_word(self) -> bool:
        """They have the same lemma, or the same form."""
        left, right = self.left, self.right
        return left.lemma.casefold() == right.lemma.casefold() or left.form.casefold() == right.form.casefold()


class PairRow(NamedTuple):
    """An item with its uses filled in, as a table of pairs gives it."""

    pairs: tuple[Pair, ...]
    line: int
    id: str | None = None
    extra: dict[str, str] | None = None


class GoldChange(NamedTuple):
    """How much people found a word to differ between two groups of its uses."""

    lemma: str
    pos: str
    group1: str
    group2: str
    graded: float | None
    binary: bool | None


@dataclass(frozen=True)
class Dataset:
    """`lang` is such as de-en where the left and the right uses differ in language.

    `table` is the user's header and a row for each item, as they were given. `is_ordinal` says that gold is labels
    on a scale, to be scored by Krippendorff's alpha. `found` counts each word's uses in a corpus, before any sampling.
    """

    lang: str
    uses: list[Use]
    items: list[Item]
    table: list[list[str]] | None = None
    is_ordinal: bool = False
    changes: list[GoldChange] = field(default_factory=list)
    found: dict[str, int] = field(default_factory=dict)

    @classmethod
    def of_pairs(cls, lang: str, rows: Iterable[PairRow]) -> "Dataset":
        """A use that stands in several rows is kept once, at its first position."""
        uses: list[Use] = []
        positions: dict[tuple[Target, Word], int] = {}

        def position(use: Use, other: Use, line: int) -> int:
            key = _target(use, other), use.word
            if key not in positions:
                positions[key] = len(uses)
                uses.append(use._replace(line=line))
            return positions[key]

        items = []
        for row in rows:
            slots = [
                Slot(position(left, right, row.line), position(right, left, row.line), gold)
                for left, right, gold in row.pairs
            ]
            items.append(Item(tuple(slots), row.line, row.id, row.extra))
        return cls(lang, uses, items)

    @property
    def slots_per_item(self) -> int:
        return len(self.items[0].slots) if self.items else 0

    def slots(self) -> list[Slot]:
        return [slot for item in self.items for slot in item.slots]

    def pair(self, slot: Slot) -> Pair:
        return Pair(self.uses[slot.left], self.uses[slot.right], slot.gold)

    def pairs(self) -> list[Pair]:
        return list(map(self.pair, self.slots()))

    def sides(self) -> np.ndarray:
        """(slots, 2): the position of each slot's left and right use."""
        return np.array([(slot.left, slot.right) for slot in self.slots()], np.int64).reshape(-1, 2)

    def gold(self) -> np.ndarray:
        """(items, slots), with NaN for no rating."""
        return np.array([[slot.gold for slot in item.slots] for item in self.items], float)

    def targets(self) -> list[Target]:
        """One for each use. Its partner is the first use in its own text that it is compared with."""
        targets = [Target(use.text, use.span) for use in self.uses]
        for slot in reversed(self.slots()):
            left, right = self.uses[slot.left], self.uses[slot.right]
            if left.text == right.text:
                targets[slot.left], targets[slot.right] = _target(left, right), _target(right, left)
        return targets

    def compares_the_same(self, other: "Dataset") -> bool:
        """Whether a number for each of its slots fits the other's too. Lemmas, gold and columns may differ."""
        return self._compared() == other._compared()

    def _compared(self) -> tuple[int, list[tuple[str, Span]]]:
        uses = [self.uses[position] for position in self.sides().ravel().tolist()] if self.items else self.uses
        return self.slots_per_item, [(use.text, use.span) for use in uses]


def _target(use: Use, compared_with: Use) -> Target:
    return Target(use.text, use.span, compared_with.span if use.text == compared_with.text else None)


def cut_at_targets(*uses: Use) -> list[str]:
    """The text that these uses share, in pieces. The pieces at odd positions are the targets."""
    text = uses[0].text
    edges = sorted(edge for span in {use.span for use in uses} for edge in span)
    return [text[start:end] for start, end in zip([0, *edges], [*edges, len(text)], strict=True)]


def marked(*uses: Use) -> str:
    """The text that these uses share, with the targets between <b> and </b>."""
    return "".join(f"<b>{piece}</b>" if position % 2 else piece for position, piece in enumerate(cut_at_targets(*uses)))


def by_text(pair: Pair) -> list[tuple[Use, ...]]:
    """A pair's uses, together where they share their text."""
    return [(pair.left, pair.right)] if pair.left.text == pair.right.text else [(pair.left,), (pair.right,)]
