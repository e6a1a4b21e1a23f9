"""The sections on senses, layers and sweeps, and on scores by the user's own columns."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import itemgetter

from ctxsim.query.arguments import Row
from ctxsim.query.errors import unknown
from ctxsim.query.figures import pair_charts
from ctxsim.query.figures.drawing import Figure
from ctxsim.query.info import summary
from ctxsim.query.pages.parts import ReportTable, Section, without_empty_columns
from ctxsim.query.senses.words import clustered_datasets, header_like, headers_of
from ctxsim.query.similarity.metrics import FOLDS
from ctxsim.query.store.database import fetch_rows
from ctxsim.query.store.reading import Snapshot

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

MOST_VALUES_DRAWN = 8
MOST_COLUMNS_UNASKED = 3
COLUMNS = """
    SELECT dataset, entry.key AS header, count(DISTINCT entry.value) AS kinds, count(*) AS items,
        bool_and(entry.value = '' OR try_cast(replace(entry.value, ',', '.') AS DOUBLE) IS NOT NULL) AS is_numeric
    FROM (
        SELECT dataset, unnest(map_entries(extra)) AS entry, generate_subscripts(map_keys(extra), 1) AS position
        FROM ctxsim_item_columns
    )
    GROUP BY dataset, header ORDER BY dataset, min(position)
"""


def _grouped(rows: list[Row], key: str) -> Iterator[tuple[str, list[Row]]]:
    return ((name, list(group)) for name, group in groupby(sorted(rows, key=itemgetter(key)), itemgetter(key)))


def _rows_of(snapshot: Snapshot, datasets: list[str], query: str) -> list[Row]:
    return [row for row in fetch_rows(snapshot.connection, query) if row["dataset"] in datasets]


def senses(snapshot: Snapshot, datasets: list[str]) -> Section:
    rows = _rows_of(snapshot, datasets, "FROM ctxsim_sense_scores")
    return Section(
        "Senses against gold",
        "The tagger, beside always taking the most frequent sense. Intervals are Wilson's at 95%, widened because "
        "the uses of one word are alike.",
        tables=[ReportTable("senses", "F1", rows)] if rows else [],
    )


def layers(snapshot: Snapshot, datasets: list[str]) -> Section:
    section = Section(
        "Layers",
        "Plain cosine at every layer. The best layer's score is in-sample: it was chosen on the rows it is scored on.",
    )
    profiles = _rows_of(snapshot, datasets, PROFILES)
    averages = fetch_rows(snapshot.connection, AVERAGES) if datasets[1:] else []
    for model, rows in _grouped(profiles + averages, "model"):
        caption, method = f"{model}, by layer and data set", f"{model}: {IN_SAMPLE_COSINE.lower()}"
        section.figures.append(Figure(f"heatmap-{model}", caption, pair_charts.heatmap(rows), method))
    unrated = _rows_of(snapshot, datasets, UNRATED_PROFILES)
    section.figures += [
        layer_curves(*of_dataset) for rows in (profiles, unrated) for of_dataset in _grouped(rows, "dataset")
    ]
    if best := [{key: row[key] for key in row if key != "rank"} for row in profiles if row["rank"] == 1]:
        section.tables.append(ReportTable("best-layers", "Each model's best layer (in-sample)", best))
    return section


def layer_curves(dataset: str, rows: list[Row], method: str = "cosine") -> Figure:
    """Of one data set's rows of PROFILES or UNRATED_PROFILES."""
    name = f"layers-{dataset}"
    if rows[0]["metric"] != "cosine":
        about = IN_SAMPLE_COSINE if method == "cosine" else f"The method {method}, scored on all the rated rows"
        return Figure(name, f"{dataset}, by layer", pair_charts.curves(rows, "layer", "model"), about)
    chart = pair_charts.curves(rows, "layer", "model", "mean similarity")
    caption = f"{dataset}, which has no gold: mean similarity by layer"
    return Figure(name, caption, chart, "Cosine of the targets' vectors")


