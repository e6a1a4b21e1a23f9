"""The lines or the rows of a file of any size."""

import csv
import glob
import io
import json
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import duckdb

from ctxsim.indexer.readers import decoding, json_rows
from ctxsim.indexer.readers.columns import distinct_headers, find_columns
from ctxsim.indexer.readers.delimited import DELIMITERS
from ctxsim.indexer.readers.source import Source
from ctxsim.indexer.readers.tables import read_table
from ctxsim.query.api.errors import InputError, bad_rows, first_line, some_of
from ctxsim.query.store.database import connect_in_memory

# Hears the share of the file that has been read.
Advance = Callable[[float], None]
Rows = Iterator[tuple[int, dict[str, str]]]

TABLE_SUFFIXES = (".csv", ".tsv", ".jsonl", ".ndjson", ".json", ".parquet", ".xlsx")
BYTES_TO_TELL_ENCODING = 16 * 2**20
ROWS_PER_STEP = 1000


def text_header(source: Source, headers: Sequence[str]) -> str | None:
    """`text` if it is there, else a usual header for a context."""
    mapped = source.mapping_for(list(headers))
    for mapping in [mapped] if "context" in mapped else [{"context": ["text"]}, {}]:
        if positions := find_columns(list(headers), ["context"], mapping).get("context"):
            return headers[positions[0]]
    return None


def lines(source: Source, path: Path, advance: Advance) -> Iterator[str]:
    with path.open("rb") as file:
        encoding, size = source.encoding_of(path, file.read(BYTES_TO_TELL_ENCODING)), path.stat().st_size
        file.seek(0)
        try:
            for number, line in enumerate(io.TextIOWrapper(file, encoding)):
                if "\0" in line:
                    raise InputError(f"{path} is not text. Unpack or convert it, or name its --encoding.")
                if number % ROWS_PER_STEP == 0:
                    advance(file.tell() / size)
                yield line if number else line.lstrip("\ufeff")
        except UnicodeError as error:
            raise InputError(f"{path} is not all {encoding} text. Save it as UTF-8, or name its --encoding.") from error


def rows(source: Source, path: Path, advance: Advance) -> Rows:
    """Each with its line, and its cells by their headers."""
    suffix = path.suffix.lower()
    if suffix == ".parquet":
        return _parquet_rows(path, advance)
    if suffix in (".xlsx", ".json"):
        return _rows_read_whole(source, path)
    return (_delimited_rows if suffix in (".csv", ".tsv") else _json_rows)(source, path, advance)


def _rows_read_whole(source: Source, path: Path) -> Rows:
    table = read_table(source, path, lambda cells: bool(text_header(source, cells)))
    if not table.rows:
        raise InputError(f"{path} has no column `text`. Name the one that holds the text, as in --column text=HEADER.")
    header, *body = table.as_given()
    return ((row.line, dict(zip(header, cells, strict=True))) for row, cells in zip(table.rows[1:], body, strict=True))


def _json_rows(source: Source, path: Path, advance: Advance) -> Rows:
    for number, line in enumerate(lines(source, path, advance), 1):
        if line.strip():
            try:
                cells = json_rows.cells_of(json.loads(line))
                "".join([*cells, *cells.values()]).encode()
            except (ValueError, AttributeError, RecursionError) as error:
                raise bad_rows([json_rows.no_object(path, number, error)]) from error
            yield number, cells


def _parquet_rows(path: Path, advance: Advance) -> Rows:
    pattern = glob.escape(str(path.absolute()))
    try:
        with connect_in_memory() as connection:
            [(count,)] = connection.execute("SELECT count(*) FROM read_parquet(?)", [pattern]).fetchall()
            query = "SELECT COLUMNS(*)::VARCHAR FROM read_parquet(?, hive_partitioning = false)"
            result, number = connection.execute(query, [pattern]), 0
            headers = [name for name, *_ in result.description]
            while batch := result.fetchmany(ROWS_PER_STEP):
                for row in batch:
                    number += 1
                    yield number, {header: cell or "" for header, cell in zip(headers, row, strict=True)}
                advance(number / count)
    except duckdb.Error as error:
        raise InputError(f"Cannot read {path} as Parquet: {first_line(error)}") from error


class _Ragged(ValueError):
    """Its argument is the line of a row that does not fit the header."""


def _delimited_rows(source: Source, path: Path, advance: Advance) -> Rows:
    """Quotes in a file with tabs may be quoting or text. They are quoting if every row then fits the header."""
    csv.field_size_limit(max(csv.field_size_limit(), decoding.LARGEST_FILE_BYTES))
    top = next((line for line in lines(source, path, advance) if line.strip(DELIMITERS + " \n")), "")
    delimiter = max(DELIMITERS, key=top.count) if set(top) & set(DELIMITERS) else "\t,"[path.suffix.lower() == ".csv"]
    if not text_header(source, headers := next(csv.reader([top], delimiter=delimiter), [])):
        raise InputError(
            f"{path} has no column `text` among {some_of(headers, 12) or 'none'}. "
            "Put the header in the first row, and name the column of text, as in --column text=HEADER."
        )
    is_quoted = True
    if delimiter == "\t":
        try:
            for _ in _split(lines(source, path, lambda share: None), delimiter, is_quoted):
                pass
        except _Ragged:
            is_quoted = False
    try:
        yield from _split(lines(source, path, advance), delimiter, is_quoted)
    except _Ragged as line:
        fix = "give it a cell for each column, and quote cells that hold the delimiter or a quote"
        raise bad_rows([f"{path}, line {line}: the row does not fit the header; {fix}"]) from line


def _split(text: Iterator[str], delimiter: str, is_quoted: bool) -> Rows:
    quoting: Any = csv.QUOTE_MINIMAL if is_quoted else csv.QUOTE_NONE
    reader = csv.reader(text, delimiter=delimiter, strict=True, quoting=quoting, skipinitialspace=delimiter != "\t")
    headers, line = list[str](), 1
    try:
        for cells in reader:
            if "".join(cells).strip() and not headers:
                headers = distinct_headers(cells)
            elif "".join(cells).strip():
                if len(cells) < len(headers) or "".join(cells[len(headers) :]).strip():
                    raise _Ragged(line)
                yield line, dict(zip(headers, cells, strict=False))
            line = reader.line_num + 1
    except csv.Error as error:
        raise _Ragged(line) from error
