"""Checking positions that a file states. One that is off would give another token's vector, and no error."""

import logging
import unicodedata
from collections.abc import Callable, Sequence
from contextlib import suppress
from difflib import SequenceMatcher
from typing import NamedTuple, TypeVar

from ctxsim.indexer.readers.cells import BadRow
from ctxsim.indexer.readers.finding import find_word
from ctxsim.indexer.readers.lemmas import TOKEN, folded, has_spaces, possible_lemmas
from ctxsim.indexer.readers.tables import Table
from ctxsim.query.api.errors import MOST_PROBLEMS_SHOWN, InputError, bad_rows, row_location
from ctxsim.query.records.uses import Span

log = logging.getLogger(__name__)

Parsed = TypeVar("Parsed")

# Old spellings and OCR errors keep more of a word than this, and other words rarely do.
LEAST_LIKENESS = 0.6
MISFITS_SHOWN = 5
SPARE_WORDS_IN_A_MARK = 1


class Misfit(NamedTuple):
    line: int
    problem: str


class SpanChecks:
    """Gathers the rows of one table whose positions do not fit their words, and those whose target is in doubt."""

    def __init__(self) -> None:
        self.lines: set[int] = set()
        self.misfits: list[Misfit] = []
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
        """`word` may be empty, and then the span only has to be whole words."""
        form = text[slice(*span)]
        if span[1] > len(text) or not form.strip():
            raise BadRow(
                f"{span[0]} to {span[1]} marks no word of a text of {len(text)} characters; "
                "count the characters from 0, and end after the word"
            )
        self.lines.add(line)
        if not fits(text, span, word, lang):
            wanted = f"no form of '{word}'" if word else "no whole word"
            self.misfits.append(Misfit(line, f"the position gives '{form[:40]}', which is {wanted}"))
        return span

    def problems(self, path: object) -> list[str]:
        return [f"{row_location(path, line)}: {problem}" for line, problem in self.misfits]

    def are_mostly_wrong(self) -> bool:
        return bool(self.misfits) and 2 * len({misfit.line for misfit in self.misfits}) >= len(self.lines)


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
    return is_part or SequenceMatcher(None, form, word).ratio() >= LEAST_LIKENESS


def best_reading(table: Table, parse: Callable[[Table, SpanChecks], Parsed]) -> tuple[Parsed, SpanChecks]:
    """Parse a table, with its quotes, spaces and line ends taken in the way that its positions fit best."""
    readings, checks, failure = [], SpanChecks(), None
    try:
        readings.append((parse(table, checks), checks, table))
    except InputError as error:
        failure = error
    for other in table.rereadings() if checks.misfits or failure else ():
        with suppress(InputError):
            checks = SpanChecks()
            parsed = parse(other, checks)
            if checks.lines:
                readings.append((parsed, checks, other))
    if not readings:
        assert failure
        raise failure
    parsed, checks, chosen = min(readings, key=lambda reading: len(reading[1].misfits))
    chosen.warn_of_caveat()
    if checks.are_mostly_wrong():
        fix = "count from 0 in the text as it stands in the cell, and end after the word; or check --lang"
        raise bad_rows([f"{problem}; {fix}" for problem in checks.problems(table.path)])
    return parsed, checks


def warn_of_misfits(problems: Sequence[str]) -> None:
    if problems:
        more = [f"... and {len(problems) - MISFITS_SHOWN} more"] if len(problems) > MISFITS_SHOWN else []
        heading = "These positions do not fit their word, and are encoded as given. Check them:"
        log.warning("%s", "\n  ".join([heading, *problems[:MISFITS_SHOWN], *more]))


def read_checked(table: Table, parse: Callable[[Table, SpanChecks], Parsed]) -> Parsed:
    parsed, checks = best_reading(table, parse)
    warn_of_misfits(checks.problems(table.path))
    if checks.doubts:
        message = "%s: check these targets, and where one is wrong, mark the right one:"
        log.warning("%s", "\n  ".join([message % table.path, *checks.doubts[:MOST_PROBLEMS_SHOWN]]))
    return parsed
