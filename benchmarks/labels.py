"""How well a word's uses follow from a few labels, or from a dictionary, through the commands.

`senseval` needs NLTK's package of that name in $CTXSIM_DATA, and `axolotl` AXOLOTL-24's Finnish development file.
"""

import argparse
import contextlib
import csv
import io
import random
import shutil
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean

from benchmarks.common import BERT, XLM_R, data_file, percent, write_tables
from benchmarks.sense_tagged import SENSEVAL_WORDS, axolotl_uses, senseval_uses, write_rows
from ctxsim.cli.main import app
from ctxsim.query import Index
from ctxsim.query.arguments import Row

SIZES = (5, 10, 20, 40, 80)
DRAWS = 20
OUTCOMES = """
    SELECT lemma, extra['gold'] AS gold, own.label = gold AS is_right, own.probability, is_like_none, key
    FROM use_labels AS own JOIN concordance USING (dataset, use_id, lemma, key) WHERE NOT is_given
"""


def ctxsim(*arguments: object) -> list[Row]:
    """A command's rows. It runs in this process, to spare hundreds of starts."""
    with contextlib.redirect_stdout(out := io.StringIO()):
        app([*map(str, arguments), *(["--format", "csv"] * (arguments[0] != "index"))], standalone_mode=False)
    return list(csv.DictReader(io.StringIO(out.getvalue().removeprefix("\ufeff"))))


def built(folder: Path, name: str, uses: list[Row], *options: object) -> Path:
    table = write_rows(folder / f"{name}.csv", uses)
    ctxsim("index", "build", table, "--keep", "embeddings", "--precision", "int8", "--index", folder / name, *options)
    return folder / name


@contextlib.contextmanager
def unlabelled(index: Path) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as scratch:
        yield shutil.copytree(index, Path(scratch, "index"))


def label(index: Path, rows: list[Row]) -> list[Row]:
    """Each row of a concordance gets its gold sense."""
    sheet = write_rows(index.with_name("sheet.csv"), [row | {"label": row["gold"]} for row in rows])
    return ctxsim("label", sheet, "--index", index)


def by_word(rows: list[Row]) -> dict[str, list[Row]]:
    words = defaultdict(list)
    for row in rows:
        words[row["lemma"]].append(row)
    return words


def trial(index: Path, sheets: list[list[Row] | int]) -> list[Row]:
    """A row for each word, after each of `sheets` is labelled. A number stands for so many suggestions."""
    with unlabelled(index) as copy:
        for sheet in sheets:
            scores = label(
                copy, ctxsim("concordance", "--to-label", sheet, "--index", copy) if isinstance(sheet, int) else sheet
            )
        outcomes = by_word(Index(copy).sql(OUTCOMES).to_dicts())
    return [
        {name: float(score[name]) if score[name] else None for name in ("accuracy", "ci_low", "ci_high")}
        | {"lemma": score["lemma"], "true": fmean(use["is_right"] for use in outcomes[score["lemma"]])}
        | {"uses": outcomes[score["lemma"]]}
        for score in scores
    ]


def summary(choice: str, size: int, trials: list[Row]) -> Row:
    true = {word: fmean(one["true"] for one in own) for word, own in by_word(trials).items()}
    row = {"labels a word": size, "chosen": choice, "right": percent(fmean(true.values()))}
    row |= {word: percent(true[word]) for word in SENSEVAL_WORDS}
    if stated := [one for one in trials if one["accuracy"] is not None]:
        covered = sum(one["ci_low"] <= one["true"] <= one["ci_high"] for one in stated)
        row["stated"] = percent(fmean(one["accuracy"] for one in stated))
        row["off by"] = percent(fmean(abs(one["accuracy"] - one["true"]) for one in stated))
        row["interval holds"] = f"{covered} of {len(stated)}"
    return row


def drawn(words: dict[str, list[Row]], size: int, seed: int) -> list[Row]:
    return [row for own in words.values() for row in random.Random(seed).sample(own, size)]


