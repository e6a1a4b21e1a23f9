"""The tables that describe data sets."""

import logging
from collections.abc import Iterable, Sequence
from typing import Any

from ctxsim.query.records import Dataset, Item
from ctxsim.query.store.contents import Contents
from ctxsim.query.store.database import Connection, insert_rows
from ctxsim.query.store.files import digest
from ctxsim.query.store.manifest import DatasetEntry

log = logging.getLogger(__name__)

TABLES = ("datasets", "items", "slots", "occurrences", "senses", "sense_relations")


def sync_datasets(connection: Connection, contents: Contents) -> None:
    entries = contents.manifest.datasets
    kept = set()
    stored = connection.sql("SELECT dataset, content_id, inputs_id, source FROM datasets").fetchall()
    for name, content_id, inputs_id, source in stored:
        entry = entries.get(name)
        if entry and (entry.id, entry.source) == (content_id, source):
            kept.add(name)
            continue
        for table in TABLES:
            connection.execute(f"DELETE FROM {table} WHERE dataset = ?", [name])
        if not entry or entry.inputs_id != inputs_id:
            _forget_added_measures(connection, name, warn=entry is not None)
    for name in entries.keys() - kept:
        for table, rows in _rows(contents.dataset(name), entries[name]).items():
            insert_rows(connection, table, ((name, *row) for row in rows))


def _forget_added_measures(connection: Connection, name: str, warn: bool) -> None:
    added = "FROM measures WHERE dataset = ? AND made_from IS NULL"
    connection.execute(f"DELETE FROM scores WHERE id IN (SELECT id {added})", [name])
    [(count,)] = connection.execute(f"DELETE {added}", [name]).fetchall()
    if count and warn:
        log.warning("The texts of %s have changed, so the %d measures that you added to it are gone.", name, count)


def _pair(item: Item) -> str:
    return " | ".join(sorted(occurrence.word.lemma.lower() for occurrence in item.slots[0][:2]))


def _item_key(item: Item) -> str:
    """Blind to spacing, and to the order of slots and words, which differ between the task's files."""
    slots = ([("".join(one.text.split()), one.form) for one in (slot.first, slot.second)] for slot in item.slots)
    return digest(sorted(map(sorted, slots)))


def _rows(dataset: Dataset, entry: DatasetEntry) -> dict[str, Iterable[Sequence[Any]]]:
    items = list(enumerate(dataset.items, 1))
    slots = [(number, place, slot) for number, item in items for place, slot in enumerate(item.slots, 1)]
    is_binary = entry.slots == 1 and {slot.gold for _, _, slot in slots} - {None} == {0, 1}
    senses, relations = (dataset.lexicon.rows(), dataset.lexicon.relations) if dataset.lexicon else ((), {})
    return {
        "datasets": [(entry.lang, entry.items, entry.slots, is_binary, entry.source, entry.id, entry.inputs_id)],
        "items": ((number, item.line, _pair(item), _item_key(item)) for number, item in items),
        "slots": ((number, place, slot.gold) for number, place, slot in slots),
        "occurrences": (
            (number, place, word, *one.word, one.form, one.text, one.start, one.end)
            for number, place, slot in slots
            for word, one in enumerate((slot.first, slot.second), 1)
        ),
        "senses": ((row, *word, *sense) for row, (word, sense) in enumerate(senses)),
        "sense_relations": ((*pair, *link) for pair, links in relations.items() for link in links.items()),
    }
