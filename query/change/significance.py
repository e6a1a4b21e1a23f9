"""Does a word's mean vector depend on the group? docs/statistics.md explains the test, and what it assumes.

The statistic sums, over pairs of different blocks, their residuals' product times their product in the design, which is
positive within a group and negative across. An array's first axis is the word, and a matrix has a row for each block.
"""

import functools
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse, special

from ctxsim.query.change.regression import Regression
from ctxsim.query.change.stacks import inverse_roots, squares, totals

FEWEST_BLOCKS, FEWEST_IN_A_GROUP = 8, 3
# With so few blocks, the statistic's distribution is too lumpy for a curve to stand for it, and is worked out exactly.
MOST_BLOCKS_FOR_EXACT_CUT, MOST_BLOCKS_FOR_EXACT_SEARCH = 16, 12
# It is few if all uses but two have one sense.
FEWEST_PAIRS_THAT_DIFFER = 2.9
TOO_FEW, TOO_ALIKE = "too few documents for a p-value", "too few documents differ for a p-value"
CONFOUNDED = "the groups cannot be told from what is held fixed"
# How far the variance goes from the pooled one to the observed, which allows groups to vary differently but is
# noisy. A search keeps to the pooled one: its best cut has a large observed variance just for being the best.
OBSERVED_SHARE = 0.5


class Verdicts(NamedTuple):
    """For each word and kind of vector: its p, or the reason that there is none."""

    ps: np.ndarray
    reasons: np.ndarray

    @classmethod
    def none(cls, regression: Regression) -> "Verdicts":
        return cls(
            np.full(regression.products.shape[:2], None), np.full(regression.products.shape[:2], TOO_FEW, object)
        )

    def unless(self, lacks_p: ArrayLike, reason: str) -> "Verdicts":
        return Verdicts(np.where(lacks_p, np.array(None), self.ps), np.where(lacks_p, reason, self.reasons))


def groups_differ(regression: Regression, groups: np.ndarray) -> Verdicts:
    """`groups` has each block's, numbered from 0. There are three or more."""
    if regression.count <= MOST_BLOCKS_FOR_EXACT_SEARCH:
        return Verdicts.none(regression)
    members, sizes = np.arange(groups.max() + 1)[:, None] == groups[:, None], totals(np.ones(groups.shape), groups)
    contrasts = members @ regression.response() * inverse_roots(totals(regression.precisions, groups))[:, :, None]
    # Groups of one size can swap their names without changing the statistic.
    swaps = special.gammaln(totals(sizes > 0, sizes.astype(int)) + 1).sum(axis=1)
    least = np.exp(swaps + special.gammaln(sizes + 1).sum(axis=1) - special.gammaln(regression.count + 1))
    verdicts = _by_curve(_Centring(regression, are_runs=False), (contrasts.mT @ contrasts)[:, None], least[:, None])
    verdicts = verdicts.unless(regression.is_confounded(members).all(axis=1, keepdims=True), CONFOUNDED)
    return verdicts.unless((sizes > 1).sum(axis=1, keepdims=True) < 2, TOO_FEW)


def series_changes(regression: Regression, places: np.ndarray, are_runs: bool) -> Verdicts:
    """At any cut between two `places`, which number the blocks' from 0. Two groups are a series with one cut."""
    count, is_after = regression.count, np.arange(places.max())[:, None] < places[:, None]
    has_enough = np.minimum(is_after.sum(axis=2), (~is_after).sum(axis=2)) >= FEWEST_IN_A_GROUP
    if count < FEWEST_BLOCKS or not has_enough.any():
        return Verdicts.none(regression)
    is_after, has_enough = is_after[:, has_enough.any(axis=0)], has_enough[:, has_enough.any(axis=0)]
    is_tried, later = has_enough & ~regression.is_confounded(is_after), is_after.sum(axis=2)
    if count <= (MOST_BLOCKS_FOR_EXACT_CUT if places.max() == 1 else MOST_BLOCKS_FOR_EXACT_SEARCH):
        verdicts = _exactly(_Centring(regression, are_runs=False), is_after, is_tried)
    else:
        contrasts = (is_after @ regression.response()).astype(np.float32)
        least = np.where(is_tried, (1 + (2 * later == count)) / special.binom(count, later), 1)
        verdicts = _by_curve(_Centring(regression, are_runs), np.einsum("wci,wcj->wcij", contrasts, contrasts), least)
    verdicts = verdicts.unless(~is_tried.any(axis=1, keepdims=True), CONFOUNDED)
    return verdicts.unless(~has_enough.any(axis=1, keepdims=True), TOO_FEW)


