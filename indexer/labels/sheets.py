"""The user's filled-in concordance, her exported labels and her dictionary, as her spreadsheet program saved them."""

import logging
from functools import partial

from msgspec.structs import replace

from ctxsim.indexer.tables.columns import BadRow
from ctxsim.indexer.tables.grids import NotText
from ctxsim.indexer.tables.source import Source
from ctxsim.indexer.tables.span_checks import SpanChecks, read_checked
from ctxsim.indexer.tables.table import Record, Table, read_table
from ctxsim.indexer.tables.targets import single_use
from ctxsim.query.arguments import NO_LABEL, tidied
from ctxsim.query.errors import NOTICE, InputError, row_location
from ctxsim.query.output.formatting import unescaped
from ctxsim.query.records.labels import CLUSTER, DEFINITION, EXAMPLE, KINDS, LIKE_NONE, SENSE, USE, Label
from ctxsim.query.records.uses import cut_at_targets
from ctxsim.query.senses.labels.merging import FilledRow
from ctxsim.query.senses.labels.spelling import label_in, labels_in
from ctxsim.query.store.files import digest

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
COLUMNS = (
    *("key", "label", "lemma", *SENTENCE, "given_to", "synset", "definition"),
    *("annotator", "stored_label", "predicted", "sense"),
)
# As a label, it stands for the row's guess.
CONFIRMED = "+"

DICTIONARY_COLUMNS = ("word", "label", "definition", "example", "start", "end")


def filled_rows(source: Source, annotator: str | None) -> list[FilledRow]:
    """Those that have a label. `annotator` is that of the rows that name none."""
    # A sentence is in three cells, and the last mostly begins with a space.
    table = read_table(source, source.path, lambda cells: source.has_columns(cells, "key", "label"), keeps_spaces=True)
    if not table.rows:
        raise InputError(
            f"{source.path} has no header with the columns key and label. Fill in what `ctxsim concordance` writes; "
            "a dictionary goes with --inventory."
        )
    table.warn_of_caveat()
    sheet = None if source.path in source.held else digest(str(source.path.resolve()))
    records = table.parse_records(table.positions(COLUMNS), partial(_filled_row, table, sheet, annotator))
    if not (rows := [row for row in records if row]):
        raise InputError(f"{source.path} has nothing in its column label. Fill it in, and save the file.")
    if empty := len(records) - len(rows):
        message = "Rows with nothing under label: %s of %s. They change nothing, whatever is typed in other columns."
        log.log(NOTICE, message, f"{empty:,}", f"{len(records):,}")
    return rows


def _label(record: Record) -> str:
    label, *others = labels_in(unescaped(record.cell("label"))) or [""]
    if others:
        raise BadRow(f"it has {len(others) + 1} labels, and a use has one sense; keep one, or none")
    if label == CONFIRMED and record.positions.keys() & {"predicted", "sense"}:
        label = label_in(unescaped(record.cell("predicted", "sense"))) or LIKE_NONE
    if label == LIKE_NONE:
        raise BadRow("ctxsim had no guess here to confirm; type the sense")
    return label


def _filled_row(table: Table, sheet: str | None, annotator: str | None, record: Record) -> FilledRow | None:
    if not (label := _label(record)):
        return None
    if (kind := record.cell("given_to").strip().lower() or USE) not in KINDS:
        raise BadRow(f"given_to is '{kind[:40]}'; write one of {', '.join(KINDS)}, or nothing")
    cells = {name: unescaped(record.cell(name)) for name in ("lemma", *OPTIONAL.get(kind, ()), *NEEDED[kind])}
    if lacking := [name for name in NEEDED[kind] if not cells[name]]:
        raise BadRow(f"it has a label and no {lacking[0]}; put that back")
    if "key" in cells:
        cells["key"] = cells["key"].strip().lower()
    lemma = cells.pop("lemma").strip()
    given = Label(lemma, label, kind, **cells)  # type: ignore[arg-type]
    if kind == USE:
        given = replace(given, annotator=label_in(unescaped(record.cell("annotator"))) or annotator, sheet=sheet)
    stored = label_in(unescaped(record.cell("stored_label"))) if "stored_label" in record.positions else None
    may_be_mangled = bool(table.grid.delimiter) or isinstance(record.cell("label"), NotText)
    return FilledRow(row_location(table.path, record.line), given, stored, may_be_mangled)


def dictionary_entries(source: Source, lang: str) -> list[Label]:
    table = read_table(source, source.path, lambda cells: source.has_columns(cells, "word", "label"))
    positions = table.positions(DICTIONARY_COLUMNS) if table.rows else {}
    if not positions.keys() & {"definition", "example"}:
        raise InputError(
            f"{source.path} is no dictionary. Give it the columns word and label, and definition or example or both."
        )
    positions |= {"context": positions["example"]} if "example" in positions else {}

    def parse(reading: Table, checks: SpanChecks) -> list[list[Label]]:
        return reading.parse_records(positions, partial(_entries, lang, checks))

    return [entry for entries in read_checked(table, parse) for entry in entries]


def _entries(lang: str, checks: SpanChecks, record: Record) -> list[Label]:
    word, label, entries = tidied(record.cell("word")), label_in(record.cell("label")), []
    if not word or label in ("", NO_LABEL):
        raise BadRow(f"it has no {'label' if word else 'word'}; repeat both in each row of a sense")
    if definition := label_in(record.cell("definition")):
        entries.append(Label(word, label, DEFINITION, definition=definition))
    if label_in(record.cell("example")):
        left, form, right = cut_at_targets(single_use(record, "", lang, checks))
        entries.append(Label(word, label, EXAMPLE, left=left, form=form, right=right))
    if not entries:
        raise BadRow("it has neither a definition nor an example; give it one, or delete the row")
    return entries
