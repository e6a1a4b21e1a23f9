"""docs/commands.md is up to date, and has all that --help offers."""

import re
import runpy

import pytest

from tests.support import ROOT

PAGE = (ROOT / "docs" / "commands.md").read_text(encoding="utf-8")
SECTIONS = dict(re.findall(r"^#+ ([^\n]*)\n(.*?)(?=^#|\Z)", PAGE, re.MULTILINE | re.DOTALL))
EXPLAINED = re.compile(r"^- `(--[\w-]+)[^`]*`: \S", re.MULTILINE)


@pytest.fixture
def helps(cli, monkeypatch):
    """Each command's --help, by its whole name. They are found as a user finds them, and not as the generator does."""
    monkeypatch.setenv("COLUMNS", "200")
    found, waiting = {}, ["ctxsim"]
    while waiting:
        name = waiting.pop()
        text = re.sub(r"\x1b\[[0-9;]*m", "", cli(*name.split()[1:], "--help").out)
        commands = re.findall(r"^│ ([a-z][a-z-]*) ", text, re.MULTILINE) if "COMMAND [ARGS]" in text else []
        waiting += [f"{name} {command}" for command in commands]
        if name == "ctxsim" or not commands:
            found[name] = text
    assert {"ctxsim change", "ctxsim index build"} <= set(found)
    return found


def test_the_page_is_up_to_date():
    is_current = runpy.run_path(str(ROOT / "docs" / "write_commands.py"))["page"]() == PAGE
    assert is_current, "docs/commands.md is out of date. Run: python docs/write_commands.py"


def test_every_command_has_a_section_with_its_example(helps):
    assert {heading for heading in SECTIONS if heading.startswith("ctxsim")} == set(helps)
    for name, text in helps.items():
        assert re.search(r"Example: (.*\S)", text)[1] in SECTIONS[name]


def test_every_option_is_explained_under_its_command_or_named_there_as_shared(helps):
    shared = set(EXPLAINED.findall(SECTIONS["Shared options"]))
    for name, text in helps.items():
        offered = set(re.findall(r"^│ [* ]{0,3}(--[\w-]+)", text, re.MULTILINE))
        named = set(re.findall(r"--[\w-]+", SECTIONS[name].partition("[Shared]")[2]))
        assert named <= shared, name
        assert {*EXPLAINED.findall(SECTIONS[name]), *named, "--help"} == offered, name