def senseval(folder: Path) -> dict[str, list[Row]]:
    assert (files := data_file("senseval")), "CTXSIM_DATA has no senseval"
    index = built(folder, "senseval", senseval_uses(files), "--model", BERT)
    # Some repeated sentences have two gold senses. A sheet can give them only one.
    words = by_word(list({row["key"]: row for row in ctxsim("concordance", "--index", index)}.values()))
    curve, predictions = [], []
    for size in SIZES:
        curve.append(summary("suggested", size, trial(index, [size])))
        if size >= 20:
            curve.append(summary("suggested, 10 at a time", size, trial(index, [10] * (size // 10))))
        trials = [one for seed in range(DRAWS) for one in trial(index, [drawn(words, size, seed)])]
        curve.append(summary("at random", size, trials))
        predictions += [use for one in trials for use in one["uses"]] if size == 40 else []
    return {
        "labels": curve,
        "label probabilities": [calibration(predictions)],
        "like none": [unlabelled_senses(index, words)],
    }


def calibration(uses: list[Row]) -> Row:
    bands = {"under .5": (0, 0.5), "from .5": (0.5, 0.7), "from .7": (0.7, 0.9), "from .9": (0.9, 2)}
    own = {
        name: [use["is_right"] for use in uses if low <= use["probability"] < high]
        for name, (low, high) in bands.items()
    }
    return {name: f"{fmean(right):.0%} of {len(right) / len(uses):.0%}" for name, right in own.items()}


def unlabelled_senses(index: Path, words: dict[str, list[Row]]) -> Row:
    """Each sense in turn gets no label, and the word's others get 20 between them."""
    shares = defaultdict(list)
    for word, rows in words.items():
        for sense in sorted({row["gold"] for row in rows}):
            [one] = trial(index, [drawn({word: [row for row in rows if row["gold"] != sense]}, 20, 0)])
            for name, is_it in (("the sense without labels", True), ("the other senses", False)):
                shares[name].append(
                    fmean(use["is_like_none"] for use in one["uses"] if (use["gold"] == sense) == is_it)
                )
    return {name: f"{fmean(own):.1%}" for name, own in shares.items()}


def axolotl(folder: Path) -> dict[str, list[Row]]:
    """Each sense's example is drawn from its uses, and is scored under no condition."""
    assert (file := data_file("axolotl/dev_fi.tsv.gz")), "CTXSIM_DATA has no axolotl"
    uses, definitions = axolotl_uses(file)
    index = built(folder, "axolotl", uses, "--model", XLM_R, "--lang", "fi", "--senses", 0)
    rows = ctxsim("concordance", "--index", index)
    examples = {row["gold"]: row for row in random.Random(0).sample(rows, len(rows))}
    entries = [
        {"word": row["lemma"], "label": sense, "definition": definitions[sense]}
        | {"example": f"{row['left']}<b>{row['form']}</b>{row['right']}"}
        for sense, row in examples.items()
    ]
    shown = {row["key"] for row in examples.values()}
    scored, results = by_word([row for row in rows if row["key"] not in shown]), {}
    senses = Counter(entry["word"] for entry in entries)
    results["chance"] = {word: [1 / senses[word]] * len(own) for word, own in scored.items()}
    commonest = {word: Counter(row["gold"] for row in own).most_common(1)[0][0] for word, own in by_word(rows).items()}
    results["most frequent sense"] = {
        word: [row["gold"] == commonest[word] for row in own] for word, own in scored.items()
    }
    for name, left_out in {"definitions": "example", "one example a sense": "definition", "both": ""}.items():
        with unlabelled(index) as copy:
            dictionary = write_rows(
                copy.with_name("dictionary.csv"), [entry | {left_out or "note": ""} for entry in entries]
            )
            ctxsim("label", "--inventory", dictionary, "--index", copy)
            outcomes = by_word([row for row in Index(copy).sql(OUTCOMES).to_dicts() if row["key"] not in shown])
        results[name] = {word: [row["is_right"] for row in own] for word, own in outcomes.items()}
    halves = {"held-out words": sorted(senses)[1::2], "all words": sorted(senses)}
    return {"dictionary": [{"from": name} | accuracies(own, halves) for name, own in results.items()]}


def accuracies(results: dict[str, list[float]], halves: dict[str, list[str]]) -> Row:
    row = {}
    for half, words in halves.items():
        own = [results[word] for word in words if word in results]
        row[f"{half}: of {sum(map(len, own)):,} uses"] = percent(sum(map(sum, own)) / sum(map(len, own)))
        row[f"mean of {len(own)} words"] = percent(fmean(map(fmean, own)))
    return row


def main() -> None:
    parts = {"senseval": senseval, "axolotl": axolotl}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=list(parts))
    parser.add_argument("--keep", type=Path, help="A folder that keeps the indexes for the next run.")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for name in [options.only] if options.only else parts:
            write_tables(parts[name](options.keep or Path(scratch)))


if __name__ == "__main__":
    main()
