"""Runs each page's sql and python blocks, and the ctxsim commands in its sh blocks.

Tiny models stand in for the real ones, in folders of the same names, and the bundled example for CoSimLex.
"""

import re
import shlex
import shutil
import zipfile
from pathlib import Path

import openpyxl
import pytest

from ctxsim.indexer import build, fit_space
from ctxsim.indexer.spaces import library
from ctxsim.query import Index
from ctxsim.query.similarity.systems.recipes import models_of
from ctxsim.query.similarity.systems.registry import load_system
from tests.indexer.test_spaces import write_semcor
from tests.support import EXAMPLE, ROOT, example_rows, write_speeches, write_table
from tests.tiny_models import save_model

# tests/test_readme.py runs the README's examples, with real models.
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(sh|sql|python|csv|toml) ?(\S*)\n(.*?)^```", re.MULTILINE | re.DOTALL)


@pytest.fixture(scope="module")
def twelve_layers(tmp_path_factory):
    return save_model("bert", tmp_path_factory.mktemp("deep"), num_hidden_layers=12)


def write_addresses():
    """Model-written stand-ins, under some of the real files' names."""
    shutil.copytree(ROOT / "examples", "examples")
    with zipfile.ZipFile("sotu.zip", "w") as archive:
        for number, row in enumerate(Path("examples/sotu_speakers.csv").read_text().splitlines()[1::5]):
            interest = f"Our interest is {number}. It pays {number} in interest."
            archive.writestr(row.partition(",")[0], f"We train {number} men. A train left {number} times. {interest}")


def fill_in(path):
    """As the reader would."""
    book = openpyxl.load_workbook(path)
    header, *rows = book.active.iter_rows()
    for number, row in enumerate(rows):
        row[[cell.value for cell in header].index("label")].value = ["money", "advantage"][number % 2]
    book.save(path)


@pytest.mark.parametrize(
    "page", [page for page in PAGES[1:] if BLOCK.search(page.read_text())], ids=lambda page: page.name
)
def test_the_examples_run(page, cli, twelve_layers, monkeypatch):
    for name in models_of(load_system("best").recipe("en")):
        shutil.copytree(twelve_layers, name)
    if "--to-check" in page.read_text():  # Checking WordNet's senses takes a model that can tag them.
        monkeypatch.setattr(library, "cache_folder", Path.cwd)
        fit_space("google-bert/bert-base-uncased", semcor=write_semcor(Path("semcor")), index="work")
    practice = write_table(Path("data_en.tsv"), example_rows()[:11])
    build([shutil.copy(EXAMPLE, "cosimlex_en.csv"), practice], systems="auxbert")
    for speech in write_speeches("speeches").iterdir():
        speech.write_text(speech.read_text().replace("bank", "power").replace("star", "state"))
    write_addresses()
    names = {}
    for language, file, code in BLOCK.findall(page.read_text()):
        if file:
            Path(file).write_text(code)
        elif language == "sql":
            assert Index().sql(code).fetchall(), code
        elif language == "python":
            exec(code, names)
        for line in re.findall(r"^ctxsim .*", code, re.MULTILINE) if language == "sh" else ():
            outcome = cli(*shlex.split(line, comments=True)[1:])
            assert outcome.status == 0, f"{line}\n{outcome.err}"
            if line.startswith("ctxsim concordance") and "--out" in line:
                fill_in(outcome.out.strip())


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists()
        assert not anchor or anchor in anchors(target)
