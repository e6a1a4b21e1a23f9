"""Rebuilds the tables on other languages than English in docs/results.md, through the commands, in int8."""

import argparse
from pathlib import Path

import numpy as np
from scipy import stats

from benchmarks.common import command, data_file, interval, percent, write_tables
from ctxsim.query import Index
from ctxsim.query.arguments import Row

PMB = {"it": "Italian", "nl": "Dutch", "de": "German"}
COMEDI = {"zh": "chinese", "en": "english", "de": "german", "es": "spanish", "sv": "swedish"}
RESAMPLES = 1000
# A use with no answer counts as wrong.
RIGHT = """
    WITH answers AS (
        SELECT * REPLACE (coalesce(is_right, false) AS is_right) FROM sense_answers WHERE dataset = $dataset AND {rows}
    )
    SELECT n, f1 AS value, ci_low, ci_high FROM sense_f1('answers')
"""
LISTED = """
    SELECT count(DISTINCT use_id) FROM gold_senses JOIN use_senses USING (dataset, use_id, synset) WHERE dataset = ?
"""
PAIRS = """
    SELECT sim, scored.gold, one.lemma AS word, one.form <> other.form AS differs
    FROM system_of($1, $2) AS scored JOIN (FROM slot_uses WHERE dataset = $1) USING (item, slot)
    JOIN (FROM uses WHERE dataset = $1) AS one ON one.use_id = left_use
    JOIN (FROM uses WHERE dataset = $1) AS other ON other.use_id = right_use ORDER BY item
"""


def build(index: Path, *arguments: object) -> Index:
    command("index", "build", *arguments, "--precision", "int8", "--index", index)
    return Index(index)


def senses(folder: Path, pmb: Path) -> list[Row]:
    rows = []
    for lang, language in PMB.items():
        index, name = build(folder / "pmb", pmb / f"test_{lang}.tsv", "--system", "best"), f"test_{lang}"
        tagger, baseline, confident = (
            index.sql(RIGHT.format(rows=condition), {"dataset": name}).to_dicts()[0]
            for condition in ("tagger <> 'first sense'", "tagger = 'first sense'", "probability >= 0.9")
        )
        [(listed,)] = index.sql(LISTED, [name]).fetchall()
        rows.append(
            {"": language, "uses": tagger["n"], "right": interval(tagger, percent)}
            | {"first sense": percent(baseline["value"]), "is a candidate": percent(listed / tagger["n"])}
            | {"given p ≥ .9": f"{confident['n'] / tagger['n']:.0%}"}
            | {"of those, right": interval(confident, percent)}
        )
    return rows


def resampled_spearman(pairs: dict[str, np.ndarray], random: np.random.Generator) -> np.ndarray:
    """The first is the data's own, and the others draw whole words."""
    gold, words = pairs["gold"], pairs["word"]
    of_word = [np.flatnonzero(words == word) for word in np.unique(words)]
    draws = [np.arange(len(gold))]
    while len(draws) <= RESAMPLES:
        rows = np.concatenate([of_word[word] for word in random.integers(len(of_word), size=len(of_word))])
        if np.ptp(gold[rows]):  # Some words have one label throughout.
            draws.append(rows)
    return np.array([stats.spearmanr(pairs["sim"][rows], gold[rows])[0] for rows in draws])


def _row(name: str, about: Row, found: np.ndarray) -> Row:
    low, high = np.quantile(found[1:], [0.025, 0.975])
    return {"": name} | about | {"best": interval({"value": found[0], "ci_low": low, "ci_high": high})}


def one_word(folder: Path, comedi: Path) -> dict[str, list[Row]]:
    rows, causes, found, random = [], [], [], np.random.default_rng(0)
    for lang, name in COMEDI.items():
        index = build(folder / "comedi", comedi / name, "--lang", lang, "--system", "best")
        pairs = index.sql(PAIRS, [name, "best"]).fetchnumpy()
        found.append(resampled_spearman(pairs, random))
        rows.append(_row(name.title(), {"words": len(set(pairs["word"])), "pairs": len(pairs["gold"])}, found[-1]))
        causes.append({"": name.title()} | _causes(pairs))
    return {
        "comedi": [*rows, _row("mean", {"words": "", "pairs": ""}, np.mean(found, axis=0))],
        "comedi causes": causes,
    }


def _causes(pairs: dict[str, np.ndarray]) -> Row:
    """Of the pairs that people judged identical in meaning."""
    is_identical = pairs["gold"] == 4
    ranks = (100 * stats.rankdata(pairs["sim"]) / len(is_identical))[is_identical]
    differs, words = pairs["differs"][is_identical], pairs["word"][is_identical]
    of_words = [ranks[words == word].mean() for word in np.unique(words) if (words == word).sum() >= 20]
    return {
        "judged identical": f"{is_identical.mean():.0%}",
        "of those, spelt differently": f"{differs.mean():.0%}",
        "what that costs": f"{ranks[~differs].mean() - ranks[differs].mean():.0f}" if differs.any() else "–",
        "lowest and highest word": f"{min(of_words):.0f} to {max(of_words):.0f}",
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, default=Path("ctxsim-results"))
    parser.add_argument("--only", choices=("pmb", "comedi"))
    arguments = parser.parse_args()
    arguments.folder.mkdir(exist_ok=True)
    if arguments.only != "comedi" and (pmb := data_file("pmb")):
        write_tables({"pmb": senses(arguments.folder, pmb)})
    if arguments.only != "pmb" and (comedi := data_file("comedi")):
        write_tables(one_word(arguments.folder, comedi))


if __name__ == "__main__":
    main()
