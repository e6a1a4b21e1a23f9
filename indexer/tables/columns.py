"""Which of a table's headers is which of ctxsim's columns, and their values as people write them."""

import functools
import math
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from statistics import fmean

from ctxsim.query.errors import InputError, unknown

# For each of ctxsim's names, the user's headers for it.
ColumnMap = dict[str, list[str]]
# For each of ctxsim's names, the positions of its columns. Only ratings have several.
Positions = dict[str, list[int]]

GOLD = ("sim", "sim1", "sim2")
PER_SIDE = ("context", "word", "pos", "start", "end")
FORMS = tuple(f"word{word}_context{context}" for context in "12" for word in "12")
NAMES = ("id", *PER_SIDE, *(f"{name}{side}" for name in PER_SIDE for side in "12"), *FORMS, *GOLD, "gold_sense")
# Tried in this order where no header has the name itself. The tweets are TempoWiC's.
USUAL_HEADERS = {
    "id": ("idx", "identifier"),
    "context": ("sentence", "text"),
    "word": ("lemma", "target", "target_word"),
    **{f"context{n}": (f"sentence{n}", f"sent{n}", f"text{n}", f"tweet{n}.text") for n in "12"},
    **{f"word{n}": (f"lemma{n}", f"target{n}") for n in "12"},
    **{f"start{n}": (f"tweet{n}.text_start",) for n in "12"},
    **{f"end{n}": (f"tweet{n}.text_end",) for n in "12"},
    **{f"sim{n}": (f"sim_context{n}",) for n in "12"},
    # DWUG's and CoMeDi's
    "indexes_target_token": ("indices_target_token",),
    "judgment": ("median_cleaned",),
}
# "" is how pandas writes an empty cell that is alone in its row.
NO_RATING = {"", '""', "na", "n/a", "#n/a", "nan"}
LABELS = {"t": 1.0, "true": 1.0, "f": 0.0, "false": 0.0}
DECIMAL = re.compile(r"[+-]?([0-9]+[.,]?[0-9]*|[.,][0-9]+)([eE][+-]?[0-9]+)?")
PARTS_OF_SPEECH = {
    **dict.fromkeys(["n", "noun", "propn", "nn", "nns", "nnp", "nnps"], "n"),
    **dict.fromkeys(["v", "verb", "aux", "vb", "vbd", "vbg", "vbn", "vbp", "vbz"], "v"),
    **dict.fromkeys(["a", "s", "j", "adj", "adjective", "jj", "jjr", "jjs"], "a"),
    **dict.fromkeys(["r", "adv", "adverb", "rb", "rbr", "rbs"], "r"),
}
# The Penn and Universal tags of words that WordNet does not hold.
OTHER_TAGS = """
    cc cd dt ex fw in ls md pdt pos prp prp$ rp sym to uh wdt wp wp$ wrb hyph nfp add afx gw xx
    adp cconj conj det intj num part prt pron punct sconj x . , : ( ) -lrb- -rrb- `` '' # $
"""


@functools.lru_cache(maxsize=4096)
def plain_header(cell: str) -> str:
    return re.sub(r'[\s_\-"\ufeff\u200b]', "", cell.lower())


def column_map(given: Mapping[str, str | Iterable[str]] | None) -> ColumnMap:
    """The user's --column options, checked."""
    if not isinstance(given, Mapping | None):
        raise InputError('columns maps ctxsim\'s names to your headers, as in {"context1": "Sentence A"}.')
    known, mapped = {plain_header(name): name for name in NAMES} | {"text": "context"}, ColumnMap()
    for written, theirs in (given or {}).items():
        if not (name := known.get(plain_header(str(written)))):
            raise unknown("column", str(written), NAMES, "Write --column NAME=THEIRS, with ctxsim's name first.")
        headers = theirs if isinstance(theirs, Iterable) and not isinstance(theirs, str) else [theirs]
        mapped[name] = list(dict.fromkeys([*mapped.get(name, ()), *map(str, headers)]))
        if not mapped[name] or (len(mapped[name]) > 1 and name not in GOLD):
            raise InputError(f"--column gives {name} {len(mapped[name])} headers. Give one; only ratings are averaged.")
    return mapped


def positions_of(header: str, cells: list[str]) -> list[int]:
    exact = [position for position, cell in enumerate(cells) if cell.strip() == header.strip()]
    return exact or [
        position for position, cell in enumerate(cells) if plain_header(cell) == plain_header(header) != ""
    ]


def find_columns(cells: list[str], names: Collection[str], mapped: ColumnMap) -> Positions:
    """The positions of each of `names` that the header has. A header that the user mapped has no other meaning."""
    found = {
        name: [p for header in mapped[name] for p in positions_of(header, cells)] for name in names if name in mapped
    }
    plain = list(map(plain_header, cells))
    for position in (position for positions in found.values() for position in positions):
        plain[position] = ""
    for name in (name for name in names if name not in mapped):
        spellings = map(plain_header, (name, *USUAL_HEADERS.get(name, ())))
        spelling = next((spelling for spelling in spellings if spelling in plain), None)
        found[name] = [position for position, cell in enumerate(plain) if cell == spelling]
    return {name: positions for name, positions in found.items() if positions}


def distinct_headers(cells: list[str]) -> list[str]:
    """The headers as the user wrote them, with a number for one that is empty or repeated."""
    headers: list[str] = []
    for number, cell in enumerate(cells, 1):
        header = cell.strip() or f"column {number}"
        while header in headers:
            header += f" ({number})"
        headers.append(header)
    return headers


class BadRow(ValueError):
    """What is wrong with one row, and how to mend it."""


def number(cell: str, column: str) -> float | None:
    """A rating with a decimal point or comma, or T or F. An empty cell, or R's NA, is no rating."""
    text = cell.strip().lower().replace("\u2212", "-")
    if text in NO_RATING:
        return None
    if text in LABELS:
        return LABELS[text]
    if DECIMAL.fullmatch(text) and math.isfinite(value := float(text.replace(",", "."))):
        return value
    raise BadRow(f"{column} is '{cell[:40]}', which is no number; write a number or leave it empty")


def are_ratings(cells: Sequence[str]) -> bool:
    """Whether a column could be gold."""
    try:
        ratings = [number(cell, "") for cell in cells]
    except BadRow:
        return False
    return any(rating is not None for rating in ratings)


def mean_rating(ratings: Sequence[float | None]) -> float | None:
    given = [rating for rating in ratings if rating is not None]
    return fmean(given) if given else None


def offset(cell: str, column: str) -> int:
    """pandas writes 14.0 in a column that has gaps."""
    value = float(cell.replace(",", ".")) if DECIMAL.fullmatch(cell.strip()) else -1.0
    if value < 0 or not value.is_integer():
        raise BadRow(f"{column} is '{cell[:40]}', which is no offset; count the characters from 0")
    return int(value)


def part_of_speech(cell: str) -> str:
    tag = cell.strip().lower()
    if tag in PARTS_OF_SPEECH:
        return PARTS_OF_SPEECH[tag]
    if tag not in NO_RATING and tag not in OTHER_TAGS.split():
        raise BadRow(f"the part of speech is '{cell[:40]}'; write n, v, a, r, a Penn or Universal tag, or nothing")
    return ""
