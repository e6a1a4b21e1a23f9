"""A filled-in concordance, or the labels that were exported, as the user's spreadsheet program saved it."""

import logging
from functools import partial

from ctxsim.indexer.readers.columns import BadRow
from ctxsim.indexer.readers.source import Source
from ctxsim.indexer.readers.table import Record, Table, read_table
from ctxsim.query.api.errors import NOTICE, InputError, row_location
from ctxsim.query.exporting.formatting import unescaped
from ctxsim.query.labels.editing import FilledRow
from ctxsim.query.labels.spelling import label_in
from ctxsim.query.records.labels import CLUSTER, DEFINITION, EXAMPLE, KINDS, SENSE, USE, Label

log = logging.getLogger(__name__)

SENTENCE = ("left", "form", "right")
# The columns that each kind of label must fill, and those that it may.
NEEDED = {
    USE: ["key"],
    CLUSTER: ["key"],
    SENSE: ["lemma", "synset"],
    DEFINITION: ["lemma", "definition"],
    EXAMPLE: ["lemma", "form"],
}
OPTIONAL = {USE: SENTENCE, CLUSTER: SENTENCE, EXAMPLE: SENTENCE}
COLUMNS = ("key", "label", "lemma", *SENTENCE, "given_to", "synset", "definition")


def filled_rows(source: Source) -> list[FilledRow]:
    """Those that have a label."""
    # A sentence is in three cells, and the last mostly begins with a space.
    table = read_table(source, source.path, lambda cells: source.has_columns(cells, "key", "label"), keeps_spaces=True)
    if not table.rows:
        raise InputError(
            f"{source.path} has no header with the columns key and label. Fill in what `ctxsim concordance` writes; "
            "a dictionary goes with --inventory."
        )
    table.warn_of_caveat()
    records = table.parse_records(table.positions(COLUMNS), partial(_filled_row, table))
    if not (rows := [row for row in records if row]):
        raise InputError(f"{source.path} has nothing in its column label. Fill it in, and save the file.")
    if empty := len(records) - len(rows):
        message = "Rows with nothing under label: %s of %s. They change nothing, whatever is typed in other columns."
        log.log(NOTICE, message, f"{empty:,}", f"{len(records):,}")
    return rows


def _filled_row(table: Table, record: Record) -> FilledRow | None:
    if not (label := label_in(unescaped(record.cell("label")))):
        return None
    if (kind := record.cell("given_to").strip().lower() or USE) not in KINDS:
        raise BadRow(f"given_to is '{kind[:40]}'; write one of {', '.join(KINDS)}, or nothing")
    cells = {name: unescaped(record.cell(name)) for name in ("lemma", *OPTIONAL.get(kind, ()), *NEEDED[kind])}
    if lacking := [name for name in NEEDED[kind] if not cells[name]]:
        raise BadRow(f"it has a label and no {lacking[0]}; put that back")
    if "key" in cells:
        cells["key"] = cells["key"].strip().lower()
    lemma = cells.pop("lemma").strip()
    return FilledRow(row_location(table.path, record.line), Label(lemma, label, kind, **cells))  # type: ignore[arg-type]
