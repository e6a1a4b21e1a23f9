"""From a row's cells, or from typed texts, to uses.

A target is at its mark, else at its offsets, else at a form of its word.
"""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from ctxsim.indexer.lemmas import lemma_of
from ctxsim.indexer.tables.columns import BadRow, Positions, offset, part_of_speech, plain_header
from ctxsim.indexer.tables.grids import PartlyBold
from ctxsim.indexer.tables.span_checks import SpanChecks, fits
from ctxsim.indexer.tables.spans import TAG, order_evidence, parse_marks, spans_of_word
from ctxsim.indexer.tables.table import Record, Table
from ctxsim.query.errors import InputError
from ctxsim.query.records.datasets import Dataset, Pair, PairRow
from ctxsim.query.records.uses import Span, Use, Word
from ctxsim.query.wordnet.languages import languages_of_sides

log = logging.getLogger(__name__)

CLEAR_EVIDENCE = 0.2
TYPED = "the text"


def with_marks(cell: str) -> str:
    """In a workbook, bold text is a mark, unless the cell has marks of its own."""
    return cell.marked if isinstance(cell, PartlyBold) and not TAG.search(cell) else str(cell)


def without_needless_targets(table: Table, positions: Positions) -> Positions:
    """A column `target` may be anything, such as a class. It is taken for the word only where a mark is lacking."""
    contexts = (table.column(found[0]) for name, found in positions.items() if name.startswith("context"))
    guessed = [
        name
        for name, found in positions.items()
        if name not in table.mapped and plain_header(table.headers[found[0]]).startswith("target")
    ]
    if guessed and all(TAG.search(with_marks(cell)) for cells in contexts for cell in cells):
        return {name: found for name, found in positions.items() if name not in guessed}
    return positions


def use_at(text: str, span: Span, word: str, pos: str, lang: str) -> Use:
    """Without a word, senses are looked up under the form, and under its lemma only where the form has none."""
    if word:
        return Use(text, *span, Word(word, pos), has_given_word=True)
    form = text[slice(*span)]
    lemma = lemma_of(form, lang)
    return Use(text, *span, Word(form.lower(), pos), dictionary_form=None if lemma == form.lower() else lemma)


def _word_and_pos(record: Record, side: str) -> tuple[str, str]:
    return record.cell(f"word{side}", "word").strip(), part_of_speech(record.cell(f"pos{side}", "pos"))


def single_use(record: Record, side: str, lang: str, checks: SpanChecks) -> Use:
    """The one target of context1 or context2 or, where `side` is empty, of context."""
    column, cell = record.header(f"context{side}"), with_marks(record.cell(f"context{side}"))
    word, pos = _word_and_pos(record, side)
    text, spans = parse_marks(cell, column)
    if len(spans) > 1:
        raise BadRow(f"{column} has an extra mark: {len(spans)} in place of 1; mark targets <b>like this</b>")
    if spans:
        checks.check_mark(text[slice(*spans[0])], word, record.line)
        return use_at(text, spans[0], word, pos, lang)
    edges = [(record.cell(name), record.header(name)) for name in (f"start{side}", f"end{side}")]
    if any(edge.strip() not in ("", "NA") for edge, _ in edges):
        span = checks.check(cell, (offset(*edges[0]), offset(*edges[1])), word, lang, record.line)
        return use_at(cell, span, word, pos, lang)
    if not word:
        raise BadRow(f"{column} has a missing mark; mark the target <b>like this</b>, or give its word or its offsets")
    return use_at(text, checks.find(text, word, lang, column, record.line), word, pos, lang)


def two_slots(record: Record, lang: str, origin: object, checks: SpanChecks) -> tuple[Pair, ...]:
    """The pair of word1 and word2 within each of the two contexts, as in CoSimLex."""
    (word1, pos1), (word2, pos2) = _word_and_pos(record, "1"), _word_and_pos(record, "2")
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
            left, right = _find_both(text, spans, [word1, word2], inflected, lang, column, record.line, checks)
        else:
            fault = "a missing" if len(spans) < 2 else "an extra"
            raise BadRow(f"{column} has {fault} mark: {len(spans)} in place of 2; mark targets <b>like this</b>")
        uses = use_at(text, left, word1, pos1, lang), use_at(text, right, word2, pos2, lang)
        pairs.append(Pair(*uses, record.rating(f"sim{n}")))
    return tuple(pairs)


def _order(forms: list[str], word_pairs: list[list[str]]) -> float:
    """By the first of `word_pairs` that tells: positive if the forms are in its order, negative if swapped, else 0."""
    evidence = (order_evidence(forms, words) for words in word_pairs if any(words))
    return next((value for value in evidence if abs(value) >= CLEAR_EVIDENCE), 0)


def _find_both(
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


def typed_use(text: str, lang: str, lemma: str | None, pos: str | None, task: str) -> Use:
    with _refusing_bad_text(task):
        record = _record({"context": text, "word": lemma or "", "pos": pos or ""})
        return single_use(record, "", lang, SpanChecks())._replace(line=1)


def typed_pairs(
    text1: str, text2: str | None, lang: str, lemmas: Sequence[str] = (), parts_of_speech: Sequence[str] = ()
) -> Dataset:
    """One item: a text with two marks, or two texts with one mark each or two each."""
    cells = {"context1": text1, "context2": text2 or text1}
    for column, kind, given in (("word", "lemmas", lemmas), ("pos", "parts of speech", parts_of_speech)):
        if len(given) > 2:
            raise InputError(f"There are {len(given)} {kind}. Give one for both targets, or one for each.")
        cells |= {f"{column}1": given[0], f"{column}2": given[-1]} if given else {}
    with _refusing_bad_text("compare"):
        record = _record(cells)
        _, spans = parse_marks(text1, "the first text")
        counts = (len(spans),) if text2 is None else (len(spans), len(parse_marks(text2, "the second text")[1]))
        if counts not in ((2,), (1, 1), (2, 2)):
            raise BadRow(
                f"it finds {' and '.join(map(str, counts))} marked targets. Mark them <b>like this</b>: "
                "two in one text, or one or two in each of two texts"
            )
        checks = SpanChecks()
        if counts[0] == 2:
            pairs = two_slots(record, lang, TYPED, checks)
        else:
            left_lang, right_lang = languages_of_sides(lang)
            pairs = (Pair(single_use(record, "1", left_lang, checks), single_use(record, "2", right_lang, checks)),)
    return Dataset.of_pairs(lang, [PairRow(pairs if text2 else pairs[:1], 1)])


def _record(cells: dict[str, str]) -> Record:
    if others := [cell for cell in cells.values() if not isinstance(cell, str)]:
        raise BadRow(f"{others[0]!r:.60} is no text; for lists and data frames, use load()")
    try:
        "".join(cells.values()).encode()
    except UnicodeEncodeError as error:
        raise BadRow("the text is not valid Unicode; set the terminal's encoding to UTF-8") from error
    return Record(1, list(cells.values()), {name: [position] for position, name in enumerate(cells)}, list(cells))


@contextmanager
def _refusing_bad_text(task: str) -> Iterator[None]:
    try:
        yield
    except BadRow as problem:
        raise InputError(f"Cannot {task}: {problem}.") from problem