def sweeps(snapshot: Snapshot, datasets: list[str]) -> Section:
    section = Section(
        "Senses and voting",
        "K is the number of candidate senses, at each model's last layer. R spreads a cross-validated vote over the "
        "cosines of all models and layers; at 0 the best one decides alone. The peak of a sweep is in-sample.",
    )
    for dataset, rows in _grouped(_rows_of(snapshot, datasets, K_SWEEP), "dataset"):
        chart, method = pair_charts.curves(rows, "k", "model", shapes="family"), "AuxBERT's methods, at the last layer"
        section.figures.append(Figure(f"k-sweep-{dataset}", f"{dataset}, by K", chart, method))
    manifest = snapshot.manifest
    for dataset in datasets:
        entry = manifest.datasets[dataset]
        scores = entry.rated * entry.slots * sum(len(manifest.models[m].layers) for m in manifest.ready_models(dataset))
        if scores > MOST_SCORES_SWEPT:
            section.text += f" {dataset} is too large to sweep here; run `ctxsim vote --sweep`."
        elif entry.rated >= FOLDS and (rows := fetch_rows(snapshot.connection, R_SWEEP, {"dataset": dataset})):
            chart, method = pair_charts.curves(rows, "R", "f"), "A cross-validated vote over cosines"
            section.figures.append(Figure(f"r-sweep-{dataset}", f"{dataset}, by R and F", chart, method))
    return section


def provenance(snapshot: Snapshot, datasets: list[str]) -> Section:
    rows = [
        {key: row.get(key) for key in PROVENANCE} for row in summary(snapshot.manifest) if row["dataset"] in datasets
    ]
    tables = [ReportTable("index", "Data sets and models", rows)] if rows else []
    return Section("Provenance", "What the index holds.", tables=tables)


def check_columns(snapshot: Snapshot, asked: Sequence[str]) -> None:
    if asked:
        headers = {row["header"] for row in fetch_rows(snapshot.connection, COLUMNS)}
        headers.update(*(headers_of(snapshot.connection, dataset) for dataset in clustered_datasets(snapshot)))
        if strays := [header for header in asked if not header_like(header, headers)]:
            raise unknown("column", strays[0], headers)


def by_columns(snapshot: Snapshot, datasets: list[str], asked: Sequence[str]) -> Section:
    section = Section(
        "Your columns",
        "The mean score of the items with each value and, with gold, Spearman within those items. Their 95% intervals "
        "allow for items that share a word pair, and are left out where the pairs are too few. Figures show plain "
        "cosine.",
    )
    for dataset, column in _columns(_rows_of(snapshot, datasets, COLUMNS), asked):
        by_layer = fetch_rows(snapshot.connection, "FROM scores_by(?, ?)", [dataset, column])
        by_system = fetch_rows(snapshot.connection, "FROM system_scores_by(?, ?)", [dataset, column])
        name, caption = f"{dataset}-by-{column}", f"{dataset}, by {column}"
        sizes = Counter({row["value"]: row["n"] for row in by_layer})
        drawn = dict(sizes.most_common(MOST_VALUES_DRAWN))
        part = f" (the {len(drawn)} commonest of {len(sizes)} values)" if len(drawn) < len(sizes) else ""
        last_layers = []
        for model in dict.fromkeys(row["model"] for row in by_layer):
            of_model = [row for row in by_layer if row["model"] == model]
            chart = pair_charts.groups_by_layer([row for row in of_model if row["value"] in drawn], column)
            section.figures.append(Figure(f"{name}-{model}", f"{caption}{part}: {model}", chart, f"{model}: cosine"))
            last_layers += [row for row in of_model if row["layer"] == of_model[-1]["layer"]]
        for kind, rows in (("systems", by_system), ("last layers", last_layers)):
            if rows:
                section.tables.append(ReportTable(f"{name}-{kind}", f"{caption}: {kind}", without_empty_columns(rows)))
    return section


def _columns(columns: list[Row], asked: Sequence[str]) -> list[tuple[str, str]]:
    """Each data set's columns among those asked for. Unasked, the first few that look like conditions."""
    if asked:
        return [(row["dataset"], row["header"]) for row in columns if header_like(row["header"], asked)]
    chosen: dict[str, list[str]] = {}
    for row in columns:
        if 1 < row["kinds"] <= min(MOST_VALUES_DRAWN, row["items"] / 2) and not row["is_numeric"]:
            chosen.setdefault(row["dataset"], []).append(row["header"])
    return [(dataset, header) for dataset, headers in chosen.items() for header in headers[:MOST_COLUMNS_UNASKED]]
