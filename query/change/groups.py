"""The options of `change`, checked against a data set, and the groups of a column."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import pairwise

from ctxsim.query.arguments import Names, Row, names, several, whole_number
from ctxsim.query.errors import InputError, some_of, unknown
from ctxsim.query.senses.concordance import conditions
from ctxsim.query.senses.words import header_like, headers_of
from ctxsim.query.store.database import Connection, fetch_rows, run_query

GROUPS = """
    SELECT "group", list(DISTINCT trim(cell) ORDER BY trim(cell)) AS cells, bool_and(is_series) AS is_series,
        bool_or(lacks_century) AS lacks_century, min(number) AS lowest, max(number) AS highest,
        count(number) = count(*) AS are_numbers
    FROM (SELECT *, number_or_year(trim(cell)) AS number FROM query_table(?))
    GROUP BY "group" ORDER BY min(position)
"""
MAY_BE_MISSING = re.compile("na|nan|null", re.IGNORECASE)

# As --within, it holds no column fixed.
NONE = "none"
# As Reddit's and Twitter's files name them.
TIMES_OF_POSTS = ("created_utc", "created_at", "timestamp")
TIME_COLUMNS = ("grouping", "year", *TIMES_OF_POSTS)
MOST_GROUPS_UNASKED = 8
YEAR = re.compile(r"(?<!\d)(1\d|2[01])\d\d(?!\d)")
NAMES_TIME = re.compile("(?<![a-z])(grouping|year|date|period|decade|centur|time|month|day)", re.IGNORECASE)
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


@dataclass(frozen=True)
class Comparison:
    """The options of `change`.

    Empty lists mean no splits, all groups, and the usual columns held fixed. With no `column`, all uses are one group.
    """

    column: str
    period: int | None = None
    splits: list[int] = field(default_factory=list)
    groups: list[str] = field(default_factory=list)
    documents: str | None = None
    within: list[str] = field(default_factory=list)
    where: dict[str, list[str]] = field(default_factory=dict)
    without: list[str] = field(default_factory=list)
    min_uses: int = 5
    by_labels: bool = False
    each_pair: bool = False

    @classmethod
    def of(
        cls,
        column: str,
        period: int | None,
        splits: int | Iterable[int],
        groups: str | Iterable[str | int],
        documents: str | None,
        within: Names | None,
        where: Mapping[str, object] | None,
        without: Names,
        min_uses: int,
        labels: bool,
        each_pair: bool,
    ) -> "Comparison":
        """From arguments as a user gives them."""
        return cls(
            column,
            None if period is None else whole_number("--period", period, least=1),
            [whole_number("--split", split) for split in several(splits)],
            list(map(str, several(groups))),
            documents,
            names(within),
            conditions(where),
            names(without),
            whole_number("--min-uses", min_uses, least=2),
            bool(labels),
            bool(each_pair),
        )

    @property
    def has_periods(self) -> bool:
        return bool(self.period or self.splits)

    @property
    def where_options(self) -> list[str]:
        """As the command line takes them."""
        return [f"{column}={value}" for column, values in self.where.items() for value in values]

    @property
    def narrowed_to(self) -> str | None:
        return "; ".join([*self.where_options, *(f"without {phrase}" for phrase in self.without)]) or None


def checked(connection: Connection, dataset: str, asked: Comparison) -> Comparison:
    """With its columns as the data set spells them."""
    headers = headers_of(connection, dataset)

    def spelt(name: str, known: list[str], fix: str) -> str:
        if header := header_like(name, known):
            return header
        advice = "A file has a year when its name does, as in 1901-speech.txt." if name == "year" else fix
        raise unknown("column", str(name), known, advice)

    column = asked.column and spelt(asked.column, headers, "")
    documents = None if asked.documents is None else spelt(asked.documents, ["text", *headers], "Correct --documents.")
    within = list(dict.fromkeys(spelt(name, [NONE, *headers], "Correct --within.") for name in asked.within))
    if column in within:
        raise InputError(f"--by and --within are both {column}. Give --within another column, or leave it out.")
    if NONE in within and len(within) > 1:
        raise InputError("--within none holds no column fixed. Give either that or columns.")
    if empty := [name for name, values in asked.where.items() if not values]:
        raise InputError(f"where has no value for {empty[0]}. Give one, or leave that column out.")
    return replace(asked, column=column, documents=documents, within=within)


def groups_of(
    connection: Connection, dataset: str, column: str, period: int | None, splits: list[int], table: str
) -> list[Row]:
    """A column's groups in their order, each with its spellings. The rows of column_groups stay in `table`."""
    query = f"CREATE OR REPLACE TEMP TABLE {table} AS FROM column_groups(?, ?, period := ?, splits := ?)"
    run_query(connection, query, [dataset, column or None, period, splits or None])
    return fetch_rows(connection, GROUPS, [table]) if column else []


def doubts_about(column: str, groups: list[Row]) -> Iterator[str]:
    """Where a column's values may have been read otherwise than the user meant."""
    if merged := [" and ".join(row["cells"]) for row in groups if len(row["cells"]) > 1 and not row["is_series"]]:
        yield f"In {column}, values that differ only in how they are written are one group: {some_of(merged, 3)}."
    for row in groups:
        if MAY_BE_MISSING.fullmatch(row["group"]):
            yield f"In {column}, {row['group']} is taken for a group. If it means missing, leave those cells empty."
    if any(row["lacks_century"] for row in groups):
        yield f"The dates of {column} have no century, and are taken to be from 1969 to 2068."


def usual_column(connection: Connection, dataset: str, but: list[str]) -> str | None:
    """Time if there is any, and else a column with a few values."""
    return next((name for name in _likely_columns(connection, dataset) if not header_like(name, but)), None)


def _likely_columns(connection: Connection, dataset: str) -> Iterator[str]:
    headers = headers_of(connection, dataset)
    for header in (name for time in TIME_COLUMNS for name in headers if name.lower() == time):
        if connection.execute(VARIES, [header, dataset]).fetchall()[0][0]:
            yield header
    yield from (header for (header,) in connection.execute(CONDITIONS, [dataset, MOST_GROUPS_UNASKED]).fetchall())


def is_time(column: str, groups: list[Row]) -> bool:
    """Whether the groups are periods, which a series of grades or lengths is not."""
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
