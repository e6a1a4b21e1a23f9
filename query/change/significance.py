"""Does a word's mean vector depend on the group? docs/statistics.md explains the test, and what it assumes.

The statistic sums, over pairs of different blocks, their residuals' product times their product in the design, which is
positive within a group and negative across. Every matrix here has a row and a column for each block.
"""

import functools
from typing import NamedTuple

import numpy as np
from scipy import special

from ctxsim.query.change.regression import LEAST_VARIANCE_LEFT, Regression

FEWEST_BLOCKS, FEWEST_IN_A_GROUP = 8, 3
# With so few blocks, the statistic's distribution is too lumpy for a curve to stand for it, and is worked out exactly.
MOST_BLOCKS_FOR_EXACT_CUT, MOST_BLOCKS_FOR_EXACT_SEARCH = 16, 12
# It is few if all uses but two have one sense.
FEWEST_PAIRS_THAT_DIFFER = 3
TOO_FEW, TOO_ALIKE = "too few documents for a p-value", "too few documents differ for a p-value"
CONFOUNDED = "the groups cannot be told from what is held fixed"
MODE = {"share": 0.5, "search": 0.2, "pers": 1}


class Verdict(NamedTuple):
    """For one kind of vector: its p, or the reason that there is none."""

    p: float | None
    reason: str | None = None


def groups_differ(regression: Regression, groups: np.ndarray) -> list[Verdict]:
    """`groups` has each block's, numbered from 0."""
    sizes = np.bincount(groups)
    if len(sizes) == 2:
        return series_changes(regression, groups[None] == 1, are_runs=False)
    if np.count_nonzero(sizes > 1) < 2 or regression.count <= MOST_BLOCKS_FOR_EXACT_SEARCH:
        return _none(regression, TOO_FEW)
    members = np.arange(len(sizes))[:, None] == groups
    if regression.share_left(members).max() < LEAST_VARIANCE_LEFT:
        return _none(regression, CONFOUNDED)
    contrasts = (
        regression.response(members) / np.sqrt(members @ np.bincount(regression.blocks, regression.weights))[:, None]
    )
    # Groups of one size can swap their names without changing the statistic.
    groupings = _log_orders(sizes) - special.gammaln(np.bincount(sizes) + 1).sum()
    return _by_curve(_Centring(regression, are_runs=False), (contrasts.T @ contrasts)[None], np.exp([-groupings]))


def series_changes(regression: Regression, is_after: np.ndarray, are_runs: bool) -> list[Verdict]:
    """At any of some cuts, in their order. `is_after` has a row for each, and a column for each block."""
    count, later = regression.count, is_after.sum(axis=1)
    is_testable = np.minimum(later, count - later) >= FEWEST_IN_A_GROUP
    if count < FEWEST_BLOCKS or not is_testable.any():
        return _none(regression, TOO_FEW)
    is_testable[is_testable] = regression.share_left(is_after[is_testable]) >= LEAST_VARIANCE_LEFT
    if not is_testable.any():
        return _none(regression, CONFOUNDED)
    is_after, later = is_after[is_testable], later[is_testable]
    if count <= (MOST_BLOCKS_FOR_EXACT_CUT if len(later) == 1 else MOST_BLOCKS_FOR_EXACT_SEARCH):
        return _exactly(_Centring(regression, are_runs=False), is_after)
    contrasts = regression.response(is_after)
    designs = contrasts[:, :, None] * contrasts[:, None, :]
    return _by_curve(_Centring(regression, are_runs), designs, (1 + (2 * later == count)) / special.binom(count, later))


def _none(regression: Regression, reason: str) -> list[Verdict]:
    return [Verdict(None, reason)] * len(regression.observed.kinds)


def _log_orders(sizes: np.ndarray) -> float:
    return special.gammaln(sizes.sum() + 1) - special.gammaln(sizes + 1).sum()


