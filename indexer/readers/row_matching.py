"""Which row of one file belongs to which of another: by id where both have ids, else by order, checked by the texts."""

import logging
import re
import unicodedata
from pathlib import Path
from typing import NamedTuple

from ctxsim.indexer.readers.marks import TAG
from ctxsim.indexer.readers.tables import Record
from ctxsim.query.api.errors import InputError, bad_rows, row_location
from ctxsim.query.records.datasets import Pair

log = logging.getLogger(__name__)

DESCRIBING_COLUMNS = ("id", "context1", "context2", "word1", "word2")


class Described(NamedTuple):
    """What a row says of its item. Any part may be empty. Each of `words` has the spellings that it may go by."""

    line: int
    id: str = ""
    texts: tuple[str, str] = ("", "")
    words: tuple[frozenset[str], frozenset[str]] = (frozenset(), frozenset())

    @classmethod
    def of_record(cls, record: Record) -> "Described":
        texts = _letters(record.cell("context1")), _letters(record.cell("context2"))
        words = _spellings(record.cell("word1")), _spellings(record.cell("word2"))
        return cls(record.line, _plain_id(record.cell("id")), texts, words)

    @classmethod
    def of_pairs(cls, pairs: list[Pair], line: int, own_id: str | None) -> "Described":
        first, last = pairs[0], pairs[-1]
        texts = _letters(first.left.text), _letters(last.right.text)
        # A lemma that was guessed from its form may differ from the user's.
        left, right = (
            _spellings(use.word.lemma, use.form) if use.word.lemma != use.form.lower() else frozenset()
            for use in (first.left, first.right)
        )
        return cls(line, _plain_id(own_id or ""), texts, (left, right))

    def contradicts(self, other: "Described") -> bool:
        if texts := [own == theirs for own, theirs in zip(self.texts, other.texts, strict=True) if own and theirs]:
            return not all(texts)
        return any(own and theirs and not own & theirs for own, theirs in zip(self.words, other.words, strict=True))


def _letters(text: str) -> str:
    """Marks, spacing and quotes differ between the files of one data set."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFC", TAG.sub("", text)).lower())


def _spellings(*words: str) -> frozenset[str]:
    return frozenset(filter(None, map(_letters, words)))


def _plain_id(cell: str) -> str:
    """A data frame may have made 7.0 of 7."""
    return re.sub(r"^(\d+)\.0$", r"\1", cell.strip())


def matching_order(items: list[Described], path: Path, rows: list[Described], rows_path: Path) -> list[int]:
    """Each item's position among the rows, of which there are as many."""
    order = _by_id([item.id for item in items], path, [row.id for row in rows], rows_path)
    strays = [
        f"{row_location(rows_path, rows[position].line)}: this is not the pair on line {item.line} of {path}; "
        "put both files in one order, or give both a column id"
        for item, position in zip(items, order, strict=True)
        if item.contradicts(rows[position])
    ]
    if strays:
        raise bad_rows(strays)
    return order


def _by_id(ids: list[str], path: Path, row_ids: list[str], rows_path: Path) -> list[int]:
    in_order = list(range(len(ids)))
    if ids == row_ids or not any(row_ids):
        return in_order
    if not any(ids):
        if (numbers := _row_numbers(row_ids)) and numbers != in_order:
            log.warning("%s has its ids out of order, and %s has none. Rows are matched by order.", rows_path, path)
        return in_order
    if set(ids) == set(row_ids) and len(set(ids)) < len(ids):
        raise InputError(
            f"{rows_path} has the ids of {path} in another order, and some are repeated or empty. "
            "Give each row its own id, or put both files in one order."
        )
    positions = {one: position for position, one in enumerate(row_ids)}
    if not (strays := [one for one in ids if one not in positions]) and len(set(ids)) == len(ids):
        return [positions[one] for one in ids]
    if (numbers := _row_numbers(ids)) and (row_numbers := _row_numbers(row_ids)):
        log.warning("%s has other ids than %s, so its rows are matched by the order of their ids.", rows_path, path)
        by_number = sorted(in_order, key=row_numbers.__getitem__)
        return [by_number[number] for number in numbers]
    if 0 < len(strays) < len(ids) and "" not in (*ids, *row_ids):
        raise InputError(f"{rows_path} has no row for the id '{strays[0]}' of {path}. Add it.")
    log.warning("%s has other ids than %s, so its rows are matched by order. Check it.", rows_path, path)
    return in_order


def _row_numbers(ids: list[str]) -> list[int] | None:
    """From 0, if the ids count the rows. They may count from 0 in one file and from 1 in the other."""
    if not all(one.isascii() and one.isdigit() for one in ids):
        return None
    first = min(map(int, ids))
    numbers = [int(one) - first for one in ids]
    return numbers if first in (0, 1) and sorted(numbers) == list(range(len(ids))) else None
