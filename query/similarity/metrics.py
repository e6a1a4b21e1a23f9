"""Scores against gold with their intervals, and the one rule that says when a score is in-sample.

A `source` names a table, and is never a user's text.
"""

from typing import NamedTuple

from ctxsim.query.arguments import Row
from ctxsim.query.store.database import Connection, fetch_rows
from ctxsim.query.store.manifest import DatasetEntry

RESAMPLES = 1000
# A bootstrap of fewer items covers well under 90%.
LEAST_ITEMS = 10
PLAN = """
    WITH planned AS (FROM as_one_group('{}')) SELECT is_jackknife, pairs, count FROM resampling_plan('planned', ?)
"""

FOLDS = 10
# The practice kit is 3 to 5% of the test set. Much more overlap than that is no development set.
MOST_OVERLAP = 0.1
NO_GOLD, DEVELOPMENT, CROSS_VALIDATED, IN_SAMPLE = "no gold", "development set", "cross-validated", "in-sample"


class Resampling(NamedTuple):
    """How many resamples some predictions get. `caveat` says why they have no interval, or one not to be trusted."""

    is_jackknife: bool
    resamples: int
    caveat: str | None


def resampling_of(connection: Connection, source: str, resamples: int = RESAMPLES) -> Resampling:
    [(is_jackknife, pairs, count)] = connection.execute(PLAN.format(source), [resamples]).fetchall() or [(False, 0, 0)]
    caveat = None
    if is_jackknife and not count:
        caveat = f"too few word pairs for an interval or a p-value: its items share {pairs}"
        caveat += "" if pairs < 5 else ", and a few of those have most of them"
    elif not is_jackknife and pairs < LEAST_ITEMS:
        caveat = f"too few items for a p-value or a trustworthy interval: it has {pairs}"
    return Resampling(is_jackknife, count, caveat)


def scores_with_intervals(connection: Connection, source: str, is_ordinal: bool) -> list[Row]:
    macros = ["alpha_of", "scores_of"] if is_ordinal else ["scores_of"]
    return [
        row for macro in macros for row in fetch_rows(connection, f"FROM {macro}('{source}', resamples := {RESAMPLES})")
    ]


def has_ordinal_gold(connection: Connection, dataset: str) -> bool:
    return bool(connection.execute("FROM ctxsim_ordinal_datasets WHERE dataset = ?", [dataset]).fetchall())


class Overlap(NamedTuple):
    """How many of a data set's items were tuned on, and how many of those it has gold for."""

    items: int = 0
    rated: int = 0


def rated_item_keys(connection: Connection, dataset: str) -> list[str]:
    query = "SELECT DISTINCT item_key FROM items JOIN slots USING (dataset, item) WHERE dataset = ? AND gold NOTNULL"
    return sorted(key for (key,) in connection.execute(query, [dataset]).fetchall())


def overlap_with(connection: Connection, dataset: str, item_keys: list[str]) -> Overlap:
    return Overlap(*connection.execute("FROM overlap_with(?, ?)", [dataset, item_keys]).fetchall()[0])


def is_in_sample(entry: DatasetEntry, overlap: Overlap) -> bool:
    """A score is computed on the rated items, so it is their share that counts. With none, it is that of all items."""
    return (overlap.rated / entry.rated if entry.rated else overlap.items / entry.items) > MOST_OVERLAP


def protocol_after_tuning(entry: DatasetEntry, overlap: Overlap) -> str:
    return IN_SAMPLE if is_in_sample(entry, overlap) else DEVELOPMENT
