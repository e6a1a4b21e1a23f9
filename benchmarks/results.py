"""Rebuilds the tables on AuxBERT and the baseline in docs/results.md. The index is kept."""

import argparse
from pathlib import Path

from benchmarks.common import BERT, LANGUAGES, SUBTASKS, cosimlex, data_file, figure, interval, write_tables
from ctxsim.indexer import build
from ctxsim.indexer.public_data import fetch
from ctxsim.query import Index
from ctxsim.query.arguments import Row

# Data set, model, layer, method, and the paper's figures for the two subtasks.
AUXBERT = [
    ("cosimlex_en", BERT, 12, "sense-mean-k3", 0.76, 0.723),
    ("cosimlex_en", BERT, 12, "sense-mean-k5", None, 0.719),
    ("cosimlex_en", BERT, 12, "sense-concat-k3", None, 0.695),
    ("cosimlex_en", BERT, 12, "cosine", 0.713, 0.573),
    ("scws", BERT, 12, "sense-mean-k3", None, 0.692),
    ("scws", BERT, 12, "sense-concat-k3", None, 0.67),
    ("scws", BERT, 12, "cosine", None, 0.66),
]


def build_everything(folder: str) -> Index:
    files = [cosimlex(lang) for lang in LANGUAGES]
    build(files, index=folder, systems=["auxbert", "baseline"])
    build(data_file("scws/ratings.txt") or fetch("scws")[0][0], index=folder, name="scws", systems="auxbert")
    if wic := data_file("wic/dev.data.txt"):
        build(wic, index=folder, name="wic_dev", systems="auxbert")
    return Index(folder)


def systems(index: Index, names: list[str]) -> list[Row]:
    query = "FROM system_scores WHERE dataset LIKE 'cosimlex%' AND metric LIKE 'subtask%' AND system IN ?"
    rows: dict[tuple[str, str], Row] = {}
    for score in index.sql(f"{query} ORDER BY system, dataset, metric", [names]).to_dicts():
        about = {key: score[key] for key in ("system", "dataset", "protocol")}
        rows.setdefault((score["system"], score["dataset"]), about)[score["metric"]] = interval(score)
    return list(rows.values())


def other_data(index: Index) -> list[Row]:
    query = """
        FROM system_scores WHERE dataset NOT LIKE 'cosimlex%' AND system = 'auxbert'
            AND (metric IN ('auc', 'accuracy') OR (metric = 'spearman' AND dataset <> 'wic_dev'))
        ORDER BY dataset, metric
    """
    rows: dict[tuple[str, str], Row] = {}
    for score in index.sql(query).to_dicts():
        about = {key: score[key] for key in ("dataset", "metric", "n")}
        rows.setdefault((score["dataset"], score["metric"]), about)[score["system"]] = interval(score)
    return list(rows.values())


def auxbert(index: Index) -> list[Row]:
    rows = []
    for dataset, model, layer, method, *published in AUXBERT:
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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--index", default="ctxsim-results/papers")
    index = build_everything(parser.parse_args().index)
    write_tables({"other data": other_data(index), "auxbert": auxbert(index)})
    write_tables({"systems": systems(index, ["auxbert", "baseline"])})


if __name__ == "__main__":
    main()
