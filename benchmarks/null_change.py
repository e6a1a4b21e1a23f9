"""Rebuilds the tables on change in docs/statistics.md: how often it finds what is not there, and misses what is."""

import argparse
import logging
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks import change
from benchmarks.change import MEASURES, write_corpus
from benchmarks.common import BERT, STATISTICS, percent, write_tables
from benchmarks.corpus_scale import speeches
from ctxsim.indexer import build
from ctxsim.query import Index
from ctxsim.query.arguments import Row

# Words of the State of the Union addresses with several senses, so that they have several clusters.
WORDS = [
    *("state", "power", "force", "interest", "time", "order", "case", "line"),
    *("present", "right", "service", "measure", "act", "course", "point", "form"),
]
USES_PER_WORD = 400
REPEATS = 30
# Each group's number of documents, and their mean number of uses.
DESIGNS = [
    *(((20, 4), (20, 4)), ((20, 1), (20, 8)), ((10, 1), (30, 8)), ((6, 10), (40, 3)), ((4, 20), (4, 20))),
    *(((5, 1), (5, 1)), ((5, 1), (60, 1))),
]
USES = """
    SELECT text AS context, span_start AS start, span_end AS "end", lemma AS word, extra['file'] AS speech
    FROM uses WHERE dataset = ? ORDER BY use_id
"""

# For each use, its group and its document. A use with no group is left out.
Draw = Callable[[np.random.Generator], tuple[np.ndarray, np.ndarray]]


class RealUses(NamedTuple):
    index: Index
    columns: dict[str, np.ndarray]
    vectors: np.ndarray

    def each_word(self) -> list[np.ndarray]:
        return [np.flatnonzero(self.columns["word"] == word) for word in np.unique(self.columns["word"])]

    def speech_numbers(self) -> np.ndarray:
        return np.unique(self.columns["speech"], return_inverse=True)[1]

    def copied(self, times: int) -> "RealUses":
        return self._replace(columns={name: np.tile(column, times) for name, column in self.columns.items()})


def real_uses(folder: Path, name: str, texts: dict[str, str], **options: object) -> RealUses:
    corpus = write_corpus(folder / f"{name}.csv", {"text": list(texts.values()), "file": list(texts)})
    index = build(corpus, systems="best", index=folder / name, **options)
    return RealUses(index, index.sql(USES, [name]).fetchnumpy(), np.array(index.vectors(name)[0]))


def addresses() -> dict[str, str]:
    with tempfile.TemporaryDirectory() as scratch:
        return speeches(Path(scratch))


def made_up_documents(uses: RealUses, design: tuple, effect: float, chance: np.random.Generator) -> tuple:
    """A document prefers the uses that are like one random use, its topic. `effect` gives the second group one more."""
    sides = np.repeat([0, 1], [count for count, _ in design])
    groups, documents = np.full(len(uses.vectors), ""), np.zeros(len(uses.vectors), int)
    for rows in uses.each_word():
        centred = uses.vectors[rows] - uses.vectors[rows].mean(axis=0)
        likeness = centred @ centred.T * (1 - np.eye(len(rows)))
        likeness = (likeness / likeness.std(axis=1, keepdims=True)).clip(-3, 3)
        is_free, shared_topic = np.ones(len(rows), bool), likeness[chance.integers(len(rows))]
        for document in chance.permutation(len(sides)):
            side = sides[document]
            weights = is_free * np.exp(likeness[chance.integers(len(rows))] + effect * side * shared_topic)
            taken = chance.choice(len(rows), 1 + chance.poisson(design[side][1] - 1), False, weights / weights.sum())
            is_free[taken], groups[rows[taken]], documents[rows[taken]] = False, "ab"[side], document
    return groups, documents


def halves_of_speeches(uses: RealUses, kept: float, copies: int, chance: np.random.Generator) -> tuple:
    """The second half keeps only a share of its uses."""
    numbers = uses.speech_numbers()
    is_second = chance.permutation(numbers.max() + 1)[numbers] % 2 == 1
    groups = np.where(is_second, np.where(chance.random(len(numbers)) < kept, "b", ""), "a")
    return np.tile(groups, copies), np.concatenate([numbers * copies + copy for copy in range(copies)])


def confounded_speeches(uses: RealUses, chance: np.random.Generator) -> tuple:
    """Three in four early speeches are in the first group, and three in four late ones in the second."""
    numbers = uses.speech_numbers()
    is_second = (chance.random(numbers.max() + 1) < 0.25)[numbers] ^ (uses.columns["year"] >= 1900)
    return np.where(is_second, "b", "a"), numbers


