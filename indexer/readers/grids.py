"""Rows of cells, and finding where a table starts among them."""

from collections.abc import Callable, Iterable
from itertools import islice
from typing import Any, NamedTuple

from ctxsim.indexer.readers.decoding import LONGEST_ROW_CHARACTERS, row_too_long

ROWS_SEARCHED_FOR_A_HEADER = 50
WIDEST_TITLE = 2
LONGEST_TITLE_ROWS = 5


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
    start = header_position(row.cells if starts(row.cells) else None for row in rows)
    return Grid() if start is None else Grid(rows[:start], rows[start:])


def header_position(rows: Iterable[list[str] | None]) -> int | None:
    """The first row that could be a header, unless it is a title such as "Text" above a wider one. Others are None."""
    widths = (row and sum(bool(cell.strip()) for cell in row) for row in islice(rows, ROWS_SEARCHED_FOR_A_HEADER))
    for position, width in enumerate(widths):
        if width:
            below = enumerate(islice(widths, LONGEST_TITLE_ROWS if width <= WIDEST_TITLE else 0), position + 1)
            return next((lower for lower, other in below if other and other > width), position)
    return None


def misfit(cells: list[str], header: list[str], needed: range, delimiter: str) -> str | None:
    """What is wrong with a row's width. It may stop early, but not with a number of cells that is in `needed`."""
    if cells == header:
        return "it repeats the header; delete it"
    named = named_width(header)
    if (len(cells) < named and len(cells) in needed) or "".join(cells[len(header) :]).strip():
        fix = "give it one for each column, and quote cells that hold the delimiter"
        example = ", such as a number with a decimal comma" if delimiter == "," else ""
        return f"it has {len(cells)} cells and the header has {named}; {fix}{example}"
    return None


def named_width(header: list[str]) -> int:
    return max(position for position, cell in enumerate(header, 1) if cell.strip())


def check_lengths(rows: list[GridRow], name: object) -> list[GridRow]:
    for row in rows:
        if sum(map(len, row.cells)) > LONGEST_ROW_CHARACTERS:
            raise row_too_long(name, row.line)
    return rows


def as_cell(value: Any) -> str:
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return "" if value is None else str(value)
