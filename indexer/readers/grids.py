"""Rows of cells, and finding where a table starts among them."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from ctxsim.indexer.readers.decoding import LONGEST_ROW_CHARACTERS, row_too_long

ROWS_SEARCHED_FOR_A_HEADER = 50


class GridRow(NamedTuple):
    line: int
    cells: list[str]


class Grid(NamedTuple):
    """The non-blank `rows` from the first that was recognised, and those `above` it. Both are empty if none was.

    `rereadings` gives the rows as they would be had quotes, spaces or line ends in cells been taken another way.
    `caveat` is a warning that holds only if none of those is chosen.
    """

    above: list[GridRow] = []
    rows: list[GridRow] = []
    delimiter: str = ""
    rereadings: Callable[[], Iterable[list[GridRow]]] = list
    caveat: str = ""


Recogniser = Callable[[list[str]], bool]


def filled(rows: Iterable[GridRow]) -> list[GridRow]:
    return [row for row in rows if any(cell.strip() for cell in row.cells)]


def from_start(rows: list[GridRow], starts: Recogniser) -> Grid:
    rows = filled(rows)
    start = next((i for i, row in enumerate(rows[:ROWS_SEARCHED_FOR_A_HEADER]) if starts(row.cells)), None)
    return Grid() if start is None else Grid(rows[:start], rows[start:])


def check_lengths(rows: list[GridRow], name: object) -> list[GridRow]:
    for row in rows:
        if sum(map(len, row.cells)) > LONGEST_ROW_CHARACTERS:
            raise row_too_long(name, row.line)
    return rows


def as_cell(value: Any) -> str:
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return "" if value is None else str(value)
