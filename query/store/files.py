"""Writes that either happen whole or not at all, and checksums."""

import hashlib
import json
import os
import shutil
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ctxsim.query.errors import InputError, StorageError

SCRATCH_PREFIX = ".partial-"
SEAL = "seal.json"
MOST_WITHOUT_THREADS = 2

# The files whose checksum this process has confirmed, as they were then.
_confirmed: set[tuple[object, ...]] = set()


def digest(*parts: Any) -> str:
    """A short name for some content, safe as a file name."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:20]


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def delete(path: Path) -> None:
    """Remove a file or folder. A folder is renamed first, so that a kill never leaves half of it under its name."""
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path.rename(scratch_beside(path)))
    else:
        path.unlink(missing_ok=True)


def scratch_beside(path: Path) -> Path:
    return path.with_name(SCRATCH_PREFIX + uuid.uuid4().hex)


def _flush(path: Path) -> None:
    with path.open("rb+") as file:
        os.fsync(file.fileno())


@contextmanager
def atomic_file(path: Path) -> Iterator[Path]:
    """Yield a scratch path, which replaces `path` if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = scratch_beside(path)
    try:
        yield scratch
        _flush(scratch)
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def write_output(path: Path, content: bytes) -> None:
    """Write a file that a user asked for."""
    try:
        with atomic_file(path) as scratch:
            scratch.write_bytes(content)
    except OSError as error:
        raise InputError(
            f"Cannot write {path}: {error.strerror}. Check the path and the disk, or choose another."
        ) from error


@contextmanager
def sealed_folder(path: Path) -> Iterator[Path]:
    """Yield a scratch folder, which becomes the immutable `path`, with its files' sizes and checksums."""
    scratch = scratch_beside(path)
    scratch.mkdir(parents=True)
    try:
        yield scratch
        seal = {file.name: {"bytes": file.stat().st_size, "sha256": checksum(file)} for file in scratch.iterdir()}
        (scratch / SEAL).write_text(json.dumps(seal, indent=1, sort_keys=True))
        for file in scratch.iterdir():
            _flush(file)
        delete(path)
        scratch.rename(path)
    finally:
        delete(scratch)


def _has_checksum(path: Path, sha256: str, afresh: bool) -> bool:
    status = path.stat()
    state = path, sha256, status.st_ino, status.st_mtime_ns, status.st_ctime_ns
    if afresh or state not in _confirmed:
        if checksum(path) != sha256:
            return False
        _confirmed.add(state)
    return True


def damage(folder: Path, thorough: bool, afresh: bool = False) -> str | None:
    """What is wrong with a sealed folder, if anything.

    Without `thorough` only sizes are compared. With it a file is hashed once in a process, unless `afresh`.
    """
    try:
        seal = json.loads((folder / SEAL).read_text())
        if unsealed := {file.name for file in folder.glob("[!.]*")} - {SEAL, *seal}:
            return f"{min(unsealed)} is not in its {SEAL}"
        for name, recorded in seal.items():
            if (folder / name).stat().st_size != recorded["bytes"]:
                return f"{name} has the wrong size"
        if thorough:
            matches = map_in_threads(
                lambda name: _has_checksum(folder / name, seal[name]["sha256"], afresh), list(seal)
            )
            if not all(matches):
                return f"{list(seal)[matches.index(False)]} does not match its checksum"
    except FileNotFoundError as error:
        return f"{Path(error.filename).name} is missing"
    except (ValueError, KeyError, TypeError, AttributeError):
        return f"{SEAL} is unreadable"
    return None


def may_have_changed(folder: Path) -> bool:
    """Whether any file of a sealed folder is newer than its seal, which is written last."""
    try:
        sealed = (folder / SEAL).stat().st_mtime_ns
        return any(file.stat().st_mtime_ns > sealed for file in folder.iterdir())
    except FileNotFoundError:
        return True


def map_in_threads(work: Callable[[Any], Any], inputs: list[Any]) -> list[Any]:
    """For hashing, which lets other threads run."""
    if len(inputs) <= MOST_WITHOUT_THREADS:
        return list(map(work, inputs))
    with ThreadPoolExecutor() as threads:
        return list(threads.map(work, inputs))


def damaged(path: Path, problem: str) -> StorageError:
    return StorageError(f"{path} is damaged: {problem}. Run `ctxsim index build` to mend it.")


def require_intact(folder: Path, thorough: bool = True) -> None:
    if problem := damage(folder, thorough):
        raise damaged(folder, problem)


def sealed_children(folder: Path) -> list[Path]:
    return sorted(path for path in folder.glob("[!.]*") if path.is_dir())
