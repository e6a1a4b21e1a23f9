"""The order of a ranking's rows."""

from collections.abc import Callable
from typing import Any

from ctxsim.query.arguments import Row
from ctxsim.query.errors import InputError, unknown
from ctxsim.query.output.formatting import SIGNIFICANT, when

# As --pos, the uses of a spelling that have no part of speech, where its others do.
UNTAGGED = "none"
SORTS = ("rank", "word", "change", "p", "when", "uses")


def in_order(rows: list[Row], by_labels: bool) -> list[Row]:
    """Chance alone can give a high value, so the words that beat it come first. A word's rows stay together."""
    merits: dict[tuple[str, str], tuple[bool, float]] = {}
    for row in rows:
        merits[word_of(row)] = max(merits.get(word_of(row), (False, -1.0)), _merit(row, by_labels))
    return sorted(rows, key=lambda row: merits[word_of(row)], reverse=True)


def _merit(row: Row, by_labels: bool) -> tuple[bool, float]:
    measure = row[measure_and_p(by_labels)[0]]
    return is_significant(row, by_labels), -1.0 if measure is None else round(measure, 6)


def word_of(row: Row) -> tuple[str, str]:
    return row["lemma"], row["pos"] or ""


def measure_and_p(by_labels: bool) -> tuple[str, str]:
    """The columns by which words are ranked."""
    return ("senses", "senses_p_adjusted") if by_labels else ("change", "p_adjusted")


def is_significant(row: Row, by_labels: bool = False) -> bool:
    _, p = measure_and_p(by_labels)
    return row[p] is not None and row[p] < SIGNIFICANT


def leading_rows(rows: list[Row], by_labels: bool = False) -> list[Row]:
    """Of each word's rows, the one by which it is ranked. Words with no score are left out."""
    leading: dict[tuple[str, str], Row] = {}
    measure, _ = measure_and_p(by_labels)
    for row in (row for row in rows if row[measure] is not None):
        leading[word_of(row)] = max(leading.get(word_of(row), row), row, key=lambda pair: _merit(pair, by_labels))
    return list(leading.values())


def rows_by_word(rows: list[Row], by_labels: bool) -> dict[tuple[str, str], Row]:
    """Each word's leading row or, if it has none, another. They keep their order."""
    return {
        word_of(row): row
        for row in [*rows, *filter(lambda row: is_significant(row, by_labels), rows), *leading_rows(rows, by_labels)]
    }


def ranks_of(words: dict[tuple[str, str], Row], by_labels: bool) -> dict[tuple[str, str], int]:
    """From 1, for those of rows_by_word that have a score or a p."""
    ranked = [word for word, row in words.items() if any(row[key] is not None for key in measure_and_p(by_labels))]
    return {word: rank for rank, word in enumerate(ranked, 1)}


def sorted_by(rows: list[Row], by_labels: bool, steps: list[str], sort: str, reverse: bool) -> list[Row]:
    """`steps` are the values that `changed_at` can have. A word that lacks the value stays at the end."""
    if sort not in SORTS:
        raise unknown("order", sort, SORTS)
    (measure, p), words = measure_and_p(by_labels), rows_by_word(rows, by_labels)
    ranks = ranks_of(words, by_labels)
    keys: dict[str, Callable[[Row], Any]] = {
        "rank": lambda row: ranks.get(word_of(row)),
        "word": lambda row: row["lemma"].casefold(),
        "change": lambda row: row[measure] and -row[measure],
        "p": lambda row: row[p],
        "when": lambda row: steps.index(row["changed_at"]) if when(row, by_labels) else None,
        "uses": lambda row: -(row["n1"] or 0) - (row["n2"] or 0),
    }
    values = {word: keys[sort](row) for word, row in words.items()}
    known = [row for row in rows if values[word_of(row)] is not None]
    known.sort(key=lambda row: values[word_of(row)], reverse=reverse)
    return known + [row for row in rows if values[word_of(row)] is None]


def of_part_of_speech(rows: list[Row], pos: str | None) -> list[Row]:
    """Only a spelling that is several words has a `pos`."""
    if pos is None:
        return rows
    if rows and pos not in {row["pos"] or UNTAGGED for row in rows}:
        having = sorted({row["pos"] for row in rows if row["pos"]})
        fix = f"Give one of {', '.join(having)}" if having else "None of these spellings is two words, so leave it out"
        raise InputError(f"--pos is '{pos}'. {fix}.")
    return [row for row in rows if (row["pos"] or UNTAGGED) == pos]
