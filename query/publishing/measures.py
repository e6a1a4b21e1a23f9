"""The tables of measures, their scores and their chosen senses."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from ctxsim.query.errors import StorageError
from ctxsim.query.scoring.chunks import Scores
from ctxsim.query.scoring.names import standard_methods
from ctxsim.query.scoring.scorer import Scorer
from ctxsim.query.store.contents import Contents
from ctxsim.query.store.database import Connection, insert_arrays, insert_rows

SCORES_PER_INSERT = 200_000


class Measure(NamedTuple):
    dataset: str
    model: str
    layer: int
    method: str
    made_from: str | None


def _wanted(contents: Contents) -> list[Measure]:
    manifest, wanted = contents.manifest, []
    for dataset in manifest.datasets:
        for model in manifest.ready_models(dataset):
            scorer, origin = Scorer(contents, dataset, model), manifest.made_from(dataset, model)
            methods = dict.fromkeys([*standard_methods(scorer.senses), *manifest.methods])
            wanted += [
                Measure(dataset, model, layer, method, origin)
                for layer in manifest.models[model].layers
                for method in methods
                if not scorer.obstacle(layer, method)
            ]
    return wanted


def sync_measures(connection: Connection, contents: Contents, again: Collection[str] | None) -> None:
    wanted = _wanted(contents)
    stored = {Measure(*measure): number for number, *measure in connection.sql("FROM measures").fetchall()}
    kept = {measure for measure in wanted if measure in stored and again is not None and measure.method not in again}
    delete_measures(connection, [number for one, number in stored.items() if one.made_from and one not in kept])
    missing: dict[tuple[str, str], dict[int, list[Measure]]] = {}
    for measure in wanted:
        if measure not in kept:
            missing.setdefault((measure.dataset, measure.model), {}).setdefault(measure.layer, []).append(measure)
    for (dataset, model), by_layer in missing.items():
        scorer, entry = Scorer(contents, dataset, model), contents.manifest.datasets[dataset]
        scored: list[tuple[Measure, Scores]] = []
        for layer, measures in by_layer.items():
            scored += zip(measures, scorer.score_together(layer, [one.method for one in measures]), strict=True)
            if len(scored) * entry.items >= SCORES_PER_INSERT or layer == max(by_layer):
                insert_measures(connection, scored, entry.slots)
                scored = []


def delete_measures(connection: Connection, ids: Sequence[int]) -> None:
    for table in ("measures", "scores", "sense_choices") if ids else ():
        connection.execute(f"DELETE FROM {table} WHERE id IN ({', '.join(map(str, ids))})")


def insert_measures(connection: Connection, scored: Sequence[tuple[Measure, Scores]], slots_per_item: int) -> None:
    """Store measures of one data set."""
    [(first,)] = connection.sql("SELECT coalesce(max(id), 0) + 1 FROM measures").fetchall()
    sims = np.stack([scores.sims for _, scores in scored])
    if not np.isfinite(sims).all():
        raise StorageError(f"The vectors of {scored[0][0].model} give scores that are no numbers. Check the model.")
    insert_rows(connection, "measures", ((first + n, *measure) for n, (measure, _) in enumerate(scored)))

    def place(slots: np.ndarray) -> dict[str, np.ndarray]:
        return {"item": slots // slots_per_item + 1, "slot": slots % slots_per_item + 1}

    numbers, slots = np.indices(sims.shape, np.int32).reshape(2, -1)
    insert_arrays(connection, "scores", {"id": first + numbers, **place(slots), "sim": sims.ravel()})
    if choosing := {n: scores.chosen for n, (_, scores) in enumerate(scored) if scores.chosen is not None}:
        chosen = np.stack(list(choosing.values()))
        choosers, rows = np.nonzero(chosen >= 0)
        ids = first + np.array(list(choosing))[choosers]
        columns = {"id": ids, **place(rows // 2), "word": rows % 2 + 1, "sense_row": chosen[choosers, rows]}
        insert_arrays(connection, "sense_choices", columns)
