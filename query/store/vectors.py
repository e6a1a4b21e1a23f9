"""One data set's vectors under one model."""

from functools import cached_property

import numpy as np

from ctxsim.query.errors import InputError
from ctxsim.query.records import Dataset
from ctxsim.query.store.files import require_intact, sealed_folder
from ctxsim.query.store.layout import Layout
from ctxsim.query.store.manifest import ModelEntry
from ctxsim.query.store.sense_index import SenseIndex
from ctxsim.query.store.shards import ShardSet, load_array

# A dimension that barely varies would otherwise be blown up to noise.
LEAST_DEVIATION_SHARE = 0.05
ROWS_PER_READ = 8192


def save_statistics(layout: Layout, model: ModelEntry, lang: str, reference: np.ndarray) -> None:
    """Store the mean and deviation of each dimension of `reference`, which is (layers, rows, width)."""
    reference = reference.astype(np.float32)
    deviations = reference.std(axis=1)
    floor = LEAST_DEVIATION_SHARE * np.median(deviations, axis=1, keepdims=True) + 1e-12
    with sealed_folder(layout.statistics(model, lang)) as scratch:
        np.save(scratch / "statistics.npy", np.stack([reference.mean(axis=1), np.maximum(deviations, floor)]))


class Vectors:
    """Rows follow Dataset.occurrences() and Lexicon.rows()."""

    def __init__(self, layout: Layout, model: ModelEntry, dataset: Dataset, dataset_id: str) -> None:
        self.layout, self.model, self.dataset = layout, model, dataset
        self._sense_folder = layout.sense_indexes(model, dataset_id)
        self._sense_folder_checked = False

    @cached_property
    def _occurrences(self) -> tuple[ShardSet, np.ndarray]:
        shards = ShardSet(self.layout.occurrences(self.model))
        return shards, shards.locate(self.dataset.targets())

    @cached_property
    def _glosses(self) -> tuple[ShardSet, np.ndarray, np.ndarray]:
        assert self.dataset.lexicon
        shards = ShardSet(self.layout.glosses(self.model))
        words, definitions = self.dataset.lexicon.gloss_targets(self.model.left_to_right)
        return shards, shards.locate(words), shards.locate(definitions)

    @cached_property
    def _statistics(self) -> np.ndarray:
        folder = self.layout.statistics(self.model, self.dataset.lang)
        require_intact(folder)
        return np.array(load_array(folder / "statistics.npy"))

    def _position(self, layer: int) -> int:
        if layer not in self.model.layers:
            stored = ", ".join(map(str, self.model.layers))
            raise InputError(f"Layer {layer} of this model is not in the index, which has {stored}. Choose among them.")
        return self.model.layers.index(layer)

    def occurrences(self, layer: int, rows: slice | np.ndarray) -> np.ndarray:
        shards, positions = self._occurrences
        return shards.read(positions[rows], self._position(layer), self.model.width)

    def glosses(self, layer: int, rows: slice | np.ndarray) -> np.ndarray:
        """The word's vector in each gloss context."""
        shards, positions, _ = self._glosses
        return shards.read(positions[rows], self._position(layer), self.model.width)

    def definitions(self, layer: int, rows: slice | np.ndarray) -> np.ndarray:
        """The mean vector of the definition in each gloss context."""
        shards, _, positions = self._glosses
        return shards.read(positions[rows], self._position(layer), self.model.width)

    def standardise(self, layer: int, vectors: np.ndarray) -> np.ndarray:
        means, deviations = self._statistics[:, self._position(layer)]
        return (vectors - means) / deviations

    def sense_index(self, layer: int) -> SenseIndex:
        self._position(layer)
        if not self._sense_folder_checked:
            require_intact(self._sense_folder)
            self._sense_folder_checked = True
        return SenseIndex.open(self._sense_folder, layer)

    def ensure_sense_indexes(self) -> None:
        if not self._sense_folder.exists():
            with sealed_folder(self._sense_folder) as scratch:
                for layer in self.model.layers:
                    SenseIndex.of(self.glosses(layer, slice(None))).save(scratch, layer)
