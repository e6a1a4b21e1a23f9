"""What a method sees: some slots at one layer, with their candidate senses."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from ctxsim.query.records import Dataset
from ctxsim.query.store.sense_index import SenseIndex, unit
from ctxsim.query.store.vectors import Vectors


class Candidates(NamedTuple):
    """The first `k` senses in WordNet's order, or with `by_pos` the `k` most frequent of the part of speech."""

    k: int
    by_pos: bool


class Scores(NamedTuple):
    """A similarity for each slot and, from a method that chooses, a sense row for each occurrence (-1: none)."""

    sims: np.ndarray
    chosen: np.ndarray | None = None


def pair_cosines(vectors: np.ndarray) -> np.ndarray:
    """The cosine of each even row to the row after it."""
    first, second = vectors[::2], vectors[1::2]
    dots, *squares = (np.vecdot(a, b).astype(float) for a, b in ((first, second), (first, first), (second, second)))
    return np.clip(dots / np.maximum(np.sqrt(squares[0] * squares[1]), 1e-24), -1, 1)


class SenseGrid:
    """A row for each occurrence, and a column for each of its word's senses. Empty cells have sense row -1."""

    def __init__(self, dataset: Dataset) -> None:
        assert dataset.lexicon
        self.lexicon = dataset.lexicon
        self.senses = [sense for _, sense in self.lexicon.rows()]
        numbers = {word: number for number, word in enumerate(self.lexicon.senses)}
        sizes = np.array([len(senses) for senses in self.lexicon.senses.values()])
        words = [numbers[occurrence.word] for occurrence in dataset.occurrences()]
        columns = np.arange(max(sizes.max(), 1))
        self.rows = np.where(columns < sizes[words, None], (sizes.cumsum() - sizes)[words, None] + columns, -1)
        # The extra last entry is what sense row -1 reads.
        self._ranks = np.array([*((sense.rank, sense.pos_rank) for sense in self.senses), (0, 0)])

    def allowed(self, part: slice, candidates: Candidates) -> np.ndarray:
        ranks = self._ranks[self.rows[part], int(candidates.by_pos)]
        return (ranks > 0) & (ranks <= candidates.k)


class Chunk:
    """Row 2n is the first word of the chunk's slot n, and row 2n + 1 its second."""

    def __init__(self, vectors: Vectors, grid: SenseGrid | None, layer: int, part: slice, standardised: bool) -> None:
        self._vectors, self._grid, self._layer, self._standardised = vectors, grid, layer, standardised
        self.part = part

    @property
    def grid(self) -> SenseGrid:
        assert self._grid
        return self._grid

    def _prepared(self, vectors: np.ndarray) -> np.ndarray:
        return self._vectors.standardise(self._layer, vectors) if self._standardised else vectors

    @cached_property
    def occurrences(self) -> np.ndarray:
        return self._prepared(self._vectors.occurrences(self._layer, self.part))

    @cached_property
    def _sense_rows(self) -> np.ndarray:
        rows = self.grid.rows[self.part]
        return np.unique(rows[rows >= 0])

    @cached_property
    def _places(self) -> np.ndarray:
        """The grid, as positions in `glosses` and `definitions`."""
        return np.searchsorted(self._sense_rows, self.grid.rows[self.part])

    @cached_property
    def glosses(self) -> np.ndarray:
        return self._prepared(self._vectors.glosses(self._layer, self._sense_rows))

    @cached_property
    def definitions(self) -> np.ndarray:
        return self._prepared(self._vectors.definitions(self._layer, self._sense_rows))

    @cached_property
    def all_sense_cosines(self) -> np.ndarray:
        rows = self.grid.rows[self.part]
        if self._standardised:
            index, firsts = SenseIndex.of(self.glosses), self._places[:, 0]
        else:
            index, firsts = self._vectors.sense_index(self._layer), rows[:, 0]
        return index.similarities(self.occurrences, firsts, (rows >= 0).sum(axis=1), rows.shape[1])

    def sense_cosines(self, candidates: Candidates) -> np.ndarray:
        """Each occurrence's cosine to each of its senses, and -inf outside the candidates."""
        return np.where(self.grid.allowed(self.part, candidates), self.all_sense_cosines, -np.inf)

    def nearest(self, candidates: Candidates) -> np.ndarray:
        """The sense row of each occurrence's nearest sense, or -1."""
        cosines = self.sense_cosines(candidates)
        rows = np.take_along_axis(self.grid.rows[self.part], cosines.argmax(axis=1)[:, None], axis=1)[:, 0]
        return np.where(np.isfinite(cosines).any(axis=1), rows, -1)

    def gloss_of(self, chosen: np.ndarray) -> np.ndarray:
        """The gloss vector of each chosen sense. A word with no senses keeps its own vector."""
        if not len(self._sense_rows):
            return self.occurrences
        vectors = self.glosses[np.searchsorted(self._sense_rows, chosen)]
        vectors[chosen < 0] = self.occurrences[chosen < 0]
        return vectors

    def blend(self, senses: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Weighted sums of unit `glosses` or `definitions`. A word with no senses keeps its own vector."""
        blended, senses = unit(self.occurrences), unit(senses)
        blended[weights.any(axis=1)] = 0
        for column, places in zip(weights.T, self._places.T, strict=True):
            used = np.flatnonzero(column)
            blended[used] += column[used, None] * senses[places[used]]
        return blended
