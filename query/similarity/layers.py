"""The rows of `ctxsim layers`, `vote` and `score`: checked arguments for the views and macros in sql/."""

import logging
from dataclasses import dataclass

from ctxsim.query.arguments import Row
from ctxsim.query.errors import InputError, unknown
from ctxsim.query.similarity.metrics import (
    CROSS_VALIDATED,
    IN_SAMPLE,
    NO_GOLD,
    Overlap,
    has_ordinal_gold,
    overlap_with,
    protocol_after_tuning,
    rated_item_keys,
    resampling_of,
    scores_with_intervals,
)
from ctxsim.query.store.database import fetch_rows
from ctxsim.query.store.reading import Snapshot

log = logging.getLogger(__name__)

METRICS = ("subtask1", "subtask2", "pearson", "spearman", "auc", "accuracy", "alpha")
PROFILES = """
    SELECT dataset, model, method, metric, layer, value, n, rank, usual IS NOT NULL AS is_headline
    FROM layer_profiles LEFT JOIN (SELECT *, true AS usual FROM ctxsim_headlines) USING (dataset, metric)
    WHERE list_contains($dataset, dataset) AND list_contains($model, model) AND list_contains($method, method)
        AND (list_contains($metric, metric) OR (is_headline AND $with_headlines)) AND ($top IS NULL OR rank <= $top)
    ORDER BY dataset, model, method, NOT is_headline, metric, rank, layer
"""
AVERAGES = """
    SELECT *, rank() OVER (PARTITION BY model, method, metric ORDER BY value DESC NULLS LAST) AS rank,
        metric LIKE 'subtask%' AS is_headline
    FROM layer_averages
    WHERE list_contains($model, model) AND list_contains($method, method) AND list_contains($metric, metric)
    QUALIFY $top IS NULL OR rank <= $top ORDER BY model, method, metric, rank, layer
"""
SCORED = f"""
    SELECT dataset, system, NULL AS model, NULL AS method, protocol, note FROM system_runs
    WHERE $everything OR list_contains($systems::VARCHAR[], system)
    UNION
    SELECT dataset, NULL, model, method, '{NO_GOLD}', '' FROM measures
    WHERE $everything OR list_contains($methods::VARCHAR[], method)
    ORDER BY ALL
"""
VOTERS = """
    WITH pool AS (FROM measures WHERE list_contains($models, model) AND list_contains($methods, method))
    SELECT DISTINCT model FROM (FROM pool WHERE dataset = $dataset)
    SEMI JOIN (FROM pool WHERE dataset = $tuned_on) USING (model, layer, method) ORDER BY model
"""
TWO_PAIRS = "SELECT DISTINCT pair FROM items WHERE dataset = ? LIMIT 2"


def _checked_names(snapshot: Snapshot, column: str, wanted: list[str], datasets: list[str]) -> list[str]:
    """The models or methods named, each checked; all that the data sets have where none is."""
    query = f"SELECT DISTINCT {column} FROM measures WHERE list_contains(?, dataset)"
    known = [name for (name,) in snapshot.connection.execute(query, [datasets]).fetchall()]
    if strays := [name for name in wanted if name not in known]:
        raise unknown(column, strays[0], known, "`ctxsim score --method` adds one." if column == "method" else "")
    return wanted or known


def checked_metric(name: str) -> str:
    if name not in METRICS:
        raise unknown("metric", name, METRICS)
    return name


def headlines(snapshot: Snapshot) -> dict[str, list[str]]:
    """The usual metrics of each data set that has gold."""
    query = "SELECT dataset, list(metric ORDER BY metric) FROM ctxsim_headlines GROUP BY dataset ORDER BY dataset"
    return dict(snapshot.connection.execute(query).fetchall())


def layers(
    snapshot: Snapshot,
    datasets: list[str],
    models: list[str],
    methods: list[str],
    metrics: list[str],
    top: int | None,
    average: bool,
) -> list[Row]:
    if average and datasets:
        raise InputError("--average is over all the two-slot data sets. Leave --dataset out.")
    datasets = [snapshot.manifest.dataset(name) for name in datasets or snapshot.manifest.datasets]
    if not any(snapshot.manifest.datasets[name].rated for name in datasets):
        raise InputError("Layers are ranked by gold, and there is none. Add ratings to the file, or build with --gold.")
    filters = {
        "model": _checked_names(snapshot, "model", models, datasets),
        "method": _checked_names(snapshot, "method", methods or ["cosine"], datasets),
        "metric": list(map(checked_metric, metrics)) or ["subtask1", "subtask2", "auc", "alpha"],
        "top": top,
    }
    if average:
        rows = fetch_rows(snapshot.connection, AVERAGES, filters)
    else:
        rows = fetch_rows(snapshot.connection, PROFILES, filters | {"dataset": datasets, "with_headlines": not metrics})
    # The gold that scores the layers also ranks them.
    return [row | {"protocol": IN_SAMPLE} for row in rows]


