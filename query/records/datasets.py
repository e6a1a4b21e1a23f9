"""Uses, and the items that compare them. Every reader produces these, whatever the file format."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from ctxsim.query.records.arrays import groups, numbered
from ctxsim.query.records.caching import cached_property
from ctxsim.query.records.targets import NO_PARTNER, Target, Targets, normalised, normalised_offsets
from ctxsim.query.records.uses import Use, Uses, Word

# What is kept about each use of a word that was sampled. `weight` is how many of the corpus's uses it stands for.
# `document_digest` is of all the word's uses in its document, so that copies of a document can be known.
SAMPLED_USE = np.dtype([("use", "<i8"), ("weight", "<f8"), ("document_digest", "<u8")])
# Where a use stands in a corpus: its document's number, and its sentence's in that. Both count from 1.
PLACE = np.dtype([("document", "<i4"), ("sentence", "<i4")])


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


class PairKinds(NamedTuple):
    """Which kinds of pair a data set has."""

    of_one_word: bool = False
    of_two_words: bool = False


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


class DocumentSize(NamedTuple):
    """A corpus's document, whether or not it has a use. Its copies have the same `tokens` and `digest`."""

    extra: dict[str, str]
    tokens: int
    digest: int


class SentenceRun(NamedTuple):
    """Sentences that follow each other in a document. `first` is the number of the first.

    A document may have several sets of columns, as of its speakers. `document_id` counts those: its DocumentSizes.
    """

    document_number: int
    document: str
    first: int
    sentences: list[str]
    document_id: int


@dataclass(frozen=True)
class Dataset:
    """`lang` is such as de-en where the left and the right uses differ in language.

    `table` is the user's header and rows, as they were given. `is_ordinal` says that gold is labels
    on a scale, to be scored by Krippendorff's alpha. `found` counts each word's uses in a corpus, before any sampling,
    and `sampled` has a SAMPLED_USE for each use of a word that had more than were kept. `is_normalised` says that it
    has old print, which models read in today's letters. Pairs never do, for their published scores must stay exact.

    A corpus has a PLACE for each use, unless it is from format 2 or 3. Its `running_text` is never held in memory: that
    gives it in parts, each of which is a list of SentenceRuns in JSON.
    """

    lang: str
    uses: Uses
    items: list[Item]
    table: list[list[str]] | None = None
    is_ordinal: bool = False
    changes: list[GoldChange] = field(default_factory=list)
    found: dict[str, int] = field(default_factory=dict)
    sampled: np.ndarray = field(default_factory=lambda: np.empty(0, SAMPLED_USE), compare=False)
    is_normalised: bool = False
    documents: list[DocumentSize] = field(default_factory=list)
    places: np.ndarray = field(default_factory=lambda: np.empty(0, PLACE), compare=False)
    running_text: Callable[[], Iterable[bytes]] = field(default=tuple, compare=False)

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
        return cls(lang, Uses.of(uses), items)

    @property
    def slots_per_item(self) -> int:
        return len(self.items[0].slots) if self.items else 0

    def slots(self) -> list[Slot]:
        return [slot for item in self.items for slot in item.slots]

    def pair(self, slot: Slot) -> Pair:
        return Pair(self.uses[slot.left], self.uses[slot.right], slot.gold)

    def pairs(self) -> list[Pair]:
        uses = list(self.uses) if self.items else []
        return [Pair(uses[left], uses[right], gold) for left, right, gold in self.slots()]

    @cached_property
    def is_of_one_word(self) -> np.ndarray:
        """For each slot."""
        return np.array([pair.is_of_one_word for pair in self.pairs()], bool)

    def pair_kinds(self) -> PairKinds:
        return PairKinds(bool(self.is_of_one_word.any()), not self.is_of_one_word.all())

    def sides(self) -> np.ndarray:
        """(slots, 2): the position of each slot's left and right use."""
        return np.array([(slot.left, slot.right) for slot in self.slots()], np.int64).reshape(-1, 2)

    def gold(self) -> np.ndarray:
        """(items, slots), with NaN for no rating."""
        return np.array([[slot.gold for slot in item.slots] for item in self.items], float)

    def only(self, is_kept: np.ndarray, uses: Uses, found: dict[str, int]) -> "Dataset":
        """A corpus with some of its uses, which `uses` may give other words."""
        sampled = self.sampled[is_kept[self.sampled["use"]]]
        sampled["use"] = (is_kept.cumsum() - 1)[sampled["use"]]
        places = self.places[is_kept] if len(self.places) else self.places
        fewer = replace(self, uses=uses, found=found, sampled=sampled, places=places)
        vars(fewer)["_targets"] = self._targets.take(is_kept)  # Their keys take long to compute.
        return fewer

    def targets(self) -> Targets:
        """One for each use. Its partner is the first use in its own text that it is compared with."""
        return self._targets

    @cached_property
    def _targets(self) -> Targets:
        texts, spans, sides = self.uses.rows["text"], self.uses.spans(), self.sides()
        partners = np.broadcast_to(np.array(NO_PARTNER, np.int32), spans.shape)
        if len(in_one_text := sides[texts[sides[:, 0]] == texts[sides[:, 1]]]):
            partnered, firsts = np.unique(in_one_text, return_index=True)
            partners = partners.copy()
            partners[partnered] = spans[in_one_text[:, ::-1].ravel()[firsts]]
        if self.is_normalised:
            return Targets.in_texts(*_normalised(self.uses.texts, texts, spans), partners)
        return Targets.in_texts(self.uses.texts, texts, spans, partners)

    def compares_the_same(self, other: "Dataset") -> bool:
        """Whether a number for each of its slots fits the other's too. Lemmas, gold and columns may differ."""
        return self.slots_per_item == other.slots_per_item and np.array_equal(self._compared(), other._compared())

    def _compared(self) -> np.ndarray:
        keys = self.targets().keys
        return keys[self.sides().ravel()] if self.items else keys


def _normalised(texts: list[str], rows: np.ndarray, spans: np.ndarray) -> tuple[list[str], np.ndarray, np.ndarray]:
    modern, numbers = numbered(map(normalised, texts))
    is_changed = np.array([text != modern[number] for text, number in zip(texts, numbers.tolist(), strict=True)])
    changed, spans = np.flatnonzero(is_changed[rows]), spans.copy()
    for in_text in (changed[same] for same in groups(rows[changed])):
        spans[in_text] = normalised_offsets(texts[rows[in_text[0]]])[spans[in_text]]
    return modern, numbers[rows], spans


def _target(use: Use, compared_with: Use) -> Target:
    return Target(use.text, use.span, compared_with.span if use.text == compared_with.text else None)


def by_text(pair: Pair) -> list[tuple[Use, ...]]:
    """A pair's uses, together where they share their text."""
    return [(pair.left, pair.right)] if pair.left.text == pair.right.text else [(pair.left,), (pair.right,)]
