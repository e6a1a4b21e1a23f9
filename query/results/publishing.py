"""Bring results.duckdb, and then manifest.json, in line with some contents. Nothing else writes to the database."""

from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import duckdb
from msgspec.structs import replace

from ctxsim.query.senses import cluster_tables, tag_tables
from ctxsim.query.senses.labels.tables import sync_labels
from ctxsim.query.similarity.measures import forget_outdated_added_measures, sync_measures
from ctxsim.query.similarity.systems.tables import forget_outdated_archived_runs, sync_systems
from ctxsim.query.store import dataset_tables, schema, table_seal
from ctxsim.query.store.contents import Contents
from ctxsim.query.store.database import (
    Connection,
    DatabaseBusy,
    changing_a_copy,
    changing_in_place,
    is_worth_changing_in_place,
    little_memory,
    open_results,
    published_manifest,
    without_readers,
)
from ctxsim.query.store.embeddings import delete_superseded_embeddings
from ctxsim.query.store.layout import Layout
from ctxsim.query.store.manifest import Manifest
from ctxsim.query.store.manifest_file import to_json
from ctxsim.query.store.mending import make_current
from ctxsim.query.store.writing import database_lock, delete_superseded

# Storing so many takes seconds, for which readers should not have to wait.
MANY_USES = 50_000
RANKING_TABLES = ("ctxsim_ranking_rows", "ctxsim_rankings")


def publish(
    contents: Contents,
    amend: Callable[[Connection], None] = lambda connection: None,
    again: Collection[str] | None = (),
    is_final: bool = True,
    has_room: bool = True,
) -> None:
    """Store what is missing or out of date, and score the methods in `again` afresh (None: all of them).

    `amend` sees the new measures, and may add to them. If it raises, the index stays as it was. It may be called twice.
    A publication that is not final, in the middle of a build, scores no systems and deletes no files. On a disk that
    has no room, the database is never copied.
    """
    contents = contents.with_manifest(contents.manifest.without_spare_inventories())
    database = contents.layout.database
    with database_lock(contents.layout):
        publication = _Publication(contents, amend, again, is_final, table_seal.time_of_change(database))
        mtime = publication.try_in_one_transaction() if has_room else None
        if mtime is None:
            with (changing_a_copy if has_room else changing_in_place)(database) as connection:
                mtime = publication.in_steps(connection, may_be_unfinished=has_room)
        table_seal.stamp(database, mtime)
        contents.save()
    if is_final:
        delete_superseded(contents)
        delete_superseded_embeddings(contents, cluster_tables.words_folders(contents))


def publish_tables(layout: Layout, tables: Collection[str], change: Callable[[Connection], None]) -> None:
    """Change these small tables and nothing else, in a database that is sound. The caller holds its lock."""

    def store(connection: Connection) -> int:
        change(connection)
        return table_seal.seal_again(connection, tables)

    mtime = _try_in_place(layout.database, store) if is_worth_changing_in_place(layout.database) else None
    if mtime is None:
        with changing_a_copy(layout.database) as connection:
            mtime = store(connection)
    table_seal.stamp(layout.database, mtime)


def drop_outdated_rankings(connection: Connection) -> None:
    for table in RANKING_TABLES:
        current = "SELECT (dataset, question) FROM ctxsim_current_rankings"
        connection.execute(f"DELETE FROM {table} WHERE (dataset, question) NOT IN ({current})")


def _try_in_place(database: Path, change: Callable[[Connection], int]) -> int | None:
    """In one transaction. None if a reader has the file open, or a query failed, which aborts it."""
    with suppress(DatabaseBusy, duckdb.TransactionException), without_readers(database.parent) as is_alone:
        if is_alone:
            with changing_in_place(database) as connection:
                connection.execute("BEGIN")
                mtime = change(connection)
                connection.execute("COMMIT")
                return mtime
    return None


@dataclass(frozen=True)
class _Publication:
    """`mtime` is the database's time of change before it. Each way of publishing returns the new one."""

    contents: Contents
    amend: Callable[[Connection], None]
    again: Collection[str] | None
    is_final: bool
    mtime: int | None

    def try_in_one_transaction(self) -> int | None:
        """In place. None if the file is small, the change is large, or it cannot be done so."""
        database = self.contents.layout.database
        if is_worth_changing_in_place(database) and self._is_small_and_safe():
            return _try_in_place(database, self._at_once)
        return None

    def _at_once(self, connection: Connection) -> int:
        published = published_manifest(connection, self.contents.layout.database)
        outdated = self._drop_outdated(connection)
        return self._finish(connection, outdated | self._store_missing(connection, published))

    def _is_small_and_safe(self) -> bool:
        connection, published = open_results(self.contents.layout.database)
        with connection:
            is_current = table_seal.is_untouched(connection, self.mtime) and schema.views_are_current(connection)
        return is_current and _large_datasets(published) >= _large_datasets(self.contents.manifest)

    def in_steps(self, connection: Connection, may_be_unfinished: bool) -> int:
        """A copy `may_be_unfinished` between steps, since nobody sees it."""
        database, exists = self.contents.layout.database, schema.format_of(connection) is not None
        published = published_manifest(connection, database) if exists else Manifest()
        make_current(connection, self.contents, exists and table_seal.is_untouched(connection, self.mtime))
        connection.execute("BEGIN")
        outdated = self._drop_outdated(connection)
        if may_be_unfinished and _large_datasets(published) - _large_datasets(self.contents.manifest):
            connection.execute("COMMIT; CHECKPOINT; BEGIN")  # So that the new rows take the space of the old.
        stored = self._store_missing(connection, published)
        connection.execute("COMMIT")
        return self._finish(connection, outdated | stored)

    def _drop_outdated(self, connection: Connection) -> set[str]:
        """Returns the data sets that lost rows."""
        parts = cluster_tables, tag_tables, dataset_tables
        return {name for part in parts for name in part.drop_outdated(connection, self.contents)}

    def _store_missing(self, connection: Connection, published: Manifest) -> set[str]:
        """Returns the data sets that gained rows."""
        contents = self.contents
        with little_memory(connection):
            parts = dataset_tables, tag_tables, cluster_tables
            stored = {name for part in parts for name in part.store_missing(connection, contents)}
        dataset_tables.sync_inventories(connection, contents, published)
        forget_outdated_added_measures(connection, contents, published)
        forget_outdated_archived_runs(connection, contents, published)
        sync_measures(connection, contents, self.again)
        sync_labels(connection, contents)
        drop_outdated_rankings(connection)
        connection.execute("UPDATE ctxsim_meta SET manifest = ?", [to_json(replace(contents.manifest, discarded=[]))])
        return stored

    def _finish(self, connection: Connection, changed_datasets: set[str]) -> int:
        self.amend(connection)
        sync_systems(connection, self.contents, compute=self.is_final)
        self.contents.save_records()
        with little_memory(connection):
            return table_seal.seal(connection, changed_datasets)


def _large_datasets(manifest: Manifest) -> set[tuple[str, ...]]:
    """Each with all that its rows depend on."""
    return {
        (name, entry.id, *(manifest.made_from(name, model) for model in manifest.ready_models(name)))
        for name, entry in manifest.datasets.items()
        if entry.uses >= MANY_USES
    }
