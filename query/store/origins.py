"""The user's files behind a data set or a recipe, so that a rebuild reads them as before and an edit is noticed."""

import hashlib
import os
from collections import Counter
from pathlib import Path

from msgspec import Struct
from msgspec.structs import asdict, replace

from ctxsim.query.store.files import checksum

USUAL_MAX_USES = 1000
USUAL_MIN_COUNT = 20
HIDDEN = (".", "~$", "__MACOSX")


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
    """What to take from a corpus, and how to read it. None is the usual value."""

    words: list[str] = []
    max_uses: int | None = None
    seed: int | None = None
    all_words: bool = False
    min_count: int | None = None
    pos: list[str] = []
    tagger: str | None = None
    metadata: str | None = None
    sentence_per_line: bool = False
    file_names: str | None = None

    @property
    def cap(self) -> int:
        return self.max_uses or USUAL_MAX_USES

    @property
    def least_count(self) -> int:
        return self.min_count or USUAL_MIN_COUNT

    def after(self, earlier: "WordSearch") -> "WordSearch":
        """The words add up, and an option holds until it is given again."""
        usual = asdict(WordSearch())
        given = {name: value for name, value in asdict(self).items() if value != usual[name]}
        return replace(earlier, **given | {"words": list(dict.fromkeys([*earlier.words, *self.words]))})


class FrameStamp(Struct, frozen=True):
    """A table that was passed in Python. `sha256` is of its rows, whatever their order."""

    headers: list[str]
    rows: int
    sha256: str


class Reading(Struct, frozen=True):
    """How a data set was read. The user's options are empty where she gave none.

    The paths are absolute, except in a data set from format 1, which has no `files` either. `from_index` is `path` as
    seen from the index, which stays the same in a copy of a project's folder. `members` are the files that were read
    from archives. `passed_over` has the other files in a corpus's folder, relative to it. It is None for a corpus from
    format 2. `unsettled` names the records of a corpus as it was found, while no tagger has settled its homographs.
    """

    path: str
    gold: str | None = None
    lang: str | None = None
    encoding: str | None = None
    columns: dict[str, list[str]] = {}
    files: list[FileStamp] = []
    search: WordSearch | None = None
    passed_over: list[str] | None = None
    members: list[FileStamp] = []
    frame: FrameStamp | None = None
    from_index: str | None = None
    unsettled: str | None = None

    def data_files(self) -> list[FileStamp]:
        """Without those of --gold and --metadata."""
        apart = (self.gold, self.search.metadata if self.search else None)
        return [stamp for stamp in self.files if stamp.path == self.path or stamp.path not in apart]

    def added_files(self) -> list[Path]:
        """Those in a corpus's folder that are of a kind that was read, and were not there then."""
        folder = Path(self.path)
        try:
            there = visible_files(folder) if self.passed_over is not None and folder.is_dir() else []
        except OSError:
            return []
        read = {Path(stamp.path) for stamp in self.files}
        kinds = {path.suffix.lower() for path in read if path.is_relative_to(folder)}
        known = read.union(folder / name for name in self.passed_over or ())
        return [path for path in there if path not in known and path.suffix.lower() in kinds]

    def missing_files(self) -> list[str]:
        """Those that are gone from a corpus or a DWUG that is still in its place. One that was renamed is not."""
        absent, folder = [stamp for stamp in self.data_files() if not is_there(stamp.path)], Path(self.path)
        try:
            if not (absent and folder.exists()):
                return []
            read, sizes = {Path(stamp.path) for stamp in self.files}, {stamp.size for stamp in absent}
            others = (path for path in visible_files(folder) if path not in read)
            renamed = Counter(checksum(path) for path in others if path.stat().st_size in sizes)
        except OSError:
            return []
        missing = []
        for stamp in absent:
            renamed[stamp.sha256] -= 1
            if renamed[stamp.sha256] < 0:
                missing.append(stamp.path)
        return missing


def visible_files(folder: Path) -> list[Path]:
    """Those in a corpus's folder, at any depth and through links, but for hidden ones and those of an index."""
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
