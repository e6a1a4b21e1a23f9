"""`ctxsim versus`: two models or systems on the same resamples, layer by layer.

Holm's adjustment is over layers, and not over data sets or metrics.
"""

from collections.abc import Callable, Iterator
from itertools import accumulate
from pathlib import PurePath
from typing import Any, NamedTuple

from ctxsim.query.arguments import Row, whole_number
from ctxsim.query.errors import InputError, unknown
from ctxsim.query.similarity.layers import TWO_PAIRS, checked_metric, headlines
from ctxsim.query.similarity.metrics import CROSS_VALIDATED, FOLDS, NO_GOLD, RESAMPLES, has_ordinal_gold, resampling_of
from ctxsim.query.store.database import Connection, fetch_rows, run_query
from ctxsim.query.store.reading import Snapshot

# The folds rank layers without fitting thresholds.
RANKED_BY = {"accuracy": "auc", "alpha": "spearman", "subtask1": "subtask2"}
PAIRED = """
    WITH versus_a AS (FROM {}), versus_b AS (FROM {})
    FROM paired('versus_a', 'versus_b', resamples := ?, seed := ?, ordinal := ?)
"""


class PredictionQuery(NamedTuple):
    """The macro call that gives one side's predictions, with its arguments."""

    layer: int | None
    protocol: str
    call: str
    arguments: list[Any]


class Side(NamedTuple):
    """A model on one data set, with the layers that have its method; or a system, with none."""

    dataset: str
    name: str
    method: str
    layers: list[int]
    protocol: str = NO_GOLD

    def at(self, depth: float) -> PredictionQuery:
        """At the layer that is nearest to a share of the model's depth."""
        if not self.layers:
            return PredictionQuery(None, self.protocol, "system_of(?, ?)", [self.dataset, self.name])
        return self.at_layer(min(self.layers, key=lambda layer: abs(layer - depth * self.layers[-1])))

    def at_layer(self, layer: int) -> PredictionQuery:
        call = "measure_of(?, ?, ?, of_method := ?)"
        return PredictionQuery(layer, NO_GOLD, call, [self.dataset, self.name, layer, self.method])

    def at_its_best(self, metric: str) -> PredictionQuery:
        if len(self.layers) < 2:
            return self.at(1)
        call = "cv_select_best(?, by_metric := ?, models := ?, methods := ?)"
        arguments = [self.dataset, RANKED_BY.get(metric, metric), [self.name], [self.method]]
        return PredictionQuery(None, CROSS_VALIDATED, call, arguments)


def versus(
    snapshot: Snapshot,
    names: tuple[str, str],
    datasets: list[str],
    methods: list[str],
    metrics: list[str],
    seed: int,
    progress: Callable[[str, float, float], None] | None,
) -> list[Row]:
    if len(methods) > 2:
        raise InputError("Give one --method for both models, or one for each.")
    connection, manifest, usual = snapshot.connection, snapshot.manifest, headlines(snapshot)
    methods, metrics = (methods or ["cosine"]) * 2, list(map(checked_metric, metrics))
    if unrated := [name for name in map(manifest.paired_dataset, datasets) if name not in usual]:
        raise InputError(f"{unrated[0]} has no gold to compare by. Add ratings to its file, or build with --gold.")
    sides = list(zip(names, methods, strict=False))
    comparisons, errors = [], [InputError("No data set has gold. Add ratings to a file, or build with --gold.")]
    for dataset in datasets or usual:
        try:
            comparisons.append([_side(connection, dataset, name, method) for name, method in sides])
        except InputError as error:
            errors.append(error)
    if not comparisons or len(comparisons) < len(datasets):
        raise errors[-1]

    rows = []
    for a, b in comparisons:
        wanted, entry = metrics or usual[a.dataset], manifest.datasets[a.dataset]
        pairings = list(_by_layer(a, b))
        if len(pairings) > 1 and entry.rated >= FOLDS and len(fetch_rows(connection, TWO_PAIRS, [a.dataset])) > 1:
            pairings.append((a.at_its_best(wanted[-1]), b.at_its_best(wanted[-1])))
        # The bootstrap's smallest p is 2 / resamples, and must stay under .05 when it is multiplied by the layers.
        layers = sum(of_a.layer is not None or of_b.layer is not None for of_a, of_b in pairings)
        resamples = max(RESAMPLES, 40 * layers)
        options = [resamples, whole_number("--seed", seed), has_ordinal_gold(connection, a.dataset)]
        run_query(connection, f"CREATE OR REPLACE TEMP TABLE predictions_a AS FROM {a.at(1).call}", a.at(1).arguments)
        resampling = resampling_of(connection, "predictions_a", resamples)
        found = []
        for done, (of_a, of_b) in enumerate(pairings, 1):
            found += _paired(connection, of_a, of_b, options)
            if progress:
                progress(a.dataset, done, len(pairings))
        if resampling.caveat:  # Only two sides that are the same keep their p, of 1.
            found = [row if row["ci_low"] == row["ci_high"] == 0 else row | {"p": None} for row in found]
        about = {"resamples": resampling.resamples, "reason": resampling.caveat}
        about |= {"name_a": a.name, "name_b": b.name, "method_a": a.method or None, "method_b": b.method or None}
        for metric in wanted:
            if not (of_metric := [row for row in found if row["metric"] == metric]):
                raise InputError(f"{a.dataset} has no {metric}. Choose another --metric or --dataset.")
            rows += [{"dataset": a.dataset} | row | about for row in _adjusted(of_metric)]
    return rows


