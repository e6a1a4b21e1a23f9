"""What the third release added still works, and gives the released results."""

import shutil
from pathlib import Path
from unittest import mock

import pytest

from ctxsim.indexer import build
from ctxsim.query import Index
from ctxsim.query.vectors.peers import with_peers
from tests.release import program_3
from tests.release.corrected import as_dicts, assert_holds, without_speeches
from tests.release.program import table

pytestmark = pytest.mark.usefixtures("without_peers")


@pytest.fixture
def released(unpack_release):
    return unpack_release("release-3.zip", [*program_3.QUERIES, *program_3.QUESTIONS, *program_3.BOOKMARKS])


@pytest.mark.parametrize("rewritten", [False, True])
def test_its_index_gives_the_released_answers_with_no_model(released, runner, rewritten):
    if rewritten:
        build(index="old").score()
    assert_holds(program_3.ask("old"), released["ask"], 1e-4)
    assert table(Index("old"), "FROM notes") == [["note"], ["read again"]]
    assert runner.loaded == []


def test_a_migration_tags_its_uses_as_a_new_index_does(released, runner):
    query = "SELECT use_id, synset, probability FROM use_senses WHERE dataset = 'uses' AND rank = 2"
    with mock.patch("ctxsim.query.vectors.tagger.with_peers", with_peers):
        migrated = table(build(index="old"), query)
        assert runner.loaded == []
        assert_holds(migrated, table(build("uses.tsv", index="new", **program_3.OPTIONS), query), 1e-3)
    then = [row for row in as_dicts(released["ask"]["FROM use_senses WHERE rank <= 2"]) if row["dataset"] == "uses"]
    alone = sum(row["probability"] for row in then if row["rank"] == 2)
    assert sum(row[2] for row in migrated[1:]) != pytest.approx(alone, rel=0.05)


def test_its_corpus_gets_rates_when_it_is_replaced(released):
    def rates():
        return {row["per_million"] for row in Index("old").change("lines", by=None, shares=True)}

    assert rates() == {None}
    build("lines.txt", replace=True, index="old", device="cpu")
    assert None not in rates()


def test_bookmarks_download_the_released_rows(released):
    assert all(released["browse"].values())
    assert_holds(program_3.browse("old"), released["browse"], 1e-4)


def test_its_labels_can_still_be_changed(released, runner):
    assert_holds(program_3.relabel("old"), released["relabel"], 1e-3)
    assert (Index("old").verify(), runner.loaded) == ([], [])


@pytest.mark.parametrize("lost", ["labels", "results.duckdb"])
def test_either_copy_of_its_labels_restores_the_other(released, lost):
    shutil.move(Path("old", lost), "lost")
    index = build(index="old", device="cpu")
    assert_holds(table(index, "FROM given_labels"), released["ask"]["FROM given_labels"], 0)
    assert index.verify() == []


def test_the_same_builds_encode_nothing_again(released, runner):
    program_3.make("old")
    assert runner.encoded == []
    assert_holds(program_3.ask("old"), released["ask"], 1e-4)


def test_a_new_index_and_the_tagger_give_the_released_answers(released):
    program_3.make("new")
    program_3.give_labels("new")
    program_3.rank(Index("new"))
    # Vectors are stored in float16, so another processor's last digits can show.
    made = {query: table(Index("new"), query) for query in released["made"]}
    assert_holds(without_speeches(made), without_speeches(released["made"]), 1e-2)
    assert_holds(program_3.serve(), released["serve"], 3e-3)
