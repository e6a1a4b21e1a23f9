"""A use's key in the views and in the rows of commands, and the models that those rows name."""

from pathlib import Path

import duckdb
import pytest

from ctxsim.indexer import build, label
from tests.labels.conftest import banks, built_banks, filled, model, write_banks  # noqa: F401

# ruff: noqa: F811
OF_USES = (
    "uses",
    "use_senses",
    "use_clusters",
    "use_labels",
    "use_weights",
    "concordance",
    "use_groups('more', 'year')",
)


def sentences_by_key(index):
    return {row["key"]: row["left"] + row["form"] + row["right"] for row in index.concordance()}


def test_a_table_of_keys_points_at_the_same_sentences_after_a_rebuild(banks, model):
    write_banks("more")
    build("more", words=["bank", "star"], models=model)
    label(filled(banks.concordance("more", words="bank", limit=12)), dataset="more")
    with duckdb.connect(banks.path / "results.duckdb") as client:
        client.execute("CREATE TABLE mine AS FROM uses WHERE dataset = 'more' AND lemma = 'bank'")
    [(count,)] = banks.sql("SELECT count(*) FROM mine").fetchall()
    Path("more/1700.txt").write_text("Yon bank is steep. That bank is green.")
    build("more", words=["bank", "star"], models=model)

    by_id = "SELECT count(*) FROM mine JOIN uses USING (dataset, use_id) WHERE mine.text = uses.text"
    assert banks.sql(by_id).fetchall() == [(0,)]
    for source in OF_USES:
        rows = f"SELECT DISTINCT use_id, key FROM {source}" + ("" if "(" in source else " WHERE dataset = 'more'")
        query = f"""
            SELECT mine.text = uses.text FROM mine JOIN ({rows}) AS found USING (key)
            JOIN uses ON uses.dataset = 'more' AND uses.use_id = found.use_id
        """
        assert banks.sql(query).fetchall() == [(True,)] * count, source


def test_pairs_have_the_keys_of_their_uses(built):
    keys = {row[:2]: row[2] for row in built.sql("SELECT dataset, use_id, key FROM uses").fetchall()}
    query = "SELECT dataset, left_use, right_use, left_key, right_key FROM slot_uses ORDER BY dataset, item, slot"
    slots = built.sql(query).fetchall()
    expected = [keys[row[0], use_id] for row in slots for use_id in row[1:3]]
    assert [key for row in slots for key in row[3:]] == expected
    assert [key for (key,) in built.sql("SELECT key FROM occurrences").fetchall()] == expected


@pytest.mark.parametrize("view", ["use_senses", "use_clusters", "use_labels"])
def test_a_count_reads_the_texts_only_for_keys(banks, view):
    label(filled(banks.concordance(words="bank", limit=12)))

    def plan(columns):
        return banks.sql(f"EXPLAIN SELECT {columns} FROM {view}").fetchall()[0][1]

    # The keys of clustered uses are stored.
    assert ("ctxsim_texts" in plan("count(DISTINCT key)")) == (view == "use_senses")
    assert "ctxsim_texts" not in plan("count(DISTINCT use_id)")


def test_senses_and_neighbours_give_each_use_its_key(banks):
    sentences = sentences_by_key(banks)
    for rows in (banks.senses(), banks.neighbours("banks", 1)):
        assert rows
        for row in rows:
            assert sentences[row["key"]] == row["context"].replace("<b>", "").replace("</b>", "")


def test_rows_name_their_model_and_what_was_held_fixed(banks, model):
    name = str(model)
    change = banks.change(by="year", splits=1900)[0]
    assert (change["model"], change["sense_model"], change["within_column"]) == (name, name, None)
    assert [(change["method"],)] == banks.sql("SELECT method FROM cluster_models").fetchall()
    within = banks.change(by="file", groups=["1800.txt", "1810.txt"], within="year", splits=1900)[0]
    assert (within["within_column"], within["within_groups"]) == ("year", "1800-1899, 1900-1990")
    for rows in (
        banks.change(by="year", shares=True),
        banks.change(by="year", shares=True, clusters=True),
        banks.senses(),
        banks.neighbours("banks", 1),
    ):
        assert {row["model"] for row in rows} == {name}
    assert list(banks.concordance()[0].items())[-3:-1] == [("sense_model", name), ("cluster_model", name)]