class _Centring:
    """Takes from a matrix whatever could be there with no change, so that the statistic has no bias.

    That is each block's own noise, however large (U-centring: Székely and Rizzo 2014), the likeness of blocks that
    share a unit, and that of neighbours in time.
    """

    def __init__(self, regression: Regression, are_runs: bool) -> None:
        self.regression, self.are_runs, projector = regression, are_runs, regression.projector
        self._unmixing = np.linalg.inv(projector**2 + 1e-8 * np.eye(regression.count))
        self.ranks = np.einsum("wii->w", projector).round()
        self.free_pairs = self.ranks * (self.ranks + 1) / 2 - np.einsum("wij,wij->w", self._unmixing, projector**2)
        self._likenesses: list[np.ndarray] = []
        likenesses = [] if regression.shared_units is None else [regression.shared_units]
        if are_runs:
            neighbours = projector[:, :, 1:] @ projector[:, :-1]
            likenesses.append(neighbours + neighbours.mT)
        for likeness in likenesses:
            left = self(likeness[:, None])
            scales = inverse_roots(squares(left), 1e-8 * squares(likeness).sum(axis=1, keepdims=True))
            self._likenesses.append(left * scales[:, :, None])
            self.free_pairs -= scales[:, 0] > 0
        self.data = self(regression.products)

    def __call__(self, matrices: np.ndarray) -> np.ndarray:
        """Each of a word's matrices comes back as one row."""
        words, count, dtype = len(matrices), self.regression.count, matrices.dtype
        projector = self.regression.projector.astype(dtype)
        own = (np.einsum("wkii->wki", matrices) @ self._unmixing).astype(dtype)
        left = (own[:, :, None] * projector[:, None]).reshape(words, -1, count) @ projector
        left = np.subtract(matrices.reshape(left.shape), left, out=left).reshape(words, -1, count * count)
        for likeness in (likeness.astype(dtype) for likeness in self._likenesses):
            left -= (left @ likeness.mT) * likeness
        return left

    def verdicts(self, ps: np.ndarray) -> Verdicts:
        total = squares(self.data)
        is_flat = (total < 1e-10) | (total**2 < 2 * FEWEST_PAIRS_THAT_DIFFER * squares(self.data**2))
        return Verdicts(ps.astype(object), np.full(ps.shape, None)).unless(is_flat, TOO_ALIKE)


@functools.cache
def _subsets(count: int, size: int) -> tuple[np.ndarray, np.ndarray]:
    """All the subsets of one size: as numbers with a bit for each member, and as rows of 0 and 1."""
    numbers = np.flatnonzero(np.bitwise_count(np.arange(2**count)) == size)
    return numbers, ((numbers[:, None] >> np.arange(count)) & 1).astype(bool)


@functools.cache
def _mean_of_smaller(count: int, size: int) -> sparse.csr_array:
    """For each subset, it takes the mean over those that lack one of its members."""
    (numbers, members), smaller = _subsets(count, size), _subsets(count, size - 1)[0]
    rows, lacking = np.nonzero(members)
    return sparse.csr_array(
        (np.full(len(rows), 1 / size), (rows, smaller.searchsorted(numbers[rows] - (1 << lacking))))
    )


def _exactly(centring: _Centring, is_after: np.ndarray, is_tried: np.ndarray) -> Verdicts:
    """The share of all the orders of the blocks in which one of the cuts that are tried parts them as much.

    A cut's statistic depends only on which blocks come after it. So the orders are counted by those subsets.
    """
    words, _, count = is_after.shape
    response, later = centring.regression.response()[:, None], is_after.sum(axis=2)
    # Summed over the pairs in a subset, the first of these gives the contrast's size, and the others its statistics.
    forms = response @ centring.data.reshape(words, -1, count, count) @ response.mT
    forms = np.concatenate([response @ response.mT, forms], axis=1).reshape(words, -1, count * count)

    def pairs(members: np.ndarray) -> np.ndarray:
        return (members[..., None] & members[..., None, :]).reshape(*members.shape[:-1], -1).astype(float)

    def statistics(summed: np.ndarray) -> np.ndarray:
        return summed[..., 1:] / np.maximum(summed[..., :1], 1e-9)

    observed = np.where(is_tried[:, :, None], statistics(pairs(is_after) @ forms.mT), -np.inf)
    largest, ps = observed.max(axis=1) - 1e-5 * np.abs(centring.data).max(axis=2), np.ones(observed.shape[::2])
    # Words whose cuts have the same sizes share their sums.
    for sizes in np.unique(later * is_tried, axis=0):
        same, sizes = (later * is_tried == sizes).all(axis=1), sizes[sizes > 0].tolist()
        if not sizes:
            continue
        never_reached = np.ones((len(_subsets(count, min(sizes) - 1)[0]), 1))
        for size in range(min(sizes), max(sizes) + 1):
            never_reached = _mean_of_smaller(count, size) @ never_reached
            if size in sizes:
                summed = pairs(_subsets(count, size)[1]) @ forms[same].reshape(-1, count * count).T
                is_below = statistics(summed.reshape(len(summed), same.sum(), -1)) < largest[same]
                never_reached = never_reached * is_below.reshape(len(summed), -1)
        ps[same] = 1 - never_reached.mean(axis=0).reshape(same.sum(), -1)
    return centring.verdicts(ps)


