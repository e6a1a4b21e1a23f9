"""`change --top`: what the first words gained and lost, their flags, and the report's overview."""

import csv
from pathlib import Path

import numpy as np
import pytest

from ctxsim.indexer import build
from ctxsim.query import InputError
from ctxsim.query.change import evidence, order
from ctxsim.query.report import words
from ctxsim.query.vectors.projection import unit
from tests.corpora import write_corpus
from tests.indexer.test_spaces import fitted, model  # noqa: F401  (a tiny model with a sense space)


@pytest.fixture
def speeches(model, runner):  # noqa: F811
    early, late = "We sat on the bank of river {0} at dawn {0}.", "My bank lent me sum {0} today."
    texts = {
        f"{year}.txt": " ".join(
            (early if year < 1900 else late).format(f"{year}{n}") + f" A star rose {year % 7}{n} times."
            for n in range(3)
        )
        for year in range(1800, 2000, 10)
    }
    return build(write_corpus(texts), all_words=True, models=model)


def test_the_first_word_shows_the_senses_and_neighbours_that_moved(speeches):
    row, other = speeches.change(by="year", splits=1900, words=["star", "bank"], top=5)
    shares = """SELECT synset FROM use_senses JOIN uses USING (dataset, use_id) WHERE uses.lemma = 'bank'
        GROUP BY synset ORDER BY sum(probability * if(extra['year'] < '1900', -1, 1))"""
    synsets = [synset for (synset,) in speeches.sql(shares).fetchall()]
    assert [row[key].partition(":")[0] for key in ("lost_sense", "gained_sense")] == [synsets[0], synsets[-1]]
    assert (row["lemma"], row["gained_words"], row["lost_words"]) == ("bank", "lent, sum, today", "dawn, river, sat")
    assert (other["lemma"], other["gained_words"], other["flag"]) == ("star", None, "may be chance")
    with pytest.raises(InputError, match="--top"):
        speeches.change(by="year", top=0)


def test_the_table_of_all_words_is_the_top_and_csv_has_every_word(speeches, cli):
    header, first, *rest = cli("change", "--by", "year", "--split", 1900).out.splitlines()
    assert header.split()[:7] == ["lemma", "change", "p_adjusted", "n1", "n2", "gained", "lost"]
    assert first.startswith("bank") and "[lent, sum, today]" in first
    every = list(csv.DictReader(cli("change", "--by", "year", "--split", 1900, "--format", "csv").out.splitlines()))
    assert {row["lemma"] for row in every if not row["change"]} >= {"river", "sum"}
    assert len(rest) + 1 == sum(bool(row["change"]) for row in every)


def test_the_report_has_one_overview_of_all_words(speeches, monkeypatch):
    monkeypatch.setattr(words, "MOST_PAGES", 1)
    speeches.report("report.html", splits=1900, assets="paper")
    figure = Path("paper/overview-corpus-year.svg").read_text()
    assert (">bank</text>" in figure, ">star</text>" in figure, 'aria-label="star"' in figure) == (True, False, True)
    assert "lent, sum, today" in Path("paper/gains-corpus-year.md").read_text()


FILLERS = ("a", "the", "my", "our", "his", "her", "no", "that", "some", "any")


@pytest.mark.parametrize(
    ("text", "is_cause", "flag"),
    [
        ("{0} {n} health x plan {n}", True, "phrase: health x plan"),
        ("{0} {n} X {n}", True, "name"),
        ("{n} may god keep this x of ours {n}", True, "boilerplate"),
        ("{0} {n} health x plan {n}", False, None),
    ],
)
def test_a_flag_needs_the_change_to_go_with_its_uses(text, is_cause, flag):
    """Half of the second group has the text. Either those uses alone have another vector, or that whole group has."""
    random, uses, vectors = np.random.default_rng(0), [], []
    for n in range(80):
        has_it = n >= 60
        before, form, after = (
            (text if has_it else "{0} {n} x {n}")
            .format(FILLERS[n % 10], n=n)
            .partition("X" if has_it and "X" in text else "x")
        )
        uses.append({"before": before, "form": form, "after": after})
        vectors.append(np.eye(8)[int(has_it if is_cause else n >= 40)] + random.normal(0, 0.2, 8))
    numbers, shifts = np.arange(80), np.repeat([-1 / 40, 1 / 40], 40)
    compared = evidence.WeightedUses(numbers, shifts > 0, shifts, numbers, unit(np.array(vectors)))
    flags = evidence._narrow_causes(compared, uses, list(map(evidence._context, uses)), frozenset(FILLERS))
    assert next(flags, None) == flag


def test_a_word_is_ranked_by_its_largest_significant_change():
    rows = [
        ("a", None, None),
        ("a", 0.9, 0.5),
        ("a", 0.3, 0.01),
        ("a", 0.2, 0.001),
        ("b", None, None),
        ("c", 0.1, None),
    ]
    leading = order.leading_rows([{"lemma": w, "pos": None, "change": c, "p_adjusted": p} for w, c, p in rows])
    assert [(row["lemma"], row["change"]) for row in leading] == [("a", 0.3), ("c", 0.1)]
