"""A concordance as a file for a spreadsheet program."""

import io
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ctxsim.query.arguments import Row
from ctxsim.query.errors import InputError
from ctxsim.query.output.formatting import columns_of, csv_for_excel, readable
from ctxsim.query.store.files import write_output

MOST_ROWS_IN_A_SHEET = 1_048_575
WIDTHS = {"key": 18, "left": 60, "right": 60, "sense": 18, "label": 18, "predicted": 18}
USUAL_WIDTH = 12
AS_TEXT = "@"


def write_sheet(path: Path, rows: list[Row]) -> None:
    if path.suffix.lower() not in (".xlsx", ".csv"):
        raise InputError(f"Cannot tell what kind of file {path} should be. End its name in .xlsx or .csv.")
    if path.exists():
        raise InputError(f"{path} is there already, and may hold your labels. Give --out another name, or delete it.")
    if len(rows) > MOST_ROWS_IN_A_SHEET:
        raise InputError(f"{len(rows):,} rows are more than a spreadsheet holds. Choose some with --word or --limit.")
    if rows:
        is_csv = path.suffix.lower() == ".csv"
        write_output(path, csv_for_excel(*columns_of(rows)).encode() if is_csv else workbook(rows))


def workbook(rows: list[Row]) -> bytes:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.styles import Alignment, Font
    from openpyxl.utils import get_column_letter

    columns, values = columns_of(rows)
    book = Workbook(write_only=True)
    sheet, bold = book.create_sheet("concordance"), Font(bold=True)
    alignments = {"left": Alignment(horizontal="right"), "form": Alignment(horizontal="center")}
    for number, column in enumerate(columns, 1):
        sheet.column_dimensions[get_column_letter(number)].width = WIDTHS.get(column, USUAL_WIDTH)
    sheet.freeze_panes, sheet.auto_filter.ref = "A2", f"A1:{get_column_letter(len(columns) or 1)}{len(rows) + 1}"

    def cells(row: Sequence[Any], is_header: bool) -> list[Any]:
        made = [WriteOnlyCell(sheet, readable(value) if isinstance(value, str) else value) for value in row]
        for column, cell in zip(columns, made, strict=True):
            if isinstance(cell.value, float):
                cell.number_format = "0.00"
            elif isinstance(cell.value, str) or column == "label":
                # So that no text is a formula, and a label such as 1-2 does not turn into a date as it is typed.
                cell.data_type, cell.number_format = "s", AS_TEXT
            if is_header or column == "form":
                cell.font = bold
            if column in alignments:
                cell.alignment = alignments[column]
        return made

    for position, row in enumerate([columns, *values]):
        sheet.append(cells(row, is_header=not position))
    book.save(file := io.BytesIO())
    return file.getvalue()
