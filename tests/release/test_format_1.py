"""An index that the first release stored: read as it is, and migrated by the first command that writes."""

import json
import shutil
from pathlib import Path

import duckdb
import pytest

from ctxsim.indexer import build
from ctxsim.query import Index, InputError, StorageError
from ctxsim.query.records.datasets import Dataset
from ctxsim.query.records.uses import Uses
from ctxsim.query.store import record_files
from ctxsim.query.store.files import sealed_folder
from ctxsim.query.store.migrations import format_1
from ctxsim.query.store.schema import SHORT_NAMES, scratch_database
from tests.killing import copies_killed_during
from tests.support import FIXTURES, ONE_SLOT, all_scores, files_of, write_table

SCHEMA = """
    SELECT table_name, column_name, data_type, is_nullable FROM duckdb_columns()
    WHERE NOT internal AND table_name <> 'notes'
    UNION ALL SELECT table_name, constraint_text, NULL, NULL FROM duckdb_constraints() ORDER BY ALL
"""


@pytest.fixture
def old():
    shutil.unpack_archive(FIXTURES / "format-1.zip", "old")
    return Index("old")


def released_scores():
    return {tuple(key): sim for *key, sim in json.loads(Path("old/expected.json").read_text())}


def edit(index, statements):
    with duckdb.connect(index.path / "results.duckdb") as connection:
        connection.execute(statements)


def add_measure_as_format_1_did(index, model="own", method="count"):
    edit(
        index,
        f"""INSERT INTO measures VALUES (999, 'one', '{model}', 0, '{method}', NULL);
        INSERT INTO scores SELECT 999, item, 1, item FROM items WHERE dataset = 'one'""",
    )
    return {("one", model, 0, method, item, 1): item for item in (1, 2, 3, 4)}


def format_versions(index):
    with duckdb.connect(index.path / "results.duckdb", read_only=True) as connection:  # And not a migrated copy.
        [(of_database,)] = connection.sql("SELECT format_version FROM ctxsim_meta").fetchall()
    return json.loads((index.path / "manifest.json").read_text())["format_version"], of_database


def migrate(path):
    build(index=path)


def test_it_is_read_without_being_changed(old):
    before = files_of("old")
    assert old.verify() == []
    assert all_scores(old) == released_scores()
    assert len(old.export("out", system="mine")) == 3
    assert files_of("old") == before


def test_a_migration_keeps_vectors_scores_tables_and_added_measures(old, runner):
    edit(old, "CREATE VIEW forms AS SELECT form FROM occurrences JOIN items USING (dataset, item) WHERE line = 2")
    expected, forms = released_scores() | add_measure_as_format_1_did(old), old.sql("FROM forms ORDER BY 1").fetchall()
    models = files_of("old/models")
    migrate("old")
    assert (format_versions(old), old.verify(), runner.loaded) == ((4, 4), [], [])
    assert (all_scores(old), files_of("old/models")) == (expected, models)
    assert (old.sql("FROM notes").fetchall(), old.sql("FROM forms ORDER BY 1").fetchall()) == ([("kept",)], forms)
    assert (len(list(Path("old/inventories").iterdir())), list(Path("old").rglob("dataset.json"))) == (1, [])
    old.score()
    assert all_scores(old) == pytest.approx(expected, abs=1e-5)


def test_a_migrated_database_has_the_schema_of_a_new_one(old):
    migrate("old")
    with scratch_database() as fresh:
        assert old.sql(SCHEMA).fetchall() == fresh.sql(SCHEMA).fetchall()


@pytest.mark.parametrize("view", SHORT_NAMES)
def test_the_new_views_answer_the_same_before_and_after(old, view):
    before = old.sql(f"FROM {view} ORDER BY ALL")
    migrate("old")
    after = old.sql(f"FROM {view} ORDER BY ALL")
    assert (after.columns, after.types, after.fetchall()) == (before.columns, before.types, before.fetchall())


def test_a_users_table_keeps_a_name_that_a_new_view_would_take(old):
    edit(old, "CREATE TABLE Uses AS SELECT 'mine' AS note")
    for _ in ("as it is", "migrated"):
        assert old.sql("FROM uses").fetchall() == [("mine",)]
        assert old.sql("SELECT count(*) FROM ctxsim_uses WHERE dataset = 'one'").fetchall() == [(8,)]
        migrate("old")


