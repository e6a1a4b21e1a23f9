"""The columns that --file-names makes of a name such as IRL_45_1990.txt."""

import re
import unicodedata
from collections.abc import Collection

from ctxsim.query.errors import InputError, some_of

PART = re.compile(r"\{([^{}]*)\}")
EXAMPLE = "as '{country}_{session}_{year}' does for IRL_45_1990.txt"
NAMES_SHOWN = 5


def headers_in(pattern: str) -> list[str]:
    headers = [header.strip() for header in PART.findall(pattern) if header.strip()]
    if not headers or len({"file", *map(str.lower, headers)}) <= len(headers):
        raise InputError(f"--file-names must name columns in braces, each once and none `file`, {EXAMPLE}.")
    return headers


def columns_of_names(pattern: str, names: Collection[str]) -> dict[str, dict[str, str]]:
    """`names` are the paths within a corpus. Each must fit in just one way, with or without its ending."""
    headers = headers_in(pattern)
    shortest, longest = _compiled(pattern, "[^/]+?"), _compiled(pattern, "[^/]+")
    columns, misfits, doubtful = {}, [], []
    for name in names:
        whole = "/".join(name.split("/")[-1 - pattern.count("/") :])
        unpacked = whole.removesuffix(".gz")
        spellings = (re.sub(r"(\.ana)?\.\w+$", "", unpacked), unpacked, whole)
        if not (found := next(filter(None, map(shortest.fullmatch, spellings)), None)):
            misfits.append(name)
        elif (other := longest.fullmatch(found[0])) and other.groups() != found.groups():
            doubtful.append(name)
        else:
            columns[name] = dict(zip(headers, found.groups(), strict=True))
    if misfits or doubtful:
        fault = "does not fit" if misfits else "can be read in several ways in"
        fix = "Rename those files, or write" if columns else "Write"
        raise InputError(
            f"--file-names '{pattern}' {fault} {len(misfits or doubtful)} of the {len(names)} files: "
            f"{some_of(misfits or doubtful, NAMES_SHOWN)}. {fix} a pattern that spells out each name, {EXAMPLE}. "
            "{} stands for a part that is no column, and --file-names '' drops the pattern."
        )
    return columns


def _compiled(pattern: str, any_part: str) -> re.Pattern[str]:
    pieces = PART.split(unicodedata.normalize("NFC", pattern))
    parts = {"": any_part, "year": r"(\d{4})"}
    pieces[::2] = map(re.escape, pieces[::2])
    pieces[1::2] = [parts.get(header.strip().lower(), f"({any_part})") for header in pieces[1::2]]
    return re.compile("".join(pieces))
