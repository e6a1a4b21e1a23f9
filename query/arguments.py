"""The forms that the Python API accepts."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

PathName = str | os.PathLike[str]
# A lone string is one name, never a list of letters.
Names = PathName | Iterable[PathName]
Row = dict[str, Any]


def names(given: Names | None) -> list[str]:
    several = [given] if isinstance(given, str | os.PathLike) else given or ()
    return [os.fspath(name) for name in several]


def paths(given: Names | None) -> list[Path]:
    return [Path(name).expanduser() for name in names(given)]
