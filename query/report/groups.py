"""The section on scores by the user's own columns."""

from collections import Counter
from collections.abc import Sequence

from ctxsim.query.api.errors import unknown
from ctxsim.query.inspection.changes import clustered_datasets
from ctxsim.query.inspection.comparisons import header_like, headers_of
from ctxsim.query.report import charts
from ctxsim.query.report.parts import Figure, ReportTable, Section, without_empty_columns
from ctxsim.query.store.database import fetch_rows
from ctxsim.query.store.reading import Snapshot

MOST_VALUES_DRAWN = 8
MOST_COLUMNS_UNASKED = 3
COLUMNS = """
    SELECT dataset, entry.key AS header, count(DISTINCT entry.value) AS kinds, count(*) AS items,
        bool_and(entry.value = '' OR try_cast(replace(entry.value, ',', '.') AS DOUBLE) IS NOT NULL) AS is_numeric
    FROM (
        SELECT dataset, unnest(map_entries(extra)) AS entry, generate_subscripts(map_keys(extra), 1) AS position
        FROM ctxsim_item_columns
    )
    GROUP BY dataset, header ORDER BY dataset, min(position)
"""


def check_columns(snapshot: Snapshot, asked: Sequence[str]) -> None:
    if asked:
        headers = {row["header"] for row in fetch_rows(snapshot.connection, COLUMNS)}
        headers.update(*(headers_of(snapshot.connection, dataset) for dataset in clustered_datasets(snapshot)))
        if strays := [header for header in asked if not header_like(header, headers)]:
            raise unknown("column", strays[0], headers)


def by_columns(snapshot: Snapshot, asked: Sequence[str]) -> Section:
    section = Section(
        "Your columns",
        "The mean score of the items with each value and, with gold, Spearman within those items. Their 95% intervals "
        "allow for items that share a word pair, and are left out where the pairs are too few. Figures show plain "
        "cosine.",
    )
    for dataset, column in _columns(snapshot, asked):
        by_layer = fetch_rows(snapshot.connection, "FROM scores_by(?, ?)", [dataset, column])
        by_system = fetch_rows(snapshot.connection, "FROM system_scores_by(?, ?)", [dataset, column])
        name, caption = f"{dataset}-by-{column}", f"{dataset}, by {column}"
        sizes = Counter({row["value"]: row["n"] for row in by_layer})
        drawn = dict(sizes.most_common(MOST_VALUES_DRAWN))
        part = f" (the {len(drawn)} commonest of {len(sizes)} values)" if len(drawn) < len(sizes) else ""
        last_layers = []
        for model in dict.fromkeys(row["model"] for row in by_layer):
            of_model = [row for row in by_layer if row["model"] == model]
            chart = charts.groups_by_layer([row for row in of_model if row["value"] in drawn], column)
            section.figures.append(Figure(f"{name}-{model}", f"{caption}{part}: {model}", chart, f"{model}: cosine"))
            last_layers += [row for row in of_model if row["layer"] == of_model[-1]["layer"]]
        for kind, rows in (("systems", by_system), ("last layers", last_layers)):
            if rows:
                section.tables.append(ReportTable(f"{name}-{kind}", f"{caption}: {kind}", without_empty_columns(rows)))
    return section


def _columns(snapshot: Snapshot, asked: Sequence[str]) -> list[tuple[str, str]]:
    """Each data set's columns among those asked for. Unasked, the first few that look like conditions."""
    columns = fetch_rows(snapshot.connection, COLUMNS)
    if asked:
        return [(row["dataset"], row["header"]) for row in columns if header_like(row["header"], asked)]
    chosen: dict[str, list[str]] = {}
    for row in columns:
        if 1 < row["kinds"] <= min(MOST_VALUES_DRAWN, row["items"] / 2) and not row["is_numeric"]:
            chosen.setdefault(row["dataset"], []).append(row["header"])
    return [(dataset, header) for dataset, headers in chosen.items() for header in headers[:MOST_COLUMNS_UNASKED]]
