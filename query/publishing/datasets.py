"""The tables that describe data sets and their senses."""

from collections.abc import Iterable, Sequence
from typing import Any

from ctxsim.query.lexicon.inventory import Inventory
from ctxsim.query.records.datasets import Dataset, Pair
from ctxsim.query.store.contents import Contents
from ctxsim.query.store.database import Connection, insert_rows
from ctxsim.query.store.files import digest
from ctxsim.query.store.manifest import Manifest

Rows = dict[str, Iterable[Sequence[Any]]]

DATASET_TABLES = (
    *("datasets", "items", "slots", "ctxsim_texts", "ctxsim_use_rows", "ctxsim_slot_sides", "ctxsim_item_extras"),
    *("ctxsim_glossaries", "ctxsim_change_rows", "ctxsim_gold_scales", "ctxsim_word_counts"),
)
INVENTORY_TABLES = ("ctxsim_inventory_senses", "ctxsim_inventory_relations")


def sync_datasets(connection: Connection, contents: Contents, published: Manifest) -> None:
    manifest = contents.manifest
    stored = connection.sql("SELECT dataset, content_id, source FROM datasets").fetchall()
    wanted = [(name, entry.id, entry.source) for name, entry in manifest.datasets.items()]
    delete_rows(connection, DATASET_TABLES, "dataset", [row[0] for row in stored if row not in wanted])
    for name in (row[0] for row in wanted if row not in stored):
        _insert(connection, name, _dataset_rows(contents, name))

    filled = {name for (name,) in connection.sql("SELECT DISTINCT inventory FROM ctxsim_inventory_senses").fetchall()}
    kept = {name for name in filled if manifest.inventories.get(name) == published.inventories.get(name)}
    delete_rows(connection, INVENTORY_TABLES, "inventory", filled - kept)
    for name in manifest.inventories:
        if name not in kept:
            _insert(connection, name, _inventory_rows(contents.inventory(name)))


def delete_rows(connection: Connection, tables: Sequence[str], column: str, names: Iterable[str]) -> None:
    for name in names:
        for table in tables:
            connection.execute(f"DELETE FROM {table} WHERE {column} = ?", [name])


def _insert(connection: Connection, name: str, tables: Rows) -> None:
    for table, rows in tables.items():
        insert_rows(connection, table, ((name, *row) for row in rows))


def _word_pair(pair: Pair) -> str:
    return " | ".join(sorted(use.word.lemma.lower() for use in (pair.left, pair.right)))


def _item_key(pairs: list[Pair]) -> str:
    """Blind to spacing, and to the order of slots and words, which differ between the task's files."""
    slots = ([("".join(use.text.split()), use.form) for use in (pair.left, pair.right)] for pair in pairs)
    return digest(sorted(map(sorted, slots)))


def _dataset_rows(contents: Contents, name: str) -> Rows:
    entry, dataset = contents.manifest.datasets[name], contents.dataset(name)
    is_binary = entry.slots == 1 and {slot.gold for slot in dataset.slots()} - {None} == {0, 1}
    return {
        "datasets": [(entry.lang, entry.items, entry.slots, is_binary, entry.source, entry.id, entry.inputs_id)],
        "ctxsim_glossaries": [(entry.inventory, entry.k)] if entry.inventory else [],
        "ctxsim_change_rows": dataset.changes,
        "ctxsim_gold_scales": [(dataset.is_ordinal,)],
        "ctxsim_word_counts": dataset.found.items(),
        **_use_rows(contents, name),
        **_item_rows(dataset),
    }


def _use_rows(contents: Contents, name: str) -> Rows:
    uses, glossary = contents.dataset(name).uses, contents.glossary(name)
    looked_up = list(glossary.senses) if glossary else []
    words = [looked_up[number] for number in glossary.look_ups] if glossary else [use.word for use in uses]
    texts = {text: number for number, text in enumerate(dict.fromkeys(use.text for use in uses), 1)}
    return {
        "ctxsim_texts": ((number, text) for text, number in texts.items()),
        "ctxsim_use_rows": (
            (number, use.id, use.line, texts[use.text], *use.span, use.form, use.lemma, use.word.pos, word.lemma)
            + (use.extra or {}, use.gold_senses, use.gold_cluster)
            for number, (use, word) in enumerate(zip(uses, words, strict=True), 1)
        ),
    }


def _item_rows(dataset: Dataset) -> Rows:
    items = list(enumerate(dataset.items, 1))
    slots = [(number, position, slot) for number, item in items for position, slot in enumerate(item.slots, 1)]
    return {
        "items": (
            (number, item.line, _word_pair(dataset.pair(item.slots[0])), _item_key(list(map(dataset.pair, item.slots))))
            for number, item in items
        ),
        "slots": ((number, position, slot.gold) for number, position, slot in slots),
        "ctxsim_slot_sides": ((number, position, slot.left + 1, slot.right + 1) for number, position, slot in slots),
        "ctxsim_item_extras": ((number, item.id, item.extra or {}) for number, item in items if item.id or item.extra),
    }


def _inventory_rows(inventory: Inventory) -> Rows:
    return {
        "ctxsim_inventory_senses": (
            (*word, sense.synset, sense.definition, sense.rank, sense.pos_rank, sense.key, sense.frequency)
            for word, senses in inventory.senses.items()
            for sense in senses
        ),
        "ctxsim_inventory_relations": (
            (*synsets, *relation) for synsets, values in inventory.relations.items() for relation in values.items()
        ),
    }
