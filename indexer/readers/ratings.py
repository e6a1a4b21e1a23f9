"""Files of numbers: separate gold, and submissions."""

import logging
from dataclasses import dataclass
from pathlib import Path

from ctxsim.indexer.readers.cells import LABELS, BadRow, number
from ctxsim.indexer.readers.columns import GOLD, positions_of
from ctxsim.indexer.readers.gold_columns import check_decimal_commas, with_label_as_gold
from ctxsim.indexer.readers.grids import GridRow
from ctxsim.indexer.readers.marks import parse_marks
from ctxsim.indexer.readers.source import Source
from ctxsim.indexer.readers.tables import Record, Table, read_table
from ctxsim.query.api.errors import InputError, bad_rows
from ctxsim.query.records.datasets import PairRow

log = logging.getLogger(__name__)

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
    for name in ("id", "context1", "word1"):
        positions |= {name: found} if (found := positions_of(name, table.rows[0].cells)) else {}
    rows = table.parse_records(positions, lambda record: (list(map(record.rating, names)), record))
    columns = {name: [values[i] for values, _ in rows] for i, name in enumerate(names)}
    return Ratings(path, [record.line for _, record in rows], columns, [record for _, record in rows])


def _label(row: GridRow) -> float | None:
    if not _is_label(row.cells):
        raise BadRow(f"'{' '.join(row.cells)[:40]}' is no label; write T or F")
    return number(row.cells[0], "the label")


def with_gold(rows: list[PairRow], source: Source) -> list[PairRow]:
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
    order, golds = _matching_order(rows, ratings, source), list(zip(*ratings.sims(), strict=True))
    strays = [
        f"{path}, line {ratings.lines[position]}: this is not the pair on line {row.line} of {source.path}; "
        "put both files in one order"
        for row, position in zip(rows, order, strict=True)
        if ratings.records and not _describes(ratings.records[position], row)
    ]
    if strays:
        raise bad_rows(strays)
    return [
        row._replace(
            pairs=tuple(pair._replace(gold=gold) for pair, gold in zip(row.pairs, golds[position], strict=True))
        )
        for row, position in zip(rows, order, strict=True)
    ]


def _matching_order(rows: list[PairRow], ratings: Ratings, source: Source) -> list[int]:
    """Each row's position among the ratings: by id where both files have the same ids, else by order."""
    positions = {record.cell("id").strip(): position for position, record in enumerate(ratings.records)}
    ids = [(row.id or "").strip() for row in rows]
    in_order = list(range(len(rows)))
    if "" in (*positions, *ids) or not len(positions) == len(set(ids)) == len(rows):
        return in_order
    strays = [one for one in ids if one not in positions]
    if not strays:
        return [positions[one] for one in ids]
    # Row numbers may count from 0 in one file and from 1 in the other.
    if len(strays) < len(ids) and not all(map(str.isdigit, ids)):
        raise InputError(f"{ratings.path} has no row for the id '{strays[0]}' of {source.path}. Add it.")
    log.warning("%s has other ids than %s, so its rows are matched by order. Check it.", ratings.path, source.path)
    return in_order


def _describes(record: Record, row: PairRow) -> bool:
    left = row.pairs[0].left
    if context := record.cell("context1"):
        try:
            return parse_marks(context)[0] == left.text.strip()
        except BadRow:
            return False
    word, lemma_was_given = record.cell("word1").strip(), left.word.lemma != left.form.lower()
    return not (lemma_was_given and word) or word.lower() == left.word.lemma.lower()
