"""What a build will do: a pure function of the manifest, the request and what was found on disk."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from enum import Enum
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from ctxsim.indexer.building.request import Request, name_here
from ctxsim.indexer.building.space_plan import is_only_tagged, wanting_space
from ctxsim.indexer.models.framing import usual_marks
from ctxsim.indexer.models.jobs import ModelFacts
from ctxsim.query.api.errors import InputError
from ctxsim.query.scoring.names import DEFAULT_K, is_method, needs_wordnet
from ctxsim.query.store.manifest import EMBEDDINGS, LAYERS, Manifest, ModelEntry
from ctxsim.query.systems.recipes import (
    Mix,
    Recipe,
    built_in_system,
    largest_k,
    methods_of,
    models_of,
    space_versions,
    usual_tagger,
)


@dataclass(frozen=True)
class Survey:
    """What the manifest cannot tell."""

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


class EncodeModel(NamedTuple):
    """`glosses` has its data sets, and whether each needs gloss contexts too.

    `spaces` has those that get its sense space, if it has one, and in which versions.
    Those that are `only_tagged` need no gloss contexts for the papers' methods, and the `embedded` no layers.
    `settled` are those that this build is not about, and that it need not read while the model stays as it is.
    `revision` is None where only loading the model can tell it, and then `layers` of None are all of them.
    """

    name: str
    glosses: dict[str, bool]
    revision: str | None
    precision: str
    layers: tuple[int, ...] | None
    role: Role
    spaces: Mapping[str, list[int]] = {}
    marks: str = ""
    prefix: str = ""
    embedded: frozenset[str] = frozenset()
    settled: frozenset[str] = frozenset()
    only_tagged: frozenset[str] = frozenset()


class BuildPlan(NamedTuple):
    """The steps, in their order. Models for upkeep come last."""

    datasets: list[StoreDataset]
    models: list[EncodeModel]


def plan_build(manifest: Manifest, request: Request, survey: Survey) -> BuildPlan:
    """Raises an InputError for a request that cannot be met."""
    languages = request.languages or {name: entry.lang for name, entry in manifest.datasets.items()}
    for system in request.systems:
        if not any(map(system.recipe, languages.values())):
            raise InputError(f"{system.name} is for {', '.join(system.recipes)} only. Check --lang, or choose another.")
    if request.keep == EMBEDDINGS and (paired := [name for name in languages if name in request.paired]):
        raise InputError(
            f"{paired[0]} has pairs, which are scored by layer. --keep embeddings is for a corpus or a table of "
            "single uses: give only those."
        )
    asked = {name: _asked_models(manifest, request, name, lang) for name, lang in languages.items()}
    datasets = [_store(manifest, request, name, lang, any(asked[name].values())) for name, lang in languages.items()]
    datasets += [
        StoreDataset(name, manifest.datasets[name].k, LookUp.OPTIONAL)
        for name in survey.damaged_datasets
        if name not in languages
    ]
    asked_models = dict.fromkeys(model for models in asked.values() for model in models)
    models = []
    for model in asked_models | dict.fromkeys(manifest.models):
        glosses = _built_before(manifest, model)
        for name in (name for name in asked if model in asked[name]):
            glosses[name] = glosses.get(name, False) or asked[name][model]
        if glosses:
            step = _encode(manifest, request, survey, model, glosses, model in asked_models)
            asking = {name: languages[name] for name in asked if model in asked[name]}
            spaces = wanting_space(manifest, request, model, asking)
            marks, prefix = _framing(manifest, request, model)
            embedded = frozenset(
                name for name in glosses if _keep(manifest, request, model, name, name in asking) == EMBEDDINGS
            )
            is_sound = not (survey.has_mended or survey.damaged_datasets)
            settled = frozenset(
                name for name in glosses.keys() - languages.keys() if is_sound and model in manifest.ready_models(name)
            )
            only_tagged = frozenset(one for one in glosses if is_only_tagged(manifest, request, model, one, asking))
            step = step._replace(spaces=spaces, marks=marks, prefix=prefix, embedded=embedded)
            models.append(step._replace(settled=settled, only_tagged=only_tagged))
    return BuildPlan(datasets, models)


def model_entry(step: EncodeModel, known: ModelEntry | None, facts: ModelFacts | None) -> ModelEntry:
    """The model that a step builds. `facts` are None for one that was not loaded. Other vectors start a new entry."""
    if facts:
        model = msgspec.convert(facts, ModelEntry, from_attributes=True)
    else:
        assert known and step.layers
        model = replace(known, precision=step.precision, layers=list(step.layers), marks=step.marks, prefix=step.prefix)
    if known and known.id == model.id:
        return replace(known, signature=known.signature or model.signature)
    return replace(model, datasets={}, statistics={}, computed_in=[])


def _keep(manifest: Manifest, request: Request, model: str, dataset: str, is_asked: bool) -> str:
    """Layers that are stored stay so. A model that is new to a data set keeps what the first one did."""
    kept = {name: one.datasets[dataset].keep for name, one in manifest.models.items() if dataset in one.datasets}
    if dataset in request.paired or (kept.get(model) == LAYERS and dataset in _built_before(manifest, model)):
        return LAYERS
    usual = EMBEDDINGS if dataset in request.vocabularies else LAYERS
    return (is_asked and request.keep) or kept.get(model) or next(iter(kept.values()), usual)


def _framing(manifest: Manifest, request: Request, model: str) -> tuple[str, str]:
    """A model keeps its marks and its prefix until it is named with others."""
    known = manifest.models.get(model)
    marks, prefix = (known.marks, known.prefix) if known else (usual_marks(model), "")
    if model not in request.models:
        return marks, prefix
    marks = marks if request.marks is None else " ".join(request.marks.split())
    return marks, prefix if request.prefix is None else request.prefix


def _asked_models(manifest: Manifest, request: Request, dataset: str, lang: str) -> dict[str, bool]:
    """The models asked for on a data set, and whether each is to encode gloss contexts."""
    may_use_senses = request.k != 0
    if not request.names_models:
        begun = {name: model.datasets[dataset] for name, model in manifest.models.items() if dataset in model.datasets}
        if begun:
            return {name: bool(request.k) or coverage.has_senses for name, coverage in begun.items()}
        usual = [usual_tagger(lang)] if dataset in request.corpora else _default_models(lang)
        return dict.fromkeys(manifest.models or usual, may_use_senses)
    models = dict.fromkeys(request.models, may_use_senses)
    for recipe in request.recipes(lang):
        for wanted in _models_for_one_word(recipe) if dataset in request.corpora else models_of(recipe):
            name = name_here(manifest, request, wanted)
            uses_senses = may_use_senses and bool(request.k or _reads_glosses(recipe, wanted))
            models[name] = models.get(name, False) or uses_senses
    return models


def _reads_glosses(recipe: Recipe, model: str) -> bool:
    """Released recipes have every model read them if any does, and programs may count on those scores."""
    return any(map(needs_wordnet, methods_of(recipe, model if 2 in space_versions(recipe) else None)))


def _models_for_one_word(recipe: Recipe) -> list[str]:
    """In a corpus, a use is only ever compared with others of its own word."""
    return models_of(Mix(recipe.same_word.terms) if isinstance(recipe, Mix) and recipe.same_word else recipe)


def _default_models(lang: str) -> list[str]:
    recipe = built_in_system("auxbert").recipe(lang) or built_in_system("baseline").recipe(lang)
    assert recipe
    return models_of(recipe)


def _store(manifest: Manifest, request: Request, name: str, lang: str, needs_glosses: bool) -> StoreDataset:
    stored_k = manifest.datasets[name].k if name in manifest.datasets else 0
    needed_k = max(map(largest_k, request.recipes(lang)), default=0)
    if request.k is not None and request.k < needed_k and not request.allow_missing:
        raise InputError(f"The system needs {needed_k} senses a word, and --senses is {request.k}. Leave --senses out.")
    if request.k == 0:
        return StoreDataset(name, stored_k, LookUp.NEVER)
    asks_for_more = bool(request.k or (needs_glosses and (request.languages or request.names_models)))
    if not asks_for_more:
        return StoreDataset(name, stored_k, LookUp.OPTIONAL)
    is_required = bool(request.k or needed_k) and not request.allow_missing
    k = max(stored_k, request.k or max(DEFAULT_K, needed_k))
    return StoreDataset(name, k, LookUp.REQUIRED if is_required else LookUp.OPTIONAL)


def _built_before(manifest: Manifest, model: str) -> dict[str, bool]:
    coverage = manifest.models[model].datasets if model in manifest.models else {}
    return {name: one.has_senses for name, one in coverage.items() if one.dataset_id}


def _encode(
    manifest: Manifest, request: Request, survey: Survey, name: str, glosses: dict[str, bool], is_asked: bool
) -> EncodeModel:
    known = manifest.models.get(name)
    if not known:
        _refuse_clash(name, survey)
    if not is_asked:
        role = Role.UPKEEP
    else:
        role = Role.OPTIONAL if request.allow_missing and name not in request.models else Role.ASKED
    sets_options = request.names_models or request.layers is not None or request.precision != "auto"
    follows_request = not known or (is_asked and sets_options)
    layers = tuple(sorted(set(request.layers))) if request.layers else None

    if not known or name in survey.reweighted_models:
        if follows_request:
            return EncodeModel(name, glosses, None, request.precision, layers, role)
        assert known
        return EncodeModel(name, glosses, None, known.precision, None, role)
    if not follows_request:
        return EncodeModel(name, glosses, known.revision, known.precision, tuple(known.layers), role)
    if layers and layers[-1] > known.depth:
        raise InputError(f"{name} has layers 0 to {known.depth}, so --layers cannot include {layers[-1]}.")
    all_layers = tuple(sorted({*known.layers, *(layers or range(known.depth + 1))}))
    precision = known.precision if request.precision == "auto" else request.precision
    return EncodeModel(name, glosses, known.revision, precision, all_layers, role)


def _refuse_clash(name: str, survey: Survey) -> None:
    if clashing := sorted(method for model, method in survey.added_measures if model == name and is_method(method)):
        raise InputError(
            f"You added a measure of your own as {name}, {clashing[0]}, and the model {name} would have one of that "
            f"name. Add yours again under another model's name, and run `ctxsim index remove --model {name}`."
        )
