"""The report's table of change, and its choice of words for a page each."""

import logging
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from ctxsim.query.change.background import Background
from ctxsim.query.change.grouping import Grouping
from ctxsim.query.change.groups import Comparison, usual_column
from ctxsim.query.change.order import UNTAGGED, leading_rows, word_of
from ctxsim.query.change.shares import CLUSTERS, LABELS, SENSES
from ctxsim.query.errors import InputError, unknown
from ctxsim.query.figures.overview import overview
from ctxsim.query.output.formatting import gain_columns, how_compared, ranking_table, with_gains
from ctxsim.query.pages.parts import ReportTable, Section, without_empty_columns
from ctxsim.query.pages.ranking import RankedWords
from ctxsim.query.pages.word import MOST_GROUPS, WordView
from ctxsim.query.report.methods import Analysis
from ctxsim.query.results.rankings import Ranking, ranking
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

log = logging.getLogger(__name__)

MOST_PAGES = 30
MOST_ROWS = 300
SHOWN = (
    *("lemma", "pos", "group1", "group2", "change", "ci_low", "ci_high", "p", "p_adjusted", "n1", "n2"),
    *("found1", "found2", "pairwise", "means", "senses", "checked", "clusters", "reason"),
)
BY_LABELS = (
    *("lemma", "pos", "group1", "group2", "senses", "senses_p", "senses_p_adjusted", "n1", "n2", "found1", "found2"),
    *("change", "p", "checked", "senses_reason", "reason"),
)
OF_LABELS = ("label", "group", "share", "ci_low", "ci_high", "n", "documents", "checked")
# Its cells are drawings, which a saved table cannot hold.
TREND = "trend"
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


def sections(snapshot: Snapshot, asked: WordPages, shown: list[Analysis]) -> Iterator[Section]:
    """Each comparison that gets a section or a page is added to `shown`, for the methods section."""
    datasets = [name for name in clustered_datasets(snapshot) if asked.dataset in (None, name)]
    if asked.dataset and not snapshot.manifest.datasets[asked.dataset].items:
        checked_dataset(snapshot, asked.dataset)
    if by_labels := asked.comparison.by_labels:
        datasets = [name for name in datasets if labelled_words(snapshot.connection, name)] or datasets[:1]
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
                found = ranking(Grouping(snapshot, dataset, comparison), [])
            except InputError as error:
                if header_like(comparison.column, asked.columns):
                    raise
                refusals.append(error)
                table = ReportTable(f"change-{dataset}", "Not scored", [{"reason": str(error)}])
                yield Section(f"{dataset}, by {comparison.column}", "", tables=[table])
                continue
            is_any_scored = True
            shown.append(Analysis(found.grouping, found, found.warnings))
            named = words if asked.words else []
            found = replace(found, rows=[row for row in found.rows if not named or row["lemma"] in named])
            yield _change_section(found, named)
            yield from _word_pages(found.grouping, found, _words_paged(found, named))
        if not comparisons and (words or snapshot.manifest.datasets[dataset].reading.search):
            commonest = snapshot.connection.execute(WORDS, [dataset, words or None]).fetchall()
            paged = commonest if asked.words else commonest[:MOST_PAGES]
            grouping = Grouping(snapshot, dataset, _plain(asked))
            shown.append(Analysis(grouping, None, grouping.keep_uses([lemma for lemma, _ in paged])))
            yield from _word_pages(grouping, None, paged)
    if refusals and not is_any_scored and asked.comparison != Comparison("", by_labels=by_labels):
        raise refusals[0]
    for warning in dict.fromkeys(warning for analysis in shown for warning in analysis.warnings):
        log.warning("%s", warning)


def _plain(asked: WordPages) -> Comparison:
    """The uses that were asked for, with none of the options that belong to a column."""
    given = asked.comparison
    return Comparison("", where=given.where, without=given.without, by_labels=given.by_labels)


def _comparisons(snapshot: Snapshot, dataset: str, asked: WordPages) -> list[Comparison]:
    """Among several columns, periods and groups are meant for the first that was named."""
    headers = headers_of(snapshot.connection, dataset)
    others = replace(asked.comparison, period=None, splits=[], groups=[])
    named = [
        replace(others if position else asked.comparison, column=header)
        for position, column in enumerate(asked.columns)
        if (header := header_like(column, headers))
    ]
    usual = _plain(asked) if asked.columns else asked.comparison
    if named or not (column := usual_column(snapshot.connection, dataset, but=usual.within)):
        return named
    return [replace(usual, column=column)]


