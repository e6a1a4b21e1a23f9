"""Opening results.duckdb, changing it, and passing rows in and out.

DuckDB lets a writer lock out every reader. So changes go to a copy, which then replaces the file in one step. Only a
small change to a large file is made in place, in one transaction, which ctxsim's readers wait for.
"""

import json
import os
import shutil
import sys
import tempfile
import uuid
import weakref
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from itertools import islice
from pathlib import Path
from typing import Any

import duckdb
import numpy as np

from ctxsim.query.errors import InputError, StorageError, first_line
from ctxsim.query.records.arrays import renumbered, slices
from ctxsim.query.store.files import atomic_file
from ctxsim.query.store.manifest import FORMAT_VERSION, Manifest
from ctxsim.query.store.manifest_file import check_format, from_json

Connection = duckdb.DuckDBPyConnection

# Readable by DuckDB clients older than ours.
STORAGE_VERSION = "v1.2.0"
ROWS_PER_INSERT = 10_000
# Less than a row group. DuckDB writes a larger insert twice, which leaves gaps in the file.
ARRAY_ROWS_PER_INSERT = 100_000
LARGEST_FILE_COPIED = 64 * 2**20
# Two store a label, and one shows the page after it.
CONNECTIONS_PREPARED = 3
CAN_REPLACE_OPEN_FILE = os.name != "nt"
# What ctxsim's own queries raise when a table is not as it left it.
ALTERED_TABLE = duckdb.CatalogException, duckdb.BinderException

_prepared: list[Connection] = []
_are_queries_small = ContextVar("are_queries_small", default=False)
_readers: "weakref.WeakKeyDictionary[Connection, weakref.finalize]" = weakref.WeakKeyDictionary()

if sys.platform != "win32":
    import fcntl


class DatabaseBusy(StorageError):
    """Another program has results.duckdb open for writing."""


class DamagedDatabase(StorageError):
    """results.duckdb is missing or unreadable. A build makes it again."""


def connect_in_memory() -> Connection:
    spill = Path(tempfile.gettempdir()) / f"ctxsim-{uuid.uuid4().hex}"
    connection = duckdb.connect(config={"temp_directory": str(spill), "autoinstall_known_extensions": False})
    # In a notebook without ipywidgets the bar is off already, and DuckDB refuses to touch the setting.
    if connection.sql("SELECT current_setting('enable_progress_bar')").fetchall() == [(True,)]:
        connection.execute("SET enable_progress_bar = false")
    return connection


def prepare_connections() -> None:
    """Starting DuckDB takes a tenth of a page's time, so a server does it while it is idle."""
    while len(_prepared) < CONNECTIONS_PREPARED:
        _prepared.append(_on_one_core())


@contextmanager
def small_queries() -> Iterator[None]:
    """In the block, this thread's connections are prepared ones, and use one core. More only slow a small query."""
    token = _are_queries_small.set(True)
    try:
        yield
    finally:
        _are_queries_small.reset(token)


@contextmanager
def little_memory(connection: Connection, megabytes: int = 256) -> Iterator[None]:
    """While all of a corpus's rows pass through. DuckDB would otherwise cache them."""
    connection.execute(f"SET memory_limit = '{megabytes}MB'")
    yield
    connection.execute("RESET memory_limit")


def _on_one_core() -> Connection:
    return connect_in_memory().execute("SET threads = 1")


def _unused_connection() -> Connection:
    if not _are_queries_small.get():
        return connect_in_memory()
    try:
        return _prepared.pop()
    except IndexError:
        return _on_one_core()


def _literal(path: Path) -> str:
    return "'" + str(path).replace("'", "''") + "'"


def _attach(path: Path, options: str) -> Connection:
    # Attached to a new instance: duckdb.connect(path) would reuse one that still shows a replaced file.
    connection = _unused_connection()
    try:
        connection.execute(f"ATTACH {_literal(path)} AS results (TYPE duckdb, {options}); USE results")
    except duckdb.Error as error:
        connection.close()
        if any(sign in str(error) for sign in ("lock on file", "used by another process", "file handle conflict")):
            raise DatabaseBusy(
                f"{path} is open in another program, such as a DuckDB shell. "
                "Close it, or open it there with -readonly, and run the command again."
            ) from error
        raise
    return connection