def scored(snapshot: Snapshot, methods: list[str], systems: list[str]) -> list[Row]:
    """A row for each of these that a data set has. With neither, for all."""
    named = {"methods": methods, "systems": systems, "everything": not (methods or systems)}
    return fetch_rows(snapshot.connection, SCORED, named)


@dataclass(frozen=True)
class VoteOptions:
    """Without `dev`, the vote is cross-validated on `dataset`."""

    dataset: str | None
    dev: str | None
    models: list[str]
    methods: list[str]
    r: float
    transform: str
    metric: str
    folds: int
    seed: int


def _arguments(snapshot: Snapshot, asked: VoteOptions) -> Row:
    """The named parameters of the voting macros."""
    manifest = snapshot.manifest
    dataset = manifest.paired_dataset(asked.dataset)
    tuned_on = manifest.paired_dataset(asked.dev or dataset)
    if manifest.datasets[tuned_on].rated < 2:
        raise InputError(f"{tuned_on} has too little gold to rank measures by. Name a set that has gold with --dev.")
    if not asked.dev and len(fetch_rows(snapshot.connection, TWO_PAIRS, [dataset])) < 2:
        raise InputError(f"Folds never split a word pair, and {dataset} has only one. Rank on another set with --dev.")
    for name in (tuned_on, dataset):
        pool = {"models": _checked_names(snapshot, "model", asked.models, [name])}
        pool["methods"] = _checked_names(snapshot, "method", asked.methods, [name])
    source = {"dev": tuned_on} if asked.dev else {"k": asked.folds, "seed": asked.seed}
    return pool | source | {"dataset": dataset, "metric": checked_metric(asked.metric)}


def _voting_models(snapshot: Snapshot, arguments: Row) -> list[str]:
    """Those that the development set has too."""
    pool = {key: arguments[key] for key in ("dataset", "models", "methods")}
    found = fetch_rows(snapshot.connection, VOTERS, pool | {"tuned_on": arguments.get("dev", arguments["dataset"])})
    return [row["model"] for row in found]


def _require_rows(rows: list[Row], asked: VoteOptions) -> list[Row]:
    if not rows:
        raise InputError(f"No measure can be ranked by {asked.metric} on this gold. Try another --metric or --dev.")
    return rows


def vote(snapshot: Snapshot, asked: VoteOptions, predictions: bool) -> list[Row]:
    """The vote's scores with their intervals or, on request or without gold, its predictions."""
    arguments = _arguments(snapshot, asked)
    arguments.update(r=asked.r, f=asked.transform)
    connection, entry = snapshot.connection, snapshot.manifest.datasets[arguments["dataset"]]
    call = "vote($dev, $dataset" if asked.dev else "cv_vote($dataset, k := $k, seed := $seed"
    options = "r := $r, f := $f, by_metric := $metric, models := $models, methods := $methods"
    fetch_rows(connection, f"CREATE TEMP TABLE voted AS FROM {call}, {options})", arguments)
    votes = _require_rows(fetch_rows(connection, "FROM voted ORDER BY item, slot"), asked)
    dataset, protocol, overlap = arguments["dataset"], CROSS_VALIDATED, Overlap()
    if asked.dev:
        overlap = overlap_with(connection, dataset, rated_item_keys(connection, asked.dev))
        protocol = protocol_after_tuning(entry, overlap)
    if overlap.items:
        log.warning("%d of the %d items of %s are development rows too.", overlap.items, entry.items, dataset)
    about = {"protocol": protocol, "dev_overlap": overlap.items, "models": _voting_models(snapshot, arguments)}
    if predictions or not entry.rated:
        return [row | about for row in votes]
    if caveat := resampling_of(connection, "voted").caveat:
        log.warning("%s has %s.", dataset, caveat)
    scores = scores_with_intervals(connection, "voted", has_ordinal_gold(connection, dataset))
    usual = headlines(snapshot)
    return sorted((row | about for row in scores), key=lambda row: row["metric"] not in usual[dataset])


def sweep(snapshot: Snapshot, asked: VoteOptions) -> list[Row]:
    if asked.dev:
        raise InputError("--sweep is cross-validated on one data set. Leave --dev out.")
    options = "by_metric := $metric, k := $k, seed := $seed, models := $models, methods := $methods"
    arguments = _arguments(snapshot, asked)
    rows = fetch_rows(snapshot.connection, f"FROM vote_sweep($dataset, {options}) ORDER BY metric, f, r", arguments)
    about = {"protocol": CROSS_VALIDATED, "models": _voting_models(snapshot, arguments)}
    return [row | about for row in _require_rows(rows, asked)]
