"""A data set of pairs: its systems, its best measures, and the pairs that one of them misses most."""

from typing import NamedTuple

from ctxsim.query import explanations
from ctxsim.query.arguments import Row
from ctxsim.query.figures import charts
from ctxsim.query.figures.parts import Example
from ctxsim.query.pages import Figure, Snapshot
from ctxsim.query.report import analyses, items, systems
from ctxsim.query.report.items import Scored
from ctxsim.query.senses.tags import tagger_note
from ctxsim.query.store.database import fetch_rows

PAIRS_SHOWN = 20
SYSTEMS = (
    "SELECT system, metric, value, ci_low, ci_high, protocol, note FROM system_scores JOIN ctxsim_headlines "
    "USING (dataset, metric) WHERE dataset = ? ORDER BY metric, value DESC NULLS LAST, system"
)
LEADERBOARD = (
    "SELECT metric, model, layer, method, value FROM leaderboard JOIN ctxsim_headlines USING (dataset, metric) "
    "WHERE dataset = ? AND value IS NOT NULL "
    "QUALIFY row_number() OVER (PARTITION BY metric ORDER BY value DESC, model, layer, method) <= 5 "
    "ORDER BY metric, value DESC, model, layer, method"
)
LAYERS = (
    "SELECT model, metric, layer, value FROM layer_profiles JOIN ctxsim_headlines USING (dataset, metric) "
    "WHERE dataset = ? AND method = 'cosine' AND value IS NOT NULL ORDER BY ALL"
)
UNRATED_LAYERS = (
    "SELECT model, 'cosine' AS metric, layer, avg(sim) AS value FROM predictions "
    "WHERE dataset = ? AND method = 'cosine' GROUP BY ALL ORDER BY ALL"
)


class QueryResult(NamedTuple):
    """`sql` has its parameters written in, for the user to run."""

    rows: list[Row]
    sql: str


class Pairs(NamedTuple):
    """The `examples` are the rows of the result "pairs": the worst misses, if the data is rated."""

    is_rated: bool
    scorer: str
    metrics_note: str
    models: list[str]
    system_names: list[str]
    results: dict[str, QueryResult]
    examples: list[Example]
    figures: dict[str, Figure]


def _query_result(snapshot: Snapshot, query: str, parameters: list[object]) -> QueryResult:
    literals = [
        str(value) if isinstance(value, int) else "'" + str(value).replace("'", "''") + "'" for value in parameters
    ]
    sql = "".join(piece + literal for piece, literal in zip(query.split("?"), [*literals, ""], strict=True))
    return QueryResult(fetch_rows(snapshot.connection, query, parameters), sql)


def pairs(snapshot: Snapshot, dataset: str, system: str | None, measure: tuple[str, int, str] | None) -> Pairs:
    """Under a system, or a model's layer and method, or else as the report chooses."""
    is_rated = bool(snapshot.manifest.datasets[dataset].rated)
    if system:
        scored = Scored.by_system(dataset, system)
    else:
        scored = Scored.by_measure(dataset, *measure) if measure else items.featured(snapshot, dataset)
    query = items.MISSES if is_rated else items.MOST_SIMILAR
    chosen = _query_result(snapshot, query.format(scored.query), [*scored.parameters, PAIRS_SHOWN])
    queries = {"systems": SYSTEMS, "leaderboard": LEADERBOARD, "layers": LAYERS if is_rated else UNRATED_LAYERS}
    results = {name: _query_result(snapshot, query, [dataset]) for name, query in queries.items()} | {"pairs": chosen}
    figures = {"pairs": items.figure(dataset, scored.label, scored.rows(snapshot))}
    if (section := systems.systems(snapshot, dataset)).figures:
        figures["systems"] = section.figures[0]
    if by_layer := results["layers"].rows:
        figures["layers"] = analyses.layer_curves(dataset, by_layer)
    models, system_names = snapshot.manifest.ready_models(dataset), items.scored_systems(snapshot, dataset)
    examples = [items.example(snapshot, dataset, row) for row in chosen.rows]
    return Pairs(is_rated, scored.label, section.text, models, system_names, results, examples, figures)


class Explanation(NamedTuple):
    """`parts` are those of `ctxsim explain` for the `model`."""

    parts: dict[str, list[Row]]
    model: str
    models: list[str]
    senses_note: str
    figure: Figure


def explanation(snapshot: Snapshot, dataset: str, item: int, model: str | None) -> Explanation:
    models = snapshot.manifest.ready_models(dataset)
    model = model or models[0]
    parts = explanations.explain(snapshot, dataset, item, model, None, None)
    slots = {"sim": "similarity", "sim1": "context 1", "sim2": "context 2"}
    points = [
        {"metric": row["method"], "layer": row["layer"], "slot": name, "value": row[key]}
        for row in parts["layers"]
        for key, name in slots.items()
        if key in row
    ]
    caption, chart = f"Item {item} of {dataset}, by layer", charts.curves(points, "layer", "slot", "similarity")
    figure = Figure(f"layers-{dataset}-{item}", caption, chart, f"{caption} of {model}")
    return Explanation(parts, model, models, tagger_note(snapshot, dataset) or "", figure)
