"""`best` on one word in two sentences of three to seven words, through a loaded scorer.

stimuli/ has a development and a test set with different words. A language model wrote and labelled them. Each word
has two meanings, and three sentences for each. `longer` is the sentence with a neutral word added.
"""

import argparse
import csv
import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations
from pathlib import Path

import numpy as np
from scipy import stats

from benchmarks.common import figure, interval, table, write_tables
from ctxsim.indexer import load
from ctxsim.query.arguments import Row

SENTENCES_OF_A_WORD = 6
RESAMPLES = 1000


def rows(part: str) -> Iterator[Row]:
    for path in sorted(Path(__file__).with_name("stimuli").glob(f"{part}_*.tsv")):
        with path.open(encoding="utf-8", newline="") as file:
            yield from csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)


def versions(row: Row) -> list[str]:
    """As written, with a word added, and with no full stop."""
    sentence, longer = (re.sub(r"\*(.*)\*", r"<b>\1</b>", row[column]) for column in ("sentence", "longer"))
    return [sentence, longer, sentence.removesuffix(".")]


def scored(lang: str, sentences: list[Row]) -> Iterator[Row]:
    """A row for each two sentences of a word. `moves` has the effects of altering either sentence, or both."""
    altered = [(0, 0), (0, 1), (1, 0), (1, 1), (0, 2), (2, 0), (2, 2)]
    with load(lang=lang) as scorer:
        for first in range(0, len(sentences), SENTENCES_OF_A_WORD):
            pairs = list(combinations(sentences[first : first + SENTENCES_OF_A_WORD], 2))
            given = [
                {"word": one["word"], "context1": versions(one)[left], "context2": versions(other)[right]}
                for one, other in pairs
                for left, right in altered
            ]
            found = scorer.compare(given)
            sims = np.reshape([row["sim"] for row in found], (len(pairs), -1))
            for (one, other), plain, (sim, *others) in zip(pairs, found[:: len(altered)], sims, strict=True):
                tagged = [plain[f"sense{n}"] in row["synsets"].split() for n, row in enumerate((one, other), 1)]
                about = {"word": (lang, one["word"]), "kind": one["kind"], "same": one["meaning"] == other["meaning"]}
                yield about | {"sim": sim, "moves": np.abs(others - sim), "tagged": tagged}


def auc(pairs: list[Row]) -> float:
    same, different = ([pair["sim"] for pair in pairs if pair["same"] == wanted] for wanted in (True, False))
    return stats.mannwhitneyu(same, different).statistic / len(same) / len(different)


def summary(name: str, pairs: list[Row]) -> Row:
    """The interval resamples words."""
    by_word = defaultdict(list)
    for pair in pairs:
        by_word[pair["word"]].append(pair)
    words = list(by_word.values())
    draws = np.random.default_rng(0).integers(len(words), size=(RESAMPLES, len(words)))
    low, high = np.quantile([auc([pair for word in draw for pair in words[word]]) for draw in draws], [0.025, 0.975])
    same, different = (np.array([pair["sim"] for pair in pairs if pair["same"] == wanted]) for wanted in (True, False))
    return {
        "": name,
        "pairs": len(pairs),
        "AUC": interval({"value": auc(pairs), "ci_low": low, "ci_high": high}, figure),
        "different, over 7": f"{(different > 7).mean():.1%}",
        "same, under 3": f"{(same < 3).mean():.1%}",
        "median: different, same": f"{np.median(different):.1f}, {np.median(same):.1f}",
        "moves under 2": f"{np.mean([pair['moves'] < 2 for pair in pairs]):.1%}",
        "right sense": f"{np.mean([pair['tagged'] for pair in pairs]):.0%}",
    }


def summaries(part: str) -> list[Row]:
    by_lang = defaultdict(list)
    for row in rows(part):
        by_lang[row["lang"]].append(row)
    english = list(scored("en", by_lang.pop("en")))
    others = [pair for lang, sentences in by_lang.items() for pair in scored(lang, sentences)]
    groups = {
        "English homonyms": (english, ["homonym", "matched"]),
        "of those, in free frames": (english, ["homonym"]),
        "of those, concrete nouns in matched frames": (english, ["matched"]),
        "English polysemes": (english, ["polyseme"]),
        "other languages' homonyms": (others, ["homonym"]),
        "other languages' polysemes": (others, ["polyseme"]),
    }
    return [summary(name, [pair for pair in own if pair["kind"] in kinds]) for name, (own, kinds) in groups.items()]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dev", action="store_true", help="Print the development set's table. Tune on that alone.")
    if parser.parse_args().dev:
        print(table(summaries("dev")))
    else:
        write_tables({"short sentences": summaries("test")})
