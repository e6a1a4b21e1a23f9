"""Text with tabs, commas, semicolons or bars, whether it is held whole or streamed."""

import csv
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import islice
from typing import NamedTuple

from ctxsim.indexer.tables.grids import Grid, GridRow, Recogniser, check_lengths, header_position
from ctxsim.indexer.tables.input_files import LARGEST_FILE_BYTES, LONGEST_ROW_CHARACTERS, row_too_long
from ctxsim.query.errors import InputError, bad_rows

DELIMITERS = "\t,;|"

# Gives a text's lines from the top each time that it is called, so that a large file is never held.
Lines = Callable[[], Iterable[str]]


class UnclosedQuote(InputError):
    """A text cannot be read as quoted cells."""


class DelimitedText(NamedTuple):
    """A table's text and the way to read it. The table begins on `first_line`, from 1."""

    name: object
    lines: Lines
    delimiter: str
    first_line: int = 1
    is_quoted: bool = False
    skips_spaces: bool = False

    def rows(self) -> Iterator[GridRow]:
        """Those that are not blank. A quoted cell may span lines."""
        reader = csv.reader(
            islice(self.lines(), self.first_line - 1, None),
            delimiter=self.delimiter,
            quoting=csv.QUOTE_MINIMAL if self.is_quoted else csv.QUOTE_NONE,
            skipinitialspace=self.skips_spaces,
            strict=True,
        )
        line = self.first_line
        try:
            for cells in reader:
                if any(map(str.strip, cells)):
                    yield GridRow(line, cells)
                line = self.first_line + reader.line_num
        except csv.Error as error:
            fault = "a quoted cell is not closed properly; double the quotes in it"
            raise UnclosedQuote(bad_rows([f"{self.name}, line {line}: {fault}"])) from error


def find_table(
    name: object, lines: Lines, starts: Recogniser, usual_delimiter: str = "\t", keeps_spaces: bool = False
) -> tuple[DelimitedText, str] | None:
    """From the first line that `starts` accepts, with a caveat if its quotes are in doubt.

    A lone column has the usual delimiter. With `keeps_spaces`, a space after a delimiter is part of its cell, unless
    the header has one too.
    """
    visible = ((number, line.rstrip("\n")) for number, line in enumerate(lines(), 1) if line.strip(DELIMITERS + " \n"))
    seen: list[tuple[int, str, str]] = []

    def as_header(number: int, line: str) -> list[str] | None:
        for delimiter in sorted(usual_delimiter + DELIMITERS, key=lambda delimiter: delimiter not in line):
            [unquoted] = csv.reader([line], delimiter=delimiter, skipinitialspace=delimiter != "\t")
            if starts(line.split(delimiter)) or starts(unquoted):
                seen.append((number, line, delimiter))
                return unquoted
        seen.append((number, line, ""))
        return None

    csv.field_size_limit(max(csv.field_size_limit(), LARGEST_FILE_BYTES))
    position = header_position(as_header(*line) for line in visible)
    if position is None:
        return None
    number, header, delimiter = seen[position]
    skips_spaces = delimiter != "\t" and (f"{delimiter} " in header or not keeps_spaces)
    plain = DelimitedText(name, lines, delimiter, number)
    return _likelier(plain, plain._replace(is_quoted=True, skips_spaces=skips_spaces))


def _likelier(plain: DelimitedText, quoted: DelimitedText) -> tuple[DelimitedText, str]:
    """Quotes are a spreadsheet's quoting in some files, and part of the text in others, such as CoSimLex and SCWS."""
    if not any(cell.startswith('"') for _, cell in _cells_with_quotes(plain)):
        return plain, ""
    header, has_tabs = next(plain.rows()).cells, plain.delimiter == "\t"
    plain_fits = all(len(row.cells) == len(header) for row in plain.rows())
    if not plain_fits and not has_tabs:
        return quoted, ""
    try:
        quoted_widths = {len(row.cells) for row in quoted.rows()}
    except UnclosedQuote:
        return plain, ""
    if not plain_fits or header[0].startswith('"'):
        return quoted, ""
    if quoted_widths != {len(header)}:
        return plain, ""
    if any("\n" in cell for row in quoted.rows() for cell in row.cells):
        # A cell that spans lines hardly holds a row's worth of tabs, but it may well hold commas.
        return plain if has_tabs and len(header) > 1 else quoted, ""
    if any(cell.startswith('"') and '""' in cell[1:-1] for _, cell in _cells_with_quotes(plain)):
        return quoted, ""
    # Whatever quotes cells would also have quoted a cell with a quote inside.
    if any(not cell.startswith('"') for _, cell in _cells_with_quotes(plain)):
        return plain, ""
    # pandas writes "" for an empty cell that is alone in its row, and that row must keep its place.
    if len(header) == 1 and all(cell == '""' for _, cell in _cells_with_quotes(plain)):
        return plain, ""
    line, _ = next(_cells_with_quotes(plain))
    caveat = f"{plain.name}, line {line}: the quotes around a whole cell were read as quoting, not text."
    return quoted, caveat if has_tabs else ""


def _cells_with_quotes(plain: DelimitedText) -> Iterator[tuple[int, str]]:
    return ((line, cell.strip()) for line, cells in plain.rows() for cell in cells if '"' in cell)


def delimited_grid(text: str, name: object, starts: Recogniser, keeps_spaces: bool = False) -> Grid:
    lines = [line + "\n" for line in text.split("\n")]
    for number, line in enumerate(lines, 1):
        if len(line) - 1 > LONGEST_ROW_CHARACTERS:
            raise row_too_long(name, number)
    if not (found := find_table(name, lambda: lines, starts, keeps_spaces=keeps_spaces)):
        return Grid()
    table, caveat = found
    above = DelimitedText(name, lambda: lines[: table.first_line - 1], table.delimiter)
    rows = check_lengths(list(table.rows()), name)
    return Grid(list(above.rows()), rows, table.delimiter, partial(_rereadings, table, rows), caveat)


def _rereadings(table: DelimitedText, usual: list[GridRow]) -> Iterator[list[GridRow]]:
    readings = [list(table._replace(is_quoted=False, skips_spaces=False).rows())]
    with suppress(UnclosedQuote):
        readings.append(list(table._replace(is_quoted=True, skips_spaces=False).rows()))
        # Offsets may count a line end inside a cell as the two characters that it was.
        readings.append([GridRow(n, [cell.replace("\n", "\r\n") for cell in cells]) for n, cells in readings[-1]])
    # Or the spaces around cells may have been added since.
    readings.append([GridRow(line, [cell.strip() for cell in cells]) for line, cells in usual])
    for position, rows in enumerate(readings):
        if rows != usual and rows not in readings[:position] and len(rows[0].cells) == len(usual[0].cells):
            yield rows
