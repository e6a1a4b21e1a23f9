"""One word's uses as the rows of a regression, and the blocks of them that count as separate evidence."""

from typing import NamedTuple

import numpy as np

from ctxsim.query.records.arrays import runs

# The kinds of vector that a use has.
KINDS = EMBEDDING, SENSES, CLUSTERS = "embedding", "senses", "clusters"
# These bound the cost of a word. Runs of time are fewer, so that each outlasts a passing topic.
MOST_BLOCKS, MOST_RUNS = 96, 32
LEAST_RUNS_IN_A_PERIOD = 4
LONGEST_WHOLE_UNIT = 1 / 3
UNITS_PER_KNOT, MOST_KNOTS = 5, 12


class Observations(NamedTuple):
    """A row is the uses that share their unit of evidence and all the columns compared.

    `means` has each kind of vector. `units` never falls, `steps` numbers the groups, and `times` places a row in a
    series. The columns that are held fixed are `levels`, numbered, or `trends`, such as years.
    """

    means: dict[str, np.ndarray]
    uses: np.ndarray
    weights: np.ndarray
    weight_squares: np.ndarray
    units: np.ndarray
    steps: np.ndarray
    times: np.ndarray
    levels: np.ndarray
    trends: np.ndarray

    def only(self, rows: np.ndarray) -> "Observations":
        kept = Observations(
            {kind: means[rows] for kind, means in self.means.items()}, *(part[rows] for part in self[1:])
        )
        return kept._replace(units=ranks(kept.units))


def ranks(values: np.ndarray) -> np.ndarray:
    """From 0, and equal for equal values."""
    ordered = np.sort(values)
    return (ordered[1:][ordered[1:] != ordered[:-1]]).searchsorted(values, "right")


def bundles(observed: Observations) -> np.ndarray:
    """Each row's block: one unit in one step or, where a step has many, several."""
    steps = ranks(observed.steps)
    return _blocks(steps, observed.units, 0, max(2, MOST_BLOCKS // (steps.max() + 1)))


def runs_of_time(observed: Observations, by_step: bool) -> np.ndarray:
    """Each row's block: a run of whole units and whole years, and `by_step` one that keeps to a period."""
    times, starts = observed.times, runs(observed.units)[:-1]
    first, last = (end.reduceat(times, starts)[observed.units] for end in (np.minimum, np.maximum))
    # A unit that lasts through much of the series, such as a country, has to be cut.
    is_whole = last - first <= LONGEST_WHOLE_UNIT * (times.max() - times.min())
    places = ranks(np.where(is_whole, (first + last) / 2, times))
    if by_step:
        return _blocks(ranks(observed.steps), places, MOST_RUNS, LEAST_RUNS_IN_A_PERIOD)
    count = places.max() + 1
    return places * min(count, MOST_RUNS) // count


def _blocks(groups: np.ndarray, members: np.ndarray, shared: int, least: int) -> np.ndarray:
    """Each group's members are cut, in their order, into its part of the `shared` blocks, or the `least` if more."""
    places = ranks(groups * (members.max() + 1) + members)
    sizes = np.bincount(values_by(places, groups))
    counts = np.minimum(sizes, np.maximum(least, shared * sizes // sizes.sum()))
    places -= (sizes.cumsum() - sizes)[groups]
    return (counts.cumsum() - counts)[groups] + places * counts[groups] // sizes[groups]


def values_by(owners: np.ndarray, column: np.ndarray) -> np.ndarray:
    """Each owner's value in a column where it has but one."""
    values = np.empty(owners.max() + 1, column.dtype)
    values[owners] = column
    return values


def held_columns(observed: Observations, rows: np.ndarray) -> np.ndarray:
    """For some rows, columns that span a constant and all that is held fixed."""
    units = len(runs(observed.units[rows])) - 1
    columns = [levels[:, None] == np.unique(levels) for levels in observed.levels[rows].T]
    return np.hstack(columns + [_spline(years, units) for years in observed.trends[rows].T])


def _spline(years: np.ndarray, units: int) -> np.ndarray:
    """A basis of the broken lines with knots at evenly spaced quantiles. More evidence affords more knots."""
    distinct = np.unique(years)
    knots = np.arange(min(len(distinct), max(2, min(units // UNITS_PER_KNOT, MOST_KNOTS))))
    quantiles = np.interp(knots * (len(distinct) - 1) / max(knots[-1], 1), np.arange(len(distinct)), distinct)
    return np.maximum(1 - np.abs(np.interp(years, quantiles, knots)[:, None] - knots), 0)
