"""Made-up corpora, in which the truth is known, out of real uses. The tests run them too, with a tiny model.

A made-up word takes the uses of a real one. Each of its documents prefers those that are like some topics, where a
topic is one use drawn at random. Authors, years and groups may have topics too.
"""

import csv
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from ctxsim.indexer import build
from ctxsim.query import Index
from ctxsim.query.arguments import Row

FIRST_YEAR, YEARS = 1800, 200
TRUE_YEARS = (1850, 1900, 1940)


class Layout(NamedTuple):
    """For each document: its `columns` and its number of uses. Each of `leanings` is a topic's name and strength."""

    columns: dict[str, Any]
    sizes: np.ndarray
    leanings: list[tuple[Any, Any]]


Design = Callable[[Generator], Layout]


class Pool(NamedTuple):
    """Each real word's uses, and how like each of them is to each other, in standard deviations."""

    index: Index
    options: dict[str, Any]  # Those that it was built with.
    words: list[tuple[list[str], np.ndarray]]

    @classmethod
    def of(cls, index: Index, dataset: str, **options: Any) -> "Pool":
        vectors, about = index.vectors(dataset)
        by_lemma, words = defaultdict(dict), []
        for row, lemma, text, start, end in about.select("row, lemma, text, span_start, span_end").fetchall():
            by_lemma[lemma][f"{text[:start]}<b>{text[start:end]}</b>{text[end:]}"] = row
        for rows in by_lemma.values():
            centred = vectors[list(rows.values())] - vectors[list(rows.values())].mean(axis=0)
            likeness = centred @ centred.T * (1 - np.eye(len(rows)))
            words.append((list(rows), (likeness / likeness.std(axis=1, keepdims=True)).clip(-3, 3)))
        return cls(index, options, words)

    def build(self, design: Design, count: int, seed: int = 0) -> list[Layout]:
        """So many made-up words become the data set `made_up`, whose vectors the index has already."""
        chance, layouts, rows = np.random.default_rng(seed), [], []
        for number in range(count):
            layouts.append(layout := design(chance))
            uses, likeness = self.words[number % len(self.words)]
            for document, taken in _dealt(layout, likeness, chance):
                cells = {name: column[document] for name, column in layout.columns.items()} | {"file": document}
                # Each word has authors and documents of its own.
                cells |= {name: f"{number}/{cells[name]}" for name in ("file", "speaker") if name in cells}
                rows += [(uses[use], f"word{number}", *cells.values()) for use in taken]
        with (path := Path(self.index.path.parent, "made_up.csv")).open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([("context", "lemma", *cells), *rows])
        build(path, senses=0, index=self.index.path, lang="en", **self.options)
        return layouts

    def change(self, **options: Any) -> list[Row]:
        """In the order of the layouts."""
        return sorted(self.index.change("made_up", **options), key=lambda row: int(row["lemma"].removeprefix("word")))


def _dealt(layout: Layout, likeness: np.ndarray, chance: Generator) -> list[tuple[int, np.ndarray]]:
    """The documents choose in a random order, and no use is taken twice."""
    count = len(layout.sizes)
    preferences = chance.gumbel(size=(count, len(likeness)))
    for names, strengths in layout.leanings:
        numbers = np.unique(np.broadcast_to(names, count), return_inverse=True)[1]
        topics = chance.integers(len(likeness), size=count)[numbers]
        preferences += np.broadcast_to(strengths, count)[:, None] * likeness[topics]
    is_free, dealt = np.ones(len(likeness), bool), []
    for document in chance.permutation(np.flatnonzero(layout.sizes)):
        best = np.argsort(-preferences[document])
        dealt.append((document, taken := best[is_free[best]][: layout.sizes[document]]))
        is_free[taken] = False
    return dealt


def documents(*groups: tuple[int, float], effect: float = 0) -> Design:
    """Each group has a number of documents, and their mean number of uses. With an `effect` the second has a topic."""

    def design(chance: Generator) -> Layout:
        numbers = np.repeat(np.arange(len(groups)), [count for count, _ in groups])
        sizes = 1 + chance.poisson(np.array([size for _, size in groups])[numbers] - 1)
        leanings = [(np.arange(len(numbers)), 1), (0, effect * (numbers == 1))]
        return Layout({"group": [f"group {number}" for number in numbers]}, sizes, leanings)

    return design


def _groups(is_second: np.ndarray) -> np.ndarray:
    return np.where(is_second, "b", "a")


def _sizes(speakers: np.ndarray, total: float, chance: Generator) -> np.ndarray:
    """Some speakers use the word far more than others."""
    rates = chance.lognormal(0, 0.7, speakers.max() + 1)[speakers]
    return chance.poisson(total * rates / rates.sum())


def speakers(chance: Generator) -> Layout:
    """20 speakers with 5 speeches each, in two random groups."""
    speaker = np.arange(100) // 5
    columns = {"speaker": speaker, "group": _groups(chance.permutation(20)[speaker] % 2)}
    return Layout(columns, _sizes(speaker, 100, chance), [(speaker, 0.8), (np.arange(100), 0.4)])


def thinned(chance: Generator) -> Layout:
    """Long documents lean towards one topic, and the second group keeps only a fifth of its uses."""
    lengths, is_second = chance.normal(size=50), np.arange(50) % 2
    sizes = chance.poisson(4 * np.exp(0.6 * lengths) * np.where(is_second, 0.2, 1))
    return Layout({"group": _groups(is_second)}, sizes, [(np.arange(50), 0.7), (0, 0.4 * lengths)])


