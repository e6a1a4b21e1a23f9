"""The groups of a column: which column to take unasked, whether it is time, and how to ask for one group's uses."""

import re
from collections.abc import Iterator
from itertools import pairwise

from ctxsim.query.api.arguments import Row
from ctxsim.query.inspection.comparisons import headers_of
from ctxsim.query.store.database import Connection

TIME_COLUMNS = ("grouping", "year")
MOST_GROUPS_UNASKED = 8
YEAR = re.compile(r"(?<!\d)(1\d|2[01])\d\d(?!\d)")
NAMES_TIME = re.compile("grouping|year|date|period|decade|centur|time|month|day", re.IGNORECASE)
VARIES = "SELECT count(DISTINCT nullif(extra[?], '')) > 1 FROM ctxsim_metadata WHERE dataset = ?"
CONDITIONS = """
    WITH sizes AS (SELECT metadata_id, count(*) AS uses FROM ctxsim_use_columns WHERE dataset = $1 GROUP BY ALL),
    cells AS (
        SELECT unnest(map_keys(extra)) AS header, unnest(map_values(extra)) AS cell, uses
        FROM ctxsim_metadata JOIN sizes USING (metadata_id) WHERE dataset = $1
    )
    SELECT header FROM cells WHERE cell <> ''
    GROUP BY header HAVING count(DISTINCT cell) BETWEEN 2 AND least($2, sum(uses) / 5)
    ORDER BY lower(header) IN ('file', 'document'), header
"""


def usual_column(connection: Connection, dataset: str, but: str | None = None) -> str | None:
    """Time if there is any, and else a column with a few values."""
    return next((name for name in _likely_columns(connection, dataset) if name.lower() != (but or "").lower()), None)


def _likely_columns(connection: Connection, dataset: str) -> Iterator[str]:
    headers = headers_of(connection, dataset)
    for header in (name for time in TIME_COLUMNS for name in headers if name.lower() == time):
        if connection.execute(VARIES, [header, dataset]).fetchall()[0][0]:
            yield header
    yield from (header for (header,) in connection.execute(CONDITIONS, [dataset, MOST_GROUPS_UNASKED]).fetchall())


def is_time(column: str, groups: list[Row]) -> bool:
    """A series of grades or lengths is not. `groups` are those of groups_of."""
    is_series = bool(groups) and all(row["is_series"] for row in groups)
    return is_series and bool(NAMES_TIME.search(column) or all(YEAR.search(row["group"]) for row in groups))


def values_of(groups: list[Row]) -> dict[str, list[str]]:
    """What `concordance --where` takes for each group: one range where that is exact, and else all its cells."""
    ends = [(row["lowest"], row["highest"]) for row in groups]
    are_ranges = all(row["is_series"] and row["are_numbers"] for row in groups)
    are_ranges = are_ranges and all(earlier[1] < later[0] for earlier, later in pairwise(ends))
    return {
        row["group"]: [f"{row['lowest']:.0f}..{row['highest']:.0f}"]
        if are_ranges and len(row["cells"]) > 1 and row["lowest"].is_integer() and row["highest"].is_integer()
        else row["cells"]
        for row in groups
    }
