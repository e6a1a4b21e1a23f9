"""Every metric that suits some predictions, with its interval. A `source` names a table, and is never a user's text."""

from typing import NamedTuple

from ctxsim.query.api.arguments import Row
from ctxsim.query.store.database import Connection, fetch_rows

RESAMPLES = 1000
# A bootstrap of fewer items covers well under 90%.
LEAST_ITEMS = 10
PLAN = """
    WITH planned AS (FROM as_one_group('{}')) SELECT is_jackknife, pairs, count FROM resampling_plan('planned', ?)
"""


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
