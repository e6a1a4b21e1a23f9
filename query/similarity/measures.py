"""An index's measures: scoring them from its vectors, and their tables."""

import logging
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from ctxsim.query.errors import StorageError
from ctxsim.query.similarity.chunks import Scores
from ctxsim.query.similarity.method_names import SPACE, SPACE_SENSES, standard_methods
from ctxsim.query.similarity.scorer import Scorer
from ctxsim.query.store.contents import Contents
from ctxsim.query.store.database import ALTERED_TABLE, Connection, insert_arrays, insert_rows
from ctxsim.query.store.manifest import Manifest

log = logging.getLogger(__name__)

SCORES_PER_INSERT = 200_000
SIZES = "SELECT id, count(*) FROM scores WHERE id IN (SELECT unnest(?::INTEGER[])) GROUP BY id"


class Measure(NamedTuple):
    dataset: str
    model: str
    layer: int
    method: str
    made_from: str | None


def stored_scorer(contents: Contents, dataset: str, model: str) -> Scorer:
    vectors, entry = contents.vectors(dataset, model), contents.manifest.models[model]
    is_spaceless = entry.datasets[dataset].wants_space and not entry.space
    return Scorer(vectors.dataset, vectors.first_senses, vectors, dataset, model, is_spaceless)


def _stored_measures(connection: Connection) -> dict[Measure, int]:
    rows = connection.sql("SELECT id, dataset, model, layer, method, made_from FROM measures ORDER BY id").fetchall()
    return {Measure(*measure): number for number, *measure in rows}


def added_measures(connection: Connection) -> dict[Measure, int]:
    """The measures that users added, with their ids."""
    try:
        return {
            measure: number for measure, number in _stored_measures(connection).items() if measure.made_from is None
        }
    except ALTERED_TABLE:
        return {}


def forget_outdated_added_measures(connection: Connection, contents: Contents, published: Manifest) -> None:
    added = added_measures(connection)
    sizes = dict(connection.execute(SIZES, [list(added.values())]).fetchall()) if added else {}
    for name in dict.fromkeys(measure.dataset for measure in added):
        ids = [number for measure, number in added.items() if measure.dataset == name]
        entry = contents.manifest.datasets.get(name)
        if entry is None:
            drop_measures(connection, ids)
        elif not contents.has_same_pairs(name, published):
            drop_measures(connection, ids)
            log.warning("The texts of %s have changed, so the %d measures that you added are gone.", name, len(ids))
        elif partial := [number for number in ids if sizes.get(number) != entry.items * entry.slots]:
            drop_measures(connection, partial)
            log.warning("%d measures that you added to %s had lost scores, and are gone.", len(partial), name)


def _wanted(contents: Contents, stored: Collection[Measure]) -> list[Measure]:
    """A method that was once stored stays so, and a user's own measure is never displaced."""
    manifest, wanted = contents.manifest, []
    computed = [measure for measure in stored if measure.made_from]
    for dataset in manifest.paired_datasets():
        for model in manifest.ready_models(dataset):
            scorer, origin = stored_scorer(contents, dataset, model), manifest.made_from(dataset, model)
            earlier = [measure.method for measure in computed if (measure.dataset, measure.model) == (dataset, model)]
            methods = dict.fromkeys([*standard_methods(scorer.k), SPACE, SPACE_SENSES, *manifest.methods, *earlier])
            wanted += [
                Measure(dataset, model, layer, method, origin)
                for layer in manifest.models[model].layers
                for method in methods
                if not scorer.available.why_not(layer, method)
                and Measure(dataset, model, layer, method, None) not in stored
            ]
    return wanted


def sync_measures(connection: Connection, contents: Contents, again: Collection[str] | None) -> None:
    stored = _stored_measures(connection)
    wanted = _wanted(contents, stored)
    kept = {measure for measure in wanted if measure in stored and again is not None and measure.method not in again}
    outdated = [number for measure, number in stored.items() if measure.made_from and measure not in kept]
    drop_measures(connection, outdated)
    missing: dict[tuple[str, str], dict[int, list[Measure]]] = {}
    for measure in wanted:
        if measure not in kept:
            missing.setdefault((measure.dataset, measure.model), {}).setdefault(measure.layer, []).append(measure)
    for (dataset, model), by_layer in missing.items():
        scorer, entry = stored_scorer(contents, dataset, model), contents.manifest.datasets[dataset]
        scored: list[tuple[Measure, Scores]] = []
        for layer, measures in by_layer.items():
            methods = [measure.method for measure in measures]
            scored += zip(measures, scorer.score_together(layer, methods), strict=True)
            if len(scored) * entry.items >= SCORES_PER_INSERT or layer == max(by_layer):
                insert_measures(connection, scored, entry.slots)
                scored = []


def drop_measures(connection: Connection, ids: Sequence[int]) -> None:
    for table in ("measures", "scores", "sense_choices") if ids else ():
        connection.execute(f"DELETE FROM {table} WHERE id IN ({', '.join(map(str, ids))})")


def insert_measures(connection: Connection, scored: Sequence[tuple[Measure, Scores]], slots_per_item: int) -> None:
    """Store measures of one data set."""
    [(first,)] = connection.sql("SELECT coalesce(max(id), 0) + 1 FROM measures").fetchall()
    sims = np.stack([scores.sims for _, scores in scored])
    if not np.isfinite(sims).all():
        raise StorageError(f"The vectors of {scored[0][0].model} give scores that are no numbers. Check the model.")
    insert_rows(connection, "measures", ((first + n, *measure) for n, (measure, _) in enumerate(scored)))

    def position(slots: np.ndarray) -> dict[str, np.ndarray]:
        return {"item": slots // slots_per_item + 1, "slot": slots % slots_per_item + 1}

    numbers, slots = np.indices(sims.shape, np.int32).reshape(2, -1)
    insert_arrays(connection, "scores", {"id": first + numbers, **position(slots), "sim": sims.ravel()})
    if choosing := {n: scores.chosen for n, (_, scores) in enumerate(scored) if scores.chosen is not None}:
        chosen = np.stack(list(choosing.values()))
        choosers, rows, sides = np.nonzero(chosen >= 0)
        ids = first + np.array(list(choosing))[choosers]
        columns = {"id": ids, **position(rows), "word": sides + 1, "sense_row": chosen[choosers, rows, sides]}
        insert_arrays(connection, "sense_choices", columns)
