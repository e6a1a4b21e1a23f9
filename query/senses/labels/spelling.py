"""Labels as people type them."""

import logging
import re
import unicodedata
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


def label_in(cell: str) -> str:
    """Empty if the cell has none."""
    return "" if (label := tidied(cell)) in MISSING else label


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
