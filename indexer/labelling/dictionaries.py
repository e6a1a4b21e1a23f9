"""The user's dictionary: a table of words and labels, each with a definition, an example or both."""

from functools import partial

from ctxsim.indexer.readers.columns import BadRow
from ctxsim.indexer.readers.source import Source
from ctxsim.indexer.readers.span_checks import SpanChecks, read_checked
from ctxsim.indexer.readers.table import Record, Table, read_table
from ctxsim.indexer.readers.targets import single_use
from ctxsim.query.api.arguments import NO_LABEL, tidied
from ctxsim.query.api.errors import InputError
from ctxsim.query.labels.spelling import label_in
from ctxsim.query.records.labels import DEFINITION, EXAMPLE, Label
from ctxsim.query.records.uses import cut_at_targets

COLUMNS = ("word", "label", "definition", "example", "start", "end")


def dictionary_entries(source: Source, lang: str) -> list[Label]:
    table = read_table(source, source.path, lambda cells: source.has_columns(cells, "word", "label"))
    positions = table.positions(COLUMNS) if table.rows else {}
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
