"""Rebuilds the tables on `best` in docs/results.md. The first run takes about an hour; the indexes are kept."""

import argparse
import tempfile
from pathlib import Path

from benchmarks import dwug, ingredients, results, senses
from benchmarks.common import (
    LANGUAGES,
    SUBTASKS,
    command,
    cosimlex,
    figure,
    interval,
    machine,
    seconds,
    write_tables,
)
from ctxsim.indexer import build, evaluate
from ctxsim.query import Index
from ctxsim.query.arguments import Row
from ctxsim.query.report.systems import WINNER, published_scores
from ctxsim.query.store.database import open_results

PARTS = ("cosimlex", "senses", "dwug", "costs")
TIMED_ROWS = {"en": 40, "hr": 20}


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


def costs() -> list[Row]:
    rows = []
    for lang, count in TIMED_ROWS.items():
        with tempfile.TemporaryDirectory() as folder:
            part = Path(folder, f"part_{lang}.csv")
            part.write_bytes(b"".join(cosimlex(lang).read_bytes().splitlines(keepends=True)[: count + 1]))
            taken = seconds(command, "index", "build", part, "--index", Path(folder, "index"))
        label = f"{LANGUAGES[lang]}, the first {count} rows"
        rows.append({f"seconds on {machine()}": label, "best": f"{taken:.0f}"})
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
        tables = {"headline": headline, "even rows": ingredients.even_rows, "ingredients": ingredients.ablation}
        write_tables({name: rows(index) for name, rows in tables.items()})
        write_tables({"learned": results.systems(index, ["learned"])})
    if "senses" in parts and (index := senses.build_senses(folder)):
        write_tables({"senses": senses.accuracy(index), "calibration": senses.calibration(index)})
    if "dwug" in parts and (built := dwug.build_all(folder)):
        write_tables({"dwug": [dwug.held_out_row(index, lang) for lang, index in built.items()]})
    if "costs" in parts:
        write_tables({"costs": costs()})


if __name__ == "__main__":
    main()