def some_speeches(uses: RealUses, share: float, chance: np.random.Generator) -> tuple:
    """Before 1900 against after."""
    numbers = uses.speech_numbers()
    is_kept = (chance.random(numbers.max() + 1) < share)[numbers]
    return np.where(is_kept, np.where(uses.columns["year"] < 1900, "a", "b"), ""), numbers


def tests_of(uses: RealUses, draw: Draw, repeats: int = REPEATS, **options: object) -> list[Row]:
    """The draws are columns of one table of uses, whose vectors the index has already."""
    columns = {name: column for name, column in uses.columns.items() if name != "speech"}
    for repeat in range(repeats):
        columns[f"group{repeat}"], columns[f"document{repeat}"] = draw(np.random.default_rng(repeat))
    build(write_corpus(uses.index.path.with_name("drawn.csv"), columns), models=BERT, index=uses.index.path)
    asked = ({"by": f"group{repeat}", "documents": f"document{repeat}"} | options for repeat in range(repeats))
    return [row for one in asked for row in uses.index.change("drawn", **one)]


def significant(label: str, rows: list[Row]) -> Row:
    """`pairwise` and `means` have the p of `change`."""
    shares = {"": label}
    for measure in ("change", *MEASURES[3:]):
        ps = [p for row in rows if (p := row["p" if measure == "change" else f"{measure}_p"]) is not None]
        shares[measure] = f"{percent(np.mean(np.array(ps) < 0.05))}% of {len(ps)}"
    return shares


def name_of(design: tuple) -> str:
    return " against ".join(f"{documents} × {size}" for documents, size in design)


def state_of_the_union(folder: Path) -> RealUses:
    return real_uses(folder, "sotu", addresses(), words=WORDS, max_uses=USES_PER_WORD)


def with_years(uses: RealUses, year_of: Callable[[str], str]) -> RealUses:
    return uses._replace(
        columns=uses.columns | {"year": np.array([int(year_of(one)) for one in uses.columns["speech"]])}
    )


def designs(folder: Path) -> list[Row]:
    uses = state_of_the_union(folder)
    return [significant(name_of(one), tests_of(uses, partial(made_up_documents, uses, one, 0))) for one in DESIGNS]


def power(folder: Path) -> list[Row]:
    uses, effects = state_of_the_union(folder), {"a weak topic": 0.5, "a strong topic": 1.5}
    draws = {label: partial(made_up_documents, uses, DESIGNS[0], effect) for label, effect in effects.items()}
    return [significant(label, tests_of(uses, draw)) for label, draw in draws.items()]


def real_speeches(folder: Path) -> list[Row]:
    uses = with_years(real_uses(folder, "inaugural", change.speeches(), words=change.WORDS), lambda name: name[:4])
    halves, confounded = partial(halves_of_speeches, uses), partial(confounded_speeches, uses)
    return [
        significant("random halves", tests_of(uses, partial(halves, 1, 1))),
        significant("one half keeps a fifth of its uses", tests_of(uses, partial(halves, 0.2, 1))),
        significant("three copies of each speech", tests_of(uses.copied(3), partial(halves, 1, 3))),
        significant("groups that follow the century, --within year", tests_of(uses, confounded, within="year")),
        significant("the same without --within (wrong)", tests_of(uses, confounded, REPEATS // 3)),
        significant(
            "random halves, --documents text (wrong)",
            tests_of(uses, partial(halves, 1, 1), REPEATS // 3, documents="text"),
        ),
    ]


def coverage(folder: Path) -> list[Row]:
    """The truth is the change in all the addresses, and each interval is from some of them."""
    uses, rows = with_years(state_of_the_union(folder), lambda name: name[-8:-4]), []
    truth = {row["lemma"]: row["change"] for row in tests_of(uses, partial(some_speeches, uses, 1), 1)}
    for share in (0.1, 0.25):
        tests = [row for row in tests_of(uses, partial(some_speeches, uses, share)) if row["ci_low"] is not None]
        covered = np.mean([row["ci_low"] <= truth[row["lemma"]] <= row["ci_high"] for row in tests])
        rows.append({"addresses kept": f"{share:.0%}", "intervals": len(tests), "covering": f"{percent(covered)}%"})
    return rows


def main() -> None:
    parts = {one.__name__.replace("_", " "): one for one in (designs, real_speeches, power, coverage)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, default=Path("ctxsim-results"))
    parser.add_argument("--only", choices=parts, action="append", help="Repeatable.")
    arguments = parser.parse_args()
    arguments.folder.mkdir(exist_ok=True)
    logging.getLogger("ctxsim").setLevel(logging.ERROR)  # Every draw leaves uses out, and would say so.
    for name in arguments.only or parts:
        write_tables({name: parts[name](arguments.folder)}, STATISTICS)


if __name__ == "__main__":
    main()
