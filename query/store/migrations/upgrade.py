"""From any released format to today's.

Vectors, sense indexes, statistics and scores stay where they are, under the ids that they have.
"""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

import duckdb
from msgspec.structs import replace

from ctxsim.query.errors import StorageError
from ctxsim.query.store.contents import Contents
from ctxsim.query.store.database import Connection
from ctxsim.query.store.manifest import FORMAT_VERSION, Manifest, SystemEntry
from ctxsim.query.store.manifest_file import from_json, to_json
from ctxsim.query.store.migrations import format_1, format_2, format_3
from ctxsim.query.store.schema import run_script

SCRIPTS = {
    1: ["migrations/from_format_1_before.sql", "schema.sql", "migrations/from_format_1_after.sql"],
    2: ["migrations/from_format_2.sql", "schema.sql"],
    3: ["migrations/from_format_3_before.sql", "schema.sql", "migrations/from_format_3_after.sql"],
}
SET_MADE_FROM = "UPDATE measures SET made_from = ? WHERE dataset = ? AND model = ? AND made_from IS NOT NULL"
SECOND_SPACE_MEASURES = "FROM measures WHERE dataset = ? AND model = ? AND method IN ('space-2', 'space-senses-2')"
# They cannot be computed again, so they are kept as a user's own are, under a name that none of hers has.
ARCHIVE_MEASURES = """
    UPDATE measures SET made_from = NULL, method = method || if(
        method || '-1' IN (SELECT method FROM measures WHERE dataset = $1 AND model = $2), '-earlier', '-1'
    )
    WHERE dataset = $1 AND model = $2 AND method IN ('space', 'space-senses') AND made_from IS NOT NULL
"""
ARCHIVE_OWN_RUNS = """
    INSERT INTO ctxsim_archived_runs SELECT dataset, system, system, $2, NULL FROM system_runs
    WHERE system = $1 AND list_contains($3::VARCHAR[], dataset)
"""
VOTES_WITHOUT_GOLD = """
    SELECT dataset, system FROM system_runs ANTI JOIN ctxsim_archived_runs USING (dataset, system)
    WHERE contains(note, 'layers were ranked by depth')
"""


def upgrade_contents(contents: Contents) -> Contents:
    """Uses become columns, and a language's data sets share their senses.

    In memory alone. A damaged data set is left as it is, for a build to mend.
    """
    for name, entry in contents.manifest.datasets.items():
        if format_1.is_dataset(folder := contents.dataset_folder(name)) or format_2.is_dataset(folder):
            try:
                upgraded = _with_new_records(contents, name)
            except StorageError:
                continue
            contents = upgraded.with_entry(name, replace(upgraded.manifest.datasets[name], id=entry.id))
    return contents.with_manifest(contents.manifest.without_spare_inventories())


def _with_new_records(contents: Contents, name: str) -> Contents:
    entry, dataset = contents.manifest.datasets[name], contents.dataset(name)
    if entry.inventory is None or not format_1.is_inventory(entry.inventory):
        return contents.with_dataset(name, dataset, entry.source, entry.reading, entry.k, entry.inventory)
    separate = contents.inventory(entry.inventory)
    inventory_name, inventory = separate.name, separate
    if separate.name in contents.manifest.inventories:
        inventory = contents.inventory(separate.name).extended(separate)
        same_senses = all(inventory.senses_of(word, entry.k) == senses for word, senses in separate.senses.items())
        same_relations = all(inventory.relations[pair] == values for pair, values in separate.relations.items())
        if not (same_senses and same_relations):
            # Two copies of one WordNet version can differ, and no score may change.
            inventory_name, inventory = f"{separate.name}, as in {name}", separate
    contents = contents.with_inventory(inventory_name, inventory)
    return contents.with_dataset(name, dataset, entry.source, entry.reading, entry.k, inventory_name)


def upgrade_database(connection: Connection, version: int) -> None:
    """It leaves out what is to be made again, which the publication that is under way then stores."""
    [(stored,)] = connection.sql("SELECT manifest FROM ctxsim_meta").fetchall()
    connection.execute("BEGIN")
    for name in SCRIPTS[version]:
        run_script(connection, name)
    published = from_json(stored, Path("results.duckdb"))
    _archive_results(connection, json.loads(stored), published)
    connection.execute(
        "UPDATE ctxsim_meta SET format_version = ?, manifest = ?, views = '', seal = '{}'",
        [FORMAT_VERSION, to_json(published)],
    )
    connection.execute("COMMIT")


def try_upgrading_database(connection: Connection, version: int) -> None:
    """For one whose tables something else has changed. What can still be read of it is then archived."""
    try:
        upgrade_database(connection, version)
    except (duckdb.Error, StorageError, ValueError):
        with suppress(duckdb.TransactionException):
            connection.execute("ROLLBACK")


def _archive_results(connection: Connection, stored: dict[str, Any], published: Manifest) -> None:
    """Keep what a recipe or a space gave that ctxsim no longer has. `stored` is the manifest as it was written."""
    with_two_spaces = _archive_first_spaces(connection, stored, published)
    run_script(connection, "migrations/from_format_3.sql")
    for name, entry in stored["systems"].items():
        if not (recipe := entry["recipe"]):
            continue
        datasets = with_two_spaces if format_3.FIRST_SPACE_METHOD.search(recipe) else []
        if format_3.borrows_from_earlier_best(recipe, stored):
            datasets = list(published.datasets)
        connection.execute(ARCHIVE_OWN_RUNS, [name, published.systems[name].recipe, datasets])
    for dataset, name in connection.sql(VOTES_WITHOUT_GOLD).fetchall():
        connection.execute(ARCHIVE_OWN_RUNS, [name, published.systems.get(name, SystemEntry()).recipe, [dataset]])
    run_script(connection, "migrations/without_stale_runs.sql")


def _archive_first_spaces(connection: Connection, stored: dict[str, Any], published: Manifest) -> list[str]:
    """A data set that had both versions of a space keeps the second. Returns those where their scores differed."""
    differing = []
    for model, entry in stored["models"].items():
        for dataset in (name for name, build_state in entry["datasets"].items() if build_state.get("earlier_space")):
            if model not in published.ready_models(dataset):
                continue
            connection.execute(SET_MADE_FROM, [published.made_from(dataset, model), dataset, model])
            # Format 3 stored the -2 measures where the maps differed. Outside English, the candidates always did.
            maps_differ = connection.execute(SECOND_SPACE_MEASURES, [dataset, model]).fetchall()
            if maps_differ or published.datasets[dataset].lang != "en":
                connection.execute(ARCHIVE_MEASURES, [dataset, model])
                differing.append(dataset)
    return differing
