"""A lock on the index's folder, which readers share and a change in place needs alone.

DuckDB's own lock will not do: a process loses it as soon as it closes any one of its connections to the file.
"""

import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

if sys.platform != "win32":
    import fcntl


def _lock(folder: Path, held: ExitStack, is_alone: bool) -> bool:
    """False on Windows, and on a file system that has no such locks."""
    if sys.platform != "win32":
        with suppress(OSError):
            held.callback(os.close, descriptor := os.open(folder, os.O_RDONLY))
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB if is_alone else fcntl.LOCK_SH)
            return True
    return False


def wait_as_reader(folder: Path) -> ExitStack:
    """Closing the result lets go."""
    held = ExitStack()
    _lock(folder, held, is_alone=False)
    return held


@contextmanager
def without_readers(folder: Path) -> Iterator[bool]:
    """Yields whether there are none. New ones then wait for the block to end."""
    with ExitStack() as held:
        yield _lock(folder, held, is_alone=True)
