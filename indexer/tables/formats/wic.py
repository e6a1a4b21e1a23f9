"""WiC, with no header: lemma, part of speech, two token positions, two tokenised sentences."""

import re

from ctxsim.indexer.tables.columns import BadRow, part_of_speech
from ctxsim.indexer.tables.grids import GridRow
from ctxsim.indexer.tables.ratings import rated_pairs
from ctxsim.indexer.tables.source import Source
from ctxsim.indexer.tables.span_checks import SpanChecks, read_published
from ctxsim.indexer.tables.table import Table
from ctxsim.query.records.datasets import Dataset, Pair, PairRow
from ctxsim.query.records.uses import Use, Word

TOKEN_POSITIONS = re.compile(r"\s*([0-9]{1,6})-([0-9]{1,6})\s*")


def starts(cells: list[str], source: Source) -> bool:
    return len(cells) >= 5 and TOKEN_POSITIONS.fullmatch(cells[2]) is not None


def _row(row: GridRow, lang: str, checks: SpanChecks) -> PairRow:
    if len(row.cells) < 5 or "".join(row.cells[5:]).strip():
        raise BadRow(f"it has {len(row.cells)} cells in place of 5; check its delimiters")
    lemma, pos, given, *sentences = (cell.strip() for cell in row.cells[:5])
    if not (positions := TOKEN_POSITIONS.fullmatch(given)):
        raise BadRow(f"the token positions are '{given[:40]}'; write them like 2-5")
    uses = []
    for sentence, position in zip(sentences, map(int, positions.groups()), strict=True):
        tokens = list(re.finditer(r"\S+", sentence))
        if position >= len(tokens):
            raise BadRow(f"position {position} is past the sentence's {len(tokens)} tokens; count from 0")
        span = checks.check(sentence, tokens[position].span(), lemma, lang, row.line)
        word = Word(lemma or tokens[position][0], part_of_speech(pos))
        uses.append(Use(sentence, *span, word, has_given_word=bool(lemma)))
    return PairRow((Pair(uses[0], uses[1]),), row.line)


def read(table: Table) -> Dataset:
    lang = table.source.language()
    rows, lost_lines = read_published(
        table, lambda reading, checks: reading.parse_headless(lambda row: _row(row, lang, checks))
    )
    return rated_pairs(rows, lang, table.source, lost_lines)
