"""Checking positions that a file states. One that is off would give another token's vector, and no error."""

import logging
import re
import unicodedata
from collections.abc import Callable
from contextlib import suppress
from difflib import SequenceMatcher
from enum import StrEnum
from typing import NamedTuple

from ctxsim.indexer.lemmas import (
    SHORTEST_STEM,
    TOKEN,
    dictionary_lemma,
    folded,
    has_spaces,
    may_be_form_of,
    possible_lemmas,
)
from ctxsim.indexer.tables.columns import BadRow
from ctxsim.indexer.tables.spans import find_word, spans_of_word
from ctxsim.indexer.tables.table import Parsed, Table
from ctxsim.query.errors import MOST_PROBLEMS_SHOWN, InputError, bad_rows, row_location
from ctxsim.query.records.uses import Span
from ctxsim.query.wordnet.function_words import function_words

log = logging.getLogger(__name__)

# Old spellings and OCR errors keep more of a word than this, and other words rarely do.
LEAST_SIMILARITY = 0.6
SPARE_WORDS_IN_A_MARK = 1
LONG_CHARACTER = re.compile("[\U00010000-\U0010ffff]")


class Outcome(StrEnum):
    """What becomes of a position that may miss its word. In a user's own table, all but the first are refused."""

    MENDED = "the word's one place in the text is taken"
    IN_DOUBT = "it is kept, since it resembles the word"
    LOST = "the row is left out"


class Mismatch(NamedTuple):
    line: int
    problem: str
    outcome: Outcome


class SpanChecks:
    """Gathers the rows of one table whose positions do not fit their words, and those whose target is in doubt.

    JavaScript, Java and Excel count in UTF-16, where an emoji is two characters.
    """

    def __init__(self, counts_utf16: bool = False) -> None:
        self._counts_utf16, self.has_long_characters = counts_utf16, False
        self.lines: set[int] = set()
        self.forms: set[str] = set()
        self.mismatches: list[Mismatch] = []
        self.doubts: list[str] = []

    def find(
        self, text: str, word: str, lang: str, column: str, line: int, form: str = "", taken: Span | None = None
    ) -> Span:
        span, is_guess = find_word(text, word, lang, column, form, taken)
        if is_guess:
            self.doubts.append(f"line {line}: '{text[slice(*span)]}' is taken for '{word}' on its look alone")
        return span

    def check_mark(self, form: str, word: str, line: int) -> None:
        """Bold type or markup around a whole sentence was not meant as a mark."""
        if word and len(form.split()) > len(TOKEN.findall(word)) + SPARE_WORDS_IN_A_MARK:
            self.doubts.append(f"line {line}: the mark holds '{form[:60]}', which is more than '{word}'")

    def check(self, text: str, span: Span, word: str, lang: str, line: int) -> Span:
        """The span, or the word's one place if it misses that. Without a `word`, it only has to be whole words."""
        if LONG_CHARACTER.search(text, 0, span[1]):
            self.has_long_characters = True
            span = (_from_utf16(text, span[0]), _from_utf16(text, span[1])) if self._counts_utf16 else span
        form = text[slice(*span)]
        if span[1] > len(text) or not form.strip():
            raise BadRow(
                f"{span[0]} to {span[1]} marks no word of a text of {len(text)} characters; "
                "count the characters from 0, and end after the word"
            )
        self.lines.add(line)
        self.forms.add(form.lower())
        does_fit = fits(text, span, word, lang)
        if does_fit and not _may_be_another_word(form, word, lang):
            return span
        places = spans_of_word(text, word, lang) if word else []
        resembles = _resembles(text, span, word, lang, does_fit)
        if span in places or (resembles and not places):
            if not does_fit:
                self.doubts.append(f"line {line}: '{form[:40]}' is taken for '{word}' on its look alone")
            return span
        places = [(start, end) for start, end in places if start < span[1] and span[0] < end] or places
        outcome = Outcome.IN_DOUBT if resembles else Outcome.MENDED if len(places) == 1 else Outcome.LOST
        wanted = f"no known form of '{word}'" if word else "no whole word"
        self.mismatches.append(Mismatch(line, f"the position gives '{form[:40]}', which is {wanted}", outcome))
        return places[0] if outcome is Outcome.MENDED else span

    def are_mostly_wrong(self) -> bool:
        return bool(self.mismatches) and 2 * len({mismatch.line for mismatch in self.mismatches}) >= len(self.lines)


