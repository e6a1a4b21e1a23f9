"""From a row's cells to its uses. A target is at its mark, else at its offsets, else at a form of its word."""

from ctxsim.indexer.readers.cells import BadRow, offset, part_of_speech
from ctxsim.indexer.readers.columns import plain_header
from ctxsim.indexer.readers.lemmas import lemma_of
from ctxsim.indexer.readers.marks import TAG, parse_marks
from ctxsim.indexer.readers.spans import SpanChecks
from ctxsim.indexer.readers.tables import Record, Table
from ctxsim.indexer.readers.workbooks import PartlyBold
from ctxsim.query.records.uses import Span, Use, Word


def with_marks(cell: str) -> str:
    """In a workbook, bold text is a mark, unless the cell has marks of its own."""
    return cell.marked if isinstance(cell, PartlyBold) and not TAG.search(cell) else str(cell)


def without_needless_targets(table: Table, positions: dict[str, list[int]]) -> dict[str, list[int]]:
    """A column `target` may be anything, such as a class. It is taken for the word only where a mark is lacking."""
    contexts = (table.column(found[0]) for name, found in positions.items() if name.startswith("context"))
    mapped = table.source.mapping_for(table.rows[0].cells)
    guessed = [
        name
        for name, found in positions.items()
        if name not in mapped and plain_header(table.headers[found[0]]).startswith("target")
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


def word_and_pos(record: Record, side: str) -> tuple[str, str]:
    return record.cell(f"word{side}", "word").strip(), part_of_speech(record.cell(f"pos{side}", "pos"))


def single_use(record: Record, side: str, lang: str, checks: SpanChecks) -> Use:
    """The one target of context1 or context2 or, where `side` is empty, of context."""
    column, cell = record.header(f"context{side}"), with_marks(record.cell(f"context{side}"))
    word, pos = word_and_pos(record, side)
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
