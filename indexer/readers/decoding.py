"""From a file's bytes to its text, within limits on size."""

import logging
import re
from pathlib import Path

from ctxsim.query.api.errors import InputError, row_location

log = logging.getLogger(__name__)

LARGEST_FILE_BYTES = 512 * 2**20
LONGEST_ROW_CHARACTERS = 200_000
UNICODE = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"]
# What spreadsheets save. Given all that it knows, chardet takes short files for DOS and Mac encodings.
LEGACY = [*(f"cp{page}" for page in (874, 932, 949, *range(1250, 1259))), "iso8859-2", "gb18030", "big5hkscs"]


def check_size(name: object, size: int) -> None:
    if size > LARGEST_FILE_BYTES:
        raise InputError(f"{name} is over the limit of {LARGEST_FILE_BYTES >> 20} MiB. Split it into several files.")


def row_too_long(name: object, line: int) -> InputError:
    return InputError(
        f"{row_location(name, line)}: the row is over the limit of {LONGEST_ROW_CHARACTERS:,} characters. "
        "Shorten its texts, or check the file's line ends."
    )


def read_bytes(path: Path) -> bytes:
    """The file's content, refused as soon as it is seen to pass a limit."""
    try:
        check_size(path, path.stat().st_size)
        with path.open("rb") as file:
            blocks: list[bytes] = []
            while block := file.read(4 * LONGEST_ROW_CHARACTERS + 4):
                unbroken = len(block) > 4 * LONGEST_ROW_CHARACTERS and not re.search(rb"[\r\n]", block)
                if unbroken and not (blocks[0] if blocks else block).startswith((b"PK", b"[", b"<")):
                    raise row_too_long(path, 1 + sum(earlier.count(b"\n") for earlier in blocks))
                blocks.append(block)
                check_size(path, len(blocks[0]) * (len(blocks) - 1))
            return b"".join(blocks)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from error


def encoding_of(content: bytes, name: object) -> str:
    import chardet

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
    encoding = encoding or encoding_of(content, name)
    try:
        text = content.decode(encoding)
    except UnicodeDecodeError as error:
        raise not_in_encoding(name, encoding, error) from error
    return re.sub(r"\r+\n|\r", "\n", text.lstrip("\ufeff").rstrip("\x1a"))


def check_encoding(encoding: str) -> None:
    try:
        "a".encode(encoding)
    except LookupError as error:
        raise InputError(f"'{encoding}' is not an encoding. Try --encoding utf-8 or --encoding cp1250.") from error


def not_in_encoding(name: object, encoding: str, error: UnicodeDecodeError, lines_before: int = 0) -> InputError:
    line = lines_before + error.object.count(b"\n", 0, error.start) + 1
    return InputError(
        f"{name}, line {line}: this is not {encoding} text. "
        "Mend the line, save the file as UTF-8, or name its --encoding."
    )
