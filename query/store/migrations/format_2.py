"""Format 2's records, frozen. It had a JSON object for each use."""

from dataclasses import replace
from pathlib import Path

import msgspec
import numpy as np

from ctxsim.query.records.datasets import SAMPLED_USE, Dataset
from ctxsim.query.records.uses import Use, Uses, Word
from ctxsim.query.store.record_files import with_items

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
    return _with_weights(with_items(Uses.of(uses), stored))


def _with_weights(dataset: Dataset) -> Dataset:
    """A sample was stratified, and its weights were not stored. So its uses stand for nothing in a share or a test."""
    lemmas, of_uses = dataset.uses.lemmas()
    is_sampled = np.array([dataset.found.get(lemma, 0) for lemma in lemmas]) > np.bincount(of_uses)
    sampled = np.zeros(is_sampled[of_uses].sum(), SAMPLED_USE)
    sampled["use"] = np.flatnonzero(is_sampled[of_uses])
    return replace(dataset, sampled=sampled)
