"""How a system would run on a data set: with which models, and which gold."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from ctxsim.query.errors import InputError
from ctxsim.query.similarity.measures import stored_scorer
from ctxsim.query.similarity.method_names import SPACE_SENSES
from ctxsim.query.similarity.metrics import (
    CROSS_VALIDATED,
    FOLDS,
    IN_SAMPLE,
    NO_GOLD,
    is_in_sample,
    overlap_with,
    protocol_after_tuning,
    rated_item_keys,
)
from ctxsim.query.similarity.scorer import Available
from ctxsim.query.similarity.systems.model_names import matching_model, namesakes_of
from ctxsim.query.similarity.systems.recipes import Mix, Recipe, System, Term, Vote, for_pairs, models_of, short_of
from ctxsim.query.similarity.systems.resolution import keeping_scale, resolve
from ctxsim.query.similarity.systems.seen import fitted_parts, seen_items, seen_note
from ctxsim.query.store.contents import Contents
from ctxsim.query.store.database import Connection
from ctxsim.query.store.files import digest
from ctxsim.query.store.manifest import Manifest
from ctxsim.query.wordnet.inventory import WITHOUT_WIKTIONARY


@dataclass(frozen=True)
class Run:
    """`recipe` names models as the index does. `dev` is None without gold."""

    system: str
    dataset: str
    recipe: Recipe
    dev: str | None
    is_in_folds: bool
    protocol: str
    dev_overlap: int
    missing_models: list[str]
    note: str
    made_from: str


def prepare_run(
    connection: Connection, contents: Contents, system: System, dataset: str, devs: Sequence[str], allow_missing: bool
) -> Run:
    manifest = contents.manifest
    entry = manifest.datasets[dataset]
    recipe = system.recipe(entry.lang)
    if recipe is None:
        raise InputError(
            f"{system.name} has a recipe for {', '.join(system.recipes)} only, and {dataset} is in {entry.lang}. "
            "Choose data sets with --dataset, or another --system."
        )
    dev = None if isinstance(recipe, Mix) else development_set(manifest, dataset, devs)
    if isinstance(recipe, Mix):
        recipe = for_pairs(recipe, contents.dataset(dataset).pair_kinds())
    elif dev is None:
        raise InputError(
            f"{system.name} needs gold for {FOLDS} items or more, and {dataset} has {entry.rated}. "
            "Name a data set that has gold with --dev, or use --system best."
        )
    used = list(dict.fromkeys([dataset, dev or dataset]))
    recipe, missing = _fit_to_index(connection, contents, system, recipe, used, allow_missing)
    if isinstance(recipe, Mix):
        recipe = _fit_to_topics(contents, system, recipe, dataset, missing, allow_missing)
    is_in_folds = dev == dataset and dataset not in devs
    tuned_on = [] if is_in_folds else _tuned_on(connection, recipe, dev)
    tuned = overlap_with(connection, dataset, tuned_on)
    protocol = CROSS_VALIDATED if is_in_folds else protocol_after_tuning(entry, tuned) if tuned_on else NO_GOLD
    notes = [f"ran without {', '.join(missing)}"] if missing else []
    if dev:
        notes.append(f"{FOLDS} folds by word pair" if is_in_folds else f"tuned on {dev}")
    elif isinstance(recipe, Mix) and recipe.note:
        notes.append(recipe.note)
    if tuned.items:
        notes.append(f"{tuned.items} of its {entry.items} items are development rows too")
    seen = seen_items(contents.dataset(dataset), fitted_parts(recipe, system.has_constants_of_best))
    if seen.items:
        protocol = IN_SAMPLE if is_in_sample(entry, seen) else protocol
        notes.append(seen_note(seen, entry))
    origins = [_origins(connection, manifest, recipe, name) for name in used]
    key, overlap = digest(repr(recipe), protocol, notes, origins), max(tuned.items, seen.items)
    return Run(system.name, dataset, recipe, dev, is_in_folds, protocol, overlap, missing, "; ".join(notes), key)


def development_set(manifest: Manifest, dataset: str, named: Sequence[str]) -> str | None:
    """The one named for the language; else the data set's own gold; else the only comparable set that has gold."""
    entry = manifest.datasets[dataset]
    if named:
        names = [manifest.paired_dataset(name) for name in dict.fromkeys(named)]
        fitting = names if len(names) == 1 else [name for name in names if manifest.datasets[name].lang == entry.lang]
        if len(fitting) != 1:
            raise InputError(f"--dev names {len(fitting)} data sets in {entry.lang}. Name one for each language.")
        if manifest.datasets[fitting[0]].rated < 2:
            raise InputError(f"{fitting[0]} has too little gold for a development set. Build it with --gold.")
        return fitting[0]
    if entry.rated >= FOLDS:
        return dataset
    others = [
        name
        for name, other in manifest.datasets.items()
        if (other.lang, other.slots) == (entry.lang, entry.slots) and other.rated >= FOLDS
    ]
    if len(others) > 1:
        raise InputError(f"{dataset} has no gold to tune on, and {' and '.join(others)} do. Name one with --dev.")
    return others[0] if others else None


