"""The texts that `best` and the shipped sense spaces were fitted to, as digests. A score on them is in-sample."""

import functools
import hashlib
from collections.abc import Iterable
from importlib.resources import files

import numpy as np

from ctxsim.query.records.datasets import Dataset
from ctxsim.query.similarity.metrics import Overlap
from ctxsim.query.similarity.systems.recipes import Recipe, models_in_space
from ctxsim.query.store.manifest import DatasetEntry

# `python -m benchmarks.seen` writes it. It has an array for each fitted part.
FILE = "seen.npz"
SPACES, BEST = "spaces", "best"


def text_digests(texts: Iterable[str]) -> np.ndarray:
    """Blind to case, spacing and punctuation, in which the copies of a data set differ."""
    letters = ("".join(filter(str.isalnum, text.casefold())) for text in texts)
    return np.frombuffer(b"".join(hashlib.blake2b(text.encode(), digest_size=8).digest() for text in letters), "<u8")


@functools.cache
def _seen(part: str) -> np.ndarray:
    with files(__package__).joinpath(FILE).open("rb") as file:
        return np.load(file)[part]


def fitted_parts(recipe: Recipe, has_constants_of_best: bool = False) -> list[str]:
    return [SPACES] * bool(models_in_space(recipe)) + [BEST] * has_constants_of_best


def seen_items(dataset: Dataset, parts: list[str]) -> Overlap:
    """The items with a text that any of these parts was fitted to."""
    if not parts:
        return Overlap()
    is_seen_text = np.isin(text_digests(dataset.uses.texts), np.concatenate(list(map(_seen, parts))))
    is_seen = is_seen_text[dataset.uses.rows["text"]][dataset.sides()].reshape(len(dataset.items), -1).any(axis=1)
    return Overlap(int(is_seen.sum()), int((is_seen & np.isfinite(dataset.gold()).any(axis=1)).sum()))


def seen_note(seen: Overlap, entry: DatasetEntry) -> str:
    return f"{seen.items} of its {entry.items} items have a text that ctxsim's constants or sense spaces were fitted to"
