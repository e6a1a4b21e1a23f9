"""All words of the State of the Union addresses under `best` in int8: the cost, and chance findings."""

import argparse
import csv
import logging
import shutil
from pathlib import Path

import numpy as np

from benchmarks.common import BERT, PERFORMANCE, STATISTICS, data_file, machine, write_tables
from benchmarks.corpus_scale import forward_passes
from benchmarks.null_change import significant
from benchmarks.scale import run
from ctxsim.indexer import build
from ctxsim.indexer.encoders.jobs import ModelRequest
from ctxsim.indexer.encoders.loading import silence_libraries
from ctxsim.query import Index
from ctxsim.query.arguments import Row
from ctxsim.query.change.order import is_significant

SPEAKERS = Path(__file__).parents[1] / "examples" / "sotu_speakers.csv"
# The build has stored the first. The second is the same with another key, and so is ranked anew.
QUESTIONS = {
    "change --by year, as the build stored it": "--by year",
    "the same, ranked anew": "--by year --documents president",
    "change --by year --split 1900": "--by year --split 1900",
    "change --by party": "--by party",
}
SHUFFLES = 5
SHUFFLED = {
    "speeches in random halves": "half",
    "presidents in random halves": "side",
    "speeches in groups that follow the century": "follower",
    "a series with the presidents in a random order": "shuffled_time",
}
SOME_USES = """
    SELECT with_marks(text[:span_start], form, text[span_end + 1:]), lemma, extra['file'] FROM uses
    QUALIFY dense_rank() OVER (ORDER BY lemma) % 3 = 0
"""
P_COLUMNS = {"change": "p", "senses": "senses_p", "clusters": "clusters_p"}


def archive() -> Path:
    path = data_file("sotu.zip")
    assert path, "Set CTXSIM_DATA to a folder that has sotu.zip."
    return path


def cost(folder: Path) -> list[Row]:
    index = folder / "sotu-all"
    shutil.rmtree(index, ignore_errors=True)
    options = "--all-words", "--metadata", SPEAKERS, "--system", "best", "--device", "cpu"
    steps = {"index build": run("index", "build", archive(), *options, "--index", index)}
    steps |= {name: run("change", *asked.split(), "--index", index) for name, asked in QUESTIONS.items()}
    rows = [
        {
            "Step": step,
            "Seconds": f"{usage.seconds:,.{int(usage.seconds < 100)}f}",
            "Memory, all processes": f"{usage.with_children * 2**20 / 1e9:.2f} GB",
        }
        for step, usage in steps.items()
    ]
    passes = forward_passes(ModelRequest(BERT, precision="int8", device="cpu"), Index(index))
    rows[1:1] = [
        {"Step": f"the forward passes alone, of its {name} ({tokens:,} tokens)", "Seconds": f"{seconds:,.0f}"}
        for name, (tokens, seconds) in passes.items()
    ]
    size = sum(file.stat().st_size for file in index.rglob("*") if file.is_file())
    [(words, uses)] = Index(index).sql("SELECT count(*), sum(kept) FROM corpus_words").fetchall()
    ratio = steps["index build"].seconds / sum(seconds for _, seconds in passes.values())
    print(f"{machine()}\n{words:,} words, {uses:,} uses, {size / 1e6:.0f} MB; {ratio:.2f} times the forward passes")
    return rows


def drawn_columns(rows: list[Row], seed: int) -> dict[str, list]:
    """A value for each address, none of which has anything to do with its words but through its year."""
    chance, presidents = np.random.default_rng(seed), list(dict.fromkeys(row["president"] for row in rows))
    is_late = np.array([int(row["file"][-8:-4]) >= 1900 for row in rows])
    of_presidents = dict(zip(presidents, chance.permutation(len(presidents)), strict=True))
    in_turn = sorted(rows, key=lambda row: (of_presidents[row["president"]], row["file"][-8:-4]))
    return {
        "half": np.where(chance.permutation(len(rows)) % 2, "b", "a").tolist(),
        "side": ["ab"[of_presidents[row["president"]] % 2] for row in rows],
        "follower": np.where((chance.random(len(rows)) < 0.25) ^ is_late, "b", "a").tolist(),
        "shuffled_time": [1790 + in_turn.index(row) for row in rows],
    }


def with_groups(folder: Path) -> Index:
    """Every third word's uses, as a table with the drawn columns. More columns in a corpus would change its sample."""
    with SPEAKERS.open() as file:
        rows = list(csv.DictReader(file))
    for row in rows:
        row["year"] = row["file"][-8:-4]
    for seed in range(SHUFFLES):
        for name, cells in drawn_columns(rows, seed).items():
            for row, cell in zip(rows, cells, strict=True):
                row[f"{name}{seed}"] = cell
    of_files, uses = {row["file"]: row.values() for row in rows}, Index(folder / "sotu-all").sql(SOME_USES).fetchall()
    with (path := folder / "groups.csv").open("w", encoding="utf-8", newline="") as file:
        header = "context", "lemma", *rows[0]
        csv.writer(file).writerows([header, *((text, lemma, *of_files[Path(name).name]) for text, lemma, name in uses)])
    if not (copy := folder / "sotu-groups").exists():
        shutil.copytree(folder / "sotu-all", copy)
    # Under the corpus's name it finds the corpus's embeddings.
    return build(path, name="sotu", replace=True, keep="embeddings", models=BERT, precision="int8", index=copy)


def shuffled(folder: Path) -> list[Row]:
    index, table_rows = with_groups(folder), []
    for label, column in SHUFFLED.items():
        draws = [index.change(by=f"{column}{seed}") for seed in range(SHUFFLES)]
        table_rows.append(
            {"": label}
            | {name: significant([row for rows in draws for row in rows], p) for name, p in P_COLUMNS.items()}
            | {"Words found, in each draw": ", ".join(str(sum(map(is_significant, rows))) for rows in draws)}
        )
    return table_rows


def main() -> None:
    parts = {"cost": (cost, PERFORMANCE), "shuffled": (shuffled, STATISTICS)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, default=Path("ctxsim-results"))
    parser.add_argument("--only", choices=parts, action="append", help="Repeatable. The second needs `cost` first.")
    arguments = parser.parse_args()
    arguments.folder.mkdir(exist_ok=True)
    silence_libraries()
    logging.getLogger("ctxsim").setLevel(logging.ERROR)
    for name in arguments.only or parts:
        measure, page = parts[name]
        write_tables({f"all words {name}": measure(arguments.folder)}, page)


if __name__ == "__main__":
    main()
