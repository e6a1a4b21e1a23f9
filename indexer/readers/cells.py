"""Numbers, offsets and parts of speech, as people write them."""

import math
import re
from collections.abc import Sequence
from statistics import fmean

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
