"""A row whose contexts each hold both words, as in CoSimLex."""

import logging

from ctxsim.indexer.readers.cells import BadRow
from ctxsim.indexer.readers.finding import spans_of_word
from ctxsim.indexer.readers.marks import order_evidence, parse_marks
from ctxsim.indexer.readers.spans import SpanChecks, fits
from ctxsim.indexer.readers.tables import Record
from ctxsim.indexer.readers.targets import use_at, with_marks, word_and_pos
from ctxsim.query.records.datasets import Pair
from ctxsim.query.records.uses import Span

log = logging.getLogger(__name__)

CLEAR_EVIDENCE = 0.2


def two_slots(record: Record, lang: str, origin: object, checks: SpanChecks) -> tuple[Pair, ...]:
    (word1, pos1), (word2, pos2) = word_and_pos(record, "1"), word_and_pos(record, "2")
    pairs: list[Pair] = []
    for n in "12":
        column = record.header(f"context{n}")
        text, spans = parse_marks(with_marks(record.cell(f"context{n}")), column)
        inflected = [record.cell(f"word{word}_context{n}").strip() for word in "12"]
        if len(spans) == 2:
            earlier = [pairs[0].left.form, pairs[0].right.form] if pairs else ["", ""]
            order = _order([text[slice(*span)] for span in spans], [inflected, [word1, word2], earlier])
            if not order and word1 != word2:
                log.warning(
                    "%s, line %d: cannot tell which mark in context%s is '%s', and took the first. "
                    "To say which, add the columns word1_context%s and word2_context%s.",
                    *(origin, record.line, n, word1, n, n),
                )
            left, right = spans[::-1] if order < 0 else spans
        elif len(spans) < 2 and word1 and word2:
            left, right = _found(text, spans, [word1, word2], inflected, lang, column, record.line, checks)
        else:
            fault = "a missing" if len(spans) < 2 else "an extra"
            raise BadRow(f"{column} has {fault} mark: {len(spans)} in place of 2; mark targets <b>like this</b>")
        uses = use_at(text, left, word1, pos1, lang), use_at(text, right, word2, pos2, lang)
        pairs.append(Pair(*uses, record.rating(f"sim{n}")))
    return tuple(pairs)


def _order(forms: list[str], witnesses: list[list[str]]) -> float:
    evidence = (order_evidence(forms, words) for words in witnesses if any(words))
    return next((value for value in evidence if abs(value) >= CLEAR_EVIDENCE), 0)


def _found(
    text: str,
    marks: list[Span],
    words: list[str],
    forms: list[str],
    lang: str,
    column: str,
    line: int,
    checks: SpanChecks,
) -> tuple[Span, Span]:
    """The positions of both words, of which one may be marked."""

    def find(side: int, taken: Span | None = None) -> Span:
        return checks.find(text, words[side], lang, column, line, forms[side], taken)

    if not marks:
        left = find(0)
        return left, find(1, left)
    [mark] = marks
    is_left, is_right = (mark in spans_of_word(text, word, lang) for word in words)
    if is_left == is_right:
        is_left, is_right = (fits(text, mark, form or word, lang) for form, word in zip(forms, words, strict=True))
    if is_left == is_right:
        raise BadRow(f"{column} has a missing mark: 1 in place of 2; mark both targets <b>like this</b>")
    return (mark, find(1, mark)) if is_left else (find(0, mark), mark)
