"""Data frames, lists and arrays, as the rows of cells that a file would have."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import narwhals as nw
import numpy as np

from ctxsim.indexer.tables.columns import ColumnMap, find_columns
from ctxsim.indexer.tables.grids import GridRow, as_cell, check_lengths
from ctxsim.indexer.tables.source import Held
from ctxsim.query.arguments import Row, is_path, paths
from ctxsim.query.errors import InputError, bad_rows, first_line, row_location

# The headers of rows that have none, by their number of cells.
Shapes = Mapping[int, Sequence[str]]

TEXTS: Shapes = {1: ["context"]}
PAIRS: Shapes = {2: ["context1", "context2"]}
NUMBERS: Shapes = {1: ["sim"], 2: ["sim1", "sim2"]}


@dataclass(frozen=True)
class HeldTable:
    """A table that was passed in Python. `path` is its name in messages, and `frame` is None for a list."""

    path: Path
    headers: list[Any]
    records: list[Row]
    frame: Any = None

    def grid_rows(self) -> list[GridRow]:
        """The header, and then every row, even an empty one. A row's line is its position, from 1."""
        rows = [GridRow(0, list(map(str, self.headers)))]
        for line, record in enumerate(self.records, 1):
            rows.append(GridRow(line, [_cell(record.get(header)) for header in self.headers]))
        if broken := [row.line for row in rows if not _is_unicode("".join(row.cells))]:
            raise bad_rows([f"{row_location(self.path, line)}: the text is not valid Unicode" for line in broken])
        return check_lengths(rows, self.path)

    def texts(self, mapped: ColumnMap) -> list[str]:
        """Those of the column context, under any of its usual names."""
        header, *rows = self.grid_rows()
        positions = find_columns(header.cells, ["context"], mapped).get("context")
        if rows and not positions:
            raise InputError(f"{self.path} has no column text. Name yours, as in columns={{'text': 'Paragraph'}}.")
        return [row.cells[positions[0]] for row in rows if positions]

    def with_columns(self, columns: dict[str, list[Any]], repeated: Sequence[int] | None = None) -> Any:
        """The same kind of table, with more columns. `repeated` has the position of the row that each value is for."""
        if self.frame is None:
            records = self.records if repeated is None else [self.records[position] for position in repeated]
            return [row | {name: values[n] for name, values in columns.items()} for n, row in enumerate(records)]
        frame = self.frame
        if repeated is not None:
            frame = frame[list(repeated)] if repeated else frame.head(0)
        added = (nw.new_series(name, values, backend=frame.implementation) for name, values in columns.items())
        return frame.with_columns(*added).to_native()


def is_held(given: Any) -> bool:
    """Whether an argument that may name files is a table itself."""
    if given is None or is_path(given):
        return False
    if isinstance(given, Sequence | np.ndarray):
        return len(given) > 0 and not is_path(given[0])
    return isinstance(given, Mapping) or nw.from_native(given, pass_through=True, allow_series=True) is not given


def paths_or_table(given: Any, name: str, shapes: Shapes, held: Held) -> list[Path]:
    """The files that an argument names or, for a table, its name. Its rows are then added to `held`."""
    if not is_held(given):
        return paths(given)
    table = held_table(given, name, shapes)
    held[table.path] = table.grid_rows()
    return [table.path]


def held_table(given: Any, name: str, shapes: Shapes) -> HeldTable:
    """From a frame, from one dict, or from a list, series or array of dicts or of rows in one of the `shapes`."""
    path = Path(f"<{name}>")
    try:
        table = nw.from_native(given, pass_through=True, allow_series=True)
        headers = list(table.columns) if isinstance(table, nw.DataFrame) else []
    except nw.exceptions.NarwhalsError as error:
        raise InputError(f"{path} cannot be read: {first_line(error)} Give each column a name of its own.") from error
    if isinstance(table, nw.DataFrame):
        rows = zip(*(_values(table.get_column(header)) for header in headers), strict=True)
        return HeldTable(path, headers, [dict(zip(headers, row, strict=True)) for row in rows], table)
    if isinstance(table, nw.LazyFrame):
        raise InputError(f"{path} is a lazy frame. Collect it first.")
    if isinstance(table, nw.Series):
        given = _values(table)
    elif isinstance(given, Mapping | str):
        given = [given]
    elif not isinstance(given, Iterable) or isinstance(given, bytes | set) or getattr(given, "ndim", 1) == 0:
        raise InputError(f"{path} is of type {type(given).__name__}. Give a list, or a pandas or Polars frame.")
    records = _records(list(given.tolist() if isinstance(given, np.ndarray) else given), path, shapes)
    return HeldTable(path, list(dict.fromkeys(header for record in records for header in record)), records)


def _values(column: Any) -> list[Any]:
    nulls = column.is_null().to_list()
    return [None if is_null else value for value, is_null in zip(column.to_list(), nulls, strict=True)]


def _records(rows: list[Any], path: Path, shapes: Shapes) -> list[Row]:
    records = [_record(row, shapes) for row in rows]
    wanted = " or ".join(f"({', '.join(headers)})" for headers in shapes.values())
    problems = [
        f"{row_location(path, line)}: it is {row!r:.60}; give {wanted}, or a dict of columns"
        for line, (row, record) in enumerate(zip(rows, records, strict=True), 1)
        if record is None
    ]
    if problems:
        raise bad_rows(problems)
    return [record for record in records if record is not None]


def _record(row: Any, shapes: Shapes) -> Row | None:
    if isinstance(row, Mapping):
        is_of_columns = row and all(map(_is_several, row.values()))
        return None if is_of_columns else dict(row)
    cells = list(row) if _is_several(row) else [row]
    if len(cells) not in shapes or any(map(_is_several, cells)):
        return None
    return dict(zip(shapes[len(cells)], cells, strict=True))


def _is_several(value: Any) -> bool:
    return isinstance(value, list | tuple | np.ndarray)


def _cell(value: Any) -> str:
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return "" if isinstance(value, float | np.floating) and math.isnan(value) else as_cell(value)


def _is_unicode(text: str) -> bool:
    """A Python string can hold half a surrogate pair, which no tokenizer takes."""
    return text.isascii() or text.encode(errors="replace").decode() == text
