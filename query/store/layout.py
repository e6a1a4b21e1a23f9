"""Where things lie in an index. Folders are named by digest, so no user's text becomes a path."""

import os
from dataclasses import dataclass
from pathlib import Path

from ctxsim.query.errors import StorageError
from ctxsim.query.store.files import atomic_file, sealed_children
from ctxsim.query.store.manifest import Manifest, ModelEntry

DEFAULT_INDEX = "ctxsim-index"


@dataclass(frozen=True)
class Layout:
    root: Path

    @classmethod
    def at(cls, path: str | os.PathLike[str] | None) -> "Layout":
        return cls(Path(path or os.environ.get("CTXSIM_INDEX") or DEFAULT_INDEX).expanduser().absolute())

    @property
    def manifest(self) -> Path:
        return self.root / "manifest.json"

    @property
    def database(self) -> Path:
        return self.root / "results.duckdb"

    @property
    def lock(self) -> Path:
        return self.root / ".ctxsim-lock"

    def dataset(self, dataset_id: str) -> Path:
        return self.root / "datasets" / dataset_id

    def model_folder(self, model_id: str) -> Path:
        return self.root / "models" / model_id

    def model(self, model: ModelEntry) -> Path:
        return self.model_folder(model.id)

    def occurrences(self, model: ModelEntry) -> Path:
        return self.model(model) / "occurrences"

    def glosses(self, model: ModelEntry) -> Path:
        return self.model(model) / "glosses"

    def sense_indexes(self, model: ModelEntry, dataset_id: str) -> Path:
        return self.model(model) / "senses" / dataset_id

    def statistics(self, model: ModelEntry, lang: str) -> Path:
        return self.model(model) / "statistics" / lang

    def sealed_folders(self) -> list[Path]:
        parents = [self.root / "datasets", *sorted(self.root.glob("models/[!.]*/[!.]*"))]
        return [folder for parent in parents for folder in sealed_children(parent)]

    def read_manifest(self) -> Manifest:
        if not self.manifest.is_file() and not self.database.is_file():
            raise StorageError(f"There is no index at {self.root}. Run `ctxsim index build`, or name one with --index.")
        return Manifest.from_json(self.manifest.read_bytes() if self.manifest.is_file() else b"", self.manifest)

    def write_manifest(self, manifest: Manifest) -> None:
        text = manifest.to_json()
        if not self.manifest.is_file() or self.manifest.read_bytes() != text.encode():
            with atomic_file(self.manifest) as scratch:
                scratch.write_bytes(text.encode())
