"""A file to read, which may be gzipped or lie in a zip archive. Nothing is unpacked to disk."""

import gzip
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any

from ctxsim.query.api.errors import InputError, first_line
from ctxsim.query.store.corpus_folders import HIDDEN

# For each archive.
LARGEST_UNPACKED_BYTES = 4 * 2**30
# zipfile raises the last for a password, and for a compression that it lacks.
UNREADABLE = (OSError, EOFError, zlib.error, zipfile.BadZipFile, RuntimeError)


@dataclass(frozen=True)
class InputFile:
    """`path` names it in messages, and `name` within its corpus. `holder` is the file on disk that has it."""

    path: Path
    name: str
    holder: Path
    size: int
    opener: Callable[[], Any]

    @classmethod
    def at(cls, path: Path, name: str) -> "InputFile":
        with reading(path):
            return cls(path, name, path, path.stat().st_size, partial(path.open, "rb"))

    @property
    def is_gzipped(self) -> bool:
        return self.name.lower().endswith(".gz")

    @property
    def unpacked_name(self) -> PurePosixPath:
        return PurePosixPath(self.name[:-3] if self.is_gzipped else self.name)

    @property
    def suffix(self) -> str:
        return self.unpacked_name.suffix.lower()

    @contextmanager
    def open(self) -> Iterator[Any]:
        with reading(self.path), self.opener() as file:
            yield gzip.open(file) if self.is_gzipped else file  # noqa: SIM115


@contextmanager
def reading(path: Path) -> Iterator[None]:
    try:
        yield
    except UNREADABLE as error:
        if isinstance(error, OSError) and error.strerror:
            raise InputError(f"Cannot read {error.filename or path}: {error.strerror}. Check the path.") from error
        raise InputError(f"Cannot unpack {path}: {first_line(error)}. Copy it again, or unpack it yourself.") from error


def members(archive: InputFile, prefix: str, held: ExitStack) -> list[InputFile]:
    """The visible files of a zip archive, which stays open until `held` closes."""
    with reading(archive.path):
        opened = held.enter_context(zipfile.ZipFile(archive.holder))
    entries = {entry.filename.replace("\\", "/").removeprefix("./").lstrip("/"): entry for entry in opened.infolist()}
    _check_size(archive.path, sum(entry.file_size for entry in entries.values()))
    return [
        InputFile(archive.path / name, prefix + name, archive.holder, entry.file_size, partial(opened.open, entry))
        for name, entry in sorted(entries.items())
        if name and not name.endswith("/") and not any(part.startswith(HIDDEN) for part in name.split("/"))
    ]


def measured(files: list[InputFile]) -> list[InputFile]:
    """With their unpacked sizes, which gzip does not record. So a file over the limit is refused before any is read."""
    sized, totals = [], dict[Path, int]()
    for file in files:
        if file.is_gzipped:
            with file.open() as content:
                file = replace(file, size=content.seek(LARGEST_UNPACKED_BYTES + 1))
        totals[file.holder] = totals.get(file.holder, 0) + file.size
        if file.is_gzipped:
            _check_size(file.holder, totals[file.holder])
        sized.append(file)
    return sized


def _check_size(path: Path, size: int) -> None:
    if size > LARGEST_UNPACKED_BYTES:
        raise InputError(
            f"{path} unpacks to more than the limit of {LARGEST_UNPACKED_BYTES / 2**30:g} GiB. Unpack it yourself."
        )
