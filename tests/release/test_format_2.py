"""An index in format 2, with pairs, a corpus, a sense space, and a user's table and measure."""

import json
import shutil
from pathlib import Path

import pytest

from ctxsim.indexer import build
from ctxsim.query import Index
from tests.release.corrected import assert_rest_holds, upgraded
from tests.support import FIXTURES

pytestmark = pytest.mark.usefixtures("without_peers")


@pytest.mark.parametrize("rewritten", [False, True])
def test_it_opens_whole_with_no_model(rewritten, runner):
    shutil.unpack_archive(FIXTURES / "format-2.zip", "old")
    old = Index("old")
    if rewritten:
        build(index="old").score()
    old.change("speeches", by="year", splits=1900)
    assert (old.verify(), runner.loaded) == ([], [])
    for query, released in upgraded(json.loads(Path("old/expected.json").read_text())).items():
        assert released, query
        assert_rest_holds({query: old.sql(query).to_dicts()}, {query: released}, 1e-4, sampled=(), unrepeated=["bank"])
