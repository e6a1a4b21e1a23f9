"""`ctxsim change --shares`: how a word's uses are divided among its senses, labels or clusters."""

import logging

from ctxsim.query.arguments import Row
from ctxsim.query.change.grouping import CELLS, DOCUMENTS, Grouping
from ctxsim.query.change.order import of_part_of_speech
from ctxsim.query.errors import InputError
from ctxsim.query.senses.contexts import why_uncounted
from ctxsim.query.senses.tags import require_tags
from ctxsim.query.store.database import fetch_rows

log = logging.getLogger(__name__)

# The classifications of a word's uses, and the column that names a category in each.
SENSES, LABELS, CLUSTERS = "senses", "labels", "clusters"
COLUMN_OF = {SENSES: "sense", LABELS: "label", CLUSTERS: "cluster"}
NO_RATES = "%s has no rates, since %s"
SHARES = f"""
    WITH chosen_uses AS MATERIALIZED (FROM compared WHERE $lemma IS NULL OR (lemma = $lemma AND pos = $pos)),
    sizes AS MATERIALIZED (FROM grouped_documents('{DOCUMENTS}', '{CELLS}', $column, $documents))
    SELECT *, $documents AS documents_column FROM shares_and_rates('chosen_uses', 'sizes', $dataset, $labels, $clusters)
    ORDER BY lemma, pos, round(sum(share * n) OVER (PARTITION BY lemma, pos, sense), 6) DESC, sense,
        list_position($groups, "group")
"""


def shares_of_words(grouping: Grouping, classification: str, words: list[str], pos: str | None) -> list[Row]:
    """Of those that the user named, or of all."""
    comparison = grouping.comparison
    if grouping.periods_column not in (None, comparison.column):
        raise InputError(f"Periods need years, and {comparison.column} has none. Leave --period and --split out.")
    if classification == SENSES:
        require_tags(grouping.snapshot, grouping.dataset)
    for warning in grouping.keep_uses(list(grouping.word_sizes(words)) if words or comparison.by_labels else None):
        log.warning("%s", warning)
    rows = of_part_of_speech(shares(grouping, classification), pos)
    is_a_corpus = grouping.snapshot.manifest.datasets[grouping.dataset].reading.search
    if is_a_corpus and rows and rows[0]["per_million"] is None:
        log.info(
            NO_RATES,
            grouping.dataset,
            why_uncounted(grouping.snapshot.connection, grouping.snapshot.manifest, grouping.dataset),
        )
    return rows


def shares(grouping: Grouping, classification: str, word: tuple[str, str] | None = None) -> list[Row]:
    """Of the uses that the grouping last kept: in each group, the commonest first. A `word` is a lemma and its pos."""
    lemma, pos = word or (None, None)
    asked = {"dataset": grouping.dataset, "labels": classification == LABELS, "clusters": classification == CLUSTERS}
    asked |= {"lemma": lemma, "pos": pos, "groups": grouping.groups, "documents": grouping.documents}
    asked |= {"column": grouping.comparison.column or None}
    left_out = () if classification == SENSES else ("definition",)
    narrowed = {"narrowed_to": grouping.comparison.narrowed_to} if grouping.comparison.narrowed_to else {}
    return [
        {COLUMN_OF[classification] if key == "sense" else key: row[key] for key in row if key not in left_out}
        | narrowed
        for row in fetch_rows(grouping.snapshot.connection, SHARES, asked)
    ]
