"""The targets that take hours are not run, so what they call is checked here."""

import re

from ctxsim.indexer.public_data import SOURCES
from tests.support import ROOT

MAKEFILE = (ROOT / "Makefile").read_text()


def test_each_module_that_it_runs_exists():
    modules = re.findall(r"\)/python -m (\S+)", MAKEFILE)
    assert len(modules) > 1
    assert [name for name in modules if not (ROOT / f"{name.replace('.', '/')}.py").is_file()] == []


def test_each_data_set_that_it_fetches_is_offered():
    assert set() < set(re.findall(r"ctxsim data fetch (\S+)", MAKEFILE)) <= SOURCES.keys()
