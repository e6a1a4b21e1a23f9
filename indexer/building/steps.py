"""What a plan is made from, and the steps that it consists of."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum
from typing import NamedTuple

from ctxsim.indexer.encoders.jobs import ModelRequest
from ctxsim.query.records.datasets import PairKinds
from ctxsim.query.similarity.systems.recipes import System
from ctxsim.query.store.manifest import LAYERS, ModelEntry
from ctxsim.query.store.origins import WordSearch


class Outline(NamedTuple):
    """What the plan needs to know of a data set. Only a corpus has a `search`."""

    lang: str
    kinds: PairKinds = PairKinds()
    search: WordSearch | None = None

    @property
    def has_pairs(self) -> bool:
        return any(self.kinds)


@dataclass(frozen=True)
class Survey:
    """What neither the manifest nor the options can tell. With nothing `brought`, a build is about all data sets."""

    brought: Mapping[str, Outline] = field(default_factory=dict)
    systems: Sequence[System] = ()
    stored_kinds: Mapping[str, PairKinds] = field(default_factory=dict)
    damaged_datasets: Collection[str] = ()
    reweighted_models: Collection[str] = ()
    added_measures: Collection[tuple[str, str]] = ()  # The model and the method of each.
    has_mended: bool = False  # Damaged files were found, and discarded.


class LookUp(Enum):
    """What to do about senses that the index lacks."""

    REQUIRED = "look them up, or fail"
    OPTIONAL = "look them up if there is a wordnet"
    NEVER = "go without"


class StoreDataset(NamedTuple):
    name: str
    k: int
    look_up: LookUp


class Role(Enum):
    ASKED = "its failure fails the build"
    OPTIONAL = "a system's model that may be missing"
    UPKEEP = "built before, and kept up to date"


class Needs(NamedTuple):
    """What a data set gets under a model."""

    senses: bool  # Gloss contexts are encoded.
    space: bool = False  # The model's sense space, if it has one.
    newest_space: bool = False  # In place of an earlier one that the index has.
    only_tagged: bool = False  # No gloss contexts for the papers' methods.
    keep: str = LAYERS
    allows_int8: bool = False  # A corpus that is new to the model, or is in int8 already.
    is_finished: bool = False  # The build is not about it, and need not read it while the model stays as it is.


class EncodeModel(NamedTuple):
    """The request has no `revision` where only loading the model can tell it, and then no `layers` means all."""

    request: ModelRequest
    datasets: dict[str, Needs]
    role: Role

    @property
    def name(self) -> str:
        return self.request.name


class EncodeTopics(NamedTuple):
    dataset: str
    request: ModelRequest
    role: Role


class BuildPlan(NamedTuple):
    """The steps, in their order. Models for upkeep come last. It `takes_best` where it names nothing else."""

    datasets: list[StoreDataset]
    models: list[EncodeModel]
    topics: list[EncodeTopics]
    takes_best: bool


def as_built(request: ModelRequest, model: ModelEntry) -> ModelRequest:
    return replace(request, revision=model.revision, precision=model.precision, layers=tuple(model.layers))
