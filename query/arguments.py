"""The forms that the Python API accepts."""

import os
import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from numbers import Integral
from pathlib import Path
from typing import Any

from ctxsim.query.errors import InputError

PathName = str | os.PathLike[str]
# A lone string is one name, never a list of letters.
Names = PathName | Iterable[PathName]
Row = dict[str, Any]
# Called with a name, the work done and the work in all.
Progress = Callable[[str, float, float], None]
# As a label, it takes back the one that was given.
NO_LABEL = "-"
INVISIBLE = re.compile("[\u00ad\u200b\u2060\ufeff]")
# A synset by its name, such as bank.n.01.
SYNSET = re.compile(r"\S+\.[nvasr]\.[0-9]+")

MOST_SENSES = 100


def tidied(label: str) -> str:
    return " ".join(INVISIBLE.sub("", unicodedata.normalize("NFC", label)).split())


def is_path(given: Any) -> bool:
    return isinstance(given, str | os.PathLike)


def names(given: Names | None) -> list[str]:
    if given is None:
        return []
    listed = several(given)
    if strays := [name for name in listed if not is_path(name)]:
        raise InputError(f"Give a name or a path, or a list of them, and not {type(strays[0]).__name__}.")
    return [os.fspath(name) for name in listed]


def several(given: Any) -> list[Any]:
    """A repeatable option may be given one value, or a list."""
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str | bytes) else [given]


def whole_number(name: str, given: Any, least: int = 0) -> int:
    if isinstance(given, bool) or not isinstance(given, Integral) or given < least:
        raise InputError(f"{name} is {given!r}. Give a whole number, from {least}.")
    return int(given)


def paths(given: Names | None) -> list[Path]:
    return [Path(name).expanduser() for name in names(given)]


def parse_where(given: list[str] | None) -> dict[str, list[str]]:
    """The values of each column, from conditions as --where takes them."""
    conditions: dict[str, list[str]] = {}
    for condition in given or ():
        column, sign, value = condition.partition("=")
        if not sign:
            raise InputError(
                f"'{condition}' names no column. Give COLUMN=VALUE, such as party=Whig or year=1900..1950."
            )
        conditions.setdefault(column.strip(), []).append(value)
    return conditions


def layer_ranges(layers: Sequence[int]) -> str:
    """As --layers takes them: 0,9-12."""
    firsts = [layer for layer in layers if layer - 1 not in layers]
    lasts = [layer for layer in layers if layer + 1 not in layers]
    return ",".join(
        str(first) if first == last else f"{first}-{last}" for first, last in zip(firsts, lasts, strict=True)
    )


def check_senses(k: int | None) -> None:
    if k is not None and not (isinstance(k, Integral) and 0 <= k <= MOST_SENSES):
        raise InputError(f"--senses is {k}. Give a number from 0 to {MOST_SENSES}.")
