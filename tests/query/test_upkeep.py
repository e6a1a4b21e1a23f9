"""Altered tables, removal under faults, awkward paths and Ctrl-C."""

import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import duckdb
import pytest

from ctxsim.indexer import build
from ctxsim.query import Index, StorageError
from tests.killing import copies_killed_during
from tests.support import CTXSIM, ONE_SLOT, all_scores, measure, write_table

PRIVATE_MOUNTS = ["unshare", "--map-root-user", "--mount"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("harm", "name"),
    [
        ("DROP TABLE sense_choices", "sense_choices"),
        ("DROP TABLE slots", "slots"),
        ("UPDATE slots SET gold = 0 WHERE item = 2", "slots"),
        ("UPDATE scores SET sim = 1 - sim WHERE id = 3 AND item = 1", "scores"),
        ("ALTER TABLE items ADD COLUMN tag VARCHAR", "items"),
        ("ALTER TABLE ctxsim_meta DROP COLUMN seal", "ctxsim_meta"),
        ("DROP VIEW leaderboard; CREATE TABLE leaderboard AS SELECT 1", "leaderboard"),
        ("CREATE OR REPLACE MACRO harmonic_mean(a, b) AS 1", "harmonic_mean"),
    ],
)
def test_altered_tables_are_found_and_made_again(index, runner, harm, name):
    index.add_measure("pairs", [1, 2, 3, 4], model="own", method="count")
    query = "SELECT * REPLACE (round(value, 6) AS value) FROM leaderboard ORDER BY ALL"
    before = all_scores(index), index.sql(query).fetchall()
    with duckdb.connect(index.path / "results.duckdb") as connection:
        connection.execute(f"CREATE TABLE notes AS SELECT 'kept'; {harm}")
    assert index.verify() == [f"results.duckdb: ctxsim's own {name} has been altered or dropped."]
    build()
    assert (index.verify(), runner.loaded) == ([], [])
    assert (all_scores(index), index.sql(query).fetchall()) == before
    assert index.sql("FROM notes").fetchall() == [("kept",)]
    assert len(list(index.path.glob("results.damaged-*"))) == 1


def test_a_question_about_a_dropped_table_names_the_fix(index, models):
    with duckdb.connect(index.path / "results.duckdb") as connection:
        connection.execute("DROP TABLE measures")
    with pytest.raises(StorageError, match="has been altered.*index build"):
        index.export("out", model=models["bert"], layer=1)
    index.score()
    assert len(measure(index, "pairs", models["bert"], 1)) == 4


def remove_gpt2(path):
    index = Index(path)
    index.remove(model=next(row["model"] for row in index.info() if row["model"].endswith("gpt2")))


@pytest.mark.slow
def test_a_killed_removal_is_finished_by_the_next_command(index, runner, models):
    whole = all_scores(index)
    outcomes = []
    for path in copies_killed_during(remove_gpt2, index.path):
        assert Index(path).verify() == []
        left = all_scores(build(index=path))
        outcomes.append(is_removed := left != whole)
        assert left == {key: sim for key, sim in whole.items() if key[1] == models["bert"] or not is_removed}
        assert (len(list(path.glob("models/*"))), list(path.rglob(".partial-*"))) == (1 if is_removed else 2, [])
    assert (set(outcomes), runner.loaded) == ({False, True}, [])


@pytest.mark.parametrize("what", ["model", "dataset"])
def test_removal_works_on_a_disk_that_is_full(index, models, what):
    if not shutil.which("unshare") or subprocess.run([*PRIVATE_MOUNTS, "true"]).returncode:
        pytest.skip("a small disk needs a mount namespace, and none can be made here")
    name = models["gpt2"] if what == "model" else "example_en"
    expected = {key: sim for key, sim in all_scores(index).items() if name not in key}
    script = f"""
        set -e; mkdir disk; mount -t tmpfs -o size=40m tmpfs disk; cp -r ctxsim-index disk/index
        cat /dev/zero > disk/ballast 2> /dev/null || true
        '{CTXSIM}' index remove --{what} '{name}' --index disk/index; cp -r disk/index after
    """
    finished = subprocess.run([*PRIVATE_MOUNTS, "sh", "-c", script], capture_output=True, text=True)
    assert finished.returncode == 0, finished.stderr
    assert (all_scores(Index("after")), Index("after").verify()) == (expected, [])
    assert all_scores(build(index="after")) == expected


@pytest.mark.parametrize("folder", ["why?/not", "it's 100% [mine] #1 *"])
def test_an_index_may_lie_at_any_path(runner, models, folder):
    index = build(write_table(Path("a.tsv"), ONE_SLOT), index=folder, models=models["bert"])
    index.score("mix2-cosine")
    assert (len(measure(index, "a", models["bert"], 2, "mix2-cosine")), index.verify()) == (4, [])


def test_ctrl_c_inside_duckdb_prints_no_traceback(index):
    script = """
import signal, sys
from ctxsim.cli.main import run
signal.signal(signal.SIGINT, signal.default_int_handler)
run(["sql", "SELECT sum(hash(i)) FROM range(100000000000) AS t(i), 'started.csv'"])
"""
    subprocess.run(["mkfifo", "started.csv"], check=True)
    with subprocess.Popen([sys.executable, "-c", script], stderr=subprocess.PIPE, text=True) as process:
        try:
            Path("started.csv").write_text("a\n1\n")  # Returns once DuckDB has opened the pipe.
            time.sleep(1)
            process.send_signal(signal.SIGINT)
            assert (process.communicate(timeout=60)[1], process.returncode) == ("", 130)
        finally:
            process.kill()
