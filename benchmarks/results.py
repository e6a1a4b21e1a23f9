"""Rebuilds the tables on the first release's systems in docs/results.md. It takes about an hour; the index is kept."""

import argparse
from pathlib import Path

from benchmarks.common import BERT, LANGUAGES, SUBTASKS, XLM_R, cosimlex, data_file, figure, interval, write_tables
from ctxsim.indexer import build
from ctxsim.indexer.public_data import fetch
from ctxsim.query import Index
from ctxsim.query.arguments import Row

BERT_LARGE = "google-bert/bert-large-uncased"
MBERT = "google-bert/bert-base-multilingual-cased"
GPT2 = "openai-community/gpt2"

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
        ("cosimlex_en", BERT_LARGE, 21, "cosine", None, None),
        ("cosimlex_en", XLM_R, 16, "cosine", None, None),
        ("cosimlex_en", GPT2, 7, "cosine", None, None),
    ],
}


def build_everything(folder: str) -> Index:
    files = [cosimlex(lang) for lang in LANGUAGES]
    build(files, index=folder, systems=["best-1", "learned-1", "auxbert", "baseline"])
    build(files, index=folder, models=MBERT, senses=0)
    build(cosimlex("en"), index=folder, models=[BERT_LARGE, XLM_R, GPT2], senses=0)
    systems = ["best-1", "auxbert"]
    build(data_file("scws/ratings.txt") or fetch("scws")[0][0], index=folder, name="scws", systems=systems)
    if wic := data_file("wic/dev.data.txt"):
        build(wic, index=folder, name="wic_dev", systems=systems)
    index = Index(folder)
    index.score(systems="hitachi", allow_missing=True)
    return index


def systems(index: Index) -> list[Row]:
    query = """
        FROM system_scores WHERE dataset LIKE 'cosimlex%' AND metric LIKE 'subtask%'
            AND system IN ('auxbert', 'baseline', 'hitachi', 'learned-1')
    """
    rows: dict[tuple[str, str], Row] = {}
    for score in index.sql(f"{query} ORDER BY system, dataset, metric").to_dicts():
        about = {key: score[key] for key in ("system", "dataset", "protocol")}
        rows.setdefault((score["system"], score["dataset"]), about)[score["metric"]] = interval(score)
    return list(rows.values())


def other_data(index: Index) -> list[Row]:
    query = """
        FROM system_scores WHERE dataset NOT LIKE 'cosimlex%' AND system IN ('best-1', 'auxbert')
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
    for r, f, _, value, _ in index.sql(query, [[BERT_LARGE, MBERT, XLM_R, GPT2]]).fetchall():
        row, column = rows.setdefault(f, {"F": f}), f"R = {r:.0f}"
        row[column] = f"{row[column]} / {figure(value)}" if column in row else figure(value)
    return list(rows.values())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--index", default="ctxsim-results/papers")
    index = build_everything(parser.parse_args().index)
    tables = {
        "other data": other_data(index),
        "auxbert": reproduction(index, "auxbert"),
        "hitachi": reproduction(index, "hitachi"),
        "voting": voting(index),
        "systems": systems(index),
    }
    write_tables(tables)


if __name__ == "__main__":
    main()
