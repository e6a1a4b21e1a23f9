"""Rebuilds the tables on `best` in docs/results.md. The first run takes about an hour; the indexes are kept."""

import argparse
import tempfile
from pathlib import Path

from benchmarks import dwug, results, senses
from benchmarks.common import LANGUAGES, SUBTASKS, cosimlex, figure, interval, write_tables
from ctxsim.indexer import build, evaluate
from ctxsim.query import Index
from ctxsim.query.arguments import Row
from ctxsim.query.pages.systems import WINNER, published_scores
from ctxsim.query.store.database import open_results

PARTS = ("cosimlex", "senses", "dwug")


def headline(index: Index) -> list[Row]:
    with open_results(index.path / "results.duckdb")[0] as connection:
        published = published_scores(connection)
    rows = []
    for lang, language in LANGUAGES.items():
        row, dataset = {"": language}, f"cosimlex_{lang}"
        with tempfile.TemporaryDirectory() as submission:
            index.export(submission, system="best", datasets=dataset)
            scores = {score["metric"]: score for score in evaluate(submission, cosimlex(lang))}
        row["best"] = " / ".join(interval(scores[metric]) for metric in SUBTASKS)
        rows.append(row | {"winner": " / ".join(figure(published[dataset, WINNER, metric]) for metric in SUBTASKS)})
    return rows


def even_rows(index: Index) -> list[Row]:
    rows = []
    for lang, language in LANGUAGES.items():
        query = "WITH even AS (FROM system_of(?, 'best') WHERE item % 2 = 0) FROM bootstrap('even')"
        scores = {row["metric"]: row for row in index.sql(query, [f"cosimlex_{lang}"]).to_dicts()}
        rows.append({"": language, "best": " / ".join(interval(scores[metric]) for metric in SUBTASKS)})
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, default=Path("ctxsim-results"))
    parser.add_argument("--only", choices=PARTS, action="append", help="Repeatable.")
    arguments = parser.parse_args()
    folder, parts = arguments.folder, arguments.only or PARTS
    folder.mkdir(exist_ok=True)
    if "cosimlex" in parts:
        index = build(list(map(cosimlex, LANGUAGES)), index=folder / "cosimlex", precision="int8")
        write_tables({"headline": headline(index), "even rows": even_rows(index)})
        write_tables({"learned": results.systems(index, ["learned"])})
    if "senses" in parts and (index := senses.build_senses(folder)):
        write_tables({"senses": senses.accuracy(index), "calibration": senses.calibration(index)})
    if "dwug" in parts and (built := dwug.build_all(folder)):
        write_tables({"dwug": [dwug.held_out_row(index, lang) for lang, index in built.items()]})


if __name__ == "__main__":
    main()
