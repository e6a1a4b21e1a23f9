"""`ctxsim change`: how each word differs between groups of its uses."""

import logging
from collections.abc import Callable, Iterator
from typing import NamedTuple

from ctxsim.query.arguments import Row
from ctxsim.query.change.evidence import leading_rows, with_evidence
from ctxsim.query.change.groups import Comparison, checked, doubts_about, groups_of, is_time, values_of
from ctxsim.query.errors import InputError, some_of
from ctxsim.query.records.arrays import batches
from ctxsim.query.senses.labels.scores import doubts_about_labels, require_labels, unapplied_notes
from ctxsim.query.senses.words import checked_dataset, clustered_datasets, word_sizes
from ctxsim.query.store.database import Connection, fetch_rows, run_query
from ctxsim.query.store.reading import Snapshot

log = logging.getLogger(__name__)

# How many numbers the vectors of one query may have. It keeps memory to some hundreds of megabytes.
NUMBERS_PER_QUERY = 8_000_000
# The classifications of a word's uses, and the column that names a category in each.
SENSES, LABELS, CLUSTERS = "senses", "labels", "clusters"
COLUMN_OF = {SENSES: "sense", LABELS: "label", CLUSTERS: "cluster"}
ONE_GROUP = "all"
MOST_GROUPS_NAMED = 20
# The temporary tables with the groups of the column, and of the one that they are compared within.
CELLS, WITHIN_CELLS = "compared_cells", "within_cells"
PAIRS = f"CREATE OR REPLACE TEMP TABLE compared_pairs AS FROM group_pairs('{CELLS}', ?)"
USES = f"CREATE OR REPLACE TEMP TABLE compared AS FROM compared_uses('{CELLS}', ?, ?, ?, ?, ?, ?, ?)"
TESTS = "FROM change_tests('compared', 'compared_pairs', ?, ?, ?, true, ?, labels := ?)"
TABLE = "FROM change_table('tested_batches', $dataset, $labels, $within, $strata)"
BY_LABELS = f"""
    {TABLE}
    ORDER BY max(CASE WHEN senses_p_adjusted < 0.05 THEN senses END) OVER (PARTITION BY lemma, pos) DESC NULLS LAST,
        max(senses) OVER (PARTITION BY lemma, pos) DESC NULLS LAST, lemma, pos,
        list_position($groups, group1), list_position($groups, group2)
"""
SHARES = """
    WITH chosen_uses AS MATERIALIZED (FROM compared WHERE $lemma IS NULL OR (lemma = $lemma AND pos = $pos))
    SELECT * FROM shares_by_group('chosen_uses', $dataset, $labels, clusters := $clusters)
    ORDER BY lemma, pos, round(sum(share * n) OVER (PARTITION BY lemma, pos, sense), 6) DESC, sense,
        list_position($groups, "group")
"""
WITHOUT_VALUE = """
    SELECT count(*) FROM ctxsim_use_columns ANTI JOIN query_table($1) ON cell = extra[$2]
    WHERE dataset = $3 AND is_among(lemma, $4)
"""
# In a corpus, only a use that no sense tagger has settled is looked up under its form.
IN_DOUBT = """
    SELECT use_id FROM ctxsim_use_spans
    WHERE dataset = $1 AND looked_up <> lemma AND is_among(lemma, $2) LIMIT 1
"""
COPIES = "SELECT count(*) FILTER (is_copy), count(*) FROM compared"
ONE_SIDED = """
    SELECT coalesce(sum(uses), 0)
    FROM (SELECT count(*) AS uses FROM compared GROUP BY stratum HAVING min("group") = max("group"))
"""


class Changes(NamedTuple):
    """`comparison` is as checked, and `groups` are in their order. Its uses stay in the temporary table `compared`."""

    dataset: str
    comparison: Comparison
    groups: list[str]
    rows: list[Row]
    warnings: list[str]
    is_time: bool
    cells: dict[str, list[str]]  # Of each group, as `concordance --where` takes them.


def changes(
    snapshot: Snapshot,
    dataset: str | None,
    asked: Comparison,
    words: list[str],
    progress: Callable[[str, float, float], None] | None = None,
) -> Changes:
    found, sizes = compared(snapshot, dataset, asked, words)
    dataset, comparison, connection = found.dataset, found.comparison, snapshot.connection
    run_query(connection, PAIRS, [comparison.groups or None])
    options, done = [comparison.min_uses, comparison.seed, comparison.by_labels], 0
    width = snapshot.manifest.models[clustered_datasets(snapshot)[dataset]["model"]].width
    for batch in batches(sizes, sizes.__getitem__, NUMBERS_PER_QUERY / width):
        statement = "INSERT INTO tested_batches " if done else "CREATE OR REPLACE TEMP TABLE tested_batches AS "
        run_query(connection, statement + TESTS, [dataset, batch, *options])
        done += len(batch)
        if progress:
            progress(dataset, done, len(sizes))
    arguments = {"dataset": dataset, "labels": comparison.by_labels, "within": comparison.within}
    arguments["strata"] = _strata_table(comparison)
    if comparison.by_labels:
        return found._replace(rows=fetch_rows(connection, BY_LABELS, arguments | {"groups": found.groups}))
    return found._replace(rows=fetch_rows(connection, TABLE, arguments))


