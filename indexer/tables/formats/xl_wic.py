"""XL-WiC, with no header: lemma, part of speech, the offsets of both targets, two sentences, and perhaps 0 or 1."""

from ctxsim.indexer.tables.columns import DECIMAL, PARTS_OF_SPEECH, BadRow
from ctxsim.indexer.tables.grids import GridRow
from ctxsim.indexer.tables.ratings import rated_pairs
from ctxsim.indexer.tables.source import Source
from ctxsim.indexer.tables.span_checks import SpanChecks, read_published
from ctxsim.indexer.tables.table import Record, Table
from ctxsim.indexer.tables.targets import single_use
from ctxsim.query.records.datasets import Dataset, Pair, PairRow

COLUMNS = ["word", "pos", "start1", "end1", "start2", "end2", "context1", "context2", "sim"]


def starts(cells: list[str], source: Source) -> bool:
    # Loose enough to accept a bad first row, which must be reported and not skipped as a title.
    if len(cells) < len(COLUMNS) - 1:
        return False
    numbers = sum(DECIMAL.fullmatch(cell.strip()) is not None for cell in cells[2:6])
    return cells[1].strip().lower() in PARTS_OF_SPEECH and numbers >= 3


def read(table: Table) -> Dataset:
    lang, width = table.source.language(), table.usual_width()
    positions = {name: [position] for position, name in enumerate(COLUMNS[:width])}

    def parse(row: GridRow, checks: SpanChecks) -> PairRow:
        if len(row.cells) != width or width < len(COLUMNS) - 1 or "".join(row.cells[len(COLUMNS) :]).strip():
            raise BadRow(f"it has {len(row.cells)} cells in place of {len(COLUMNS)}; check its delimiters")
        record = Record(row.line, row.cells, positions, COLUMNS)
        left, right = (single_use(record, side, lang, checks) for side in "12")
        return PairRow((Pair(left, right, record.rating("sim")),), row.line)

    rows, lost_lines = read_published(
        table, lambda reading, checks: reading.parse_headless(lambda row: parse(row, checks))
    )
    return rated_pairs(rows, lang, table.source, lost_lines)
