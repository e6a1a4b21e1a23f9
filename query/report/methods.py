"""The report's last section: what was done, as a paper would say it, and the works that it cites."""

import re
import tomllib
from collections.abc import Iterator
from importlib.metadata import version
from importlib.resources import files
from typing import NamedTuple

from ctxsim.query.change.collocates import WINDOW
from ctxsim.query.change.grouping import Grouping
from ctxsim.query.errors import some_of
from ctxsim.query.output.formatting import unit_of_evidence
from ctxsim.query.results.rankings import Ranking
from ctxsim.query.senses.clusters import OUTPUT
from ctxsim.query.senses.labels.scores import accuracy_in_words, label_scores
from ctxsim.query.senses.tag_tables import topic_model
from ctxsim.query.senses.tags import tagger_note
from ctxsim.query.senses.words import clustered_datasets
from ctxsim.query.similarity.method_names import SPACE, SPACE_SENSES
from ctxsim.query.similarity.metrics import NO_GOLD
from ctxsim.query.store.database import fetch_rows
from ctxsim.query.store.reading import Snapshot
from ctxsim.query.vectors.topics import LONG

MODELS_BY = {
    r"(^|/)bert-(base|large)-": "Devlin et al. 2019",
    r"(^|/)xlm-roberta-": "Conneau et al. 2020",
    r"^sentence-transformers/": "Reimers and Gurevych 2019",
}
SYSTEMS_BY = {
    "auxbert": "Mahmoud and Torki 2020",
    "hitachi": "Morishita et al. 2020",
    "baseline": "Armendariz et al. 2020",
}
IN_SPACE = "its embedding in a sense space that was fitted to SemCor (Miller et al. 1993)"
VECTORS = {
    SPACE_SENSES: f"{IN_SPACE}, plus half the mean of its senses' embeddings, weighted by their probabilities",
    SPACE: IN_SPACE,
    OUTPUT: "the model's output for the sentence, with the word marked",
}
PLAIN_VECTOR = "the mean of the standardised top third of the layers"
PROTOCOLS = {NO_GOLD: "it read no ratings when it ran", "development set": "tuned on another data set"}
MOST_NAMED = 12
RUNS = "SELECT DISTINCT system, protocol, note FROM system_runs WHERE dataset = ? ORDER BY ALL"
TAGGERS = """
    SELECT list(dataset ORDER BY dataset) AS datasets, model, note FROM ctxsim_sense_taggers
    WHERE list_contains(?::VARCHAR[], dataset) GROUP BY ALL ORDER BY 1
"""
SIZE = "SELECT count(DISTINCT lemma), count(*) FROM ctxsim_clustered_uses WHERE dataset = ?"
SAMPLED = "SELECT count(*) FROM ctxsim_corpus_words WHERE dataset = ? AND found > kept"


class Analysis(NamedTuple):
    """One that the report shows. Its `ranking` has all words, and is None where the uses are not in groups."""

    grouping: Grouping
    ranking: Ranking | None
    warnings: list[str]


class Methods(NamedTuple):
    paragraphs: list[str]
    references: list[str]
    warnings: list[str]


def methods(snapshot: Snapshot, datasets: list[str], shown: list[Analysis]) -> Methods:
    """Only what this report has used is described."""
    changes = [_change(snapshot, analysis) for analysis in shown]
    parts = [_models(snapshot, datasets), _senses(snapshot, datasets), *changes, _pairs(snapshot, datasets)]
    paragraphs = list(filter(None, map(" ".join, parts)))
    works = tomllib.loads((files(__package__) / "references.toml").read_text(encoding="utf-8"))
    references = [work for citation, work in works.items() if citation in " ".join(paragraphs)]
    warnings = dict.fromkeys(warning for analysis in shown for warning in analysis.warnings)
    return Methods(paragraphs, references, list(warnings))


