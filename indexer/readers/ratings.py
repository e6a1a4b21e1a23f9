"""Files of numbers: separate gold, and submissions."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ctxsim.indexer.readers.cells import LABELS, BadRow, number
from ctxsim.indexer.readers.columns import GOLD, find_columns, positions_of
from ctxsim.indexer.readers.gold_columns import check_decimal_commas, with_label_as_gold
from ctxsim.indexer.readers.grids import GridRow
from ctxsim.indexer.readers.row_matching import DESCRIBING_COLUMNS, Described, matching_order
from ctxsim.indexer.readers.source import Source
from ctxsim.indexer.readers.tables import Record, Table, read_table
from ctxsim.query.api.errors import InputError
from ctxsim.query.records.datasets import Dataset, PairRow

# MCL-WiC's gold is in `tag`.
LABEL_HEADERS = ("label", "tag")
VALUE_COLUMNS = (*GOLD, "change")
# What the data sets that keep their gold in a file of its own call the two files.
GOLD_BESIDE = [(".data.jl", ".labels.tsv"), (".data.xml", ".gold.key.txt"), (".data.", ".gold."), (".data", ".gold")]


@dataclass(frozen=True)
class Ratings:
    """`records` holds each row's other cells, where the file has any."""

    path: Path
    lines: list[int]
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
        return Ratings(self.path, kept(self.lines), columns, kept(self.records))

    def described(self) -> list[Described]:
        return list(map(Described.of_record, self.records) if self.records else map(Described, self.lines))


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
        return Ratings(path, [row.line for row in table.rows], {"sim": table.parse_headless(_label)}, [])
    if not _is_header(table.rows[0].cells, source):
        table = Table(source, path, table.grid._replace(rows=[GridRow(0, ["id", "sim"]), *table.rows]))
    positions = with_label_as_gold(table, table.positions(VALUE_COLUMNS), LABEL_HEADERS)
    check_decimal_commas(table, positions)
    names = list(positions)
    positions |= find_columns(table.rows[0].cells, DESCRIBING_COLUMNS, source.mapping_for(table.rows[0].cells))
    rows = table.parse_records(positions, lambda record: (list(map(record.rating, names)), record))
    columns = {name: [values[i] for values, _ in rows] for i, name in enumerate(names)}
    return Ratings(path, [record.line for _, record in rows], columns, [record for _, record in rows])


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
    if len(ratings.lines) != len(rows):
        raise InputError(
            f"{path} has {len(ratings.lines)} rows of gold, and {source.path} has {len(rows)} items. "
            "Give each item one row, in the same order, with NA where it has no rating."
        )
    items = [Described.of_pairs(list(row.pairs), row.line, row.id) for row in rows]
    order, golds = (
        matching_order(items, source.path, ratings.described(), path),
        list(zip(*ratings.sims(), strict=True)),
    )
    return [
        row._replace(
            pairs=tuple(pair._replace(gold=gold) for pair, gold in zip(row.pairs, golds[position], strict=True))
        )
        for row, position in zip(rows, order, strict=True)
    ]