@pytest.mark.slow
def test_a_kill_at_any_write_of_a_migration_loses_nothing(old, runner):
    expected = released_scores() | add_measure_as_format_1_did(old)
    killed = list(map(Index, copies_killed_during(migrate, "old")))
    assert {(1, 1), (4, 4)} < set(map(format_versions, killed))
    for index in killed:
        assert (all_scores(index), index.verify()) == (expected, [])
        assert index.explain("one", 1)["senses"]
        migrate(index.path)
        assert (all_scores(index), format_versions(index)) == (expected, (4, 4))
        assert index.sql("FROM notes").fetchall() == [("kept",)]
        assert not list(index.path.rglob(".partial-*")) + list(index.path.rglob("dataset.json"))
    assert runner.loaded == []


def test_a_command_that_fails_does_not_migrate(old, runner, models):
    before = files_of("old")
    with pytest.raises(InputError, match="no device|not a device"):
        build(index="old", models=models["bert"], device="tpu")
    with pytest.raises(InputError, match="which the index lacks"):
        old.score(systems="auxbert")
    assert files_of("old") == before


def test_the_same_file_again_keeps_added_measures(old, runner):
    expected = released_scores() | add_measure_as_format_1_did(old)
    build(write_table(Path("one.tsv"), ONE_SLOT), index="old", senses=2)
    assert (all_scores(old), runner.loaded) == (expected, [])


def test_of_two_measures_with_one_name_the_users_is_kept(old):
    expected = released_scores() | add_measure_as_format_1_did(old, "tiny", "cosine")
    migrate("old")
    assert all_scores(old) == expected
    assert len(old.sql("FROM predictions").fetchall()) == len(expected)


def test_a_damaged_data_set_is_mended_from_its_own_file_alone(old, runner):
    expected = released_scores() | add_measure_as_format_1_did(old)
    Path("old/datasets/26c224b158208e76fca5/dataset.json").write_text("{}")
    write_table(Path("one.tsv"), ONE_SLOT[:3])
    with pytest.raises(StorageError, match="other texts"):
        migrate("old")
    write_table(Path("one.tsv"), ONE_SLOT)
    migrate("old")
    assert all_scores(old) == pytest.approx(expected, abs=1e-5)
    assert (old.verify(), runner.loaded) == ([], [])


@pytest.mark.parametrize("harm", ["DROP TABLE senses", "DELETE FROM scores WHERE item = 2", "DROP TABLE slots"])
def test_altered_tables_are_found_and_mended(old, harm):
    edit(old, harm)
    assert old.verify()
    migrate("old")
    assert old.verify() == []
    # The fixture's added measure is dropped where it has lost a score.
    expected = {key: sim for key, sim in released_scores().items() if key[1] == "tiny" or "scores" not in harm}
    assert all_scores(old) == pytest.approx(expected, abs=1e-5)


def test_data_sets_from_differing_copies_of_wordnet_keep_their_own_senses(old):
    folder = Path("old/datasets/26c224b158208e76fca5")
    content = (folder / "dataset.json").read_text()
    with sealed_folder(folder) as scratch:
        (scratch / "dataset.json").write_text(content.replace('"bank.n.01"', '"shore.n.01"'))
    migrate("old")
    query = "SELECT dataset, synset FROM senses WHERE lemma = 'bank' AND rank = 1 ORDER BY ALL"
    assert old.sql(query).fetchall() == [("one", "shore.n.01"), ("two", "bank.n.01")]


@pytest.mark.parametrize(
    ("source", "lang", "given"), [("a.tsv", "hr", "hr"), ("a_hr.tsv", "en", "en"), ("gift_nn", "nn", None)]
)
def test_a_language_that_must_have_been_given_is_remembered(old, source, lang, given):
    stored = json.loads(Path("old/manifest.json").read_text())
    stored["datasets"]["one"] |= {"source": source, "lang": lang}
    assert format_1.manifest(stored).datasets["one"].reading.lang == given


def test_the_digest_of_a_data_sets_inputs_is_frozen(old):
    for entry in json.loads(Path("old/manifest.json").read_text())["datasets"].values():
        dataset = format_1.dataset(Path("old/datasets", entry["id"]))
        with_more = Dataset(
            "en", Uses.of([use._replace(id="x", extra={"a": "b"}) for use in dataset.uses]), dataset.items
        )
        assert record_files.inputs_id(dataset) == record_files.inputs_id(with_more) == entry["inputs_id"]
