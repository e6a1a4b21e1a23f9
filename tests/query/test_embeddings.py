"""The embeddings in the order of their words, against the layers and the tables."""

import shutil
from pathlib import Path

import duckdb
import numpy as np
import pytest

from ctxsim.indexer import build
from ctxsim.query import Index, InputError, StorageError
from ctxsim.query.results.snapshots import open_snapshot
from ctxsim.query.senses.embeddings import Embeddings
from ctxsim.query.store.layout import Layout
from ctxsim.query.vectors.tagger import Tagger
from tests.killing import copies_killed_during
from tests.support import word_vectors

CLUSTERS = "FROM use_clusters ORDER BY dataset, use_id"


@pytest.fixture(autouse=True)
def released(unpack_release):
    """A model with a sense space, a corpus, and the index `old` in format 3."""
    unpack_release("release-3.zip")


@pytest.fixture
def small_parts(monkeypatch):
    """So that a word lies in several."""
    monkeypatch.setattr("ctxsim.query.senses.cluster_tables.MOST_USES_TAGGED", 16)


def speeches(index="index", **options):
    return build("speeches", index=index, **{"words": ["bank", "star", "lake", "mill"], "models": "letters"} | options)


def contents_of(path):
    with open_snapshot(Layout.at(path), warn=False) as snapshot:
        return snapshot.contents


@pytest.mark.parametrize("keep", ["layers", "embeddings"])
def test_a_word_has_its_uses_vectors_and_clusters(keep, small_parts):
    index = speeches(keep=keep)
    tagger = Tagger(contents_of("index").vectors("speeches", "letters"))
    words = word_vectors(index, "speeches")
    assert list(words) == ["bank", "lake", "mill", "star"]
    for lemma, word in words.items():
        clustered = index.sql(f"SELECT use_id, cluster FROM use_clusters WHERE lemma = '{lemma}' ORDER BY 1").fetchall()
        assert list(zip(word.use_ids, word.clusters, strict=True)) == clustered
        np.testing.assert_allclose(word.embeddings, tagger.embeddings(word.use_ids - 1), atol=1e-4)
        np.testing.assert_allclose(word.compared, tagger.embeddings_with_senses(word.use_ids - 1), atol=1e-4)
    assert index.sql("SELECT use_id, key FROM use_clusters EXCEPT SELECT use_id, key FROM uses").fetchall() == []


def test_the_size_of_the_parts_changes_nothing(request):
    whole = speeches("whole", keep="embeddings")
    request.getfixturevalue("small_parts")
    cut = speeches(keep="embeddings")
    assert max(len(np.load(path)) for path in cut.path.glob("models/*/embeddings-*/*/rows.npy")) <= 16
    assert cut.sql(CLUSTERS).select("cluster").fetchall() == whole.sql(CLUSTERS).select("cluster").fetchall()
    np.testing.assert_array_equal(cut.vectors()[0], whole.vectors()[0])
    for options in ({"top": 20}, {"lemma": "STAR"}):
        assert cut.neighbours("speeches", 40, **options) == whole.neighbours("speeches", 40, **options)


def test_a_use_with_no_senses_is_compared_by_its_embedding():
    rows = [("The banks were green.", "banks", ""), ("A bank lent money.", "bank", "n"), ("We bank there.", "bank", "")]
    rows += [("A zzyzx rose.", "zzyzx", "n")]
    table = [
        {"context": text.replace(form, f"<b>{form}</b>"), "lemma": form.rstrip("s"), "pos": pos}
        for text, form, pos in rows
    ]
    bank, unknown = word_vectors(build(table, name="few", index="index", models="letters"), "few").values()
    assert (np.abs(bank.compared - bank.embeddings).max(axis=1) > 0.01).all()
    np.testing.assert_array_equal(unknown.compared, unknown.embeddings)


def test_an_untagged_word_has_no_senses_and_an_unknown_one_is_refused():
    bank = word_vectors(speeches(senses=0), "speeches")["bank"]
    np.testing.assert_array_equal(bank.compared, bank.embeddings)
    with pytest.raises(InputError, match="bnak"):
        Embeddings(contents_of("index"), "speeches").word("bnak")


@pytest.mark.parametrize("keep", ["layers", "embeddings"])
def test_a_reader_of_the_earlier_state_gets_its_vectors_or_an_error(keep, small_parts):
    expected = word_vectors(speeches(keep=keep, senses=0), "speeches")["bank"].compared
    embeddings = Embeddings(earlier := contents_of("index"), "speeches")
    bank = embeddings.word("bank")
    speeches(words="film", senses=0)
    np.testing.assert_array_equal(bank.compared, expected)
    for ask in (lambda: embeddings.word("star"), lambda: Embeddings(earlier, "speeches")):
        with pytest.raises(StorageError, match="ask again"):
            ask()


