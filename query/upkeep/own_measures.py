"""Measures that users compute themselves."""

import numpy as np
from numpy.typing import ArrayLike

from ctxsim.query.api.errors import InputError
from ctxsim.query.publishing import publish
from ctxsim.query.publishing.measures import Measure, added_measures, drop_measures, insert_measures
from ctxsim.query.scoring.chunks import Scores
from ctxsim.query.scoring.names import is_method
from ctxsim.query.store.database import Connection
from ctxsim.query.store.layout import Layout
from ctxsim.query.store.manifest import DatasetEntry
from ctxsim.query.store.writing import writing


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