def _fit_to_index(
    connection: Connection, contents: Contents, system: System, recipe: Recipe, datasets: list[str], allow_missing: bool
) -> tuple[Recipe, list[str]]:
    manifest = contents.manifest
    ready = [model for model in manifest.ready_models(datasets[0]) if model in manifest.ready_models(datasets[-1])]
    added = [_digests_of_added_measures(connection, name) for name in datasets]
    present = ready + sorted({model for model, _, _ in added[0].keys() & added[-1].keys()}.difference(ready))
    names = {wanted: name for wanted in models_of(recipe) if (name := matching_model(wanted, present))}
    missing = [wanted for wanted in models_of(recipe) if wanted not in names]
    if missing and not (allow_missing and names):
        fix = f"Run `ctxsim index build --system {system.name}`" + (", or pass --allow-missing." if names else ".")
        if namesakes := namesakes_of(missing[0], present):
            fix += f" It has {' and '.join(namesakes)}; if that is the model meant, name it so in a recipe."
        raise InputError(
            f"{system.name} needs {', '.join(missing)}, which the index lacks for {' and '.join(datasets)}. {fix}"
        )
    if isinstance(recipe, Vote):
        for name in datasets:
            _require_stored(connection, name, list(names.values()), recipe.methods)
        return replace(recipe, models=list(names.values())), missing

    lang = manifest.datasets[datasets[0]].lang
    available_for = functools.cache(lambda dataset, model: stored_scorer(contents, dataset, model).available)

    def available(term: Term) -> list[Available]:
        measure = term.model, term.layer, term.method
        computed = [name for name, measures in zip(datasets, added, strict=True) if measure not in measures]
        if computed and term.model not in ready:
            raise InputError(
                f"{system.name} cannot run on {computed[0]}: {term.model} has no such measure at layer {term.layer}. "
                "Add it, or correct the recipe."
            )
        return [available_for(name, term.model) for name in computed]

    def resolved(wanted: list[Term]) -> list[Term]:
        renamed = [replace(term, model=names[term.model]) for term in wanted if term.model in names]
        terms, lacking = resolve(system, lang, renamed, available, allow_missing)
        taggers = [found for term in terms if term.method == SPACE_SENSES for found in available(term)]
        if any(manifest.tagged_from(found.dataset, found.model) == WITHOUT_WIKTIONARY for found in taggers):
            lacking.append("Wiktionary's senses")
        missing.extend(part for part in lacking if part not in missing)
        return keeping_scale(terms, wanted)

    if not (terms := resolved(recipe.terms)):
        raise InputError(f"{system.name} needs {', '.join(missing)}. Run `ctxsim index build --system {system.name}`.")
    if isinstance(recipe, Mix) and recipe.same_word:
        for_one_word = resolved(recipe.same_word.terms)
        recipe = replace(recipe, same_word=replace(recipe.same_word, terms=for_one_word) if for_one_word else None)
    return replace(recipe, terms=terms), missing


def _fit_to_topics(
    contents: Contents, system: System, recipe: Mix, dataset: str, missing: list[str], allow_missing: bool
) -> Mix:
    """It keeps `short` if some pair needs it. `missing` gains the sentence encoder where it may go without that."""
    if not (recipe.same_word and (short := recipe.same_word.short)):
        return recipe
    tagger, pairs, name = recipe.same_word.terms[0].model, contents.dataset(dataset), None
    uses = contents.short_uses(dataset, tagger) if tagger in contents.manifest.ready_models(dataset) else None
    if uses and uses.weights[pairs.sides()[pairs.is_of_one_word]].all(axis=1).any():
        name = matching_model(short.model, list(contents.manifest.topic_models(dataset, tagger)))
        if not (name or allow_missing):
            raise InputError(
                f"{system.name} needs {short.model} to read the short texts of {dataset}. "
                f"Run `ctxsim index build --system {system.name}`, or pass --allow-missing."
            )
        missing += [] if name or short.model in missing else [short.model]
    return replace(recipe, same_word=replace(recipe.same_word, short=replace(short, model=name) if name else None))


def _require_stored(connection: Connection, dataset: str, models: list[str], methods: list[str]) -> None:
    query = "SELECT DISTINCT method FROM measures WHERE dataset = ? AND list_contains(?, model)"
    stored = {method for (method,) in connection.execute(query, [dataset, models]).fetchall()}
    if absent := [method for method in methods if method not in stored]:
        raise InputError(f"{dataset} has no scores for {absent[0]}. Run `ctxsim score --method {absent[0]}`.")


def _digests_of_added_measures(connection: Connection, dataset: str) -> dict[tuple[str, int, str], str]:
    """Each measure that a user added, with a digest of its scores."""
    query = """
        SELECT model, layer, method, md5(string_agg(sim, ',' ORDER BY item, slot))
        FROM measures JOIN scores USING (id) WHERE dataset = ? AND made_from IS NULL GROUP BY ALL
    """
    if not connection.sql("FROM measures WHERE made_from IS NULL LIMIT 1").fetchall():
        return {}
    rows = connection.execute(query, [dataset]).fetchall()
    return {(model, layer, method): md5 for model, layer, method, md5 in rows}


def _origins(connection: Connection, manifest: Manifest, recipe: Recipe, dataset: str) -> list[object]:
    models = models_of(recipe)
    built = [
        (manifest.made_from(dataset, model), manifest.largest_k(model, dataset))
        for model in manifest.ready_models(dataset)
        if model in models
    ]
    added = sorted(item for item in _digests_of_added_measures(connection, dataset).items() if item[0][0] in models)
    topics = manifest.topics[dataset][short.model].id if (short := short_of(recipe)) else None
    return [manifest.datasets[dataset].id, built, added, topics]


def _tuned_on(connection: Connection, recipe: Recipe, dev: str | None) -> list[str]:
    """The keys of the items whose gold shapes the predictions."""
    if isinstance(recipe, Mix):
        return recipe.trained_on
    return rated_item_keys(connection, dev) if dev else []
