"""Where things lie in an index. Folders are named by digest, so no user's text becomes a path."""

import os
from dataclasses import dataclass
from pathlib import Path

from ctxsim.query.store.files import SCRATCH_PREFIX, digest, sealed_children
from ctxsim.query.store.manifest import EMBEDDINGS, ModelEntry, TopicState

DEFAULT_INDEX = "ctxsim-index"
# Begins the name of a folder that lies among shards of embeddings, and says where each word's are.
WORDS_PREFIX = "words-"


@dataclass(frozen=True)
class Layout:
    """A copy that was migrated to be read takes its vectors from the `original`, and writes nothing there."""

    root: Path
    original: Path | None = None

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

    @property
    def database_lock(self) -> Path:
        return self.root / ".ctxsim-lock-database"

    @property
    def datasets(self) -> Path:
        return self.root / "datasets"

    @property
    def inventories(self) -> Path:
        return self.root / "inventories"

    @property
    def spaces(self) -> Path:
        return self.root / "spaces"

    def labels(self, dataset: str) -> Path:
        return self.root / "labels" / f"{digest(dataset)}.json.gz"

    def model(self, model_id: str) -> Path:
        return (self.original or self.root) / "models" / model_id

    def use_shards(self, model_id: str, in_int8: bool = False) -> Path:
        return self.model(model_id) / ("occurrences-int8" if in_int8 else "occurrences")

    def embedding_folder(self, model: ModelEntry, dataset: str, lang: str) -> Path:
        """Embeddings that were encoded and those that were computed from layers differ a little, so they lie apart."""
        build_state = model.datasets[dataset]
        keep = [] if build_state.keep == EMBEDDINGS else [build_state.keep]
        int8 = ["int8"] * build_state.in_int8
        name = digest(model.id, dataset, build_state.space, model.statistics.get(lang), *keep, *int8)
        return self.root / "models" / model.id / f"{EMBEDDINGS}-{name}"

    def embedding_shards(self, model: ModelEntry, dataset: str, lang: str) -> Path | None:
        """The same, where a data set's uses are encoded into it. None for one that keeps its layers."""
        build_state = model.datasets.get(dataset)
        return self.embedding_folder(model, dataset, lang) if build_state and build_state.keep == EMBEDDINGS else None

    def all_embedding_folders(self) -> list[Path]:
        return sorted(self.root.glob(f"models/[!.]*/{EMBEDDINGS}-*"))

    def gloss_shards(self, model_id: str) -> Path:
        return self.model(model_id) / "glosses"

    def pooled_gloss_shards(self, model: ModelEntry, layers: list[int], lang: str, in_int8: bool) -> Path:
        return self.model(model.id) / f"glosses-{digest(layers, model.statistics[lang], in_int8)}"

    def all_gloss_folders(self, model_id: str) -> list[Path]:
        return sorted(self.model(model_id).glob("glosses*"))

    def topic_shards(self, state: TopicState, dataset: str) -> Path:
        return self.model(state.id) / f"topics-{digest(dataset)}"

    def all_topic_folders(self, dataset: str) -> list[Path]:
        return sorted(self.root.glob(f"models/[!.]*/topics-{digest(dataset)}"))

    def sense_index(self, model: ModelEntry, name: str) -> Path:
        return self.model(model.id) / "senses" / name

    def use_index(self, model: ModelEntry, name: str) -> Path:
        return self.model(model.id) / "uses" / name

    def statistics(self, model: ModelEntry, name: str) -> Path:
        return self.model(model.id) / "statistics" / name

    def holds_an_index(self) -> bool:
        return self.manifest.is_file() or self.database.is_file()

    def sealed_folders(self) -> list[Path]:
        parents = [self.datasets, self.inventories, self.spaces, *sorted(self.root.glob("models/[!.]*/[!.]*"))]
        return [folder for parent in parents for folder in sealed_children(parent)]

    def derived_folders(self) -> list[Path]:
        """Those that are made again without a model, and are deleted once nothing refers to them."""
        indexes = (folder for kind in ("senses", "uses") for folder in self.root.glob(f"models/[!.]*/{kind}"))
        parents = [self.datasets, self.inventories, self.spaces, *indexes]
        return [folder for parent in parents for folder in sealed_children(parent)]

    def removable_paths(self) -> list[Path]:
        """All that a removal may delete: the sealed folders, then models' whole ones, and labels."""
        return [*self.sealed_folders(), *sealed_children(self.root / "models"), *self.root.glob("labels/*")]

    def leftovers(self) -> list[Path]:
        """The scratch files of writers that were killed."""
        locations = ("", "datasets/", "inventories/", "spaces/", "labels/", "models/", "models/*/", "models/*/*/")
        return [path for location in locations for path in self.root.glob(f"{location}{SCRATCH_PREFIX}*")]
