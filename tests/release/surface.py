"""The commands, flags and signatures on offer. Each `surface*.json` holds those of a release."""

import inspect
import json

import typer

from ctxsim import explorer, indexer, query
from ctxsim.cli.main import app


def flags(command, path="ctxsim"):
    found = {path: {name: bool(option.multiple) for option in command.params for name in option.opts}}
    for name, child in getattr(command, "commands", {}).items():
        found |= flags(child, f"{path} {name}")
    return found


def parameters(function):
    """Each one's default, and its position if it can be given by position."""
    return {
        name: [None if one.kind is one.KEYWORD_ONLY else position, repr(one.default)]
        for position, (name, one) in enumerate(inspect.signature(function).parameters.items())
    }


def surface():
    functions = {name: getattr(package, name) for package in (indexer, explorer) for name in package.__all__}
    for owner in (query.Index, functions.pop("LoadedScorer"), functions.pop("Explorer")):
        methods = inspect.getmembers(owner, inspect.isfunction)
        functions |= {f"{owner.__name__}.{name}": method for name, method in methods if name[0] != "_"}
    functions["Index.__init__"] = query.Index.__init__
    return flags(typer.main.get_command(app)) | {name: parameters(function) for name, function in functions.items()}


if __name__ == "__main__":
    print("{" + ",\n".join(f"{json.dumps(key)}: {json.dumps(value)}" for key, value in surface().items()) + "}")
