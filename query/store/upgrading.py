"""Bringing a writable database to today's format, with ctxsim's own tables in a state that can be trusted."""

import logging
import shutil
import uuid
from contextlib import suppress
from pathlib import Path

import duckdb

from ctxsim.query.store import packing, schema, table_seal
from ctxsim.query.store.contents import Contents
from ctxsim.query.store.database import ALTERED_TABLE, Connection
from ctxsim.query.store.manifest import FORMAT_VERSION
from ctxsim.query.store.migrations import format_1, format_2, upgrade

log = logging.getLogger(__name__)

# A measure that a user added cannot be computed again.
SAVE_ADDED_MEASURES = """
    CREATE TEMP TABLE saved_measures AS SELECT id, dataset, model, layer, method, made_from FROM measures
        WHERE made_from IS NULL;
    CREATE TEMP TABLE saved_scores AS SELECT id, item, slot, sim FROM scores SEMI JOIN saved_measures USING (id);
"""
RESTORE_ADDED_MEASURES = """
    INSERT INTO scores FROM saved_scores; INSERT OR IGNORE INTO measures FROM saved_measures;
"""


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
    if version is None:
        schema.create_tables(connection)
    elif tables:
        for folder in contents.embedding_folders() if packing.can_unpack(connection, tables) else ():
            packing.unpack(connection, folder)
        _start_tables_afresh(connection)
    elif version < FORMAT_VERSION:
        upgrade.upgrade_database(connection, version)
    _drop(connection, views)
    if altered or not schema.views_are_current(connection):
        schema.run_script(connection, "schema.sql")  # New views may read a new table.
        schema.install_views(connection)


def _start_tables_afresh(connection: Connection) -> None:
    with suppress(*ALTERED_TABLE):
        connection.execute(SAVE_ADDED_MEASURES)
    _drop(connection, [*schema.own_tables(), *format_1.COLUMNS, *format_2.RETIRED])
    schema.create_tables(connection)
    with suppress(duckdb.CatalogException, duckdb.ConstraintException):
        connection.execute(RESTORE_ADDED_MEASURES)


def _drop(connection: Connection, names: list[str]) -> None:
    """Whichever of a table and a view each name now is."""
    for name in names:
        for kind in ("TABLE", "VIEW"):
            with suppress(duckdb.CatalogException):
                connection.execute(f"DROP {kind} IF EXISTS {name}")
