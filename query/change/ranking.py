"""`ctxsim change`: every word of a data set, by how it differs between groups of its uses."""

from collections import Counter
from collections.abc import Iterator

import numpy as np
from threadpoolctl import threadpool_limits

from ctxsim.query.arguments import Progress, Row
from ctxsim.query.change import shrinking
from ctxsim.query.change.checking import allow_for_checks
from ctxsim.query.change.comparing import Compared, compared
from ctxsim.query.change.design import Design
from ctxsim.query.change.grouping import about_copies
from ctxsim.query.change.order import SIGNIFICANT, in_order
from ctxsim.query.change.words import ComparedWord, WordReader, has_only_wiktionary
from ctxsim.query.store.database import fetch_rows

COLUMNS = "SELECT column_name FROM (DESCRIBE SELECT * EXCLUDE (dataset, question, position) FROM ctxsim_ranking_rows)"
MODELS = """
    SELECT embedder.model, method, tagger.model AS sense_model
    FROM ctxsim_cluster_models AS embedder LEFT JOIN ctxsim_sense_taggers AS tagger USING (dataset) WHERE dataset = ?
"""
ONLY_WIKTIONARY = "this language's senses are from Wiktionary alone, and too few to show change"


def ranked(design: Design, progress: Progress | None) -> tuple[list[Row], list[str]]:
    """The rows in their order, and the warnings."""
    grouping, connection = design.grouping, design.grouping.snapshot.connection
    sizes, by_labels = grouping.word_sizes([]), grouping.comparison.by_labels
    lemmas = list(sizes) if by_labels else None
    warnings, total, counts = [*grouping.warnings(lemmas), *design.warnings], sum(sizes.values()), Counter[str]()

    def words() -> Iterator[ComparedWord]:
        for word in WordReader(design, lemmas).words(sizes):
            yield word
            counts.update(copies=word.copies, uses=word.copies + len(word.use_ids))
            if progress:
                progress(grouping.dataset, counts["uses"], total)

    with threadpool_limits(1, "blas"):  # Its threads cost more than they save on such small matrices.
        results = compared(design, words())
    if progress:
        progress(grouping.dataset, total, total)
    _add_change(results)
    empty = dict.fromkeys(name for (name,) in connection.execute(COLUMNS).fetchall()) | _about(design)
    rows = [empty | result.row for result in results]
    allow_for_checks(design, rows)
    for prefix in ("", "senses_", "clusters_"):
        _adjust(rows, f"{prefix}p")
    return in_order(rows, by_labels), warnings + about_copies(counts["copies"], counts["uses"])


def _about(design: Design) -> Row:
    """What every row says of how it was made."""
    grouping, lacks_senses = design.grouping, has_only_wiktionary(design)
    [models] = fetch_rows(grouping.snapshot.connection, MODELS, [grouping.dataset])
    return models | {
        "sense_model": None if grouping.comparison.by_labels or lacks_senses else models["sense_model"],
        "senses_reason": ONLY_WIKTIONARY if lacks_senses and models["sense_model"] else None,
        "within_column": ", ".join(held.column for held in design.held) or None,
        "within_groups": "; ".join(held.described for held in design.held) or None,
        "tested": design.tested,
        "documents_column": grouping.documents,
        "narrowed_to": grouping.comparison.narrowed_to,
    }


def _add_change(results: list[Compared]) -> None:
    scored = [(row, estimate) for _, row, estimate in results if estimate]
    for (row, estimate), change in zip(scored, shrinking.changes([estimate for _, estimate in scored]), strict=True):
        row["change"] = change
        if row["p"] is not None:
            low, high = shrinking.interval(estimate)
            row["ci_low"], row["ci_high"] = min(low, change) if row["p"] < SIGNIFICANT else 0.0, max(high, change)


def _adjust(rows: list[Row], column: str) -> None:
    """By Benjamini and Hochberg."""
    tested = sorted((row for row in rows if row[column] is not None), key=lambda row: -row[column])
    scaled = np.array([row[column] for row in tested]) * len(tested) / np.arange(len(tested), 0, -1)
    for row, adjusted in zip(tested, np.minimum.accumulate(scaled).tolist(), strict=True):
        row[f"{column}_adjusted"] = adjusted
