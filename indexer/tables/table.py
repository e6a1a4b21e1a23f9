"""A data set's files, as tables with named columns. Errors are gathered row by row."""

import logging
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple, TypeVar

from ctxsim.indexer.tables.columns import (
    BadRow,
    ColumnMap,
    Positions,
    distinct_headers,
    find_columns,
    mean_rating,
    number,
    positions_of,
)
from ctxsim.indexer.tables.delimited import delimited_grid
from ctxsim.indexer.tables.grids import (
    JSON_START,
    OLD_WORKBOOK_SIGNATURE,
    WIDEST_TITLE,
    WORKBOOK_SIGNATURE,
    Grid,
    GridRow,
    Recogniser,
    Uncomputed,
    count_filled,
    json_grid,
    padded,
    row_fault,
    workbook_grid,
)
from ctxsim.indexer.tables.source import Source
from ctxsim.query.errors import InputError, bad_rows, row_location
from ctxsim.query.records.caching import cached_property

log = logging.getLogger(__name__)

Parsed = TypeVar("Parsed")

RATING_COLUMNS = ("sim", "sim1", "sim2", "change", "judgment")


class Record(NamedTuple):
    """A row below a header. A column that the table lacks reads as empty."""

    line: int
    cells: list[str]
    positions: Positions
    headers: list[str]

    def cell(self, *names: str) -> str:
        """The first of these columns that has something in it."""
        for name in names:
            if name in self.positions and (cell := self._at(self.positions[name][0])).strip():
                return cell
        return ""

    def rating(self, name: str) -> float | None:
        """The mean, where several raters' columns have the name."""
        return mean_rating(
            [number(self._at(position), self.headers[position]) for position in self.positions.get(name, ())]
        )

    def header(self, name: str) -> str:
        return self.headers[self.positions[name][0]] if name in self.positions else name

    def others(self, positions: list[int]) -> dict[str, str] | None:
        return {self.headers[position]: str(self.cells[position]) for position in positions} or None

    def checked(self) -> "Record":
        """For a table in which every cell is read."""
        return self._replace(cells=[self._at(position) for position in range(len(self.headers))])

    def _at(self, position: int) -> str:
        if isinstance(self.cells[position], Uncomputed):
            raise BadRow(
                f"{self.headers[position]} is a formula with no stored value; "
                "open the file in a spreadsheet program and save it"
            )
        return self.cells[position]


