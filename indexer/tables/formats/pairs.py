"""A table of pairs: the user's own, CoSimLex, MCL-WiC, SuperGLUE's WiC and TempoWiC."""

import logging
import re
from collections import Counter
from dataclasses import replace

from ctxsim.indexer.tables.columns import GOLD, NAMES, Positions
from ctxsim.indexer.tables.ratings import (
    check_decimal_commas,
    gold_file,
    rated_pairs,
    say_there_is_no_gold,
    with_label_as_gold,
)
from ctxsim.indexer.tables.source import Source
from ctxsim.indexer.tables.span_checks import SpanChecks, read_checked, read_published
from ctxsim.indexer.tables.spans import TAG, spans_of_word
from ctxsim.indexer.tables.table import Record, Table
from ctxsim.indexer.tables.targets import single_use, two_slots, with_marks, without_needless_targets
from ctxsim.query.errors import InputError
from ctxsim.query.records.datasets import Dataset, Pair, PairRow
from ctxsim.query.wordnet.languages import languages_of_sides

log = logging.getLogger(__name__)

CONTEXTS = ("context1", "context2")
COLUMNS = [name for name in NAMES if name not in ("context", "start", "end")]
MCL_WIC_ID = re.compile(r"(?:training|dev|test|trial)\.([a-z]{2})-([a-z]{2})\.\d+")
TEMPOWIC_HEADER = "tweet1.text"
ROWS_SAMPLED = 200


def starts(cells: list[str], source: Source) -> bool:
    return "context" not in source.columns and source.has_columns(cells, *CONTEXTS)


def read(table: Table) -> Dataset:
    ids = table.positions(["id"]).get("id")
    named = MCL_WIC_ID.fullmatch(table.column(ids[0])[0]) if ids and len(table.rows) > 1 else None
    lang = table.source.language(stated=f"{named[1]}-{named[2]}" if named else None)
    is_published = bool(named) or TEMPOWIC_HEADER in table.headers
    # A table that is scored and given back keeps all its rows.
    return read_pairs(table, lang, may_lose_rows=is_published and table.source.wants_gold)


def read_pairs(table: Table, lang: str, may_lose_rows: bool = False) -> Dataset:
    positions, slots = _columns(table, lang)
    left_lang, right_lang = languages_of_sides(lang)
    if slots == 2 and left_lang != right_lang:
        raise InputError(f"{table.path} compares two words within each text, so it has one language. Correct --lang.")

    def parse(reading: Table, checks: SpanChecks) -> tuple[list[PairRow], list[list[str]]]:
        others = reading.other_positions(positions)

        def row_of(record: Record) -> PairRow:
            if slots == 2:
                pairs = two_slots(record, lang, table.path, checks)
            else:
                uses = single_use(record, "1", left_lang, checks), single_use(record, "2", right_lang, checks)
                pairs = (Pair(*uses, record.rating("sim")),)
            return PairRow(pairs, record.line, str(record.cell("id")) or None, record.others(others))

        return reading.parse_records(positions, row_of), reading.as_given()

    if may_lose_rows:
        (rows, as_given), lost_lines = read_published(table, parse)
    else:
        (rows, as_given), lost_lines = read_checked(table, parse), set()
    header, *given = as_given
    kept = [cells for cells, row in zip(given, rows, strict=True) if row.line not in lost_lines]
    return replace(rated_pairs(rows, lang, table.source, lost_lines), table=[header, *kept])


def _columns(table: Table, lang: str) -> tuple[Positions, int]:
    """Where each column is, and the slots of an item."""
    has_gold_file = gold_file(table.source) is not None
    # With a gold file, --column sim=… names a column of that file.
    elsewhere = table.mapped.keys() & GOLD if has_gold_file else ()
    positions = without_needless_targets(table, table.positions([name for name in COLUMNS if name not in elsewhere]))
    slots = _slots(table, positions, lang)
    if not table.source.wants_gold:
        return {name: found for name, found in positions.items() if name not in GOLD}, slots
    if slots == 1 and not has_gold_file:
        positions = with_label_as_gold(table, positions)
    wanted, present = ["sim"] if slots == 1 else ["sim1", "sim2"], positions.keys() & GOLD
    if present and not present.issuperset(wanted):
        raise InputError(
            f"{table.path} has {slots} marked in each context, so its gold belongs in {' and '.join(wanted)}. "
            "Rename or add the columns, or name them with --column."
        )
    if not present and not has_gold_file:
        say_there_is_no_gold(table, positions, wanted[0])
    positions = {name: found for name, found in positions.items() if name not in GOLD or name in wanted}
    check_decimal_commas(table, positions)
    return positions, slots


def _slots(table: Table, positions: Positions, lang: str) -> int:
    """As many as most contexts have marks. Where most have none, the gold says, or else the words do."""
    contexts = [[with_marks(cell) for cell in table.column(positions[name][0])] for name in CONTEXTS]
    marks = Counter(sum(not closes for closes, _ in TAG.findall(cell)) for cells in contexts for cell in cells)
    if marks[1] != marks[2] and marks[1] + marks[2] > marks[0]:
        return 1 if marks[1] > marks[2] else 2
    if "sim1" in positions or "word1_context1" in positions:
        return 2
    if "sim" in positions or "start1" in positions or not {"word1", "word2"} <= positions.keys():
        return 2 if marks[2] > marks[1] and "sim" not in positions else 1
    rows = list(zip(*contexts, table.column(positions["word1"][0]), table.column(positions["word2"][0]), strict=True))
    sample = rows[:ROWS_SAMPLED]
    crossed = sum(
        bool(word1.strip() and word2.strip() and word1 != word2)
        and bool(spans_of_word(context2, word1, lang) and spans_of_word(context1, word2, lang))
        for context1, context2, word1, word2 in sample
    )
    if 2 * crossed <= len(sample):
        return 1
    log.warning(
        "%s has both words in both contexts, so they are compared within each, as in CoSimLex. "
        "To compare word1 in context1 with word2 in context2, add a column sim, which may be empty.",
        table.path,
    )
    return 2
