"""A word's sample depends on the corpus's content alone, and its weights stand for the corpus."""

import logging
import random
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from ctxsim.indexer import build
from ctxsim.indexer.corpus.search import read_corpus
from ctxsim.indexer.tables.source import Source
from ctxsim.query.records.uses import marked
from ctxsim.query.store.origins import WordSearch
from tests.corpora import read, write_corpus

FORMULA = "All power to the people."


def speeches():
    """Each with its year. They differ in length and share a formula, and the last is a copy of the first."""
    written = [
        (1800 + 50 * (speech % 3), [f"The power of {speech} met the power of {n} men." for n in range(2 + speech)])
        for speech in range(14)
    ]
    texts = [(year, " ".join([*sentences, *[FORMULA] * (len(sentences) % 4)])) for year, sentences in written]
    return [*texts, texts[0]]


def sample_of(dataset):
    weights = dict(dataset.sampled[["use", "weight"]].tolist())
    return sorted(
        (use.extra["year"], marked(use), round(weights[n], 9)) for n, use in enumerate(dataset.uses) if n in weights
    )


NAMES = {
    "renamed": lambda n, year: f"{'zyxwvutsrqponml'[n]} {year}.txt",
    "in one folder": lambda n, year: f"texts/{year}-no{n}.txt",
    "in folders by year": lambda n, year: f"{year}/{n}.txt",
    "in any folders": lambda n, year: f"{['', 'new/', 'new/', 'to do/'][n % 4]}{year}-no{n}.txt",
    "one put aside": lambda n, year: f"{'aside/' * (n == 13)}{year}-no{n}.txt",
}


@pytest.mark.parametrize("search", [{"words": ["power"]}, {"all_words": True}])
@pytest.mark.parametrize("name_of", NAMES.values(), ids=NAMES)
def test_names_and_folders_change_no_sample(name_of, search):
    first = write_corpus({f"{year}-no{n}.txt": text for n, (year, text) in enumerate(speeches())})
    second = write_corpus({name_of(n, year): text for n, (year, text) in enumerate(speeches())}, folder="second")
    words, all_words = search.get("words", ()), "all_words" in search
    samples = [sample_of(read(folder, *words, all_words=all_words, max_uses=40)) for folder in (first, second)]
    assert samples[0] == samples[1] and len(samples[0]) >= 40


@pytest.mark.parametrize("rows_in_a_document", [None, 4])
def test_the_order_of_rows_and_columns_and_their_files_change_no_sample(rows_in_a_document):
    frame = pd.DataFrame(speeches() * 2, columns=["year", "text"]).assign(party=list("abcab") * 6)
    if rows_in_a_document:
        frame["document"] = frame.index // rows_in_a_document
    frame.to_csv("first.csv", index=False)
    shuffled = frame.sample(frac=1, random_state=0).iloc[:, ::-1]
    shuffled.to_csv("shuffled.csv", index=False)
    write_corpus({"a.csv": shuffled[:11].to_csv(index=False), "b.csv": shuffled[11:].to_csv(index=False)})
    first, *others = (sample_of(read(path, "power", max_uses=50)) for path in ("first.csv", "shuffled.csv", "corpus"))
    assert others == [first, first] and len(first) == 50


def test_a_folder_that_would_be_starved_is_spared():
    texts = {f"news/{n}.txt": f"A power {n}." for n in range(400)}
    texts |= {f"letters/{n}.txt": f"My power {n}." for n in range(10)}
    dataset = read(write_corpus(texts), "power", max_uses=30)
    is_letter, weights = np.array([use.extra["folder"] == "letters" for use in dataset.uses]), dataset.sampled["weight"]
    assert is_letter.sum() >= 5  # In proportion, it would get one at most.
    assert [weights[is_letter].sum(), weights[~is_letter].sum()] == pytest.approx([10, 400])


def test_a_corpus_that_grows_keeps_most_of_its_sample():
    folder = write_corpus({f"{year}-no{n}.txt": text for n, (year, text) in enumerate(speeches())})
    before = set(map(marked, read(folder, "power", max_uses=60).uses))
    write_corpus({"1800-new.txt": f"A new power. {FORMULA}"})
    assert len(before - set(map(marked, read(folder, "power", max_uses=60).uses))) <= 6


def test_weighted_shares_are_unbiased_over_seeds(caplog):
    """What is counted goes with a document's length, with its year, with repetition, or with a place in a sentence."""
    caplog.set_level(logging.ERROR)
    chance, rows = random.Random(0), []
    for speech in range(24):
        size, year = chance.choice([2, 5, 30]), chance.choice([1800, 1900, 1900, 1900])
        kinds = chance.choices(["long" if size == 30 else "short", "old" if year == 1800 else "new"], k=size)
        sentences = [f"A {kind} power {speech} met the power of {n} men." for n, kind in enumerate(kinds)]
        rows.append((year, chance.choice("aab"), " ".join(sentences + [FORMULA] * chance.choice([0, 1, 20]))))
    pd.DataFrame(rows, columns=["year", "party", "text"]).to_csv("corpus.csv", index=False)

    def shares(max_uses, seed):
        search = WordSearch(["power"], max_uses, seed)
        dataset = read_corpus(Source(Path("corpus.csv"), "corpus"), search, lambda done, total: None, lambda: None)
        counted = [["long" in use.text, "old" in use.text, use.text == FORMULA, use.start > 20] for use in dataset.uses]
        return np.average(counted, axis=0, weights=dataset.sampled["weight"] if len(dataset.sampled) else None)

    estimates = np.array([shares(100, seed) for seed in range(200)])
    assert estimates.mean(axis=0) == pytest.approx(shares(10_000, 0), abs=0.012)
    assert estimates.std(axis=0).max() < 0.075  # A simple random sample of 100 has up to .05.


def test_renaming_files_encodes_nothing_and_changes_no_result(runner, models):
    def results(name_of):
        shutil.rmtree("corpus", ignore_errors=True)
        folder = write_corpus({name_of(n, year): text for n, (year, text) in enumerate(speeches())})
        index = build(folder, words="power", max_uses=60, models=models["bert"], senses=0)
        return [row[name] for row in index.change(by="year", splits=1850) for name in ("n1", "n2", "change", "p")]

    before = results(lambda n, year: f"{year}-no{n}.txt")
    runner.reset()
    assert (results(NAMES["renamed"]), runner.encoded) == (pytest.approx(before, rel=1e-4), [])
