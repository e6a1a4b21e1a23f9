"""Rows of cells, where a table starts among them, and the rows of JSON and of Excel's .xlsx."""

import io
import json
import re
import warnings
import zipfile
from collections.abc import Callable, Iterable
from itertools import islice
from typing import Any, NamedTuple

from ctxsim.indexer.tables.input_files import LONGEST_ROW_CHARACTERS, check_size, row_too_long
from ctxsim.query.errors import InputError, bad_rows, first_line

ROWS_SEARCHED_FOR_A_HEADER = 50
WIDEST_TITLE = 2
LONGEST_TITLE_ROWS = 5
JSON_START = re.compile(r'\s*(\[\s*)?\{\s*"')
JSON_ERRORS = ValueError, AttributeError, RecursionError
WORKBOOK_SIGNATURE = b"PK\x03\x04"
OLD_WORKBOOK_SIGNATURE = b"\xd0\xcf\x11\xe0"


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


def count_filled(cells: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def _without_blanks(rows: Iterable[GridRow]) -> list[GridRow]:
    return [row for row in rows if any(map(str.strip, row.cells))]


def _from_header(rows: list[GridRow], starts: Recogniser) -> Grid:
    rows = _without_blanks(rows)
    start = header_position(row.cells if starts(row.cells) else None for row in rows)
    return Grid() if start is None else Grid(rows[:start], rows[start:])


def header_position(rows: Iterable[list[str] | None]) -> int | None:
    """That of the first row that is not None, unless it is a title, such as "Text", above a wider one."""
    widths = (row and count_filled(row) for row in islice(rows, ROWS_SEARCHED_FOR_A_HEADER))
    for position, width in enumerate(widths):
        if width:
            below = enumerate(islice(widths, LONGEST_TITLE_ROWS if width <= WIDEST_TITLE else 0), position + 1)
            return next((lower for lower, other in below if other and other > width), position)
    return None


def row_fault(cells: list[str], header: list[str], fewest_refused: int, delimiter: str) -> str | None:
    """What is wrong with a row's shape. One that stops early is refused if it has `fewest_refused` cells or more."""
    if cells == header:
        return "it repeats the header; delete it"
    named = max(position for position, cell in enumerate(header, 1) if cell.strip())
    if fewest_refused <= len(cells) < named or "".join(cells[len(header) :]).strip():
        fix = "give it one for each column, and quote cells that hold the delimiter"
        example = ", such as a number with a decimal comma" if delimiter == "," else ""
        return f"it has {len(cells)} cells and the header has {named}; {fix}{example}"
    return None


def padded(cells: list[str], width: int) -> list[str]:
    return cells if len(cells) >= width else cells + [""] * (width - len(cells))


def check_lengths(rows: list[GridRow], name: object) -> list[GridRow]:
    for row in rows:
        if sum(map(len, row.cells)) > LONGEST_ROW_CHARACTERS:
            raise row_too_long(name, row.line)
    return rows


def as_cell(value: Any) -> str:
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return "" if value is None else str(value)


def json_grid(text: str, name: object, starts: Recogniser) -> Grid:
    """In an array, a row's line is its position. An inner object's keys become columns such as tweet1.text."""
    records, problems = [], []
    is_array = text.lstrip().startswith("[")
    for number, line in enumerate([text] if is_array else text.split("\n"), 1):
        if not is_array and len(line) > LONGEST_ROW_CHARACTERS:
            raise row_too_long(name, number)
        try:
            records += records_in(line, None if is_array else number)
        except JSON_ERRORS as error:
            problems.append(json_fault(name, number, error))
    if problems:
        raise bad_rows(problems)
    keys = list(dict.fromkeys(key for _, record in records for key in record))
    rows = [GridRow(number, [record.get(key, "") for key in keys]) for number, record in records]
    return _from_header(check_lengths([GridRow(0, keys), *rows], name), starts)


def records_in(text: str, line: int | None) -> list[tuple[int, dict[str, str]]]:
    """The object on one line or, with no line, all those of an array. It may raise any of JSON_ERRORS."""
    if not text.strip():
        return []
    parsed = json.loads(text)
    json.dumps(parsed, ensure_ascii=False).encode()  # JSON can spell half a surrogate pair, which is no text.
    found = enumerate(parsed, 1) if line is None else [(line, parsed)]
    return [(number, _cells_of(record)) for number, record in found]


def json_fault(name: object, line: int, error: Exception) -> str:
    return f"{name}, line {line}: not a JSON object ({first_line(error)}); write one on each line"


def _cells_of(record: dict[str, Any], prefix: str = "") -> dict[str, str]:
    cells = {}
    for key, value in record.items():
        if isinstance(value, dict):
            cells.update(_cells_of(value, f"{prefix}{key}."))
        else:
            cells[prefix + key] = json.dumps(value, ensure_ascii=False) if isinstance(value, list) else as_cell(value)
    return cells


class Uncomputed(str):
    """The empty cell of a formula whose value the file does not hold."""


class NotText(str):
    """A workbook's cell that holds a number, a date or a truth value."""


class PartlyBold(str):
    """A cell's text. `marked` has its bold parts between <b> and </b>."""

    marked: str


def workbook_grid(content: bytes, name: object, starts: Recogniser) -> Grid:
    if content.startswith(OLD_WORKBOOK_SIGNATURE):
        raise InputError(f"{name} is an old or encrypted Excel file. Save it as .xlsx or .csv.")
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            check_size(f"{name}, unpacked,", sum(member.file_size for member in archive.infolist()))
        with warnings.catch_warnings(action="ignore"):
            sheets = _sheets(content)
    except InputError:
        raise
    except Exception as error:
        raise InputError(
            f"{name} is not a readable workbook ({first_line(error)}). Save it as .xlsx or .csv."
        ) from error
    grids = [grid for rows in sheets if (grid := _from_header(check_lengths(rows, name), starts)).rows]
    if len(grids) > 1:
        raise InputError(f"{name} has data on {len(grids)} sheets. Save each as a file of its own.")
    return grids[0] if grids else Grid()


def _sheets(content: bytes) -> list[list[GridRow]]:
    import openpyxl

    # openpyxl gives a formula or its value, never both, and keeps bold text only outside its read-only mode.
    values = openpyxl.load_workbook(io.BytesIO(content), data_only=True, rich_text=True)
    formulas = openpyxl.load_workbook(io.BytesIO(content), read_only=True)
    sheets = []
    for sheet, written in zip(values.worksheets, formulas.worksheets, strict=True):
        written.reset_dimensions()  # Some programs record a wrong size, which would drop rows.
        rows = _without_blanks(
            GridRow(line, [_cell(sheet, line, column, cell) for column, cell in enumerate(cells, 1)])
            for line, cells in enumerate(written.iter_rows(), 1)
        )
        width = max((len(row.cells) for row in rows), default=0)
        sheets.append([GridRow(line, padded(cells, width)) for line, cells in rows])
    return sheets


def _cell(sheet: Any, line: int, column: int, written: Any) -> str:
    if written.value is None:
        return ""
    cell = sheet.cell(line, column)
    # A formula that gave empty text has the type of text.
    if written.data_type == "f" and cell.value is None and cell.data_type == "n":
        return Uncomputed()
    if isinstance(cell.value, list):
        return _rich_text(cell)
    return _unescaped(cell.value) if isinstance(cell.value, str) else NotText(as_cell(cell.value))


def _unescaped(text: str) -> str:
    """Excel writes a carriage return as _x000D_."""
    from openpyxl.utils.escape import unescape

    return re.sub(r"\r\n?", "\n", unescape(text)) if "_x" in text else text


def _rich_text(cell: Any) -> str:
    runs = [(_unescaped(str(run)), bool(getattr(run, "font", cell.font).b)) for run in cell.value]
    text = PartlyBold("".join(part for part, _ in runs))
    marked = "".join(f"<b>{part}</b>" if is_bold and part.strip() else part for part, is_bold in runs)
    text.marked = marked.replace("</b><b>", "").replace("</b> <b>", " ")
    return text
