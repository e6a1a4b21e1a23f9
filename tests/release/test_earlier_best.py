"""Indexes in which each release had scored its own `best`. See tests/fixtures/make_earlier_best.py."""

import json
import shutil
from pathlib import Path

import duckdb
import numpy as np
import pytest
from scipy import stats

from ctxsim.indexer import build
from ctxsim.indexer.spaces import library
from ctxsim.query import Index, InputError
from ctxsim.query.vectors.space import SenseSpace
from tests.killing import copies_killed_during
from tests.release.corrected import tagging_alone
from tests.support import FIXTURES, files_of, needs_omw, write_table

pytestmark = pytest.mark.usefixtures("without_peers")

INDEXES = ["en-1", "en-2", "en-3", "hr-1", "hr-2", "hr-3"]
# The measures of the one index whose two sense spaces gave different scores.
RENAMED = {"space": "space-1", "space-senses": "space-senses-1", "space-2": "space", "space-senses-2": "space-senses"}


@pytest.fixture(scope="module")
def unpacked(tmp_path_factory):
    shutil.unpack_archive(FIXTURES / "earlier-best.tar.xz", folder := tmp_path_factory.mktemp("earlier"))
    return folder


@pytest.fixture
def old(unpacked, monkeypatch):
    """Copies one index, with the files and the models beside it. The stand-in's second space counts as shipped."""
    spaces = (*library.shipped_spaces(), SenseSpace((unpacked / "space-2.npz").read_bytes()))
    monkeypatch.setattr(library, "shipped_spaces", lambda: spaces)

    def copy(name):
        shutil.copytree(unpacked, ".", ignore=lambda *_: set(INDEXES) - {name}, dirs_exist_ok=True)
        return Index(name)

    return copy


def released(name, query):
    return json.loads(Path(f"{name}.json").read_text()).get(query, [])


def values(rows, key, value):
    return {tuple(row[column] for column in key.split()): row[value] for row in rows}


def found(index, query):
    rows = index.sql(query)
    return [dict(zip(rows.columns, row, strict=True)) for row in rows.fetchall()]


def sims(rows, system):
    return [row["sim"] for row in sorted(rows, key=lambda row: row["item"]) if row["system"] == system]


def assert_whole(index, name):
    measures, key = released(name, "FROM predictions"), "model layer method item"
    if name == "hr-3":
        measures = [row | {"method": RENAMED.get(row["method"], row["method"])} for row in measures]
    assert values(found(index, "FROM predictions"), key, "sim") == values(measures, key, "sim")
    systems = values(released(name, "FROM system_predictions"), "system item", "sim")
    assert values(found(index, "FROM system_predictions"), "system item", "sim") == pytest.approx(systems, abs=1e-5)
    senses = values(released(name, "FROM use_senses"), "use_id synset", "probability")
    assert values(found(index, "FROM use_senses"), "use_id synset", "probability") == pytest.approx(senses)
    assert found(index, "FROM notes") == [{"note": "read again"}]
    assert index.verify() == []


def migrate(path):
    with tagging_alone():  # It may run in a process that has no fixtures.
        build(index=path)


@pytest.mark.parametrize("name", INDEXES)
def test_all_results_stay_with_no_model(old, name, runner):
    index, before = old(name), files_of(name)
    assert_whole(index, name)
    assert files_of(name) == before
    vectors = files_of(f"{name}/models")
    migrate(name)
    assert_whole(index, name)
    assert (files_of(f"{name}/models"), runner.loaded) == (vectors, [])
    assert json.loads(Path(name, "manifest.json").read_text())["format_version"] == 4


@pytest.mark.parametrize("name", ["en-3", "hr-3"])
def test_a_migration_scores_no_measure_again(old, name, monkeypatch):
    index = old(name)
    monkeypatch.setattr("ctxsim.query.similarity.measures.insert_measures", lambda *_: pytest.fail("scored again"))
    migrate(name)
    assert index.verify() == []


