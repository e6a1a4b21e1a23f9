"""What the second release added still works, and gives the released results."""

import numpy as np
import pytest

from ctxsim.indexer import build
from ctxsim.query import Index
from tests.killing import copies_killed_during
from tests.release import program_2
from tests.release.corrected import as_dicts, assert_holds, assert_rest_holds, tagging_alone, without_speeches

pytestmark = pytest.mark.usefixtures("without_peers")


@pytest.fixture
def released(unpack_release):
    return unpack_release("release-2.zip")


@pytest.mark.parametrize("rewritten", [False, True])
def test_its_index_gives_the_released_answers_with_no_model(released, runner, rewritten):
    if rewritten:
        build(index="old")
    assert_rest_holds(program_2.ask("old"), released["ask"], 1e-4)
    assert runner.loaded == []


def test_a_sample_without_weights_gives_no_change_until_the_corpus_is_given_again(released, caplog):
    rows = Index("old").change("speeches", by="year", splits=1900)
    assert [row["lemma"] for row in rows if row["change"] is not None] == []
    assert "gave a sample no weights" in caplog.text
    program_2.make("old")
    caplog.clear()
    [row] = Index("old").change("speeches", by="year", splits=1900, words="bank")
    assert row["found1"] + row["found2"] == as_dicts(released["ask"]["FROM corpus_words"])[0]["found"]
    assert "earlier release" not in caplog.text


def test_the_same_builds_encode_only_what_a_new_sample_adds(released, runner):
    before = {row["text"] for row in as_dicts(released["ask"]["FROM uses"])}
    program_2.make("old")
    after = {text for (text,) in Index("old").sql("SELECT text FROM uses").fetchall()}
    assert {target.text for target in runner.encoded} == after - before
    assert_rest_holds(without_speeches(program_2.ask("old")), without_speeches(released["ask"]), 1e-4)


def test_a_new_index_and_a_loaded_scorer_give_the_released_answers(released):
    program_2.make("new")
    asked = program_2.ask("new")
    assert_holds(asked["FROM corpus_words"], released["ask"]["FROM corpus_words"], 0)
    found, expected = without_speeches(asked), without_speeches(released["ask"])
    # Vectors are stored in float16, so another processor's last digits can show. Under this tiny model they move a few
    # senses' `similarity` by .011, even with the released code. Most must still agree closely.
    today, then = (np.array([row.pop("similarity") for row in rows["FROM use_senses"]]) for rows in (found, expected))
    assert np.abs(today - then).max() < 0.03
    assert np.median(np.abs(today - then)) < 1e-4
    assert_rest_holds(found, expected, 3e-3)
    assert_holds(program_2.serve("old"), released["serve"], 3e-3)


def migrate(path):
    with tagging_alone():  # It runs in a process that has no fixtures.
        Index(path).score()


@pytest.mark.slow
def test_a_kill_at_any_write_of_a_migration_loses_nothing(released, runner):
    def answers(path):
        index = program_2.rank(Index(path))
        return {query: program_2.table(index, query) for query in program_2.QUERIES}

    expected = {query: released["ask"][query] for query in program_2.QUERIES}
    copies = copies_killed_during(migrate, "old")
    for copy in copies:
        assert_rest_holds(answers(copy), expected, 1e-4)
        build(index=copy)
        assert_rest_holds(answers(copy), expected, 1e-4)
        assert Index(copy).verify() == []
    assert (len(copies) > 4, runner.loaded) == (True, [])
