"""Text with tabs, commas, semicolons or bars."""

import csv
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import islice

from ctxsim.indexer.readers.decoding import LARGEST_FILE_BYTES
from ctxsim.indexer.readers.grids import ROWS_SEARCHED_FOR_A_HEADER, Grid, GridRow, Recogniser, check_lengths, filled
from ctxsim.query.api.errors import bad_rows

DELIMITERS = "\t,;|"


class UnclosedQuote(ValueError):
    """Its argument is the line."""


def delimited_grid(text: str, name: object, starts: Recogniser) -> Grid:
    lines = [GridRow(number, [line]) for number, line in enumerate(text.split("\n"), 1)]
    check_lengths(lines, name)
    csv.field_size_limit(max(csv.field_size_limit(), LARGEST_FILE_BYTES))
    visible = (line for line in lines if line.cells[0].strip(DELIMITERS + " "))
    for number, [line] in islice(visible, ROWS_SEARCHED_FOR_A_HEADER):
        for delimiter in sorted(DELIMITERS, key=lambda delimiter: delimiter not in line):
            unquoted = next(csv.reader([line], delimiter=delimiter, skipinitialspace=delimiter != "\t"))
            if starts(line.split(delimiter)) or starts(unquoted):
                body = lines[number - 1 :]
                rows, caveat = _likeliest(body, delimiter, name)
                rereadings = partial(_rereadings, body, delimiter, rows)
                above = _plain(lines[: number - 1], delimiter)
                return Grid(above, check_lengths(rows, name), delimiter, rereadings, caveat)
    return Grid()


def _plain(lines: list[GridRow], delimiter: str) -> list[GridRow]:
    return filled(GridRow(number, line.split(delimiter)) for number, [line] in lines)


def _quoted(lines: list[GridRow], delimiter: str, skip_spaces: bool) -> list[GridRow]:
    texts = [line + "\n" for _, [line] in lines]
    reader = csv.reader(texts, delimiter=delimiter, strict=True, skipinitialspace=skip_spaces)
    rows, start = [], lines[0].line
    try:
        for cells in reader:
            rows.append(GridRow(start, cells))
            start = lines[0].line + reader.line_num
    except csv.Error as error:
        raise UnclosedQuote(start) from error
    return filled(rows)


def _likeliest(lines: list[GridRow], delimiter: str, name: object) -> tuple[list[GridRow], str]:
    """Quotes are a spreadsheet's quoting in some files, and part of the text in others, such as CoSimLex and SCWS."""
    plain = _plain(lines, delimiter)
    if not any(cell.lstrip(" ").startswith('"') for row in plain for cell in row.cells):
        return plain, ""
    plain_fits = len({len(row.cells) for row in plain}) == 1
    try:
        quoted = _quoted(lines, delimiter, skip_spaces=delimiter != "\t")
    except UnclosedQuote as line:
        if plain_fits or delimiter == "\t":
            return plain, ""
        raise bad_rows(
            [f"{name}, line {line}: a quoted cell is not closed properly; double the quotes in it"]
        ) from line
    if not plain_fits or plain[0].cells[0].startswith('"'):
        return quoted, ""
    if [len(row.cells) for row in quoted] != [len(row.cells) for row in plain]:
        return plain, ""
    with_quotes = [(row.line, cell.strip()) for row in plain for cell in row.cells if '"' in cell]
    if any(cell.startswith('"') and '""' in cell[1:-1] for _, cell in with_quotes):
        return quoted, ""
    # Whatever quotes cells would also have quoted a cell with a quote inside.
    if any(not cell.startswith('"') for _, cell in with_quotes):
        return plain, ""
    caveat = f"{name}, line {with_quotes[0][0]}: the quotes around a whole cell were read as quoting, not text."
    return quoted, caveat if delimiter == "\t" else ""


def _rereadings(lines: list[GridRow], delimiter: str, usual: list[GridRow]) -> Iterator[list[GridRow]]:
    readings = [_plain(lines, delimiter)]
    with suppress(UnclosedQuote):
        readings.append(_quoted(lines, delimiter, skip_spaces=False))
        # Offsets may count a line end inside a cell as the two characters that it was.
        readings.append([GridRow(n, [cell.replace("\n", "\r\n") for cell in cells]) for n, cells in readings[-1]])
    # Or the spaces around cells may have been added since.
    readings.append([GridRow(line, [cell.strip() for cell in cells]) for line, cells in usual])
    for position, rows in enumerate(readings):
        if rows != usual and rows not in readings[:position] and len(rows[0].cells) == len(usual[0].cells):
            yield rows
