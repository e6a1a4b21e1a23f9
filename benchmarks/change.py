"""Rebuilds the tables on change in docs/results.md and change.md. Its indexes are shared with `benchmarks.best`."""

import argparse
import csv
import shutil
import tempfile
from itertools import pairwise
from pathlib import Path
from statistics import median

import numpy as np
from scipy import stats

from benchmarks import dwug
from benchmarks.common import RESULTS, figure, interval, write_tables
from ctxsim.indexer import build
from ctxsim.query import Index
from ctxsim.query.arguments import Row
from ctxsim.query.store.database import fetch_rows, open_results

MEASURES = ("change", "pairwise", "means", "senses", "clusters")
STEPS = 0, 0.15, 0.25, 0.35, 1
BESIDE_GOLD = """
    SELECT lemma, change, change_graded, change_binary FROM word_changes('dwug_en', 'grouping', each_pair := true)
    JOIN gold_changes USING (lemma) ORDER BY change, lemma
"""
USES = """
    SELECT text AS context, span_start AS start, span_end AS "end", lemma, extra['grouping'] AS period
    FROM uses WHERE dataset = ? ORDER BY use_id
"""
FEW, DRAWS = 10, 10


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


def with_few_uses(index: Index, lang: str) -> Row:
    """Each draw is a column that has the period for some uses alone. In `half`, half the words keep all theirs."""
    name, chance = f"dwug_{lang}", np.random.default_rng(0)
    columns = index.sql(USES, [name]).fetchnumpy()
    gold = dict(index.sql("SELECT lemma, change_graded FROM gold_changes").fetchall())
    lemmas, periods, halves = columns["lemma"], columns.pop("period"), []
    for draw in range(DRAWS):
        is_kept = np.zeros(len(lemmas), bool)
        for lemma, period in sorted(set(zip(lemmas, periods, strict=True))):
            is_kept[chance.permutation(np.flatnonzero((lemmas == lemma) & (periods == period)))[:FEW]] = True
        halves.append(chance.permutation(sorted(gold))[::2].tolist())
        columns[f"few{draw}"] = np.where(is_kept, periods, "")
        columns[f"half{draw}"] = np.where(is_kept | ~np.isin(lemmas, halves[-1]), periods, "")
    columns["whole"] = periods
    with tempfile.TemporaryDirectory() as scratch:
        with (path := Path(scratch, "few.csv")).open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([columns, *zip(*columns.values(), strict=True)])
        copy = build(path, index=shutil.copytree(index.path, Path(scratch, "index")), lang=lang, **dwug.BUILDS[lang])

        def values(by: str) -> dict[str, np.ndarray]:
            rows = {row["lemma"]: row for row in copy.change("few", by=by)}
            return {measure: np.array([rows[lemma][measure] for lemma in gold], float) for measure in MEASURES[:3]}

        whole, few, half = (
            values("whole"),
            *([values(f"{kind}{draw}") for draw in range(DRAWS)] for kind in ("few", "half")),
        )
    row = {"": lang.upper()}
    for measure in MEASURES[:3]:
        row[measure] = figure(np.mean([stats.spearmanr(drawn[measure], list(gold.values()))[0] for drawn in few]))
    for measure in ("change", "means"):
        rises = [
            (stats.rankdata(drawn[measure]) - stats.rankdata(whole[measure]))[np.isin(list(gold), cut)].mean()
            for drawn, cut in zip(half, halves, strict=True)
        ]
        row[f"places that a rare word gains, by {measure}"] = f"{np.mean(rises):+.1f}"
    return row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, default=Path("ctxsim-results"))
    folder = parser.parse_args().folder
    folder.mkdir(exist_ok=True)
    if built := dwug.build_all(folder):
        write_tables({"change": [row for lang, index in built.items() for row in against_people(index, lang)]})
        write_tables({"few uses": [with_few_uses(index, lang) for lang, index in built.items()]})
        write_tables({"scale": scale(built["en"])}, RESULTS.with_name("change.md"))


if __name__ == "__main__":
    main()
