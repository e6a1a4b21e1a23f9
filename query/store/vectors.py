"""One data set's vectors under one model, and the artefacts that are fitted to a model's vectors."""

from functools import partial
from pathlib import Path

import numpy as np

from ctxsim.query.errors import InputError
from ctxsim.query.records.caching import cached_property
from ctxsim.query.records.datasets import Dataset
from ctxsim.query.records.targets import Targets
from ctxsim.query.store.files import digest, require_intact, sealed_folder
from ctxsim.query.store.layout import Layout
from ctxsim.query.store.manifest import ModelEntry
from ctxsim.query.store.shards import ShardSet, load_array, rows_per_read
from ctxsim.query.store.use_index import read_faiss, write_faiss, write_use_index
from ctxsim.query.vectors.projection import EMBEDDING_SCALE
from ctxsim.query.vectors.search import SenseIndex
from ctxsim.query.vectors.sources import embeddings_from_layers, gloss_projection
from ctxsim.query.vectors.space import SenseSpace, unpacked_space
from ctxsim.query.wordnet.inventory import FirstSenses
from ctxsim.query.wordnet.senses import SenseList

ROWS_PER_READ = 8192
SPACE_FILE = "space.npz"


def save_statistics(folder: Path, statistics: np.ndarray) -> None:
    with sealed_folder(folder) as scratch:
        np.save(scratch / "statistics.npy", statistics)


def save_space(folder: Path, space: SenseSpace) -> None:
    with sealed_folder(folder) as scratch:
        (scratch / SPACE_FILE).write_bytes(space.content)


def load_space(folder: Path) -> SenseSpace:
    require_intact(folder)
    return unpacked_space((folder / SPACE_FILE).read_bytes())


def sense_index_name(first_senses: FirstSenses) -> str:
    """A digest of the gloss contexts in it, so data sets with the same words share one."""
    return digest(first_senses.copula, [(sense.lemma, sense.definition) for sense in first_senses.rows])


def layer_position(layers: list[int], layer: int) -> int:
    if layer not in layers:
        stored = ", ".join(map(str, layers))
        raise InputError(f"Layer {layer} of this model is not in the index, which has {stored}. Choose among them.")
    return layers.index(layer)


def without_layers(dataset: str) -> InputError:
    return InputError(
        f"{dataset} was built with --keep embeddings, and has no layers. Leave out --layer and --glosses, "
        "or build it again with --keep layers."
    )


