"""Finding a table's own gold, and saying so when it has none or may be misread."""

import logging
import re
import shlex
from collections.abc import Sequence

from ctxsim.indexer.readers.cells import are_ratings
from ctxsim.indexer.readers.columns import GOLD, places_of
from ctxsim.indexer.readers.tables import Table
from ctxsim.query.api.errors import InputError, some_of

log = logging.getLogger(__name__)

Places = dict[str, list[int]]

LIKELY_GOLD = re.compile(r"rat(er|ing)|score|gold|mean|sim|judg|annot", re.IGNORECASE)
HOLDS_TEXT = re.compile(r"note|comment|remark", re.IGNORECASE)


def with_label_as_gold(table: Table, places: Places, headers: Sequence[str] = ("label",)) -> Places:
    """Only if it holds ratings: `label` is also a common name for a condition."""
    if places.keys() & GOLD:
        return places
    others = table.other_places(places)
    labels = (place for header in headers for place in places_of(header, table.rows[0].cells) if place in others)
    label = next((place for place in labels if are_ratings(table.column(place))), None)
    return places if label is None else places | {"sim": [label]}


def say_there_is_no_gold(table: Table, places: Places, name: str) -> None:
    """`name` is the column that would hold it."""
    numeric = [table.headers[place] for place in table.other_places(places) if are_ratings(table.column(place))]
    if not numeric:
        log.info("%s has no gold. Ratings go in the column %s, or are named with --column.", table.path, name)
        return
    numeric.sort(key=lambda header: not LIKELY_GOLD.search(header))
    log.warning(
        "%s: found no gold. If it is among the columns %s, name it as in --column %s=%s, once for each rater.",
        *(table.path, some_of(numeric, 6), name, shlex.quote(numeric[0])),
    )


def check_decimal_commas(table: Table, places: Places) -> None:
    """In a file with commas between cells, 7,5 reads as a rating of 7 and a next cell of 5."""
    used = {place for own in places.values() for place in own}
    ratings = [
        place
        for name in GOLD
        if name not in table.source.mapping_for(table.rows[0].cells)
        for place in places.get(name, ())
    ]
    for place in ratings if table.grid.delimiter == "," else ():
        following = [cell for cell in table.column(place + 1) if cell.strip()]
        are_whole = all(re.fullmatch(r"\s*(-?[0-9]+|NA|)", cell) for cell in table.column(place))
        are_decimals = following and all(re.fullmatch(r"[0-9]{1,3}", cell) for cell in following)
        if place + 1 in used or place + 1 >= len(table.headers) or not (are_whole and are_decimals):
            continue
        row = next(row for row in table.rows[1:] if "".join(row.cells[place + 1 : place + 2]).strip())
        gold, after = table.headers[place : place + 2]
        message = (
            f"{table.path}, line {row.line}: {','.join(row.cells[place : place + 2])} is read as {gold} and {after}, "
            f"and may be one number with a decimal comma. If it is, write a decimal point or save the file with "
            f"semicolons. If not, pass --column {shlex.quote(gold)}={shlex.quote(gold)}."
        )
        spills_over = any(len(row.cells) > len(table.headers) for row in table.rows)
        if spills_over or HOLDS_TEXT.search(after) or not table.rows[0].cells[place + 1].strip():
            raise InputError(message)
        log.warning("%s", message)
