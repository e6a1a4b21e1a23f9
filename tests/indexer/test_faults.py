import os
import resource
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import duckdb
import numpy as np
import pytest

from ctxsim.indexer import build
from ctxsim.indexer.encoders import jobs
from ctxsim.indexer.encoders.reference import reference_targets
from ctxsim.query import Index, StorageError
from ctxsim.query.store.manifest import FORMAT_VERSION
from tests.indexer import crashing
from tests.support import CTXSIM, EXAMPLE, ONE_SLOT, ROOT, all_scores, run_process, write_table


def stored_rows(folder):
    return sum(len(np.load(path)) for path in Path(folder).glob("models/*/*/[!.]*/rows.npy"))


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline, "the process never got that far"
        time.sleep(0.005)


@pytest.mark.parametrize(("fault", "step"), [("kill", 1), ("interrupt", 3), ("full", 3)])
@pytest.mark.slow
def test_a_build_that_dies_at_any_write_resumes_to_the_same_scores(runner, models, tmp_path, monkeypatch, fault, step):
    monkeypatch.setattr(jobs, "JOB_ROWS", crashing.JOB_ROWS)
    data, options = write_table(tmp_path / "pairs.tsv", ONE_SLOT), {"models": models["bert"], "layers": [2]}
    command = [sys.executable, "-m", crashing.__name__, tmp_path / "dead", fault, data, models["bert"], str(step)]
    subprocess.run(command, cwd=ROOT, check=True, capture_output=True)
    whole = build(data, senses=crashing.SENSES, **options)
    survivors = set()
    for folder in (tmp_path / "dead").iterdir():
        survivors.add(committed := stored_rows(folder))
        runner.reset()
        resumed = build(data, index=folder, senses=crashing.SENSES, **options)
        assert len(set(runner.encoded) - set(reference_targets("en"))) == stored_rows(whole.path) - committed
        assert all_scores(resumed) == pytest.approx(all_scores(whole), abs=1e-6)
        assert not list(folder.rglob(".partial-*"))
    assert len(survivors) >= 3


@contextmanager
def building(*arguments):
    command = [CTXSIM, "index", "build", *map(str, arguments), "--senses", "0"]
    # A shell's background job ignores SIGINT, and its children would inherit that.
    options = {"start_new_session": True, "preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)}
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, **options) as process:
        try:
            yield process
        finally:
            process.kill()


@pytest.mark.parametrize("blow", [signal.SIGKILL, signal.SIGINT])
@pytest.mark.slow
def test_the_real_command_can_be_killed_while_it_encodes(index, runner, models, large, blow):
    before, rows = all_scores(index), stored_rows(index.path)
    with building(large, "--model", models["bert"]) as process:
        wait_for(lambda: stored_rows(index.path) > rows)
        os.killpg(process.pid, blow)
        assert "Traceback" not in process.communicate()[1]
        assert process.returncode != 0
    assert all_scores(index) == before
    assert index.verify() == []
    committed = stored_rows(index.path) - rows
    build(large, models=models["bert"], senses=0)
    assert len(runner.encoded) == 8000 - committed
    fresh = all_scores(build(large, index="fresh", models=models["bert"], senses=0))
    assert all_scores(index) == pytest.approx(before | fresh, abs=1e-3)


@pytest.mark.slow
def test_readers_work_during_a_build_and_a_second_build_waits(index, models, large):
    before, rows = all_scores(index), stored_rows(index.path)
    with building(large, "--model", models["bert"]) as first:
        wait_for(lambda: stored_rows(index.path) > rows)
        first.send_signal(signal.SIGSTOP)
        assert all_scores(index) == before
        assert len(index.export("out", model=models["bert"], layer=1)) == 3
        with building(large, "--model", models["bert"]) as second:
            assert "Waiting for another" in second.stderr.readline()
            first.send_signal(signal.SIGCONT)
            assert (first.wait(), second.wait()) == (0, 0)
    assert stored_rows(index.path) == rows + 8000
    assert index.verify() == []


@pytest.mark.parametrize("room", [100_000, 1_500_000])
def test_a_refused_write_is_a_clear_error_and_loses_nothing(index, runner, models, large, room):
    before, unlimited = all_scores(index), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, unlimited[1]))
    try:
        with pytest.raises(StorageError, match="free space"):
            build(large, models=models["bert"], senses=0)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, unlimited)
    assert (all_scores(index), index.verify()) == (before, [])
    assert len(all_scores(build(large, models=models["bert"], senses=0))) == len(before) + 4000 * 4 * 2


@contextmanager
def open_shell(database):
    script = """
import duckdb, sys
shell = duckdb.connect(sys.argv[1]).execute("CREATE TABLE mine AS SELECT 7")
input("ready\\n")
"""
    command = [sys.executable, "-u", "-c", script, database]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as shell:
        shell.stdout.readline()
        yield
        shell.kill()  # Its table is then in the write-ahead log alone.


