"""From a file's bytes to its text, within limits on size."""

import codecs
import logging
import re
from pathlib import Path

from ctxsim.query.errors import InputError

log = logging.getLogger(__name__)

LARGEST_FILE_BYTES = 512 * 2**20
LONGEST_ROW_CHARACTERS = 200_000
BYTE_ORDER_MARKS = {
    codecs.BOM_UTF8: "utf-8-sig",
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
CODE_PAGES = {
    **dict.fromkeys(["cs", "hr", "hu", "pl", "ro", "sk", "sl", "sq"], "cp1250"),
    **dict.fromkeys(["bg", "ru", "uk"], "cp1251"),
    **dict.fromkeys(["et", "lt", "lv"], "cp1257"),
    **{"el": "cp1253", "tr": "cp1254", "he": "cp1255", "ar": "cp1256", "th": "cp874", "ja": "cp932", "zh": "cp936"},
}


def check_size(name: object, size: int) -> None:
    if size > LARGEST_FILE_BYTES:
        raise InputError(f"{name} is over the limit of {LARGEST_FILE_BYTES >> 20} MiB. Split it into several files.")


def row_too_long(name: object, line: int) -> InputError:
    return InputError(
        f"{name}, line {line}: the row is over the limit of {LONGEST_ROW_CHARACTERS:,} characters. "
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
                if unbroken and not (blocks[0] if blocks else block).startswith((b"PK", b"[")):
                    raise row_too_long(path, 1 + sum(earlier.count(b"\n") for earlier in blocks))
                blocks.append(block)
                check_size(path, len(blocks[0]) * (len(blocks) - 1))
            return b"".join(blocks)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from error


def decode(content: bytes, name: str, lang: str, encoding: str | None) -> str:
    """The text, with every line end as a line feed."""
    known = encoding or _unicode_encoding(content)
    chosen = known or CODE_PAGES.get(lang, "cp1252")
    try:
        text = content.decode(chosen)
    except LookupError as error:
        raise InputError(f"'{chosen}' is not an encoding. Try --encoding utf-8 or --encoding cp1250.") from error
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{name}, line {line}: this is not {chosen} text. Save the file as UTF-8, or name its --encoding."
        ) from error
    if not known and (sample := re.search(r"\w{0,20}[^\x00-\x7f]\w{0,20}", text)):
        log.warning(
            "%s is not UTF-8, and was read as %s. If '%s' looks wrong, pass --encoding.", name, chosen, sample[0]
        )
    return re.sub(r"\r+\n|\r", "\n", text.lstrip("\ufeff").rstrip("\x1a"))


def _unicode_encoding(content: bytes) -> str | None:
    for mark, encoding in BYTE_ORDER_MARKS.items():
        if content.startswith(mark):
            return encoding
    head = content[:200]
    if head.count(0) > len(head) // 4:
        return "utf-16-le" if head[1::2].count(0) > head[::2].count(0) else "utf-16-be"
    # A code page's letters rarely form valid UTF-8, so a file where many do is damaged UTF-8, and is reported as that.
    text = content.decode("utf-8", "replace")
    invalid = text.count("\ufffd") - content.count("\ufffd".encode())
    valid = len(text) - len(text.encode("ascii", "ignore")) - invalid
    return "utf-8" if valid >= invalid else None
