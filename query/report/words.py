"""The report's table of change, and its choice of words for a page each."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from ctxsim.query.arguments import Row
from ctxsim.query.change import ranking
from ctxsim.query.change.evidence import leading_rows
from ctxsim.query.change.groups import Comparison, usual_column
from ctxsim.query.change.ranking import Changes
from ctxsim.query.errors import InputError, unknown
from ctxsim.query.figures.overview import overview
from ctxsim.query.figures.parts import ReportTable, Section, without_empty_columns
from ctxsim.query.output.formatting import gain_columns, with_gains, with_p_values
from ctxsim.query.report.word_page import word_page
from ctxsim.query.senses.labels.scores import labelled_words, require_labels
from ctxsim.query.senses.words import (
    checked_dataset,
    clustered_datasets,
    header_like,
    headers_of,
    spelt_as_stored,
    word_sizes,
)
from ctxsim.query.store.database import fetch_rows
from ctxsim.query.store.reading import Snapshot

MOST_PAGES = 30
MOST_ROWS = 300
SHOWN = (
    *("lemma", "pos", "group1", "group2", "change", "ci_low", "ci_high", "p", "p_adjusted", "n1", "n2"),
    *("found1", "found2", "pairwise", "means", "senses", "clusters", "reason"),
)
BY_LABELS = (
    *("lemma", "pos", "group1", "group2", "senses", "senses_p", "senses_p_adjusted", "n1", "n2", "found1", "found2"),
    *("change", "p", "senses_reason", "reason"),
)
AT_TOP = ("lemma", "pos", "group1", "group2", "change")
WORDS = "SELECT lemma, pos FROM word_uses(?, ?) GROUP BY ALL ORDER BY count(*) DESC, lemma, pos"
GOLD = """
    SELECT dataset FROM ctxsim_gold_clusters WHERE dataset = $dataset
    UNION SELECT dataset FROM ctxsim_gold_changes WHERE dataset = $dataset