def test_an_open_shell_costs_no_work_and_keeps_its_table(index, runner, models):
    with open_shell(index.path / "results.duckdb"):
        with pytest.raises(StorageError, match="open in another program.*vectors are stored"):
            build(EXAMPLE, models=models["mpnet"], senses=0)
        with pytest.raises(StorageError, match="DuckDB shell"):
            index.sql("FROM leaderboard")
    runner.reset()
    build(EXAMPLE, models=models["mpnet"], senses=0)
    assert runner.loaded == []
    assert models["mpnet"] in {key[1] for key in all_scores(index)}
    assert index.sql("FROM mine").fetchall() == [(7,)]


def test_users_tables_survive_everything(index, runner, models):
    with duckdb.connect(index.path / "results.duckdb") as connection:
        connection.execute("CREATE TABLE notes AS SELECT 'keep' AS note; CREATE VIEW top AS FROM leaderboard LIMIT 1")
    build(EXAMPLE, models=models["mpnet"], senses=0)
    index.score()
    index.remove(dataset="pairs")
    assert index.sql("SELECT note FROM notes, top").fetchall() == [("keep",)]


def truncate(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])


def alter(path):
    content = bytearray(path.read_bytes())
    for position in range(len(content) - 9, 0, -100_000):
        content[position] ^= 1
    path.write_bytes(content)


@pytest.mark.slow
@pytest.mark.parametrize("harm", [truncate, alter, Path.unlink])
@pytest.mark.parametrize(
    "pattern",
    [
        "models/*/occurrences/*/vectors.npy",
        "models/*/glosses/*/rows.npy",
        "models/*/senses/*/layer-1.faiss",
        "models/*/statistics/*/statistics.npy",
        "datasets/*/about.json",
        "datasets/*/uses-00000.npy",
        "inventories/*/inventory.json",
        "manifest.json",
        "results.duckdb",
    ],
)
def test_damage_is_found_and_mended(index, runner, pattern, harm):
    before = all_scores(index)
    harm(min(index.path.glob(pattern)))
    assert index.verify()
    build()
    assert index.verify() == []
    assert all_scores(index) == pytest.approx(before, abs=2e-3)


def test_altered_vectors_are_never_scored(index):
    for path in index.path.glob("models/*/occurrences/*/vectors.npy"):
        alter(path)
    with pytest.raises(StorageError, match="checksum"):
        index.score()


def test_a_pickle_in_the_index_is_not_loaded(index):
    from ctxsim.query.store.shards import load_array

    np.save("evil.npy", np.array([{"a": 1}], object))
    with pytest.raises(StorageError, match="not a plain array"):
        load_array(Path("evil.npy"))


def test_a_newer_format_is_refused_by_name(index, runner):
    manifest, newer = index.path / "manifest.json", FORMAT_VERSION + 1
    manifest.write_text(
        manifest.read_text().replace(f'"format_version": {FORMAT_VERSION}', f'"format_version": {newer}')
    )
    for attempt in (Index, build, index.score, index.verify, lambda: index.sql("SELECT 1")):
        with pytest.raises(StorageError, match=f"format {newer}.*Upgrade"):
            attempt()


def test_a_changed_files_earlier_scores_are_shown_until_its_build_ends(index, runner, tmp_path, monkeypatch, caplog):
    def dying(*arguments, **keywords):
        raise KeyboardInterrupt

    before, rows = all_scores(index), [*ONE_SLOT[:2], ("A new <b>dog</b>.", "A new <b>cat</b>.", 3)]
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("ctxsim.indexer.building.build.publish", dying)
        build(write_table(tmp_path / "pairs.tsv", rows))
    assert all_scores(index) == before
    assert "pairs has changed, and its build has not finished" in caplog.text
    runner.reset()
    assert build().sql("SELECT max(item) FROM predictions WHERE dataset = 'pairs'").fetchall() == [(2,)]
    assert runner.loaded == []


def test_a_read_only_index_can_be_queried_and_is_not_touched(index, models):
    def state():
        return {path: path.stat().st_mtime_ns for path in [index.path, *index.path.rglob("*")]}

    subprocess.run(["chmod", "-R", "a-w", index.path], check=True)
    before = state()
    try:
        assert run_process("sql", "FROM leaderboard").returncode == 0
        index.export("out", model=models["bert"], layer=2, method="sense-concat-k5")
        assert index.explain("pairs", 1, model=models["bert"])["senses"]
        assert index.verify() == []
        assert state() == before
    finally:
        subprocess.run(["chmod", "-R", "u+w", index.path], check=True)
