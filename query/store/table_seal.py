"""Telling whether something else has changed ctxsim's own tables, views or macros.

Each publication records a fingerprint of each table. DuckDB's hash may differ between its versions, so under another
version only the columns and the numbers of rows are compared. Views and macros carry a comment, which one that is
replaced loses.

Reading every table would make each write cost as much as the whole database. So a publication hashes only the data
sets that it changed, and gives the file a time of change that it also records. While the file has that time, nothing
else has written to it.
"""

import json
import os
import time
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import duckdb

from ctxsim.query.store import schema
from ctxsim.query.store.database import Connection, log_of
from ctxsim.query.store.migrations import format_1

# For each table, its number of rows and the sum of their hashes.
Sums = dict[str, tuple[int, int]]

# Those that grow with a corpus.
LARGE_TABLES = (
    *("ctxsim_texts", "ctxsim_metadata_rows", "ctxsim_use_spans", "ctxsim_sample_rows"),
    *("ctxsim_document_rows", "ctxsim_sentence_rows", "ctxsim_tag_rows", "ctxsim_cluster_rows"),
)
COLUMNS = """
    SELECT table_name, string_agg(column_name, ' ' ORDER BY column_index)
    FROM duckdb_columns() SEMI JOIN duckdb_tables() USING (table_oid)
    WHERE database_name = current_database() AND schema_name = 'main' GROUP BY ALL
"""


def _sums(connection: Connection, tables: Iterable[str], dataset: str | None = None) -> Sums:
    where, parameters = ("", []) if dataset is None else ("WHERE dataset = $1", [dataset])
    queries = [f"SELECT '{table}', count(*), sum(hash(*COLUMNS(*))) FROM {table} {where}" for table in tables]
    found = connection.execute(" UNION ALL ".join(queries), parameters).fetchall() if queries else []
    return {table: (rows, total or 0) for table, rows, total in found}


def _fingerprints(connection: Connection, sums: Sums) -> dict[str, dict[str, str]]:
    columns = dict(connection.sql(COLUMNS).fetchall())
    return {
        table: {"shape": f"{rows} rows of {columns[table]}", "content": str(total if rows else None)}
        for table, (rows, total) in sums.items()
    }


def _recorded(connection: Connection) -> dict[str, Any]:
    try:
        return dict(json.loads(connection.sql("SELECT seal FROM ctxsim_meta").fetchall()[0][0]))
    except (duckdb.BinderException, ValueError, TypeError):
        return {}


def seal(connection: Connection, changed_datasets: Collection[str]) -> int:
    """Returns the time of change to give the file, once it is closed."""
    recorded = _recorded(connection)
    earlier = recorded.get("datasets", {}) if recorded.get("duckdb") == duckdb.__version__ else {}
    of_datasets = {
        name: (name not in changed_datasets and earlier.get(name)) or _sums(connection, LARGE_TABLES, name)
        for (name,) in connection.sql("SELECT dataset FROM datasets").fetchall()
    }
    small_tables = [table for table in schema.defined_tables() if table not in (*LARGE_TABLES, "ctxsim_meta")]
    sums = _sums(connection, small_tables)
    for table in LARGE_TABLES:
        parts = [of_dataset.get(table, (0, 0)) for of_dataset in of_datasets.values()]
        sums[table] = sum(rows for rows, _ in parts), sum(total for _, total in parts)
    return _record(
        connection, {"duckdb": duckdb.__version__, "tables": _fingerprints(connection, sums), "datasets": of_datasets}
    )


def seal_again(connection: Connection, tables: Iterable[str]) -> int:
    """The same, where only these small tables have changed."""
    recorded = _recorded(connection)
    if recorded["duckdb"] != duckdb.__version__:
        return seal(connection, ())
    recorded["tables"] |= _fingerprints(connection, _sums(connection, tables))
    return _record(connection, recorded)


def _record(connection: Connection, recorded: dict[str, Any]) -> int:
    # In whole microseconds, which more file systems can store.
    mtime = time.time_ns() // 1000 * 1000
    connection.execute("UPDATE ctxsim_meta SET seal = ?", [json.dumps(recorded | {"changed": mtime})])
    return mtime


def stamp(database: Path, mtime: int) -> None:
    with suppress(PermissionError):  # Only a file's owner may. The next writer then reads every table.
        os.utime(database, ns=(mtime, mtime))


def time_of_change(database: Path) -> int | None:
    """None where there is no file, or a log beside it has changes of its own."""
    return database.stat().st_mtime_ns if database.exists() and not log_of(database).exists() else None


def is_untouched(connection: Connection, mtime: int | None) -> bool:
    """`mtime` is the file's time_of_change before it was opened."""
    return mtime is not None and _recorded(connection).get("changed") == mtime


def is_sound(connection: Connection, mtime: int | None) -> bool:
    """Whether it has today's views, and all is as ctxsim left it. Of a file that was copied, every table is read."""
    if not schema.views_are_current(connection):
        return False
    return is_untouched(connection, mtime) or not (altered_tables(connection) or altered_views(connection))


def altered_tables(connection: Connection) -> list[str]:
    """The names of those that are changed or gone."""
    if schema.format_of(connection) == 1:
        return _altered_in_format_1(connection)
    recorded, present = _recorded(connection), dict(connection.sql(COLUMNS).fetchall())
    if not recorded.keys() >= {"tables", "duckdb"}:
        return ["ctxsim_meta"]
    sealed, is_same_duckdb = recorded["tables"], recorded["duckdb"] == duckdb.__version__
    found = _fingerprints(connection, _sums(connection, (table for table in sealed if table in present)))
    compared = ("shape", "content") if is_same_duckdb else ("shape",)
    return [name for name in sealed if any(found.get(name, {}).get(part) != sealed[name][part] for part in compared)]


def altered_views(connection: Connection) -> list[str]:
    """The same for views and macros. Those of another version are replaced anyway."""
    if not schema.views_are_current(connection):
        return []
    marked = schema.marked_views_and_macros(connection)
    return [name for name in schema.defined_views_and_macros() if name not in marked]


def _altered_in_format_1(connection: Connection) -> list[str]:
    """Format 1 has no seal, so only its columns and its numbers of rows can be checked."""
    columns = dict(connection.sql(COLUMNS).fetchall())
    if reshaped := [table for table, released in format_1.COLUMNS.items() if columns.get(table) != released]:
        return reshaped
    return [table for (table,) in connection.sql(schema.script("migrations/format_1_incomplete.sql")).fetchall()]
