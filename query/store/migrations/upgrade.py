"""From formats 1 and 2 to today's: uses become columns, and a language's data sets share their senses.

Vectors, sense indexes, statistics and scores stay where they are, under the ids that they have.
"""

from msgspec.structs import replace

from ctxsim.query.api.errors import StorageError
from ctxsim.query.store.contents import Contents
from ctxsim.query.store.database import Connection
from ctxsim.query.store.manifest import FORMAT_VERSION
from ctxsim.query.store.migrations import format_1, format_2
from ctxsim.query.store.schema import run_script


def upgrade_contents(contents: Contents) -> Contents:
    """In memory alone. A damaged data set is left as it is, for a build to mend."""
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
    own = contents.inventory(entry.inventory)
    inventory_name, inventory = own.name, own
    if own.name in contents.manifest.inventories:
        inventory = contents.inventory(own.name).extended(own)
        agrees_on_senses = all(inventory.first_senses(word, entry.k) == own.senses[word] for word in own.senses)
        if not (agrees_on_senses and all(inventory.relations[pair] == own.relations[pair] for pair in own.relations)):
            # Two copies of one WordNet version can differ, and no score may change.
            inventory_name, inventory = f"{own.name}, as in {name}", own
    contents = contents.with_inventory(inventory_name, inventory)
    return contents.with_dataset(name, dataset, entry.source, entry.reading, entry.k, inventory_name)


def upgrade_database(connection: Connection, version: int) -> None:
    """Leaves the tables that describe data sets empty. The publication that is under way fills them."""
    scripts = ["migrations/from_format_1_before.sql", "schema.sql", "migrations/from_format_1_after.sql"]
    for name in scripts if version == 1 else ["migrations/from_format_2.sql", "schema.sql"]:
        run_script(connection, name)
    connection.execute("UPDATE ctxsim_meta SET format_version = ?, seal = '{}'", [FORMAT_VERSION])
