"""Which row of one file belongs to which of another: by id where both have ids, else by order, checked by the texts."""

import re
import unicodedata
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ctxsim.indexer.tables.spans import TAG
from ctxsim.indexer.tables.table import Record
from ctxsim.query.errors import InputError, bad_rows, row_location
from ctxsim.query.records.datasets import Pair

IDENTIFYING_COLUMNS = ("id", "context1", "context2", "word1", "word2")


class RowContent(NamedTuple):
    """What a row says of its item. Any part may be empty. Each of `words` has the spellings that it may go by."""

    line: int
    id: str
    texts: tuple[str, str]
    words: tuple[frozenset[str], frozenset[str]]

    @classmethod
    def of_record(cls, record: Record) -> "RowContent":
        texts = _letters(record.cell("context1")), _letters(record.cell("context2"))
        words = _spellings(record.cell("word1")), _spellings(record.cell("word2"))
        return cls(record.line, _plain_id(record.cell("id")), texts, words)

    @classmethod
    def of_pairs(cls, pairs: Sequence[Pair], line: int, item_id: str | None) -> "RowContent":
        first, last = pairs[0], pairs[-1]
        texts = _letters(first.left.text), _letters(last.right.text)
        # A lemma that was guessed from its form may differ from the user's.
        left, right = (
            _spellings(use.word.lemma, use.form) if use.word.lemma != use.form.lower() else frozenset()
            for use in (first.left, first.right)
        )
        return cls(line, _plain_id(item_id or ""), texts, (left, right))

    def contradicts(self, other: "RowContent") -> bool:
        if texts := [ours == theirs for ours, theirs in zip(self.texts, other.texts, strict=True) if ours and theirs]:
            return not all(texts)
        return any(ours and theirs and not ours & theirs for ours, theirs in zip(self.words, other.words, strict=True))


def _letters(text: str) -> str:
    """Marks, spacing and quotes differ between the files of one data set."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFC", TAG.sub("", text)).lower())


def _spellings(*words: str) -> frozenset[str]:
    return frozenset(filter(None, map(_letters, words)))


def _plain_id(cell: str) -> str:
    """A data frame may have made 7.0 of 7, and a spreadsheet 7 of 007."""
    return re.sub(r"^0*([0-9]+)(\.0)?$", r"\1", cell.strip())


def matching_order(items: list[RowContent], path: Path, rows: list[RowContent], rows_path: Path) -> list[int]:
    """Each item's position among the rows, of which there are as many."""
    ids, row_ids = [item.id for item in items], [row.id for row in rows]
    have_same_texts = all(all(item.texts) and item.texts == row.texts for item, row in zip(items, rows, strict=True))
    if have_same_texts and set(ids) != set(row_ids):
        return list(range(len(items)))  # The texts show the order to be right, whatever the ids stand for.
    order = _by_id(ids, path, row_ids, rows_path)
    problems = [
        f"{row_location(rows_path, rows[position].line)}: this is not the pair on line {item.line} of {path}; "
        "put both files in one order, or give both a column id"
        for item, position in zip(items, order, strict=True)
        if item.contradicts(rows[position])
    ]
    if problems:
        raise bad_rows(problems)
    return order


def _by_id(ids: list[str], path: Path, row_ids: list[str], rows_path: Path) -> list[int]:
    in_order = list(range(len(ids)))
    if ids == row_ids or not any(row_ids):
        return in_order
    if not any(ids):
        if _row_numbers(row_ids) not in (None, in_order):
            raise InputError(
                f"{rows_path} has its ids out of order, and {path} has none. "
                "Give both a column id or, if their rows are in one order, neither."
            )
        return in_order
    if len(set(ids)) == len(ids) and set(ids) == set(row_ids):
        positions = {row_id: position for position, row_id in enumerate(row_ids)}
        return [positions[item_id] for item_id in ids]
    # Row numbers may count from 0 in one file and from 1 in the other.
    if (numbers := _row_numbers(ids)) and numbers == _row_numbers(row_ids):
        return in_order
    known = set(row_ids)
    unmatched = next((item_id for item_id in ids if item_id and item_id not in known), None)
    cause = (
        f"has no row for the id '{unmatched}' of {path}"
        if unmatched
        else f"has other ids than {path}, or in another order, and some are repeated or empty"
    )
    raise InputError(
        f"{rows_path} {cause}. Give each row the id of its item or, if both files are in one order, "
        "delete the column of ids from one of them."
    )


def _row_numbers(ids: list[str]) -> list[int] | None:
    """From 0, if the ids count the rows, from 0 or 1."""
    if not all(row_id.isascii() and row_id.isdigit() for row_id in ids):
        return None
    first = min(map(int, ids))
    numbers = [int(row_id) - first for row_id in ids]
    return numbers if first in (0, 1) and sorted(numbers) == list(range(len(ids))) else None
