"""Finding damage, and clearing it away."""

import logging
import uuid
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import duckdb

from ctxsim.query.errors import StorageError, first_line
from ctxsim.query.store.contents import Contents
from ctxsim.query.store.database import DamagedDatabase, DatabaseBusy, open_results
from ctxsim.query.store.files import damage, delete
from ctxsim.query.store.layout import Layout
from ctxsim.query.store.manifest import DamagedManifest, Manifest
from ctxsim.query.store.shards import ShardSet

log = logging.getLogger(__name__)


def damaged_folders(layout: Layout) -> dict[Path, str]:
    return {folder: problem for folder in layout.sealed_folders() if (problem := damage(folder, thorough=True))}


def database_damage(layout: Layout) -> str | None:
    """DuckDB checks a block's checksum when it reads it, so every table is read."""
    try:
        connection, _ = open_results(layout.database)
        with connection:
            tables = "SELECT schema_name, table_name FROM duckdb_tables() WHERE database_name = 'results'"
            for names in connection.sql(tables).fetchall():
                table = ".".join('"' + name.replace('"', '""') + '"' for name in names)
                connection.sql(f"SELECT bit_xor(hash(COLUMNS(*))) FROM {table}").fetchall()
    except (DamagedDatabase, DamagedManifest, duckdb.Error) as error:
        return first_line(error)
    return None


def missing_part(contents: Contents, name: str, model_name: str) -> str | None:
    """The first thing that a model lacks for a data set."""
    layout, entry, model = contents.layout, contents.manifest.datasets[name], contents.manifest.models[model_name]
    folders = [layout.statistics(model, entry.lang)]
    try:
        dataset = contents.dataset(name)
        ShardSet(layout.occurrences(model)).locate(dataset.targets())
        if dataset.lexicon and model.datasets[name].senses:
            words, definitions = dataset.lexicon.gloss_targets(model.left_to_right)
            ShardSet(layout.glosses(model)).locate(words + definitions)
            folders.append(layout.sense_indexes(model, entry.id))
    except StorageError as error:
        return str(error)
    return next((f"{folder} is missing." for folder in folders if not folder.exists()), None)


def _missing_parts(contents: Contents) -> Iterator[str]:
    for name, entry in contents.manifest.datasets.items():
        if not contents.layout.dataset(entry.id).exists():
            yield f"{contents.layout.dataset(entry.id)} is missing."
        else:
            yield from filter(None, (missing_part(contents, name, m) for m in contents.manifest.ready_models(name)))


def problems(layout: Layout) -> list[str]:
    """Everything that is wrong with an index, one sentence each."""
    try:
        manifest, found = layout.read_manifest(), []
    except DamagedManifest as error:
        manifest, found = Manifest(), [str(error)]
    folders = [f"{folder} is damaged: {problem}." for folder, problem in damaged_folders(layout).items()]
    found += folders or _missing_parts(Contents(layout, manifest))
    if problem := database_damage(layout):
        found.append(f"{layout.database.name}: {problem}")
    return found


def discard_damage(layout: Layout) -> None:
    """Clear away what is damaged, so that a build makes it again."""
    for folder, problem in damaged_folders(layout).items():
        log.warning("%s is damaged (%s), and is built again.", folder, problem)
        delete(folder)
    with suppress(DatabaseBusy):
        if layout.database.exists() and database_damage(layout):
            # It may hold tables of the user's own, so it is never deleted.
            kept = layout.root / f"results.damaged-{uuid.uuid4().hex[:8]}.duckdb"
            layout.database.rename(kept)
            with suppress(FileNotFoundError):
                Path(f"{layout.database}.wal").rename(f"{kept}.wal")
            log.warning(
                "%s is damaged, and is made again. Tables that you added are in %s.", layout.database, kept.name
            )
