"""Which of a table's headers is which of ctxsim's columns."""

import functools
import re
from collections.abc import Collection, Iterable, Mapping

from ctxsim.query.api.errors import InputError, unknown

# For each of ctxsim's names, the user's headers for it.
ColumnMap = dict[str, list[str]]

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


@functools.lru_cache(maxsize=4096)
def plain_header(cell: str) -> str:
    return re.sub(r'[\s_\-"\ufeff\u200b]', "", cell.lower())


def column_map(given: Mapping[str, str | Iterable[str]] | None) -> ColumnMap:
    """The user's --column options, checked."""
    if not isinstance(given, Mapping | None):
        raise InputError('columns maps ctxsim\'s names to your headers, as in {"context1": "Sentence A"}.')
    known, mapped = {plain_header(name): name for name in NAMES} | {"text": "context"}, ColumnMap()
    for name, theirs in (given or {}).items():
        if plain_header(str(name)) not in known:
            raise unknown("column", str(name), NAMES, "Write --column NAME=THEIRS, with ctxsim's name first.")
        headers = (
            [str(header) for header in theirs]
            if isinstance(theirs, Iterable) and not isinstance(theirs, str)
            else [str(theirs)]
        )
        name = known[plain_header(str(name))]
        mapped[name] = list(dict.fromkeys([*mapped.get(name, ()), *headers]))
        if not mapped[name] or (len(mapped[name]) > 1 and name not in GOLD):
            raise InputError(f"--column gives {name} {len(mapped[name])} headers. Give one; only ratings are averaged.")
    return mapped


def positions_of(header: str, cells: list[str]) -> list[int]:
    exact = [position for position, cell in enumerate(cells) if cell.strip() == header.strip()]
    return exact or [
        position for position, cell in enumerate(cells) if plain_header(cell) == plain_header(header) != ""
    ]


def find_columns(cells: list[str], names: Collection[str], mapped: ColumnMap) -> dict[str, list[int]]:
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