def _gains(found: Ranking) -> ReportTable:
    grouping, comparison = found.grouping, found.grouping.comparison
    columns = (*AT_TOP, TREND, *gain_columns(grouping.is_time), "flag")
    top = ranking_table(list(map(with_gains, RankedWords(found).shown(0, MOST_PAGES))), columns, comparison.by_labels)
    caption = "The first words, with the sense and [neighbouring words] that "
    caption += "each has gained and lost" if grouping.is_time else "each group has more of"
    caption += ". A trend has the shares of the sense that rose (blue) and that fell (orange)" * grouping.is_series
    return ReportTable(f"gains-{grouping.dataset}-{comparison.column}", caption, without_empty_columns(top))


def _change_section(found: Ranking, words: list[str]) -> Section:
    grouping, rows = found.grouping, found.rows
    dataset, comparison, connection = grouping.dataset, grouping.comparison, grouping.snapshot.connection
    within = f" within {rows[0]['within_column']}" if rows[0]["within_column"] else ""
    method = (
        f"The vectors are those of {rows[0]['model']}, by {rows[0]['method']}. {how_compared(rows[0])} Change is "
        "small for a word that is used alike in both groups, however many senses it has. It has a 95% interval, "
        "and p_adjusted allows for all the words tested (Benjamini and Hochberg). n counts the uses "
        "compared, and found those in the data. Pairwise (APD) is the mean cosine distance across the groups, and "
        "means (PRT) that between their means. Senses and clusters are Jensen-Shannon distances (JSD)."
    )
    if grouping.is_series and not found.design.pairs:
        method += " The groups are before and after changed_at, which is shown with its interval if p_adjusted < .05."
    method += " The senses are your own labels, and senses_p is their test." if comparison.by_labels else ""
    title = f"{'Change' if grouping.is_time else 'Differences'} in {dataset}, by {comparison.column}{within}"
    section = Section(title, " ".join([method, *found.warnings]))
    if len(leading_rows(rows, comparison.by_labels)) > MOST_PAGES:
        section.figures.append(overview(found))
        section.tables.append(_gains(found))
    part = f", the first {MOST_ROWS} of {len(rows):,} rows" if len(rows) > MOST_ROWS else ""
    columns = BY_LABELS if comparison.by_labels else SHOWN
    shown = without_empty_columns(ranking_table(rows[:MOST_ROWS], columns, comparison.by_labels))
    section.tables.append(
        ReportTable(f"change-{dataset}-{comparison.column}", f"Significant ones first, then by size{part}", shown)
    )
    if comparison.column == "grouping" and fetch_rows(connection, GOLD, {"dataset": dataset}):
        try:
            scores = fetch_rows(connection, "FROM change_scores(?, of_words := ?)", [dataset, words or None])
        except InputError as error:
            section.text += f" To be set against people's judgments, each pair of groups must be ranked. {error}"
        else:
            caption = "Against people's judgments, with the default options and 95% intervals over words"
            section.tables += [ReportTable(f"change-{dataset}-gold", caption, scores)] if scores else []
    return section


def _words_paged(found: Ranking, words: list[str]) -> list[tuple[str, str]]:
    """The `words` that the user named, or else the first of the ranking."""
    is_corpus = found.grouping.snapshot.manifest.datasets[found.grouping.dataset].reading.search
    ranked = list(dict.fromkeys(word_of(row) for row in found.rows if words or is_corpus or row["change"] is not None))
    return sorted(ranked, key=lambda word: words.index(word[0])) if words else ranked[:MOST_PAGES]


def _word_pages(grouping: Grouping, found: Ranking | None, words: list[tuple[str, str]]) -> Iterator[Section]:
    background, comparison = Background(grouping), grouping.comparison
    for lemma, pos in words:
        classification = LABELS if comparison.by_labels else SENSES
        yield _word_page(
            WordView(grouping.snapshot, grouping.dataset, lemma, pos or UNTAGGED, comparison, classification),
            found,
            background,
        )


def _word_page(word: WordView, found: Ranking | None, background: Background) -> Section:
    word.read_sentences()
    clusters = word.shares_of(CLUSTERS)
    section = Section(clusters.title, word.size_notes[word.pos])
    if not clusters.rows or len(word.grouping.groups) > MOST_GROUPS:
        section.text += " Its groups are too many to draw." if clusters.rows else " None is in these groups."
        return section
    _, change, contrast = word.differences(found) if found else (None, None, None)
    shares = word.shares
    section.text += f" {word.note()}"
    for divided in [shares] if shares.classification == CLUSTERS else [shares, clusters]:
        section.figures.append(divided.figure(change))
        section.stories.append(word.story(background, divided))
    if shares.classification == LABELS:
        rows = [{key: row[key] for key in OF_LABELS} for row in shares.rows]
        section.tables.append(ReportTable(section.figures[0].name, section.figures[0].caption, rows))
    section.figures.insert(1, shares.map(word.uses))
    section.examples += [contrast] if contrast else []
    return section
