"""A corpus in int8 beside the same in float32: how far its answers move, in units of their own standard errors."""

import csv
import time
from pathlib import Path

import numpy as np

from benchmarks.common import PERFORMANCE, command, data_file, percent, run_parts
from benchmarks.corpus_scale import speeches, write_corpus
from ctxsim.query import Index
from ctxsim.query.arguments import Row
from ctxsim.query.change.order import is_significant

SPEECHES_PER_TAKEN = 8
GERMAN_WORDS_PER_TAKEN = 8
SENSES = "SELECT key, synset FROM use_senses WHERE rank = 1"
STANDARD_ERRORS_IN_AN_INTERVAL = 3.92


def english(folder: Path) -> list[object]:
    if not (corpus := folder / "sotu").exists():
        write_corpus(corpus, dict(list(speeches(folder).items())[::SPEECHES_PER_TAKEN]), 1)
    return [corpus, "--all-words"]


def german(folder: Path) -> list[object]:
    """DWUG's sentences, as a corpus in which the words have yet to be found."""
    source = data_file("dwug_de/data")
    assert source, "Set CTXSIM_DATA to a folder that has dwug_de."
    words = sorted(source.iterdir())[::GERMAN_WORDS_PER_TAKEN]
    with (corpus := folder / "dwug_de.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerow(["text", "year"])
        for word in words:
            with (word / "uses.csv").open(encoding="utf-8") as uses:
                rows = csv.DictReader(uses, delimiter="\t", quoting=csv.QUOTE_NONE)
                csv.writer(file).writerows((row["context"], row["date"]) for row in rows)
    return [corpus, "--keep", "embeddings", *(part for word in words for part in ("--word", word.name))]


def moves(one: list[Row], other: list[Row], key: tuple[str, ...], value: str) -> str:
    """The median, and the 99th percentile."""
    others = {tuple(map(row.get, key)): row[value] for row in other}
    sizes = [
        abs(row[value] - theirs) / (row["ci_high"] - row["ci_low"]) * STANDARD_ERRORS_IN_AN_INTERVAL
        for row in one
        if row["ci_low"] is not None and row["ci_high"] > row["ci_low"]
        for theirs in [others.get(tuple(map(row.get, key)), 0)]
        if theirs is not None
    ]
    return "{:.2f}, {:.2f}".format(*np.quantile(sizes, [0.5, 0.99]))


def compared(name: str, arguments: list[object], folder: Path) -> Row:
    senses, rankings, shares = [], [], []
    for precision in ("float32", "auto"):
        start, index = time.perf_counter(), folder / f"{name} {precision}"
        command("index", "build", *arguments, "--precision", precision, "--index", index)
        print(f"{name}, {precision}: {time.perf_counter() - start:.0f} s", flush=True)
        assert Index(index).info()[0]["precision"] == precision.replace("auto", "int8"), "This processor has no int8."
        senses.append(dict(Index(index).sql(SENSES).fetchall()))
        rankings.append(Index(index).change(by="year", splits=1900))
        shares.append(Index(index).change(by="year", splits=1900, shares=True))
    found = [{row["lemma"] for row in ranking if is_significant(row)} for ranking in rankings]
    return {
        "Corpus": name,
        "Words": f"{len(rankings[0]):,}",
        "Uses with another sense, %": percent(np.mean([senses[1].get(key) != one for key, one in senses[0].items()])),
        "A share moves by": moves(*shares, ("lemma", "pos", "group", "sense"), "share"),
        "A word's change moves by": moves(*rankings, ("lemma", "pos"), "change"),
        "Found to differ: in both, in only one": f"{len(found[0] & found[1])}, {len(found[0] ^ found[1])}",
    }


def measured(folder: Path) -> dict[str, list[Row]]:
    folder.mkdir(exist_ok=True)
    rows = []
    for name, corpus in (("English", english), ("German", german)):
        rows.append(compared(name, corpus(folder), folder))
        print(rows[-1], flush=True)
    return {"precision": rows}


if __name__ == "__main__":
    run_parts(__doc__, {"precision": measured}, PERFORMANCE)
