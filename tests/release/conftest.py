import json
import shutil
from pathlib import Path

import pytest

from ctxsim.indexer.fetching.cache import cache_folder
from ctxsim.indexer.lexicon import sources
from tests.release import program_2
from tests.support import FIXTURES


@pytest.fixture
def unpack_release(runner, monkeypatch, tmp_path):
    """Puts a release's files in the current folder, installs its sense space, and returns its answers."""
    usual_cache = cache_folder()
    # Each test has a cache of its own, but WordNet is taken from the usual one, so that it is parsed only once.
    monkeypatch.setattr(sources, "cache_folder", lambda: usual_cache)
    monkeypatch.setenv("CTXSIM_CACHE", str(tmp_path / "cache"))

    def unpack(archive):
        shutil.unpack_archive(FIXTURES / archive)
        program_2.install_space()
        return json.loads(Path("expected.json").read_text())

    return unpack
