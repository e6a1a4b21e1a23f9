"""The order of a build: read, mend, store the data sets, then encode and publish one model at a time."""

import logging
from contextlib import suppress

from ctxsim.indexer.building.encoding import ModelBuild
from ctxsim.indexer.building.inputs import Input, senses_asked, store_input, stored_input
from ctxsim.indexer.building.options import BuildOptions
from ctxsim.query.errors import CtxsimError, InputError, ModelError, StorageError
from ctxsim.query.publishing import publish
from ctxsim.query.store.contents import Contents
from ctxsim.query.store.database import DatabaseBusy, open_results
from ctxsim.query.store.integrity import discard_damage, missing_part
from ctxsim.query.store.layout import Layout
from ctxsim.query.store.manifest import Manifest, SystemEntry
from ctxsim.query.store.writing import writing
from ctxsim.query.systems.recipes import Recipe, System, load_system, matching_model, models_of, senses_of

log = logging.getLogger(__name__)

# For each model, its data sets, and whether each wants gloss contexts.
Work = dict[str, dict[str, bool]]


def run_build(layout: Layout, inputs: list[Input], options: BuildOptions) -> None:
    if not inputs and not layout.manifest.exists() and not layout.database.exists():
        raise InputError(f"There is no index at {layout.root} yet. Give a file to build one from.")
    with writing(layout, create=True) as manifest:
        systems = [load_system(name, manifest.recipes()) for name in options.systems]
        discard_damage(layout)
        contents = Contents(layout, manifest)
        names = _store_datasets(contents, inputs, systems, options)
        for system in systems:
            dev = manifest.systems.get(system.name, SystemEntry()).dev
            manifest.systems[system.name] = system.entry(dev, options.allow_missing)
        layout.write_manifest(manifest)
        asked = _asked_work(manifest, names, systems, options)
        failures = _encode_all(contents, asked, options)
        try:
            publish(contents)
        except DatabaseBusy as error:
            raise DatabaseBusy(f"{error} The vectors are stored, so nothing is encoded twice.") from error
    if failures:
        kind = InputError if all(isinstance(error, InputError) for error in failures) else ModelError
        others = ["The other models are built, and can be used."] if len(failures) < len(asked) else []
        raise kind("\n".join([*dict.fromkeys(map(str, failures)), *others]))


def _recipes(systems: list[System], lang: str) -> list[Recipe]:
    return [recipe for system in systems if (recipe := system.recipe(lang))]


def _store_datasets(contents: Contents, inputs: list[Input], systems: list[System], options: BuildOptions) -> list[str]:
    """Store this build's data sets, which are all of them where no file is given, and return their names."""
    manifest = contents.manifest
    only_mending = not (inputs or options.models or systems or options.senses)
    given = {one.dataset.name: one for one in inputs} or {
        name: stored_input(contents, name) for name in manifest.datasets
    }
    for system in systems:
        if not any(system.recipe(one.dataset.lang) for one in given.values()):
            raise InputError(f"{system.name} is for {', '.join(system.recipes)} only. Check --lang, or choose another.")
    for name, entry in list(manifest.datasets.items()):
        if (only_mending or name not in given) and not contents.layout.dataset(entry.id).exists():
            store_input(contents, stored_input(contents, name), options, entry.senses, required=True)
    for one in () if only_mending else given.values():
        needed = max(map(senses_of, _recipes(systems, one.dataset.lang)), default=0)
        senses = senses_asked(options, needed)
        if senses < needed and not options.allow_missing:
            raise InputError(f"The system needs {needed} senses a word, and --senses is {senses}. Leave --senses out.")
        # Systems that use no senses need no WordNet.
        if systems and not needed and not options.models and options.senses is None:
            senses = 0
        store_input(
            contents, one, options, senses, required=bool(options.senses or needed) and not options.allow_missing
        )
    return list(given)


def _asked_work(manifest: Manifest, names: list[str], systems: list[System], options: BuildOptions) -> Work:
    work: Work = {}
    for name in names:
        lang, with_senses = manifest.datasets[name].lang, options.senses != 0
        wanted = dict.fromkeys(options.models, with_senses)
        for recipe in _recipes(systems, lang):
            for model in models_of(recipe):
                model = matching_model(model, [*options.models, *manifest.models]) or model
                wanted[model] = wanted.get(model, False) or (with_senses and bool(options.senses or senses_of(recipe)))
        if not options.models and not systems:
            begun = {model: entry.datasets[name] for model, entry in manifest.models.items() if name in entry.datasets}
            wanted = {model: bool(options.senses) or encoding.senses for model, encoding in begun.items()}
            wanted = wanted or dict.fromkeys(manifest.models or _default_models(lang), with_senses)
        for model, senses in wanted.items():
            work.setdefault(model, {})[name] = senses
    return work


def _default_models(lang: str) -> list[str]:
    return models_of(_recipes([load_system("auxbert"), load_system("baseline")], lang)[0])


def _encode_all(contents: Contents, asked: Work, options: BuildOptions) -> list[CtxsimError]:
    """Build what was asked for, and keep what was built before up to date. Returns the failures among the former."""
    manifest = contents.manifest
    failures: list[CtxsimError] = []
    work = {model: dict(datasets) for model, datasets in asked.items()}
    for model, entry in manifest.models.items():
        for name, encoding in entry.datasets.items():
            if encoding.dataset_id:
                work.setdefault(model, {})[name] = encoding.senses or work.get(model, {}).get(name, False)
    by_name = bool(options.models or options.systems)
    for model, senses in work.items():
        if _is_behind(contents):
            with suppress(CtxsimError):  # Early results are a courtesy. The last publication reports any fault.
                publish(contents, with_systems=False)
        named = model in asked and (
            by_name or model not in manifest.models or options.layers is not None or options.precision != "auto"
        )
        try:
            ModelBuild(contents, model, senses, options, named).run()
        except (ModelError, InputError) as error:
            _withdraw_incomplete(contents, model)
            tolerated = options.allow_missing and model not in options.models and isinstance(error, ModelError)
            if model in asked and not tolerated:
                failures.append(error)
            else:
                log.warning("%s", error)
    return failures


def _is_behind(contents: Contents) -> bool:
    with suppress(StorageError):
        connection, published = open_results(contents.layout.database)
        connection.close()
        return published != contents.manifest
    return True


def _withdraw_incomplete(contents: Contents, model: str) -> None:
    """After a failure, a model no longer claims the data sets for which it has lost vectors."""
    manifest = contents.manifest
    for name, encoding in manifest.models[model].datasets.items() if model in manifest.models else ():
        if model not in manifest.ready_models(name) or missing_part(contents, name, model):
            encoding.dataset_id = None
    contents.layout.write_manifest(manifest)
