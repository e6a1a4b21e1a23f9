"""Writing the files that a user asks for, and never over her work.

Each folder that is written to gets a hidden record of checksums, which tells an untouched file from any other.
"""

import hashlib
from collections.abc import Mapping
from pathlib import Path

import msgspec

from ctxsim.query.errors import InputError, some_of
from ctxsim.query.store.files import checksum, write_output

RECORD = ".ctxsim-written.json"
MOST_FILES_SHOWN = 10


def write_outputs(contents: Mapping[Path, bytes]) -> None:
    """Write all these files, or none if that would lose anything of the user's."""
    refuse_to_overwrite(*(path for path, content in contents.items() if not _holds(path, content)))
    checksums: dict[Path, dict[str, str]] = {}
    for path, content in contents.items():
        write_output(path, content)
        checksums.setdefault(path.parent, {})[path.name] = hashlib.sha256(content).hexdigest()
    for folder, written in checksums.items():
        write_output(folder / RECORD, msgspec.json.encode(_recorded(folder) | written))


def refuse_to_overwrite(*paths: Path) -> None:
    """Raise unless each is absent, or is just as ctxsim wrote it."""
    at_stake = [path for path in paths if path.is_file() and _recorded(path.parent).get(path.name) != checksum(path)]
    if at_stake:
        raise InputError(
            f"This would overwrite {some_of(at_stake, MOST_FILES_SHOWN)}, which may hold your work, so nothing was "
            f"written. Choose another place to write to, or move {'it' if len(at_stake) == 1 else 'them'} away."
        )


def _holds(path: Path, content: bytes) -> bool:
    return path.is_file() and path.read_bytes() == content


def _recorded(folder: Path) -> dict[str, str]:
    """The SHA-256 of each file as it was written, by name."""
    try:
        return msgspec.json.decode((folder / RECORD).read_bytes(), type=dict[str, str])
    except (OSError, msgspec.DecodeError):
        return {}
