"""What a build will do: a pure function of the manifest, the options and what was found on disk."""

from dataclasses import replace

from ctxsim.indexer.building.options import BuildOptions
from ctxsim.indexer.building.steps import (
    BuildPlan,
    EncodeModel,
    EncodeTopics,
    LookUp,
    Needs,
    Outline,
    Role,
    StoreDataset,
    Survey,
    as_built,
)
from ctxsim.indexer.encoders.jobs import ModelRequest
from ctxsim.indexer.encoders.models import usual_marks
from ctxsim.query.errors import InputError
from ctxsim.query.records.datasets import PairKinds
from ctxsim.query.similarity.method_names import DEFAULT_K, is_method, k_of, needs_wordnet, uses_space
from ctxsim.query.similarity.systems.model_names import matching_model
from ctxsim.query.similarity.systems.recipes import (
    Mix,
    Recipe,
    built_in_system,
    for_pairs,
    largest_k,
    methods_of,
    models_of,
    short_of,
    usual_tagger,
    usual_topic_model,
)
from ctxsim.query.similarity.systems.registry import load_system
from ctxsim.query.store.manifest import EMBEDDINGS, LAYERS, BuildState, Manifest


def plan_build(manifest: Manifest, options: BuildOptions, survey: Survey) -> BuildPlan:
    """Raises an InputError for a request that cannot be met."""
    return _Planner(manifest, options, survey).plan()


class _Planner:
    def __init__(self, manifest: Manifest, options: BuildOptions, survey: Survey) -> None:
        self.manifest, self.options, self.survey = manifest, options, survey
        stored = {}
        for name, entry in manifest.datasets.items():
            unread = PairKinds(of_one_word=entry.items > 0, of_two_words=entry.items > 0)
            stored[name] = Outline(entry.lang, survey.stored_kinds.get(name, unread), entry.reading.search)
        self.outlines = stored | dict(survey.brought)
        self.names_models = bool(options.models or survey.systems)
        about = survey.brought or stored
        # Those that get what `best` needs, although it is not named.
        self.by_default = {name for name in about if not self.names_models and self._takes_best(name, stored.get(name))}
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
        encodings = [self._encode(model) for model in models if self._datasets_of(model)]
        topics = [step for name in self.outlines for step in self._topics(name)]
        return BuildPlan(datasets, encodings, topics, bool(self.by_default))

    def _takes_best(self, dataset: str, before: Outline | None) -> bool:
        """If the index has no model for it, or keeps `best` scored and has not yet had such a data set."""
        outline, models = self.outlines[dataset], list(self._models_unasked(dataset))
        keeps_best = "best" in self.manifest.systems and matching_model(usual_tagger(outline.lang), models)
        return not models or bool(keeps_best and (before is None or before.kinds != outline.kinds))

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
        k, models = self.options.k, dict.fromkeys(self.options.models, self.options.k != 0)
        if not self.names_models:
            spare = self._only_for_best(dataset) if dataset in self.by_default else ()
            models = {model: reads for model, reads in self._models_unasked(dataset).items() if model not in spare}
        for recipe in self._recipes(dataset):
            needed = for_pairs(recipe, self.outlines[dataset].kinds) if isinstance(recipe, Mix) else recipe
            for wanted in models_of(needed):
                reads_glosses = k != 0 and (bool(k) or any(map(needs_wordnet, methods_of(recipe, wanted))))
                name = self._name_here(wanted)
                models[name] = models.get(name, False) or reads_glosses
        return models

    def _only_for_best(self, dataset: str) -> set[str]:
        """The models that no other system of the index has, and that the data set has not begun."""
        lang, systems = self.outlines[dataset].lang, {}
        for name in {"best", *self.manifest.systems}:
            recipe = load_system(name, self.manifest).recipe(lang)
            systems[name] = set(map(self._name_here, models_of(recipe) if recipe else ()))
        spare = systems.pop("best").difference(*systems.values())
        return {model for model in spare if dataset not in self._build_states(model)}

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
        is_wanted = model in self.options.models or any(map(uses_space, self._methods(model, self._recipes(dataset))))
        states = self._build_states(model)
        is_inherited = dataset not in states and any(state.wants_space for state in states.values())
        if self.names_models or dataset in self.by_default:
            return is_wanted or (is_inherited and not self.names_models)
        return not states or is_inherited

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
        asked = replace(self._plain_request(name, precision, role), layers=layers, marks=marks, prefix=prefix)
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

    def _topics(self, dataset: str) -> list[EncodeTopics]:
        """A corpus gets none, since in running text they mend no more senses than they spoil."""
        options, outline, known = self.options, self.outlines[dataset], self.manifest.topics.get(dataset, {})
        if outline.search or not (dataset in self.asked or self.survey.has_mended):
            return []
        shorts = filter(None, map(short_of, self._recipes(dataset))) if dataset in self.asked else ()
        wanted = [short.model for short in shorts]
        if dataset in self.asked and any(system.has_constants_of_best for system in self.survey.systems):
            wanted.append(usual_topic_model(outline.lang))  # A fit is compared with `best`.
        named = [name for states in self.manifest.topics.values() for name in states]
        asked = [matching_model(self._name_here(model), named) or self._name_here(model) for model in wanted]
        steps = []
        for name in dict.fromkeys([*asked, *known]):
            role = Role.UPKEEP if name not in asked else Role.OPTIONAL if options.allow_missing else Role.ASKED
            request = self._plain_request(name, options.precision, role)
            if name in known and (role is Role.UPKEEP or options.precision == "auto"):
                request = replace(request, precision=known[name].precision)
            if name in known and name not in self.survey.reweighted_models:
                request = replace(request, revision=known[name].revision)
            steps.append(EncodeTopics(dataset, request, role))
        return steps

    def _plain_request(self, name: str, precision: str, role: Role) -> ModelRequest:
        return ModelRequest(
            name,
            precision=precision,
            device=self.options.device,
            token_budget=self.options.token_budget,
            trust_remote_code=self.options.trust_remote_code,
            is_inherited=precision == "auto" or role is Role.UPKEEP,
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
