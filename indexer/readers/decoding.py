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


def text_of(content: bytes, name: object, encoding: str | None = None) -> str:
    return _decode(content, name, encoding_of(content, name, checked(encoding), None, None))


def checked(encoding: str | None) -> str | None:
    try:
        "a".encode(encoding or "utf-8")
    except LookupError as error:
        raise InputError(f"'{encoding}' is not an encoding. Try --encoding utf-8 or --encoding cp1250.") from error
    return encoding


def encoding_of(content: bytes, name: object, encoding: str | None, lang: str | None, earlier: str | None) -> str:
    """`earlier` is the encoding that the user named last time. It holds unless the file has been saved as Unicode."""
    if encoding:
        return encoding
    chosen = _detect(content, lang)
    if chosen == "ascii":
        return earlier if earlier and "a".encode(earlier) == b"a" else "utf-8"  # It may be just a file's start.
    if chosen in UNICODE:
        return chosen
    if not earlier and (sample := re.search(r"\w{0,20}[^\x00-\x7f]\w{0,20}", content.decode(chosen, "replace"))):
        log.warning(
            "%s is not UTF-8, first at line %d, and was read as %s. If '%s' looks wrong, mend that line if the rest is "
            "UTF-8, and otherwise pass --encoding.",
            *(name, first_bad_line(content), chosen, sample[0]),
        )
    return earlier or chosen


def first_bad_line(content: bytes, encoding: str = "utf-8") -> int:
    """0 if there is none."""
    try:
        content.decode(encoding)
    except UnicodeDecodeError as error:
        return content.count(b"\n", 0, error.start) + 1
    return 0


def not_in_encoding(name: object, line: int, encoding: str) -> InputError:
    return InputError(
        f"{name}, line {line}: this is not {encoding} text. "
        "Mend the line, save the file as UTF-8, or name its --encoding."
    )


def _detect(content: bytes, lang: str | None) -> str:
    """The likeliest encoding. A line or two says too little, so a stated language narrows the choice."""
    import chardet
    from chardet.registry import REGISTRY

    candidates = [name for name in LEGACY if lang in REGISTRY[name].languages] or LEGACY
    found = chardet.detect(
        content,
        max_bytes=len(content) or 1,
        include_encodings=UNICODE + candidates,
        no_match_encoding="utf-8",
        compat_names=False,
    )
    return found["encoding"] or "utf-8"


def _decode(content: bytes, name: object, encoding: str) -> str:
    """The text, with every line end as a line feed."""
    try:
        text = content.decode(encoding)
    except UnicodeDecodeError as error:
        raise not_in_encoding(name, first_bad_line(content, encoding), encoding) from error
    return re.sub(r"\r+\n|\r", "\n", text.lstrip("\ufeff").rstrip("\x1a"))
