"""The year in a file's path, where there can be no doubt of it."""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from itertools import chain

# Alone, or as the start of a date such as 19990102.
YEAR = re.compile(r"(?<![0-9])(1[0-9]{3}|20[0-9]{2})(?:[01][0-9][0-3][0-9])?(?![0-9])")
PERIOD = re.compile(r"(?<![0-9])([0-9]{4})(?:[-–_]([0-9]{4})(?![0-9])|(?<=0)s\b)")
NUMBER = re.compile(r"([0-9]+)")
# Project Gutenberg numbers its books, as in pg1661.txt and 1342-0.txt.
EBOOK = re.compile(r"pg[0-9]+\b.*|([0-9]+)-[08](\..*)")
# Among names of one pattern, a number is an id if this many, and this share, are no year.
FEWEST_IDS, LEAST_SHARE_OF_IDS = 3, 0.2


def years_of(names: Collection[str]) -> dict[str, str | None]:
    """`names` are the paths within a corpus. A number that may be an id, or one end of a period, is no year."""
    numbers, ids = Counter[tuple[str, int]](), Counter[tuple[str, int]]()
    for place, number in chain.from_iterable(_numbers(name.rpartition("/")[2]) for name in names):
        numbers[place] += 1
        ids[place] += not YEAR.fullmatch(number)
    id_places = {place for place, count in ids.items() if count >= max(FEWEST_IDS, LEAST_SHARE_OF_IDS * numbers[place])}
    years = {}
    for name in names:
        *folders, file_name = name.split("/")
        ebook, pieces = EBOOK.fullmatch(file_name), NUMBER.split(file_name)
        for _, position in id_places.intersection(place for place, _ in _numbers(file_name)):
            pieces[position] = "#"
        is_ebook = ebook and "/".join([*folders, f"{ebook[1]}-1{ebook[2]}"]) not in names
        years[name] = _year(folders, "" if is_ebook else "".join(pieces))
    return years


def _numbers(file_name: str) -> Iterator[tuple[tuple[str, int], str]]:
    """Each after its place: the name's pattern, and its position among the pieces."""
    pieces = NUMBER.split(file_name)
    return (((NUMBER.sub("#", file_name), position), pieces[position]) for position in range(1, len(pieces), 2))


def _year(folders: list[str], file_name: str) -> str | None:
    in_name, dated = _years(file_name), [folder for folder in folders if _years(folder)]
    in_folder = _years(dated[-1]) if dated else set()
    if len(agreed := in_name & in_folder or in_name | in_folder) == 1:
        return str(*agreed)
    is_filed_by_year = bool(dated) and len(dated[-1]) == 4
    if len(in_name) == 1 and file_name.startswith(year := str(*in_name)):
        is_filed_by_decade = is_filed_by_year and dated[-1].endswith("0") and 0 < int(year) - int(dated[-1]) < 100
        if is_filed_by_decade or not is_filed_by_year:  # As 1900/1905-speech.txt, or corpus-2019/1789-speech.txt.
            return year
    # As in 1850/letter_1023.txt.
    return dated[-1] if is_filed_by_year and all(abs(number - int(dated[-1])) >= 100 for number in in_name) else None


def _years(part: str) -> set[int]:
    def unless_period(found: re.Match[str]) -> str:
        is_period = not found[2] or (YEAR.fullmatch(found[2]) and found[1] < found[2])
        return "" if is_period else found[0]

    return set(map(int, YEAR.findall(PERIOD.sub(unless_period, part))))


def may_have_year(name: str) -> bool:
    return any(len(number) >= 4 for number in NUMBER.findall(name))