@pytest.mark.parametrize(("name", "system", "version"), [("en-1", "best", "best-1"), ("hr-2", "best", "best-2"),
    ("hr-3", "best-1", "best-1"), ("hr-3", "learned", "learned-1")])  # fmt: skip
def test_an_earlier_best_is_exported_as_it_was(old, name, system, version):
    [row] = old(name).export("out", system=system)
    assert (row["version"], row["ctxsim"]) == (version, "0.1.0")
    written = np.loadtxt(next(Path("out").glob("*.tsv")), skiprows=1)
    assert written == pytest.approx(sims(released(name, "FROM system_predictions"), system))


def test_an_earlier_run_cannot_be_tuned_again(old):
    with pytest.raises(InputError, match="cannot be tuned again"):
        old("en-1").predict("learned", dev="pairs_en")


def test_its_intervals_are_todays_and_follow_the_gold(old, runner):
    index, query = old("hr-1"), "FROM system_scores WHERE system = 'best' AND metric = 'spearman'"
    [before] = [
        row for row in released("hr-1", "FROM system_scores") if row["system"] == "best" and row["metric"] == "spearman"
    ]
    [after] = found(index, query)
    # The ten items share seven word pairs, which the first release took for ten.
    assert after["value"] == pytest.approx(before["value"])
    assert after["resamples"] != before["resamples"]
    header, *rows = (line.split("\t") for line in Path("pairs_hr.tsv").read_text().splitlines())
    write_table(Path("pairs_hr.tsv"), [header, *((*row[:2], number) for number, row in enumerate(rows))])
    build("pairs_hr.tsv", index="hr-1")
    best = sims(released("hr-1", "FROM system_predictions"), "best")
    assert found(index, query)[0]["value"] == pytest.approx(stats.spearmanr(best, range(10))[0])


def test_other_builds_keep_the_space_and_the_best_that_it_has(old, runner):
    index = old("hr-2")
    build("pairs_hr.tsv", index="hr-2", models="xlm-roberta-large", systems="baseline")
    assert runner.encoded == []
    assert_whole(index, "hr-2")
    with pytest.raises(InputError, match="earlier sense space there. Run `ctxsim index build --system best`"):
        index.score(systems="best")
    assert_whole(index, "hr-2")


@pytest.mark.parametrize("name", [pytest.param("en-1", marks=pytest.mark.slow), pytest.param("hr-2", marks=needs_omw)])
def test_built_anew_it_is_todays_and_the_old_one_has_its_versions_name(old, name, runner):
    index, (lang, version) = old(name), name.split("-")
    build(f"pairs_{lang}.tsv", index=name, systems="best", device="cpu")
    rows, before = found(index, "FROM system_predictions"), released(name, "FROM system_predictions")
    assert sims(rows, f"best-{version}") == sims(before, "best")
    # The first pair is of one word in two short texts, whose topics no release read.
    today, third = sims(rows, "best"), sims(released(f"{lang}-3", "FROM system_predictions"), "best")
    assert (today[0] != pytest.approx(third[0], abs=0.02), today[1:]) == (True, pytest.approx(third[1:], abs=0.02))
    assert sims(rows, "learned") == sims(before, "learned")
    assert index.predict(f"best-{version}").sims.ravel().tolist() == sims(before, "best")
    assert index.verify() == []


def test_an_own_recipe_keeps_its_results_until_it_is_scored_anew(old):
    index = old("hr-3")
    before = released("hr-3", "FROM system_predictions")
    assert index.predict("first.toml").sims.ravel().tolist() == sims(before, "first")
    index.score(systems="first")
    rows = found(index, "FROM system_predictions")
    assert (sims(rows, "first-earlier"), sims(rows, "first")) == (sims(before, "first"), sims(before, "second"))


def test_a_recipe_that_learn_wrote_still_runs(old):
    index = old("hr-3")
    assert "space-senses-2" in Path("fitted.toml").read_text()
    assert index.predict("fitted.toml").sims == pytest.approx(
        np.array(json.loads(Path("fitted.json").read_text())), abs=1e-5
    )


