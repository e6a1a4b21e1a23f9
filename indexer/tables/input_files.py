"""From a file to its bytes and its text, within limits on size. It may be gzipped or lie in a zip archive."""

import gzip
import io
import logging
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any

from ctxsim.query.errors import InputError, first_line, row_location
from ctxsim.query.store.origins import HIDDEN

log = logging.getLogger(__name__)

LARGEST_FILE_BYTES = 512 * 2**20
LONGEST_ROW_CHARACTERS = 200_000
UNICODE = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"]
# What spreadsheets save. Given all that it knows, chardet takes short files for DOS and Mac encodings.
LEGACY = [*(f"cp{page}" for page in (874, 932, 949, *range(1250, 1259))), "iso8859-2", "gb18030", "big5hkscs"]
BYTES_TO_TELL_ENCODING = 16 * 2**20
LINES_PER_STEP = 1000
# For each archive.
LARGEST_UNPACKED_BYTES = 4 * 2**30
# zipfile raises the last for a password, and for a compression that it lacks.
UNREADABLE = (OSError, EOFError, zlib.error, zipfile.BadZipFile, RuntimeError)

# Is called with the share of a file that has been read.
Progress = Callable[[float], None]


def check_size(name: object, size: int) -> None:
    if size > LARGEST_FILE_BYTES:
        raise InputError(f"{name} is over the limit of {LARGEST_FILE_BYTES >> 20} MiB. Split it into several files.")


def row_too_long(name: object, line: int) -> InputError:
    return InputError(
        f"{row_location(name, line)}: the row is over the limit of {LONGEST_ROW_CHARACTERS:,} characters. "
        "Shorten its texts, or check the file's line ends."
    )


@contextmanager
def reading(path: Path) -> Iterator[None]:
    try:
        yield
    except UNREADABLE as error:
        if isinstance(error, OSError) and error.strerror:
            raise InputError(f"Cannot read {error.filename or path}: {error.strerror}. Check the path.") from error
        raise InputError(f"Cannot unpack {path}: {first_line(error)}. Copy it again, or unpack it yourself.") from error


def read_bytes(path: Path) -> bytes:
    """The file's content, refused as soon as it is seen to pass a limit."""
    blocks: list[bytes] = []
    with reading(path):
        check_size(path, path.stat().st_size)
        with path.open("rb") as file:
            while block := file.read(4 * LONGEST_ROW_CHARACTERS + 4):
                unbroken = len(block) > 4 * LONGEST_ROW_CHARACTERS and not re.search(rb"[\r\n]", block)
                if unbroken and not (blocks[0] if blocks else block).startswith((b"PK", b"[", b"<")):
                    raise row_too_long(path, 1 + sum(earlier.count(b"\n") for earlier in blocks))
                blocks.append(block)
                check_size(path, len(blocks[0]) * (len(blocks) - 1))
    return b"".join(blocks)


def _encoding_of(content: bytes, name: object) -> str:
    import chardet

    content = content.replace(b"\f", b"\n")  # chardet allows no page break in ASCII.
    found = chardet.detect(content, max_bytes=len(content) or 1, include_encodings=UNICODE + LEGACY, compat_names=False)
    # What is ASCII so far may be just the start of a file.
    encoding = "utf-8" if found["encoding"] in (None, "ascii") else str(found["encoding"])
    if encoding in LEGACY:
        word = re.search(r"\w{0,20}[^\x00-\x7f]\w{0,20}", content.decode(encoding, "replace"))
        message = "%s is not UTF-8, and was read as %s. If '%s' looks wrong, pass --encoding."
        log.warning(message, name, encoding, word[0] if word else "its text")
    return encoding


def text_of(content: bytes, name: object, encoding: str | None = None) -> str:
    """With every line end as a line feed."""
    encoding = encoding or _encoding_of(content, name)
    try:
        text = content.decode(encoding)
    except UnicodeDecodeError as error:
        raise _not_in_encoding(name, encoding, error) from error
    return re.sub(r"\r+\n|\r", "\n", text.lstrip("\ufeff").rstrip("\x1a"))


def check_encoding(encoding: str) -> None:
    try:
        "a".encode(encoding)
    except LookupError as error:
        raise InputError(f"'{encoding}' is not an encoding. Try --encoding utf-8 or --encoding cp1250.") from error


def _not_in_encoding(name: object, encoding: str, error: UnicodeDecodeError, lines_before: int = 0) -> InputError:
    line = lines_before + error.object.count(b"\n", 0, error.start) + 1
    return InputError(
        f"{name}, line {line}: this is not {encoding} text. "
        "Mend the line, save the file as UTF-8, or name its --encoding."
    )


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

    def detect_encoding(self) -> str:
        with self.open() as content:
            return _encoding_of(content.read(BYTES_TO_TELL_ENCODING), self.path)

    def lines(self, encoding: str, advance: Progress = lambda share: None) -> Iterator[str]:
        """One at a time, since a corpus may be too large to hold."""
        with self.open() as content:
            text, number = io.TextIOWrapper(content, encoding), 0
            try:
                for number, line in enumerate(iter(partial(text.readline, LARGEST_FILE_BYTES + 1), ""), 1):
                    if "\0" in line:
                        raise InputError(f"{self.path} is not text. Unpack or convert it, or name its --encoding.")
                    check_size(f"Line {number} of {self.path}", len(line))
                    if number % LINES_PER_STEP == 1:
                        advance(content.tell() / self.size)
                    yield line if number > 1 else line.lstrip("\ufeff")
            except UnicodeDecodeError as error:
                raise _not_in_encoding(self.path, encoding, error, lines_before=number) from error


def members(archive: InputFile, prefix: str, stack: ExitStack) -> list[InputFile]:
    """The visible files of a zip archive, which stays open until `stack` closes."""
    with reading(archive.path):
        opened = stack.enter_context(zipfile.ZipFile(archive.holder))
    entries = {entry.filename.replace("\\", "/").removeprefix("./").lstrip("/"): entry for entry in opened.infolist()}
    _check_unpacked_size(archive.path, sum(entry.file_size for entry in entries.values()))
    return [
        InputFile(archive.path / name, prefix + name, archive.holder, entry.file_size, partial(opened.open, entry))
        for name, entry in sorted(entries.items())
        if name and not name.endswith("/") and not any(part.startswith(HIDDEN) for part in name.split("/"))
    ]


def with_unpacked_sizes(files: list[InputFile]) -> list[InputFile]:
    """gzip does not record them. Measuring first refuses a file that is over the limit before any is read."""
    sized, totals = [], dict[Path, int]()
    for file in files:
        if file.is_gzipped:
            with file.open() as content:
                file = replace(file, size=content.seek(LARGEST_UNPACKED_BYTES + 1))
        totals[file.holder] = totals.get(file.holder, 0) + file.size
        if file.is_gzipped:
            _check_unpacked_size(file.holder, totals[file.holder])
        sized.append(file)
    return sized


def _check_unpacked_size(path: Path, size: int) -> None:
    if size > LARGEST_UNPACKED_BYTES:
        raise InputError(
            f"{path} unpacks to more than the limit of {LARGEST_UNPACKED_BYTES / 2**30:g} GiB. Unpack it yourself."
        )
