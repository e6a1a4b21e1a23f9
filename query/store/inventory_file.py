"""An inventory as JSON.

Fields are stored by name, and one that has its default is left out. So a new field changes no stored file or digest.
"""

from typing import Any, NamedTuple

import msgspec

from ctxsim.query.lexicon.candidates import Query
from ctxsim.query.lexicon.inventory import Inventory
from ctxsim.query.lexicon.senses import Sense
from ctxsim.query.records.uses import Word

INVENTORY_FILE = "inventory.json"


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