def following_time(chance: Generator) -> Layout:
    """The word drifts. Three in four early documents are in one group, and three in four late ones in the other."""
    time = np.linspace(0, 1, 50)
    columns = {
        "year": FIRST_YEAR + (YEARS * time).astype(int),
        "group": _groups((chance.random(50) < 0.25) ^ (time > 0.5)),
    }
    return Layout(columns, 1 + chance.poisson(1, 50), [(np.arange(50), 0.7), (0, 1.2 * time), (0, 1.2 * (1 - time))])


def panel(chance: Generator, effect: float = 0) -> Layout:
    """30 countries speak in each of 20 years. Each country and each year has a topic, and the word drifts."""
    country, year = np.divmod(np.arange(600), 20)
    is_second = chance.permutation(30)[country] % 2
    columns = {"speaker": country, "year": 2000 + year, "group": _groups(is_second)}
    return Layout(
        columns, _sizes(country, 120, chance), [(country, 0.6), (year, 0.4), (0, year / 20), (0, effect * is_second)]
    )


def series(chance: Generator, step: float = 0, drift: float = 0, are_named: bool = True, gap: int = 0) -> Layout:
    """Speakers take turns of 2 to 8 years, each with a topic. A `gap` of so many years before the true one has no uses.

    A drift lasts for a hundred years, and is half done at the true year.
    """
    years, true_year = FIRST_YEAR + np.arange(YEARS), chance.choice(TRUE_YEARS)
    speaker = np.repeat(np.arange(YEARS), chance.choice([2, 4, 4, 8, 8], YEARS))[:YEARS]
    sizes = _sizes(speaker, 110, chance) * ~((true_year - gap <= years) & (years < true_year))
    planted = step * (years >= true_year) + drift * np.clip((years - true_year) / 100 + 0.5, 0, 1)
    columns = {"year": years, "true_year": np.full(YEARS, true_year)} | ({"speaker": speaker} if are_named else {})
    return Layout(columns, sizes, [(speaker, 0.7), (years, 0.4), (0, planted)])


# With no true effect. Each is asked with --by year if it is a series, and otherwise with --by group.
NULL_DESIGNS: dict[str, Design] = {
    "20 × 4 against 20 × 4": documents((20, 4), (20, 4)),
    "20 × 1 against 20 × 8": documents((20, 1), (20, 8)),
    "10 × 1 against 30 × 5": documents((10, 1), (30, 5)),
    "6 × 10 against 40 × 3": documents((6, 10), (40, 3)),
    "4 × 20 against 4 × 20": documents((4, 20), (4, 20)),
    "5 × 1 against 5 × 1": documents((5, 1), (5, 1)),
    "10 × 1 against 10 × 1": documents((10, 1), (10, 1)),
    "5 × 1 against 60 × 1": documents((5, 1), (60, 1)),
    "one group keeps a fifth of its uses": thinned,
    "40 groups of 3 × 1": documents(*[(3, 1)] * 40),
    "speakers in random groups": speakers,
    "groups that follow time": following_time,
    "a panel of countries in random groups": panel,
    "a series of speakers": series,
    "the same, with no column of speakers": partial(series, are_named=False),
}
PLANTED: dict[str, Design] = {
    "a step": partial(series, step=1.8),
    "a step after 25 years with no use": partial(series, step=1.8, gap=25),
    "a drift": partial(series, drift=3),
}


def share_significant(rows: list[Row], column: str = "p") -> tuple[float, int]:
    """Of the rows that have a p, and their number."""
    ps = np.array([row[column] for row in rows if row[column] is not None])
    return float(np.mean(ps < 0.05)), len(ps)


def null_rows(pool: Pool, design: Design, count: int) -> list[Row]:
    layouts = pool.build(design, count)
    return pool.change(by="group" if "group" in layouts[0].columns else "year")


class Found(NamedTuple):
    """The rows of the words that a split at the true year finds at p < .001, with that year, and of all words."""

    clear: list[Row]
    rows: list[Row]

    def share_found(self) -> float:
        return float(np.mean([row["p_adjusted"] is not None and row["p_adjusted"] < 0.05 for row in self.clear]))

    def share_dated(self) -> float:
        """Of all those that are found, whether clear or not."""
        found = [row for row in self.rows if row["p"] is not None and row["p"] < 0.05]
        return float(
            np.mean([int(row["changed_at_low"]) <= row["true"] <= int(row["changed_at_high"]) for row in found])
        )


def planted_rows(pool: Pool, design: Design, count: int) -> Found:
    layouts = pool.build(design, count)
    rows = [
        row | {"true": layout.columns["true_year"][0]}
        for row, layout in zip(pool.change(by="year"), layouts, strict=True)
    ]
    at_split = {year: pool.change(by="year", splits=year) for year in TRUE_YEARS}
    return Found([row for number, row in enumerate(rows) if (at_split[row["true"]][number]["p"] or 1) < 0.001], rows)


def panel_power(pool: Pool, count: int) -> dict[str, float]:
    """The share that is found, by what is allowed for."""
    pool.build(partial(panel, effect=0.8), count)
    asked = {"both, unasked": {}, "the country alone": {"within": "none"}, "the year alone": {"documents": "file"}}
    return {name: share_significant(pool.change(by="group", **options))[0] for name, options in asked.items()}