class StoredVectors:
    """The VectorSource of an index."""

    def __init__(
        self,
        layout: Layout,
        model: ModelEntry,
        name: str,
        dataset: Dataset,
        first_senses: FirstSenses | None,
        candidates: SenseList | None,
    ) -> None:
        self.layout, self.model, self.dataset = layout, model, dataset
        self.first_senses, self.candidates, self.marks_targets = first_senses, candidates, bool(model.marks)
        self.lang = dataset.lang
        self.layers, self._name, build_state = model.layers, name, model.datasets[name]
        self.embedding_shards = layout.embedding_shards(model, name, dataset.lang)
        self._sense_index, self.space_name = build_state.sense_index, build_state.space
        self.pools_glosses, self.in_int8 = build_state.pools_glosses, build_state.in_int8
        self._use_index = layout.use_index(model, build_state.use_index) if build_state.use_index else None

    @cached_property
    def space(self) -> SenseSpace | None:
        return load_space(self.layout.spaces / self.space_name) if self.space_name else None

    @property
    def use_shards(self) -> Path:
        return self.embedding_shards or self.layout.use_shards(self.model.id, self.in_int8)

    @property
    def candidate_shards(self) -> Path:
        if self.pools_glosses and self.space:
            return self.layout.pooled_gloss_shards(self.model, self.space.about.layers, self.lang, self.in_int8)
        return self.layout.gloss_shards(self.model.id)

    @property
    def embedding_width(self) -> int:
        return self.space.use_map[1].shape[1] if self.space else self.model.width

    @property
    def embeddings_per_read(self) -> int:
        return rows_per_read(self.embedding_width if self.embedding_shards else self.model.width)

    @cached_property
    def _uses(self) -> tuple[ShardSet, np.ndarray]:
        shards = ShardSet(self.use_shards)
        return shards, shards.locate(self.dataset.targets())

    @cached_property
    def _glosses(self) -> tuple[ShardSet, np.ndarray, np.ndarray]:
        return self._located(self.first_senses, self.layout.gloss_shards(self.model.id))

    @cached_property
    def _candidates(self) -> tuple[ShardSet, np.ndarray, np.ndarray]:
        return self._located(self.candidates, self.candidate_shards)

    def _located(self, senses: SenseList | None, folder: Path) -> tuple[ShardSet, np.ndarray, np.ndarray]:
        assert senses
        shards = ShardSet(folder)
        words, definitions = senses.gloss_targets(self.model.left_to_right)
        return shards, shards.locate(Targets.of(words)), shards.locate(Targets.of(definitions))

    @property
    def _statistics_folder(self) -> Path:
        return self.layout.statistics(self.model, self.model.statistics[self.dataset.lang])

    @property
    def _sense_folder(self) -> Path:
        assert self._sense_index
        return self.layout.sense_index(self.model, self._sense_index)

    @cached_property
    def _checked_sense_folder(self) -> Path:
        require_intact(self._sense_folder)
        return self._sense_folder

    @cached_property
    def _statistics(self) -> np.ndarray:
        require_intact(self._statistics_folder)
        return np.array(load_array(self._statistics_folder / "statistics.npy"))

    def _position(self, layer: int) -> int:
        return layer_position(self.layers, layer)

    def embeddings(self, rows: np.ndarray) -> np.ndarray:
        if not self.embedding_shards:
            return embeddings_from_layers(self, rows)
        shards, positions = self._uses
        return shards.read(positions[rows], 0, self.embedding_width) / np.float32(EMBEDDING_SCALE)

    def uses(self, layer: int, rows: slice | np.ndarray) -> np.ndarray:
        if self.embedding_shards:
            raise without_layers(self._name)
        shards, positions = self._uses
        return shards.read(positions[rows], self._position(layer), self.model.width)

    def glosses(self, layer: int, rows: slice | np.ndarray) -> np.ndarray:
        shards, positions, _ = self._glosses
        return shards.read(positions[rows], self._position(layer), self.model.width)

    def definitions(self, layer: int, rows: slice | np.ndarray) -> np.ndarray:
        shards, _, positions = self._glosses
        return shards.read(positions[rows], self._position(layer), self.model.width)

    def pooled_glosses(self, rows: slice | np.ndarray) -> np.ndarray:
        shards, *parts = self._candidates

        def read(layer_position: int) -> np.ndarray:
            return np.stack([shards.read(positions[rows], layer_position, self.model.width) for positions in parts])

        if self.pools_glosses:
            return read(0) / np.float32(EMBEDDING_SCALE)
        projection = gloss_projection(self)
        return projection.embed(read(self._position(layer)) for layer in projection.layers)

    def statistics(self, layer: int) -> np.ndarray:
        return self._statistics[:, self._position(layer)]

    def sense_index(self, layer: int) -> SenseIndex:
        self._position(layer)
        return SenseIndex(read_faiss(self._checked_sense_folder / f"layer-{layer}.faiss"))

    def ensure_sense_index(self) -> None:
        if self._sense_folder.exists():
            return
        with sealed_folder(self._sense_folder) as scratch:
            for layer in self.layers:
                write_faiss(scratch / f"layer-{layer}.faiss", SenseIndex.of(self.glosses(layer, slice(None))).index)

    def ensure_use_index(self) -> None:
        if self._use_index and not self._use_index.exists():
            write_use_index(
                self._use_index, len(self.dataset.uses), self.model.width, partial(self.uses, self.layers[-1])
            )

    def shard_rows(self, rows: slice | np.ndarray) -> np.ndarray:
        """The ROW of some uses, which says whether the text was `cut` and whether the tokens are all `unknown`."""
        shards, positions = self._uses
        return shards.rows[positions[rows]]

    def require_complete(self, with_uses: bool = True) -> None:
        """Raises a StorageError that names the first thing missing."""
        if with_uses:
            self.shard_rows(slice(0))
        require_intact(self._statistics_folder, thorough=False)
        if self.first_senses:
            self.glosses(self.layers[0], slice(0))
            require_intact(self._sense_folder, thorough=False)
        if self._use_index:
            require_intact(self._use_index, thorough=False)
        if self.space_name:
            require_intact(self.layout.spaces / self.space_name, thorough=False)
        if self.candidates:
            self.pooled_glosses(slice(0))
