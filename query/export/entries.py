"""`ctxsim export`: choosing the predictions to write."""

import logging
from dataclasses import replace
from importlib.metadata import version

from ctxsim.query.arguments import Row
from ctxsim.query.errors import InputError, unknown, warn_of_skipped
from ctxsim.query.export.sheets import rows_with_predictions, rows_with_senses
from ctxsim.query.export.submission import Entry
from ctxsim.query.info import unusual_settings
from ctxsim.query.senses.tags import tell_accuracy
from ctxsim.query.senses.words import checked_dataset, clustered_datasets
from ctxsim.query.similarity.method_names import is_method
from ctxsim.query.similarity.metrics import IN_SAMPLE, is_in_sample
from ctxsim.query.similarity.systems.archive import ARCHIVING_RELEASE, archived_run
from ctxsim.query.similarity.systems.predictions import Prediction, changes_of, predict, stored_prediction, term_scores
from ctxsim.query.similarity.systems.recipes import Mix, System, Term, models_with_encoder
from ctxsim.query.similarity.systems.runs import prepare_run
from ctxsim.query.similarity.systems.seen import fitted_parts, seen_items, seen_note
from ctxsim.query.store.manifest import BuildState, Manifest, ModelEntry
from ctxsim.query.store.reading import Snapshot

log = logging.getLogger(__name__)


def predict_system(
    snapshot: Snapshot, system: System, dataset: str, dev: list[str], allow_missing: bool
) -> tuple[Prediction, list[str]]:
    """The prediction, and the models behind it."""
    if archived_run(snapshot, system, dataset, dev):
        prediction = stored_prediction(snapshot.connection, snapshot.contents, dataset, system.name)
        log.warning("%s on %s is as an earlier release stored it.", system.name, dataset)
        return prediction, []
    run = prepare_run(snapshot.connection, snapshot.contents, system, dataset, dev, allow_missing)
    if run.missing_models or run.dev_overlap:
        label = " Its scores are in-sample." if run.protocol == IN_SAMPLE else ""
        log.warning("%s on %s: %s.%s", system.name, dataset, run.note, label)
    return predict(snapshot.connection, snapshot.contents, run), models_with_encoder(run.recipe)


def _entry(snapshot: Snapshot, prediction: Prediction, models: list[str], recipe: Row) -> Entry:
    dataset = snapshot.manifest.datasets[prediction.dataset]
    built = {name: snapshot.manifest.models[name] for name in snapshot.manifest.ready_models(prediction.dataset)}
    topics = snapshot.manifest.topics.get(prediction.dataset, {})
    of_topics = {name: {"revision": state.revision, "precision": state.precision} for name, state in topics.items()}
    of_models = of_topics | {name: _model_provenance(model, prediction.dataset) for name, model in built.items()}
    provenance = recipe | {
        "protocol": prediction.protocol,
        "note": prediction.note,
        "missing_models": prediction.missing_models,
        "models": {name: about for name, about in of_models.items() if name in models},
        "wordnet": dataset.wordnet,
    }
    provenance.setdefault("ctxsim", version("ctxsim"))
    return Entry(prediction.dataset, len(prediction.sims), prediction, dataset.lang, provenance)


def _model_provenance(model: ModelEntry, dataset: str) -> Row:
    build_state = model.datasets.get(dataset, BuildState())
    about = {"revision": model.revision, "precision": model.precision} | unusual_settings(model)
    spaces = {"sense_space": build_state.space, "extended_wordnet": build_state.inventory}
    return about | {name: value for name, value in spaces.items() if value}


def with_sheet(snapshot: Snapshot, entry: Entry) -> Entry:
    assert entry.prediction
    dataset = snapshot.contents.dataset(entry.dataset)
    about = {key: entry.provenance[key] for key in ("scored_by", "protocol")}
    tell_accuracy(snapshot, entry.dataset)
    sheet = rows_with_predictions(snapshot.connection, entry.dataset, dataset, entry.prediction.sims, about)
    return entry._replace(sheet=sheet)


def of_single_uses(manifest: Manifest, named: list[str]) -> list[str]:
    """Those among the named. With none named, all of them if the index has no pairs."""
    if not named and not manifest.paired_datasets():
        return list(manifest.datasets)
    return [name for name in map(manifest.dataset, dict.fromkeys(named)) if not manifest.datasets[name].items]