def _from_utf16(text: str, offset: int) -> int:
    units = text.encode("utf-16-le")
    return len(units[: 2 * offset].decode("utf-16-le", "ignore")) + max(offset - len(units) // 2, 0)


def _may_be_another_word(form: str, word: str, lang: str) -> bool:
    """Whether the dictionary has it, and under another lemma, as "tank" is no form of "bank"."""
    if not word or _letters(word) in _letters(form) or _letters(form).startswith(_letters(word)[:SHORTEST_STEM]):
        return False
    return bool(dictionary_lemma(form, lang)) and not may_be_form_of(form, folded(word, lang), lang)


def _resembles(text: str, span: Span, word: str, lang: str, does_fit: bool) -> bool:
    """Whether it could be a form that the dictionary lacks: a whole word, with half of the lemma's letters."""
    form = text[slice(*span)].strip()
    is_function_word = lang == "en" and folded(form) in function_words(lang)
    if is_function_word or _cuts_a_word(text, span[0]) or _cuts_a_word(text, span[1]):
        return False
    shared = sum(block.size for block in SequenceMatcher(None, _letters(form), _letters(word)).get_matching_blocks())
    return does_fit or 2 * shared >= len(_letters(word))


def fits(text: str, span: Span, word: str, lang: str) -> bool:
    start, end = span
    form = text[start:end].strip()
    if word and _letters(form) == _letters(word) and not _cuts_a_word(text, start):
        return True
    if _cuts_a_word(text, start) or _cuts_a_word(text, end):
        # Some languages join articles and endings to the word, and the span leaves them out.
        return bool(word) and folded(form) == folded(word)
    if not word:
        return True
    if not has_spaces(form):
        return _letters(word) in _letters(form)
    return _are_alike(form, word) or any(
        _are_alike(lemma, word) or (len(lemma) > 2 and _letters(word).endswith(_letters(lemma)))
        for token in TOKEN.findall(form)
        for lemma in possible_lemmas(token, lang)
    )


def _cuts_a_word(text: str, position: int) -> bool:
    around = text[max(position - 1, 0) : position + 1]
    return len(around) == 2 and TOKEN.fullmatch(around) is not None and has_spaces(around)


def _letters(spelling: str) -> str:
    """Without case, accents, spaces or punctuation."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", spelling[:200]).casefold()))


def _are_alike(form: str, word: str) -> bool:
    form, word = _letters(form), _letters(word)
    is_part = len(word) > 2 and word in form
    return is_part or SequenceMatcher(None, form, word).ratio() >= LEAST_SIMILARITY


def _best_reading(table: Table, parse: Callable[[Table, SpanChecks], Parsed]) -> tuple[Parsed, SpanChecks]:
    """Parse a table, with its quotes, spaces, line ends and emoji taken in the way that its positions fit best."""
    readings, checks, failure = [], SpanChecks(), None
    try:
        readings.append((parse(table, checks), checks, table))
    except InputError as error:
        failure = error
    others = [(table, True)] if checks.has_long_characters else []
    others += [(other, False) for other in table.rereadings()] if checks.mismatches or failure else []
    for other, counts_utf16 in others:
        with suppress(InputError):
            checks = SpanChecks(counts_utf16)
            parsed = parse(other, checks)
            if checks.lines:
                readings.append((parsed, checks, other))
    if not readings:
        assert failure
        raise failure
    # A position that is off may give a whole word by chance, but hardly one that the other rows have.
    parsed, checks, chosen = min(readings, key=lambda reading: (len(reading[1].mismatches), len(reading[1].forms)))
    chosen.warn_of_caveat()
    if checks.are_mostly_wrong():
        fix = "count from 0 in the text as it stands in the cell, and end after the word; or check --lang"
        raise _refusal(table, checks.mismatches, fix)
    return parsed, checks


def read_checked(table: Table, parse: Callable[[Table, SpanChecks], Parsed]) -> Parsed:
    """A user's own table. A position that misses its word and cannot be mended is refused."""
    parsed, checks = _best_reading(table, parse)
    if lost := [mismatch for mismatch in checks.mismatches if mismatch.outcome is not Outcome.MENDED]:
        raise _refusal(table, lost, "correct the position, or mark the target <b>like this</b>")
    _warn(table, checks)
    return parsed


def read_published(table: Table, parse: Callable[[Table, SpanChecks], Parsed]) -> tuple[Parsed, set[int]]:
    """A published table, and the lines to leave out of it, since their positions cannot be mended."""
    parsed, checks = _best_reading(table, parse)
    _warn(table, checks)
    return parsed, {mismatch.line for mismatch in checks.mismatches if mismatch.outcome is Outcome.LOST}


def _refusal(table: Table, mismatches: list[Mismatch], fix: str) -> InputError:
    return bad_rows([f"{row_location(table.path, line)}: {problem}; {fix}" for line, problem, _ in mismatches])


def _warn(table: Table, checks: SpanChecks) -> None:
    mismatches = [f"line {line}: {problem}; {outcome}" for line, problem, outcome in checks.mismatches]
    for heading, notes in (
        ("these positions do not fit their word", mismatches),
        ("check these targets, and where one is wrong, mark the right one", checks.doubts),
    ):
        if notes:
            log.warning("%s: %s:\n  %s", table.path, heading, "\n  ".join(notes[:MOST_PROBLEMS_SHOWN]))
