"""The report's table of change, and its choice of words for a page each."""

from collections.abc import Iterator
from typing import NamedTuple

from ctxsim.query.api.arguments import Row
from ctxsim.query.api.errors import InputError, unknown
from ctxsim.query.inspection import changes
from ctxsim.query.inspection.changes import Grouping
from ctxsim.query.report.parts import ReportTable, Section, without_empty_columns
from ctxsim.query.report.word_page import word_page
from ctxsim.query.store.database import fetch_rows
from ctxsim.query.store.reading import Snapshot

MOST_PAGES = 30
MOST_ROWS = 300
MOST_GROUPS_UNASKED = 8
TIME_COLUMNS = ("grouping", "year")
SHOWN = (
    "lemma",
    "group1",
    "group2",
    "change",
    "p",
    "p_adjusted",
    "n1",
    "n2",
    "pairwise",
    "means",
    "senses",
    "clusters",
)
CONDITIONS = """
    WITH cells AS (
        SELECT unnest(map_keys(extra)) AS header, unnest(map_values(extra)) AS cell
        FROM ctxsim_use_columns WHERE dataset = ?
    )
    SELECT header FROM cells WHERE cell <> ''
    GROUP BY header HAVING count(DISTINCT cell) BETWEEN 2 AND least(?, count(*) / 5)
    ORDER BY header IN ('file', 'document'), header
"""
GOLD = """
    SELECT dataset FROM ctxsim_gold_clusters WHERE dataset = $dataset
    UNION SELECT dataset FROM ctxsim_gold_changes WHERE dataset = $dataset
"""


class WordPages(NamedTuple):
    """What the user asked for. Any may be empty."""

    columns: list[str]
    words: list[str]
    period: int | None
    splits: list[int]


def sections(snapshot: Snapshot, asked: WordPages) -> Iterator[Section]:
    sizes = {dataset: changes.word_sizes(snapshot, dataset) for dataset in changes.clustered_datasets(snapshot)}
    lemmas = {lemma for own in sizes.values() for lemma in own}
    if strays := [word for word in asked.words if not changes.spelt_as_stored(word, lemmas)]:
        raise unknown("word", strays[0], lemmas, "Pages are for the words of a corpus, or of a table of single uses.")
    for dataset, own in sizes.items():
        words = [lemma for word in asked.words for lemma in changes.spelt_as_stored(word, own)]
        if asked.words and not words:
            continue
        groupings = _groupings(snapshot, dataset, asked)
        for grouping in groupings:
            yield from _by_column(snapshot, dataset, grouping, words, is_asked=grouping.column in asked.columns)
        if not groupings and (words or snapshot.manifest.datasets[dataset].reading.search):
            for lemma in words or sorted(own, key=own.__getitem__, reverse=True)[:MOST_PAGES]:
                yield word_page(snapshot, dataset, lemma, None, [])


def _groupings(snapshot: Snapshot, dataset: str, asked: WordPages) -> list[Grouping]:
    """Unasked, time if there is any, and otherwise the first column with a few values."""
    headers = changes.headers_of(snapshot, dataset)
    columns = [column for column in asked.columns if column in headers]
    if not columns:
        columns = [
            one for time in TIME_COLUMNS for one in headers if one.lower() == time and _varies(snapshot, dataset, one)
        ]
        columns += [
            one for (one,) in snapshot.connection.execute(CONDITIONS, [dataset, MOST_GROUPS_UNASKED]).fetchall()
        ]
        columns = columns[:1]
    # Among several columns, periods are meant for the first.
    periods = [Grouping(column, asked.period, asked.splits) for column in columns[:1]]
    return periods + list(map(Grouping, columns[1:]))


def _varies(snapshot: Snapshot, dataset: str, column: str) -> bool:
    query = "SELECT count(DISTINCT nullif(extra[?], '')) > 1 FROM ctxsim_metadata WHERE dataset = ?"
    return bool(snapshot.connection.execute(query, [column, dataset]).fetchall()[0][0])


def _by_column(
    snapshot: Snapshot, dataset: str, grouping: Grouping, words: list[str], is_asked: bool
) -> Iterator[Section]:
    title, about = f"Change in {dataset}, by {grouping.column}", changes.clustered_datasets(snapshot)[dataset]
    try:
        rows = changes.changes(snapshot, dataset, grouping, words)
    except InputError as error:
        if is_asked or grouping.period or grouping.splits:
            raise
        yield Section(title, "", tables=[ReportTable(f"change-{dataset}", "Not scored", [{"reason": str(error)}])])
        return
    section = Section(
        title,
        f"The vectors are those of {about['model']}, by {about['method']}. Change is near 0 for a word that is used "
        "alike in both groups, however many senses it has. p comes from 999 permutations of whole documents, and "
        "p_adjusted allows for the number of rows (Benjamini and Hochberg). Pairwise is the mean cosine distance "
        "across the groups, and means that between their means. Senses and clusters are Jensen-Shannon distances.",
    )
    part = f", the first {MOST_ROWS} of {len(rows):,} rows" if len(rows) > MOST_ROWS else ""
    shown = without_empty_columns([{key: row[key] for key in (*SHOWN, "reason")} for row in rows[:MOST_ROWS]])
    section.tables.append(
        ReportTable(f"change-{dataset}-{grouping.column}", f"Significant changes first, then by size{part}", shown)
    )
    if grouping.column == "grouping" and fetch_rows(snapshot.connection, GOLD, {"dataset": dataset}):
        scores = fetch_rows(snapshot.connection, "FROM change_scores(?, of_words := ?)", [dataset, words or None])
        caption = "Against people's judgments, with 95% intervals over words"
        section.tables += [ReportTable(f"change-{dataset}-gold", caption, scores)] if scores else []
    yield section
    by_word: dict[str, list[Row]] = {}
    for row in rows:
        by_word.setdefault(row["lemma"], []).append(row)
    is_corpus = snapshot.manifest.datasets[dataset].reading.search
    paged = [lemma for lemma, own in by_word.items() if is_corpus or any(row["change"] is not None for row in own)]
    for lemma in words or paged[:MOST_PAGES]:
        yield word_page(snapshot, dataset, lemma, grouping, by_word[lemma])