def _by_curve(centring: _Centring, designs: np.ndarray, least: np.ndarray) -> Verdicts:
    """From a gamma curve with the statistic's first three moments.

    `least` is the chance of drawing each design, and 1 for one that is not tried. The axes are word, kind and design.
    """
    regression, n = centring.regression, np.maximum(centring.ranks + 1, FEWEST_BLOCKS)[:, None, None]
    pooled = 1 / np.maximum(centring.free_pairs, 1)[:, None, None]
    designs, data = centring(designs.astype(np.float32, copy=False)), centring.data.astype(np.float32)
    for rows in (designs, data):
        rows *= inverse_roots(squares(rows), 1e-20)[:, :, None]
    design_squares, data_squares = designs**2, data**2
    # The blocks of some groups may vary more than the others'. `usual` is what a pair's square would be if not.
    leverages = np.einsum("wii->wi", regression.projector)
    usual = (leverages[:, :, None] * leverages[:, None] * (1 - np.eye(regression.count))).reshape(len(data), 1, -1)
    usual = (usual / np.maximum(usual.sum(axis=2, keepdims=True), 1e-9)).astype(np.float32)
    unevenness = data_squares @ design_squares.mT / np.maximum(usual @ design_squares.mT, 1e-20)
    is_one_cut = (least < 1).sum(axis=1)[:, None, None] == 1
    variances = pooled * (1 + is_one_cut * OBSERVED_SHARE * (unevenness - 1))
    if centring.are_runs:
        variances *= _persistence(regression.products)[:, :, None]
    of_data, of_designs = (
        _cubes(data, data_squares, regression.count),
        _cubes(designs, design_squares, regression.count),
    )
    shapes = 4 / np.maximum(_third_moment(n, *of_data[..., None], *of_designs[:, :, None]) / pooled**1.5, 0.2) ** 2
    heights = np.maximum(shapes + data @ designs.mT * np.sqrt(shapes / variances), 0)
    smallest = np.maximum(special.gammaincc(shapes, heights), least[:, None]).min(axis=2)
    correlations = np.einsum("wci,wci->wc", designs[:, 1:], designs[:, :-1])
    verdicts = centring.verdicts(
        _after_search(smallest, np.where((least[:, 1:] < 1) & (least[:, :-1] < 1), correlations, 1))
    )
    return verdicts.unless((np.minimum(centring.ranks + 1, centring.free_pairs) < FEWEST_BLOCKS)[:, None], TOO_FEW)


def _persistence(products: np.ndarray) -> np.ndarray:
    """By how much the likeness of neighbouring runs widens the statistic's variance.

    It shows as neighbours being nearer than runs that are two apart. The farthest pairs are left out, since they
    may span a real step.
    """
    own, distances = np.einsum("wkii->wki", products), []
    for lag in (1, 2):
        squared = own[..., lag:] + own[..., :-lag] - 2 * np.diagonal(products, lag, 2, 3)
        distances.append(np.sort(squared)[..., :-2].mean(axis=2))
    return np.square(1 + 2 * np.clip(1 - distances[0] / np.maximum(distances[1], 1e-12), 0, 0.5))


def _cubes(rows: np.ndarray, squared: np.ndarray, count: int) -> np.ndarray:
    """For each matrix, the sum of its cubed entries, and the trace of its cube."""
    matrices = rows.reshape(-1, count, count)
    others = squared, (matrices @ matrices).reshape(rows.shape)
    return np.array([np.einsum("wki,wki->wk", rows, other) for other in others], float)


def _third_moment(
    n: np.ndarray, cubes1: np.ndarray, triangles1: np.ndarray, cubes2: np.ndarray, triangles2: np.ndarray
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
    slopes = np.sqrt(np.maximum(1 - correlations, 0) / np.maximum(1 + correlations, 1e-9), dtype=float)
    crossings = 2 * special.owens_t(special.ndtri(smallest)[:, :, None], slopes[:, None]).sum(axis=2)
    return smallest - (1 - smallest) * np.expm1(-crossings / np.maximum(1 - smallest, 1e-12))
