"""Rebuilds the tables on other languages than English in docs/results.md, through the commands, in int8."""

import argparse
import csv
import re
import shutil
from pathlib import Path

import numpy as np
from scipy import stats

from benchmarks.common import command, data_file, figure, interval, percent, write_tables
from ctxsim.query import Index
from ctxsim.query.arguments import Row

PMB = {"it": "Italian", "nl": "Dutch", "de": "German"}
COMEDI = {"zh": "chinese", "en": "english", "de": "german", "es": "spanish", "sv": "swedish"}
RESAMPLES = 1000
SWEDISH_RULES = {
    "w": "v",
    "W": "V",
    r"\bhv|fv": "v",
    r"\bHv": "V",
    "qv": "kv",
    "Qv": "Kv",
    r"\baf": "av",
    r"dt\b": "tt",
}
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


def resampled_spearman(pairs: list[dict[str, np.ndarray]], random: np.random.Generator) -> np.ndarray:
    """(1 + resamples, systems). The first row is the data's own, and the others draw whole words."""
    gold, words = pairs[0]["gold"], pairs[0]["word"]
    of_word = [np.flatnonzero(words == word) for word in np.unique(words)]
    draws = [np.arange(len(gold))]
    while len(draws) <= RESAMPLES:
        rows = np.concatenate([of_word[word] for word in random.integers(len(of_word), size=len(of_word))])
        if np.ptp(gold[rows]):  # Some words have one label throughout.
            draws.append(rows)
    return np.array([[stats.spearmanr(own["sim"][rows], gold[rows])[0] for own in pairs] for rows in draws])


def _row(name: str, about: Row, found: np.ndarray, columns: tuple[str, ...] = ("best",)) -> Row:
    """Of two columns, it has the first one's gain too."""

    def shown(values: np.ndarray, signed: bool = False) -> str:
        low, high = np.quantile(values[1:], [0.025, 0.975])
        return interval({"value": values[0], "ci_low": low, "ci_high": high}, lambda value: figure(value, signed))

    scores = {system: shown(own) for system, own in zip(columns, found.T, strict=True)}
    gain = {"gain": shown(found[:, 0] - found[:, 1], signed=True)} if len(columns) == 2 else {}
    return {"": name} | about | scores | gain


def one_word(folder: Path, comedi: Path) -> dict[str, list[Row]]:
    rows, causes, found, random = [], [], [], np.random.default_rng(0)
    for lang, name in COMEDI.items():
        index = build(folder / "comedi", comedi / name, "--lang", lang, "--system", "best")
        pairs = index.sql(PAIRS, [name, "best"]).fetchnumpy()
        found.append(resampled_spearman([pairs], random))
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


def modern_swedish(folder: Path, swedish: Path) -> list[Row]:
    """The same pairs, in the spelling that the reform of 1906 brought, as far as a few rules can give it."""

    def modern(text: str) -> str:
        for old, new in SWEDISH_RULES.items():
            text = re.sub(old, new, text)
        return text

    copy = folder / "modern_swedish"
    copy.mkdir(exist_ok=True)
    for name in ("instances.tsv", "labels.tsv"):
        shutil.copyfile(swedish / name, copy / name)
    with (swedish / "uses.tsv").open(encoding="utf-8", newline="") as file:
        uses, changed = list(csv.DictReader(file, delimiter="\t")), 0
    for use in uses:
        text, (start, end) = use["context"], map(int, use["indices_target_token"].split(":"))
        before = modern(text[:start])
        use["context"] = before + text[start:end] + modern(text[end:])
        use["indices_target_token"] = f"{len(before)}:{len(before) + end - start}"
        changed += use["context"] != text
    with (copy / "uses.tsv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter="\t").writerows([uses[0], *(use.values() for use in uses)])
    index = build(folder / "comedi", copy, "--lang", "sv", "--system", "best")
    pairs = [index.sql(PAIRS, [name, "best"]).fetchnumpy() for name in (copy.name, swedish.name)]
    found = resampled_spearman(pairs, np.random.default_rng(0))
    return [_row("Swedish", {"texts changed": f"{changed / len(uses):.0%}"}, found, ("modernised", "as printed"))]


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
        write_tables({"modern swedish": modern_swedish(arguments.folder, comedi / "swedish")})


if __name__ == "__main__":
    main()
