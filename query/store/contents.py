"""An index's data sets, senses and vectors, as one manifest describes them."""

import dataclasses
import hashlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from ctxsim.query.errors import StorageError
from ctxsim.query.records.datasets import Dataset
from ctxsim.query.records.targets import Targets
from ctxsim.query.store import record_files
from ctxsim.query.store.files import digest, require_intact, sealed_folder
from ctxsim.query.store.layout import WORDS_PREFIX, Layout
from ctxsim.query.store.manifest import LAYERS, DatasetEntry, Manifest
from ctxsim.query.store.manifest_file import write_manifest
from ctxsim.query.store.migrations import format_1, format_2
from ctxsim.query.store.origins import Reading
from ctxsim.query.store.shards import ShardSet
from ctxsim.query.store.vectors import StoredVectors
from ctxsim.query.vectors.topics import ShortUses, Topics
from ctxsim.query.wordnet.inventory import FirstSenses, Inventory
from ctxsim.query.wordnet.senses import SenseList

# Gives the name and the content of each file of a folder.
Files = Callable[[], Iterable[tuple[str, bytes]]]


def _content_id(files: Files) -> str:
    content = hashlib.sha256()
    for _, part in files():
        content.update(part)
    return content.hexdigest()[:20]


@dataclass(frozen=True)
class Contents:
    """The `with_` methods give changed contents in memory. Nothing reaches the disk until they are saved."""

    layout: Layout
    manifest: Manifest
    # Both are keyed by digest, so all versions of the contents can share them.
    _loaded: dict[object, Any] = field(default_factory=dict)
    _unsaved: dict[Path, Files] = field(default_factory=dict)

    def dataset(self, name: str) -> Dataset:
        folder = self.dataset_folder(name)
        if folder not in self._loaded:
            require_intact(folder)
            if format_1.is_dataset(folder):
                self._loaded[folder] = format_1.dataset(folder)
            elif format_2.is_dataset(folder):
                self._loaded[folder] = format_2.dataset(folder)
            else:
                self._loaded[folder] = record_files.read_dataset(folder)
        return self._loaded[folder]

    def dataset_folder(self, name: str) -> Path:
        return self.layout.datasets / self.manifest.datasets[name].records

    def dataset_folders(self, name: str) -> list[Path]:
        """Its own, and perhaps that of a corpus as it was found."""
        entry = self.manifest.datasets[name]
        return [self.layout.datasets / records for records in (entry.records, entry.reading.unsettled) if records]

    def inventory(self, name: str) -> Inventory:
        folder = self.inventory_folder(name)
        if (name, folder) not in self._loaded:
            require_intact(folder)
            if format_1.is_dataset(folder):
                inventory = format_1.inventory(folder)
            else:
                inventory = record_files.decode_inventory((folder / record_files.INVENTORY_FILE).read_bytes())
            self._loaded[name, folder] = inventory
        return self._loaded[name, folder]

    def inventory_folder(self, name: str) -> Path:
        parent = self.layout.datasets if format_1.is_inventory(name) else self.layout.inventories
        return parent / self.manifest.inventories[name]

    def first_senses(self, dataset: str) -> FirstSenses | None:
        entry = self.manifest.datasets[dataset]
        if entry.inventory is None:
            return None
        key = entry.records, self.manifest.inventories[entry.inventory], entry.k
        if key not in self._loaded:
            self._loaded[key] = self.inventory(entry.inventory).first_senses(self.dataset(dataset), entry.k)
        return self._loaded[key]

    def candidates(self, dataset: str, inventory: str | None = None) -> SenseList | None:
        """From its own inventory or another. None unless all of the data set's words have been looked up in full."""
        entry = self.manifest.datasets[dataset]
        inventory = inventory or entry.inventory
        if inventory is None or not self.inventory(inventory).candidates:
            return None
        key = entry.records, self.manifest.inventories[inventory]
        if key not in self._loaded:
            self._loaded[key] = self.inventory(inventory).candidate_list(self.dataset(dataset))
        return self._loaded[key]

    def vectors(self, dataset: str, model: str) -> StoredVectors:
        entry = self.manifest.models[model]
        build_state = entry.datasets[dataset]
        # The papers' glosses are compared layer by layer, so without layers they are not encoded.
        first_senses = self.first_senses(dataset) if build_state.has_glosses and build_state.keep == LAYERS else None
        candidates = self.candidates(dataset, build_state.inventory) if build_state.has_candidates else None
        return StoredVectors(self.layout, entry, dataset, self.dataset(dataset), first_senses, candidates)

    def short_uses(self, dataset: str, tagger: str) -> ShortUses | None:
        """None if it has none."""
        candidates = self.vectors(dataset, tagger).candidates
        found = ShortUses(self.dataset(dataset), candidates) if candidates else None
        return found if found and found.weights.any() else None

    def topics(self, dataset: str, tagger: str, model: str) -> Topics | None:
        """Under one of Manifest.topic_models."""
        state, short_uses = self.manifest.topics[dataset][model], self.short_uses(dataset, tagger)
        shards = ShardSet(self.layout.topic_shards(state, dataset))
        if not short_uses:
            return None
        return Topics(short_uses, lambda texts: shards.read(shards.locate(Targets.of(texts)), 0, state.width))

    def embedding_shards(self, dataset: str, model: str) -> Path | None:
        return self.layout.embedding_shards(self.manifest.models[model], dataset, self.manifest.datasets[dataset].lang)

    def embedding_folders(self) -> list[Path]:
        """The embedding_shards of every data set, under each model that has any."""
        built = product(self.manifest.datasets, self.manifest.models)
        return [folder for dataset, model in built if (folder := self.embedding_shards(dataset, model))]

    def words_folder(self, dataset: str, model: str) -> Path:
        """Where OrderedEmbeddings finds a data set's under a model."""
        manifest = self.manifest
        folder = self.layout.embedding_folder(manifest.models[model], dataset, manifest.datasets[dataset].lang)
        return folder / (WORDS_PREFIX + manifest.made_from(dataset, model))

    def has_same_pairs(self, dataset: str, earlier: Manifest) -> bool:
        """Whether scores that were given to a data set as an earlier manifest had it still hold."""
        if dataset not in earlier.datasets:
            return False
        if self.manifest.datasets[dataset].inputs_id == earlier.datasets[dataset].inputs_id:
            return True
        try:
            return self.dataset(dataset).compares_the_same(self.with_manifest(earlier).dataset(dataset))
        except StorageError:
            return False

    def with_manifest(self, manifest: Manifest) -> "Contents":
        return dataclasses.replace(self, manifest=manifest)

    def with_entry(self, name: str, entry: DatasetEntry) -> "Contents":
        return self.with_manifest(replace(self.manifest, datasets=self.manifest.datasets | {name: entry}))

    def with_inventory(self, name: str, inventory: Inventory) -> "Contents":
        files = partial(record_files.inventory_files, inventory)
        folder = self.layout.inventories / _content_id(files)
        self._loaded[name, folder], self._unsaved[folder] = inventory, files
        return self.with_manifest(replace(self.manifest, inventories=self.manifest.inventories | {name: folder.name}))

    def with_dataset(
        self, name: str, dataset: Dataset, source: str, reading: Reading, k: int = 0, inventory: str | None = None
    ) -> "Contents":
        """`inventory` must cover the data set's words to `k` senses."""
        files = partial(record_files.dataset_files, dataset)
        folder = self.layout.datasets / _content_id(files)
        self._loaded[folder], self._unsaved[folder] = dataset, files
        earlier = self.manifest.datasets.get(name)
        if earlier and (earlier.records, earlier.k, earlier.inventory) == (folder.name, k, inventory):
            return self.with_entry(name, replace(earlier, source=source, reading=reading))
        if earlier and earlier.records != folder.name:
            self._unload(earlier.records)
        entry = DatasetEntry(
            id=digest(folder.name, k, inventory),
            records=folder.name,
            inputs_id=record_files.inputs_id(dataset),
            lang=dataset.lang,
            uses=len(dataset.uses),
            items=len(dataset.items),
            slots=dataset.slots_per_item,
            rated=sum(any(slot.gold is not None for slot in item.slots) for item in dataset.items),
            source=source,
            reading=reading,
            k=k,
            inventory=inventory,
            wordnet=self.inventory(inventory).source if inventory else None,
        )
        return self.with_entry(name, entry)

    def _unload(self, records: str) -> None:
        """A corpus is large, and one that is superseded can be read again from its folder."""
        if (folder := self.layout.datasets / records) not in self._unsaved:
            for key in [key for key in self._loaded if key == folder or (isinstance(key, tuple) and records in key)]:
                del self._loaded[key]

    def has_records(self, name: str) -> bool:
        """False where the data set's own folder, or that of one of its inventories, is lost."""
        folders = [*self.dataset_folders(name), *map(self.inventory_folder, self.manifest.inventories_of(name))]
        return all(folder in self._unsaved or folder.exists() for folder in folders)

    def record_folders(self) -> list[Path]:
        manifest = self.manifest
        datasets = [folder for name in manifest.datasets for folder in self.dataset_folders(name)]
        return [*datasets, *map(self.inventory_folder, manifest.inventories)]

    def derived_folders(self) -> set[Path]:
        """Those of Layout.derived_folders that it refers to."""
        folders = set(self.record_folders())
        for model in self.manifest.models.values():
            names = filter(None, (build_state.sense_index for build_state in model.datasets.values()))
            folders.update(self.layout.sense_index(model, name) for name in names)
            names = filter(None, (build_state.use_index for build_state in model.datasets.values()))
            folders.update(self.layout.use_index(model, name) for name in names)
            spaces = {model.space, *(build_state.space for build_state in model.datasets.values())}
            folders.update(self.layout.spaces / name for name in spaces if name)
        return folders

    def save_records(self) -> None:
        for folder in self.record_folders():
            if folder in self._unsaved and not folder.exists():
                with sealed_folder(folder) as scratch:
                    for name, content in self._unsaved[folder]():
                        (scratch / name).write_bytes(content)
            self._unsaved.pop(folder, None)

    def save(self) -> None:
        if not self.layout.holds_an_index():
            write_manifest(self.layout, Manifest())  # First, so that a kill leaves a folder that is known to be ours.
        self.save_records()
        write_manifest(self.layout, self.manifest)