@pytest.mark.parametrize("migrated", [False, True])
def test_mending_altered_tables_keeps_earlier_results(old, migrated, runner):
    index = old("hr-2")
    if migrated:
        migrate("hr-2")
    with duckdb.connect("hr-2/results.duckdb") as results:
        results.execute("DELETE FROM slots WHERE item = 3")
    migrate("hr-2")
    assert sims(found(index, "FROM system_predictions"), "best") == sims(
        released("hr-2", "FROM system_predictions"), "best"
    )
    assert index.verify() == []


@pytest.mark.slow
@pytest.mark.parametrize("name", ["hr-1", "hr-2", "hr-3"])
def test_a_kill_at_any_write_of_a_migration_loses_nothing(old, name, runner):
    old(name)
    copies = copies_killed_during(migrate, name)
    for copy in copies:
        assert_whole(Index(copy), name)
        migrate(copy)
        assert_whole(Index(copy), name)
    assert (len(copies) > 1, runner.loaded) == (True, [])


@pytest.mark.parametrize("migrated", [False, True])
def test_earlier_results_are_not_deleted_unasked(old, migrated, runner):
    index = old("hr-2")
    if migrated:
        migrate("hr-2")
    index.remove(model="mine")
    with pytest.raises(InputError, match=r"earlier release's results.*best"):
        index.remove(dataset="pairs_hr")
    build("pairs_hr.tsv", index="hr-2")  # The file is no longer where the fixture was made.
    Path("pairs_hr.tsv").write_text(Path("pairs_hr.tsv").read_text().replace("Pao je", "Pade", 1))
    with pytest.raises(InputError, match=r"would be lost: best.*--replace"):
        build("pairs_hr.tsv", index="hr-2")
    before = released("hr-2", "FROM system_predictions")
    assert sims(found(index, "FROM system_predictions"), "best") == sims(before, "best")
    index.remove(dataset="pairs_hr", delete_measures=True)
    assert found(index, "FROM system_predictions") == []


def test_a_model_that_is_named_like_a_version_keeps_its_name(old):
    index = old("hr-3")
    index.add_measure("pairs_hr", range(10), model="best-2", method="count")
    Path("mine.toml").write_text('[hr]\ntrained_on = []\nterms = [{ model = "best-2", layer = 0, method = "count" }]')
    assert index.predict("mine.toml").sims.ravel().tolist() == list(range(10))


def test_an_earlier_run_never_takes_the_name_of_other_results(old):
    index = old("hr-3")
    Path("first-earlier.toml").write_text('[hr]\nterms = [{ model = "mine", layer = 0, method = "count" }]')
    index.score(systems="first-earlier.toml")
    index.score(systems="first")
    rows, before = found(index, "FROM system_predictions"), released("hr-3", "FROM system_predictions")
    assert (sims(rows, "first-earlier"), sims(rows, "first-earlier-earlier")) == (
        list(range(10)),
        sims(before, "first"),
    )


def test_a_vote_that_had_no_gold_keeps_its_results(old, monkeypatch):
    """No fixture has one, so the baseline's run is made to look as every release stored such a vote."""
    monkeypatch.setattr("ctxsim.query.store.table_seal.altered_tables", lambda *_: [])
    index, note = old("hr-3"), "with no gold to rank by, layers were ranked by depth"
    with duckdb.connect("hr-3/results.duckdb") as results:
        for table in ("system_runs", "system_predictions"):
            results.execute(f"UPDATE {table} SET system = 'hitachi' WHERE system = 'baseline'")
        results.execute("UPDATE system_runs SET note = ? WHERE system = 'hitachi'", [note])
    migrate("hr-3")
    before = sims(released("hr-3", "FROM system_predictions"), "baseline")
    assert index.predict("hitachi").sims.ravel().tolist() == before != []
