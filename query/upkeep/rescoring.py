"""`ctxsim score`: more methods and systems, from the stored vectors."""

from ctxsim.query.errors import InputError, warn_of_skipped
from ctxsim.query.publishing import publish
from ctxsim.query.scoring.names import Method
from ctxsim.query.scoring.scorer import Scorer
from ctxsim.query.store.contents import Contents
from ctxsim.query.store.database import open_results
from ctxsim.query.store.layout import Layout
from ctxsim.query.store.writing import writing
from ctxsim.query.systems.plans import plan_system
from ctxsim.query.systems.predictions import predict
from ctxsim.query.systems.recipes import System, load_system


def score(layout: Layout, methods: list[str], systems: list[str], dev: list[str], allow_missing: bool) -> None:
    if (dev or allow_missing) and not systems:
        raise InputError("--dev and --allow-missing are options of a system. Name one with --system.")
    with writing(layout) as manifest:
        contents = Contents(layout, manifest)
        loaded = [load_system(name, manifest.recipes()) for name in systems]
        for method in methods:
            _check_method(contents, method)
        manifest.methods = list(dict.fromkeys([*manifest.methods, *methods]))
        if methods or not systems:
            publish(contents, again=methods or None)
            layout.write_manifest(manifest)
        for system in loaded:
            _check_system(contents, system, dev, allow_missing)
            manifest.systems[system.name] = system.entry(dev, allow_missing)
        if systems:
            publish(contents)
            layout.write_manifest(manifest)


def _check_method(contents: Contents, method: str) -> None:
    Method.named(method)
    manifest = contents.manifest
    obstacles = [
        Scorer(contents, dataset, model).obstacle(manifest.models[model].layers[-1], method)
        for dataset in manifest.datasets
        for model in manifest.ready_models(dataset)
    ]
    if not obstacles:
        raise InputError("The index has no vectors yet. Run `ctxsim index build`.")
    warn_of_skipped(obstacles)


def _check_system(contents: Contents, system: System, dev: list[str], allow_missing: bool) -> None:
    obstacles: list[str | None] = []
    with open_results(contents.layout.database)[0] as connection:
        for dataset, entry in contents.manifest.datasets.items():
            try:
                plan = plan_system(connection, contents, system, dataset, dev, allow_missing)
                if plan.dev and entry.rated:
                    predict(connection, contents, plan)
                obstacles.append(None)
            except InputError as error:
                obstacles.append(str(error))
    warn_of_skipped(obstacles)