"""


class WordPages(NamedTuple):
    """What the user asked for. Any may be empty, and `comparison` has no column."""

    dataset: str | None
    columns: list[str]
    words: list[str]
    comparison: Comparison


def sections(snapshot: Snapshot, asked: WordPages, shown: list[Changes]) -> Iterator[Section]:
    """Each comparison that gets a section or a page is added to `shown`, for the methods section."""
    datasets = [checked_dataset(snapshot, asked.dataset)] if asked.dataset else clustered_datasets(snapshot)
    if by_labels := asked.comparison.by_labels:
        datasets = [name for name in datasets if labelled_words(snapshot.connection, name)] or list(datasets)[:1]
        if not datasets:
            raise InputError(
                "--labels is for a corpus or a table of single uses, and the index has none. Leave it out."
            )
    sizes = {dataset: word_sizes(snapshot, dataset) for dataset in datasets}
    lemmas = {lemma for of_dataset in sizes.values() for lemma in of_dataset}
    if strays := [word for word in asked.words if not spelt_as_stored(word, lemmas)]:
        raise unknown("word", strays[0], lemmas, "Pages are for the words of a corpus, or of a table of single uses.")
    refusals, is_any_scored = [], False
    for dataset, of_dataset in sizes.items():
        words = [lemma for word in asked.words for lemma in spelt_as_stored(word, of_dataset)]
        if asked.words and not words:
            continue
        words = require_labels(snapshot.connection, dataset, words) if by_labels else words
        comparisons = _comparisons(snapshot, dataset, asked)
        for comparison in comparisons:
            try:
                found = ranking.changes(snapshot, dataset, comparison, words)
            except InputError as error:
                if header_like(comparison.column, asked.columns):
                    raise
                refusals.append(error)
                table = ReportTable(f"change-{dataset}", "Not scored", [{"reason": str(error)}])
                yield Section(f"{dataset}, by {comparison.column}", "", tables=[table])
                continue
            is_any_scored = True
            shown.append(found)
            named = words if asked.words else []
            yield _change_section(snapshot, found, named)
            yield from _word_pages(snapshot, found, named)
        if not comparisons and (words or snapshot.manifest.datasets[dataset].reading.search):
            commonest = snapshot.connection.execute(WORDS, [dataset, words or None]).fetchall()
            paged, whole = commonest if asked.words else commonest[:MOST_PAGES], Comparison("", by_labels=by_labels)
            shown.append(ranking.compared(snapshot, dataset, whole, [lemma for lemma, _ in paged])[0])
            yield from (word_page(snapshot, shown[-1], lemma, pos) for lemma, pos in paged)
    if refusals and not is_any_scored and asked.comparison != Comparison("", by_labels=by_labels):
        raise refusals[0]


def _comparisons(snapshot: Snapshot, dataset: str, asked: WordPages) -> list[Comparison]:
    """Among several columns, periods and groups are meant for the first that was named."""
    headers = headers_of(snapshot.connection, dataset)
    others = replace(asked.comparison, period=None, splits=[], groups=[])
    named = [
        replace(others if position else asked.comparison, column=header)
        for position, column in enumerate(asked.columns)
        if (header := header_like(column, headers))
    ]
    usual = Comparison("", by_labels=asked.comparison.by_labels) if asked.columns else asked.comparison
    if named or not (column := usual_column(snapshot.connection, dataset, but=usual.within)):
        return named
    return [replace(usual, column=column)]


def _gains(snapshot: Snapshot, found: Changes) -> ReportTable:
    columns = (*AT_TOP, *gain_columns(found.is_time), "flag")
    rows = map(with_gains, ranking.top_words(snapshot, found, MOST_PAGES))
    top = [{key: row[key] for key in columns} for row in rows]
    caption = "The first words, with the sense and [neighbouring words] that "
    caption += "group2 has gained and lost" if found.is_time else "each group has more of"
    return ReportTable(f"gains-{found.dataset}-{found.comparison.column}", caption, without_empty_columns(top))


def _change_section(snapshot: Snapshot, found: Changes, words: list[str]) -> Section:
    dataset, comparison, rows = found.dataset, found.comparison, found.rows
    about = clustered_datasets(snapshot)[dataset]
    within = f" within {comparison.within}" if comparison.within else ""
    documents = f"each {comparison.documents}" if comparison.documents else "each document"
    method = (
        f"The vectors are those of {about['model']}, by {about['method']}. Change is near 0 for a word that is used "
        f"alike in both groups, however many senses it has. Its 95% interval and p take {documents} for one "
        "observation, and p_adjusted allows for the number of rows (Benjamini and Hochberg). n counts the uses "
        "compared, and found those in the data. Pairwise (APD) is the mean cosine distance across the groups, and "
        "means (PRT) that between their means. Senses and clusters are Jensen-Shannon distances (JSD)."
    )
    method += " The senses are your own labels, and senses_p is their test." if comparison.by_labels else ""
    title = f"{'Change' if found.is_time else 'Differences'} in {dataset}, by {comparison.column}{within}"
    section = Section(title, " ".join([method, *found.warnings]))
    if len(leading_rows(rows, comparison.by_labels)) > MOST_PAGES:
        section.figures.append(overview(snapshot, found))
        section.tables.append(_gains(snapshot, found))
    part = f", the first {MOST_ROWS} of {len(rows):,} rows" if len(rows) > MOST_ROWS else ""
    columns = BY_LABELS if comparison.by_labels else SHOWN
    shown = without_empty_columns([with_p_values({key: row[key] for key in columns}) for row in rows[:MOST_ROWS]])
    section.tables.append(
        ReportTable(f"change-{dataset}-{comparison.column}", f"Significant ones first, then by size{part}", shown)
    )
    if comparison.column == "grouping" and fetch_rows(snapshot.connection, GOLD, {"dataset": dataset}):
        scores = fetch_rows(snapshot.connection, "FROM change_scores(?, of_words := ?)", [dataset, words or None])
        caption = "Against people's judgments, with 95% intervals over words"
        section.tables += [ReportTable(f"change-{dataset}-gold", caption, scores)] if scores else []
    return section


def _word_pages(snapshot: Snapshot, found: Changes, words: list[str]) -> Iterator[Section]:
    """For the `words` that the user named, or else the first of the ranking."""
    by_word: dict[tuple[str, str], list[Row]] = {}
    for row in found.rows:
        by_word.setdefault((row["lemma"], row["pos"] or ""), []).append(row)
    is_corpus = snapshot.manifest.datasets[found.dataset].reading.search
    paged = [
        word for word, of_word in by_word.items() if is_corpus or any(row["change"] is not None for row in of_word)
    ]
    for word in sorted(by_word, key=lambda word: words.index(word[0])) if words else paged[:MOST_PAGES]:
        yield word_page(snapshot, found._replace(rows=by_word[word]), *word)
