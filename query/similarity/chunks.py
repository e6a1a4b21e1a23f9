"""What a method sees: some uses at one layer, their candidate senses, and which of them to compare."""

from typing import NamedTuple

import numpy as np

from ctxsim.query.records.caching import cached_property
from ctxsim.query.vectors.projection import unit
from ctxsim.query.vectors.search import SenseIndex
from ctxsim.query.vectors.sources import VectorSource
from ctxsim.query.vectors.tagger import Tagger
from ctxsim.query.wordnet.inventory import FirstSenses


class Candidates(NamedTuple):
    """The first `k` senses in WordNet's order, or with `by_pos` the `k` most frequent of the part of speech."""

    k: int
    by_pos: bool


class Scores(NamedTuple):
    """A similarity for each slot and, from a method that chooses, (slots, 2) sense rows. -1 is no sense."""

    sims: np.ndarray
    chosen: np.ndarray | None = None


def pair_cosines(vectors: np.ndarray, sides: np.ndarray) -> np.ndarray:
    """The cosine of the two rows of `vectors` that each row of `sides` names."""
    left, right = sides.T
    dots = np.vecdot(vectors[left], vectors[right]).astype(float)
    squares = np.vecdot(vectors, vectors).astype(float)
    return np.clip(dots / np.maximum(np.sqrt(squares[left] * squares[right]), 1e-24), -1, 1)


class SenseGrid:
    """A row for each use, and a column for each of its word's senses. Empty cells have sense row -1."""

    def __init__(self, first_senses: FirstSenses) -> None:
        self.relations = first_senses.relations
        self.senses = first_senses.rows
        self.rows = first_senses.grid(slice(None), least_columns=1)
        # The extra last entry is what sense row -1 reads.
        self._ranks = np.array([*((sense.rank, sense.pos_rank) for sense in self.senses), (0, 0)])

    def allowed(self, uses: np.ndarray, candidates: Candidates) -> np.ndarray:
        ranks = self._ranks[self.rows[uses], int(candidates.by_pos)]
        return (ranks > 0) & (ranks <= candidates.k)


class Chunk:
    """Every array has a row for each of `use_rows`. `sides` gives each slot's left and right use, as such rows."""

    def __init__(
        self,
        source: VectorSource,
        grid: SenseGrid | None,
        tagger: Tagger,
        layer: int,
        compared: np.ndarray,
        standardised: bool,
    ) -> None:
        self.tagger = tagger
        self._source, self._grid, self._layer, self._standardised = source, grid, layer, standardised
        self.use_rows = np.unique(compared)
        self.sides = np.searchsorted(self.use_rows, compared)

    def compare(self, vectors: np.ndarray, chosen: np.ndarray | None = None) -> Scores:
        """The slots' cosines, from a vector for each use and perhaps the sense row that was chosen for it."""
        return Scores(pair_cosines(vectors, self.sides), None if chosen is None else chosen[self.sides])

    @property
    def grid(self) -> SenseGrid:
        assert self._grid
        return self._grid

    def _prepared(self, vectors: np.ndarray) -> np.ndarray:
        if not self._standardised:
            return vectors
        means, deviations = self._source.statistics(self._layer)
        return (vectors - means) / deviations

    @cached_property
    def uses(self) -> np.ndarray:
        return self._prepared(self._source.uses(self._layer, self.use_rows))

    @cached_property
    def sense_rows(self) -> np.ndarray:
        """These uses' part of the grid."""
        return self.grid.rows[self.use_rows]

    @cached_property
    def _distinct_senses(self) -> np.ndarray:
        return np.unique(self.sense_rows[self.sense_rows >= 0])

    @cached_property
    def _positions(self) -> np.ndarray:
        """`sense_rows`, as positions in `glosses` and `definitions`."""
        return np.searchsorted(self._distinct_senses, self.sense_rows)

    @cached_property
    def glosses(self) -> np.ndarray:
        return self._prepared(self._source.glosses(self._layer, self._distinct_senses))

    @cached_property
    def definitions(self) -> np.ndarray:
        return self._prepared(self._source.definitions(self._layer, self._distinct_senses))

    @cached_property
    def all_sense_cosines(self) -> np.ndarray:
        if self._standardised:
            index, firsts = SenseIndex.of(self.glosses), self._positions[:, 0]
        else:
            index, firsts = self._source.sense_index(self._layer), self.sense_rows[:, 0]
        return index.similarities(self.uses, firsts, (self.sense_rows >= 0).sum(axis=1), self.sense_rows.shape[1])

    def allowed(self, candidates: Candidates) -> np.ndarray:
        return self.grid.allowed(self.use_rows, candidates)

    def sense_cosines(self, candidates: Candidates) -> np.ndarray:
        """Each use's cosine to each of its senses, and -inf outside the candidates."""
        return np.where(self.allowed(candidates), self.all_sense_cosines, -np.inf)

    def nearest(self, candidates: Candidates) -> np.ndarray:
        """The sense row of each use's nearest sense, or -1."""
        cosines = self.sense_cosines(candidates)
        rows = np.take_along_axis(self.sense_rows, cosines.argmax(axis=1)[:, None], axis=1)[:, 0]
        return np.where(np.isfinite(cosines).any(axis=1), rows, -1)

    def gloss_of(self, chosen: np.ndarray) -> np.ndarray:
        """The gloss vector of each chosen sense. A word with no senses keeps its own vector."""
        if not len(self._distinct_senses):
            return self.uses
        vectors = self.glosses[np.searchsorted(self._distinct_senses, chosen)]
        vectors[chosen < 0] = self.uses[chosen < 0]
        return vectors

    def blend(self, senses: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Weighted sums of unit `glosses` or `definitions`. A word with no senses keeps its own vector."""
        blended, senses = unit(self.uses), unit(senses)
        blended[weights.any(axis=1)] = 0
        for column, positions in zip(weights.T, self._positions.T, strict=True):
            used = np.flatnonzero(column)
            blended[used] += column[used, None] * senses[positions[used]]
        return blended
