import gc
from pathlib import Path

import duckdb
import numpy as np
import pytest

from ctxsim.indexer import build
from ctxsim.query import Index, InputError, StorageError
from tests.support import EXAMPLE, all_scores, cosine, measure


def test_there_is_no_index():
    with pytest.raises(StorageError, match="no index at"):
        Index("nowhere")
    assert not Path("nowhere").exists()


def test_vectors_are_a_read_only_map_with_a_table_of_rows(built, models):
    array, rows = built.vectors("example_en", models["bert"], 2)
    gc.collect()
    table = rows.df()
    assert isinstance(array, np.memmap)
    assert not array.flags.writeable
    one, other = table[(table["item"] == 3) & (table["slot"] == 2)]["row"]
    assert table["form"][[one, other]].tolist() == ["cell", "room"]
    assert cosine(array[one], array[other]) == pytest.approx(
        measure(built, "example_en", models["bert"], 2)[5], abs=1e-6
    )


def test_neighbours_equal_a_brute_force_search(index, models):
    index.remove(dataset="pairs")
    own = index.vectors(model=models["bert"], layer=1)[0][5]
    for glosses, keys in ((False, ["item", "slot", "word"]), (True, ["lemma", "synset"])):
        array, rows = index.vectors(model=models["bert"], layer=1, glosses=glosses)
        cosines = np.array([cosine(own, other) for other in array])
        nearest = np.argsort(-cosines)[0 if glosses else 1 :][:4]
        found = index.neighbours("example_en", 2, word=2, model=models["bert"], layer=1, glosses=glosses, top=4)
        assert [[row[key] for key in keys] for row in found] == rows.df().loc[nearest, keys].values.tolist()
        assert [row["similarity"] for row in found] == pytest.approx(cosines[nearest], abs=1e-5)


def test_an_explanation_agrees_with_the_stored_tables(built, models):
    parts = built.explain("example_en", 4, model=models["gpt2"], layer=2)
    assert [(row["gold"], row["context"][:24]) for row in parts["contexts"]] == [
        (9.5, "The car <b>plant</b> is "),
        (0.5, "A small green <b>plant</"),
    ]
    query = """
        SELECT slot, word, synset FROM chosen_senses
        WHERE dataset = 'example_en' AND item = 4 AND model = ? AND layer = 2 AND method = 'sense-mean-k3' ORDER BY ALL
    """
    chosen = [(row["slot"], row["word"], row["synset"]) for row in parts["senses"] if row["chosen"]]
    assert chosen == built.sql(query, [models["gpt2"]]).fetchall()
    by_layer = [row["sim2"] for row in parts["layers"] if row["method"] == "cosine"]
    assert by_layer == [measure(built, "example_en", models["gpt2"], layer)[7] for layer in range(4)]
    with pytest.raises(InputError, match="from 1 to 30"):
        built.explain("example_en", 0)


@pytest.mark.parametrize(
    "statement",
    [
        "DELETE FROM scores",
        "COPY scores TO 'leak.csv'",
        "SELECT 1; COPY scores TO 'leak.csv'",
        "EXPLAIN ANALYZE COPY scores TO 'leak.csv'",
        "SELECT 'é😀'; WITH é AS (/* */ COPY scores TO 'leak.csv') SELECT 1",
        "COPY (PIVOT items ON dataset) TO 'leak.csv'",
        "ATTACH 'leak.csv' AS other",
        "CREATE TABLE mine AS SELECT 1",
    ],
)
def test_sql_changes_nothing(built, statement):
    with pytest.raises(InputError, match="read-only"):
        built.sql(statement)
    assert not Path("leak.csv").exists()


def test_sql_allows_temporary_tables_pivots_and_a_users_files(built):
    Path("tags.csv").write_text("item,tag\n1,x\n")
    assert built.sql(
        "CREATE TEMP TABLE t AS FROM 'tags.csv'; SELECT count(*) FROM t JOIN items USING (item)"
    ).fetchall() == [(2,)]
    assert built.sql("PIVOT (SELECT dataset FROM items) ON dataset USING count(*)").fetchall() == [(30, 4)]


def test_a_result_stays_usable_while_the_index_changes(index):
    earlier = index.sql("SELECT count(*) FROM datasets")
    index.remove(dataset="pairs")
    assert (earlier.fetchall(), index.sql("SELECT count(*) FROM datasets").fetchall()) == ([(2,)], [(1,)])


def test_any_duckdb_client_can_use_the_views_and_macros(index):
    with duckdb.connect(index.path / "results.duckdb", read_only=True) as plain:
        rows = plain.sql(
            "WITH voted AS (FROM cv_vote('example_en')) FROM bootstrap('voted', resamples := 20)"
        ).fetchall()
    assert len(rows) == 4


def test_remove_deletes_what_it_names_and_nothing_else(index, runner, models):
    before, files = all_scores(index), len(list(index.path.rglob("*")))
    (index.path / "notes.txt").write_text("mine")
    index.remove(model=models["gpt2"])
    index.remove(dataset="pairs")
    assert all_scores(index) == {key: sim for key, sim in before.items() if key[:2] == ("example_en", models["bert"])}
    assert len(list(index.path.rglob("*"))) < 0.6 * files
    assert (index.verify(), (index.path / "notes.txt").read_text()) == ([], "mine")
    build(EXAMPLE, models=models["bert"])
    assert runner.loaded == []
    for wrong in ({"model": ".."}, {"dataset": ""}, {}):
        with pytest.raises(InputError):
            index.remove(**wrong)


def test_two_names_of_one_model_share_vectors_and_outlive_each_other(index, runner, models):
    build(EXAMPLE, models=models["bert"] + "/")
    assert runner.encoded == []
    index.remove(model=models["bert"])
    assert index.verify() == []
