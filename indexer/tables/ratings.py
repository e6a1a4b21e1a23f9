"""Ratings: a table's own gold, and files of gold or predictions."""

import logging
import re
import shlex
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ctxsim.indexer.tables.columns import (
    DECIMAL,
    GOLD,
    LABELS,
    NO_RATING,
    BadRow,
    Positions,
    are_ratings,
    find_columns,
    number,
    positions_of,
)
from ctxsim.indexer.tables.grids import GridRow
from ctxsim.indexer.tables.row_matching import IDENTIFYING_COLUMNS, RowContent, matching_order
from ctxsim.indexer.tables.source import Source
from ctxsim.indexer.tables.table import RATING_COLUMNS, Record, Table, read_table
from ctxsim.query.errors import InputError, some_of
from ctxsim.query.records.datasets import Dataset, PairRow

log = logging.getLogger(__name__)

LIKELY_GOLD = re.compile(r"rat(er|ing)|score|gold|mean|sim|judg|annot", re.IGNORECASE)
HOLDS_TEXT = re.compile(r"note|comment|remark", re.IGNORECASE)
WHOLE_NUMBER = re.compile(r"\s*[-+\u2212]?[0-9]+")
DIGITS = re.compile(r"[0-9]+\s*")
YEAR = re.compile(r"1[0-9]{3}|20[0-9]{2}")
FEWEST_NUMBERED_ROWS = 3
# MCL-WiC's gold is in `tag`.
LABEL_HEADERS = ("label", "tag")
VALUE_COLUMNS = (*GOLD, "change")
# What the data sets that keep their gold in a file of its own call the two files.
GOLD_BESIDE = [(".data.jl", ".labels.tsv"), (".data.xml", ".gold.key.txt"), (".data.", ".gold."), (".data", ".gold")]


def with_label_as_gold(table: Table, positions: Positions, headers: Sequence[str] = ("label",)) -> Positions:
    """Only if it holds ratings: `label` is also a common name for a condition."""
    if positions.keys() & GOLD:
        return positions
    others = table.other_positions(positions)
    labels = (
        position for header in headers for position in positions_of(header, table.header_cells) if position in others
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
    named = table.mapped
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
    after = table.header_cells[position + 1]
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


@dataclass(frozen=True)
class Ratings:
    """A file of gold or predictions. Each of `columns` has a value for each of `records`."""

    path: Path
    columns: dict[str, list[float | None]]
    records: list[Record]

    def sims(self) -> list[list[float | None]]:
        """The values of each slot: two lists, one, or none."""
        names = ["sim1", "sim2"] if {"sim1", "sim2"} <= self.columns.keys() else ["sim"]
        return [self.columns[name] for name in names if name in self.columns]

    def without(self, positions: Collection[int]) -> "Ratings":
        def kept(values: list[Any]) -> list[Any]:
            return [value for position, value in enumerate(values) if position not in positions]

        columns = {name: kept(values) for name, values in self.columns.items()}
        return Ratings(self.path, columns, kept(self.records))

    def row_contents(self) -> list[RowContent]:
        return list(map(RowContent.of_record, self.records))


def gold_file(source: Source) -> Path | None:
    """The user's, else the one that was published beside the data."""
    name = source.path.name
    beside = (source.path.with_name(name.replace(data, gold)) for data, gold in GOLD_BESIDE if data in name)
    return source.gold or next(filter(Path.is_file, beside), None)


def _is_header(cells: list[str], source: Source) -> bool:
    has_label = any(positions_of(header, cells) for header in LABEL_HEADERS)
    return has_label or any(source.has_columns(cells, name) for name in VALUE_COLUMNS)


def _is_label(cells: list[str]) -> bool:
    """WiC's T or F."""
    return bool(cells) and cells[0].strip().lower() in LABELS and not "".join(cells[1:]).strip()


def _is_labelled_id(cells: list[str]) -> bool:
    """TempoWiC's id, and 0 or 1."""
    return len(cells) == 2 and "-" in cells[0][1:] and cells[1].strip() in ("0", "1")


def read_ratings(source: Source, path: Path, content: bytes | None = None) -> Ratings | None:
    def starts(cells: list[str]) -> bool:
        return _is_header(cells, source) or _is_label(cells) or _is_labelled_id(cells)

    table = read_table(source, path, starts, content)
    if not table.rows:
        return None
    table.warn_of_caveat()
    if _is_label(table.rows[0].cells):
        records = [Record(line, cells, {}, []) for line, cells in table.rows]
        return Ratings(path, {"sim": table.parse_headless(_label)}, records)
    if not _is_header(table.header_cells, source):
        table = Table(source, path, table.grid._replace(rows=[GridRow(0, ["id", "sim"]), *table.rows]))
    positions = with_label_as_gold(table, table.positions(VALUE_COLUMNS), LABEL_HEADERS)
    check_decimal_commas(table, positions)
    names = list(positions)
    positions |= find_columns(table.header_cells, IDENTIFYING_COLUMNS, table.mapped)
    rows = table.parse_records(positions, lambda record: (list(map(record.rating, names)), record))
    columns = {name: [values[i] for values, _ in rows] for i, name in enumerate(names)}
    return Ratings(path, columns, [record for _, record in rows])


def _label(row: GridRow) -> float | None:
    if not _is_label(row.cells):
        raise BadRow(f"'{' '.join(row.cells)[:40]}' is no label; write T or F")
    return number(row.cells[0], "the label")


def rated_pairs(rows: list[PairRow], lang: str, source: Source, lost_lines: Collection[int] = ()) -> Dataset:
    """The data set of these rows. Those on `lost_lines` are left out, once the gold has been matched to all."""
    source.left_out = [position for position, row in enumerate(rows) if row.line in lost_lines]
    return Dataset.of_pairs(lang, (row for row in _with_gold(rows, source) if row.line not in lost_lines))


def _with_gold(rows: list[PairRow], source: Source) -> list[PairRow]:
    """The rows with the gold of a separate file, if there is one, in place of their own."""
    path, slots = gold_file(source), len(rows[0].pairs)
    if path is None:
        return rows
    ratings = read_ratings(source, path)
    if ratings is None or len(ratings.sims()) != slots:
        wanted = "a column sim, or T or F on each line" if slots == 1 else "the columns sim1 and sim2"
        raise InputError(f"{path} is no gold file for {source.path}. It needs {wanted}.")
    if len(ratings.records) != len(rows):
        raise InputError(
            f"{path} has {len(ratings.records)} rows of gold, and {source.path} has {len(rows)} items. "
            "Give each item one row, in the same order, with NA where it has no rating."
        )
    items = [RowContent.of_pairs(row.pairs, row.line, row.id) for row in rows]
    order, sims = matching_order(items, source.path, ratings.row_contents(), path), ratings.sims()
    return [
        row._replace(pairs=tuple(pair._replace(gold=sims[slot][position]) for slot, pair in enumerate(row.pairs)))
        for row, position in zip(rows, order, strict=True)
    ]
