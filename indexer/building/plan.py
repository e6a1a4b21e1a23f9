"""What a build will do: a pure function of the manifest, the options and what was found on disk."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum
from typing import NamedTuple

from ctxsim.indexer.building.options import BuildOptions
from ctxsim.indexer.encoders.jobs import ModelRequest
from ctxsim.indexer.encoders.models import usual_marks
from ctxsim.query.errors import InputError
from ctxsim.query.similarity.method_names import DEFAULT_K, is_method, k_of, needs_wordnet, uses_space
from ctxsim.query.similarity.systems.model_names import matching_model
from ctxsim.query.similarity.systems.recipes import (
    Mix,
    Recipe,
    System,
    built_in_system,
    largest_k,
    methods_of,
    models_of,
)
from ctxsim.query.store.manifest import EMBEDDINGS, LAYERS, BuildState, Manifest, ModelEntry
from ctxsim.query.store.origins import WordSearch


class Outline(NamedTuple):
    """What the plan needs to know of a data set. Only a corpus has a `search`."""

    lang: str
    has_pairs: bool = False
    search: WordSearch | None = None


@dataclass(frozen=True)
class Survey:
    """What neither the manifest nor the options can tell. With nothing `brought`, a build is about all data sets."""

    brought: Mapping[str, Outline] = field(default_factory=dict)
    systems: Sequence[System] = ()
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


class BuildPlan(NamedTuple):
    """The steps, in their order. Models for upkeep come last."""

    datasets: list[StoreDataset]
    models: list[EncodeModel]


def plan_build(manifest: Manifest, options: BuildOptions, survey: Survey) -> BuildPlan:
    """Raises an InputError for a request that cannot be met."""
    return _Planner(manifest, options, survey).plan()


def as_built(request: ModelRequest, model: ModelEntry) -> ModelRequest:
    return replace(request, revision=model.revision, precision=model.precision, layers=tuple(model.layers))


class _Planner:
    def __init__(self, manifest: Manifest, options: BuildOptions, survey: Survey) -> None:
        self.manifest, self.options, self.survey = manifest, options, survey
        stored = {
            name: Outline(entry.lang, entry.items > 0, entry.reading.search)
            for name, entry in manifest.datasets.items()
        }
        self.outlines = stored | dict(survey.brought)
        self.names_models = bool(options.models or survey.systems)
        about = survey.brought or stored
        # Those for which no model is named, and the index has none.
        self.by_default = {name for name in about if not (self.names_models or self._models_unasked(name))}
        # For each data set that the build is about, its models, and whether each is to encode gloss contexts.
        self.asked = {name: self._asked_models(name) for name in about}

    def plan(self) -> BuildPlan:
        self._check()
        datasets = list(map(self._store, self.asked))
        datasets += [
            StoreDataset(name, self.manifest.datasets[name].k, LookUp.OPTIONAL)
            for name in self.survey.damaged_datasets
            if name not in self.asked
        ]
        models = dict.fromkeys([*(model for asked in self.asked.values() for model in asked), *self.manifest.models])
        return BuildPlan(datasets, [self._encode(model) for model in models if self._datasets_of(model)])

    def _check(self) -> None:
        for system in self.survey.systems:
            if not any(system.recipe(self.outlines[name].lang) for name in self.asked):
                languages = ", ".join(system.recipes)
                raise InputError(f"{system.name} is for {languages} only. Check --lang, or choose another.")
        paired = [name for name in self.asked if self.outlines[name].has_pairs]
        if self.options.keep == EMBEDDINGS and paired:
            raise InputError(
                f"{paired[0]} has pairs, which are scored by layer. --keep embeddings is for a corpus or a table of "
                "single uses: give only those."
            )

    def _recipes(self, dataset: str, only_built_in: bool = False) -> list[Recipe]:
        systems = [built_in_system("best")] if dataset in self.by_default else self.survey.systems
        systems = [system for system in systems if system.is_built_in or not only_built_in]
        return [recipe for system in systems if (recipe := system.recipe(self.outlines[dataset].lang))]

    def _name_here(self, wanted: str) -> str:
        """What the options or the index call a recipe's model."""
        named = matching_model(wanted, list(self.options.models))
        return named or matching_model(wanted, list(self.manifest.models)) or wanted

    def _methods(self, model: str, recipes: list[Recipe]) -> list[str]:
        return [
            method
            for recipe in recipes
            for wanted in models_of(recipe)
            if self._name_here(wanted) == model
            for method in methods_of(recipe, wanted)
        ]

    def _build_states(self, model: str) -> dict[str, BuildState]:
        return self.manifest.models[model].datasets if model in self.manifest.models else {}

    def _asked_models(self, dataset: str) -> dict[str, bool]:
        if not self.names_models and dataset not in self.by_default:
            return self._models_unasked(dataset)
        k, outline = self.options.k, self.outlines[dataset]
        # Where a use is only ever compared with others of its own word, fewer models may do.
        is_of_one_word = outline.search or (dataset in self.by_default and not outline.has_pairs)
        models = dict.fromkeys(self.options.models, k != 0)
        for recipe in self._recipes(dataset):
            same_word = recipe.same_word if is_of_one_word and isinstance(recipe, Mix) else None
            for wanted in models_of(Mix(same_word.terms) if same_word else recipe):
                reads_glosses = k != 0 and (bool(k) or any(map(needs_wordnet, methods_of(recipe, wanted))))
                name = self._name_here(wanted)
                models[name] = models.get(name, False) or reads_glosses
        return models

    def _models_unasked(self, dataset: str) -> dict[str, bool]:
        """Those of the index that it gets where the build names none."""
        k = self.options.k
        if begun := [model for model in self.manifest.models if dataset in self._build_states(model)]:
            return {model: bool(k) or self._build_states(model)[dataset].has_senses for model in begun}
        return dict.fromkeys(self._inherited_models(self.outlines[dataset].lang), k != 0)

    def _inherited_models(self, lang: str) -> list[str]:
        """A new data set gets the index's models for its language, or else those that `best` has for no other."""
        of_language = [
            model
            for model in self.manifest.models
            if any(self.manifest.datasets[dataset].lang == lang for dataset in self._build_states(model))
        ]
        best = built_in_system("best")
        others = [recipe for recipe in best.recipes.values() if recipe is not best.recipe(lang)]
        unsuited = {self._name_here(model) for recipe in others for model in models_of(recipe)}
        return of_language or [model for model in self.manifest.models if model not in unsuited]

    def _store(self, name: str) -> StoreDataset:
        k, allow_missing = self.options.k, self.options.allow_missing
        stored_k = self.manifest.datasets[name].k if name in self.manifest.datasets else 0
        needed_k = 0 if name in self.by_default else max(map(largest_k, self._recipes(name)), default=0)
        if k is not None and k < needed_k and not allow_missing:
            raise InputError(f"The system needs {needed_k} senses a word, and --senses is {k}. Leave --senses out.")
        if k == 0:
            return StoreDataset(name, stored_k, LookUp.NEVER)
        asks_for_more = k or (any(self.asked[name].values()) and (self.survey.brought or self.names_models))
        if not asks_for_more:
            return StoreDataset(name, stored_k, LookUp.OPTIONAL)
        look_up = LookUp.REQUIRED if (k or needed_k) and not allow_missing else LookUp.OPTIONAL
        return StoreDataset(name, max(stored_k, k or max(DEFAULT_K, needed_k)), look_up)

    def _datasets_of(self, model: str) -> list[str]:
        """Those that it has finished, and those that it is asked for."""
        finished = [name for name, state in self._build_states(model).items() if state.dataset_id]
        return list(dict.fromkeys([*finished, *(name for name in self.asked if model in self.asked[name])]))

    def _needs(self, model: str, dataset: str) -> Needs:
        before, is_asked = self._build_states(model).get(dataset, BuildState()), model in self.asked.get(dataset, ())
        is_sound = not (self.survey.has_mended or self.survey.damaged_datasets)
        built_in_methods = self._methods(model, self._recipes(dataset, only_built_in=True))
        return Needs(
            senses=bool(before.dataset_id and before.has_senses) or (is_asked and self.asked[dataset][model]),
            space=before.wants_space or (is_asked and self._gains_space(model, dataset)),
            newest_space=is_asked and any(map(uses_space, built_in_methods)),
            only_tagged=not before.has_glosses and self._is_only_tagged(model, dataset, before, is_asked),
            keep=self._keep(model, dataset, is_asked),
            allows_int8=self._allows_int8(model, dataset, is_asked),
            is_finished=is_sound and dataset not in self.asked and model in self.manifest.ready_models(dataset),
        )

    def _gains_space(self, model: str, dataset: str) -> bool:
        """A model that is named gets its space, and a system's only if the recipe uses it."""
        if self.names_models or dataset in self.by_default:
            return model in self.options.models or any(map(uses_space, self._methods(model, self._recipes(dataset))))
        states = self._build_states(model)
        return not states or (dataset not in states and any(state.wants_space for state in states.values()))

    def _is_only_tagged(self, model: str, dataset: str, before: BuildState, is_asked: bool) -> bool:
        """Outside English, a space and the papers' methods read different gloss contexts. Both would cost double."""
        outline = self.outlines[dataset]
        if not is_asked or not (self.names_models or self.options.k or dataset in self.by_default):
            return before.has_candidates
        if model in self.options.models or self.options.k or outline.search or outline.lang == "en":
            return False
        methods = self._methods(model, self._recipes(dataset))
        return any(map(uses_space, methods)) and not any(map(k_of, methods))

    def _keep(self, model: str, dataset: str, is_asked: bool) -> str:
        """Layers that are stored stay so. A model that is new to a data set keeps what the first one did."""
        outline, before = self.outlines[dataset], self._build_states(model).get(dataset)
        if outline.has_pairs or (before and before.dataset_id and before.keep == LAYERS):
            return LAYERS
        if is_asked and self.options.keep:
            return self.options.keep
        others = (entry.datasets[dataset] for entry in self.manifest.models.values() if dataset in entry.datasets)
        if earlier := before or next(others, None):
            return earlier.keep
        return EMBEDDINGS if outline.search and outline.search.all_words else LAYERS

    def _allows_int8(self, model: str, dataset: str, is_asked: bool) -> bool:
        before = self._build_states(model).get(dataset)
        if not self.outlines[dataset].search or (is_asked and self._precision(model) != "auto"):
            return False
        return before.in_int8 if before else True

    def _precision(self, model: str) -> str:
        """The option, but `auto` where it names the int8 that `auto` has chosen, so that nothing is encoded again."""
        states = [self._build_states(model).get(name) for name in self.asked if model in self.asked[name]]
        is_chosen = self.options.precision == "int8" and all(state and state.in_int8 for state in states)
        return "auto" if states and is_chosen else self.options.precision

    def _encode(self, name: str) -> EncodeModel:
        options = self.options
        if not any(name in models for models in self.asked.values()):
            role = Role.UPKEEP
        else:
            role = Role.OPTIONAL if options.allow_missing and name not in options.models else Role.ASKED
        datasets = {dataset: self._needs(name, dataset) for dataset in self._datasets_of(name)}
        return EncodeModel(self._request(name, role), datasets, role)

    def _request(self, name: str, role: Role) -> ModelRequest:
        options, known = self.options, self.manifest.models.get(name)
        layers = tuple(sorted(set(options.layers))) if options.layers else None
        (marks, prefix), precision = self._marks_and_prefix(name), self._precision(name)
        asked = ModelRequest(
            name,
            precision=precision,
            layers=layers,
            device=options.device,
            token_budget=options.token_budget,
            trust_remote_code=options.trust_remote_code,
            is_inherited=precision == "auto" or role is Role.UPKEEP,
            marks=marks,
            prefix=prefix,
        )
        if not known:
            self._refuse_clash(name)
            return asked
        sets_options = self.names_models or options.layers is not None or precision != "auto"
        follows_options = role is not Role.UPKEEP and sets_options
        if name in self.survey.reweighted_models:
            return asked if follows_options else replace(asked, precision=known.precision, layers=None)
        if not follows_options:
            return as_built(asked, known)
        if layers and layers[-1] > known.depth:
            raise InputError(f"{name} has layers 0 to {known.depth}, so --layers cannot include {layers[-1]}.")
        return replace(
            asked,
            revision=known.revision,
            precision=known.precision if precision == "auto" else precision,
            layers=tuple(sorted({*known.layers, *(layers or range(known.depth + 1))})),
        )

    def _marks_and_prefix(self, model: str) -> tuple[str, str]:
        """A model keeps its marks and its prefix until it is named with others."""
        options, known = self.options, self.manifest.models.get(model)
        marks, prefix = (known.marks, known.prefix) if known else (usual_marks(model), "")
        if model not in options.models:
            return marks, prefix
        marks = marks if options.marks is None else " ".join(options.marks.split())
        return marks, prefix if options.prefix is None else options.prefix

    def _refuse_clash(self, name: str) -> None:
        added = self.survey.added_measures
        if clashing := sorted(method for model, method in added if model == name and is_method(method)):
            raise InputError(
                f"You added a measure of your own as {name}, {clashing[0]}, and the model {name} would have one of "
                f"that name. Add yours again under another model's name, and run `ctxsim index remove --model {name}`."
            )
