"""The lines or the rows of a file that may be too large to hold, such as a corpus."""

import glob
import io
import re
import shutil
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import chain, repeat
from pathlib import Path

import duckdb

from ctxsim.indexer.tables.columns import find_columns, positions_of
from ctxsim.indexer.tables.delimited import DELIMITERS, find_table
from ctxsim.indexer.tables.grids import NO_OBJECT, Grid, GridRow, misfit, no_object, records_in
from ctxsim.indexer.tables.input_files import LARGEST_FILE_BYTES, InputFile, check_size, encoding_of, not_in_encoding
from ctxsim.indexer.tables.source import Source
from ctxsim.indexer.tables.table import Record, Table, read_table
from ctxsim.query.errors import InputError, bad_rows, first_line, some_of
from ctxsim.query.store.database import connect_in_memory

# Hears the share of the file that has been read.
Advance = Callable[[float], None]
Rows = Iterator[tuple[int, dict[str, str]]]

TABLE_SUFFIXES = (".csv", ".tsv", ".jsonl", ".ndjson", ".json", ".parquet", ".xlsx")
BYTES_TO_TELL_ENCODING = 16 * 2**20
ROWS_PER_STEP = 1000
PARQUET_OPTIONS = "hive_partitioning = false"


def text_header(source: Source, headers: Sequence[str]) -> str | None:
    """`text` if it is there, else a usual header for a context."""
    mapped = source.mapping_for(list(headers))
    for mapping in [mapped] if "context" in mapped else [{"context": ["text"]}, {}]:
        if positions := find_columns(list(headers), ["context"], mapping).get("context"):
            return headers[positions[0]]
    return None


def file_encoding(source: Source, file: InputFile) -> str:
    with file.open() as content:
        return source.encoding or encoding_of(content.read(BYTES_TO_TELL_ENCODING), file.path)


def lines(file: InputFile, encoding: str, advance: Advance = lambda share: None) -> Iterator[str]:
    with file.open() as content:
        text, number = io.TextIOWrapper(content, encoding), 0
        try:
            for number, line in enumerate(iter(partial(text.readline, LARGEST_FILE_BYTES + 1), ""), 1):
                if "\0" in line:
                    raise InputError(f"{file.path} is not text. Unpack or convert it, or name its --encoding.")
                check_size(f"Line {number} of {file.path}", len(line))
                if number % ROWS_PER_STEP == 1:
                    advance(content.tell() / file.size)
                yield line if number > 1 else line.lstrip("\ufeff")
        except UnicodeDecodeError as error:
            raise not_in_encoding(file.path, encoding, error, lines_before=number) from error


def rows(source: Source, file: InputFile, advance: Advance) -> Rows:
    """Each with its line, and its cells by their headers."""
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


def _is_header(source: Source, cells: list[str]) -> bool:
    return bool(text_header(source, cells))


def _json_rows(source: Source, file: InputFile, advance: Advance) -> Rows:
    for number, line in enumerate(lines(file, file_encoding(source, file), advance), 1):
        try:
            yield from records_in(line, number)
        except NO_OBJECT as error:
            raise bad_rows([no_object(file.path, number, error)]) from error


def _parquet_rows(file: InputFile, advance: Advance) -> Rows:
    try:
        with _on_disk(file) as path, connect_in_memory() as connection:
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
def _on_disk(file: InputFile) -> Iterator[Path]:
    if file.path == file.holder and not file.is_gzipped:
        yield file.path
        return
    with tempfile.TemporaryDirectory() as folder:
        with file.open() as content, Path(folder, "table").open("wb") as copy:
            shutil.copyfileobj(content, copy)
        yield Path(copy.name)


def _delimited_rows(source: Source, file: InputFile, advance: Advance) -> Rows:
    read = partial(lines, file, file_encoding(source, file))
    usual_delimiter = "," if file.suffix == ".csv" else "\t"
    if not (found := find_table(file.path, read, partial(_is_header, source), usual_delimiter)):
        top = next((line.strip() for line in read() if line.strip()), "none")
        raise InputError(
            f"{file.path} has no column `text` among {some_of(re.split(f'[{DELIMITERS}]', top), 12)}. "
            "Name the column of text, as in --column text=HEADER."
        )
    table, _ = found
    # A corpus has no offsets that would count the spaces.
    table = table._replace(lines=partial(read, advance), skips_spaces=table.delimiter != "\t")
    yield from _below_header(source, file.path, table.rows(), table.delimiter)


def _below_header(source: Source, path: Path, rows: Iterator[GridRow], delimiter: str) -> Rows:
    """By the rules of any table. But no row may stop early: a lost cell would shift the text unnoticed."""
    header = next(rows)
    table = Table(source, path, Grid(rows=[header]))
    _check_one_text_column(table)
    needed, problems, is_empty = range(len(header.cells)), [], True
    for line, cells in rows:
        if fault := misfit(cells, header.cells, needed, delimiter):
            problems.append(f"{path}, line {line}: {fault}")
        elif not problems:
            named = zip(header.cells, table.headers, chain(cells, repeat("")), strict=False)
            yield line, {name: cell for given, name, cell in named if given.strip() or cell.strip()}
        is_empty = False
    if problems:
        raise bad_rows(problems)
    if is_empty:
        raise table.without_rows()


def _check_one_text_column(table: Table) -> None:
    header = text_header(table.source, table.rows[0].cells) or ""
    if len(positions_of(header, table.rows[0].cells)) > 1:
        raise table.with_repeated(header)
