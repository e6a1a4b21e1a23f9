"""Measures and tables that the user added are never deleted unasked, and never vanish without a word."""

from pathlib import Path

import pytest

from ctxsim.indexer import build
from ctxsim.query import InputError
from tests.support import ONE_SLOT, files_of, measure, write_table

SIMS = [0.5, 2, 1, 3]
EDITED = [*ONE_SLOT[:-1], ("He drove the <b>van</b>.", *ONE_SLOT[-1][1:])]


@pytest.fixture
def index(models, runner):
    index = build(write_table(Path("pairs.tsv"), ONE_SLOT), models=models["bert"], senses=0)
    index.add_measure("pairs", SIMS, model="mine", method="count")
    return index


def own_measures(index):
    return index.sql("SELECT model, method FROM measures WHERE made_from IS NULL ORDER BY ALL").fetchall()


def test_editing_a_pair_is_refused_before_anything_is_written(index, runner):
    before = files_of(index.path)
    with pytest.raises(InputError, match="mine's count.*--name, or pass --replace"):
        build(write_table(Path("pairs.tsv"), EDITED))
    assert files_of(index.path) == before
    build("pairs.tsv", replace=True)
    assert own_measures(index) == []


def test_editing_a_rating_keeps_them(index):
    build(write_table(Path("pairs.tsv"), [*ONE_SLOT[:-1], (*ONE_SLOT[-1][:2], 7)]))
    assert measure(index, "pairs", "mine", 0, "count").tolist() == SIMS


def test_removing_their_data_set_is_refused(index):
    with pytest.raises(InputError, match="mine's count"):
        index.remove(dataset="pairs", delete_labels=True)
    assert own_measures(index) == [("mine", "count")]
    index.remove(dataset="pairs", delete_measures=True)
    assert own_measures(index) == []


def test_removing_a_built_model_that_has_some_is_refused(index, models):
    index.add_measure("pairs", SIMS, model=models["bert"], method="euclidean")
    with pytest.raises(InputError, match="euclidean"):
        index.remove(model=models["bert"])
    index.remove(model=models["bert"], delete_measures=True)
    assert own_measures(index) == [("mine", "count")]
    index.remove(model="mine")
    assert own_measures(index) == []


def test_one_under_a_copys_name_does_not_hide_that_model_from_a_recipe(index, models):
    index.add_measure("pairs", SIMS, model=models["bert"], method="euclidean")
    Path("mine.toml").write_text("[default]\nterms = [{ model = 'google-bert/bert', layer = 1 }]")
    assert index.predict("mine.toml").sims.ravel() == pytest.approx(measure(index, "pairs", models["bert"], 1))


def test_a_lost_database_is_not_made_again_in_silence(index, caplog):
    assert "are gone" not in caplog.text
    (index.path / "results.duckdb").unlink()
    build()
    assert "The tables and measures that you added were only there, and are gone with it" in caplog.text
