"""What later versions must keep: import directions, public names, and the first format."""

import ast
import json
import shutil
import subprocess
import sys
import tomllib

import duckdb
import pytest

from ctxsim import indexer, query
from ctxsim.query.store.database import scratch_database
from tests.support import FIXTURES, ROOT, all_scores

FORBIDDEN = {
    "sql": ("ctxsim",),
    "query": ("torch", "transformers", "nltk", "ctxsim.indexer", "ctxsim.cli"),
    "indexer": ("ctxsim.cli",),
}
COLUMNS = """
    SELECT table_name, column_name, data_type FROM duckdb_columns() SEMI JOIN duckdb_tables() USING (table_oid)
    ORDER BY ALL
"""


def imports(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import | ast.ImportFrom):
            yield from (f"{getattr(node, 'module', '')}.{alias.name}".lstrip(".") for alias in node.names)


@pytest.mark.parametrize("package", FORBIDDEN)
def test_imports_go_one_way(package):
    found = [(path, name) for path in (ROOT / package).rglob("*.py") for name in imports(path)]
    assert [(path, name) for path, name in found if name.startswith(FORBIDDEN[package])] == []


def test_every_package_is_listed_for_the_wheel():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    folders = (
        path.parent for top in ("cli", "examples", "indexer", "query", "sql") for path in (ROOT / top).rglob("*.py")
    )
    assert set(listed) == {".".join(["ctxsim", *folder.relative_to(ROOT).parts]) for folder in folders}


def test_the_public_names_exist_and_are_documented():
    for package in (indexer, query):
        for name in package.__all__:
            assert getattr(package, name).__doc__
            assert name in (ROOT / "docs" / "api.md").read_text()


@pytest.fixture
def first_format():
    shutil.unpack_archive(FIXTURES / "format-1.zip", "old")
    return query.Index("old")


def test_a_format_1_index_opens_whole_and_scores_the_same(first_format):
    expected = {tuple(key): sim for *key, sim in json.loads((first_format.path / "expected.json").read_text())}
    assert first_format.verify() == []
    assert all_scores(first_format) == expected
    assert len(first_format.export("out", system="mine")) == 3
    first_format.score()
    found = all_scores(first_format)
    assert {key: found[key] for key in expected} == pytest.approx(expected, abs=1e-5)
    assert first_format.sql("FROM notes").fetchall() == [("kept",)]
    assert first_format.sql("FROM system_scores WHERE system = 'mine'").fetchall()


def test_an_older_index_gets_todays_views_without_being_changed(first_format):
    database = first_format.path / "results.duckdb"
    with duckdb.connect(database) as connection:
        connection.execute("DROP VIEW leaderboard; DROP MACRO TABLE metrics; UPDATE ctxsim_meta SET views = 'older'")
    before = database.read_bytes()
    assert first_format.sql("FROM layer_profiles").fetchall()
    assert first_format.sql("WITH v AS (FROM system_of('two', 'mine')) FROM metrics('v')").fetchall()
    assert database.read_bytes() == before


def test_the_schema_has_not_changed_without_a_migration(first_format):
    first_format.score()
    with scratch_database() as fresh:
        assert [row for row in first_format.sql(COLUMNS).fetchall() if row[0] != "notes"] == fresh.sql(
            COLUMNS
        ).fetchall()


def test_the_encoder_benchmark_needs_no_other_dependency():
    script = f"""
import runpy, sys
sys.modules.update(duckdb=None, faiss=None, nltk=None, pooch=None, platformdirs=None)
sys.argv = ["encoder.py", "--depth", "1", "--texts", "4"]
runpy.run_path({str(ROOT / "benchmarks" / "encoder.py")!r}, run_name="__main__")
"""
    finished = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert finished.returncode == 0, finished.stderr
    assert float(finished.stdout.split()[-1]) > 0.999
