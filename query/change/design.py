"""What a ranking compares, and what it holds fixed. It is decided once, for all words."""

from itertools import accumulate, combinations, pairwise
from typing import NamedTuple

import numpy as np

from ctxsim.query.arguments import Row
from ctxsim.query.change.grouping import CELLS, METADATA, Grouping
from ctxsim.query.change.groups import NONE, doubts_about, groups_of
from ctxsim.query.errors import InputError, some_of
from ctxsim.query.store.database import run_query

MOST_GROUPS_IN_PAIRS = 20
MOST_LEVELS = 300
# A series with so many steps is cut into runs of time. With fewer, a run would be too coarse a piece of evidence.
FEWEST_MOMENTS_FOR_RUNS = 16
# Groups that share less of their time are periods under other names.
LEAST_SHARED_TIME = 0.1
# Holding the year leaves out the texts that have none, so a group must have it in this share of them.
LEAST_DATED = 0.5
HELD_CELLS = "held_cells"
# A step is a group or, where no periods are given, a moment.
STEPS = f"""
    SELECT first({{name}} ORDER BY cell) AS name, first(coalesce({{opens}}::VARCHAR, {{name}}) ORDER BY cell) AS opens,
        first(coalesce({{closes}}::VARCHAR, {{name}}) ORDER BY cell) AS closes, count(DISTINCT moment) AS moments
    FROM {CELLS} WHERE {{key}} IN (SELECT {{own}} FROM {METADATA}) GROUP BY {{key}} ORDER BY {{key}}
"""
FINE_STEPS = STEPS.format(name="moment_name", opens="NULL", closes="NULL", key="moment", own="moment")
GROUP_STEPS = STEPS.format(name='"group"', opens="opens", closes="closes", key="position", own="place")
PLACES = f"SELECT metadata_id, place, coalesce(moment, 0) AS moment FROM {METADATA} ORDER BY metadata_id"
YEARS = f"""
    SELECT coalesce(CASE WHEN is_year(number) AND may_be_years($column, min(number) OVER ())
        THEN coalesce(year(date) + dayofyear(date) / 367, number) END, 'NaN') AS value
    FROM {METADATA} LEFT JOIN column_cells($dataset, $column, true) ON cell = extra[$column] ORDER BY metadata_id
"""
LEVELS = f"""
    SELECT coalesce(position::DOUBLE, 'NaN') AS value
    FROM {METADATA} LEFT JOIN {HELD_CELLS} ON cell = extra[?] ORDER BY metadata_id
"""
SIZES = f"""
    SELECT count(use_id) AS uses FROM {METADATA} LEFT JOIN ({{}}) USING (metadata_id)
    GROUP BY metadata_id ORDER BY metadata_id
"""


class Step(NamedTuple):
    """`moments` counts the years or days in it."""

    name: str
    opens: str
    closes: str
    moments: int


class Held(NamedTuple):
    """A column's value in each set of the user's columns, or NaN. A trend may bend, and levels are unrelated."""

    column: str
    values: np.ndarray
    is_trend: bool
    described: str


class Sides(NamedTuple):
    """The steps on each side of a row."""

    first: range
    second: range

    @classmethod
    def of_pair(cls, first: int, second: int) -> "Sides":
        return cls(range(first, first + 1), range(second, second + 1))

    @classmethod
    def of_cut(cls, design: "Design", at: int) -> "Sides":
        return cls(range(at), range(at, len(design.steps)))

    @classmethod
    def of_row(cls, design: "Design", row: Row) -> "Sides":
        if design.grouping.is_series and not design.pairs:
            return cls.of_cut(design, [step.opens for step in design.steps].index(row["changed_at"]))
        return cls.of_pair(*map([step.name for step in design.steps].index, (row["group1"], row["group2"])))

    def masks(self, steps: np.ndarray) -> list[np.ndarray]:
        return [(side.start <= steps) & (steps < side.stop) for side in self]


