"""On a word's page: the user's own labels, with their shares in each group."""

from ctxsim.query.api.arguments import Row
from ctxsim.query.inspection.labels import WHAT_ACCURACY_MEANS, accuracy_in_words, label_scores
from ctxsim.query.report import word_charts
from ctxsim.query.report.parts import Figure, ReportTable, Section
from ctxsim.query.store.database import Connection, fetch_rows

SHARES = """
    WITH own AS MATERIALIZED (FROM {uses} WHERE lemma = $lemma AND pos = $pos)
    SELECT sense AS label, "group", share, ci_low, ci_high, n, documents FROM shares_by_group('own', $dataset, true)
    ORDER BY sum(share * n) OVER (PARTITION BY sense) DESC, sense, list_position($groups::VARCHAR[], "group")
"""
IN_ONE_GROUP = """(
    SELECT use_id, lemma, pos, 'all' AS "group", weight, false AS is_copy,
        document_of(extra, header_like($dataset, 'document'), header_like($dataset, 'file'), text_id) AS document
    FROM word_uses($dataset, [$lemma]) JOIN ctxsim_use_weights USING (dataset, use_id, lemma) WHERE weight > 0
)"""
MOST_LABELS_DRAWN = 12


def add_label_shares(connection: Connection, section: Section, word: Row, groups: list[str] | None) -> None:
    """`word` has the dataset, lemma and pos. With `groups`, its uses are those of the last changes that were made."""
    query = SHARES.format(uses="compared" if groups else IN_ONE_GROUP)
    [score], title = label_scores(connection, word["dataset"], [word["lemma"]]), section.title
    section.text += f"{_about_labels(score)} "
    if rows := fetch_rows(connection, query, word | {"groups": groups or ["all"]}):
        name, drawn = f"labels-{word['dataset']}-{title}", list(dict.fromkeys(row["label"] for row in rows))
        chart = word_charts.shares_with_intervals([row for row in rows if row["label"] in drawn[:MOST_LABELS_DRAWN]])
        caption = f"{title}: shares of your labels, with 95% intervals over documents"
        section.figures.append(Figure(name, caption, chart, f"{title}: {_counts(score)}"))
        section.tables.append(ReportTable(name, caption, rows))


def _counts(score: Row) -> str:
    if not score["predicted"]:
        return f"all {score['given']:,} uses labelled"
    counts = f"{score['given']:,} uses labelled, {score['predicted']:,} predicted"
    return f"{counts}; cross-validated, {accuracy_in_words(score)}"


def _about_labels(score: Row) -> str:
    limits = " The intervals take the predictions to be right." if score["predicted"] else ""
    meaning = f" {WHAT_ACCURACY_MEANS}" if score["predicted"] and score["accuracy"] is not None else ""
    return f"The senses are your own: {_counts(score)}.{limits}{meaning}"
