"""A data set's uses in the groups of a comparison, each with its unit of evidence."""

from collections.abc import Iterator

from ctxsim.query.arguments import Row
from ctxsim.query.change.groups import (
    NONE,
    TIMES_OF_POSTS,
    YEAR,
    Comparison,
    checked,
    doubts_about,
    groups_of,
    is_time,
    values_of,
)
from ctxsim.query.errors import InputError, some_of
from ctxsim.query.senses.concordance import Selection, keep_fitting, keep_use_ids
from ctxsim.query.senses.labels.scores import missed_labels, require_labels, unapplied_notes
from ctxsim.query.senses.words import checked_dataset, headers_of, word_sizes
from ctxsim.query.store.database import fetch_rows, run_query
from ctxsim.query.store.reading import Snapshot

ONE_GROUP = "all"
MOST_GROUPS_NAMED = 20
# Temporary tables: rows of column_groups, the use_ids that --where and --without leave, and rows of with_documents.
CELLS, NARROWED, METADATA = "compared_cells", "narrowed", "compared_metadata"
# The rows of ctxsim_documents that --where leaves.
DOCUMENTS = "compared_documents"
KEEP_METADATA = f"""
    CREATE OR REPLACE TEMP TABLE {METADATA} AS
    WITH grouped AS MATERIALIZED (FROM grouped_metadata('{CELLS}', $dataset, $column, $groups) WHERE {{}})
    FROM with_documents('grouped', $dataset, $documents)
"""
HAS_NARROWED_USES = f"""
    metadata_id IN (
        SELECT metadata_id FROM ctxsim_use_columns SEMI JOIN {NARROWED} USING (use_id) WHERE dataset = $dataset
    )
"""
KEEP_COMPARED = f"""
    CREATE OR REPLACE TEMP TABLE compared AS
    WITH chosen AS MATERIALIZED ({{}}), texts AS (FROM wordings('chosen', $dataset))
    FROM compared_uses('chosen', '{METADATA}', 'texts')
"""
COLUMN_KIND = """
    SELECT coalesce(avg(coalesce(is_year(number), false)::INTEGER) > 0.5, false), count(number) > 0
    FROM column_cells(?, ?, true)
"""
DATES = "SELECT cell, coalesce(year(date) + dayofyear(date) / 367, number) AS time FROM column_cells(?, ?, true)"
ANY_WITHOUT_VALUE = f"SELECT 1 FROM ctxsim_metadata ANTI JOIN {CELLS} ON cell = extra[$2] WHERE dataset = $1 LIMIT 1"
WITHOUT_VALUE = f"""
    SELECT count(*) FROM ({{}})
    SEMI JOIN (FROM ctxsim_metadata ANTI JOIN {CELLS} ON cell = extra[$column]) USING (dataset, metadata_id)
"""
# In a corpus, only a use that no sense tagger has settled is looked up under its form.
IN_DOUBT = """
    SELECT use_id FROM ctxsim_use_spans
    WHERE dataset = $1 AND looked_up <> lemma AND is_among(lemma, $2) LIMIT 1
"""
TOO_COARSE = (
    f"FROM evidence_columns('{METADATA}', ?) WHERE NOT is_enough AND kinds > 2 ORDER BY kinds DESC, header LIMIT 1"
)
COPIES = "SELECT count(*) FILTER (is_copy), count(*) FROM compared"


