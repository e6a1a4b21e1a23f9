"""Model-written uses of bank in two senses, which even a tiny random model tells apart."""

import csv
import io
import shutil
from pathlib import Path

import pytest

from ctxsim.indexer import build, fit_space
from ctxsim.indexer.building import encoding
from ctxsim.indexer.spaces import library
from ctxsim.query import Index
from tests.in_process import InProcess
from tests.indexer.test_spaces import write_semcor
from tests.tiny_models import save_model

SENTENCES = {"river": "We sat on the bank of river {}.", "money": "My bank lent me sum {}."}


def write_banks(folder="banks", years=range(1800, 2000, 10)):
    """Each file has four uses of bank: three by a river before 1900, and one from then on."""
    Path(folder).mkdir(exist_ok=True)
    for year in years:
        senses = ["river"] * 3 + ["money"] if year < 1900 else ["money"] * 3 + ["river"]
        sentences = [SENTENCES[sense].format(f"{year // 10 % 100}{n}") for n, sense in enumerate(senses)]
        Path(folder, f"{year}.txt").write_text(" ".join([*sentences, f"A star rose {year} times."]))
    return Path(folder)


def truth(row):
    return "river" if "river" in row["right"] else "money"


def filled(rows):
    return [row | {"label": truth(row)} for row in rows]


def csv_rows(text):
    return list(csv.DictReader(io.StringIO(text.removeprefix("\ufeff"))))


def save(rows, name="sheet.csv", encoding="utf-8", **dialect):
    with Path(name).open("w", encoding=encoding, newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]), **dialect)
        writer.writeheader()
        writer.writerows(rows)
    return name


def given(index, dataset="banks"):
    return {row["key"]: row["label"] for row in index.concordance(dataset) if row["label"]}


@pytest.fixture(scope="session")
def built_banks(tmp_path_factory):
    """A folder with a model, its sense space, and an index of the corpus."""
    folder = tmp_path_factory.mktemp("banks")
    model = save_model("bert", folder / "model", seed=7)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(library, "cache_folder", lambda: folder)
        patch.setattr(encoding, "start_runner", InProcess())
        fit_space(model, semcor=write_semcor(folder / "semcor"), index=folder / "work", out=folder / "space.npz")
        build(write_banks(folder / "banks"), words=["bank", "star"], index=folder / "index", models=model)
    return folder


@pytest.fixture
def model(built_banks, monkeypatch):
    monkeypatch.setattr(library, "cache_folder", lambda: built_banks)
    return built_banks / "model"


@pytest.fixture
def banks(built_banks, model, runner):
    """At the default place."""
    return Index(shutil.copytree(built_banks / "index", "ctxsim-index"))
