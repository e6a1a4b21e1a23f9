"""The tables that describe data sets and their senses."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import msgspec
import numpy as np

from ctxsim.query.records.arrays import slices
from ctxsim.query.records.datasets import Dataset, Pair, SentenceRun
from ctxsim.query.records.uses import Metadata
from ctxsim.query.store.contents import Contents
from ctxsim.query.store.database import Connection, delete_rows, insert_arrays, insert_rows
from ctxsim.query.store.files import digest
from ctxsim.query.store.manifest import Manifest
from ctxsim.query.wordnet.inventory import FirstSenses, Inventory

Rows = dict[str, Iterable[Sequence[Any]]]

DATASET_TABLES = (
    *("datasets", "items", "slots", "ctxsim_texts", "ctxsim_use_spans", "ctxsim_metadata_rows", "ctxsim_slot_sides"),
    *("ctxsim_item_extras", "ctxsim_glossaries", "ctxsim_change_rows", "ctxsim_gold_scales", "ctxsim_word_counts"),
    *("ctxsim_sample_rows", "ctxsim_document_rows", "ctxsim_sentence_rows"),
)
USES_PER_INSERT = 2**18
INVENTORY_TABLES = ("ctxsim_inventory_senses", "ctxsim_inventory_relations")


def drop_outdated(connection: Connection, contents: Contents) -> list[str]:
    wanted = {name: entry.id for name, entry in contents.manifest.datasets.items()}
    stored = connection.sql("SELECT dataset, content_id FROM datasets").fetchall()
    outdated = [name for name, content_id in stored if wanted.get(name) != content_id]
    delete_rows(connection, DATASET_TABLES, "dataset", outdated)
    return outdated


def store_missing(connection: Connection, contents: Contents) -> list[str]:
    sources = dict(connection.sql("SELECT dataset, source FROM datasets").fetchall())
    entries = contents.manifest.datasets
    for name, entry in entries.items():
        if name not in sources:
            _insert(connection, name, _dataset_rows(contents, name))
            _insert_uses(connection, name, contents.dataset(name), contents.first_senses(name))
            _insert_sample(connection, name, contents.dataset(name).sampled)
        elif sources[name] != entry.source:
            connection.execute("UPDATE datasets SET source = ? WHERE dataset = ?", [entry.source, name])
    return [name for name in entries if name not in sources]


def sync_inventories(connection: Connection, contents: Contents, published: Manifest) -> None:
    manifest = contents.manifest
    filled = {name for (name,) in connection.sql("SELECT DISTINCT inventory FROM ctxsim_inventory_senses").fetchall()}
    kept = {name for name in filled if manifest.inventories.get(name) == published.inventories.get(name)}
    delete_rows(connection, INVENTORY_TABLES, "inventory", filled - kept)
    for name in dict.fromkeys(entry.inventory for entry in manifest.datasets.values()):
        if name and name not in kept:
            _insert(connection, name, _inventory_rows(contents.inventory(name)))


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
        "ctxsim_texts": enumerate(dataset.uses.texts, 1),
        "ctxsim_metadata_rows": (
            (number, *metadata._replace(extra=metadata.extra or {}))
            for number, metadata in enumerate(dataset.uses.metadata, 1)
        ),
        "ctxsim_document_rows": _document_rows(dataset),
        "ctxsim_sentence_rows": (
            (run.document_number, run.document or None, number, text, run.document_id)
            for part in dataset.running_text()
            for run in msgspec.json.decode(part, type=list[SentenceRun])
            for number, text in enumerate(run.sentences, run.first)
        ),
        **_item_rows(dataset),
    }


def _document_rows(dataset: Dataset) -> Iterator[tuple[Any, ...]]:
    metadata_ids = {Metadata(extra=metadata.extra): number for number, metadata in enumerate(dataset.uses.metadata, 1)}
    for number, document in enumerate(dataset.documents, 1):
        yield number, metadata_ids.get(Metadata(extra=document.extra)), *document


def _insert_uses(connection: Connection, name: str, dataset: Dataset, first_senses: FirstSenses | None) -> None:
    uses = dataset.uses
    words = [headword.word for headword in uses.headwords]
    lemmas, parts_of_speech = [headword.lemma for headword in uses.headwords], [word.pos for word in words]
    looked_up = [word.lemma for word in (first_senses.senses if first_senses else words)]
    for part in slices(len(uses), USES_PER_INSERT):
        rows = uses.rows[part]
        columns = {
            "use_id": np.arange(part.start, part.stop) + 1,
            "line": rows["line"],
            "text_id": rows["text"] + 1,
            "metadata_id": rows["metadata"] + 1,
            "span_start": rows["start"],
            "span_end": rows["end"],
        }
        if len(places := dataset.places[part]):
            columns |= {"document_number": places["document"], "sentence_number": places["sentence"]}
        choices = {
            "lemma": (lemmas, rows["headword"]),
            "pos": (parts_of_speech, rows["headword"]),
            "looked_up": (looked_up, first_senses.look_ups[part] if first_senses else rows["headword"]),
        }
        insert_arrays(connection, "ctxsim_use_spans", columns, {"dataset": name}, choices)


def _insert_sample(connection: Connection, name: str, sampled: np.ndarray) -> None:
    columns = {"use_id": sampled["use"] + 1, "weight": sampled["weight"], "document_digest": sampled["document_digest"]}
    insert_arrays(connection, "ctxsim_sample_rows", columns, {"dataset": name})


def insert_items(connection: Connection, name: str, dataset: Dataset) -> None:
    """Enough of a data set that is in no index, for its predictions to be scored as in one."""
    about = (dataset.lang, len(dataset.items), dataset.slots_per_item, False, "", "", "")
    _insert(connection, name, {"datasets": [about], **_item_rows(dataset)})


def _item_rows(dataset: Dataset) -> Rows:
    items, all_pairs = list(enumerate(dataset.items, 1)), dataset.pairs()
    pairs_of_items = (all_pairs[part] for part in slices(len(all_pairs), dataset.slots_per_item or 1))
    slots = [(number, position, slot) for number, item in items for position, slot in enumerate(item.slots, 1)]
    return {
        "items": (
            (number, item.line, _word_pair(pairs[0]), _item_key(pairs))
            for (number, item), pairs in zip(items, pairs_of_items, strict=True)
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
