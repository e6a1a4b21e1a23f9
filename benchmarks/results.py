"""Rebuilds the tables of docs/results.md. The first run takes about an hour on two cores; the index is kept."""

import argparse
import re
import tempfile
from contextlib import closing
from pathlib import Path

from benchmarks import ingredients
from benchmarks.common import BERT, LANGUAGES, SUBTASKS, cosimlex, data_file, figure, machine, seconds, table
from ctxsim.indexer import build, evaluate
from ctxsim.indexer.jobs import ModelRequest, split_into_jobs
from ctxsim.indexer.public_data import fetch
from ctxsim.indexer.readers import read_dataset
from ctxsim.indexer.runners.process import ProcessRunner
from ctxsim.query import Index
from ctxsim.query.arguments import Row
from ctxsim.query.report.published import WINNER, published_scores
from ctxsim.query.store.database import open_results
from ctxsim.query.systems.recipes import models_of
from ctxsim.query.systems.registry import load_system

PAGE = Path(__file__).parents[1] / "docs" / "results.md"
MBERT = "google-bert/bert-base-multilingual-cased"
XLM_R = "FacebookAI/xlm-roberta-large"
GPT2 = "openai-community/gpt2"
TIMED_CONTEXTS = 100

# Data set, model, layer, method, and the paper's figures for the two subtasks.
REPRODUCED = {
    "auxbert": [
        ("cosimlex_en", BERT, 12, "sense-mean-k3", 0.76, 0.723),
        ("cosimlex_en", BERT, 12, "sense-mean-k5", None, 0.719),
        ("cosimlex_en", BERT, 12, "sense-concat-k3", None, 0.695),
        ("cosimlex_en", BERT, 12, "cosine", 0.713, 0.573),
        ("scws", BERT, 12, "sense-mean-k3", None, 0.692),
        ("scws", BERT, 12, "sense-concat-k3", None, 0.67),
        ("scws", BERT, 12, "cosine", None, 0.66),
    ],
    "hitachi": [
        ("cosimlex_hr", MBERT, 9, "cosine", 0.681, 0.616),
        ("cosimlex_sl", MBERT, 9, "cosine", 0.654, 0.514),
        ("cosimlex_fi", MBERT, 9, "cosine", 0.574, 0.335),
        ("cosimlex_en", ingredients.BERT_LARGE, 21, "cosine", None, None),
        ("cosimlex_en", XLM_R, 16, "cosine", None, None),
        ("cosimlex_en", GPT2, 7, "cosine", None, None),
    ],
}


def build_everything(folder: str) -> Index:
    files = [cosimlex(lang) for lang in LANGUAGES]
    build(files, index=folder, systems=["best", "auxbert", "baseline"])
    build(files, index=folder, models=MBERT, senses=0)
    build(cosimlex("en"), index=folder, models=[ingredients.BERT_LARGE, XLM_R, GPT2], senses=0)
    systems = ["best", "auxbert"]
    build(data_file("scws/ratings.txt") or fetch("scws")[0][0], index=folder, name="scws", systems=systems)
    if wic := data_file("wic/dev.data.txt"):
        build(wic, index=folder, name="wic_dev", systems=systems)
    if plane := data_file("dwug/plane_nn"):
        build(plane, index=folder, systems=systems)
    index = Index(folder)
    index.score(systems="hitachi", allow_missing=True)
    return index


def interval(row: Row) -> str:
    return f"{figure(row['value'])} [{figure(row['ci_low'])}, {figure(row['ci_high'])}]"


def headline(index: Index) -> list[Row]:
    connection, rows = open_results(index.path / "results.duckdb")[0], []
    published = published_scores(connection)
    with tempfile.TemporaryDirectory() as submission:
        index.export(submission, system="best", datasets=[f"cosimlex_{lang}" for lang in LANGUAGES])
        for lang, language in LANGUAGES.items():
            scores, row = {score["metric"]: score for score in evaluate(submission, cosimlex(lang))}, {"": language}
            for number, metric in enumerate(SUBTASKS, 1):
                row[f"best, subtask {number}"] = interval(scores[metric])
                row[f"winner, subtask {number}"] = figure(published[f"cosimlex_{lang}", WINNER, metric])
            rows.append(row)
    return rows


