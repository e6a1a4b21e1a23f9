"""Running a user's SQL without changing anything. A read-only connection alone would still allow COPY and ATTACH."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import duckdb

from ctxsim.query.errors import InputError
from ctxsim.query.store.database import Connection

Kind = duckdb.StatementType
EXPLAIN = re.compile(r"\s*EXPLAIN\s+(ANALY[SZ]E\s+)?", re.IGNORECASE)
# Besides temporary objects, CREATE makes the enums that PIVOT needs.
HARMLESS_CREATE = re.compile(r"(\s|--.*\n)*CREATE\s+(OR\s+REPLACE\s+)?TEMP(ORARY)?\s|\s*$", re.IGNORECASE)
READ_ONLY = (
    "ctxsim's SQL is read-only: use SELECT, or CREATE TEMP. Save a result with `--format csv > FILE`, "
    "and keep tables of your own by opening results.duckdb in a DuckDB client."
)


@contextmanager
def plain_errors() -> Iterator[None]:
    try:
        yield
    except duckdb.Error as error:
        raise InputError(f"The query failed. {str(error).strip()}") from error


def _is_harmless(connection: Connection, statement: Any) -> bool:
    if statement.type == Kind.EXPLAIN and (prefix := EXPLAIN.match(statement.query)):
        explained = connection.extract_statements(statement.query[prefix.end() :])
        return all(_is_harmless(connection, one) for one in explained)
    return statement.type == Kind.SELECT or (
        statement.type == Kind.CREATE and bool(HARMLESS_CREATE.match(statement.query))
    )


def read_only_query(connection: Connection, query: str, parameters: Any = None) -> duckdb.DuckDBPyRelation:
    """The result of the last statement."""
    with plain_errors():
        statements = connection.extract_statements(query)
        if not all(_is_harmless(connection, statement) for statement in statements):
            raise InputError(READ_ONLY)
        if not statements or statements[-1].type == Kind.CREATE:
            raise InputError('The SQL gives no result. End it with a query, such as "SELECT * FROM leaderboard".')
        return connection.sql(query, params=parameters)
