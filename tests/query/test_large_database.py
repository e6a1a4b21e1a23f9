"""A small change to a large database costs what it changes."""

import os
import shutil
import subprocess
import sys
import threading

import duckdb
import pytest

from ctxsim.indexer import build
from ctxsim.query import Index, InputError
from ctxsim.query.results import publishing
from ctxsim.query.store import contents, database, files, table_seal
from tests.support import EXAMPLE, ONE_SLOT, all_scores, recipe_file, write_table

OWN = "SELECT count(*) FROM measures WHERE model = 'own'"


@pytest.fixture(autouse=True)
def every_database_is_large(monkeypatch):
    monkeypatch.setattr(database, "LARGEST_FILE_COPIED", 0)


def inode(index):
    return (index.path / "results.duckdb").stat().st_ino


def add_measure(index, method="count"):
    index.add_measure("pairs", [1, 2, 3, 4], model="own", method=method)


def test_it_is_changed_in_place_and_a_corpus_is_neither_read_nor_hashed(corpus, runner, models, monkeypatch):
    index, hashed = Index(shutil.copytree(corpus.path, "index")), []
    before, old_files = inode(index), set(index.path.rglob("*"))
    sums, checksum, dataset = table_seal._sums, files.checksum, contents.Contents.dataset

    def watched_sums(connection, tables, name=None):
        assert name == "pairs" or not {*table_seal.LARGE_TABLES} & {*(tables := list(tables))}
        return sums(connection, tables, name)

    with monkeypatch.context() as patch:
        patch.setattr(table_seal, "_sums", watched_sums)
        patch.setattr(files, "checksum", lambda path: hashed.append(path) or checksum(path))
        patch.setattr(contents.Contents, "dataset", lambda self, name: dataset(self, {"pairs": "pairs"}[name]))
        build(write_table(index.path.with_name("pairs.tsv"), ONE_SLOT), index="index", models=models["bert"], senses=0)
        add_measure(index)
    assert {path.name for path in old_files.intersection(hashed)} <= {"statistics.npy"}
    assert (inode(index), index.sql(OWN).fetchall(), index.verify()) == (before, [(1,)], [])


def test_a_large_change_goes_to_a_copy(index, runner, models, monkeypatch):
    monkeypatch.setattr(publishing, "MANY_USES", 5)
    before = inode(index)
    build(EXAMPLE, models=models["mpnet"], senses=0)
    assert inode(index) != before


def test_an_open_result_or_a_hard_link_keeps_what_it_had(index):
    held = index.sql(OWN)
    add_measure(index)
    assert (held.fetchall(), index.sql(OWN).fetchall()) == ([(0,)], [(1,)])
    os.link(index.path / "results.duckdb", "backup.duckdb")
    add_measure(index, "other")
    with duckdb.connect("backup.duckdb", read_only=True) as backup:
        assert (backup.sql(OWN).fetchall(), index.sql(OWN).fetchall()) == ([(1,)], [(2,)])


def test_a_result_stays_right_while_another_process_writes(index):
    held, before = index.sql(OWN).limit(1), inode(index)
    index.layers()  # Closing a second connection costs this process DuckDB's own lock.
    script = """
from ctxsim.query import Index
from ctxsim.query.store import database
database.LARGEST_FILE_COPIED = 0
Index().add_measure("pairs", [1, 2, 3, 4], model="own", method="count")
"""
    subprocess.run([sys.executable, "-c", script], check=True)
    assert (inode(index) != before, held.fetchall(), index.sql(OWN).fetchall()) == (True, [(0,)], [(1,)])


def test_a_reader_waits_for_the_change(index, monkeypatch):
    seen, seal = [], table_seal.seal
    reader = threading.Thread(target=lambda: seen.extend(index.sql(OWN).fetchall()))

    def slow_seal(*arguments):
        reader.start()
        reader.join(1)
        return seal(*arguments)

    monkeypatch.setattr(table_seal, "seal", slow_seal)
    add_measure(index)
    reader.join()
    assert seen == [(1,)]


def test_a_refused_command_changes_nothing(index):
    before = all_scores(index)
    with pytest.raises(InputError, match="lacks"):
        index.score("mix2-cosine", systems=recipe_file("absent.toml", "absent"))
    assert (all_scores(index), index.verify()) == (before, [])


def test_a_query_that_fails_on_the_way_sends_the_change_to_a_copy(index, monkeypatch):
    def failing(connection, contents, run):
        database.run_query(connection, "SELECT error('no ranks')")

    before, recipe = inode(index), recipe_file("mine.toml", index.info()[0]["model"])
    index.score(systems=recipe)
    assert inode(index) == before
    monkeypatch.setattr("ctxsim.query.similarity.systems.tables.predict", failing)
    recipe_file(recipe, index.info()[0]["model"], layer=1)
    build()
    assert (inode(index) != before, index.sql("FROM system_runs").fetchall(), index.verify()) == (True, [], [])


def test_what_another_program_altered_is_still_found(index, caplog):
    before = all_scores(index)
    with duckdb.connect(index.path / "results.duckdb") as connection:
        connection.execute("UPDATE ctxsim_use_spans SET lemma = 'x' WHERE use_id = 1")
    index.score()
    assert "Something else has changed ctxsim's own ctxsim_use_spans" in caplog.text
    assert (all_scores(index), index.verify()) == (pytest.approx(before), [])


@pytest.mark.parametrize("committed", [False, True])
def test_a_kill_leaves_the_change_whole_or_absent(index, committed):
    script = f"""
import os, sys
from ctxsim.query import Index
from ctxsim.query.results import publishing
from ctxsim.query.store import database, table_seal
database.LARGEST_FILE_COPIED = 0
if {committed}:
    publishing.changing_in_place = lambda path: Dying(database._attach(path, "READ_WRITE"))
else:
    table_seal.seal = lambda *arguments: os._exit(9)

class Dying:
    def __init__(self, connection): self.connection = connection
    def __enter__(self): return self.connection
    def __exit__(self, *error): os._exit(9)

Index().add_measure("pairs", [1, 2, 3, 4], model="own", method="count")
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == 9
    assert (index.sql(OWN).fetchall(), index.verify()) == ([(int(committed),)], [])
    add_measure(index, "other")
    assert (index.sql(OWN).fetchall(), index.verify()) == ([(committed + 1,)], [])
