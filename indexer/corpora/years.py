"""The year in a file's path, where there can be no doubt of it."""

import re
from collections.abc import Collection

# Alone, or as the start of a date such as 19990102.
YEAR = re.compile(r"(?<![0-9])(1[0-9]{3}|20[0-9]{2})(?:[01][0-9][0-3][0-9])?(?![0-9])")
PERIOD = re.compile(r"(?<![0-9])([0-9]{4})(?:[-–_]([0-9]{4})(?![0-9])|(?<=0)s\b)")
LONG_NUMBER = re.compile(r"[0-9]{4}")
# Project Gutenberg numbers its books, as in pg1661.txt and 1342-0.txt.
EBOOK = re.compile(r"pg[0-9]+\b.*|([0-9]+)-[08](\..*)")


def year_in(name: str, all_names: Collection[str]) -> str | None:
    """`name` is a path within the corpus. A number that may be an id, or one end of a period, is no year."""
    *folders, own = name.split("/")
    if (ebook := EBOOK.fullmatch(own)) and "/".join([*folders, f"{ebook[1]}-1{ebook[2]}"]) not in all_names:
        own = ""
    in_name, in_folders = _years(own), [years for folder in folders if (years := _years(folder))]
    if not in_folders:
        return str(*in_name) if len(in_name) == 1 else None
    if len(in_folders[-1]) > 1:
        return None
    [of_folder] = in_folders[-1]
    if not in_name or of_folder in in_name:
        return str(of_folder)
    if not folders[-1].isdigit():  # Such as corpus-2019, which is when it was made.
        return str(*in_name) if len(in_name) == 1 and not _is_far(min(in_name), of_folder, own) else None
    # 1900/1905-speech.txt is filed by decade, and 1850/letter_1023.txt by year.
    if len(in_name) == 1 and own.startswith(str(*in_name)) and of_folder % 10 == 0 <= min(in_name) - of_folder < 100:
        return str(*in_name)
    return str(of_folder) if all(abs(year - of_folder) >= 100 for year in in_name) else None


def _is_far(year: int, of_folder: int, own: str) -> bool:
    return abs(year - of_folder) >= 100 and not own.startswith(str(year))


def _years(part: str) -> set[int]:
    def unless_period(found: re.Match[str]) -> str:
        is_period = not found[2] or (YEAR.fullmatch(found[2]) and found[1] < found[2])
        return "" if is_period else found[0]

    return set(map(int, YEAR.findall(PERIOD.sub(unless_period, part))))


def may_have_year(name: str) -> bool:
    return bool(LONG_NUMBER.search(name))
