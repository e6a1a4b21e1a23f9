"""How well a word's uses follow from a few labels, or from a dictionary, through the commands.

`senseval` needs NLTK's package of that name in $CTXSIM_DATA, and `axolotl` AXOLOTL-24's Finnish development file.
"""

import random
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean

from benchmarks.common import RESULTS, XLM_R, data_file, percent, run_parts
from benchmarks.sense_tagged import SENSEVAL_WORDS, axolotl_uses, write_rows
from benchmarks.senseval import GOLD_OF, built, by_word, copied, ctxsim, sample, whole
from ctxsim.query import Index
from ctxsim.query.arguments import Row

DRAWS = 20
# No draw has more checks. Each leaves out those of the earlier ones, so that it gets others.
MOST_CHECKS = 40
# Each way of labelling: its option, and the sizes of its sheets.
WAYS = [
    *(("one sheet", "--to-label", [size]) for size in (10, 20, 40, 80)),
    ("10 at a time", "--to-label", [10] * 8),
    ("checks alone", "--to-check", [20, 20]),
]
OUTCOMES = """
    SELECT lemma, extra['gold'] AS gold, own.label = gold AS is_right, own.probability, is_like_none, key, predicted
    FROM use_labels AS own JOIN concordance USING (dataset, use_id, lemma, key) WHERE NOT is_given
"""


def label(index: Path, rows: list[Row]) -> list[Row]:
    """Each row of a concordance gets its gold sense."""
    sheet = write_rows(index.with_name("sheet.csv"), [row | {"label": row["gold"]} for row in rows])
    return ctxsim("label", sheet, "--index", index)


def outcomes_in(index: Path) -> dict[str, list[Row]]:
    return by_word(Index(index).sql(OUTCOMES).to_dicts())


def counted_rightly(uses: list[Row]) -> float:
    """A use that is like none counts as wrong."""
    return fmean(use["predicted"] == use["gold"] for use in uses)


def rounds(index: Path, option: str, sizes: list[int]) -> Iterator[Row]:
    """A row for each word, after each sheet."""
    with copied(index) as copy:
        for number, size in enumerate(sizes, 1):
            scores, outcomes = label(copy, ctxsim("concordance", option, size, "--index", copy)), outcomes_in(copy)
            for score in scores:
                uses = outcomes[score["lemma"]]
                stated = {name: float(score[name]) for name in ("accuracy", "ci_low", "ci_high") if score[name]}
                about = {"lemma": score["lemma"], "labels": sum(sizes[:number]), "true": counted_rightly(uses)}
                yield stated | about | {"uses": uses if option == "--to-check" else []}


def summary(way: str, size: int, trials: list[Row]) -> Row:
    true = {word: fmean(one["true"] for one in own) for word, own in by_word(trials).items()}
    row = {"labels a word": size, "from": way, "right": percent(fmean(true.values()))}
    row |= {word: percent(true[word]) for word in SENSEVAL_WORDS}
    if stated := [one for one in trials if "accuracy" in one]:
        covered = sum(one["ci_low"] <= one["true"] <= one["ci_high"] for one in stated)
        row["stated"] = percent(fmean(one["accuracy"] for one in stated))
        row["interval holds"] = f"{covered} of {len(stated)}"
    return row


def senseval(folder: Path) -> dict[str, list[Row]]:
    (index, words), trials = whole(folder), defaultdict(list)
    for draw in range(DRAWS):
        with sample(index, [row for rows in words.values() for row in rows[draw * MOST_CHECKS :]], "gold") as drawn:
            for way, option, sizes in WAYS:
                for trial in rounds(drawn, option, sizes):
                    trials[way, trial["labels"]].append(trial)
    return {
        "labels": [summary(way, size, own) for (way, size), own in trials.items() if size > 10 or way == "one sheet"],
        "label probabilities": [calibration([use for one in trials["checks alone", 40] for use in one["uses"]])],
        "like none": [unlabelled_senses(index, words)],
        "named senses": named_senses(index),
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
            with copied(index) as copy:
                label(copy, random.Random(0).sample([row for row in rows if row["gold"] != sense], 20))
                uses = outcomes_in(copy)[word]
            for name, is_it in (("the sense without labels", True), ("the other senses", False)):
                shares[name].append(fmean(use["is_like_none"] for use in uses if (use["gold"] == sense) == is_it))
    return {name: f"{fmean(own):.1%}" for name, own in shares.items()}


def named_senses(index: Path) -> list[Row]:
    """After 20 suggested labels, WordNet's senses get Senseval's names: each alone, and then all of them."""

    def name(copy: Path, synsets: list[str]) -> dict[str, float]:
        for synset in synsets:
            ctxsim("label", "--word", word_of[synset], "--sense", synset, "--as", GOLD_OF[synset], "--index", copy)
        return {word: counted_rightly(uses) for word, uses in outcomes_in(copy).items()}

    query = "SELECT DISTINCT synset, uses.lemma FROM use_senses JOIN uses USING (dataset, use_id)"
    word_of = {synset: word for synset, word in Index(index).sql(query).fetchall() if synset in GOLD_OF}
    with copied(index) as labelled:
        label(labelled, ctxsim("concordance", "--to-label", 20, "--index", labelled))
        before, with_one = name(labelled, []), defaultdict(list)
        for synset, word in word_of.items():
            with copied(labelled) as copy:
                with_one[word].append(name(copy, [synset])[word])
        with_all = name(labelled, list(word_of))
    return [
        {"": word, "20 labels": percent(before[word]), "and all senses named": percent(with_all[word])}
        | {"and one: worst to best": f"{percent(min(with_one[word]))} to {percent(max(with_one[word]))}"}
        for word in SENSEVAL_WORDS
    ]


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
        with copied(index) as copy:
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


if __name__ == "__main__":
    run_parts(__doc__, {"senseval": senseval, "axolotl": axolotl}, RESULTS)
