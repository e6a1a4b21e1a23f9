"""`ctxsim score`, and the measures that users compute themselves."""

import numpy as np
from msgspec.structs import replace
from numpy.typing import ArrayLike

from ctxsim.query.errors import InputError, warn_of_skipped
from ctxsim.query.results.publishing import publish
from ctxsim.query.similarity.chunks import Scores
from ctxsim.query.similarity.measures import Measure, added_measures, drop_measures, insert_measures, stored_scorer
from ctxsim.query.similarity.method_names import Method, is_method
from ctxsim.query.similarity.systems.registry import with_systems
from ctxsim.query.similarity.systems.tables import sync_systems
from ctxsim.query.store.contents import Contents
from ctxsim.query.store.database import Connection
from ctxsim.query.store.layout import Layout
from ctxsim.query.store.manifest import DatasetEntry
from ctxsim.query.store.writing import writing


def score(layout: Layout, methods: list[str], systems: list[str], dev: list[str], allow_missing: bool) -> None:
    if (dev or allow_missing) and not systems:
        raise InputError("--dev and --allow-missing are options of a system. Name one with --system.")
    with writing(layout) as contents:
        for name in dev:
            contents.manifest.paired_dataset(name)
        manifest, asked = with_systems(contents.manifest, systems, allow_missing, dev)
        for method in methods:
            _check_method(contents, method)
        contents = contents.with_manifest(replace(manifest, methods=list(dict.fromkeys(manifest.methods + methods))))

        def require_runs(connection: Connection) -> None:
            refusals = sync_systems(connection, contents, anew=[system.name for system in asked]) if asked else {}
            for system in asked:
                warn_of_skipped([refusals.get((dataset, system.name)) for dataset in manifest.paired_datasets()])

        publish(contents, require_runs, again=methods if methods or systems else None)


def _check_method(contents: Contents, method: str) -> None:
    Method.named(method)
    manifest = contents.manifest
    available = [
        stored_scorer(contents, dataset, model).available
        for dataset in manifest.paired_datasets()
        for model in manifest.ready_models(dataset)
    ]
    if not available:
        raise InputError("The index has no vectors of pairs yet. Run `ctxsim index build`.")
    warn_of_skipped([found.why_not(found.usual_layer(method), method) for found in available])


def add_measure(layout: Layout, dataset: str, model: str, layer: int, method: str, sims: ArrayLike) -> None:
    with writing(layout) as contents:
        dataset = contents.manifest.paired_dataset(dataset)
        entry = contents.manifest.datasets[dataset]
        if not model.strip() or not method.strip() or not isinstance(layer, int | np.integer) or layer < 0:
            raise InputError("A measure needs a model's name, a method's name and a layer from 0. Give all three.")
        if model in contents.manifest.models and is_method(method):
            raise InputError(f"ctxsim computes {method} for {model} itself. Give your method another name.")
        scores, measure = Scores(_checked(sims, dataset, entry)), Measure(dataset, model, int(layer), method, None)

        def store(connection: Connection) -> None:
            earlier = added_measures(connection).get(measure)
            drop_measures(connection, [] if earlier is None else [earlier])
            insert_measures(connection, [(measure, scores)], entry.slots)

        publish(contents, store)


def _checked(sims: ArrayLike, dataset: str, entry: DatasetEntry) -> np.ndarray:
    try:
        values: np.ndarray = np.ma.filled(np.ma.asarray(sims, dtype=float), np.nan)
    except (TypeError, ValueError) as error:
        raise InputError("The similarities are not an array of numbers. Give one number for each slot.") from error
    shapes = (entry.items, entry.slots), (entry.items * entry.slots,)
    if values.shape not in shapes:
        raise InputError(f"The similarities have shape {values.shape}. For {dataset}, give {shapes[0]} or {shapes[1]}.")
    if not np.isfinite(values).all():
        item = np.flatnonzero(~np.isfinite(values))[0] // entry.slots + 1
        raise InputError(f"The similarity of item {item} is NaN or infinite. Give a number for every slot.")
    return values.ravel()