def _models(snapshot: Snapshot, datasets: list[str]) -> Iterator[str]:
    yield f"The analysis was made with ctxsim {version('ctxsim')}."
    manifest, models = snapshot.manifest, []
    for name, model in manifest.models.items():
        if ready := [dataset for dataset in datasets if name in manifest.ready_models(dataset)]:
            precisions = {model.precision_of(dataset) for dataset in ready}
            of_each = [f"{model.precision_of(dataset)} for {dataset}" for dataset in ready]
            precision = ", ".join(of_each if len(precisions) > 1 else precisions)
            cited = [f"{work}; " for pattern, work in MODELS_BY.items() if re.search(pattern, name)]
            models.append(f"{name} ({''.join(cited)}revision {model.revision[:14]}, in {precision})")
    if models:
        yield f"Words were encoded in their contexts with {', '.join(models)}."


def _senses(snapshot: Snapshot, datasets: list[str]) -> Iterator[str]:
    for row in fetch_rows(snapshot.connection, TAGGERS, [datasets]):
        is_english = all(snapshot.manifest.datasets[name].lang == "en" for name in row["datasets"])
        linked = "" if is_english else ", as the Open Multilingual Wordnet links them (Bond and Foster 2013)"
        yield (
            f"Each use in {', '.join(row['datasets'])} was given a probability for each of its word's senses in "
            f"WordNet (Fellbaum 1998){linked}, from a linear map of the vectors of {row['model']} that was fitted to "
            "SemCor (Miller et al. 1993), and then revised by the senses of its word's most similar uses. A share "
            f"counts each use under its likeliest sense. {row['note']}"
        )
        for dataset in row["datasets"]:
            if model := topic_model(snapshot.manifest, dataset, row["model"]):
                yield (
                    f"In texts of {dataset} with under {LONG} words, senses were also weighed by how well their "
                    f"definitions fit the rest of the text, as read by {model} (Reimers and Gurevych 2019)."
                )


def _change(snapshot: Snapshot, analysis: Analysis) -> Iterator[str]:
    comparison, dataset, connection = analysis.grouping.comparison, analysis.grouping.dataset, snapshot.connection
    about, search = clustered_datasets(snapshot)[dataset], snapshot.manifest.datasets[dataset].reading.search
    vector = VECTORS.get(about["method"], PLAIN_VECTOR)
    [(words, uses)] = connection.execute(SIZE, [dataset]).fetchall()
    yield f"The data set {dataset} has {uses:,} uses of {words:,} word{'s' * (words != 1)}."
    yield f"A use was represented under {about['model']} by {vector}."
    if search and connection.execute(SAMPLED, [dataset]).fetchall()[0][0]:
        yield f"Frequent words were sampled down to {search.cap:,} uses, stratified by the documents' metadata."
    yield "Each word's uses were clustered by average linkage, and a repeated sentence was counted once."
    yield from _labels(snapshot, dataset, comparison.by_labels)
    if comparison.narrowed_to:
        yield f"Only some uses were counted: {comparison.narrowed_to}."
    unit = unit_of_evidence(analysis.grouping.documents)
    yield (
        f"The 95% interval of a share is Wilson's, with an effective sample size that takes each {unit} for one "
        "observation (Korn and Graubard 1998)."
    )
    yield (
        f"Collocates are content words within {WINDOW} words of a use, ranked by logDice (Rychlý 2008). A sense's "
        "nearest words are those that have a cluster whose mean vector is nearest to the sense's, in the same group."
    )
    if analysis.ranking:
        yield from _measures(analysis.ranking)
        yield from _tests(analysis.ranking, unit)


def _labels(snapshot: Snapshot, dataset: str, by_labels: bool) -> Iterator[str]:
    words = fetch_rows(snapshot.connection, "FROM checked_words(?, ?)", [dataset, by_labels])
    scores = label_scores(snapshot.connection, dataset, [word["lemma"] for word in words]) if words else []
    if accuracies := [f"{score['lemma']}, {accuracy_in_words(score)}" for score in scores if score["predicted"]]:
        yield (
            "Labels were extended to a word's other uses by multinomial logistic regression, and cross-validated on "
            f"those that were drawn at random: {some_of(accuracies, MOST_NAMED)}."
        )
    if any(word["is_checked"] for word in words):
        yield (
            "The shares of a checked word, their intervals and their test were corrected by those checks "
            "(prediction-powered inference; Angelopoulos et al. 2023)."
        )
    if not by_labels and tagger_note(snapshot, dataset):
        whose = "The other words' senses" if words else "The senses"
        yield f"{whose} were not checked, so their intervals leave out the tagger's mistakes."


