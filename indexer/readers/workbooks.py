"""Excel's .xlsx."""

import io
import re
import warnings
import zipfile
from typing import Any

from ctxsim.indexer.readers.decoding import check_size
from ctxsim.indexer.readers.grids import Grid, GridRow, Recogniser, as_cell, check_lengths, filled, from_start
from ctxsim.query.api.errors import InputError, first_line

SIGNATURE = b"PK\x03\x04"
OLD_SIGNATURE = b"\xd0\xcf\x11\xe0"


class Uncomputed(str):
    """The empty cell of a formula whose value the file does not hold."""


class PartlyBold(str):
    """A cell's text. `marked` has its bold parts between <b> and </b>."""

    marked: str


def workbook_grid(content: bytes, name: object, starts: Recogniser) -> Grid:
    if content.startswith(OLD_SIGNATURE):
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
    grids = [grid for rows in sheets if (grid := from_start(check_lengths(rows, name), starts)).rows]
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
        rows = []
        for line, cells in enumerate(written.iter_rows(), 1):
            positions = enumerate(cells, 1)
            rows.append(GridRow(line, [_cell(sheet, line, column, cell) for column, cell in positions]))
        width = max((len(row.cells) for row in filled(rows)), default=0)
        sheets.append([GridRow(line, cells + [""] * (width - len(cells))) for line, cells in filled(rows)])
    return sheets


def _cell(sheet: Any, line: int, column: int, written: Any) -> str:
    if written.value is None:
        return ""
    cell = sheet.cell(line, column)
    # A formula that gave empty text has the type of text.
    if written.data_type == "f" and cell.value is None and cell.data_type == "n":
        return Uncomputed()
    return _rich_text(cell) if isinstance(cell.value, list) else _unescaped(as_cell(cell.value))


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
