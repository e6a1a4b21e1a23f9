"""SCWS, with no header: id, word, part of speech, word, part of speech, two contexts, mean rating, ten ratings."""

from pathlib import Path

from ctxsim.indexer.readers.formats.marked import item_of
from ctxsim.indexer.readers.grids import GridRow
from ctxsim.indexer.readers.ratings import with_gold
from ctxsim.indexer.readers.tables import PARTS_OF_SPEECH, BadRow, Table
from ctxsim.query.records import Dataset, PairRow

COLUMNS = ("id", "word1", "pos1", "word2", "pos2", "context1", "context2", "sim")


def starts(cells: list[str]) -> bool:
    # Loose enough to accept a bad first row, which must be reported and not skipped as a title.
    if len(cells) < 6:
        return False
    signs = [cells[0].strip().isdigit(), *(cells[i].strip().lower() in PARTS_OF_SPEECH for i in (2, 4))]
    return sum(signs) >= 2


def read(table: Table, gold: Path | None) -> Dataset:
    width = table.usual_width()

    def parse(row: GridRow) -> PairRow:
        if len(row.cells) != width or width < len(COLUMNS) - 1:
            raise BadRow(f"it has {len(row.cells)} cells in place of {max(width, len(COLUMNS))}; check its delimiters")
        return item_of(dict(zip(COLUMNS, row.cells, strict=False)), 1, row.line, table.path)

    return Dataset.of_pairs(table.lang, with_gold(table.parse_headless(parse), gold, table))
