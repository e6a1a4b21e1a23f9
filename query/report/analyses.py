"""The sections on senses, layers and sweeps."""

from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter

from ctxsim.query.api.arguments import Row
from ctxsim.query.inspection.summary import summary
from ctxsim.query.report import charts
from ctxsim.query.report.parts import Figure, ReportTable, Section
from ctxsim.query.store.database import fetch_rows
from ctxsim.query.store.reading import Snapshot
from ctxsim.query.systems.protocols import FOLDS

MOST_SCORES_SWEPT = 400_000
PROVENANCE = ("dataset", "lang", "items", "rated", "model", "layers", "senses", "precision", "wordnet", "revision")
PROFILES = """
    SELECT dataset, model, metric, layer, value, rank FROM layer_profiles JOIN ctxsim_headlines USING (dataset, metric)
    WHERE method = 'cosine' AND value IS NOT NULL ORDER BY dataset, model, metric, layer
"""
AVERAGES = """
    SELECT 'mean of languages' AS dataset, model, metric, layer, value FROM layer_averages
    WHERE method = 'cosine' AND metric LIKE 'subtask%' AND value IS NOT NULL AND len(languages) > 1
"""
UNRATED_PROFILES = """
    SELECT dataset, model, layer, 'cosine' AS metric, avg(sim) AS value FROM predictions
    WHERE method = 'cosine' AND dataset NOT IN (SELECT dataset FROM slots WHERE gold IS NOT NULL)
    GROUP BY ALL ORDER BY ALL
"""
K_SWEEP = """
    SELECT dataset, model, family, k, metric, value FROM k_sweep JOIN ctxsim_headlines USING (dataset, metric)
    WHERE family IN ('sense-mean', 'sense-concat') AND value IS NOT NULL
    QUALIFY layer = max(layer) OVER (PARTITION BY dataset, model) ORDER BY ALL
"""
# A sweep fits no thresholds, so it has the AUC for accuracy, and Spearman for alpha.
R_SWEEP = """
    SELECT r AS R, f, metric, value FROM vote_sweep($dataset, methods := ['cosine'])
    WHERE value IS NOT NULL AND metric IN (
        SELECT replace(replace(metric, 'accuracy', 'auc'), 'alpha', 'spearman')
        FROM ctxsim_headlines WHERE dataset = $dataset
    )
    ORDER BY ALL
"""
IN_SAMPLE_COSINE = "Cosine of the targets' vectors, scored on all the rated rows"


def _grouped(rows: list[Row], key: str) -> Iterator[tuple[str, list[Row]]]:
    return ((name, list(group)) for name, group in groupby(sorted(rows, key=itemgetter(key)), itemgetter(key)))


def senses(snapshot: Snapshot) -> Section:
    rows = fetch_rows(snapshot.connection, "FROM ctxsim_sense_scores")
    return Section(
        "Senses against gold",
        "The tagger, beside always taking the most frequent sense. Intervals are Wilson's at 95%, widened because "
        "the uses of one word are alike.",
        tables=[ReportTable("senses", "F1", rows)] if rows else [],
    )


def layers(snapshot: Snapshot) -> Section:
    section = Section(
        "Layers",
        "Plain cosine at every layer. The best layer's score is in-sample: it was chosen on the rows it is scored on.",
    )
    profiles = fetch_rows(snapshot.connection, PROFILES)
    for model, rows in _grouped(profiles + fetch_rows(snapshot.connection, AVERAGES), "model"):
        caption, method = f"{model}, by layer and data set", f"{model}: {IN_SAMPLE_COSINE.lower()}"
        section.figures.append(Figure(f"heatmap-{model}", caption, charts.heatmap(rows), method))
    unrated = fetch_rows(snapshot.connection, UNRATED_PROFILES)
    section.figures += [
        layer_curves(*of_dataset) for rows in (profiles, unrated) for of_dataset in _grouped(rows, "dataset")
    ]
    if best := [{key: row[key] for key in row if key != "rank"} for row in profiles if row["rank"] == 1]:
        section.tables.append(ReportTable("best-layers", "Each model's best layer (in-sample)", best))
    return section


def layer_curves(dataset: str, rows: list[Row]) -> Figure:
    """Of one data set's rows of PROFILES or UNRATED_PROFILES."""
    name = f"layers-{dataset}"
    if rows[0]["metric"] != "cosine":
        return Figure(name, f"{dataset}, by layer", charts.curves(rows, "layer", "model"), IN_SAMPLE_COSINE)
    chart = charts.curves(rows, "layer", "model", "mean similarity")
    caption = f"{dataset}, which has no gold: mean similarity by layer"
    return Figure(name, caption, chart, "Cosine of the targets' vectors")


def sweeps(snapshot: Snapshot) -> Section:
    section = Section(
        "Senses and voting",
        "K is the number of candidate senses, at each model's last layer. R spreads a cross-validated vote over the "
        "cosines of all models and layers; at 0 the best one decides alone. The peak of a sweep is in-sample.",
    )
    for dataset, rows in _grouped(fetch_rows(snapshot.connection, K_SWEEP), "dataset"):
        chart = charts.curves(rows, "k", "model", shapes="family")
        section.figures.append(
            Figure(f"k-sweep-{dataset}", f"{dataset}, by K", chart, "AuxBERT's methods, at the last layer")
        )
    manifest = snapshot.manifest
    for dataset, entry in manifest.datasets.items():
        scores = entry.rated * entry.slots * sum(len(manifest.models[m].layers) for m in manifest.ready_models(dataset))
        if scores > MOST_SCORES_SWEPT:
            section.text += f" {dataset} is too large to sweep here; run `ctxsim vote --sweep`."
        elif entry.rated >= FOLDS and (rows := fetch_rows(snapshot.connection, R_SWEEP, {"dataset": dataset})):
            section.figures.append(
                Figure(
                    f"r-sweep-{dataset}",
                    f"{dataset}, by R and F",
                    charts.curves(rows, "R", "f"),
                    "A cross-validated vote over cosines",
                )
            )
    return section


def provenance(snapshot: Snapshot) -> Section:
    rows = [{key: row.get(key) for key in PROVENANCE} for row in summary(snapshot.manifest)]
    return Section(
        "Provenance",
        "What the index holds.",
        tables=[ReportTable("index", "Data sets and models", rows)] if rows else [],
    )
