"""WiC, with no header: lemma, part of speech, two token positions, two tokenised sentences."""

import re
from pathlib import Path

from ctxsim.indexer.readers.grids import GridRow
from ctxsim.indexer.readers.ratings import with_gold
from ctxsim.indexer.readers.tables import BadRow, Table, part_of_speech
from ctxsim.query.records import Dataset, Pair, PairRow, Use, Word

POSITIONS = re.compile(r"\s*([0-9]{1,6})-([0-9]{1,6})\s*")


def starts(cells: list[str]) -> bool:
    return len(cells) >= 5 and POSITIONS.fullmatch(cells[2]) is not None


def _item(row: GridRow) -> PairRow:
    if len(row.cells) < 5 or "".join(row.cells[5:]).strip():
        raise BadRow(f"it has {len(row.cells)} cells in place of 5; check its delimiters")
    lemma, pos, place, *sentences = (cell.strip() for cell in row.cells[:5])
    if not (positions := POSITIONS.fullmatch(place)):
        raise BadRow(f"the token positions are '{place[:40]}'; write them like 2-5")
    occurrences = []
    for sentence, position in zip(sentences, map(int, positions.groups()), strict=True):
        tokens = list(re.finditer(r"\S+", sentence))
        if position >= len(tokens):
            raise BadRow(f"position {position} is past the sentence's {len(tokens)} tokens; count from 0")
        word = Word(lemma or tokens[position][0], part_of_speech(pos))
        occurrences.append(Use(sentence, *tokens[position].span(), word))
    return PairRow((Pair(occurrences[0], occurrences[1]),), row.line)


def read(table: Table, gold: Path | None) -> Dataset:
    beside = table.path.with_name(table.path.name.replace(".data.", ".gold."))
    if gold is None and beside != table.path and beside.is_file():
        gold = beside
    return Dataset.of_pairs(table.lang, with_gold(table.parse_headless(_item), gold, table))
