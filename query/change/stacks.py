"""Several words' observations as arrays whose first axis is the word. One word's are too small to keep numpy busy."""

import numpy as np
from scipy import sparse

from ctxsim.query.change.observations import KINDS, Observations, held_columns, ranks
from ctxsim.query.records.arrays import bounds_of


class Stack:
    """A word with fewer rows than the others repeats its last one, with no weight."""

    def __init__(self, words: list[Observations]) -> None:
        self.words, sizes = words, np.array([len(word.weights) for word in words])
        positions = np.arange(sizes.max())
        self._rows = bounds_of(sizes)[:-1, None] + np.minimum(positions, sizes[:, None] - 1)
        is_real = positions < sizes[:, None]
        self.uses = self.column([word.uses for word in words]) * is_real
        self.weights = self.column([word.weights for word in words]) * is_real
        self.weight_squares = self.column([word.weight_squares for word in words]) * is_real
        self.units = self.column([word.units for word in words])
        self.steps = self.column([word.steps for word in words])
        self.times = self.column([word.times for word in words])
        self.means = {kind: padded([word.means[kind] for word in words], np.float32) for kind in KINDS}

    def column(self, of_words: list[np.ndarray]) -> np.ndarray:
        return np.concatenate(of_words)[self._rows]

    def places(self) -> tuple[np.ndarray, np.ndarray]:
        """Each row's place among the steps that its word has, from 0, and the step at each place."""
        places = self.column([ranks(word.steps) for word in self.words])
        steps = np.zeros((len(places), places.max() + 1), int)
        np.put_along_axis(steps, places, self.steps, axis=1)
        return places, steps

    def held_basis(self, weights: np.ndarray) -> np.ndarray:
        """Orthonormal columns that span a constant and the held columns, for rows scaled by their weights' roots."""
        roots = np.sqrt(weights)[:, :, None]
        if not self.words[0].levels.size and not self.words[0].trends.size:
            return roots / np.sqrt(weights.sum(axis=1))[:, None, None]
        columns = []
        for word, of_word in zip(self.words, weights, strict=True):
            held = held_columns(word, rows := np.flatnonzero(of_word))
            columns.append(np.zeros((len(of_word), held.shape[1])))
            columns[-1][rows] = held
        scaled = padded(columns, float) * roots
        sizes, directions = np.linalg.eigh(scaled.mT @ scaled)
        return scaled @ (directions * inverse_roots(sizes, 1e-9 * sizes[:, -1:])[:, None])


def padded(matrices: list[np.ndarray], dtype: type) -> np.ndarray:
    """With zeros."""
    stacked = np.zeros((len(matrices), *np.max([matrix.shape for matrix in matrices], axis=0)), dtype)
    for place, matrix in zip(stacked, matrices, strict=True):
        place[: len(matrix), : matrix.shape[1]] = matrix
    return stacked


def inverse_roots(values: np.ndarray, least: float | np.ndarray = 0) -> np.ndarray:
    """0 for a value that is not above the `least`."""
    return np.where(values > least, values, np.inf) ** -0.5


def totals(values: np.ndarray, owners: np.ndarray) -> np.ndarray:
    """For each word, the sum of each owner's values. `owners` numbers each word's from 0."""
    count = owners.max() + 1
    numbers = owners + count * np.arange(len(owners))[:, None]
    return np.bincount(numbers.ravel(), values.ravel(), len(owners) * count).reshape(-1, count)


def sums(vectors: np.ndarray, owners: np.ndarray, weights: np.ndarray | float = 1) -> np.ndarray:
    """The same for weighted vectors. It is several times as fast as numpy's reduceat."""
    words, count = len(owners), owners.max() + 1
    numbers = (owners + count * np.arange(words)[:, None]).ravel()
    entries = np.broadcast_to(weights, owners.shape).astype(vectors.dtype).ravel()
    summing = sparse.csc_array((entries, numbers, np.arange(owners.size + 1)), (words * count, owners.size))
    return (summing @ vectors.reshape(owners.size, vectors.shape[2])).reshape(words, count, vectors.shape[2])


def squares(vectors: np.ndarray) -> np.ndarray:
    """The squared length of each."""
    return np.vecdot(vectors, vectors)


def at(arrays: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """Each word's entry at its own position."""
    return arrays[np.arange(len(arrays)), positions]
