"""What people said of a DWUG's uses: judgments of pairs, clusters, and each word's change."""

import logging
import unicodedata
from collections.abc import Callable
from pathlib import Path
from statistics import median
from typing import TypeVar

from ctxsim.indexer.readers.cells import BadRow, mean_rating
from ctxsim.indexer.readers.columns import plain_header
from ctxsim.indexer.readers.gold_columns import check_decimal_commas
from ctxsim.indexer.readers.source import Source
from ctxsim.indexer.readers.tables import Record, Table, read_table
from ctxsim.query.api.errors import InputError
from ctxsim.query.records.datasets import GoldChange, Item, Slot
from ctxsim.query.records.uses import Use, Word

log = logging.getLogger(__name__)

Parsed = TypeVar("Parsed")

TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".jsonl", ".json")
PAIR = ("identifier1", "identifier2")
CANNOT_DECIDE = 0
NO_CLUSTER = -1


def table_in(folder: Path, *stems: str) -> Path | None:
    return next((path for stem in stems for end in TABLE_SUFFIXES if (path := folder / f"{stem}{end}").is_file()), None)


def root_of(uses: Path) -> Path | None:
    """The folder of the whole DWUG, where this is its data/WORD/uses.csv."""
    data = uses.resolve().parent.parent
    return data.parent if data.name == "data" else None


def _table(source: Source, path: Path, *required: str) -> Table:
    table = read_table(source, path, lambda cells: source.has_columns(cells, *required))
    if not table.rows:
        raise InputError(f"{path} needs the columns {', '.join(required)}. Correct its header.")
    return table


def _records(table: Table, names: list[str], parse: Callable[[Record], Parsed]) -> list[Parsed]:
    positions = table.positions(names)
    check_decimal_commas(table, positions)
    return table.parse_records(positions, parse) if len(table.rows) > 1 else []


def judged_pairs(
    uses: list[Use], lost_ids: set[str | None], first_position: int, table: Table
) -> tuple[list[Item], bool]:
    """The items, and whether their gold is CoMeDi's ordinal labels. uses[0] is the data set's `first_position`.

    The judgments of the uses that were left out, `lost_ids`, are left out too.
    """
    path = table.source.gold or table_in(table.path.parent, "judgments", "labels", "instances")
    if path is None:
        log.info("%s has no judgments beside it, so its uses are built without pairs.", table.path)
        return [], False
    judgments, positions = _table(table.source, path, *PAIR), {use.id: position for position, use in enumerate(uses)}
    headers = list(map(plain_header, judgments.headers))
    is_comedi = "mediancleaned" in headers or path.stem == "instances"
    if not is_comedi and "judgment" not in headers:
        raise InputError(f"{path} needs the columns {', '.join(PAIR)} and judgment. Correct its header.")

    def parse(record: Record) -> tuple[int, int, float | None] | None:
        identifiers = [record.cell(name).strip() for name in PAIR]
        if lost_ids.intersection(identifiers):
            return None
        if strangers := [identifier for identifier in identifiers if identifier not in positions]:
            raise BadRow(f"'{strangers[0]}' is not in {table.path.name}; add the use or delete the judgment")
        rating = record.rating("judgment")
        return positions[identifiers[0]], positions[identifiers[1]], None if rating == CANNOT_DECIDE else rating

    rows = list(filter(None, _records(judgments, [*PAIR, "judgment"], parse)))
    # CoMeDi has a row for each pair, and predictions follow its order. DWUG has one for each annotator.
    pairs = [(left, right, [rating]) for left, right, rating in rows] if is_comedi else _by_pair(rows)
    items = [
        Item(
            slots=(Slot(first_position + left, first_position + right, mean_rating(ratings)),),
            line=uses[left].line,
            extra=_about(uses[left], uses[right], [] if is_comedi else ratings),
        )
        for left, right, ratings in pairs
    ]
    return items, is_comedi


def _by_pair(rows: list[tuple[int, int, float | None]]) -> list[tuple[int, int, list[float | None]]]:
    pairs: dict[tuple[int, int], list[float | None]] = {}
    for left, right, rating in rows:
        pairs.setdefault((right, left) if (right, left) in pairs else (left, right), []).append(rating)
    return [(left, right, ratings) for (left, right), ratings in pairs.items()]


def _about(left: Use, right: Use, ratings: list[float | None]) -> dict[str, str]:
    about = {"lemma": left.word.lemma, "identifier1": left.id or "", "identifier2": right.id or ""}
    if left.extra and right.extra and "grouping" in left.extra:
        about |= {"grouping1": left.extra["grouping"], "grouping2": right.extra["grouping"]}
    if given := [rating for rating in ratings if rating is not None]:
        about["median"] = f"{median(given):g}"
    return about


def with_clusters(uses: list[Use], table: Table) -> list[Use]:
    root = root_of(table.path)
    path = root and table_in(root / "clusters" / "opt", table.path.resolve().parent.name)
    if not path:
        return uses
    names = ["identifier", "cluster"]
    rows = _records(
        _table(table.source, path, *names), names, lambda record: (record.cell("identifier"), record.rating("cluster"))
    )
    clusters = {identifier.strip(): int(cluster) for identifier, cluster in rows if cluster not in (None, NO_CLUSTER)}
    return [use._replace(gold_cluster=clusters.get(use.id or "")) for use in uses]


def changes(words: dict[str, Word], table: Table) -> list[GoldChange]:
    """Those of `words`, which are keyed by their lemma as the files have it."""
    root = root_of(table.path)
    path = root and table_in(root / "stats" / "opt", "stats_groupings")
    if not path:
        return []
    # The scores take their lemmas from folders' names, which macOS stores decomposed.
    words = {unicodedata.normalize("NFC", lemma): word for lemma, word in words.items()}

    def parse(record: Record) -> GoldChange | None:
        word = words.get(unicodedata.normalize("NFC", record.cell("lemma").strip()))
        group1, _, group2 = record.cell("grouping").strip().partition("_")
        graded, binary = record.rating("change_graded"), record.rating("change_binary")
        return word and GoldChange(*word, group1, group2, graded, None if binary is None else bool(binary))

    names = ["lemma", "grouping", "change_graded"]
    return list(filter(None, _records(_table(table.source, path, *names), [*names, "change_binary"], parse)))
