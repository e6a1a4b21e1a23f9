"""The user's files behind a data set or a recipe, so that a rebuild reads them as before and an edit is noticed."""

import hashlib
from pathlib import Path

from msgspec import Struct

from ctxsim.query.store.files import checksum

USUAL_MAX_USES = 1000


class FileStamp(Struct, frozen=True):
    """A file as it was when it was read. `path` is absolute."""

    path: str
    sha256: str
    size: int
    modified: int

    @classmethod
    def of(cls, path: Path, content: bytes) -> "FileStamp":
        return cls(str(path.absolute()), hashlib.sha256(content).hexdigest(), len(content), path.stat().st_mtime_ns)

    @classmethod
    def at(cls, path: Path) -> "FileStamp":
        status = path.stat()
        return cls(str(path.absolute()), checksum(path), status.st_size, status.st_mtime_ns)

    def is_current(self) -> bool:
        """Whether the file is there, with that content."""
        path = Path(self.path)
        try:
            status = path.stat()
            if status.st_size != self.size:
                return False
            return status.st_mtime_ns == self.modified or checksum(path) == self.sha256
        except OSError:
            return False

    def is_edited(self) -> bool:
        """False for a file that is gone, as all are when an index is copied to another machine."""
        return not self.is_current() and is_there(self.path)


def is_there(path: str) -> bool:
    try:
        return Path(path).is_file()
    except OSError:
        return False


class WordSearch(Struct, frozen=True):
    """What to take from a corpus. None is the usual value."""

    words: list[str]
    max_uses: int | None = None
    seed: int | None = None

    def after(self, earlier: "WordSearch") -> "WordSearch":
        """The words add up, and an option holds until it is given again."""
        words = {word.casefold(): word for word in earlier.words}
        words |= {word.casefold(): word for word in self.words}
        seed = earlier.seed if self.seed is None else self.seed
        return WordSearch(list(words.values()), self.max_uses or earlier.max_uses, seed)


class Reading(Struct, frozen=True):
    """How a data set was read. All but `files` are the user's options, and are empty where none was given.

    The paths are absolute, except in a data set from format 1, which has no `files` either.
    """

    path: str
    gold: str | None = None
    lang: str | None = None
    encoding: str | None = None
    columns: dict[str, list[str]] = {}
    files: list[FileStamp] = []
    search: WordSearch | None = None