def flip_a_bit(path):
    content = path.read_bytes()
    path.write_bytes(content[:-1] + bytes([content[-1] ^ 1]))


def lose_its_folder(path):
    shutil.rmtree(path.parent)


@pytest.mark.parametrize("harm", [flip_a_bit, lose_its_folder])
@pytest.mark.parametrize("name", ["vectors.npy", "probabilities-00000.npy"])
@pytest.mark.parametrize("keep", ["layers", "embeddings"])
def test_damage_is_never_read_and_only_lost_vectors_are_encoded(runner, small_parts, keep, name, harm):
    before = word_vectors(index := speeches(keep=keep), "speeches")
    harm(min(index.path.glob(f"models/*/embeddings-*/*/{name}")))
    with pytest.raises(StorageError, match="ctxsim index build"):
        word_vectors(index, "speeches")
    assert index.verify()
    runner.reset()
    assert build(index="index").verify() == []
    assert len(runner.encoded) in (range(1, 17) if (keep, name) == ("embeddings", "vectors.npy") else [0])
    for lemma, word in word_vectors(index, "speeches").items():
        np.testing.assert_allclose(word.compared, before[lemma].compared, atol=2e-3)


def test_lost_embeddings_do_not_hinder_the_removal_of_another_data_set():
    build("uses.tsv", index="index", models="letters", senses=0)
    index = speeches(keep="embeddings", senses=0)
    shutil.rmtree(contents_of("index").embedding_shards("speeches", "letters"))
    index.remove(dataset="uses")
    assert list(index.path.glob("models/*/embeddings-*/*")) == []
    assert build(index="index").verify() == []


def test_the_embeddings_of_a_replaced_model_are_deleted():
    speeches(keep="embeddings", senses=0)
    index = speeches(senses=0, prefix="x ")
    assert (len(list(index.path.glob("models/*/embeddings-*"))), index.verify()) == (1, [])


def format_3_embeddings():
    query = "SELECT embedding FROM ctxsim_embedding_rows WHERE dataset = 'speeches' ORDER BY use_id"
    with duckdb.connect("old/results.duckdb", read_only=True) as connection:
        return np.array([embedding for (embedding,) in connection.sql(query).fetchall()], np.float32) / 32767


def migrate(path):
    build(index=path)


def test_format_3_is_read_untouched_and_migrated_with_no_model(runner):
    def files():
        return {path: path.stat().st_mtime_ns for path in Path("old").rglob("*")}

    expected, before, size = format_3_embeddings(), files(), Path("old/results.duckdb").stat().st_size
    np.testing.assert_array_equal(Index("old").vectors("speeches")[0], expected)
    assert (Index("old").verify(), files()) == ([], before)
    migrate("old")
    np.testing.assert_array_equal(Index("old").vectors("speeches")[0], expected)
    assert (Index("old").verify(), runner.loaded) == ([], [])
    assert Path("old/results.duckdb").stat().st_size < 0.8 * size


def test_a_users_views_and_macros_survive_even_if_they_read_what_is_gone():
    with duckdb.connect("old/results.duckdb") as connection:
        connection.execute("CREATE MACRO widest() AS (SELECT max(len(embedding)) FROM ctxsim_embedding_rows)")
        connection.execute("CREATE VIEW mine AS SELECT count(*) FROM use_clusters")
        expected = connection.sql("FROM mine").fetchall()
    migrate("old")
    assert Index("old").sql("FROM mine").fetchall() == expected
    assert Index("old").sql("FROM duckdb_functions() WHERE function_name = 'widest'").fetchall()


def test_altered_embeddings_of_format_3_are_encoded_again(runner):
    expected = format_3_embeddings()
    with duckdb.connect("old/results.duckdb") as connection:
        connection.execute("UPDATE ctxsim_embedding_rows SET embedding = list_reverse(embedding) WHERE use_id = 1")
    assert build(index="old", device="cpu").verify() == []
    np.testing.assert_allclose(Index("old").vectors("speeches")[0], expected, atol=5e-3)


@pytest.mark.slow
def test_a_kill_during_the_migration_of_format_3_loses_no_embedding(runner):
    expected, copies = format_3_embeddings(), copies_killed_during(migrate, "old")
    for copy in copies:
        migrate(copy)
        np.testing.assert_array_equal(Index(copy).vectors("speeches")[0], expected)
        assert Index(copy).verify() == []
    assert (len(copies) > 4, runner.loaded) == (True, [])