def systems(index: Index) -> list[Row]:
    query = "FROM system_scores WHERE dataset LIKE 'cosimlex%' AND system <> 'best' AND metric LIKE 'subtask%'"
    rows: dict[tuple[str, str], Row] = {}
    for score in index.sql(f"{query} ORDER BY system, dataset, metric").to_dicts():
        about = {key: score[key] for key in ("system", "dataset", "protocol")}
        rows.setdefault((score["system"], score["dataset"]), about)[score["metric"]] = interval(score)
    return list(rows.values())


def other_data(index: Index) -> list[Row]:
    query = """
        FROM system_scores WHERE dataset NOT LIKE 'cosimlex%' AND system IN ('best', 'auxbert')
            AND (metric IN ('auc', 'accuracy') OR (metric = 'spearman' AND dataset <> 'wic_dev'))
        ORDER BY dataset, metric, system DESC
    """
    rows: dict[tuple[str, str], Row] = {}
    for score in index.sql(query).to_dicts():
        about = {key: score[key] for key in ("dataset", "metric", "n")}
        rows.setdefault((score["dataset"], score["metric"]), about)[score["system"]] = interval(score)
    return list(rows.values())


def reproduction(index: Index, paper: str) -> list[Row]:
    rows = []
    for dataset, model, layer, method, *published in REPRODUCED[paper]:
        query = "WITH m AS (FROM measure_of(?, ?, ?, of_method := ?)) SELECT metric, value FROM metrics('m')"
        scores = dict(index.sql(query, [dataset, model, layer, method]).fetchall())
        measured = [scores.get(metric) for metric in SUBTASKS]
        gaps = [ours - theirs if theirs else None for ours, theirs in zip(measured, published, strict=True)]
        rows.append(
            {
                "data": dataset,
                "measure": f"{Path(model).name}, layer {layer}, {method}",
                "measured": " / ".join(map(figure, measured)),
                "published": " / ".join(map(figure, published)),
                "difference": " / ".join(figure(gap, signed=True) for gap in gaps),
            }
        )
    return rows


def voting(index: Index) -> list[Row]:
    query = (
        "FROM vote_sweep('cosimlex_en', methods := ['cosine'], models := ?) WHERE metric LIKE 'subtask%' ORDER BY ALL"
    )
    rows: dict[str, Row] = {}
    for r, f, _, value, _ in index.sql(query, [[ingredients.BERT_LARGE, MBERT, XLM_R, GPT2]]).fetchall():
        row, column = rows.setdefault(f, {"F": f}), f"R = {r:.0f}"
        row[column] = f"{row[column]} / {figure(value)}" if column in row else figure(value)
    return list(rows.values())


def costs() -> list[Row]:
    targets, rows = read_dataset(cosimlex("en")).targets()[: 2 * TIMED_CONTEXTS], []
    used = [model for recipe in load_system("best").recipes.values() for model in models_of(recipe)]
    for model in [*used, ingredients.BERT_LARGE]:
        with closing(ProcessRunner(ModelRequest(model, device="cpu"))) as runner:
            time = seconds(list, runner.encode(split_into_jobs(targets), lambda job, share: None))
        rows.append({"model": model, f"seconds for {TIMED_CONTEXTS} English contexts on {machine()}": f"{time:.1f}"})
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--index", default="ctxsim-results")
    index = build_everything(parser.parse_args().index)
    tables = {
        "headline": headline(index),
        "even rows": ingredients.even_rows(index),
        "other data": other_data(index),
        "english ingredients": ingredients.ablation(index, "en"),
        "other ingredients": ingredients.ablation(index, "default"),
        "costs": costs(),
        "auxbert": reproduction(index, "auxbert"),
        "hitachi": reproduction(index, "hitachi"),
        "voting": voting(index),
        "systems": systems(index),
    }
    marked = re.compile(r"(<!-- table: (.*?) -->\n).*?(<!-- end -->)", re.DOTALL)
    page = marked.sub(lambda found: found[1] + table(tables[found[2]]) + found[3], PAGE.read_text(encoding="utf-8"))
    PAGE.write_text(page, encoding="utf-8")


if __name__ == "__main__":
    main()
