import gc
import json
import logging
import os
import shutil
from pathlib import Path
from typing import NamedTuple

import pytest
import torch
from hypothesis import settings

from ctxsim.cli.main import run
from ctxsim.indexer import build
from ctxsim.indexer.building import encoding
from ctxsim.indexer.downloads import cache_folder
from ctxsim.indexer.encoders.loading import silence_libraries
from ctxsim.indexer.scoring import models as shared
from ctxsim.indexer.wordnet import sources
from ctxsim.query import Index
from ctxsim.query.store.schema import scratch_database
from tests.browser import browser  # noqa: F401
from tests.in_process import InProcess, NoProcess
from tests.made_up import MadeUpIndex
from tests.release import program_2
from tests.release.corrected import upgraded
from tests.support import EXAMPLE, FIXTURES, ONE_SLOT, needs_omw, write_speeches, write_table
from tests.tiny_models import ARCHITECTURES, save_model

settings.register_profile("seeded", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("seeded")
silence_libraries()
# The tests run side by side, one for each core.
os.environ["OMP_NUM_THREADS"] = "1"
torch.set_num_threads(1)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """The slow real models go first, so that the other core is busy while they run."""
    items.sort(key=lambda item: item.path.name not in ("test_published.py", "test_readme.py"))
    for item in items:
        if "browser" in item.fixturenames or needs_omw.mark in item.iter_markers():
            item.add_marker(pytest.mark.slow)
    gc.freeze()  # Or every collection walks all of torch and transformers.


@pytest.fixture(autouse=True)
def isolated(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("CTXSIM_INDEX", raising=False)
    logger = logging.getLogger("ctxsim")
    logger.handlers, logger.propagate = [], True
    logger.setLevel(logging.NOTSET)
    yield
    shared.models.close()


@pytest.fixture(scope="session")
def models(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    return {kind: save_model(kind, folder / kind) for kind in ARCHITECTURES}


@pytest.fixture
def runner(monkeypatch):
    monkeypatch.setattr(encoding, "start_runner", counting := InProcess())
    monkeypatch.setattr("ctxsim.indexer.scoring.models.EncodingProcess", lambda: NoProcess(counting))
    return counting


@pytest.fixture(scope="session")
def built(models, tmp_path_factory):
    """example_en and the one-slot `pairs`, under bert and gpt2, with senses. Tests that write use `index`."""
    folder = tmp_path_factory.mktemp("built")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(encoding, "start_runner", InProcess())
        files = [EXAMPLE, write_table(folder / "pairs.tsv", ONE_SLOT)]
        return build(files, index=folder / "index", models=[models["bert"], models["gpt2"]])


@pytest.fixture(scope="session")
def corpus(models, tmp_path_factory):
    """`speeches`, with bank and star under bert."""
    folder = tmp_path_factory.mktemp("corpus")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(encoding, "start_runner", InProcess())
        speeches = write_speeches(folder / "speeches")
        return build(speeches, words=["bank", "star"], index=folder / "index", models=models["bert"], senses=0)


@pytest.fixture
def index(built, tmp_path):
    """A copy of `built` at the default place."""
    return Index(shutil.copytree(built.path, tmp_path / "ctxsim-index"))


@pytest.fixture(scope="module")
def database():
    with scratch_database() as connection:
        yield connection


@pytest.fixture
def made_up(database, monkeypatch):
    """Called with uses, it becomes their index."""
    yield (index := MadeUpIndex(database, monkeypatch))
    index.clear()


@pytest.fixture
def write_large(tmp_path):
    def write(count):
        rows = [
            (f"The <b>star</b> rose {n} times over the road.", f"A <b>light</b> shone on {n}.", n % 7)
            for n in range(count)
        ]
        return write_table(tmp_path / "large.tsv", [ONE_SLOT[0], *rows])

    return write


@pytest.fixture
def large(write_large):
    return write_large(4000)


@pytest.fixture
def unpack_release(runner, monkeypatch, tmp_path):
    """Puts a release's files in the current folder, installs its sense space, and returns its answers."""
    usual_cache = cache_folder()
    # Each test has a cache of its own, but WordNet is taken from the usual one, so that it is parsed only once.
    monkeypatch.setattr(sources, "cache_folder", lambda: usual_cache)
    monkeypatch.setenv("CTXSIM_CACHE", str(tmp_path / "cache"))

    def unpack(archive, questions=()):
        shutil.unpack_archive(FIXTURES / archive)
        program_2.install_space()
        released = json.loads(Path("expected.json").read_text())
        return {part: upgraded(answers, questions) for part, answers in released.items()}

    return unpack


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def rows(self):
        assert self.status == 0, self.err
        return json.loads(self.out)


@pytest.fixture
def cli(capsys, runner):
    def call(*arguments):
        with pytest.raises(SystemExit) as ended:
            run(list(map(str, arguments)))
        return Outcome(ended.value.code, *capsys.readouterr())

    return call
