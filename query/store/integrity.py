"""Finding damage, and clearing it away."""

import logging
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import duckdb

from ctxsim.query.errors import StorageError, first_line
from ctxsim.query.store import table_seal
from ctxsim.query.store.contents import Contents
from ctxsim.query.store.database import DamagedDatabase, DatabaseBusy, log_of, open_results
from ctxsim.query.store.files import damage, delete, map_in_threads, may_have_changed
from ctxsim.query.store.label_files import read_file
from ctxsim.query.store.layout import Layout
from ctxsim.query.store.manifest import Manifest
from ctxsim.query.store.manifest_file import DamagedManifest, read_manifest
from ctxsim.query.store.mending import damaged_copy_of

log = logging.getLogger(__name__)


def damaged_folders(layout: Layout, thorough: bool = True) -> dict[Path, str]:
    """Unless `thorough`, a folder is hashed only if something has written to it."""
    folders = layout.sealed_folders()
    found = map_in_threads(lambda folder: damage(folder, thorough or may_have_changed(folder), afresh=True), folders)
    return {folder: problem for folder, problem in zip(folders, found, strict=True) if problem}


def database_damage(layout: Layout, thorough: bool = True) -> str | None:
    """DuckDB checks a block's checksum when it reads it, so every table is read.

    Unless `thorough`, that is done only if something else has written to the file.
    """
    try:
        connection, _ = open_results(layout.database)
        with connection:
            if not thorough and table_seal.is_untouched(connection, table_seal.time_of_change(layout.database)):
                return None
            tables = "SELECT schema_name, table_name FROM duckdb_tables() WHERE database_name = 'results'"
            for names in connection.sql(tables).fetchall():
                table = ".".join('"' + name.replace('"', '""') + '"' for name in names)
                connection.sql(f"SELECT bit_xor(hash(COLUMNS(*))) FROM {table}").fetchall()
    except (DamagedDatabase, DamagedManifest, duckdb.Error) as error:
        return first_line(error)
    return None


def missing_part(contents: Contents, dataset: str, model: str) -> str | None:
    """The first thing that a model lacks for a data set."""
    try:
        contents.vectors(dataset, model).require_complete()
    except StorageError as error:
        return str(error)
    return None


def _missing_parts(contents: Contents) -> Iterator[str]:
    if lost := [folder for folder in contents.record_folders() if not folder.exists()]:
        yield from (f"{folder} is missing." for folder in dict.fromkeys(lost))
        return
    for name in contents.manifest.datasets:
        yield from filter(None, (missing_part(contents, name, model) for model in contents.manifest.ready_models(name)))


def problems(layout: Layout) -> list[str]:
    """Everything that is wrong with an index, one sentence each."""
    try:
        manifest, found = read_manifest(layout), []
    except DamagedManifest as error:
        manifest, found = Manifest(), [str(error)]
    folders = [f"{folder} is damaged: {problem}." for folder, problem in damaged_folders(layout).items()]
    found += folders or _missing_parts(Contents(layout, manifest))
    found += [f"The labels of {name} are damaged." for name in manifest.datasets if not read_file(layout.labels(name))]
    if problem := database_damage(layout):
        return [*found, f"{layout.database.name}: {problem}"]
    with open_results(layout.database)[0] as connection:
        altered = table_seal.altered_tables(connection) + table_seal.altered_views(connection)
    return found + [f"{layout.database.name}: ctxsim's own {name} has been altered or dropped." for name in altered]


def discard_damage(layout: Layout, thorough: bool) -> bool:
    """Clear away what is damaged, so that a build makes it again. Returns whether anything was."""
    folders, is_database_lost = damaged_folders(layout, thorough), not layout.database.exists()
    for folder, problem in folders.items():
        log.warning("%s is damaged (%s), and is built again.", folder, problem)
        delete(folder)
    with suppress(DatabaseBusy):
        if not is_database_lost and database_damage(layout, thorough):
            is_database_lost = True
            # It may hold tables of the user's own, so it is never deleted.
            kept = layout.database.rename(damaged_copy_of(layout.database))
            with suppress(FileNotFoundError):
                log_of(layout.database).rename(log_of(kept))
            log.warning(
                "%s is damaged, and is made again. Tables that you added are in %s.", layout.database, kept.name
            )
    return bool(folders) or is_database_lost
