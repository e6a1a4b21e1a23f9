"""An index's data sets and vectors, as one manifest describes them."""

from ctxsim.query.records import Dataset
from ctxsim.query.store.datasets import load_dataset
from ctxsim.query.store.layout import Layout
from ctxsim.query.store.manifest import Manifest
from ctxsim.query.store.vectors import Vectors


class Contents:
    def __init__(self, layout: Layout, manifest: Manifest) -> None:
        self.layout, self.manifest = layout, manifest
        self._datasets: dict[tuple[str, str], Dataset] = {}

    def dataset(self, name: str) -> Dataset:
        entry = self.manifest.datasets[name]
        if (name, entry.id) not in self._datasets:
            self._datasets[name, entry.id] = load_dataset(self.layout, name, entry)
        return self._datasets[name, entry.id]

    def vectors(self, dataset: str, model: str) -> Vectors:
        entry = self.manifest.datasets[dataset]
        return Vectors(self.layout, self.manifest.models[model], self.dataset(dataset), entry.id)