def log_of(path: Path) -> Path:
    """DuckDB's write-ahead log."""
    return path.with_name(path.name + ".wal")


def _lock(folder: Path, held: ExitStack, is_alone: bool) -> bool:
    """Readers share a lock on the index's folder, and a change in place needs it alone.

    DuckDB's own lock will not do: a process loses it as soon as it closes any one of its connections to the file.
    False on Windows, and on a file system that has no such locks.
    """
    if sys.platform != "win32":
        with suppress(OSError):
            held.callback(os.close, descriptor := os.open(folder, os.O_RDONLY))
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB if is_alone else fcntl.LOCK_SH)
            return True
    return False


@contextmanager
def without_readers(folder: Path) -> Iterator[bool]:
    """Yields whether there are none. New ones then wait for the block to end."""
    with ExitStack() as held:
        yield _lock(folder, held, is_alone=True)


def _attach_for_reading(path: Path) -> Connection:
    reader = ExitStack()
    _lock(path.parent, reader, is_alone=False)
    try:
        connection = _attach(path, "READ_ONLY")
    except BaseException:
        reader.close()
        raise
    _readers[connection] = weakref.finalize(connection, reader.close)  # A lazy result keeps its connection alive.
    return connection


def close_results(connection: Connection) -> None:
    """`close` alone would leave it counted as a reader until it is collected."""
    connection.close()
    _readers[connection]()


def open_results(path: Path) -> tuple[Connection, Manifest]:
    """A read-only connection, and the manifest that its tables reflect."""
    try:
        connection = _attach_for_reading(path)
        return connection, published_manifest(connection, path)
    except (duckdb.Error, ValueError) as error:
        if "Permission denied" in str(error):
            raise StorageError(f"Cannot read {path}: permission denied. Check its owner and mode.") from error
        cause = f"damaged ({first_line(error)})" if path.exists() else "missing"
        raise DamagedDatabase(f"{path} is {cause}. Run `ctxsim index build` to make it again.") from error


def manifest_in(path: Path) -> Manifest:
    connection, manifest = open_results(path)
    close_results(connection)
    return manifest


def published_manifest(connection: Connection, path: Path) -> Manifest:
    [(version, manifest)] = connection.sql("SELECT format_version, manifest FROM ctxsim_meta").fetchall()
    check_format(version, path)
    return from_json(manifest, path)


@contextmanager
def changing_a_copy(path: Path) -> Iterator[Connection]:
    """A writable copy of the database, users' tables and all, which replaces it if the block succeeds."""
    with ExitStack() as held:
        original, version = None, FORMAT_VERSION
        if path.exists():
            if log_of(path).exists():
                # A shell that crashed left changes in a log, which a copy would lose.
                with _attach(path, "READ_WRITE") as recovering:
                    recovering.execute("CHECKPOINT")
            # The read lock keeps writers out until the swap. Closing any handle on the file would release it.
            original = held.enter_context(path.open("rb"))
            reader = held.enter_context(open_results(path)[0])
            [(version,)] = reader.sql("SELECT format_version FROM ctxsim_meta").fetchall()
        with _swapped_in(path) as scratch, _writable_by_duckdb(scratch) as draft:
            if original:
                with draft.open("wb") as copy:
                    shutil.copyfileobj(original, copy)
                shutil.copymode(path, draft)
            with _attach(draft, "READ_WRITE" if original else f"STORAGE_VERSION '{STORAGE_VERSION}'") as connection:
                yield connection
                connection.execute("CHECKPOINT")
            if version < FORMAT_VERSION:
                _compact(draft)
            if not CAN_REPLACE_OPEN_FILE:
                held.close()


def _compact(path: Path) -> None:
    """DuckDB keeps the space of the tables that a migration drops, so all is copied to a new file.

    The file stays as it is if there is no room, or if a macro of the user's no longer binds.
    """
    with suppress(duckdb.Error), atomic_file(path) as scratch, _attach(path, "READ_ONLY") as connection:
        connection.execute(f"ATTACH {_literal(scratch)} AS compact (TYPE duckdb, STORAGE_VERSION '{STORAGE_VERSION}')")
        connection.execute("COPY FROM DATABASE results TO compact; CHECKPOINT compact")
        shutil.copymode(path, scratch)


