"""`--keep embeddings`, against the same build with every layer."""

import shutil
from pathlib import Path

import duckdb
import numpy as np
import pytest

from ctxsim.indexer import build, neighbours
from ctxsim.query import Index, InputError
from tests.killing import copies_killed_during
from tests.release.test_release import assert_holds
from tests.release.test_release_2 import released  # noqa: F401  (unpacks a model with a sense space, and a corpus)
from tests.support import EXAMPLE, word_vectors

pytestmark = pytest.mark.usefixtures("released")

QUESTIONS = [
    "FROM uses ORDER BY use_id",
    "FROM use_senses ORDER BY use_id, synset",
    "FROM use_clusters ORDER BY use_id",
]


def speeches(index="index", **options):
    return build("speeches", index=index, **{"words": ["bank", "star"], "models": "letters"} | options)


def answers(index):
    compared = [word.compared.tolist() for word in word_vectors(index, "speeches").values()]
    return {query: index.sql(query).to_dicts() for query in QUESTIONS} | {"compared": compared}


def copies_of_each_use(index):
    """How many vectors are stored for a use, over all models."""
    files = (
        path for kind in ("occurrences", "embeddings-*") for path in index.path.glob(f"models/*/{kind}/*/rows.npy")
    )
    return sum(len(np.load(path)) for path in files) / len(index.sql("FROM uses").fetchall())


@pytest.mark.parametrize("has_space", [True, False])
def test_senses_clusters_and_vectors_are_those_of_the_layers(has_space):
    if not has_space:
        shutil.rmtree("cache/spaces")
    whole, small = speeches("whole"), speeches(keep="embeddings")
    assert bool(answers(whole)[QUESTIONS[1]]) == has_space
    assert_holds(answers(small), answers(whole), 1e-3)
    assert (copies_of_each_use(small), small.verify(), small.info()[0]["keep"]) == (1, [], "embeddings")


def test_a_gloss_takes_one_vector_in_place_of_its_layers():
    def layers_of_glosses(index):
        return {len(np.load(path)) for path in index.path.glob("models/*/glosses*/*/vectors.npy")}

    whole, small = speeches("whole"), speeches(keep="embeddings")
    assert (layers_of_glosses(whole), layers_of_glosses(small)) == ({3}, {1})
    small.remove(dataset="speeches")
    assert layers_of_glosses(small) == set()


def test_change_is_that_of_the_layers():
    whole, small = speeches("whole"), speeches(keep="embeddings")
    assert_holds(
        small.change("speeches", by="year", splits=1900), whole.change("speeches", by="year", splits=1900), 1e-3
    )


def test_any_client_reads_the_clusters_in_a_moved_database():
    expected = answers(speeches(keep="embeddings"))[QUESTIONS[2]]
    with duckdb.connect(shutil.move("index/results.duckdb", "alone.duckdb"), read_only=True) as client:
        assert_holds(client.sql(QUESTIONS[2]).to_dicts(), expected, 1e-9)


def test_more_words_and_files_encode_only_what_is_new(runner):
    before = speeches(keep="embeddings", words="bank", senses=0).vectors()[0].copy()
    Path("speeches/south/2001.txt").write_text("A new bank.")
    runner.reset()
    index = speeches(words="star", senses=0)
    assert {target.text[slice(*target.span)] for target in runner.encoded} == {"bank", "star", "stars"}
    assert [target.text for target in runner.encoded if "bank" in target.text] == ["A new bank."]
    np.testing.assert_array_equal(index.vectors()[0][: len(before)], before)
    assert_holds(answers(index), answers(speeches("fresh", keep="embeddings", senses=0)), 2e-3)
    assert copies_of_each_use(index) == 1


def test_senses_can_be_added_with_no_use_encoded_again(runner):
    speeches(keep="embeddings", senses=0)
    runner.reset()
    index = speeches(senses=2)
    assert all(" is " in target.text for target in runner.encoded)
    assert_holds(answers(index), answers(speeches("fresh", keep="embeddings", senses=2)), 2e-3)


def test_a_second_model_keeps_the_same_and_outlives_the_first(runner, models):
    speeches(keep="embeddings")
    index = speeches(models=models["bert"])
    assert [row["keep"] for row in index.info()] == ["embeddings"] * 2
    index.remove(model="letters")
    assert_holds(answers(index), answers(speeches("fresh", keep="embeddings", models=models["bert"])), 2e-3)
    assert (copies_of_each_use(index), index.verify()) == (1, [])


