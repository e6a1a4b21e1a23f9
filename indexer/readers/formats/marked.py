"""CoSimLex, the task's kits, and the user's own table: two contexts with marked targets."""

import logging
from collections import Counter
from pathlib import Path

from ctxsim.indexer.readers.marks import TAG, order_evidence, parse_marks
from ctxsim.indexer.readers.ratings import with_gold
from ctxsim.indexer.readers.tables import BadRow, Record, Table, has_columns, number, part_of_speech
from ctxsim.query.errors import InputError
from ctxsim.query.records import Dataset, Pair, PairRow, Span, Use, Word

log = logging.getLogger(__name__)

CONTEXTS = ("context1", "context2")
COLUMNS = (
    *CONTEXTS,
    *("word", "word1", "word2", "pos", "pos1", "pos2", "sim", "sim1", "sim2"),
    *(f"word{word}{context}" for word in "12" for context in CONTEXTS),
)
GOLD_LOOKALIKES = {"gold", "gold1", "label", "rating", "rating1", "score", "score1", "similarity", "similarity1"}
CLEAR_EVIDENCE = 0.2

starts = has_columns(*CONTEXTS)


def read(table: Table, gold: Path | None) -> Dataset:
    marks = _usual_marks(table)
    wanted, unwanted = ({"sim"}, {"sim1", "sim2"}) if marks == 1 else ({"sim1", "sim2"}, {"sim"})
    present = set(table.columns)
    if not wanted <= present and present & (wanted | unwanted):
        raise InputError(
            f"{table.path} has {marks} marked in each context, so its gold belongs in {' and '.join(sorted(wanted))}. "
            "Rename or add the columns."
        )
    if not wanted <= present and not gold and (lookalikes := present & GOLD_LOOKALIKES):
        log.warning("%s: '%s' is not read as gold. To use it, name it %s.", table.path, min(lookalikes), min(wanted))
    items = table.parse_records(COLUMNS, lambda record, line: item_of(record, marks, line, table.path))
    return Dataset.of_pairs(table.lang, with_gold(items, gold, table))


def _usual_marks(table: Table) -> int:
    """One or two marks in a context, as most of the file has it."""
    places = [table.columns.index(context) for context in CONTEXTS]
    cells = (row.cells[place] for row in table.rows[1:] for place in places if place < len(row.cells))
    counts = Counter(sum(not closes for closes, _ in TAG.findall(cell)) for cell in cells)
    if counts[1] == counts[2]:
        return 2 if "sim1" in table.columns else 1
    return 1 if counts[1] > counts[2] else 2


def item_of(given: Record, marks: int, line: int, origin: object) -> PairRow:
    record = dict.fromkeys(COLUMNS, "") | given
    lemmas = [(record[f"word{n}"] or record["word"]).strip() for n in "12"]
    parts = [part_of_speech(record[f"pos{n}"] or record["pos"]) for n in "12"]
    contexts = [parse_marks(record[column], column) for column in CONTEXTS]
    for column, (_, spans) in zip(CONTEXTS, contexts, strict=True):
        if len(spans) != marks:
            fault = "a missing" if len(spans) < marks else "an extra"
            raise BadRow(f"{column} has {fault} mark: {len(spans)} in place of {marks}; mark targets <b>like this</b>")

    def occurrence(text: str, span: Span, word: int) -> Use:
        return Use(text, *span, Word(lemmas[word] or text[slice(*span)].lower(), parts[word]))

    if marks == 1:
        first, second = (occurrence(text, spans[0], word) for word, (text, spans) in enumerate(contexts))
        return PairRow((Pair(first, second, number(record["sim"], "sim")),), line)

    slots: list[Pair] = []
    for n, (text, spans) in enumerate(contexts, 1):
        forms = [text[slice(*span)] for span in spans]
        inflected = [record[f"word{word}context{n}"].strip() for word in "12"]
        earlier = [slots[0].left.form, slots[0].right.form] if slots else ["", ""]
        evidence = (order_evidence(forms, words) for words in (inflected, lemmas, earlier) if any(words))
        order = next((value for value in evidence if abs(value) >= CLEAR_EVIDENCE), 0)
        if not order and lemmas[0] != lemmas[1]:
            log.warning(
                "%s, line %d: cannot tell which mark in context%d is '%s', and took the first. "
                "To say which, add the columns word1_context%d and word2_context%d.",
                *(origin, line, n, lemmas[0], n, n),
            )
        one, other = spans[::-1] if order < 0 else spans
        slots.append(Pair(occurrence(text, one, 0), occurrence(text, other, 1), number(record[f"sim{n}"], f"sim{n}")))
    return PairRow(tuple(slots), line)
