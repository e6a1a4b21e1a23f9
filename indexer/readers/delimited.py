"""Text with tabs, commas, semicolons or bars."""

import csv
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any

from ctxsim.indexer.readers.decoding import LARGEST_FILE_BYTES
from ctxsim.indexer.readers.grids import Grid, GridRow, Recogniser, check_lengths, filled, header_position
from ctxsim.query.api.errors import bad_rows

DELIMITERS = "\t,;|"


class UnclosedQuote(ValueError):
    """Its argument is the line."""


def find_header(lines: Iterable[str], starts: Recogniser, usual_delimiter: str = "\t") -> tuple[int, str] | None:
    """The first line that `starts` accepts, from 1, and its delimiter. A lone column has the usual one."""
    visible = ((number, line) for number, line in enumerate(lines, 1) if line.strip(DELIMITERS + " \n"))
    seen: list[tuple[int, str]] = []

    def as_header(number: int, line: str) -> list[str] | None:
        for delimiter in sorted(usual_delimiter + DELIMITERS, key=lambda delimiter: delimiter not in line):
            [unquoted] = split_lines([line], delimiter, strict=False)
            if starts(line.split(delimiter)) or starts(unquoted.cells):
                seen.append((number, delimiter))
                return unquoted.cells
        seen.append((number, ""))
        return None

    position = header_position(as_header(*line) for line in visible)
    return None if position is None else seen[position]


def split_lines(lines: Iterable[str], delimiter: str, first_line: int = 1, **dialect: Any) -> Iterator[GridRow]:
    """Rows of quoted cells, unless `dialect` says otherwise. A cell may span lines, which keep their line ends."""
    csv.field_size_limit(max(csv.field_size_limit(), LARGEST_FILE_BYTES))
    dialect = {"strict": True, "skipinitialspace": delimiter != "\t"} | dialect
    reader, start = csv.reader(lines, delimiter=delimiter, **dialect), first_line
    try:
        for cells in reader:
            yield GridRow(start, cells)
            start = first_line + reader.line_num
    except csv.Error as error:
        raise UnclosedQuote(start) from error


def delimited_grid(text: str, name: object, starts: Recogniser, keeps_spaces: bool = False) -> Grid:
    """With `keeps_spaces`, a space after a delimiter is part of its cell, unless the header has one too."""
    lines = [GridRow(number, [line]) for number, line in enumerate(text.split("\n"), 1)]
    check_lengths(lines, name)
    if not (header := find_header((line for _, [line] in lines), starts)):
        return Grid()
    number, delimiter = header
    above, body = lines[: number - 1], lines[number - 1 :]
    header_is_spaced = f"{delimiter} " in body[0].cells[0]
    skip_spaces = delimiter != "\t" and (header_is_spaced or not keeps_spaces)
    rows, caveat = _likeliest(body, delimiter, name, skip_spaces)
    rereadings = partial(_rereadings, body, delimiter, rows)
    return Grid(_plain(above, delimiter), check_lengths(rows, name), delimiter, rereadings, caveat)


def _plain(lines: list[GridRow], delimiter: str) -> list[GridRow]:
    return filled(GridRow(number, line.split(delimiter)) for number, [line] in lines)


def _quoted(lines: list[GridRow], delimiter: str, skip_spaces: bool) -> list[GridRow]:
    texts = (line + "\n" for _, [line] in lines)
    return filled(split_lines(texts, delimiter, lines[0].line, skipinitialspace=skip_spaces))


def _likeliest(lines: list[GridRow], delimiter: str, name: object, skip_spaces: bool) -> tuple[list[GridRow], str]:
    """Quotes are a spreadsheet's quoting in some files, and part of the text in others, such as CoSimLex and SCWS."""
    plain = _plain(lines, delimiter)
    if not any(cell.lstrip(" ").startswith('"') for row in plain for cell in row.cells):
        return plain, ""
    plain_fits = len({len(row.cells) for row in plain}) == 1
    try:
        quoted = _quoted(lines, delimiter, skip_spaces)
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
