"""Data sets and inventories as files: uses as columns in parts of bounded size, and all else as JSON.

Fields are stored by name, and one that has its default is left out. So a new field changes no stored file or digest.
"""

import hashlib
import io
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np

from ctxsim.query.records.arrays import numbered, slices
from ctxsim.query.records.datasets import PLACE, SAMPLED_USE, Dataset, DocumentSize, GoldChange, Item, Slot
from ctxsim.query.records.uses import USE, USES_PER_PART, Headword, Metadata, Uses, Word
from ctxsim.query.store.files import digest
from ctxsim.query.store.shards import load_array
from ctxsim.query.wordnet.inventory import Inventory
from ctxsim.query.wordnet.senses import Query, Sense

INVENTORY_FILE = "inventory.json"
ABOUT_FILE = "about.json"


def by_name(record: NamedTuple, **replaced: Any) -> dict[str, Any]:
    defaults = record._field_defaults
    fields = zip(record._fields, record, strict=True)
    return {name: value for name, value in fields if name not in defaults or value != defaults[name]} | replaced


def inventory_files(inventory: Inventory) -> list[tuple[str, bytes]]:
    """The name and the content of its one file."""
    numbers = {word: number for number, word in enumerate(inventory.senses)}
    content = {
        "lang": inventory.lang,
        "source": inventory.source,
        "copula": inventory.copula,
        "words": [
            {"word": by_name(word), "k": inventory.word_depths[word], "senses": list(map(by_name, senses))}
            for word, senses in inventory.senses.items()
        ],
        "pairs": [{"words": [numbers[word] for word in pair], "k": k} for pair, k in inventory.pair_depths.items()],
        "relations": [{"synsets": pair, "values": values} for pair, values in inventory.relations.items()],
    }
    candidates = [
        {"query": by_name(query), "senses": list(map(by_name, senses))}
        for query, senses in inventory.candidates.items()
    ]
    return [(INVENTORY_FILE, msgspec.json.encode(content | ({"candidates": candidates} if candidates else {})))]


def decode_inventory(content: bytes) -> Inventory:
    stored = msgspec.json.decode(content)
    words = [Word(**entry["word"]) for entry in stored["words"]]
    entries = dict(zip(words, stored["words"], strict=True))
    return Inventory(
        stored["lang"],
        stored["source"],
        stored["copula"],
        senses={word: [Sense(**sense) for sense in entry["senses"]] for word, entry in entries.items()},
        relations={tuple(entry["synsets"]): entry["values"] for entry in stored["relations"]},
        word_depths={word: entry["k"] for word, entry in entries.items()},
        pair_depths={(words[pair["words"][0]], words[pair["words"][1]]): pair["k"] for pair in stored["pairs"]},
        candidates={
            Query(**entry["query"]): [Sense(**sense) for sense in entry["senses"]]
            for entry in stored.get("candidates", ())
        },
    )


def dataset_files(dataset: Dataset) -> Iterator[tuple[str, bytes]]:
    """Each file's name and content."""
    uses = dataset.uses
    about = {
        "lang": dataset.lang,
        "headwords": [by_name(headword, word=by_name(headword.word)) for headword in uses.headwords],
        "items": [by_name(item, slots=list(map(by_name, item.slots))) for item in dataset.items],
    }
    optional = {
        "table": dataset.table,
        "is_ordinal": dataset.is_ordinal,
        "changes": list(map(by_name, dataset.changes)),
        "found": dataset.found,
        "is_normalised": dataset.is_normalised,
    }
    yield ABOUT_FILE, msgspec.json.encode(about | {name: value for name, value in optional.items() if value})
    for name, rows in (("uses", uses.rows), ("sampled", dataset.sampled), ("places", dataset.places)):
        for number, part in enumerate(slices(len(rows), USES_PER_PART)):
            np.save(file := io.BytesIO(), rows[part], allow_pickle=False)
            yield f"{name}-{number:05}.npy", file.getvalue()
    for number, part in enumerate(slices(len(uses.texts), USES_PER_PART)):
        yield f"texts-{number:05}.json", msgspec.json.encode(uses.texts[part])
    for name, records in (("metadata", uses.metadata), ("documents", dataset.documents)):
        for number, part in enumerate(slices(len(records), USES_PER_PART)):
            yield f"{name}-{number:05}.json", msgspec.json.encode(list(map(by_name, records[part])))
    for number, content in enumerate(dataset.running_text()):
        yield f"sentences-{number:05}.json", content


def read_dataset(folder: Path) -> Dataset:
    def listed(name: str) -> Iterator[Any]:
        for path in sorted(folder.glob(f"{name}-*.json")):
            yield from msgspec.json.decode(path.read_bytes())

    def rows(name: str, kind: np.dtype) -> np.ndarray:
        return np.concatenate([np.empty(0, kind), *map(load_array, sorted(folder.glob(f"{name}-*.npy")))])

    about = msgspec.json.decode((folder / ABOUT_FILE).read_bytes())
    uses = Uses(
        rows("uses", USE),
        list(listed("texts")),
        [Headword(Word(**headword.pop("word")), **headword) for headword in about["headwords"]],
        [Metadata(**metadata) for metadata in listed("metadata")],
    )
    sentence_files = sorted(folder.glob("sentences-*.json"))
    return replace(
        with_items(uses, about),
        sampled=rows("sampled", SAMPLED_USE),
        documents=[DocumentSize(**document) for document in listed("documents")],
        places=rows("places", PLACE),
        running_text=lambda: map(Path.read_bytes, sentence_files),
    )


def with_items(uses: Uses, about: dict[str, Any]) -> Dataset:
    items = [Item(tuple(Slot(**slot) for slot in item.pop("slots")), **item) for item in about["items"]]
    changes = [GoldChange(**change) for change in about.get("changes", ())]
    optional = {name: about[name] for name in ("table", "is_ordinal", "found", "is_normalised") if name in about}
    return Dataset(about["lang"], uses, items, changes=changes, **optional)


def inputs_id(dataset: Dataset) -> str:
    """Equal for data sets with the same texts, targets and lemmas."""
    if dataset.items:
        return inputs_id_of_each_use(dataset)
    uses, content = dataset.uses, hashlib.sha256()
    words, word_rows = numbered(headword.word for headword in uses.headwords)
    for column in (uses.rows["text"], uses.rows["start"], uses.rows["end"], word_rows[uses.rows["headword"]]):
        content.update(column.astype("<i4").data)
    for part in slices(len(uses.texts), USES_PER_PART):
        content.update(msgspec.json.encode(uses.texts[part]))
    return digest(content.hexdigest(), words)


def inputs_id_of_each_use(dataset: Dataset) -> str:
    """That of pairs in every format, on which users' measures hang. Format 2 had it for single uses too."""
    compared = [use for pair in dataset.pairs() for use in (pair.left, pair.right)] or dataset.uses
    uses = [[use.text, use.start, use.end, [use.word.lemma, use.word.pos]] for use in compared]
    return digest(dataset.slots_per_item, uses)
