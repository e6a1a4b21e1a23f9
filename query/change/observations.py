"""One word's uses as the rows of a regression, and the blocks of them that count as separate evidence."""

from typing import NamedTuple

import numpy as np

from ctxsim.query.records.arrays import runs

# The kinds of vector that a use has.
EMBEDDING, SENSES, CLUSTERS = "embedding", "senses", "clusters"
# These bound the cost of a word. Runs of time are fewer, so that each outlasts a passing topic.
MOST_BLOCKS, MOST_RUNS = 96, 32
LEAST_RUNS_IN_A_PERIOD = 4
LONGEST_WHOLE_UNIT = 1 / 3
UNITS_PER_KNOT, MOST_KNOTS = 5, 12


class Observations(NamedTuple):
    """A row is the uses that share their unit of evidence and all the columns compared. A unit's rows lie together.

    `means` has each kind of vector, side by side. `steps` numbers the groups, and `times` places a row in a series.
    The columns that are held fixed are `levels`, numbered, or `trends`, such as years.
    """

    means: np.ndarray
    kinds: dict[str, slice]
    uses: np.ndarray
    weights: np.ndarray
    weight_squares: np.ndarray
    units: np.ndarray
    steps: np.ndarray
    times: np.ndarray
    levels: np.ndarray
    trends: np.ndarray

    def only(self, rows: np.ndarray) -> "Observations":
        return Observations(self.means[rows], self.kinds, *(column[rows] for column in self[2:]))


def ranks(values: np.ndarray) -> np.ndarray:
    """From 0, and equal for equal values."""
    return np.searchsorted(np.unique(values), values)


def summed(rows: np.ndarray, owners: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The weighted sum of each owner's rows, which lie together."""
    starts = runs(owners)[:-1]
    weighted = rows * weights.astype(rows.dtype)[:, None]
    return weighted if len(starts) == len(rows) else np.add.reduceat(weighted, starts)


def bundles(observed: Observations, groups: np.ndarray) -> np.ndarray:
    """Each row's block: one unit in one group or, where a group has many, several."""
    groups = ranks(groups)
    return _blocks(groups, observed.units, 0, max(2, MOST_BLOCKS // (groups.max() + 1)))


def runs_of_time(observed: Observations, periods: np.ndarray) -> np.ndarray:
    """Each row's block: a run of whole units, and of whole years, in one period."""
    times, bounds = observed.times, runs(observed.units)
    first, last = (end.reduceat(times, bounds[:-1]).repeat(np.diff(bounds)) for end in (np.minimum, np.maximum))
    # A unit that lasts through much of the series, such as a country, has to be cut.
    middles = np.where(last - first <= LONGEST_WHOLE_UNIT * np.ptp(times), (first + last) / 2, times)
    return _blocks(ranks(periods), ranks(middles), MOST_RUNS, LEAST_RUNS_IN_A_PERIOD)


def _blocks(groups: np.ndarray, members: np.ndarray, shared: int, least: int) -> np.ndarray:
    """Each group's members are cut, in their order, into its part of the `shared` blocks, or the `least` if more."""
    stride = members.max() + 1
    distinct = np.unique(keys := groups * stride + members)
    sizes = np.bincount(distinct // stride)
    counts = np.minimum(sizes, np.maximum(least, shared * sizes // len(distinct)))
    places = np.searchsorted(distinct, keys) - (np.cumsum(sizes) - sizes)[groups]
    return (np.cumsum(counts) - counts)[groups] + places * counts[groups] // sizes[groups]


def held_basis(observed: Observations, weights: np.ndarray) -> np.ndarray:
    """Orthonormal columns that span a constant and all that is held fixed, for rows scaled by their weights' roots."""
    roots = np.sqrt(weights)[:, None]
    if not observed.levels.size and not observed.trends.size:
        return roots / np.sqrt(weights.sum())
    columns = [column[:, None] == np.unique(column) for column in observed.levels.T]
    columns += [_spline(column, len(runs(observed.units)) - 1) for column in observed.trends.T]
    scaled = np.hstack(columns) * roots
    sizes, directions = np.linalg.eigh(scaled.T @ scaled)
    is_spanned = sizes > 1e-9 * sizes[-1]
    return scaled @ (directions[:, is_spanned] / np.sqrt(sizes[is_spanned]))


def _spline(years: np.ndarray, units: int) -> np.ndarray:
    """A basis of the broken lines with knots at evenly spaced quantiles. More evidence affords more knots."""
    distinct = np.unique(years)
    count = min(len(distinct), max(2, min(units // UNITS_PER_KNOT, MOST_KNOTS)))
    knots = np.interp(np.linspace(0, len(distinct) - 1, count), np.arange(len(distinct)), distinct)
    positions = np.interp(years, knots, np.arange(count))
    return np.maximum(1 - np.abs(positions[:, None] - np.arange(count)), 0)
