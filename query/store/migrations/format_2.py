"""Format 2's records, frozen. It had a JSON object for each use."""

from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from ctxsim.query.records.datasets import Dataset
from ctxsim.query.records.uses import Use, Uses, Word
from ctxsim.query.store.dataset_files import with_items
from ctxsim.query.store.manifest import Manifest
from ctxsim.query.store.migrations.format_1 import has_best

DATASET_FILE = "records.json"
RETIRED = ("ctxsim_use_places", "ctxsim_use_rows", "ctxsim_placers", "ctxsim_place_rows")


def manifest(stored: dict[str, Any]) -> Manifest:
    """`best` and `learned` were pinned only once they had been asked for, though they ran wherever they could."""
    found = msgspec.convert(stored, Manifest)
    released = {"best": "best-2", "learned": "learned-2"} if has_best(stored) or "best-2" in found.systems else {}
    return replace(found, versions=released | found.versions)


def is_dataset(folder: Path) -> bool:
    return (folder / DATASET_FILE).exists()


def dataset(folder: Path) -> Dataset:
    parts = msgspec.json.decode((folder / DATASET_FILE).read_bytes(), type=dict[str, msgspec.Raw])
    # One at a time, since a corpus's uses take several times more memory as dicts than as JSON.
    records = map(msgspec.json.decode, msgspec.json.decode(parts.pop("uses"), type=list[msgspec.Raw]))
    stored = {name: msgspec.json.decode(part) for name, part in parts.items()}
    texts, words = stored["texts"], [Word(**word) for word in stored["words"]]
    uses = [Use(text=texts[use.pop("text")], word=words[use.pop("word")], **use) for use in records]
    return with_items(Uses.of(uses), stored)
