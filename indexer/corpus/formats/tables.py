"""A table with a column of text. Delimited text, JSON lines and Parquet are read a row at a time."""

import glob
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import duckdb

from ctxsim.indexer.corpus.formats.markup import without_markup
from ctxsim.indexer.corpus.formats.plain import paragraphs
from ctxsim.indexer.corpus.stream import Document
from ctxsim.indexer.tables.columns import find_columns, positions_of
from ctxsim.indexer.tables.delimited import DELIMITERS, find_table
from ctxsim.indexer.tables.grids import JSON_ERRORS, Grid, json_fault, padded, records_in, row_fault
from ctxsim.indexer.tables.input_files import InputFile, Progress, check_size
from ctxsim.indexer.tables.source import Source
from ctxsim.indexer.tables.table import Record, Table, read_table
from ctxsim.query.errors import InputError, bad_rows, first_line, row_location, some_of
from ctxsim.query.store.database import connect_in_memory

# Each row's line, and its cells by their headers.
Rows = Iterator[tuple[int, dict[str, str]]]

TABLE_SUFFIXES = (".csv", ".tsv", ".jsonl", ".ndjson", ".json", ".parquet", ".xlsx")
ROWS_PER_STEP = 1000
PARQUET_OPTIONS = "hive_partitioning = false"
# Twitter cuts `text` short, and has the whole in the first of these that is filled.
WHOLE_TWEET = (
    *(f"retweeted_status.{header}" for header in ("extended_tweet.full_text", "full_text", "text")),
    *("extended_tweet.full_text", "note_tweet.text", "full_text"),
)
CUT_WORD = re.compile(r"\b\w+(?=…( https://t\.co/\w+)?$)")


def read(source: Source, name: object, rows: Rows, lang: str, are_sentences: bool) -> Iterator[Document]:
    """A document for each row."""
    headers: tuple[str, ...] = ()
    header = None
    for line, cells in rows:
        if tuple(cells) != headers:
            headers = tuple(cells)
            header = _text_header(source, list(headers))
        if not header:
            raise InputError(
                f"{row_location(name, line)}: there is no column `text` among {some_of(headers, 12)}. "
                "Name the one that holds the text, as in --column text=HEADER."
            )
        passages = without_markup(paragraphs(_pop_text(cells, header).splitlines(), lang, are_sentences))
        yield Document(cells, [passage._replace(line=line) for passage in passages])


def _pop_text(cells: dict[str, str], header: str) -> str:
    text = cells.pop(header)
    if header == "text" and (whole := next(filter(cells.get, WHOLE_TWEET), None)):
        return cells.pop(whole)
    return CUT_WORD.sub("", text) if cells.get("truncated", "").lower() == "true" else text


def _text_header(source: Source, headers: list[str]) -> str | None:
    """`text` if it is there, else a usual header for a context."""
    mapped = source.mapping_for(headers)
    for mapping in [mapped] if "context" in mapped else [{"context": ["text"]}, {}]:
        if positions := find_columns(headers, ["context"], mapping).get("context"):
            return headers[positions[0]]
    return None


def _is_header(source: Source, cells: list[str]) -> bool:
    return bool(_text_header(source, cells))


def _check_one_text_column(table: Table) -> None:
    header = _text_header(table.source, table.header_cells) or ""
    if len(positions_of(header, table.header_cells)) > 1:
        raise table.repeated_header_error(header)


def rows_of(source: Source, file: InputFile, advance: Progress) -> Rows:
    if file.suffix == ".parquet":
        return _parquet_rows(file, advance)
    if file.suffix in (".xlsx", ".json"):
        return _rows_read_whole(source, file)
    return (_delimited_rows if file.suffix in (".csv", ".tsv") else _json_rows)(source, file, advance)


def _rows_read_whole(source: Source, file: InputFile) -> Rows:
    check_size(file.path, file.size)
    with file.open() as content:
        table = read_table(source, file.path, partial(_is_header, source), content.read())
    if not table.rows:
        raise InputError(
            f"{file.path} has no column `text`. Name the one that holds the text, as in --column text=HEADER."
        )
    _check_one_text_column(table)
    kept = table.kept_positions()
    return ((record.line, record.others(kept) or {}) for record in table.parse_records({}, Record.checked))


def _json_rows(source: Source, file: InputFile, advance: Progress) -> Rows:
    for number, line in enumerate(file.lines(source.encoding or file.detect_encoding(), advance), 1):
        try:
            yield from records_in(line, number)
        except JSON_ERRORS as error:
            raise bad_rows([json_fault(file.path, number, error)]) from error


def _parquet_rows(file: InputFile, advance: Progress) -> Rows:
    try:
        with _unpacked(file) as path, connect_in_memory() as connection:
            pattern = glob.escape(str(path.absolute()))
            [(count,)] = connection.execute("SELECT count(*) FROM read_parquet(?)", [pattern]).fetchall()
            result, number = connection.execute(f"FROM read_parquet(?, {PARQUET_OPTIONS})", [pattern]), 0
            # Text that is stored as binary would be cast with escapes.
            cells = [
                f"decode(#{position}, 'replace')" if kind == "BLOB" else f"#{position}::VARCHAR"
                for position, (_, kind, *_) in enumerate(result.description, 1)
            ]
            headers = [name for name, *_ in result.description]
            connection.execute(f"SELECT {', '.join(cells)} FROM read_parquet(?, {PARQUET_OPTIONS})", [pattern])
            while batch := result.fetchmany(ROWS_PER_STEP):
                for row in batch:
                    number += 1
                    yield number, {header: cell or "" for header, cell in zip(headers, row, strict=True)}
                advance(number / count)
    except duckdb.Error as error:
        raise InputError(f"Cannot read {file.path} as Parquet: {first_line(error)}") from error


@contextmanager
def _unpacked(file: InputFile) -> Iterator[Path]:
    if file.path == file.holder and not file.is_gzipped:
        yield file.path
        return
    with tempfile.TemporaryDirectory() as folder:
        with file.open() as content, Path(folder, "table").open("wb") as copy:
            shutil.copyfileobj(content, copy)
        yield Path(copy.name)


def _delimited_rows(source: Source, file: InputFile, advance: Progress) -> Rows:
    """By the rules of any table. But no row may stop early: a lost cell would shift the text unnoticed."""
    lines = partial(file.lines, source.encoding or file.detect_encoding())
    usual_delimiter = "," if file.suffix == ".csv" else "\t"
    if not (found := find_table(file.path, lines, partial(_is_header, source), usual_delimiter)):
        top = next((line.strip() for line in lines() if line.strip()), "none")
        raise InputError(
            f"{file.path} has no column `text` among {some_of(re.split(f'[{DELIMITERS}]', top), 12)}. "
            "Name the column of text, as in --column text=HEADER."
        )
    text, _ = found
    # A corpus has no offsets that would count the spaces.
    rows = text._replace(lines=partial(lines, advance), skips_spaces=text.delimiter != "\t").rows()
    table = Table(source, file.path, Grid(rows=[next(rows)]))
    _check_one_text_column(table)
    header, problems, is_empty = table.header_cells, [], True
    for line, cells in rows:
        if fault := row_fault(cells, header, 0, text.delimiter):
            problems.append(f"{file.path}, line {line}: {fault}")
        elif not problems:
            named = zip(header, table.headers, padded(cells, len(header)), strict=False)
            yield line, {name: cell for given, name, cell in named if given.strip() or cell.strip()}
        is_empty = False
    if problems:
        raise bad_rows(problems)
    if is_empty:
        raise table.no_rows_error()
