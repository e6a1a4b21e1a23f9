"""A data set of pairs: its systems, its best measures, and the pairs that one of them misses most."""

from typing import NamedTuple

from ctxsim.query import explanations
from ctxsim.query.arguments import Row
from ctxsim.query.figures import pair_charts
from ctxsim.query.pages import Figure, Snapshot, analyses, items, systems
from ctxsim.query.pages.items import Scored
from ctxsim.query.pages.parts import Example
from ctxsim.query.senses.tags import tagger_note
from ctxsim.query.similarity.layers import layers
from ctxsim.query.store.database import fetch_rows

PAIRS_SHOWN = 20
SYSTEMS = (
    "SELECT system, metric, value, ci_low, ci_high, protocol, note FROM system_scores JOIN ctxsim_headlines "
    "USING (dataset, metric) WHERE dataset = ? ORDER BY metric, value DESC NULLS LAST, system"
)
# Plain cosine leads, as in `ctxsim layers`. The others were picked from many more, on the same rows.
LEADERBOARD = (
    "SELECT metric, model, layer, method, value FROM layer_profiles JOIN ctxsim_headlines USING (dataset, metric) "
    "WHERE dataset = ? AND value IS NOT NULL AND rank = 1 QUALIFY method = 'cosine' "
    "OR row_number() OVER (PARTITION BY metric, method = 'cosine' ORDER BY value DESC, model, layer, method) <= 5 "
    "ORDER BY metric, method <> 'cosine', value DESC, model, layer, method"
)
UNRATED_LAYERS = (
    "SELECT model, 'cosine' AS metric, layer, avg(sim) AS value FROM predictions "
    "WHERE dataset = ? AND method = 'cosine' GROUP BY ALL ORDER BY ALL"
)


class Measure(NamedTuple):
    model: str
    layer: int
    method: str


class QueryResult(NamedTuple):
    """`command` has the arguments with which ctxsim prints the rows."""

    rows: list[Row]
    command: list[str]


class Pairs(NamedTuple):
    """The `examples` are the rows of the result "pairs": the worst misses, if the data is rated.

    They are by the `system` or else by the `measure`.
    """

    is_rated: bool
    scorer: str
    system: str | None
    measure: Measure | None
    metrics_note: str
    system_names: list[str]
    results: dict[str, QueryResult]
    examples: list[Example]
    figures: dict[str, Figure]


def _query_result(snapshot: Snapshot, query: str, parameters: list[object]) -> QueryResult:
    literals = [
        str(value) if isinstance(value, int) else "'" + str(value).replace("'", "''") + "'" for value in parameters
    ]
    sql = "".join(piece + literal for piece, literal in zip(query.split("?"), [*literals, ""], strict=True))
    return QueryResult(fetch_rows(snapshot.connection, query, parameters), ["sql", sql])


def pairs(snapshot: Snapshot, dataset: str, system: str | None, measure: Measure | None) -> Pairs:
    """Under a system, or a model's layer and method, or else as the report chooses."""
    is_rated = bool(snapshot.manifest.datasets[dataset].rated)
    if system:
        scored = Scored.by_system(dataset, system)
    else:
        scored = Scored.by_measure(dataset, *measure) if measure else items.featured(snapshot, dataset)
    query = items.MISSES if is_rated else items.MOST_SIMILAR
    chosen = _query_result(snapshot, query.format(scored.query), [*scored.parameters, PAIRS_SHOWN])
    system = scored.label if scored.query == items.SYSTEM else None
    method = measure.method if measure and is_rated else "cosine"
    queries = {"systems": SYSTEMS, "leaderboard": LEADERBOARD} | ({} if is_rated else {"layers": UNRATED_LAYERS})
    results = {name: _query_result(snapshot, query, [dataset]) for name, query in queries.items()} | {"pairs": chosen}
    if is_rated:
        ranked = layers(snapshot, [dataset], [], [method], [], None, False)
        results["layers"] = QueryResult(ranked, ["layers", "--dataset", dataset, "--method", method])
    figures = {"pairs": items.figure(dataset, scored.label, scored.rows(snapshot))}
    if (section := systems.systems(snapshot, [dataset])).figures:
        figures["systems"] = section.figures[0]
    if by_layer := [row for row in results["layers"].rows if row["value"] is not None]:
        figures["layers"] = analyses.layer_curves(dataset, by_layer, method)
    measure, names = None if system else Measure._make(scored.parameters[1:]), items.scored_systems(snapshot, dataset)
    examples = [items.example(snapshot, dataset, row) for row in chosen.rows]
    return Pairs(is_rated, scored.label, system, measure, section.text, names, results, examples, figures)


class Explanation(NamedTuple):
    """`parts` are those of `ctxsim explain` for the `model`. `scores` is the row of the measure that was asked for."""

    parts: dict[str, list[Row]]
    model: str
    models: list[str]
    scores: Row | None
    senses_note: str
    figure: Figure


def explanation(
    snapshot: Snapshot, dataset: str, item: int, model: str | None, layer: int | None, method: str | None
) -> Explanation:
    models = snapshot.manifest.ready_models(dataset)
    model = model or models[0]
    parts = explanations.explain(snapshot, dataset, item, model, layer, method)
    slots = {"sim": "similarity", "sim1": "context 1", "sim2": "context 2"}
    points = [
        {"metric": row["method"], "layer": row["layer"], "slot": name, "value": row[key]}
        for row in parts["layers"]
        for key, name in slots.items()
        if key in row
    ]
    scores = next((row for row in parts["layers"] if (row["layer"], row["method"]) == (layer, method)), None)
    if any("probability" in row for row in parts["senses"]):
        note = f"These are the tagger's, whatever gave the score. {tagger_note(snapshot, dataset)}"
    else:
        whose = f"{method} at layer {layer}" if scores else "the method"
        note = f"The marked sense is the nearest of those that {whose} may take, which are not the grey ones."
    caption, chart = f"Item {item} of {dataset}, by layer", pair_charts.curves(points, "layer", "slot", "similarity")
    figure = Figure(f"layers-{dataset}-{item}", caption, chart, f"Each panel is one method, at each layer of {model}")
    return Explanation(parts, model, models, scores, note, figure)