def _measures(found: Ranking) -> Iterator[str]:
    design, grouping, comparison = found.design, found.grouping, found.grouping.comparison
    groups = some_of(grouping.groups, MOST_NAMED)
    if grouping.is_series and not design.pairs:
        yield (
            f"Uses were ordered by {comparison.column}, which figures show in groups ({groups}). Each word's uses "
            "were cut in two at its change point, which was found by least squares and given a 95% likelihood-ratio "
            "interval (Siegmund 1988). It was called a step or a drift by whichever fitted better."
        )
    else:
        yield f"Uses were grouped by {comparison.column} ({groups})."
    for held in design.held:
        yield f"The {held.column} was held fixed, as a {'linear spline' if held.is_trend else 'factor'}."
    yield (
        f"Two groups with at least {comparison.min_uses} uses each were compared by the average pairwise cosine "
        "distance (APD), the cosine distance between their means (PRT), and the Jensen-Shannon distance between their "
        "shares of senses or clusters (JSD; for all three see Kutuzov and Giulianelli 2020). The measure called "
        "change is the geometric mean of APD and the Euclidean distance between the means. It is given as an "
        "empirical-Bayes posterior mean, under a prior that was fitted to all the ranked words."
    )


def _tests(found: Ranking, unit: str) -> Iterator[str]:
    p = "senses_p" if found.grouping.comparison.by_labels else "p"
    if not (tests := sum(row[p] is not None for row in found.rows)):
        return
    yield (
        f"Means were estimated by a weighted regression with a random effect for each {unit}. Their equality was "
        "tested by their squared distance, estimated without bias from blocks of uses (U-centred; Székely and Rizzo "
        "2014). The p-value is an exact permutation test's where the blocks were few, and otherwise from a gamma "
        "distribution with the statistic's first three moments."
    )
    if not found.design.pairs and found.grouping.is_series:
        yield f"It is for {found.design.tested}, and allows for the search over cuts (Worsley 1982)."
    elif not found.design.pairs:
        yield f"It is for {found.design.tested}, while the distances are between the two that differ most surely."
    yield (
        f"P-values were adjusted for the false discovery rate (Benjamini and Hochberg 1995) over {tests:,} "
        f"test{'s' * (tests != 1)}."
    )


def _pairs(snapshot: Snapshot, datasets: list[str]) -> Iterator[str]:
    manifest = snapshot.manifest
    paired = [name for name in manifest.paired_datasets() if name in datasets and manifest.ready_models(name)]
    for dataset in paired:
        systems = []
        for run in fetch_rows(snapshot.connection, RUNS, [dataset]):
            details = SYSTEMS_BY.get(run["system"]), PROTOCOLS.get(run["protocol"], run["protocol"]), run["note"]
            systems.append(f"{run['system']} ({'; '.join(filter(None, details))})")
        others = f", and by {', '.join(systems)}" if systems else ""
        yield (
            f"The {manifest.datasets[dataset].items:,} items of {dataset} were scored by the cosine of the targets' "
            f"vectors at each layer{others}."
        )
    if rated := [manifest.datasets[name] for name in paired if manifest.datasets[name].rated]:
        if any(entry.slots == 2 for entry in rated):
            yield "Subtasks 1 and 2 are scored as in SemEval-2020 Task 3 (Armendariz et al. 2020)."
        yield (
            "The 95% intervals are from a percentile bootstrap over items or, where items are many or share word "
            "pairs, from a jackknife over word pairs."
        )
