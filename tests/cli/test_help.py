"""What holds for every command: its help, and how it takes options."""

import inspect
import re
import subprocess
import sys

import pytest
import typer

from ctxsim.cli.main import app


def walk(command, path=()):
    yield path, command
    for name, child in getattr(command, "commands", {}).items():
        yield from walk(child, (*path, name))


def valued_options(command):
    return [option for option in command.params if option.param_type_name == "option" and not option.is_flag]


COMMANDS = dict(walk(typer.main.get_command(app)))
every_command = pytest.mark.parametrize("path", COMMANDS, ids=lambda path: " ".join(path) or "ctxsim")


@pytest.fixture
def help_of(cli, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    return lambda *path: re.sub(r"\x1b\[[0-9;]*m", "", cli(*path, "--help").out)


def panels(text):
    """The first word of each row, by its panel's title."""
    found = re.findall(r"^╭─ (.*?) ─+╮\n(.*?)^╰", text, re.MULTILINE | re.DOTALL)
    return {title: re.findall(r"^│ (?:\*  |   (?=--))?([a-z-]+)", rows, re.MULTILINE) for title, rows in found}


@every_command
def test_help_is_whole_at_80_columns(help_of, path):
    shown, command = help_of(*path), COMMANDS[path]
    *text, example = inspect.cleandoc(command.help).splitlines()
    assert example.startswith("Example: ctxsim ") and " ".join(path) in example
    assert {*text, example} <= {line.strip() for line in shown.splitlines()}
    assert "…" not in shown
    for name, child in getattr(command, "commands", {}).items():
        purpose = child.help.split("\n\n")[0]
        assert purpose.endswith(".") and re.search(rf"^│ {name} +{re.escape(purpose)} +│$", shown, re.MULTILINE)


def test_commands_are_grouped_by_job(help_of):
    jobs = panels(help_of())
    assert list(jobs)[:2] == ["Options", "Start here"] and "Commands" not in jobs
    assert {"compare", "export", "evaluate", "score"} <= set(jobs["How alike are two uses?"])
    assert {"senses", "tag", "label"} <= set(jobs["Which sense does a use have?"])


def test_rare_options_come_last(help_of):
    groups = panels(help_of("index", "build"))
    assert list(groups) == ["Arguments", "Options", "For a corpus", "Rarely needed"]
    assert "--system" in groups["Options"] and "--token-budget" in groups["Rarely needed"]


def test_only_help_loads_what_draws_it(built):
    script = f"""
import sys
from ctxsim.cli.main import app
app(["index", "info", "--index", {str(built.path)!r}], standalone_mode=False)
assert not [name for name in sys.modules if name.startswith("rich")]
"""
    finished = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert finished.returncode == 0, finished.stderr


@every_command
def test_an_option_that_takes_one_value_refuses_a_second(cli, path):
    for option in valued_options(COMMANDS[path]):
        if not option.multiple:
            flag = option.opts[0]
            outcome = cli(*path, flag, "2", f"{flag}=3")
            assert (outcome.status, outcome.out) == (1, "")
            assert f"{flag} is given 2 times, and takes one value" in outcome.err


def test_lists_and_flags_may_be_repeated_and_a_value_may_look_like_an_option(cli, index):
    rows = cli(
        "layers", "--average", "--average", "--metric", "pearson", "--metric", "spearman", "--format", "json"
    ).rows
    assert {row["metric"] for row in rows} == {"pearson", "spearman"}
    assert "No data set named '--dataset'" in cli("vote", "--dataset", "--dataset").err
