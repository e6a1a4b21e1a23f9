"""Format 2's records, frozen. It had a JSON object for each use."""

from pathlib import Path

import msgspec

from ctxsim.query.records.datasets import Dataset
from ctxsim.query.records.uses import Use, Uses, Word
from ctxsim.query.store.dataset_files import with_items

DATASET_FILE = "records.json"
RETIRED = ("ctxsim_use_places", "ctxsim_use_rows", "ctxsim_placers", "ctxsim_place_rows")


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
