"""`--precision auto` gives a new corpus int8 on a CPU, and leaves pairs as they are."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from ctxsim.indexer import build
from ctxsim.indexer.building import model
from ctxsim.indexer.encoders.networks import int8
from ctxsim.indexer.spaces import library
from tests.release.test_release_2 import released  # noqa: F401  (unpacks a model with a sense space, and a corpus)
from tests.support import all_scores

pytestmark = [pytest.mark.usefixtures("released"), pytest.mark.skipif(not int8.is_available(), reason="no int8 here")]


@pytest.fixture
def shipped(released, monkeypatch):  # noqa: F811
    """The tiny model's space counts as one that comes with ctxsim."""
    spaces = tuple(library.known_spaces())
    monkeypatch.setattr(model, "shipped_spaces", lambda: spaces)


def speeches(index="index", **options):
    return build("speeches", index=index, **{"words": "bank", "models": "letters"} | options)


def precisions(index):
    return {row["dataset"]: row["precision"] for row in index.info()}


def vectors(index):
    return np.array(index.vectors("speeches")[0])


@pytest.mark.usefixtures("shipped")
def test_pairs_read_nothing_of_a_corpus_in_int8():
    index, named = speeches(), speeches("named", precision="int8")
    np.testing.assert_array_equal(vectors(index), vectors(named))
    assert not np.array_equal(vectors(index), vectors(speeches("exact", precision="float32")))
    one, *_, other = (f"{row['left']}<b>{row['form']}</b>{row['right']}" for row in index.concordance())
    for path in ("index", "alone"):
        last = build([{"context1": one, "context2": other}], index=path, models="letters")
    assert precisions(index) == {"speeches": "int8", "data": "float32"}
    assert all_scores(index) == pytest.approx(all_scores(last), abs=1e-6)
    index.remove(dataset="speeches")
    assert (list(index.path.glob("models/*/occurrences-int8/*")), index.verify()) == ([], [])


@pytest.mark.usefixtures("shipped")
@pytest.mark.parametrize("keep", ["layers", "embeddings"])
def test_the_choice_holds_until_another_is_named(runner, keep):
    rounded = vectors(speeches(keep=keep))
    Path("speeches/south/2001.txt").write_text("A new bank.")
    runner.reset()
    index = speeches(precision="int8")
    assert ([target.text for target in runner.encoded], len(runner.loaded)) == (["A new bank."], 1)
    assert precisions(speeches(precision="float32")) == {"speeches": "float32"}
    exact = vectors(speeches("exact", keep=keep, precision="float32"))
    assert np.abs(vectors(index) - exact).max() < np.abs(rounded - exact[: len(rounded)]).max() / 4
    assert precisions(speeches()) == {"speeches": "float32"}
    assert index.verify() == []


@pytest.mark.usefixtures("shipped")
def test_a_corpus_that_was_built_before_stays_as_it_is():
    assert precisions(speeches(shutil.copytree("old", "index")))["speeches"] == "float32"


@pytest.mark.usefixtures("shipped")
def test_a_processor_without_int8_gets_float32(monkeypatch):
    monkeypatch.setattr(int8, "is_available", lambda: False)
    assert precisions(speeches()) == {"speeches": "float32"}


def test_a_model_that_has_not_been_measured_gets_float32():
    assert precisions(speeches()) == {"speeches": "float32"}
