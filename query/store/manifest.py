"""What an index holds, and where it came from."""

import json
import logging
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from ctxsim.query.errors import InputError, StorageError, unknown
from ctxsim.query.store.files import digest

log = logging.getLogger(__name__)

FORMAT_VERSION = 1
# Raise this when a method's numbers change, so that the next build scores everything again.
SCORING_VERSION = 1


class DamagedManifest(StorageError):
    """The manifest cannot be trusted. A build restores it from the copy in results.duckdb."""


@dataclass
class DatasetEntry:
    id: str
    inputs_id: str
    lang: str
    items: int
    slots: int
    rated: int
    source: str
    gold_source: str | None
    senses: int
    wordnet: str | None


@dataclass
class Encoding:
    """A data set under a model. It is ready once `dataset_id` is that of the data set as it stands."""

    dataset_id: str | None = None
    senses: bool = False
    gloss_template: str | None = None
    cut_texts: int = 0
    unknown_targets: int = 0


@dataclass
class ModelEntry:
    """`earlier_ids` names the folders of its vectors in other revisions, precisions or layers."""

    revision: str
    precision: str
    layers: list[int]
    depth: int
    width: int
    left_to_right: bool
    device: str
    libraries: dict[str, str]
    datasets: dict[str, Encoding] = field(default_factory=dict)
    earlier_ids: list[str] = field(default_factory=list)

    @property
    def id(self) -> str:
        return digest(self.revision, self.precision, self.layers)


@dataclass
class SystemEntry:
    """A system to keep scored: its recipe as TOML (None for a built-in one), and the user's options."""

    recipe: str | None = None
    dev: list[str] = field(default_factory=list)
    allow_missing: bool = False


@dataclass
class Manifest:
    datasets: dict[str, DatasetEntry] = field(default_factory=dict)
    models: dict[str, ModelEntry] = field(default_factory=dict)
    methods: list[str] = field(default_factory=list)
    systems: dict[str, SystemEntry] = field(default_factory=dict)

    def dataset(self, name: str | None) -> str:
        """A data set's name, checked. None stands for the only one."""
        return _one_of("data set", name, list(self.datasets), "--dataset")

    def model(self, name: str | None, dataset: str) -> str:
        """The name of a model that is ready for the data set. None stands for the only one."""
        fix = f"These are the models built for {dataset}; add one with `ctxsim index build --model`."
        return _one_of("model", name, self.ready_models(dataset), "--model", fix)

    def model_or_first(self, name: str | None, dataset: str) -> str:
        """As model(), for a look at the data, where any model will do for a start."""
        ready = self.ready_models(dataset)
        if name is None and len(ready) > 1:
            log.warning("Showing %s. --model chooses among %s.", ready[0], ", ".join(ready))
            return ready[0]
        return self.model(name, dataset)

    def ready_models(self, dataset: str) -> list[str]:
        current = self.datasets[dataset].id
        return [n for n, model in self.models.items() if model.datasets.get(dataset, Encoding()).dataset_id == current]

    def senses(self, model: str, dataset: str) -> int:
        """The largest K that can be scored."""
        return self.datasets[dataset].senses if self.models[model].datasets[dataset].senses else 0

    def made_from(self, dataset: str, model: str) -> str:
        """Changes whenever the model's scores on the data set would."""
        return digest(SCORING_VERSION, self.datasets[dataset].id, self.models[model].id)

    def recipes(self) -> dict[str, str]:
        return {name: entry.recipe for name, entry in self.systems.items() if entry.recipe}

    def to_json(self) -> str:
        content = asdict(self)
        header = {"application": "ctxsim", "format_version": FORMAT_VERSION, "checksum": digest(content)}
        return json.dumps(header | content, indent=1)

    @classmethod
    def from_json(cls, text: str | bytes, origin: Path) -> "Manifest":
        try:
            content: dict[str, Any] = json.loads(text)
            if content.pop("application") != "ctxsim":
                raise ValueError
            check_format(content.pop("format_version"), origin)
            if content.pop("checksum") != digest(content):
                raise ValueError
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise DamagedManifest(
                f"{origin} is damaged, or not ctxsim's. Run `ctxsim index build` to mend it."
            ) from error
        return cls(
            {name: DatasetEntry(**entry) for name, entry in content["datasets"].items()},
            {
                name: ModelEntry(**entry | {"datasets": {n: Encoding(**e) for n, e in entry["datasets"].items()}})
                for name, entry in content["models"].items()
            },
            content["methods"],
            {name: SystemEntry(**entry) for name, entry in content["systems"].items()},
        )


def check_format(version: int, origin: Path) -> None:
    if version > FORMAT_VERSION:
        raise StorageError(
            f"{origin} is in index format {version}, newer than this ctxsim's format {FORMAT_VERSION}. Upgrade ctxsim."
        )


def _one_of(kind: str, name: str | None, known: list[str], flag: str, fix: str = "") -> str:
    if name is None and len(known) == 1:
        return known[0]
    if name is None:
        choice = f"Name one with {flag}: {', '.join(known)}." if known else "Add one with `ctxsim index build`."
        raise InputError(f"The index has {len(known)} {kind}s to choose from. {choice}")
    if name not in known:
        raise unknown(kind, name, known, fix)
    return name
