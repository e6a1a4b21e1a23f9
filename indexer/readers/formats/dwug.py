"""DWUG: uses.csv, with judgments.csv beside it. Each judged pair of uses is an item, and its gold the mean judgment."""

import re
from pathlib import Path
from statistics import fmean

from ctxsim.indexer.readers.tables import PARTS_OF_SPEECH, BadRow, Record, Table, has_columns, number
from ctxsim.query.errors import InputError
from ctxsim.query.records import Dataset, Pair, PairRow, Use, Word

USE_COLUMNS = ("identifier", "context", "indexestargettoken")
JUDGMENT_COLUMNS = ("identifier1", "identifier2", "judgment")
CANNOT_DECIDE = 0

starts = has_columns(*USE_COLUMNS)


def _use(record: Record) -> Use:
    text, place = record["context"], record["indexestargettoken"]
    span = re.fullmatch(r"\s*([0-9]{1,6}):([0-9]{1,6})\s*", place)
    start, end = map(int, span.groups()) if span else (0, 0)
    target = text[start:end]
    if end > len(text) or not target.strip():
        raise BadRow(f"indexes_target_token is '{place[:40]}', which marks no word of the context; write start:end")
    stem, _, tag = record["lemma"].strip().rpartition("_")
    word = Word(stem, PARTS_OF_SPEECH[tag]) if stem and tag in PARTS_OF_SPEECH else Word(record["lemma"].strip())
    return Use(text, start, end, word if word.lemma else Word(target.lower()))


def read(table: Table, gold: Path | None) -> Dataset:
    uses: dict[str, tuple[Use, int]] = {}

    def add_use(record: Record, line: int) -> None:
        if (identifier := record["identifier"].strip()) in uses:
            raise BadRow(f"the identifier '{identifier}' is on line {uses[identifier][1]} too; give each use its own")
        uses[identifier] = _use(record), line

    table.parse_records((*USE_COLUMNS, "lemma"), add_use)
    path = gold or min(table.path.parent.glob("judgments.*"), default=None)
    judgments = path and Table.read(path, has_columns(*JUDGMENT_COLUMNS), table.lang, table.encoding, files=table.files)
    if not judgments or not judgments.rows:
        raise InputError(
            f"{table.path} needs a table of identifier1, identifier2 and judgment. "
            "Put judgments.csv beside it, or name it with --gold."
        )
    pairs: dict[tuple[str, str], list[float]] = {}

    def add_judgment(record: Record, line: int) -> None:
        pair = record["identifier1"].strip(), record["identifier2"].strip()
        if strangers := [identifier for identifier in pair if identifier not in uses]:
            raise BadRow(f"'{strangers[0]}' is not in {table.path.name}; add the use or delete the judgment")
        ratings = pairs.setdefault(pair[::-1] if pair[::-1] in pairs else pair, [])
        if (rating := number(record["judgment"], "judgment")) not in (None, CANNOT_DECIDE):
            ratings.append(rating)

    judgments.parse_records(JUDGMENT_COLUMNS, add_judgment)
    rows = (
        PairRow((Pair(uses[one][0], uses[other][0], fmean(ratings) if ratings else None),), uses[one][1])
        for (one, other), ratings in pairs.items()
    )
    return Dataset.of_pairs(table.lang, rows)
