"""What the first release offered still works, and gives the released results."""

import json
import shutil
from pathlib import Path

import pytest

from ctxsim.indexer import build
from ctxsim.query import Index
from tests.release import program
from tests.release.corrected import assert_holds

HERE = Path(__file__).parent
EXPECTED = json.loads((HERE / "expected.json").read_text())


@pytest.mark.parametrize("rewritten", [False, True])
def test_the_programs_questions_get_the_released_answers(rewritten):
    shutil.unpack_archive(program.FIXTURE, "old")
    if rewritten:
        build(index="old")
    assert_holds(program.ask("old"), EXPECTED["ask"], 1e-5)


def test_the_programs_changes_have_the_released_effects(runner):
    shutil.unpack_archive(program.FIXTURE, "old")
    Path("learned1.toml").write_text(program.LEARNED)
    Path("vote.toml").write_text(program.VOTE)
    # Vectors are stored in float16, so another processor's last digits can show.
    assert_holds(program.change("old"), EXPECTED["change"], 2e-3)
    assert Index("old").verify() == []
