"""SCWS, with no header: id, word, part of speech, word, part of speech, two contexts, mean rating, ten ratings."""

from ctxsim.indexer.tables.columns import PARTS_OF_SPEECH, BadRow
from ctxsim.indexer.tables.grids import GridRow
from ctxsim.indexer.tables.ratings import rated_pairs
from ctxsim.indexer.tables.source import Source
from ctxsim.indexer.tables.span_checks import SpanChecks
from ctxsim.indexer.tables.table import Record, Table
from ctxsim.indexer.tables.targets import single_use
from ctxsim.query.records.datasets import Dataset, Pair, PairRow

COLUMNS = ["id", "word1", "pos1", "word2", "pos2", "context1", "context2", "sim"]
RATERS = 10


def starts(cells: list[str], source: Source) -> bool:
    # Loose enough to accept a bad first row, which must be reported and not skipped as a title.
    if len(cells) < 6:
        return False
    signs = [cells[0].strip().isdigit(), *(cells[i].strip().lower() in PARTS_OF_SPEECH for i in (2, 4))]
    return sum(signs) >= 2


def read(table: Table) -> Dataset:
    lang, width = table.source.language(), table.usual_width()
    positions = {name: [position] for position, name in enumerate(COLUMNS[:width])}

    def parse(row: GridRow) -> PairRow:
        if len(row.cells) != width or width < len(COLUMNS) - 1:
            raise BadRow(f"it has {len(row.cells)} cells in place of {max(width, len(COLUMNS))}; check its delimiters")
        if table.grid.delimiter == "," and "".join(row.cells[len(COLUMNS) + RATERS :]).strip():
            raise BadRow(f"it has over {RATERS} ratings after their mean; write a decimal point for a decimal comma")
        record = Record(row.line, row.cells, positions, COLUMNS)
        left, right = (single_use(record, side, lang, SpanChecks()) for side in "12")
        return PairRow((Pair(left, right, record.rating("sim")),), row.line, record.cell("id").strip() or None)

    table.warn_of_caveat()
    return rated_pairs(table.parse_headless(parse), lang, table.source)