@dataclass(frozen=True)
class Table:
    """The rows of one file, from its header, or from its first data row in a format that has none."""

    source: Source
    path: Path
    grid: Grid

    @property
    def rows(self) -> list[GridRow]:
        return self.grid.rows

    @property
    def header_cells(self) -> list[str]:
        return self.rows[0].cells

    @cached_property
    def headers(self) -> list[str]:
        return distinct_headers(self.header_cells)

    @property
    def mapped(self) -> ColumnMap:
        """The user's --column options that hold for this table."""
        return self.source.mapping_for(self.header_cells)

    def rereadings(self) -> Iterator["Table"]:
        return (replace(self, grid=self.grid._replace(rows=rows, caveat="")) for rows in self.grid.rereadings())

    def warn_of_caveat(self) -> None:
        if self.grid.caveat:
            log.warning("%s", self.grid.caveat)

    def column(self, position: int) -> list[str]:
        return [row.cells[position] if position < len(row.cells) else "" for row in self.rows[1:]]

    def positions(self, names: Collection[str]) -> Positions:
        """Where each of these columns is, if it is there."""
        cells, mapped = self.header_cells, self.mapped
        for name in filter(mapped.__contains__, names):
            if absent := [header for header in mapped[name] if not positions_of(header, cells)]:
                raise InputError(
                    f"{self.path} has no column '{absent[0]}' to take for {name}. It has: {', '.join(self.headers)}. "
                    "Correct --column."
                )
        found = find_columns(cells, names, mapped)
        for name, positions in found.items():
            if name != "id" and len(positions) > len(mapped.get(name, [name])):
                raise self.repeated_header_error(cells[positions[-1]])
        self.source.columns_found.update(found)
        return found

    def repeated_header_error(self, header: str) -> InputError:
        return InputError(f"{self.path} has two columns named {header.strip()}. Rename or delete one.")

    def no_rows_error(self) -> InputError:
        return InputError(f"{self.path} has a header and no rows. Add some below it.")

    def kept_positions(self) -> list[int]:
        """Those of the columns that have a header, or anything in them."""
        header = enumerate(self.header_cells)
        return [position for position, cell in header if cell.strip() or "".join(self.column(position)).strip()]

    def other_positions(self, positions: Positions) -> list[int]:
        """The user's other columns. Those that are averaged are among them, so that each rater is kept."""
        taken = {found[0] for name, found in positions.items() if len(found) == 1 or name == "id"}
        return [position for position in self.kept_positions() if position not in taken]

    def as_given(self) -> list[list[str]]:
        """The header and the rows, to give back to the user."""
        kept, width = self.kept_positions(), len(self.headers)
        rows = [self.headers, *(padded(row.cells, width) for row in self.rows[1:])]
        return [[str(cells[position]) for position in kept] for cells in rows]

    def _parse_rows(self, rows: Iterable[GridRow], parse: Callable[[GridRow], Parsed]) -> list[Parsed]:
        """Parse every row, or report all the bad ones."""
        parsed, problems = [], []
        for row in rows:
            try:
                parsed.append(parse(row))
            except BadRow as problem:
                problems.append(f"{row_location(self.path, row.line)}: {problem}")
        if problems:
            raise bad_rows(problems)
        if not parsed:
            raise self.no_rows_error()
        return parsed

    def usual_width(self) -> int:
        return Counter(len(row.cells) for row in self.rows).most_common(1)[0][0]

    def parse_headless(self, parse: Callable[[GridRow], Parsed]) -> list[Parsed]:
        """Every row of a format with no header. What stands above the first row may be a broken row."""
        for row in self.grid.above:
            if count_filled(row.cells) > WIDEST_TITLE or "<b>" in "".join(row.cells):
                return self._parse_rows([row, *self.rows], parse)
        if self.grid.above:
            log.warning("%s: the rows above line %d were skipped as a title.", self.path, self.rows[0].line)
        return self._parse_rows(self.rows, parse)

    def parse_records(self, positions: Positions, parse: Callable[[Record], Parsed]) -> list[Parsed]:
        """Every row below the header."""
        header = self.header_cells
        first_rating = min((min(positions[name]) for name in RATING_COLUMNS if name in positions), default=len(header))

        def parse_row(row: GridRow) -> Parsed:
            # A row may stop before its ratings. One that stops among them may have lost a cell and shifted the rest.
            if fault := row_fault(row.cells, header, first_rating + 1, self.grid.delimiter):
                raise BadRow(fault)
            return parse(Record(row.line, padded(row.cells, len(header)), positions, self.headers))

        return self._parse_rows(self.rows[1:], parse_row)


def read_table(
    source: Source, path: Path, starts: Recogniser, content: bytes | None = None, keeps_spaces: bool = False
) -> Table:
    """From the first row that `starts` accepts. It has no rows if there is none."""
    if rows := source.held.get(path):
        return Table(source, path, Grid(rows=rows) if starts(rows[0].cells) else Grid())
    content = source.content(path) if content is None else content
    if content.startswith((WORKBOOK_SIGNATURE, OLD_WORKBOOK_SIGNATURE)):
        return Table(source, path, workbook_grid(content, path, starts))
    text = source.text(path, content)
    if JSON_START.match(text):
        return Table(source, path, json_grid(text, path, starts))
    return Table(source, path, delimited_grid(text, path, starts, keeps_spaces))
