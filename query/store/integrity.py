"""Finding damage."""

from collections.abc import Iterator
from pathlib import Path

import duckdb

from ctxsim.query.errors import StorageError, first_line
from ctxsim.query.store.database import DamagedDatabase, open_results
from ctxsim.query.store.datasets import load_dataset
from ctxsim.query.store.files import damage
from ctxsim.query.store.layout import Layout
from ctxsim.query.store.manifest import DamagedManifest, Manifest
from ctxsim.query.store.shards import ShardSet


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


def _missing_parts(layout: Layout, manifest: Manifest) -> Iterator[str]:
    for name, entry in manifest.datasets.items():
        try:
            dataset = load_dataset(layout, name, entry)
            for model in map(manifest.models.__getitem__, manifest.ready_models(name)):
                ShardSet(layout.occurrences(model)).locate(dataset.targets())
                folders = [layout.statistics(model, entry.lang)]
                if dataset.lexicon and model.datasets[name].senses:
                    words, definitions = dataset.lexicon.gloss_targets(model.left_to_right)
                    ShardSet(layout.glosses(model)).locate(words + definitions)
                    folders.append(layout.sense_indexes(model, entry.id))
                yield from (f"{folder} is missing." for folder in folders if not folder.exists())
        except StorageError as error:
            yield str(error)


def problems(layout: Layout) -> list[str]:
    """Everything that is wrong with an index, one sentence each."""
    try:
        manifest, found = layout.read_manifest(), []
    except DamagedManifest as error:
        manifest, found = Manifest(), [str(error)]
    folders = [f"{folder} is damaged: {problem}." for folder, problem in damaged_folders(layout).items()]
    found += folders or _missing_parts(layout, manifest)
    if problem := database_damage(layout):
        found.append(f"{layout.database.name}: {problem}")
    return found
