"""Running a user's SQL without changing anything. A read-only connection alone would still allow COPY and ATTACH."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise
from typing import Any

import duckdb

from ctxsim.query.errors import InputError
from ctxsim.query.store.database import Connection

Kind = duckdb.StatementType
EXPLAIN = re.compile(r"\s*EXPLAIN\s+(ANALY[SZ]E\s+)?", re.IGNORECASE)
CREATE_TEMPORARY = re.compile(r"(\s|--.*\n)*CREATE\s+(OR\s+REPLACE\s+)?TEMP(ORARY)?\s", re.IGNORECASE)
# DuckDB expands a query that has a PIVOT into several statements.
QUERY = re.compile(r"(\s|--.*\n|\()*(PIVOT|SELECT|FROM|WITH)\b", re.IGNORECASE)
COPY = re.compile(rb"COPY\b")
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
        return all(_is_harmless(connection, inner) for inner in explained)
    if _has_copy(statement.query):
        return False
    start = {Kind.CREATE: CREATE_TEMPORARY, Kind.MULTI: QUERY}.get(statement.type)
    return statement.type == Kind.SELECT or bool(start and start.match(statement.query))


def _has_copy(query: str) -> bool:
    """A SELECT can hold one, as in WITH written AS (COPY ...)."""
    starts = [start for start, kind in duckdb.tokenize(query) if kind != duckdb.token_type.comment]
    encoded = query.encode().upper()  # The offsets count bytes.
    return any(encoded.startswith(b"(", before) and COPY.match(encoded, start) for before, start in pairwise(starts))


def read_only_query(connection: Connection, query: str, parameters: Any = None) -> duckdb.DuckDBPyRelation:
    """The result of the last statement."""
    with plain_errors():
        statements = connection.extract_statements(query)
        if not all(_is_harmless(connection, statement) for statement in statements):
            raise InputError(READ_ONLY)
        if not statements or statements[-1].type == Kind.CREATE:
            raise InputError('The SQL gives no result. End it with a query, such as "SELECT * FROM leaderboard".')
        return connection.sql(query, params=parameters)
