"""The lines or the rows of a file that may be too large to hold, such as a corpus."""

import csv
import glob
import io
import re
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from pathlib import Path

import duckdb

from ctxsim.indexer.readers import json_rows
from ctxsim.indexer.readers.columns import distinct_headers, find_columns
from ctxsim.indexer.readers.delimited import DELIMITERS, UnclosedQuote, find_header, split_lines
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
        try:
            yield from json_rows.records_in(line, number)
        except json_rows.NO_OBJECT as error:
            raise bad_rows([json_rows.no_object(path, number, error)]) from error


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


def _delimited_rows(source: Source, path: Path, advance: Advance) -> Rows:
    """Quotes in a file with tabs may be quoting or text. They are quoting if every row then fits the header."""

    def unheard() -> Iterator[str]:
        return lines(source, path, lambda share: None)

    usual_delimiter = "," if path.suffix.lower() == ".csv" else "\t"
    if not (header := find_header(unheard(), lambda cells: bool(text_header(source, cells)), usual_delimiter)):
        top = next((line.strip() for line in unheard() if line.strip()), "none")
        raise InputError(
            f"{path} has no column `text` among {some_of(re.split(f'[{DELIMITERS}]', top), 12)}. "
            "Name the column of text, as in --column text=HEADER."
        )
    try:
        is_quoted = header[1] != "\t" or _all_fit(_below_header(unheard(), *header, is_quoted=True))
        yield from _below_header(lines(source, path, advance), *header, is_quoted)
    except (_Ragged, UnclosedQuote) as line:
        fix = "give it a cell for each column, and quote cells that hold the delimiter or a quote"
        raise bad_rows([f"{path}, line {line}: the row does not fit the header; {fix}"]) from line


class _Ragged(ValueError):
    """Its argument is the line of a row that does not fit the header."""


def _all_fit(rows: Rows) -> bool:
    try:
        for _ in rows:
            pass
    except (_Ragged, UnclosedQuote):
        return False
    return True


def _below_header(text: Iterator[str], header_line: int, delimiter: str, is_quoted: bool) -> Rows:
    quoting = csv.QUOTE_MINIMAL if is_quoted else csv.QUOTE_NONE
    rows = split_lines(islice(text, header_line - 1, None), delimiter, header_line, quoting=quoting)
    headers = distinct_headers(next(rows).cells)
    for line, cells in rows:
        if "".join(cells).strip():
            if len(cells) < len(headers) or "".join(cells[len(headers) :]).strip():
                raise _Ragged(line)
            yield line, dict(zip(headers, cells, strict=False))