class Grouping:
    """`comparison` is as checked, and `groups` are in their order. The next one replaces its temporary tables.

    `cells` has each group's values, as `concordance --where` takes them. `documents` names the unit of evidence.
    """

    def __init__(self, snapshot: Snapshot, dataset: str | None, asked: Comparison) -> None:
        self.snapshot, self.dataset, connection = snapshot, checked_dataset(snapshot, dataset), snapshot.connection
        self.comparison = comparison = checked(connection, self.dataset, asked)
        self.periods_column = self._periods_column()
        periods = (comparison.period, comparison.splits) if self.periods_column == comparison.column else (None, [])
        self._groups = groups_of(connection, self.dataset, comparison.column, *periods, CELLS)
        names = [row["group"] for row in self._groups]
        if strays := [group for group in comparison.groups if group not in names]:
            raise InputError(f"No group named '{min(strays)}'. Available: {some_of(names, MOST_GROUPS_NAMED)}.")
        self.is_time, self.cells = is_time(comparison.column, self._groups), values_of(self._groups)
        self.is_series = bool(names) and self._groups[0]["is_series"]
        if comparison.narrowed_to:
            keep_use_ids(
                connection, self.dataset, Selection(where=comparison.where, without=comparison.without), NARROWED
            )
        arguments = {"dataset": self.dataset, "column": comparison.column or None, "groups": comparison.groups or None}
        query = KEEP_METADATA.format(HAS_NARROWED_USES if comparison.narrowed_to else "true")
        run_query(connection, query, arguments | {"documents": comparison.documents})
        query = f'SELECT "group", any_value(documents_column) FROM {METADATA} GROUP BY "group" ORDER BY min(place)'
        if not (kept := connection.execute(query).fetchall()):
            raise InputError(
                f"No use of {self.dataset} fits {comparison.narrowed_to}. Check it with `ctxsim concordance`."
            )
        self.groups: list[str] = [group for group, _ in kept]
        self.documents: str = kept[0][1]
        self.leaves_uses_out = False  # Set by `warnings`: whether some uses have no value in the column.

    @property
    def spanned(self) -> list[str]:
        """The `groups`, and those of a corpus in which no indexed word occurs."""
        is_whole = self.cells and not (self.comparison.groups or self.comparison.narrowed_to)
        return list(self.cells) if is_whole else self.groups

    def _periods_column(self) -> str | None:
        """The one that --period and --split are for: --by, unless it is not years and a held column is."""
        comparison = self.comparison
        if not comparison.has_periods:
            return None
        has_years, has_numbers = self._kind(comparison.column)
        held = comparison.within or ([] if has_numbers else [self.year_column() or NONE])
        held = [column for column in held if column != NONE]
        of_years = [column for column in held if not has_years and self._kind(column)[0]]
        return next(iter(of_years + ([] if has_numbers else held)), comparison.column)

    def _kind(self, column: str) -> tuple[bool, bool]:
        """Whether it has mostly years, and whether it has any number."""
        return run_query(self.snapshot.connection, COLUMN_KIND, [self.dataset, column]).fetchall()[0]

    def year_column(self) -> str | None:
        """The one that says when a text was written."""
        headers = [
            header for header in headers_of(self.snapshot.connection, self.dataset) if header != self.comparison.column
        ]
        usual = "year", "date", "decade", *TIMES_OF_POSTS
        named = [header for name in usual for header in headers if header.lower() == name]
        named += [
            header
            for name in ("year", "date")
            for header in headers
            if name in header.lower().replace("_", " ").split() and "birth" not in header.lower()
        ]
        return next((header for header in named if self._kind(header)[0]), None)

    def dates(self) -> dict[str, dict[str, float]]:
        """For each column that dates a text, the time of each of its cells. The second column only breaks ties."""
        by, dates = self.comparison.column, {}
        for name in filter(None, [self.year_column(), by if self.is_time else None]):
            cells = run_query(self.snapshot.connection, DATES, [self.dataset, name]).fetchall()
            dates[name] = {cell: time for cell, time in cells if time is not None}
        # The finer of the two leads. A month's name or a period's number is no date by itself.
        is_a_date = by.lower() in TIMES_OF_POSTS or all(map(YEAR.search, self.cells))
        distinct = {name: len(set(times.values())) for name, times in dates.items()}
        if by in dates and is_a_date and distinct[by] == max(distinct.values()):
            return {by: dates[by]} | dates
        return dates

    @property
    def uses(self) -> str:
        """A query for the rows of word_uses that are left, with the parameters $dataset and $words."""
        narrowing = f" SEMI JOIN {NARROWED} USING (use_id)" if self.comparison.narrowed_to else ""
        return f"FROM word_uses($dataset, $words){narrowing}"

    def word_sizes(self, words: list[str]) -> dict[str, int]:
        """The number of uses of each of the `words`, or of all that can be compared."""
        connection, by_labels = self.snapshot.connection, self.comparison.by_labels
        if by_labels and not words:
            words = require_labels(connection, self.dataset, [])
        sizes = word_sizes(self.snapshot, self.dataset, words)
        if by_labels:
            require_labels(connection, self.dataset, list(sizes))
        return sizes

    def keep_uses(self, lemmas: list[str] | None) -> list[str]:
        """Fill the temporary table `compared` with their rows of compared_uses. Returns the warnings on them."""
        connection = self.snapshot.connection
        connection.execute(KEEP_COMPARED.format(self.uses), {"dataset": self.dataset, "words": lemmas})
        keep_fitting(connection, self.dataset, self.comparison.where, "ctxsim_documents", DOCUMENTS)
        return [*self.warnings(lemmas), *about_copies(*connection.execute(COPIES).fetchall()[0])]

    def warnings(self, lemmas: list[str] | None) -> Iterator[str]:
        comparison, dataset, connection = self.comparison, self.dataset, self.snapshot.connection
        yield from doubts_about(comparison.column, self._groups)
        if comparison.column:
            arguments = {"dataset": dataset, "words": lemmas, "column": comparison.column}
            may_lack = connection.execute(ANY_WITHOUT_VALUE, [dataset, comparison.column]).fetchall()
            count = connection.execute(WITHOUT_VALUE.format(self.uses), arguments).fetchall()[0][0] if may_lack else 0
            self.leaves_uses_out = bool(count)
            if count:
                yield f"{count:,} of the uses have no {comparison.column}, and are left out."
            for row in [] if comparison.documents else fetch_rows(connection, TOO_COARSE, [dataset]):
                yield _about_too_coarse(row, self.documents)
        if self.snapshot.manifest.datasets[dataset].reading.search and fetch_rows(
            connection, IN_DOUBT, [dataset, lemmas]
        ):
            yield "Some forms count under each word that they may be. `ctxsim index build --system best` settles them."
        if comparison.by_labels:
            yield from unapplied_notes(connection, dataset)
            yield from missed_labels(connection, dataset, lemmas)


def _about_too_coarse(row: Row, documents: str) -> str:
    return (
        f"Each {documents} counts as evidence, since {row['kinds']} values of {row['header']} are too few to. "
        f"So the results hold for these {row['kinds']}, and may not for others."
    )


def about_copies(copies: int, uses: int) -> list[str]:
    return [f"{copies:,} of {uses:,} uses repeat a sentence or a document, and are counted once."] if copies else []