def top_words(snapshot: Snapshot, found: Changes, count: int) -> list[Row]:
    """A row for each of the first words, with what it gained and lost. `found` must be the last that were made."""
    by_labels = found.comparison.by_labels
    rows = [row | {"is_time": found.is_time} for row in leading_rows(found.rows, by_labels)[:count]]
    return [with_evidence(snapshot, found.dataset, row, by_labels) for row in rows]


def shares(snapshot: Snapshot, found: Changes, classification: str, word: tuple[str, str] | None = None) -> list[Row]:
    """In each group, the commonest first. `found` must be the last that were made. A `word` is a lemma and its pos."""
    lemma, pos = word or (None, None)
    asked = {"dataset": found.dataset, "labels": classification == LABELS, "clusters": classification == CLUSTERS}
    rows = fetch_rows(snapshot.connection, SHARES, asked | {"lemma": lemma, "pos": pos, "groups": found.groups})
    left_out = () if classification == SENSES else ("definition",)
    return [
        {COLUMN_OF[classification] if key == "sense" else key: row[key] for key in row if key not in left_out}
        for row in rows
    ]


def compared(
    snapshot: Snapshot, dataset: str | None, asked: Comparison, words: list[str]
) -> tuple[Changes, dict[str, int]]:
    """Changes that have no rows yet, and the number of each chosen word's uses."""
    dataset, connection = checked_dataset(snapshot, dataset), snapshot.connection
    comparison = checked(connection, dataset, asked)
    if comparison.by_labels and not words:
        words = require_labels(connection, dataset, [])
    sizes = word_sizes(snapshot, dataset, words)
    if comparison.by_labels:
        require_labels(connection, dataset, list(sizes))
    kept, lemmas = comparison.groups or None, list(sizes) if words else None
    groups, strata = _select_uses(connection, dataset, comparison, lemmas)
    warnings = [
        *doubts_about(comparison.column, groups),
        *_left_out(connection, dataset, comparison, lemmas, strata),
        *_weak_evidence(connection, dataset),
    ]
    if snapshot.manifest.datasets[dataset].reading.search and fetch_rows(connection, IN_DOUBT, [dataset, lemmas]):
        warnings.append("Some forms count under each word that they may be. `index build --system best` settles them.")
    if comparison.by_labels:
        warnings += [*unapplied_notes(connection, dataset), *doubts_about_labels(connection, dataset, list(sizes))]
    for warning in warnings:
        log.warning("%s", warning)
    names = [row["group"] for row in groups if not kept or row["group"] in kept] or [ONE_GROUP]
    in_time = is_time(comparison.column, groups)
    return Changes(dataset, comparison, names, [], warnings, in_time, values_of(groups)), sizes


def _select_uses(
    connection: Connection, dataset: str, comparison: Comparison, lemmas: list[str] | None
) -> tuple[list[Row], list[Row]]:
    """Fill the temporary table `compared`. Returns the groups of the column, and those of `within`."""
    groups = groups_of(connection, dataset, comparison.column, comparison.period, comparison.splits, CELLS)
    names = [row["group"] for row in groups]
    if strays := [group for group in comparison.groups if group not in names]:
        raise InputError(f"No group named '{min(strays)}'. Available: {some_of(names, MOST_GROUPS_NAMED)}.")
    strata, within, within_cells = [], comparison.within, _strata_table(comparison)
    if within:
        period, splits = comparison.within_period, comparison.within_splits
        strata = groups_of(connection, dataset, within, period, splits, within_cells)
    column, kept = comparison.column or None, comparison.groups or None
    run_query(connection, USES, [within_cells, dataset, column, within, kept, lemmas, comparison.documents])
    return groups, strata


def _strata_table(comparison: Comparison) -> str:
    """The macros need a table even where they read none."""
    return WITHIN_CELLS if comparison.within else CELLS


def _left_out(
    connection: Connection, dataset: str, comparison: Comparison, lemmas: list[str] | None, strata: list[Row]
) -> Iterator[str]:
    for table, column in ((CELLS, comparison.column), (WITHIN_CELLS, comparison.within)):
        if column and (count := connection.execute(WITHOUT_VALUE, [table, column, dataset, lemmas]).fetchall()[0][0]):
            yield f"{count:,} of the uses have no {column}, and are left out."
    if comparison.within:
        yield from doubts_about(comparison.within, strata)
        if count := connection.execute(ONE_SIDED).fetchall()[0][0]:
            yield f"{count:,} of the uses have a {comparison.within} that no other group has, and are left out."


def _weak_evidence(connection: Connection, dataset: str) -> Iterator[str]:
    [(copies, uses)] = connection.execute(COPIES).fetchall()
    if copies:
        yield f"{copies:,} of {uses:,} uses repeat a sentence or a document of their group, and are counted once."
    for row in fetch_rows(connection, "FROM coarser_columns('compared', ?) LIMIT 3", [dataset]):
        yield (
            f"The {row['documents']:,} documents have only {row['kinds']:,} values of {row['header']}, and nearly all "
            f"keep to one group. If documents with one {row['header']} are alike, p is too small: "
            f"use --documents {row['header']}."
        )
