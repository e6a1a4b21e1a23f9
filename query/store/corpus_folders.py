"""The files in a corpus's folder."""

import os
from pathlib import Path

HIDDEN = (".", "~$", "__MACOSX")


def visible_files(folder: Path) -> list[Path]:
    """At any depth and through links, but for hidden ones and those of an index."""
    files, seen = [], set()
    for parent, folders, names in os.walk(folder, onerror=_raise, followlinks=True):
        real = os.path.realpath(parent)
        if real in seen or ".ctxsim-lock" in names:
            folders.clear()
            continue
        seen.add(real)
        # Links come last, so that a folder which has one keeps its own name.
        shown = (name for name in folders if not name.startswith(HIDDEN))
        folders[:] = sorted(shown, key=lambda name: (Path(parent, name).is_symlink(), name))
        files += [Path(parent, name) for name in names if not name.startswith(HIDDEN)]
    return sorted(file for file in files if file.is_file())


def _raise(error: OSError) -> None:
    raise error
