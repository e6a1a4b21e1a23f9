"""Rebuilds the tables on change in docs/results.md and change.md. Its indexes are shared with `benchmarks.best`."""

import argparse
import csv
from itertools import pairwise
from pathlib import Path
from statistics import median

from benchmarks import dwug
from benchmarks.common import RESULTS, figure, interval, write_tables
from ctxsim.indexer.public_data import fetch
from ctxsim.query import Index
from ctxsim.query.arguments import Row
from ctxsim.query.store.database import fetch_rows, open_results

MEASURES = ("change", "pairwise", "means", "senses", "clusters")
STEPS = 0, 0.15, 0.25, 0.35, 1
BESIDE_GOLD = """
    SELECT lemma, change, change_graded, change_binary FROM word_changes('dwug_en', 'grouping')
    JOIN gold_changes USING (lemma) ORDER BY change, lemma
"""
# Common nouns of the inaugural addresses.
WORDS = [
    *("government", "people", "nation", "country", "state", "power", "world", "citizen", "law", "time", "peace"),
    *("constitution", "interest", "duty", "union", "war", "freedom", "life", "principle", "year", "spirit", "party"),
    *("liberty", "justice", "policy", "day", "purpose", "force", "service", "faith"),
]


def against_people(index: Index, lang: str) -> list[Row]:
    name, held_out = f"dwug_{lang}", dwug.held_out_words(index, lang)
    rows = []
    with open_results(index.path / "results.duckdb")[0] as connection:
        for label, words in (("held out", held_out), ("all, half in-sample", None)):
            scores = fetch_rows(connection, "FROM change_scores(?, of_words := ?)", [name, words])
            spearman = {row["measure"]: row for row in scores if row["metric"] == "spearman"}
            [rand] = (row for row in scores if row["metric"] == "rand_index")
            rows.append(
                {
                    "": lang.upper(),
                    "words": f"{spearman['change']['n']}, {label}",
                    "change": interval(spearman["change"]),
                }
                | {measure: figure(spearman.get(measure, {}).get("value")) for measure in MEASURES[1:]}
                | {"adjusted Rand index": interval(rand)}
            )
    return rows


def scale(index: Index) -> list[Row]:
    """What people saw in the English words that get each size of `change`."""
    words = index.sql(BESIDE_GOLD).to_dicts()
    rows = []
    for low, high in pairwise(STEPS):
        own = [word for word in words if low <= word["change"] < high]
        judged = [word["change_graded"] for word in own]
        row = {
            "change": f"{low:.2f} to {high:.2f}" if high < 1 else f"from {low:.2f}",
            "People's graded change: median (range)": f"{median(judged):.2f} ({min(judged):.2f} to {max(judged):.2f})",
            "Gained or lost a sense": f"{sum(word['change_binary'] for word in own)} of {len(own)} words",
            "Such as": ", ".join(word["lemma"] for word in own[:: -max(len(own) // 3, 1)][:4]),
        }
        rows.append({column: cell.replace("0.", ".") for column, cell in row.items()})
    return rows


def speeches() -> dict[str, str]:
    """By file name, in the order of their years."""
    paths = sorted(fetch("inaugural")[0][0].glob("*.txt"))
    return {path.name: path.read_text("utf-8", errors="replace") for path in paths}


def write_corpus(path: Path, columns: dict[str, list]) -> Path:
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([columns, *zip(*columns.values(), strict=True)])
    return path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, default=Path("ctxsim-results"))
    folder = parser.parse_args().folder
    folder.mkdir(exist_ok=True)
    if built := dwug.build_all(folder):
        write_tables({"change": [row for lang, index in built.items() for row in against_people(index, lang)]})
        write_tables({"scale": scale(built["en"])}, RESULTS.with_name("change.md"))


if __name__ == "__main__":
    main()
