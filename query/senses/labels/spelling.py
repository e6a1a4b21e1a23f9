"""Labels as people type them, and as their programs save them."""

import ast
import logging
import re
import unicodedata
from collections.abc import Collection
from contextlib import suppress
from difflib import SequenceMatcher
from itertools import combinations

from ctxsim.query.arguments import tidied
from ctxsim.query.errors import InputError

log = logging.getLogger(__name__)

# As R, pandas and spreadsheets write an empty cell.
MISSING = ("NA", "N/A", "#N/A", "NaN", "nan")
LIKE_A_SLIP = 0.8
# Comparing every two would take too long beyond so many.
MOST_COMPARED = 200
NUMBER = re.compile(r"[+-]?[0-9]+([.,][0-9]*)?([eE][+-]?[0-9]{1,3})?")
MONTH = (
    "(jan|jän|janv|ene|gen|feb|févr|mar|mär|mrz|mars|mrt|apr|avr|abr|may|mai|mei|mag|jun|juin|giu|jul|juil|lug|aug|août"
    r"|ago|sep|sept|set|oct|okt|ott|nov|dec|dez|déc|dic)\.?"
)
# What a spreadsheet makes of 1-2, 1/2, 1.2 or 1:2.
DATE = re.compile(
    rf"\d\d?[-./ ]+{MONTH}([-./ ]+\d+)?|{MONTH}[-. ]\d\d|\d\d?月\d\d?日|\d\d?:\d\d:00"
    r"|(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4})([ T]00:00(:00)?)?",
    re.IGNORECASE,
)
# The days from 1900 by which a spreadsheet counts, from about 1982 to 2064.
DAY_NUMBER = re.compile(r"[3-5]\d{4}")
LOOKS_LIKE_A_DATE = re.compile(r"\d\d?[-/.]\d\d?")


def label_in(cell: str) -> str:
    """Empty if the cell has none."""
    return "" if (label := tidied(cell)) in MISSING else label


def labels_in(cell: str) -> list[str]:
    """Annotation tools save a sentence's labels as a list, such as ["money"]."""
    members = [cell]
    if cell.strip().startswith("["):
        with suppress(ValueError, TypeError, SyntaxError, MemoryError, RecursionError):
            listed = ast.literal_eval(cell.strip())
            members = listed if isinstance(listed, list) else members
    return list(dict.fromkeys(filter(None, (label_in(str(member)) for member in members))))


def mangling(label: str, known: Collection[str], intact: Collection[str]) -> str | None:
    """Why a label may be what a spreadsheet has made of another.

    `known` are the word's stored labels. Those that are `intact` stand in the same file, so it has not changed them.
    """
    lost = sorted(other for other in known if other not in intact)
    has_lost_dates = any(map(LOOKS_LIKE_A_DATE.fullmatch, lost))
    if label not in known and (DATE.fullmatch(label) or (has_lost_dates and DAY_NUMBER.fullmatch(label))):
        return f"'{label}' is a date, which a spreadsheet makes of a label such as 1-2"
    for other in lost:
        if _is_shortened(other, label) or (label in ("TRUE", "FALSE") and other.upper() == label):
            return f"'{label}' may be what a spreadsheet has made of your label '{other}'"
    return None


def _is_shortened(number: str, saved: str) -> bool:
    """As 1.10 is to 1.1, and 01 to 1."""
    if not (NUMBER.fullmatch(number) and NUMBER.fullmatch(saved)):
        return False
    return float(number.replace(",", ".")) == float(saved.replace(",", "."))


def check_spellings(labels: dict[str, set[str]], stored: set[tuple[str, str]]) -> None:
    """Refuse two labels of a word that differ only in case, hyphens or spaces, and warn of what may be a slip."""
    problems = []
    for lemma, spellings in labels.items():
        firsts: dict[str, str] = {}
        for label in sorted(spellings):
            if (first := firsts.setdefault(_plain(label), label)) != label:
                problems.append(f"{lemma} has both '{first}' and '{label}'")
        for first, second in combinations(list(firsts.values())[:MOST_COMPARED], 2):
            if _may_be_a_slip(first, second) and not {(lemma, first), (lemma, second)} <= stored:
                log.warning("%s has both '%s' and '%s'. If one is a slip, correct it.", lemma, first, second)
    if problems:
        fix = "Nothing was stored. Spell each label one way; --word W --sense OLD --as NEW renames a stored one."
        raise InputError("\n  ".join(["Some labels differ only in how they are written:", *problems, fix]))


def _plain(label: str) -> str:
    """Between two digits a hyphen matters: 1-2 is not 12."""
    return re.sub(r"(?<!\d)[\s_\-]|[\s_\-](?!\d)", "", unicodedata.normalize("NFKC", label).lower())


def _may_be_a_slip(first: str, second: str) -> bool:
    """Numbered senses are alike on purpose."""
    is_numbered = any(map(str.isdigit, first + second))
    return not is_numbered and SequenceMatcher(None, first.lower(), second.lower()).ratio() >= LIKE_A_SLIP
