"""What later versions must keep: import directions and public names."""

import ast
import subprocess
import sys
import tomllib

import pytest

from ctxsim import explorer, indexer, query
from tests.support import EXAMPLE, ROOT

FORBIDDEN = {
    "sql": ("ctxsim",),
    "query": ("torch", "transformers", "nltk", "ctxsim.indexer", "ctxsim.cli", "ctxsim.explorer"),
    "query/vectors": ("duckdb", "pathlib"),
    "query/similarity/methods": ("ctxsim.query.store", "duckdb", "pathlib"),
    "indexer": ("ctxsim.cli", "ctxsim.explorer"),
    "explorer": ("ctxsim.cli", "duckdb", "numpy"),
}
# Each may import only those before it. docs/architecture.md lists them in this order.
ORDER = {
    "query": """
        errors arguments imports records wordnet vectors store output similarity senses change results info explanations
        export figures pages report index
    """,
    "indexer": """
        lemmas downloads tables wordnet public_data corpus encoders spaces scoring labels building fitting evaluation
    """,
}
# All else that the command line does goes through the public names.
SHARED_WITH_THE_CLI = (
    "ctxsim.query.arguments",
    "ctxsim.query.errors",
    "ctxsim.query.output.formatting",
    "ctxsim.query.results.user_sql.plain_errors",
    "ctxsim.query.store.files.write_output",
    "ctxsim.indexer.public_data",
    "ctxsim.indexer.tables.input_files",
)


def imports(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import | ast.ImportFrom):
            yield from (f"{getattr(node, 'module', '')}.{alias.name}".lstrip(".") for alias in node.names)


@pytest.mark.parametrize("package", FORBIDDEN)
def test_imports_go_one_way(package):
    found = [(path, name) for path in (ROOT / package).rglob("*.py") for name in imports(path)]
    assert [(path, name) for path, name in found if name.startswith(FORBIDDEN[package])] == []


@pytest.mark.parametrize("package", ORDER)
def test_subjects_import_only_those_below_them(package):
    order, upward = ORDER[package].split(), []
    for path in (ROOT / package).rglob("*.py"):
        subject = path.relative_to(ROOT / package).parts[0].removesuffix(".py")
        allowed = order[: order.index(subject) + 1] if subject != "__init__" else order
        inner = (name for name in imports(path) if name.startswith(f"ctxsim.{package}."))
        upward += [(str(path), name) for name in inner if name.split(".")[2] not in allowed]
    assert upward == []


def test_every_package_is_listed_for_the_wheel():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    folders = (
        path.parent
        for top in ("cli", "examples", "explorer", "indexer", "query", "sql")
        for path in (ROOT / top).rglob("*.py")
    )
    assert set(listed) == {".".join(["ctxsim", *folder.relative_to(ROOT).parts]) for folder in folders}


def test_the_public_names_exist_and_are_documented():
    for package in (explorer, indexer, query):
        for name in package.__all__:
            assert getattr(package, name).__doc__
            assert name in (ROOT / "docs" / "api.md").read_text()


def test_the_command_line_calls_the_public_api():
    found = {name for path in (ROOT / "cli").glob("*.py") for name in imports(path)}
    inner = {name for name in found if name.startswith(("ctxsim.query.", "ctxsim.indexer."))}
    assert {name for name in inner if not name.startswith(SHARED_WITH_THE_CLI)} == set()


def test_the_explorer_holds_no_analysis():
    found = {name for path in (ROOT / "explorer").rglob("*.py") for name in imports(path)}
    inner = {name for name in found if name.startswith(("ctxsim.query.", "ctxsim.indexer."))}
    allowed = ("ctxsim.query.pages", "ctxsim.query.imports", *SHARED_WITH_THE_CLI)
    public = {f"ctxsim.query.{name}" for name in query.__all__}
    assert {name for name in inner - public if not name.startswith(allowed)} == set()


@pytest.mark.slow
def test_the_check_of_a_gpu_runs_on_a_cpu_too(models):
    options = ["--device", "cpu", "--depth", "1", "--texts", "8", "--model", models["bert"], "--pairs", EXAMPLE]
    finished = subprocess.run(
        [sys.executable, "-m", "benchmarks.gpu", *options], cwd=ROOT, capture_output=True, text=True
    )
    assert finished.returncode == 0, finished.stderr
    assert finished.stdout.count("Largest difference") == 3
