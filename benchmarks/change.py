"""Rebuilds the tables on change in docs/results.md. The indexes are kept, and shared with `benchmarks.best`."""

import argparse
import csv
import random
import re
from pathlib import Path

import numpy as np

from benchmarks import dwug
from benchmarks.common import figure, interval, write_tables
from ctxsim.indexer import build
from ctxsim.indexer.fetching.public_data import fetch
from ctxsim.query import Index
from ctxsim.query.api.arguments import Row
from ctxsim.query.exporting.formatting import PValue, readable
from ctxsim.query.store.database import fetch_rows, open_results

MEASURES = ("change", "pairwise", "means", "senses", "clusters")
# Common nouns of the inaugural addresses.
WORDS = [
    *("government", "people", "nation", "country", "state", "power", "world", "citizen", "law", "time", "peace"),
    *("constitution", "interest", "duty", "union", "war", "freedom", "life", "principle", "year", "spirit", "party"),
    *("liberty", "justice", "policy", "day", "purpose", "force", "service", "faith"),
]
SWAPS = 10
PARTS = ("dwug", "planted")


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


def speeches() -> dict[str, str]:
    """By file name, in the order of their years."""
    paths = sorted(fetch("inaugural")[0][0].glob("*.txt"))
    return {path.name: path.read_text("utf-8", errors="replace") for path in paths}


def write_corpus(path: Path, columns: dict[str, list]) -> Path:
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([columns, *zip(*columns.values(), strict=True)])
    return path


def random_half(count: int, seed: int) -> list[int]:
    return (np.random.default_rng(seed).permutation(count) % 2).tolist()


def rewritten(text: str, replacements: dict[str, str]) -> str:
    return re.sub(rf"(?i)\b({'|'.join(replacements)})\b", lambda found: replacements[found[1].lower()], text)


def planted(folder: Path) -> list[Row]:
    """In one half of the speeches, the word that gives its uses is rewritten as the word that takes them."""
    texts, words = list(speeches().values()), random.Random(0).sample(WORDS, 2 * SWAPS)
    swaps = list(zip(words[::2], words[1::2], strict=True))
    at_random, later = random_half(len(texts), 0), [int(2 * position >= len(texts)) for position in range(len(texts))]
    plantings = {"random": at_random, "later": later, "exchanged": at_random}
    corpora = []
    for giver, taker in swaps:
        for label, half in plantings.items():
            replacements = {giver: taker} | ({taker: giver} if label == "exchanged" else {})
            swapped = [rewritten(one, replacements) if on else one for one, on in zip(texts, half, strict=True)]
            corpora.append(write_corpus(folder / f"{taker}_{label}.csv", {"text": swapped, "half": half}))
    index = build(corpora, words=WORDS, systems="best", index=folder / "inaugural")

    def rank(giver: str, taker: str, label: str) -> str:
        ranked = [row for row in index.change(f"{taker}_{label}", by="half") if row["lemma"] != giver]
        [(rank, own)] = ((rank, row) for rank, row in enumerate(ranked, 1) if row["lemma"] == taker)
        return f"{rank} (change {figure(own['change'])}, p = {readable(PValue(own['p'])).removeprefix('0')})"

    return [
        {"swap": f"{giver} → {taker}"} | {f"rank, {label}": rank(giver, taker, label) for label in plantings}
        for giver, taker in swaps
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, default=Path("ctxsim-results"))
    parser.add_argument("--only", choices=PARTS, action="append", help="Repeatable.")
    arguments = parser.parse_args()
    folder, parts = arguments.folder, arguments.only or PARTS
    folder.mkdir(exist_ok=True)
    if "dwug" in parts and (built := dwug.build_all(folder)):
        write_tables({"change": [row for lang, index in built.items() for row in against_people(index, lang)]})
    if "planted" in parts:
        write_tables({"planted": planted(folder)})


if __name__ == "__main__":
    main()