class Design:
    """Its arrays have an entry for each of `metadata_ids`. `pairs` are of steps, and are empty for one overall test."""

    def __init__(self, grouping: Grouping) -> None:
        self.grouping, comparison, connection = grouping, grouping.comparison, grouping.snapshot.connection
        has_periods = grouping.periods_column == comparison.column
        self.is_fine = grouping.is_series and not (has_periods or comparison.groups or comparison.each_pair)
        self.steps = [Step(*row) for row in connection.execute(FINE_STEPS if self.is_fine else GROUP_STEPS).fetchall()]
        self.pairs, self._moments_before = self._pairs(), [0, *accumulate(step.moments for step in self.steps)]
        places = connection.execute(PLACES).fetchnumpy()
        self.metadata_ids, self.times = np.asarray(places["metadata_id"]), np.asarray(places["moment"], float)
        self.step_numbers = np.unique(self.times if self.is_fine else places["place"], return_inverse=True)[1]
        self.warnings: list[str] = []
        self.held = [self._held(column) for column in comparison.within if column != NONE]
        if not comparison.within and not grouping.is_time:
            self.held = self._usual_held()
        self.is_kept = np.isfinite([held.values for held in self.held]).all(axis=0) & np.ones(len(self.times), bool)
        if not self.is_kept.all():
            self._warn_of_missing()

    def _pairs(self) -> list[tuple[int, int]]:
        count, names = len(self.steps), some_of([step.name for step in self.steps], MOST_GROUPS_IN_PAIRS)
        if count < 2:
            raise InputError(f"Change takes two groups or more, and there is one: {names}.")
        if not self.grouping.comparison.each_pair:
            return [(0, 1)] if count == 2 else []
        if self.grouping.is_series:
            return list(pairwise(range(count)))
        if count > MOST_GROUPS_IN_PAIRS:
            raise InputError(
                f"{count} groups make too many pairs. Name up to {MOST_GROUPS_IN_PAIRS} with --group, or leave out "
                "--each-pair for one overall test."
            )
        return list(combinations(range(count), 2))

    def _held(self, column: str) -> Held:
        grouping, connection = self.grouping, self.grouping.snapshot.connection
        comparison, has_periods = grouping.comparison, grouping.periods_column == column
        if not has_periods:
            years = run_query(connection, YEARS, {"dataset": grouping.dataset, "column": column}).fetchnumpy()["value"]
            if np.isfinite(years).mean() > 0.5:
                return Held(
                    column,
                    np.asarray(years),
                    True,
                    f"a trend from {np.nanmin(years) // 1:.0f} to {np.nanmax(years) // 1:.0f}",
                )
        periods = (comparison.period, comparison.splits) if has_periods else (None, [])
        levels = groups_of(connection, grouping.dataset, column, *periods, HELD_CELLS)
        if len(levels) > MOST_LEVELS:
            raise InputError(f"'{column}' has over {MOST_LEVELS} values. Compare within a coarser column.")
        self.warnings += doubts_about(column, levels)
        values = np.asarray(connection.execute(LEVELS, [column]).fetchnumpy()["value"])
        return Held(column, values, False, ", ".join(level["group"] for level in levels))

    def _usual_held(self) -> list[Held]:
        """The year, unless the groups are periods under other names, or one mostly lacks it."""
        if not (column := self.grouping.year_column()):
            return []
        year = self._held(column)
        is_dated = np.isfinite(year.values)
        if len(np.unique(year.values[is_dated])) < 2:
            return []
        dated_shares = np.bincount(self.step_numbers, is_dated) / np.bincount(self.step_numbers)
        if dated_shares.min() < LEAST_DATED:
            self.warnings.append(
                f"Most texts of {self.steps[dated_shares.argmin()].name} have no {column}, so it is not held fixed. "
                "The groups may differ because times changed."
            )
            return []
        if shared_time(year.values[is_dated], self.step_numbers[is_dated]) < LEAST_SHARED_TIME:
            self.warnings.append(
                f"The groups hardly share a {column}, so it is not held fixed. They may differ because times changed."
            )
            return []
        return [year]

    def _warn_of_missing(self) -> None:
        grouping = self.grouping
        query, arguments = SIZES.format(grouping.uses), {"dataset": grouping.dataset, "words": None}
        uses = grouping.snapshot.connection.execute(query, arguments).fetchnumpy()["uses"]
        for held in self.held:
            if count := uses[np.isnan(held.values)].sum():
                self.warnings.append(f"{count:,} of the uses have no {held.column}, and are left out.")

    def has_runs(self, sides: Sides) -> bool:
        """Whether they are cut into runs of time."""
        before = self._moments_before
        return sum(before[side.stop] - before[side.start] for side in sides) >= FEWEST_MOMENTS_FOR_RUNS

    def name_of(self, first: int, last: int) -> str:
        """Of the steps from one to another."""
        if first == last:
            return self.steps[first].name
        ends = self.steps[first].opens, self.steps[last].closes
        return ("-" if all(map(str.isalnum, ends)) else " to ").join(ends)

    def first_after(self, step: int) -> str:
        """The earliest that something could have happened after a step. It may be a year with no text."""
        closes = self.steps[step].closes
        is_year = self.grouping.is_time and closes.isdecimal() and self.steps[step + 1].opens.isdecimal()
        return str(int(closes) + 1) if is_year else self.steps[step + 1].opens

    @property
    def tested(self) -> str:
        """What p is about."""
        if self.pairs:
            return "these two groups"
        if self.grouping.is_series:
            return f"any cut in {self.name_of(0, len(self.steps) - 1)}"
        return f"all {len(self.steps)} groups"


def shared_time(years: np.ndarray, groups: np.ndarray) -> float:
    """The share of the rows that lie between the first and last years of a group that is not theirs."""
    firsts, lasts = np.full(groups.max() + 1, np.inf), np.full(groups.max() + 1, -np.inf)
    np.minimum.at(firsts, groups, years)
    np.maximum.at(lasts, groups, years)
    is_present = np.isfinite(firsts)
    firsts, lasts = np.sort(firsts[is_present]), np.sort(lasts[is_present])
    return float(np.mean(firsts.searchsorted(years, "right") - lasts.searchsorted(years, "left") > 1))
