"""Bring results.duckdb in line with the manifest."""

from collections.abc import Collection

from ctxsim.query.publishing.datasets import sync_datasets
from ctxsim.query.publishing.measures import sync_measures
from ctxsim.query.publishing.systems import sync_systems
from ctxsim.query.store.contents import Contents
from ctxsim.query.store.database import changing
from ctxsim.query.store.writing import delete_superseded


def publish(contents: Contents, again: Collection[str] | None = (), with_systems: bool = True) -> None:
    """Store what is missing or out of date, and score the methods in `again` afresh (None: all of them)."""
    with changing(contents.layout.database) as connection:
        connection.execute("BEGIN")
        sync_datasets(connection, contents)
        sync_measures(connection, contents, again)
        connection.execute("UPDATE ctxsim_meta SET manifest = ?", [contents.manifest.to_json()])
        connection.execute("COMMIT")
        sync_systems(connection, contents, compute=with_systems)
    delete_superseded(contents.layout, contents.manifest)
