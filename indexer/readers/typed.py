"""Texts that were typed as arguments, read as a table's row would be."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from ctxsim.indexer.readers.cells import BadRow
from ctxsim.indexer.readers.marks import parse_marks
from ctxsim.indexer.readers.spans import SpanChecks
from ctxsim.indexer.readers.tables import Record
from ctxsim.indexer.readers.targets import single_use
from ctxsim.indexer.readers.two_targets import two_slots
from ctxsim.query.api.errors import InputError
from ctxsim.query.lexicon.languages import languages_of_sides
from ctxsim.query.records.datasets import Dataset, Pair, PairRow
from ctxsim.query.records.uses import Use

TYPED = "the text"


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
    if strays := [cell for cell in cells.values() if not isinstance(cell, str)]:
        raise BadRow(f"{strays[0]!r:.60} is no text; for lists and data frames, use load()")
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