class _Centring:
    """Takes from a matrix whatever could be there with no change, so that the statistic has no bias.

    That is each block's own noise, however large (U-centring: Székely and Rizzo 2014), the likeness of blocks that share
    a unit, and that of neighbours in time.
    """

    def __init__(self, regression: Regression, are_runs: bool) -> None:
        self.regression, self._projector = regression, regression.projector
        count, squares = regression.count, np.square(self._projector)
        self._unmixing = np.linalg.inv(squares + 1e-9 * np.eye(count))
        self.rank = round(np.trace(self._projector))
        self._likenesses: list[np.ndarray] = []
        likenesses = [] if regression.shared_units is None else [regression.shared_units]
        if are_runs:
            neighbours = self._projector[:, 1:] @ self._projector[:-1]
            likenesses.append(neighbours + neighbours.T)
        for likeness in likenesses:
            [left] = self(likeness[None])
            if (size := np.linalg.norm(left)) > 1e-4 * np.linalg.norm(likeness):
                self._likenesses.append(left / size)
        self.free_pairs = self.rank * (self.rank + 1) / 2 - np.vdot(self._unmixing, squares) - len(self._likenesses)
        products = regression.products()
        self.data = self(products)
        self.persistence = _persistence(products) if are_runs else np.ones(len(products))

    def __call__(self, matrices: np.ndarray) -> np.ndarray:
        """Each comes back as one row."""
        own = np.einsum("kii->ki", matrices) @ self._unmixing
        shared = (own[:, None, :] * self._projector).reshape(-1, len(self._projector)) @ self._projector
        left = matrices.reshape(len(matrices), -1) - shared.reshape(len(matrices), -1)
        for likeness in self._likenesses:
            left -= np.outer(left @ likeness, likeness)
        return left

    def verdicts(self, ps: np.ndarray) -> list[Verdict]:
        squares = np.square(self.data)
        total = squares.sum(axis=1)
        are_varied = (total > 1e-12) & (total**2 >= 2 * FEWEST_PAIRS_THAT_DIFFER * np.square(squares).sum(axis=1))
        return [
            Verdict(p) if is_varied else Verdict(None, TOO_ALIKE)
            for p, is_varied in zip(ps.tolist(), are_varied, strict=True)
        ]


def _persistence(products: np.ndarray) -> np.ndarray:
    """By how much the likeness of neighbouring runs widens the statistic's variance.

    It shows as neighbours being nearer than runs that are two apart. The farthest are left out, for they may span a step.
    """
    own, distances = np.einsum("kii->ki", products), []
    for lag in (1, 2):
        squared = own[:, lag:] + own[:, :-lag] - 2 * np.diagonal(products, lag, 1, 2)
        distances.append(np.sort(squared)[:, :-2].mean(axis=1))
    return np.square(1 + 2 * (1 - distances[0] / distances[1].clip(min=1e-12)).clip(0, 0.5))


@functools.cache
def _subsets(count: int, size: int) -> tuple[np.ndarray, np.ndarray]:
    """All the subsets of one size: as numbers with a bit for each member, and as rows of 0 and 1."""
    numbers = np.flatnonzero(np.bitwise_count(np.arange(2**count)) == size)
    return numbers, ((numbers[:, None] >> np.arange(count)) & 1).astype(float)


@functools.cache
def _one_smaller(count: int, size: int) -> np.ndarray:
    """For each subset, where it is among those of the size below, without each of its members in turn."""
    numbers, members = _subsets(count, size)
    smaller = numbers[:, None] - (1 << np.nonzero(members)[1].reshape(-1, size))
    return np.searchsorted(_subsets(count, size - 1)[0], smaller)


def _exactly(centring: _Centring, is_after: np.ndarray) -> list[Verdict]:
    """The share of all the orders of the blocks in which one of the cuts parts them as much.

    A cut's statistic depends only on which blocks come after it. So the orders are counted by those subsets.
    """
    count, sizes = is_after.shape[1], is_after.sum(axis=1).tolist()
    data = centring.data.reshape(-1, count, count)

    def statistics(members: np.ndarray) -> np.ndarray:
        contrasts = _unit_rows(centring.regression.response(members))
        return np.einsum("kij,ij->ki", contrasts @ data, contrasts)

    largest = statistics(is_after).max(axis=1, keepdims=True) - 1e-6 * np.abs(centring.data).max(axis=1, keepdims=True)
    never_reached = (statistics(_subsets(count, min(sizes))[1]) < largest).astype(float)
    for size in range(min(sizes) + 1, max(sizes) + 1):
        never_reached = never_reached[:, _one_smaller(count, size)].mean(axis=2)
        if size in sizes:
            never_reached *= statistics(_subsets(count, size)[1]) < largest
    return centring.verdicts(1 - never_reached.mean(axis=1))


