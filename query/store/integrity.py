"""Finding damage, and clearing it away."""

import logging
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import duckdb

from ctxsim.query.errors import StorageError, first_line
from ctxsim.query.records.targets import Targets
from ctxsim.query.store import table_seal
from ctxsim.query.store.contents import Contents
from ctxsim.query.store.database import Connection, DamagedDatabase, DatabaseBusy, log_of, open_results
from ctxsim.query.store.embeddings import whole_folders
from ctxsim.query.store.files import damage, delete, map_in_threads, may_have_changed
from ctxsim.query.store.label_files import read_file
from ctxsim.query.store.layout import Layout
from ctxsim.query.store.manifest import FORMAT_VERSION, Manifest
from ctxsim.query.store.manifest_file import DamagedManifest, read_manifest
from ctxsim.query.store.mending import damaged_copy_of
from ctxsim.query.store.schema import format_of
from ctxsim.query.store.shards import ShardSet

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


def missing_part(contents: Contents, dataset: str, model: str, with_uses: bool = True) -> str | None:
    """The first thing that a model lacks for a data set."""
    try:
        contents.vectors(dataset, model).require_complete(with_uses)
    except StorageError as error:
        return str(error)
    return None


def _missing_parts(contents: Contents, version: int | None) -> Iterator[str]:
    """`version` is the database's format."""
    if lost := [folder for folder in contents.record_folders() if not folder.exists()]:
        yield from (f"{folder} is missing." for folder in dict.fromkeys(lost))
        return
    for name in contents.manifest.datasets:
        for model in contents.manifest.ready_models(name):
            are_in_database = version == 3 and contents.embedding_shards(name, model)
            if problem := missing_part(contents, name, model, with_uses=not are_in_database):
                yield problem
            yield from _missing_topics(contents, name, model)


def _missing_topics(contents: Contents, dataset: str, tagger: str) -> Iterator[str]:
    for state in contents.manifest.topic_models(dataset, tagger).values():
        folder, short_uses = contents.layout.topic_shards(state, dataset), contents.short_uses(dataset, tagger)
        if short_uses and ShardSet(folder).lacking(Targets.of(short_uses.texts())):
            yield f"{folder} lacks some of its vectors."


def _missing_embeddings(connection: Connection, published: Contents) -> Iterator[str]:
    """Those that the database was published with, in the order of their words."""
    chosen = connection.sql("SELECT dataset, model FROM ctxsim_embedders").fetchall()
    for name in published.manifest.datasets:
        for model in published.manifest.ready_models(name):
            is_ordered = (name, model) in chosen or published.embedding_shards(name, model)
            if is_ordered and not whole_folders(folder := published.words_folder(name, model)):
                yield f"{folder} is missing, or a shard that it lists is."


def problems(layout: Layout) -> list[str]:
    """Everything that is wrong with an index, one sentence each."""
    try:
        manifest, found = read_manifest(layout), []
    except DamagedManifest as error:
        manifest, found = Manifest(), [str(error)]
    folders = [f"{folder} is damaged: {problem}." for folder, problem in damaged_folders(layout).items()]
    found += [f"The labels of {name} are damaged." for name in manifest.datasets if not read_file(layout.labels(name))]
    if problem := database_damage(layout):
        folders = folders or list(_missing_parts(Contents(layout, manifest), None))
        return [*found, *folders, f"{layout.database.name}: {problem}"]
    connection, published = open_results(layout.database)
    with connection:
        version, tables = format_of(connection), table_seal.altered_tables(connection)
        altered = tables + table_seal.altered_views(connection)
        folders = folders or list(_missing_parts(Contents(layout, manifest), version))
        if version == FORMAT_VERSION and not (folders or tables):
            folders = list(_missing_embeddings(connection, Contents(layout, published)))
    found += folders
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
