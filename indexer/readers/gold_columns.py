"""Finding a table's own gold, and saying so when it has none or may be misread."""

import logging
import re
import shlex
from collections.abc import Sequence

from ctxsim.indexer.readers.cells import DECIMAL, NO_RATING, are_ratings
from ctxsim.indexer.readers.columns import GOLD, positions_of
from ctxsim.indexer.readers.grids import GridRow
from ctxsim.indexer.readers.tables import RATING_COLUMNS, Table
from ctxsim.query.api.errors import InputError, some_of

log = logging.getLogger(__name__)

Positions = dict[str, list[int]]

LIKELY_GOLD = re.compile(r"rat(er|ing)|score|gold|mean|sim|judg|annot", re.IGNORECASE)
HOLDS_TEXT = re.compile(r"note|comment|remark", re.IGNORECASE)
WHOLE_NUMBER = re.compile(r"\s*[-+\u2212]?[0-9]+")
DIGITS = re.compile(r"[0-9]+\s*")
YEAR = re.compile(r"1[0-9]{3}|20[0-9]{2}")
FEWEST_NUMBERED_ROWS = 3


def with_label_as_gold(table: Table, positions: Positions, headers: Sequence[str] = ("label",)) -> Positions:
    """Only if it holds ratings: `label` is also a common name for a condition."""
    if positions.keys() & GOLD:
        return positions
    others = table.other_positions(positions)
    labels = (
        position for header in headers for position in positions_of(header, table.rows[0].cells) if position in others
    )
    label = next((position for position in labels if are_ratings(table.column(position))), None)
    return positions if label is None else positions | {"sim": [label]}


def say_there_is_no_gold(table: Table, positions: Positions, name: str) -> None:
    """`name` is the column that would hold it."""
    numeric = [
        table.headers[position] for position in table.other_positions(positions) if are_ratings(table.column(position))
    ]
    if not numeric:
        log.info("%s has no gold. Ratings go in the column %s, or are named with --column.", table.path, name)
        return
    numeric.sort(key=lambda header: not LIKELY_GOLD.search(header))
    log.warning(
        "%s: found no gold. If it is among the columns %s, name it as in --column %s=%s, once for each rater.",
        *(table.path, some_of(numeric, 6), name, shlex.quote(numeric[0])),
    )


def check_decimal_commas(table: Table, positions: Positions) -> None:
    """In a file with commas between cells, 7,5 reads as a rating of 7 and a next cell of 5."""
    if table.grid.delimiter != ",":
        return
    used = {position for found in positions.values() for position in found}
    named = table.source.mapping_for(table.rows[0].cells)
    for name in RATING_COLUMNS:
        for position in positions.get(name, ()):
            rows = [row for row in table.rows[1:] if _may_be_one_number(row.cells[position : position + 2])]
            if not rows or position + 1 >= len(table.headers):  # A cell past the header is refused with its row.
                continue
            if row := _with_a_stray_cell(table, position, rows):
                raise _decimal_comma(table, row, position, f"write {row.cells[position].strip()}.0")
            if name not in named and position + 1 not in used and not _is_a_column_of_numbers(table, position + 1):
                option = f"--column {name}={shlex.quote(table.headers[position])}"
                raise _decimal_comma(table, rows[0], position, f"pass {option}")


def _may_be_one_number(cells: list[str]) -> bool:
    return len(cells) == 2 and bool(WHOLE_NUMBER.fullmatch(cells[0]) and DIGITS.fullmatch(cells[1]))


def _with_a_stray_cell(table: Table, position: int, rows: list[GridRow]) -> GridRow | None:
    """The first of these rows that has a cell too many, or digits after its rating where none belong."""
    after = table.rows[0].cells[position + 1]
    if not after.strip() or HOLDS_TEXT.search(after):
        return rows[0]
    narrowest = min(len(row.cells) for row in table.rows if "".join(row.cells[position : position + 1]).strip())
    return next((row for row in rows if len(row.cells) > narrowest), None)


def _is_a_column_of_numbers(table: Table, position: int) -> bool:
    """Whether its cells are plainly no decimals: they are years, count the rows, or follow ratings that have some."""
    cells = [cell.strip() for cell in table.column(position) if cell.strip().lower() not in NO_RATING]
    if not all(DECIMAL.fullmatch(cell) for cell in cells):
        return False
    counts_rows = any(cells == [str(first + n) for n in range(len(table.rows) - 1)] for first in (0, 1))
    return (
        (counts_rows and len(cells) >= FEWEST_NUMBERED_ROWS)
        or all(map(YEAR.fullmatch, cells))
        or any(re.search("[.,]", cell) for cell in [*cells, *table.column(position - 1)])
    )


def _decimal_comma(table: Table, row: GridRow, position: int, otherwise: str) -> InputError:
    rating, after = table.headers[position : position + 2]
    return InputError(
        f"{table.path}, line {row.line}: {','.join(row.cells[position : position + 2])} is read as {rating} and "
        f"{after}, and may be one number with a decimal comma. If it is, write a decimal point or save the file with "
        f"semicolons. If not, {otherwise}."
    )