@contextmanager
def _swapped_in(path: Path) -> Iterator[Path]:
    try:
        with atomic_file(path) as scratch:
            yield scratch
    except PermissionError as error:
        if CAN_REPLACE_OPEN_FILE or error.filename2 != str(path):
            raise
        raise DatabaseBusy(
            f"{path} is open in another program, or in a result of `Index.sql`, and Windows cannot replace it. "
            "Close that, and run the command again."
        ) from error


@contextmanager
def _writable_by_duckdb(path: Path) -> Iterator[Path]:
    """Where to make the file `path`. DuckDB takes a ? for the start of a URL's query, and loses its log there."""
    if "?" not in str(path):
        yield path
        return
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder, path.name)
        shutil.move(Path(folder, path.name), path)


def changing_in_place(path: Path) -> Connection:
    """Readers are locked out meanwhile."""
    return _attach(path, "READ_WRITE")


def is_worth_changing_in_place(path: Path) -> bool:
    """Not if it has a second name, as in a backup made of hard links, which would change with it."""
    if not path.exists() or "?" in str(path):
        return False
    return path.stat().st_size >= LARGEST_FILE_COPIED and path.stat().st_nlink == 1


def insert_rows(connection: Connection, table: str, rows: Iterable[Sequence[Any]]) -> None:
    """Insert rows that hold text. A JSON parameter for each column is a hundred times faster than executemany."""
    kinds = [json.dumps([kind]) for _, kind, *_ in connection.sql(f"DESCRIBE {table}").fetchall()]
    statement = f"INSERT INTO {table} SELECT " + ", ".join(f"unnest(from_json(?, '{kind}'))" for kind in kinds)
    waiting = iter(rows)
    while chunk := list(islice(waiting, ROWS_PER_INSERT)):
        connection.execute(statement, [json.dumps(column, allow_nan=False) for column in zip(*chunk, strict=True)])


def insert_arrays(
    connection: Connection,
    table: str,
    columns: dict[str, np.ndarray],
    constants: dict[str, str] | None = None,
    choices: dict[str, tuple[list[str], np.ndarray]] | None = None,
) -> None:
    """`choices` are columns of text: some values, and each row's among them."""
    arrays, selected, parameters = dict(columns), list(columns), dict[str, Any](constants or {})
    selected += [f"${name} AS {name}" for name in parameters]
    for name, (values, positions) in (choices or {}).items():
        used, arrays[name] = renumbered(positions, values)
        selected.append(f"(${name}::JSON::VARCHAR[])[{name} + 1] AS {name}")
        parameters[name] = json.dumps(used)
    statement = f"INSERT INTO {table} BY NAME SELECT {', '.join(selected)} FROM incoming_arrays"
    for part in slices(len(next(iter(arrays.values()))), ARRAY_ROWS_PER_INSERT):
        incoming = {name: np.ascontiguousarray(array[part]) for name, array in arrays.items()}
        connection.register("incoming_arrays", incoming)
        connection.execute(statement, parameters)
        connection.unregister("incoming_arrays")
        incoming.clear()  # DuckDB holds on to it until the transaction ends.


def delete_rows(connection: Connection, tables: Sequence[str], column: str, names: Iterable[str]) -> None:
    for name in names:
        for table in tables:
            connection.execute(f"DELETE FROM {table} WHERE {column} = ?", [name])


def run_query(connection: Connection, query: str, parameters: Any = None) -> Connection:
    """Execute a query whose arguments come from a user, and may be refused by the macro that it calls."""
    try:
        return connection.execute(query, parameters)
    except duckdb.InvalidInputException as error:
        raise InputError(first_line(error).removeprefix("Invalid Input Error: ")) from error


def fetch_rows(connection: Connection, query: str, parameters: Any = None) -> list[dict[str, Any]]:
    result = run_query(connection, query, parameters)
    columns = [name for name, *_ in result.description]
    return [dict(zip(columns, row, strict=True)) for row in result.fetchall()]
