"""Data sets and inventories as JSON.

Fields are stored by name, and one that has its default is left out. So a new field changes no stored file or digest.
"""

import hashlib
from collections.abc import Iterable
from typing import Any, NamedTuple

import msgspec

from ctxsim.query.lexicon.candidates import Query
from ctxsim.query.lexicon.inventory import Inventory
from ctxsim.query.lexicon.senses import Sense
from ctxsim.query.records.datasets import Dataset, GoldChange, Item, Slot, Use, Word

DATASET_FILE = "records.json"
INVENTORY_FILE = "inventory.json"


def content_id(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:20]


def _by_name(record: NamedTuple, **replaced: Any) -> dict[str, Any]:
    defaults = record._field_defaults
    fields = zip(record._fields, record, strict=True)
    return {name: value for name, value in fields if name not in defaults or value != defaults[name]} | replaced


def _array(records: Iterable[dict[str, Any]]) -> msgspec.Raw:
    """One at a time, since a corpus's uses take several times more memory as dicts than as JSON."""
    content = bytearray(b"[")
    for number, record in enumerate(records):
        content += b"," * bool(number) + msgspec.json.encode(record)
    content += b"]"
    return msgspec.Raw(content)


def encode_dataset(dataset: Dataset) -> bytes:
    texts = {text: number for number, text in enumerate(dict.fromkeys(use.text for use in dataset.uses))}
    words = {word: number for number, word in enumerate(dict.fromkeys(use.word for use in dataset.uses))}
    content = {
        "lang": dataset.lang,
        "texts": list(texts),
        "words": list(map(_by_name, words)),
        "uses": _array(_by_name(use, text=texts[use.text], word=words[use.word]) for use in dataset.uses),
        "items": [_by_name(item, slots=list(map(_by_name, item.slots))) for item in dataset.items],
    }
    optional = {
        "table": dataset.table,
        "is_ordinal": dataset.is_ordinal,
        "changes": list(map(_by_name, dataset.changes)),
        "found": dataset.found,
    }
    return msgspec.json.encode(content | {name: value for name, value in optional.items() if value})


def decode_dataset(content: bytes) -> Dataset:
    parts = msgspec.json.decode(content, type=dict[str, msgspec.Raw])
    records = map(msgspec.json.decode, msgspec.json.decode(parts.pop("uses"), type=list[msgspec.Raw]))
    stored = {name: msgspec.json.decode(part) for name, part in parts.items()}
    texts, words = stored["texts"], [Word(**word) for word in stored["words"]]
    uses = [Use(text=texts[use.pop("text")], word=words[use.pop("word")], **use) for use in records]
    items = [Item(tuple(Slot(**slot) for slot in item.pop("slots")), **item) for item in stored.pop("items")]
    changes = [GoldChange(**change) for change in stored.get("changes", ())]
    optional = {name: stored[name] for name in ("table", "is_ordinal", "found") if name in stored}
    return Dataset(stored["lang"], uses, items, changes=changes, **optional)


def encode_inventory(inventory: Inventory) -> bytes:
    numbers = {word: number for number, word in enumerate(inventory.senses)}
    content = {
        "lang": inventory.lang,
        "source": inventory.source,
        "copula": inventory.copula,
        "words": [
            {"word": _by_name(word), "k": inventory.word_depths[word], "senses": list(map(_by_name, senses))}
            for word, senses in inventory.senses.items()
        ],
        "pairs": [{"words": [numbers[word] for word in pair], "k": k} for pair, k in inventory.pair_depths.items()],
        "relations": [{"synsets": pair, "values": values} for pair, values in inventory.relations.items()],
    }
    candidates = [
        {"query": _by_name(query), "senses": list(map(_by_name, senses))}
        for query, senses in inventory.candidates.items()
    ]
    return msgspec.json.encode(content | ({"candidates": candidates} if candidates else {}))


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