def _by_curve(centring: _Centring, designs: np.ndarray, least: np.ndarray) -> list[Verdict]:
    """From a gamma curve with the statistic's first three moments. `least` is the chance of drawing each design."""
    count, n = centring.regression.count, centring.rank + 1
    if n < FEWEST_BLOCKS or centring.free_pairs < FEWEST_BLOCKS:
        return _none(centring.regression, TOO_FEW)
    designs, data = _unit_rows(centring(designs)), _unit_rows(centring.data)
    design_squares, data_squares = np.square(designs), np.square(data)
    pooled = 1 / centring.free_pairs
    # The blocks of some groups may vary more than the others'. `usual` is what a pair's square would be if not.
    leverages = np.diag(centring.regression.projector)
    usual = (np.outer(leverages, leverages) - np.diag(leverages**2)).ravel()
    unevenness = data_squares @ design_squares.T / (design_squares @ usual / usual.sum()).clip(min=1e-30)
    variances = (
        pooled
        * (1 + MODE["share" if len(designs) == 1 else "search"] * (unevenness - 1))
        * centring.persistence[:, None] ** MODE["pers"]
    )
    of_data, of_designs = _cubes(data, data_squares, count), _cubes(designs, design_squares, count)
    skewness = _third_moment(n, *of_data[:, :, None], *of_designs) / pooled**1.5
    shapes = 4 / np.maximum(skewness, 0.2) ** 2
    heights = shapes + data @ designs.T * np.sqrt(shapes / variances)
    smallest = np.maximum(special.gammaincc(shapes, heights.clip(min=0)), least).min(axis=1)
    return centring.verdicts(_after_search(smallest, np.einsum("ij,ij->i", designs[1:], designs[:-1])))


def _unit_rows(rows: np.ndarray) -> np.ndarray:
    return rows / np.sqrt(np.einsum("ij,ij->i", rows, rows)).clip(min=1e-30)[:, None]


def _cubes(rows: np.ndarray, squares: np.ndarray, count: int) -> np.ndarray:
    """For each matrix, the sum of its cubed entries, and the trace of its cube."""
    matrices = rows.reshape(-1, count, count)
    return np.stack(
        [np.einsum("ij,ij->i", rows, other) for other in (squares, (matrices @ matrices).reshape(rows.shape))]
    )


def _third_moment(
    n: int, cubes1: np.ndarray, triangles1: np.ndarray, cubes2: np.ndarray, triangles2: np.ndarray
) -> np.ndarray:
    """Over all orders of n blocks. The terms are those of three pairs that cover two to six different blocks."""
    cubes = cubes1 * cubes2
    of_five_and_six = (48 + 64 / (n - 5)) * (triangles1 - 2 * cubes1) * (triangles2 - 2 * cubes2) / (n - 4)
    from_four = (56 * cubes + 24 * (cubes1 - triangles1) * (cubes2 - triangles2) + of_five_and_six) / (n - 3)
    return (4 * cubes + (24 * cubes + 8 * triangles1 * triangles2 + from_four) / (n - 2)) / (n * (n - 1))


def _after_search(smallest: np.ndarray, correlations: np.ndarray) -> np.ndarray:
    """The chance that the first cut has so small a p, or that a later one is the first to (Worsley 1982).

    `correlations` are those of each cut's statistic with the next one's.
    """
    if not len(correlations):
        return smallest
    slopes = np.sqrt((1 - correlations).clip(min=0) / (1 + correlations).clip(min=1e-9))
    crossings = 2 * special.owens_t(special.ndtri(smallest)[:, None], slopes).sum(axis=1)
    return smallest - (1 - smallest) * np.expm1(-crossings / (1 - smallest).clip(min=1e-12))
