"""The order of a ranking's rows."""

from ctxsim.query.arguments import Row
from ctxsim.query.output.formatting import SIGNIFICANT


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
