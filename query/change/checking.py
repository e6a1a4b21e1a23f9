"""The `senses` of a ranking, as the user's random checks correct it. docs/statistics.md explains the test."""

from collections import defaultdict

import numpy as np
from scipy import special

from ctxsim.query.arguments import Row
from ctxsim.query.change.design import Design, Sides
from ctxsim.query.change.measures import Difference, jensen_shannon
from ctxsim.query.change.observations import SENSES
from ctxsim.query.change.order import word_of
from ctxsim.query.change.stacks import Stack
from ctxsim.query.change.words import ComparedWord, WordReader
from ctxsim.query.output.formatting import UNCHECKED
from ctxsim.query.store.database import fetch_rows, insert_arrays

ONLY_A_DICTIONARY = "a dictionary's senses get no p until they are checked"
NO_INTERVAL = "too few documents to allow for the checks"
WORDS = "FROM checked_words(?, ?)"
SIDED = """
    CREATE OR REPLACE TEMP TABLE sided_uses (
        lemma VARCHAR, pos INTEGER, side BOOLEAN, document BIGINT, use_id INTEGER, weight DOUBLE,
        is_copy BOOLEAN DEFAULT false
    )
"""
SHARES = """
    WITH sides AS (SELECT *, side AS "group" FROM sided_uses)
    FROM shares_by_group('sides', $dataset, $labels, false) ORDER BY pos, category, "group"
"""


def allow_for_checks(design: Design, rows: list[Row]) -> None:
    """Each row that has `senses` says whether they are checked. If so, that and its p are corrected."""
    grouping, connection = design.grouping, design.grouping.snapshot.connection
    words = {
        row["lemma"]: row for row in fetch_rows(connection, WORDS, [grouping.dataset, grouping.comparison.by_labels])
    }
    checked = defaultdict[tuple[str, str], list[Row]](list)
    for row in (row for row in rows if row["senses"] is not None or row["senses_p"] is not None):
        word = words.get(row["lemma"], {})
        row["checked"] = word.get("checked", UNCHECKED)
        if word.get("is_checked") and row["senses"] is not None:
            checked[word_of(row)].append(row)
        elif word.get("rests_on_dictionary") and row["checked"] == UNCHECKED:
            row["senses_p"], row["senses_reason"] = None, ONLY_A_DICTIONARY
        elif word.get("is_checked"):  # No two of its many groups have enough uses to be set side by side.
            row["senses_p"], row["senses_reason"] = None, NO_INTERVAL
    if checked:
        _correct(design, checked)


def _correct(design: Design, rows_by_word: dict[tuple[str, str], list[Row]]) -> None:
    """The shares of a row's two sides are those of `--shares`. In that query, a row's number stands in for a pos."""
    grouping, connection = design.grouping, design.grouping.snapshot.connection
    lemmas, sided = sorted({lemma for lemma, _ in rows_by_word}), list[tuple[Row, list[str], np.ndarray]]()
    connection.execute(SIDED)
    for word in list(WordReader(design, lemmas).words(grouping.word_sizes(lemmas))):
        for row in rows_by_word[word.lemma, word.pos]:
            masks = np.array(Sides.of_row(design, row).masks(word.observed.steps))
            _insert(design, word, masks, len(sided))
            sided.append((row, word.senses, Difference(Stack([word.observed]), masks[None]).shares(SENSES)[0]))
    by_row = defaultdict[int, dict[str, list[Row]]](dict)
    for share in fetch_rows(connection, SHARES, {"dataset": grouping.dataset, "labels": grouping.comparison.by_labels}):
        by_row[share["pos"]].setdefault(share["category"], []).append(share)
    for number, (row, senses, shares) in enumerate(sided):
        for sense, sides in by_row[number].items():
            shares[:, senses.index(sense)] += [side["share"] - side["listed"] for side in sides]
        row["senses"] = float(jensen_shannon(shares[None])[0])
        if row["senses_p"] is not None:
            p = _p_of_corrected(list(by_row[number].values()))
            row["senses_p"], row["senses_reason"] = (
                (None, NO_INTERVAL) if p is None else (max(p, row["senses_p"]), None)
            )


def _insert(design: Design, word: ComparedWord, masks: np.ndarray, number: int) -> None:
    is_kept = (masks[0] | masks[1])[word.rows]
    columns = {"pos": np.full(len(is_kept), number), "use_id": word.use_ids, "weight": word.weights}
    columns |= {"side": masks[1][word.rows], "document": word.observed.units[word.rows]}
    kept = {name: column[is_kept] for name, column in columns.items()}
    insert_arrays(design.grouping.snapshot.connection, "temp.sided_uses", kept, {"lemma": word.lemma})


def _p_of_corrected(senses: list[list[Row]]) -> float | None:
    """For the sense whose corrected shares are furthest apart, in units of their margins."""
    gaps = []
    for sides in senses:
        lower, higher = sorted(sides, key=lambda side: side["share"])
        if lower["ci_high"] is None or higher["ci_low"] is None:
            return None
        margin = np.hypot(lower["ci_high"] - lower["share"], higher["share"] - higher["ci_low"])
        gaps.append((higher["share"] - lower["share"]) / max(margin, 1e-9))
    return 2 * float(special.ndtr(-1.96 * max(gaps)))