def test_two_names_for_one_model_share_their_embeddings(runner):
    speeches(keep="embeddings", words="bank", senses=0)
    runner.reset()
    speeches(models=Path("letters").absolute(), words="bank", senses=0)
    assert runner.encoded == []
    index = speeches(words="star", senses=0)
    index.remove(model="letters")
    fresh = answers(speeches("fresh", keep="embeddings", senses=0))
    for row in (row for query in QUESTIONS for row in fresh[query] if "model" in row):
        row["model"] = str(Path("letters").absolute())
    assert_holds(answers(index), fresh, 2e-3)


def test_removing_a_second_model_leaves_the_firsts_rows_alone(models, monkeypatch):
    before = answers(speeches(keep="embeddings"))
    index = speeches(models=models["bert"])
    monkeypatch.setattr("ctxsim.query.senses.cluster_tables.sealed_folder", None)  # There may be no room for one.
    index.remove(model=models["bert"])
    assert_holds(answers(index), before, 1e-9)


def test_neighbours_are_the_nearest_embeddings():
    index = speeches(keep="embeddings", senses=0)
    vectors, rows = index.vectors()
    uses = rows.to_dicts()
    cosines = {(use["text"], use["span_start"]): cosine for use, cosine in zip(uses, vectors @ vectors[2], strict=True)}
    itself, *expected = sorted(cosines.values(), reverse=True)[:5]
    assert itself == pytest.approx(1, abs=1e-3)
    assert [row["similarity"] for row in index.neighbours("speeches", 3, top=4)] == pytest.approx(expected, abs=1e-3)
    assert {row["form"] for row in index.neighbours("speeches", 3, lemma="Star", top=30)} == {"star", "stars"}
    text, start, end = uses[2]["text"], uses[2]["span_start"], uses[2]["span_end"]
    typed = neighbours(f"{text[:start]}<b>{text[start:end]}</b>{text[end:]}", index="index", top=5)
    assert [row["similarity"] for row in typed] == pytest.approx([1, *expected], abs=2e-3)


def test_a_search_stays_among_vectors_of_one_kind(caplog):
    build("uses.tsv", index="index", models="letters", senses=0)
    index = speeches(keep="embeddings", senses=0)
    for start in ("uses", "speeches"):
        assert {row["dataset"] for row in index.neighbours(start, 1, top=50)} == {start}
    assert "Not searched, as their vectors are of another kind than uses's: speeches." in caplog.text


def test_what_needs_layers_says_so_and_a_build_adds_them():
    index = speeches(keep="embeddings")
    for ask in (lambda: index.vectors(layer=1), lambda: index.neighbours("speeches", 1, layer=1)):
        with pytest.raises(InputError, match="--keep layers"):
            ask()
    np.testing.assert_allclose(speeches(keep="layers").vectors(layer=1)[0], speeches("fresh").vectors(layer=1)[0])
    assert len(list(index.path.glob("models/*/embeddings-*"))) == 1


def test_stored_layers_are_never_dropped_and_pairs_are_refused(runner, caplog):
    speeches()
    runner.reset()
    assert (speeches(keep="embeddings").info()[0]["keep"], runner.encoded) == ("layers", [])
    assert "keeps the layers that it has" in caplog.text
    with pytest.raises(InputError, match="has pairs"):
        build(EXAMPLE, index="index", keep="embeddings")


@pytest.mark.parametrize("harm", ["DELETE FROM ctxsim_texts WHERE text_id = 1", "DROP TABLE ctxsim_cluster_rows", None])
def test_a_harmed_database_is_mended_with_no_model(runner, harm):
    index = speeches(keep="embeddings")
    before = answers(index)
    if harm:
        with duckdb.connect("index/results.duckdb") as connection:
            connection.execute(harm)
    else:
        Path("index/results.duckdb").unlink()
    assert index.verify()
    runner.reset()
    build(index="index")
    assert (runner.loaded, index.verify()) == ([], [])
    assert_holds(answers(index), before, 1e-9)


def lower_the_cap(path):
    build("speeches", index=path, max_uses=20)


@pytest.mark.slow
def test_a_kill_while_embeddings_are_put_in_order_loses_none(runner):
    speeches(keep="embeddings", senses=0)
    copies = copies_killed_during(lower_the_cap, "index")
    lower_the_cap("index")
    runner.reset()
    for copy in copies:
        lower_the_cap(copy)
        assert_holds(answers(Index(copy)), answers(Index("index")), 1e-6)
        assert (Index(copy).verify(), copies_of_each_use(Index(copy))) == ([], 1)
    assert (len(copies) > 4, runner.loaded) == (True, [])