def entry_of_uses(snapshot: Snapshot, name: str) -> Entry:
    name = checked_dataset(snapshot, name)
    model, dataset = clustered_datasets(snapshot)[name]["model"], snapshot.contents.dataset(name)
    tell_accuracy(snapshot, name)
    provenance = {
        "scored_by": model,
        "protocol": None,
        "models": {model: _model_provenance(snapshot.manifest.models[model], name)},
        "wordnet": snapshot.manifest.datasets[name].wordnet,
        "ctxsim": version("ctxsim"),
    }
    tagger = snapshot.connection.execute("SELECT model FROM ctxsim_sense_taggers WHERE dataset = ?", [name]).fetchone()
    models = {"sense_model": tagger and tagger[0], "cluster_model": model}
    sheet = rows_with_senses(snapshot.connection, name, dataset, models)
    return Entry(name, len(dataset.uses), None, dataset.lang, provenance, sheet)


def _datasets(snapshot: Snapshot, named: list[str]) -> list[str]:
    manifest = snapshot.manifest
    if not manifest.datasets:
        raise InputError("The index has no data sets. Add one with `ctxsim index build`.")
    return list(map(manifest.paired_dataset, dict.fromkeys(named or manifest.paired_datasets() or manifest.datasets)))


def system_entries(
    snapshot: Snapshot, system: System, named: list[str], dev: list[str], allow_missing: bool
) -> list[Entry]:
    datasets = _datasets(snapshot, named)
    if not named:
        # A development set is exported only when it is asked for by name.
        datasets = [name for name in datasets if name not in dev] or datasets
        languages = {name: snapshot.manifest.datasets[name].lang for name in datasets}
        reasons = [
            None
            if system.recipe(lang) or archived_run(snapshot, system, name, dev)
            else f"{system.name} has no recipe for {lang}, the language of {name}."
            for name, lang in languages.items()
        ]
        warn_of_skipped(reasons)
        datasets = [name for name, reason in zip(datasets, reasons, strict=True) if not reason]
    entries = []
    for name in datasets:
        prediction, models = predict_system(snapshot, system, name, dev, allow_missing)
        about = {"system": system.name, "scored_by": f"{system.name} ({', '.join(models)})"}
        if archived := archived_run(snapshot, system, name, dev):
            about |= {"scored_by": archived.version, "version": archived.version, "ctxsim": ARCHIVING_RELEASE}
        entries.append(_entry(snapshot, prediction, models, about))
    return entries


def measure_entries(snapshot: Snapshot, term: Term, named: list[str]) -> list[Entry]:
    datasets = _datasets(snapshot, named)
    stored = snapshot.connection.sql("SELECT dataset, model, layer, method FROM measures").fetchall()
    having = {dataset for dataset, model, _, _ in stored if model == term.model}
    if not having:
        raise unknown("model", term.model, {model for _, model, _, _ in stored})
    fix = "Add it with `ctxsim index build`."
    reasons = [None if name in having else f"{term.model} is not built for {name}. {fix}" for name in datasets]
    warn_of_skipped(list(filter(None, reasons)) if named else reasons)
    entries = []
    for name in filter(having.__contains__, datasets):
        scored = [(layer, method) for dataset, model, layer, method in stored if (dataset, model) == (name, term.model)]
        is_built = term.model in snapshot.manifest.ready_models(name)
        if (term.layer, term.method) not in scored and not (is_built and is_method(term.method)):
            methods = {method for layer, method in scored if layer == term.layer or is_built}
            raise unknown(f"method at layer {term.layer}", term.method, methods)
        sims = term_scores(snapshot.connection, snapshot.contents, name, [term])[:, :, 0]
        measure = {"model": term.model, "layer": term.layer, "method": term.method}
        measure["scored_by"] = f"{term.model}, layer {term.layer}, {term.method}"
        prediction, entry = Prediction(name, sims, changes_of(sims)), snapshot.manifest.datasets[name]
        if is_in_sample(entry, seen := seen_items(snapshot.contents.dataset(name), fitted_parts(Mix([term])))):
            prediction = replace(prediction, protocol=IN_SAMPLE, dev_overlap=seen.items, note=seen_note(seen, entry))
        entries.append(_entry(snapshot, prediction, [term.model], measure))
    return entries
