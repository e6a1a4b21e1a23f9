"""AM2iCo: a text in some language against one in English, with the targets between <word> and </word>."""

from dataclasses import replace

from ctxsim.indexer.tables.formats import pairs
from ctxsim.indexer.tables.grids import GridRow
from ctxsim.indexer.tables.spans import TAG
from ctxsim.indexer.tables.table import Table
from ctxsim.query.records.datasets import Dataset
from ctxsim.query.wordnet.languages import language_code

starts = pairs.starts


def read(table: Table) -> Dataset:
    """Only its marks tell it from any other table of pairs."""
    cells = [cell for row in table.rows[1:] for cell in row.cells]
    if not any("<word>" in cell for cell in cells) or any(map(TAG.search, cells)):
        return pairs.read(table)
    lang = table.source.language()
    rows = [
        GridRow(line, [cell.replace("<word>", "<b>").replace("</word>", "</b>") for cell in cells])
        for line, cells in table.rows
    ]
    marked = replace(table, grid=table.grid._replace(rows=rows, rereadings=list))
    dataset = pairs.read_pairs(marked, lang if "-" in lang else language_code(f"{lang}-en"))
    return replace(dataset, table=table.as_given())
