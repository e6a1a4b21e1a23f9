"""The user's table of single uses: a context with a marked target in each row."""

from pathlib import Path

from ctxsim.indexer.readers.marks import parse_marks
from ctxsim.indexer.readers.tables import BadRow, Record, Table, has_columns, part_of_speech
from ctxsim.query.errors import InputError
from ctxsim.query.records import Dataset, Use, Word

COLUMNS = ("id", "context", "word", "pos")

starts = has_columns("context")


def read(table: Table, gold: Path | None) -> Dataset:
    if gold:
        raise InputError(f"{table.path} holds single uses, and has no pairs to rate. Leave --gold out.")
    headers = dict(zip(table.columns, table.rows[0].cells, strict=True))

    def parse(record: Record, line: int) -> Use:
        text, spans = parse_marks(record["context"], "context")
        if len(spans) != 1:
            raise BadRow(f"context has {len(spans)} marks in place of 1; mark the target <b>like this</b>")
        word = Word(record["word"].strip() or text[slice(*spans[0])].lower(), part_of_speech(record["pos"]))
        extra = {headers[name]: cell for name, cell in record.items() if name and name not in COLUMNS}
        return Use(text, *spans[0], word, line, record["id"] or None, extra or None)

    return Dataset(table.lang, table.parse_records(COLUMNS, parse), [])
