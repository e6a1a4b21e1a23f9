"""Errors a user can act on. Each message names the cause and the fix."""

import difflib
import logging
from collections.abc import Iterable, Sequence

log = logging.getLogger(__name__)

# The level of a note that is no warning, but that a log file should have too.
NOTICE = logging.INFO + 5
MOST_PROBLEMS_SHOWN = 500
MOST_NAMES_SHOWN = 60


class CtxsimError(Exception):
    """Base of every error that ctxsim raises on purpose."""


class InputError(CtxsimError):
    """A file, name or option cannot be used as given."""


class WorkAtStake(InputError):
    """What was asked would delete the user's labels or measures, and she has not said that it may."""


class StorageError(CtxsimError):
    """The index is missing, busy, damaged, unwritable or from a newer version."""


class ModelError(CtxsimError):
    """A model or WordNet cannot be loaded or run."""


def unknown(kind: str, name: str, known: Iterable[str], fix: str = "") -> InputError:
    """The error for a name that is not among `known`, with the nearest match."""
    names = sorted(known)
    close = [other for other in names if other.endswith("/" + name)] or difflib.get_close_matches(name, names, n=1)
    parts = [f"No {kind} named '{name}'."]
    if close:
        parts.append(f"Did you mean '{close[0]}'?")
    parts.append(f"Available: {some_of(names, MOST_NAMES_SHOWN) or 'none'}.")
    return InputError(" ".join([*parts, fix]).strip())


def is_held_name(name: object) -> bool:
    """A table that was passed in Python has a name such as <the pairs> in place of a path."""
    return str(name).startswith("<") and str(name).endswith(">")


def row_location(name: object, line: int) -> str:
    """For a message. In a table that was passed in Python, a line is a row's position, from 1."""
    return f"{name}, row {line} (position {line - 1})" if is_held_name(name) else f"{name}, line {line}"


def bad_rows(problems: Sequence[str]) -> InputError:
    """One error for all bad rows, so that a file is mended in one go."""
    shown = list(problems[:MOST_PROBLEMS_SHOWN])
    if len(problems) > len(shown):
        shown.append(f"... and {len(problems) - len(shown)} more")
    count = "this row" if len(problems) == 1 else f"these {len(problems)} rows"
    return InputError("\n  ".join([f"Mend {count} and run the command again:", *shown]))


def warn_of_skipped(reasons: Sequence[str | None]) -> None:
    """Given what stops each part of some work, or None: warn of the parts left out, and fail if that is all of them."""
    causes = list(dict.fromkeys(filter(None, reasons)))
    if causes and all(reasons):
        raise InputError("\n".join(causes))
    for cause in causes:
        log.warning("Left out: %s", cause)


def some_of(things: Sequence[object], most: int) -> str:
    """The first few, for a message."""
    return ", ".join([*map(str, things[:most]), *(["..."] if len(things) > most else [])])


def is_interrupt(error: BaseException | None) -> bool:
    """DuckDB turns Ctrl-C into an error of its own."""
    return isinstance(error, RuntimeError) and str(error) == "Query interrupted"


def first_line(error: BaseException) -> str:
    """A library's error, short enough to quote."""
    lines = str(error).strip().splitlines()
    return lines[0] if lines else type(error).__name__
