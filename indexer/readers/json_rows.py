"""JSON Lines, or a JSON array of objects."""

import json
import re
from typing import Any

from ctxsim.indexer.readers.decoding import LONGEST_ROW_CHARACTERS, row_too_long
from ctxsim.indexer.readers.grids import Grid, GridRow, Recogniser, as_cell, check_lengths, from_start
from ctxsim.query.api.errors import bad_rows, first_line

START = re.compile(r'\s*(\[\s*)?\{\s*"')
NO_OBJECT = ValueError, AttributeError, RecursionError


def json_grid(text: str, name: object, starts: Recogniser) -> Grid:
    """In an array, a row's line is its position. An inner object's keys become columns such as tweet1.text."""
    records, problems = [], []
    is_array = text.lstrip().startswith("[")
    for number, line in enumerate([text] if is_array else text.split("\n"), 1):
        if not is_array and len(line) > LONGEST_ROW_CHARACTERS:
            raise row_too_long(name, number)
        try:
            records += records_in(line, None if is_array else number)
        except NO_OBJECT as error:
            problems.append(no_object(name, number, error))
    if problems:
        raise bad_rows(problems)
    keys = list(dict.fromkeys(key for _, record in records for key in record))
    rows = [GridRow(number, [record.get(key, "") for key in keys]) for number, record in records]
    return from_start(check_lengths([GridRow(0, keys), *rows], name), starts)


def records_in(text: str, line: int | None) -> list[tuple[int, dict[str, str]]]:
    """The object on one line or, with no line, all those of an array. It may raise any of NO_OBJECT."""
    if not text.strip():
        return []
    parsed = json.loads(text)
    json.dumps(parsed, ensure_ascii=False).encode()  # JSON can spell half a surrogate pair, which is no text.
    found = enumerate(parsed, 1) if line is None else [(line, parsed)]
    return [(number, cells_of(record)) for number, record in found]


def no_object(name: object, line: int, error: Exception) -> str:
    return f"{name}, line {line}: not a JSON object ({first_line(error)}); write one on each line"


def cells_of(record: dict[str, Any], prefix: str = "") -> dict[str, str]:
    cells = {}
    for key, value in record.items():
        if isinstance(value, dict):
            cells.update(cells_of(value, f"{prefix}{key}."))
        else:
            cells[prefix + key] = json.dumps(value, ensure_ascii=False) if isinstance(value, list) else as_cell(value)
    return cells
