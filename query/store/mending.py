"""Bringing a writable database to today's format, with ctxsim's own tables in a state that can be trusted."""

import logging
import shutil
import uuid
from contextlib import suppress
from pathlib import Path

import duckdb

from ctxsim.query.store import schema, table_seal
from ctxsim.query.store.contents import Contents
from ctxsim.query.store.database import ALTERED_TABLE, Connection
from ctxsim.query.store.manifest import FORMAT_VERSION
from ctxsim.query.store.migrations import format_1, format_2, format_3_embeddings, upgrade

log = logging.getLogger(__name__)

# Neither can be computed again. Each gives, by table, the rows to save.
ADDED_MEASURES = {
    "measures": "SELECT id, dataset, model, layer, method, made_from FROM measures WHERE made_from IS NULL",
    "scores": "SELECT id, item, slot, sim FROM scores SEMI JOIN saved_measures USING (id)",
}
ARCHIVED_RUNS = {
    "ctxsim_archived_runs": "SELECT dataset, system, version, recipe, NULL FROM ctxsim_archived_runs",
    "system_runs": "FROM system_runs SEMI JOIN ctxsim_archived_runs USING (dataset, system)",
    "system_predictions": "FROM system_predictions SEMI JOIN ctxsim_archived_runs USING (dataset, system)",
}


def damaged_copy_of(database: Path) -> Path:
    return database.with_name(f"results.damaged-{uuid.uuid4().hex[:8]}.duckdb")


def make_current(connection: Connection, contents: Contents, is_untouched: bool) -> None:
    """Tables that something else has changed are emptied, to be filled again. The database is then kept as a copy."""
    version, database = schema.format_of(connection), contents.layout.database
    tables = table_seal.altered_tables(connection) if version and not is_untouched else []
    views = table_seal.altered_views(connection) if version and not is_untouched else []
    if altered := tables + views:
        kept = damaged_copy_of(database)
        shutil.copy(database, kept)
        log.warning(
            "Something else has changed ctxsim's own %s, which it now makes again. Your tables stay; check any "
            "measures that you added. The database as it was is in %s.",
            ", ".join(altered),
            kept.name,
        )
    format_3_embeddings.unpack(connection, contents, tables)
    if version is None:
        schema.create_tables(connection)
    elif version < FORMAT_VERSION and not tables:
        upgrade.upgrade_database(connection, version)
    elif tables:
        if version < FORMAT_VERSION:
            upgrade.try_upgrading_database(connection, version)
        _start_tables_afresh(connection, tables)
    _drop(connection, views)
    if altered or not schema.views_are_current(connection):
        schema.run_script(connection, "schema.sql")  # New views may read a new table.
        schema.install_views(connection)


def _start_tables_afresh(connection: Connection, altered: list[str]) -> None:
    # A measure that has lost scores is found out later. An altered run would not be, so it cannot be kept.
    irreplaceable = [ADDED_MEASURES] if ARCHIVED_RUNS.keys() & set(altered) else [ADDED_MEASURES, ARCHIVED_RUNS]
    saved = []
    for queries in irreplaceable:
        with suppress(*ALTERED_TABLE):
            for table, query in queries.items():
                connection.execute(f"CREATE TEMP TABLE saved_{table} AS {query}")
            saved.append(queries)
    _drop(connection, [*schema.defined_tables(), *format_1.COLUMNS, *format_2.RETIRED, *format_3_embeddings.TABLES])
    schema.create_tables(connection)
    for queries in saved:
        with suppress(duckdb.ConstraintException):
            for table in reversed(queries):  # The rows that name the others go last.
                on_conflict = "OR IGNORE" if table == "measures" else ""
                connection.execute(f"INSERT {on_conflict} INTO {table} FROM saved_{table}")


def _drop(connection: Connection, names: list[str]) -> None:
    """Whichever of a table and a view each name now is."""
    for name in names:
        for kind in ("TABLE", "VIEW"):
            with suppress(duckdb.CatalogException):
                connection.execute(f"DROP {kind} IF EXISTS {name}")
