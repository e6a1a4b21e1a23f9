"""Bring results.duckdb, and then manifest.json, in line with some contents. Nothing else writes to the database."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager

from msgspec.structs import replace

from ctxsim.query.publishing.datasets import sync_datasets
from ctxsim.query.publishing.embeddings import sync_embeddings
from ctxsim.query.publishing.measures import forget_outdated_added_measures, sync_measures
from ctxsim.query.publishing.systems import sync_systems
from ctxsim.query.publishing.tags import sync_tags
from ctxsim.query.store import schema, table_seal
from ctxsim.query.store.contents import Contents
from ctxsim.query.store.database import Connection, changing_a_copy, changing_in_place, published_manifest
from ctxsim.query.store.manifest import Manifest
from ctxsim.query.store.manifest_file import to_json
from ctxsim.query.store.upgrading import make_current
from ctxsim.query.store.writing import delete_superseded


@contextmanager
def publishing(
    contents: Contents, again: Collection[str] | None = (), is_final: bool = True, in_place: bool = False
) -> Iterator[Connection]:
    """Store what is missing or out of date, and score the methods in `again` afresh (None: all of them).

    The block sees the new measures, and may add to them. If it raises, the index stays as it was. A publication that
    is not final, in the middle of a build, scores no systems and deletes no files.
    """
    contents = contents.with_manifest(contents.manifest.without_spare_inventories())
    database = contents.layout.database
    with (changing_in_place if in_place else changing_a_copy)(database) as connection:
        published = published_manifest(connection, database) if schema.format_of(connection) else Manifest()
        make_current(connection, database)
        connection.execute("BEGIN")
        sync_datasets(connection, contents, published)
        forget_outdated_added_measures(connection, contents, published)
        sync_measures(connection, contents, again)
        sync_tags(connection, contents)
        sync_embeddings(connection, contents)
        connection.execute("UPDATE ctxsim_meta SET manifest = ?", [to_json(replace(contents.manifest, discarded=[]))])
        connection.execute("COMMIT")
        yield connection
        sync_systems(connection, contents, compute=is_final)
        table_seal.seal(connection)
        contents.save_records()
    contents.save()
    if is_final:
        delete_superseded(contents)


def publish(contents: Contents, is_final: bool = True) -> None:
    with publishing(contents, is_final=is_final):
        pass
