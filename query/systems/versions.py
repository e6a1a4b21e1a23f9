"""Built-in systems with versions. `best` is the newest of best-1, best-2 and so on, unless an index has pinned it."""

import functools
import re
from collections.abc import Mapping
from importlib.resources import files

VERSIONED = re.compile(r"(.+)-([0-9]+)")


@functools.cache
def recipe_files() -> dict[str, str]:
    found = sorted((file for file in files(__package__).iterdir() if file.name.endswith(".toml")), key=str)
    return {file.name.removesuffix(".toml"): file.read_text(encoding="utf-8") for file in found}


def plain_name(name: str) -> str:
    """best for best-1. Any other name is its own."""
    versioned = VERSIONED.fullmatch(name) if name in recipe_files() else None
    return versioned[1] if versioned else name


def number_of(version: str) -> int:
    return int(version.rpartition("-")[2])


def plain_names() -> list[str]:
    return list(dict.fromkeys(map(plain_name, recipe_files())))


def built_in_names() -> list[str]:
    return sorted({*recipe_files(), *plain_names()})


def version_of(name: str, pinned: Mapping[str, str]) -> str:
    """The file that a built-in system's name means."""
    if name in recipe_files():
        return name
    return pinned.get(name) or max((one for one in recipe_files() if plain_name(one) == name), key=number_of)
