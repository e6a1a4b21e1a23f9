"""Which version of a built-in system a name means. Tiny models in folders stand in for the real ones."""

import json
import shutil
from pathlib import Path

import pytest

from ctxsim.indexer import build
from ctxsim.query import Index
from ctxsim.query.store.files import digest
from ctxsim.query.store.manifest import Manifest
from ctxsim.query.store.manifest_file import from_json
from ctxsim.query.systems.recipes import models_of
from ctxsim.query.systems.registry import load_system, with_systems
from tests.support import FIXTURES, ONE_SLOT, write_table
from tests.tiny_models import save_model

ENGLISH = ("google-bert/bert-base-uncased", "sentence-transformers/all-mpnet-base-v2")


def released_index_with_best():
    shutil.unpack_archive(FIXTURES / "format-1.zip", "ctxsim-index")
    file = Path("ctxsim-index/manifest.json")
    stored = json.loads(file.read_text())
    header = {key: stored.pop(key) for key in ("application", "format_version", "checksum")}
    stored["systems"]["best"] = {"recipe": None, "dev": [], "allow_missing": False}
    file.write_text(json.dumps(header | {"checksum": digest(stored)} | stored))
    return Index()


def test_a_released_index_keeps_its_best_until_a_newer_one_is_asked_for(runner, caplog):
    index = released_index_with_best()
    folders = [
        save_model("bert", Path(name).name, seed, num_hidden_layers=12)
        for seed, name in enumerate(models_of(load_system("best-1").recipe("en")))
    ]
    build(write_table(Path("new.tsv"), ONE_SLOT), models=folders, layers=range(5, 13), systems="best")
    first = index.predict("best-1", "new").sims
    assert index.predict("best", "new").sims == pytest.approx(first)
    assert index.export("out", system="best", datasets="new")[0]["version"] == "best-1"

    index.score(systems="best-2")
    assert "best now means best-2" in caplog.text
    assert index.predict("best", "new").sims != pytest.approx(first)
    assert index.export("out", system="best", datasets="new")[0]["version"] == "best-2"
    notes = dict(index.sql("SELECT system, note FROM system_scores WHERE dataset = 'new'").fetchall())
    assert [notes[name].split(";")[0] for name in ("best", "best-1")] == ["version best-2", "version best-1"]
    assert "ran without the sense space of bert-base-uncased" in notes["best"]


@pytest.mark.parametrize(
    ("change", "best"),
    [
        (lambda stored: None, "best-3"),
        (lambda stored: stored["systems"].update({"best-2": {"recipe": None}}), "best-2"),
        (lambda stored: stored["versions"].update({"best": "best-1"}), "best-1"),
        (lambda stored: stored["models"].update(dict.fromkeys(ENGLISH, stored["models"]["letters"])), "best-2"),
    ],
)
def test_the_second_release_had_its_best_wherever_it_had_the_models(change, best):
    shutil.unpack_archive(FIXTURES / "release-2.zip")
    stored = json.loads(Path("old/manifest.json").read_text())
    header = {key: stored.pop(key) for key in ("application", "format_version", "checksum")}
    change(stored)
    manifest = from_json(json.dumps(header | {"checksum": digest(stored)} | stored), Path())
    assert load_system("best", manifest).version == best


@pytest.mark.parametrize(
    ("pinned", "asked", "best", "learned"),
    [
        ({}, ["best"], "best-3", "learned-3"),
        ({}, ["best-2"], "best-3", "learned-3"),
        ({"best": "best-2"}, ["best", "best-1"], "best-2", "learned-3"),
        ({"best": "best-2", "learned": "learned-2"}, ["best-3"], "best-3", "learned-2"),
        ({"best": "best-1", "learned": "learned-1"}, ["best", "learned"], "best-1", "learned-1"),
        ({"best": "best-1", "learned": "learned-1"}, ["learned-2"], "best-1", "learned-2"),
    ],
)
def test_what_the_plain_names_mean(pinned, asked, best, learned):
    manifest, _ = with_systems(Manifest(versions=pinned), asked, allow_missing=False)
    assert [load_system(name, manifest).version for name in ("best", "learned")] == [best, learned]
    Path("mine.toml").write_text("[en]\nterms_of = 'best'")
    assert load_system("mine.toml", manifest).recipe("en").terms == load_system(best).recipe("en").terms
