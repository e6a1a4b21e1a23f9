"""A use, and many uses as columns."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, overload

import numpy as np

from ctxsim.query.records.arrays import numbered, renumbered, slices

Span = tuple[int, int]

# `text`, `headword` and `metadata` are positions in the lists of Uses.
USE = np.dtype([(name, "<i4") for name in ("text", "start", "end", "line", "headword", "metadata")])
USES_PER_PART = 65_536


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


class Headword(NamedTuple):
    """All that decides which senses a use may have. `form` is empty where the word was given."""

    word: Word
    dictionary_form: str | None = None
    form: str = ""

    @classmethod
    def of(cls, use: Use) -> "Headword":
        return cls(use.word, use.dictionary_form, "" if use.has_given_word else use.form)

    @property
    def lemma(self) -> str:
        return self.dictionary_form or self.word.lemma


class Metadata(NamedTuple):
    """What the user's file says about a use. The uses in one document of a corpus share theirs."""

    id: str | None = None
    extra: dict[str, str] | None = None
    gold_senses: list[str] | None = None
    gold_cluster: int | None = None

    def __hash__(self) -> int:
        return hash((self.id, frozenset((self.extra or {}).items()), *(self.gold_senses or ()), self.gold_cluster))


@dataclass(frozen=True, eq=False)
class Uses(Sequence[Use]):
    """`rows` has a USE for each. The lists hold distinct values, in the order in which the rows first refer to them.

    A Use object is made only when one is asked for, so whatever may meet a corpus reads the columns.
    """

    rows: np.ndarray
    texts: list[str]
    headwords: list[Headword]
    metadata: list[Metadata]

    @classmethod
    def of(cls, uses: Sequence[Use]) -> "Uses":
        rows = np.empty(len(uses), USE)
        texts, rows["text"] = numbered(use.text for use in uses)
        headwords, rows["headword"] = numbered(map(Headword.of, uses))
        metadata, rows["metadata"] = numbered(
            Metadata(use.id, use.extra, use.gold_senses, use.gold_cluster) for use in uses
        )
        for name in ("start", "end", "line"):
            rows[name] = [getattr(use, name) for use in uses]
        return cls(rows, texts, headwords, metadata)

    @classmethod
    def from_rows(
        cls, rows: np.ndarray, texts: list[str], headwords: list[Headword], metadata: list[Metadata]
    ) -> "Uses":
        """The lists may be in any order, and hold more than the rows need. `rows` is renumbered in place."""
        texts, rows["text"] = renumbered(rows["text"], texts)
        headwords, rows["headword"] = renumbered(rows["headword"], headwords)
        metadata, rows["metadata"] = renumbered(rows["metadata"], metadata)
        return cls(rows, texts, headwords, metadata)

    def __len__(self) -> int:
        return len(self.rows)

    @overload
    def __getitem__(self, chosen: int) -> Use: ...
    @overload
    def __getitem__(self, chosen: slice) -> "Uses": ...
    def __getitem__(self, chosen: int | slice) -> "Use | Uses":
        if isinstance(chosen, slice):
            return Uses.from_rows(self.rows[chosen].copy(), self.texts, self.headwords, self.metadata)
        return self._use(*self.rows.item(chosen))

    def __iter__(self) -> Iterator[Use]:
        return (self._use(*row) for part in slices(len(self), USES_PER_PART) for row in self.rows[part].tolist())

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Uses)
            and np.array_equal(self.rows, other.rows)
            and (self.texts, self.headwords, self.metadata) == (other.texts, other.headwords, other.metadata)
        )

    def _use(self, text: int, start: int, end: int, line: int, headword: int, metadata: int) -> Use:
        word, dictionary_form, form = self.headwords[headword]
        given_id, extra, gold_senses, gold_cluster = self.metadata[metadata]
        return Use(
            self.texts[text],
            start,
            end,
            word,
            line,
            given_id,
            extra,
            dictionary_form,
            gold_senses,
            gold_cluster,
            not form,
        )

    def spans(self) -> np.ndarray:
        return np.stack([self.rows["start"], self.rows["end"]], axis=1)

    def lemmas(self) -> tuple[list[str], np.ndarray]:
        """The distinct lemmas in alphabetical order, and each use's position among them."""
        lemmas = sorted({headword.lemma for headword in self.headwords})
        numbers = {lemma: number for number, lemma in enumerate(lemmas)}
        of_headwords = np.array([numbers[headword.lemma] for headword in self.headwords], np.int32)
        return lemmas, of_headwords[self.rows["headword"]]


def cut_at_targets(*uses: Use) -> list[str]:
    """The text that these uses share, in pieces. The pieces at odd positions are the targets."""
    text = uses[0].text
    edges = sorted(edge for span in {use.span for use in uses} for edge in span)
    return [text[start:end] for start, end in zip([0, *edges], [*edges, len(text)], strict=True)]


def marked(*uses: Use) -> str:
    """The text that these uses share, with the targets between <b> and </b>."""
    return "".join(f"<b>{piece}</b>" if position % 2 else piece for position, piece in enumerate(cut_at_targets(*uses)))
