"""Finding a table's own gold, and saying so when it has none or may be misread."""

import logging
import re
import shlex
from collections.abc import Sequence

from ctxsim.indexer.readers.cells import are_ratings
from ctxsim.indexer.readers.columns import GOLD, positions_of
from ctxsim.indexer.readers.tables import Table
from ctxsim.query.api.errors import InputError, some_of

log = logging.getLogger(__name__)

Positions = dict[str, list[int]]

LIKELY_GOLD = re.compile(r"rat(er|ing)|score|gold|mean|sim|judg|annot", re.IGNORECASE)
HOLDS_TEXT = re.compile(r"note|comment|remark", re.IGNORECASE)


def with_label_as_gold(table: Table, positions: Positions, headers: Sequence[str] = ("label",)) -> Positions:
    """Only if it holds ratings: `label` is also a common name for a condition."""
    if positions.keys() & GOLD:
        return positions
    others = table.other_positions(positions)
    labels = (
        position for header in headers for position in positions_of(header, table.rows[0].cells) if position in others
    )
    label = next((position for position in labels if are_ratings(table.column(position))), None)
    return positions if label is None else positions | {"sim": [label]}


def say_there_is_no_gold(table: Table, positions: Positions, name: str) -> None:
    """`name` is the column that would hold it."""
    numeric = [
        table.headers[position] for position in table.other_positions(positions) if are_ratings(table.column(position))
    ]
    if not numeric:
        log.info("%s has no gold. Ratings go in the column %s, or are named with --column.", table.path, name)
        return
    numeric.sort(key=lambda header: not LIKELY_GOLD.search(header))
    log.warning(
        "%s: found no gold. If it is among the columns %s, name it as in --column %s=%s, once for each rater.",
        *(table.path, some_of(numeric, 6), name, shlex.quote(numeric[0])),
    )


def check_decimal_commas(table: Table, positions: Positions) -> None:
    """In a file with commas between cells, 7,5 reads as a rating of 7 and a next cell of 5."""
    used = {position for own in positions.values() for position in own}
    ratings = [
        position
        for name in GOLD
        if name not in table.source.mapping_for(table.rows[0].cells)
        for position in positions.get(name, ())
    ]
    for position in ratings if table.grid.delimiter == "," else ():
        following = [cell for cell in table.column(position + 1) if cell.strip()]
        are_whole = all(re.fullmatch(r"\s*(-?[0-9]+|NA|)", cell) for cell in table.column(position))
        are_decimals = following and all(re.fullmatch(r"[0-9]{1,3}", cell) for cell in following)
        if position + 1 in used or position + 1 >= len(table.headers) or not (are_whole and are_decimals):
            continue
        row = next(row for row in table.rows[1:] if "".join(row.cells[position + 1 : position + 2]).strip())
        gold, after = table.headers[position : position + 2]
        written = ",".join(row.cells[position : position + 2])
        message = (
            f"{table.path}, line {row.line}: {written} is read as {gold} and {after}, "
            f"and may be one number with a decimal comma. If it is, write a decimal point or save the file with "
            f"semicolons. If not, pass --column {shlex.quote(gold)}={shlex.quote(gold)}."
        )
        spills_over = any(len(row.cells) > len(table.headers) for row in table.rows)
        if spills_over or HOLDS_TEXT.search(after) or not table.rows[0].cells[position + 1].strip():
            raise InputError(message)
        log.warning("%s", message)
