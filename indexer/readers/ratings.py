"""Files of numbers with no ids, matched to items by order: separate gold, and submissions."""

from dataclasses import dataclass
from pathlib import Path

from ctxsim.indexer.readers.grids import GridRow
from ctxsim.indexer.readers.marks import parse_marks
from ctxsim.indexer.readers.tables import BadRow, Record, Table, column_name, number
from ctxsim.query.errors import InputError, bad_rows
from ctxsim.query.records import PairRow
from ctxsim.query.store.origins import FileStamp

VALUE_COLUMNS = ("sim", "sim1", "sim2", "change")
LABELS = {"t": 1.0, "true": 1.0, "f": 0.0, "false": 0.0}


@dataclass(frozen=True)
class Ratings:
    """`records` holds the other cells of each row, where the file has a header."""

    path: Path
    lines: list[int]
    columns: dict[str, list[float | None]]
    records: list[Record]

    def sims(self) -> list[list[float | None]]:
        """The values of each slot: two lists, one, or none."""
        names = ["sim1", "sim2"] if {"sim1", "sim2"} <= self.columns.keys() else ["sim"]
        return [self.columns[name] for name in names if name in self.columns]


def _is_header(cells: list[str]) -> bool:
    return any(column_name(cell) in VALUE_COLUMNS for cell in cells)


def _is_label(cells: list[str]) -> bool:
    return cells[0].strip().lower() in LABELS and not "".join(cells[1:]).strip()


def read_ratings(
    path: Path,
    lang: str,
    encoding: str | None = None,
    content: bytes | None = None,
    files: list[FileStamp] | None = None,
) -> Ratings | None:
    table = Table.read(
        path, lambda cells: bool(cells) and (_is_header(cells) or _is_label(cells)), lang, encoding, content, files
    )
    if not table.rows:
        return None
    if _is_label(table.rows[0].cells):
        return Ratings(path, [row.line for row in table.rows], {"sim": table.parse_headless(_label)}, [])
    names = [name for name in VALUE_COLUMNS if name in table.columns]
    rows = table.parse_records(names, lambda record, _: ([number(record[name], name) for name in names], record))
    columns = {name: [values[i] for values, _ in rows] for i, name in enumerate(names)}
    return Ratings(path, [row.line for row in table.rows[1:]], columns, [record for _, record in rows])


def _label(row: GridRow) -> float | None:
    if not _is_label(row.cells):
        raise BadRow(f"'{' '.join(row.cells)[:40]}' is no label; write T or F")
    return LABELS[row.cells[0].strip().lower()]


def with_gold(items: list[PairRow], path: Path | None, data: Table) -> list[PairRow]:
    """The items with the gold of a separate file, which replaces their own."""
    if path is None:
        return items
    ratings = read_ratings(path, data.lang, data.encoding, files=data.files)
    if ratings is None or len(ratings.sims()) != len(items[0].pairs):
        wanted = "a column sim, or T or F on each line" if len(items[0].pairs) == 1 else "the columns sim1 and sim2"
        raise InputError(f"{path} is no gold file for {data.path}. It needs {wanted}.")
    if len(ratings.lines) != len(items):
        raise InputError(
            f"{path} has {len(ratings.lines)} rows of gold, and {data.path} has {len(items)} items. "
            "Gold is matched by order, so give each item one row, with NA where it has no rating."
        )
    strays = [
        f"{path}, line {line}: this is not the pair on line {item.line} of {data.path}; put both files in one order"
        for line, record, item in zip(ratings.lines, ratings.records, items, strict=False)
        if not _describes(record, item)
    ]
    if strays:
        raise bad_rows(strays)
    return [
        item._replace(pairs=tuple(slot._replace(gold=gold) for slot, gold in zip(item.pairs, golds, strict=True)))
        for item, golds in zip(items, zip(*ratings.sims(), strict=True), strict=True)
    ]


def _describes(record: Record, item: PairRow) -> bool:
    first = item.pairs[0].left
    if context := record.get("context1"):
        try:
            return parse_marks(context)[0] == first.text
        except BadRow:
            return False
    lemma_was_given = first.word.lemma != first.form.lower()
    return not (lemma_was_given and record.get("word1")) or record["word1"].strip().lower() == first.word.lemma.lower()
