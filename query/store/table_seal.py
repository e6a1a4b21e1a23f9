"""Telling whether something else has changed ctxsim's own tables, views or macros.

Each publication records a fingerprint of each table. DuckDB's hash may differ between its versions, so under another
version only the columns and the numbers of rows are compared. Views and macros carry a comment, which one that is
replaced loses.
"""

import json

import duckdb

from ctxsim.query.store import schema
from ctxsim.query.store.database import Connection
from ctxsim.query.store.migrations import format_1

COLUMNS = """
    SELECT table_name, string_agg(column_name, ' ' ORDER BY column_index)
    FROM duckdb_columns() SEMI JOIN duckdb_tables() USING (table_oid)
    WHERE database_name = current_database() AND schema_name = 'main' GROUP BY ALL
"""
MARKED = """
    SELECT name FROM (
        SELECT database_name, view_name AS name, comment FROM duckdb_views()
        UNION ALL SELECT database_name, function_name, comment FROM duckdb_functions()
    )
    WHERE database_name = current_database() AND comment = ?
"""


def _fingerprints(connection: Connection, tables: list[str]) -> dict[str, dict[str, str]]:
    columns = dict(connection.sql(COLUMNS).fetchall())
    sums = [f"SELECT '{table}', count(*), sum(hash(*COLUMNS(*))) FROM {table}" for table in tables if table in columns]
    found = connection.execute(" UNION ALL ".join(sums)).fetchall() if sums else []
    return {table: {"shape": f"{rows} rows of {columns[table]}", "content": str(total)} for table, rows, total in found}


def seal(connection: Connection) -> None:
    tables = [table for table in schema.own_tables() if table != "ctxsim_meta"]
    recorded = {"duckdb": duckdb.__version__, "tables": _fingerprints(connection, tables)}
    connection.execute("UPDATE ctxsim_meta SET seal = ?", [json.dumps(recorded)])


def altered_tables(connection: Connection) -> list[str]:
    """The names of those that are changed or gone."""
    if schema.format_of(connection) == 1:
        return _altered_in_format_1(connection)
    try:
        recorded = json.loads(connection.sql("SELECT seal FROM ctxsim_meta").fetchall()[0][0])
        sealed, is_same_duckdb = recorded["tables"], recorded["duckdb"] == duckdb.__version__
    except (duckdb.BinderException, ValueError, KeyError, TypeError):
        return ["ctxsim_meta"]
    found = _fingerprints(connection, list(sealed))
    compared = ("shape", "content") if is_same_duckdb else ("shape",)
    return [name for name in sealed if any(found.get(name, {}).get(part) != sealed[name][part] for part in compared)]


def altered_views(connection: Connection) -> list[str]:
    """The same for views and macros. Those of another version are replaced anyway."""
    if not schema.views_are_current(connection):
        return []
    marked = {name for (name,) in connection.execute(MARKED, [schema.MARK]).fetchall()}
    return [name for name in schema.own_views_and_macros() if name not in marked]


def _altered_in_format_1(connection: Connection) -> list[str]:
    """Format 1 has no seal, so only its columns and its numbers of rows can be checked."""
    columns = dict(connection.sql(COLUMNS).fetchall())
    if reshaped := [table for table, released in format_1.COLUMNS.items() if columns.get(table) != released]:
        return reshaped
    return [table for (table,) in connection.sql(schema.script("migrations/format_1_incomplete.sql")).fetchall()]