def _side(connection: Connection, dataset: str, name: str, method: str) -> Side:
    """A model may go by the last part of its name."""
    query = "SELECT system, protocol FROM system_runs WHERE dataset = ?"
    systems = dict(connection.execute(query, [dataset]).fetchall())
    query = "SELECT model, method, layer FROM measures WHERE dataset = ? ORDER BY layer"
    measures = connection.execute(query, [dataset]).fetchall()
    models = {model for model, _, _ in measures}
    if name in systems and name not in models:
        return Side(dataset, name, "", [], systems[name])
    if len(named := [name] if name in models else [model for model in models if PurePath(model).name == name]) != 1:
        raise unknown(
            "model or system",
            name,
            models | systems.keys(),
            f"These are the ones scored on {dataset}. `ctxsim score --system` adds one.",
        )
    of_model = [(stored, layer) for model, stored, layer in measures if model == named[0]]
    if not (layers := [layer for stored, layer in of_model if stored == method]):
        raise unknown("method", method, dict(of_model), f"`ctxsim score --method` adds one to {name}.")
    return Side(dataset, named[0], method, layers)


def _by_layer(a: Side, b: Side) -> Iterator[tuple[PredictionQuery, PredictionQuery]]:
    """The same layers where both models end at the same one. Otherwise the same share of their depth."""
    if a.layers[-1:] == b.layers[-1:] != []:
        return ((a.at_layer(layer), b.at_layer(layer)) for layer in a.layers if layer in b.layers)
    leading = min((side.layers for side in (a, b) if len(side.layers) > 1), key=len, default=[1])
    return ((a.at(layer / leading[-1]), b.at(layer / leading[-1])) for layer in leading)


def _paired(connection: Connection, a: PredictionQuery, b: PredictionQuery, options: list[Any]) -> list[Row]:
    found = run_query(connection, PAIRED.format(a.call, b.call), [*a.arguments, *b.arguments, *options]).fetchall()
    return [
        {"metric": metric, "layer_a": a.layer, "layer_b": b.layer, "protocol_a": a.protocol, "protocol_b": b.protocol}
        | {"value_a": value_a, "value_b": value_b, "difference": difference, "ci_low": low, "ci_high": high}
        | {"p": None if difference is None else p}
        for metric, value_a, value_b, difference, low, high, p in found
    ]


def _adjusted(rows: list[Row]) -> list[Row]:
    """By Holm's method, over the layers. A row without layers is a test of its own."""
    has_layer = [row["layer_a"] is not None or row["layer_b"] is not None for row in rows]
    tested = sorted(
        (row["p"], position) for position, row in enumerate(rows) if has_layer[position] and row["p"] is not None
    )
    scaled = accumulate((min(1.0, p * (len(tested) - rank)) for rank, (p, _) in enumerate(tested)), max)
    adjusted = {position: p for (_, position), p in zip(tested, scaled, strict=True)}
    return [row | {"p_adjusted": adjusted.get(position, row["p"])} for position, row in enumerate(rows)]
