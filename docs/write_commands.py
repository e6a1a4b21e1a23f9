"""Writes commands.md from the command line's own help. Run `python docs/write_commands.py` after changing that."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from enum import Enum
from pathlib import Path
from typing import Any, NamedTuple

from typer.core import TyperArgument, TyperGroup, TyperOption
from typer.main import get_command

from ctxsim.cli.main import app

PAGE = Path(__file__).with_name("commands.md")
FEWEST_COMMANDS_TO_SHARE = 3
INTRODUCTION = """\
<!-- Do not edit. Change the help in cli/, and run: python docs/write_commands.py -->

# Commands

This page has what `--help` prints for each command. The [shared options](#shared-options) are explained at the end."""


class Parameter(NamedTuple):
    """An option or an argument. `usage` has its `name` and what follows that."""

    name: str
    usage: str
    meaning: str


def escaped(text: str) -> str:
    """On one line. Outside backticks, Markdown would take <b> for bold type."""
    pieces = re.split(r"(`[^`]*`)", " ".join(text.split()))
    return "".join(piece if piece.startswith("`") else re.sub(r"[<*]", r"\\\g<0>", piece) for piece in pieces)


def default_of(option: TyperOption) -> str:
    if isinstance(option.show_default, str):
        return option.show_default
    if option.is_flag or option.default is None or not option.show_default:
        return ""
    return str(option.default.value if isinstance(option.default, Enum) else option.default)


def described(parameter: TyperArgument | TyperOption) -> Parameter:
    sentences = [parameter.help or ""]
    if isinstance(parameter, TyperArgument):
        name = usage = (parameter.metavar or parameter.opts[0]).upper()
        if not parameter.required:
            sentences.append("Optional.")
    else:
        name = parameter.opts[0]
        value = "" if parameter.is_flag else parameter.metavar or name.rpartition("-")[2].upper()
        usage = f"{'/'.join([*parameter.opts, *parameter.secondary_opts])} {value}".strip()
        defaults = [f"`${parameter.envvar}`" if parameter.envvar else "", default_of(parameter)]
        if any(defaults):
            sentences.append(f"Default: {', else '.join(filter(None, defaults))}.")
        if parameter.required:
            sentences.append("Required.")
    return Parameter(name, usage, escaped(" ".join(sentences)))


def parameters_of(command: Any) -> list[Parameter]:
    return [described(parameter) for parameter in command.params if not parameter.hidden]


def commands_in(group: TyperGroup, prefix: str = "ctxsim", job: str = "") -> Iterator[tuple[str, str, Any]]:
    """Each after the job that `ctxsim --help` lists it under, and its whole name."""
    command: Any
    for name, command in group.commands.items():
        if isinstance(command, TyperGroup):
            yield from commands_in(command, f"{prefix} {name}", job or command.rich_help_panel or "")
        elif not command.hidden:
            yield job or command.rich_help_panel, f"{prefix} {name}", command


def shared_options(commands: Iterable[Any]) -> list[Parameter]:
    """Of an option that has several meanings, only the commonest, so that its name alone leaves no doubt."""
    counts = Counter(parameter for command in commands for parameter in parameters_of(command))
    shared: dict[str, Parameter] = {}
    for parameter, count in counts.most_common():
        if parameter.name.startswith("--") and count >= FEWEST_COMMANDS_TO_SHARE:
            shared.setdefault(parameter.name, parameter)
    return sorted(shared.values())


def listed(parameters: Iterable[Parameter]) -> str:
    return "\n".join(f"- `{parameter.usage}`: {parameter.meaning}" for parameter in parameters)


def blocks_of(command: Any, shared: list[Parameter]) -> Iterator[str]:
    purpose, _, example = command.help.partition("Example: ")
    yield escaped(purpose)
    if example:
        yield f"```console\n{' '.join(example.split())}\n```"  # tests/test_docs.py would run a block of sh.
    parameters = parameters_of(command)
    yield listed(parameter for parameter in parameters if parameter not in shared)
    if names := [f"`{parameter.name}`" for parameter in parameters if parameter in shared]:
        yield f"[Shared](#shared-options): {', '.join(names)}."


def page() -> str:
    root = get_command(app)
    assert isinstance(root, TyperGroup)
    commands = list(commands_in(root))
    shared = shared_options(command for _, _, command in commands)
    blocks = [INTRODUCTION, "## ctxsim", *blocks_of(root, shared)]
    for job in dict.fromkeys(job for job, _, _ in commands):
        blocks.append(f"## {job}")
        for its_job, name, command in commands:
            if its_job == job:
                blocks += [f"### {name}", *blocks_of(command, shared)]
    blocks += ["## Shared options", listed(shared)]
    return "\n\n".join(filter(None, blocks)) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
