"""From a delimited text, a workbook or JSON Lines to rows of cells."""

import csv
import io
import json
import logging
import re
import warnings
import zipfile
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from ctxsim.indexer.readers.decoding import LARGEST_FILE_BYTES, LONGEST_ROW_CHARACTERS, check_size, decode, row_too_long
from ctxsim.query.errors import InputError, bad_rows, first_line

log = logging.getLogger(__name__)

DELIMITERS = "\t,;|"
ROWS_SEARCHED_FOR_A_HEADER = 50


class GridRow(NamedTuple):
    line: int
    cells: list[str]


Recogniser = Callable[[list[str]], bool]
Split = tuple[list[GridRow], list[GridRow]]


def find_rows(content: bytes, name: str, starts: Recogniser, lang: str, encoding: str | None) -> Split:
    """The non-blank rows above the first that `starts` accepts, and those from it on. None if it accepts none."""
    if content.startswith(b"PK\x03\x04"):
        sheets = [split for sheet in _sheets(content, name) if (split := _from_start(sheet, starts))[1]]
        if len(sheets) > 1:
            raise InputError(f"{name} has data on {len(sheets)} sheets. Save each as a file of its own.")
        return sheets[0] if sheets else ([], [])
    if content.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError(f"{name} is an old or encrypted Excel file. Save it as .xlsx or .csv.")
    text = decode(content, name, lang, encoding)
    if re.match(r'\s*(\[\s*)?\{\s*"', text):
        return _from_start(_json_rows(text, name), starts)
    lines = text.split("\n")
    _check_lengths([GridRow(number, [line]) for number, line in enumerate(lines, 1)], name)
    csv.field_size_limit(max(csv.field_size_limit(), LARGEST_FILE_BYTES))
    visible = ((number, line) for number, line in enumerate(lines) if line.strip(DELIMITERS + " "))
    for _, (number, line) in zip(range(ROWS_SEARCHED_FOR_A_HEADER), visible, strict=False):
        for delimiter in sorted(DELIMITERS, key=lambda delimiter: delimiter not in line):
            if starts(line.split(delimiter)) or starts(next(_csv([line], delimiter, strict=False))):
                above = _filled([GridRow(n, title.split(delimiter)) for n, title in enumerate(lines[:number], 1)])
                return above, _check_lengths(_delimited(lines[number:], number + 1, delimiter, name), name)
    return [], []


def _csv(lines: list[str], delimiter: str, strict: bool) -> Any:
    return csv.reader(lines, delimiter=delimiter, strict=strict, skipinitialspace=delimiter != "\t")


def _filled(rows: list[GridRow]) -> list[GridRow]:
    return [row for row in rows if any(cell.strip() for cell in row.cells)]


def _from_start(rows: list[GridRow], starts: Recogniser) -> Split:
    rows = _filled(rows)
    start = next((i for i, row in enumerate(rows[:ROWS_SEARCHED_FOR_A_HEADER]) if starts(row.cells)), None)
    return ([], []) if start is None else (rows[:start], rows[start:])


def _check_lengths(rows: list[GridRow], name: str) -> list[GridRow]:
    for row in rows:
        if sum(map(len, row.cells)) > LONGEST_ROW_CHARACTERS:
            raise row_too_long(name, row.line)
    return rows


def _delimited(lines: list[str], first: int, delimiter: str, name: str) -> list[GridRow]:
    """Quotes are a spreadsheet's quoting in some files, and part of the text in others, such as CoSimLex and SCWS."""
    plain = _filled([GridRow(number, line.split(delimiter)) for number, line in enumerate(lines, first)])
    if not any(cell.lstrip(" ").startswith('"') for row in plain for cell in row.cells):
        return plain
    plain_fits = len({len(row.cells) for row in plain}) == 1
    reader, quoted, start = _csv([line + "\n" for line in lines], delimiter, strict=True), [], first
    try:
        for cells in reader:
            quoted.append(GridRow(start, cells))
            start = first + reader.line_num
    except csv.Error as error:
        if plain_fits or delimiter == "\t":
            return plain
        raise bad_rows(
            [f"{name}, line {start}: a quoted cell is not closed properly; double the quotes in it"]
        ) from error
    quoted = _filled(quoted)
    if not plain_fits or plain[0].cells[0].startswith('"'):
        return quoted
    if [len(row.cells) for row in quoted] != [len(row.cells) for row in plain]:
        return plain
    with_quotes = [(row.line, cell.strip()) for row in plain for cell in row.cells if '"' in cell]
    if any(cell.startswith('"') and '""' in cell[1:-1] for _, cell in with_quotes):
        return quoted
    # Whatever quotes cells would also have quoted a cell with a quote inside.
    if any(not cell.startswith('"') for _, cell in with_quotes):
        return plain
    if delimiter == "\t":
        log.warning(
            "%s, line %d: the quotes around a whole cell were read as quoting, not text.", name, with_quotes[0][0]
        )
    return quoted


def _cell(value: Any) -> str:
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return "" if value is None else str(value)


def _sheets(content: bytes, name: str) -> Iterator[list[GridRow]]:
    import openpyxl

    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            check_size(f"{name}, unpacked,", sum(member.file_size for member in archive.infolist()))
        with warnings.catch_warnings(action="ignore"):
            for sheet in openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True):
                sheet.reset_dimensions()  # Some programs record a wrong size, which would drop rows.
                rows = _filled([GridRow(n, list(map(_cell, cells))) for n, cells in enumerate(sheet.values, 1)])
                width = max((len(row.cells) for row in rows), default=0)
                yield _check_lengths([GridRow(n, cells + [""] * (width - len(cells))) for n, cells in rows], name)
    except InputError:
        raise
    except Exception as error:
        raise InputError(
            f"{name} is not a readable workbook ({first_line(error)}). Save it as .xlsx or .csv."
        ) from error


def _json_rows(text: str, name: str) -> list[GridRow]:
    records, problems = [], []
    is_array = text.lstrip().startswith("[")
    for number, line in enumerate([text] if is_array else text.split("\n"), 1):
        if not is_array and len(line) > LONGEST_ROW_CHARACTERS:
            raise row_too_long(name, number)
        try:
            parsed: Any = json.loads(line) if line.strip() else []
            json.dumps(parsed, ensure_ascii=False).encode()  # JSON can spell half a surrogate pair, which is no text.
            found = list(enumerate(parsed, 1)) if is_array or not line.strip() else [(number, parsed)]
            records += [(place, dict(record.items())) for place, record in found]
        except (ValueError, AttributeError, RecursionError) as error:
            problems.append(f"{name}, line {number}: not a JSON object ({first_line(error)}); write one on each line")
    if problems:
        raise bad_rows(problems)
    keys = list(dict.fromkeys(key for _, record in records for key in record))
    rows = [GridRow(number, [_cell(record.get(key)) for key in keys]) for number, record in records]
    return _check_lengths([GridRow(0, keys), *rows], name)
