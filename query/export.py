"""`ctxsim export`: choosing the predictions to write."""

import logging
from importlib.metadata import version

from ctxsim.query.arguments import Row
from ctxsim.query.errors import InputError, unknown, warn_of_skipped
from ctxsim.query.scoring.names import is_method
from ctxsim.query.store.reading import Snapshot
from ctxsim.query.submission import Entry
from ctxsim.query.systems.plans import IN_SAMPLE, plan_system
from ctxsim.query.systems.predictions import Prediction, changes_of, predict, term_scores
from ctxsim.query.systems.recipes import System, Term, Vote, models_of

log = logging.getLogger(__name__)


def predict_system(
    snapshot: Snapshot, system: System, dataset: str, dev: list[str], allow_missing: bool
) -> tuple[Prediction, list[str]]:
    """The prediction, and the models behind it."""
    plan = plan_system(snapshot.connection, snapshot.contents, system, dataset, dev, allow_missing)
    snapshot.require_current([dataset, plan.dev or dataset])
    if plan.missing_models or plan.dev_overlap or (isinstance(plan.recipe, Vote) and not plan.dev):
        label = " Its scores are in-sample." * (plan.protocol == IN_SAMPLE)
        log.warning("%s on %s: %s.%s", system.name, dataset, plan.note, label)
    return predict(snapshot.connection, snapshot.contents, plan), models_of(plan.recipe)


def _entry(snapshot: Snapshot, prediction: Prediction, models: list[str], recipe: Row) -> Entry:
    dataset = snapshot.manifest.datasets[prediction.dataset]
    built = {name: model for name, model in snapshot.manifest.models.items() if name in models}
    provenance = recipe | {
        "protocol": prediction.protocol,
        "note": prediction.note,
        "missing_models": prediction.missing_models,
        "models": {name: {"revision": model.revision, "precision": model.precision} for name, model in built.items()},
        "wordnet": dataset.wordnet,
        "ctxsim": version("ctxsim"),
    }
    return Entry(prediction, dataset.lang, provenance)


def _datasets(snapshot: Snapshot, named: list[str]) -> list[str]:
    if not snapshot.manifest.datasets:
        raise InputError("The index has no data sets. Add one with `ctxsim index build`.")
    return [snapshot.manifest.dataset(name) for name in dict.fromkeys(named or snapshot.manifest.datasets)]


def system_entries(
    snapshot: Snapshot, system: System, named: list[str], dev: list[str], allow_missing: bool
) -> list[Entry]:
    datasets = _datasets(snapshot, named)
    if not named:
        # A development set is exported only when it is asked for by name.
        datasets = [name for name in datasets if name not in dev] or datasets
        languages = {name: snapshot.manifest.datasets[name].lang for name in datasets}
        obstacles = [
            None if system.recipe(lang) else f"{system.name} has no recipe for {lang}, the language of {name}."
            for name, lang in languages.items()
        ]
        warn_of_skipped(obstacles)
        datasets = [name for name, obstacle in zip(datasets, obstacles, strict=True) if not obstacle]
    predicted = [predict_system(snapshot, system, name, dev, allow_missing) for name in datasets]
    return [_entry(snapshot, prediction, models, {"system": system.name}) for prediction, models in predicted]


def measure_entries(snapshot: Snapshot, term: Term, named: list[str]) -> list[Entry]:
    datasets = _datasets(snapshot, named)
    snapshot.require_current(datasets)
    stored = snapshot.connection.sql("SELECT dataset, model, layer, method FROM measures").fetchall()
    having = {dataset for dataset, model, _, _ in stored if model == term.model}
    if not having:
        raise unknown("model", term.model, {model for _, model, _, _ in stored})
    fix = "Add it with `ctxsim index build`."
    obstacles = [None if name in having else f"{term.model} is not built for {name}. {fix}" for name in datasets]
    warn_of_skipped(list(filter(None, obstacles)) if named else obstacles)
    entries = []
    for name in filter(having.__contains__, datasets):
        own = [(layer, method) for dataset, model, layer, method in stored if (dataset, model) == (name, term.model)]
        is_built = term.model in snapshot.manifest.ready_models(name)
        if (term.layer, term.method) not in own and not (is_built and is_method(term.method)):
            methods = {method for layer, method in own if layer == term.layer or is_built}
            raise unknown(f"method at layer {term.layer}", term.method, methods)
        sims = term_scores(snapshot.connection, snapshot.contents, name, [term])[:, :, 0]
        measure = {"model": term.model, "layer": term.layer, "method": term.method}
        entries.append(_entry(snapshot, Prediction(name, sims, changes_of(sims)), [term.model], measure))
    return entries
