"""DWUG and CoMeDi: a table of uses, with judgments of pairs beside it. A whole DWUG has a folder for each word."""

import logging
import re
import unicodedata
from collections.abc import Callable
from pathlib import Path
from statistics import median

from ctxsim.indexer.tables.columns import PARTS_OF_SPEECH, BadRow, mean_rating, plain_header
from ctxsim.indexer.tables.ratings import check_decimal_commas
from ctxsim.indexer.tables.source import Source
from ctxsim.indexer.tables.span_checks import SpanChecks, read_published
from ctxsim.indexer.tables.table import Parsed, Record, Table, read_table
from ctxsim.indexer.tables.targets import use_at
from ctxsim.query.errors import InputError
from ctxsim.query.records.datasets import Dataset, GoldChange, Item, Slot
from ctxsim.query.records.uses import Use, Uses, Word

log = logging.getLogger(__name__)

REQUIRED = ("identifier", "context", "indexes_target_token")
# How the tags of CLAWS, Penn, STTS and Universal Dependencies begin.
TAG_BEGINNINGS = {"adj": "a", "adv": "r", "jj": "a", "rb": "r", "rr": "r", "nn": "n", "np": "n", "noun": "n", "v": "v"}
TAGGED_LEMMA = re.compile(rf"(.+)(?:_({'|'.join(PARTS_OF_SPEECH)})|-(nn|vb|jj|rb))")
TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".jsonl", ".json")
PAIR = ("identifier1", "identifier2")
CANNOT_DECIDE = 0
NO_CLUSTER = -1


def opens(source: Source) -> bool:
    return source.path.is_dir()


def starts(cells: list[str], source: Source) -> bool:
    return source.has_columns(cells, *REQUIRED)


def read(table: Table) -> Dataset:
    return _read(table.source, [table])


def read_whole(source: Source) -> Dataset:
    for folders in ([source.path], source.path.glob("data/[!.]*"), source.path.glob("[!.]*")):
        if paths := [path for folder in sorted(folders) if (path := _table_in(folder, "uses"))]:
            break
    else:
        raise InputError(
            f"{source.path} is a folder with no uses.csv in it or in its words' folders. "
            "Give a file, or the folder of a DWUG or of one of its words. For a corpus, name its words with --word, "
            "or pass --all-words."
        )
    if source.gold and len(paths) > 1:
        raise InputError(f"{source.path} has several words, each with its own judgments. Leave --gold out.")
    tables = [read_table(source, path, lambda cells: starts(cells, source)) for path in paths]
    if unread := [table.path for table in tables if not table.rows]:
        raise InputError(
            f"{unread[0]} needs the columns {', '.join(REQUIRED)}. If it is your own table, give the file."
        )
    return _read(source, tables)


def _read(source: Source, tables: list[Table]) -> Dataset:
    root = _root_of(tables[0].path)
    names = [source.name, root.name] if root else [source.name]
    # In a word's name, _nn marks a noun and not Nynorsk.
    lang = source.language(names=[name for name in names if not name.endswith("_nn")])
    uses: list[Use] = []
    items: list[Item] = []
    is_ordinal, words = False, dict[str, Word]()
    for table in tables:
        rows, lost_lines = read_published(table, lambda reading, checks: _uses(reading, lang, checks))
        kept = _with_clusters([use for _, use in rows if use.line not in lost_lines], table)
        lost_ids = {use.id for _, use in rows if use.line in lost_lines}
        judged, has_labels = _judged_pairs(kept, lost_ids, len(uses), table)
        items += judged
        uses += kept
        is_ordinal |= has_labels
        words |= {lemma: use.word for lemma, use in rows}
    changes = _gold_changes(words, source, root) if root else []
    return Dataset(lang, Uses.of(uses), items, is_ordinal=is_ordinal, changes=changes)


def _word(lemma: str, tag: str) -> Word:
    if tagged := TAGGED_LEMMA.fullmatch(lemma):
        return Word(tagged[1], PARTS_OF_SPEECH[tagged[2] or tagged[3]])
    beginnings = (pos for beginning, pos in TAG_BEGINNINGS.items() if tag.startswith(beginning))
    return Word(lemma, PARTS_OF_SPEECH.get(tag) or next(beginnings, ""))


def _uses(table: Table, lang: str, checks: SpanChecks) -> list[tuple[str, Use]]:
    """Each with its lemma as the file has it, tag and all."""
    positions, lines = table.positions([*REQUIRED, "lemma", "pos"]), dict[str, int]()
    others = table.other_positions(positions)

    def parse(record: Record) -> tuple[str, Use]:
        identifier, given = record.cell("identifier").strip(), record.cell("indexes_target_token")
        if lines.setdefault(identifier, record.line) != record.line:
            raise BadRow(f"the identifier '{identifier}' is on line {lines[identifier]} too; give each use its own")
        if not (offsets := re.fullmatch(r"\s*([0-9]{1,6}):([0-9]{1,6})\s*", given)):
            raise BadRow(
                f"the target's position is '{given[:40]}', which marks no word of the context; write start:end"
            )
        text, lemma = str(record.cell("context")), record.cell("lemma").strip()
        word = _word(lemma, record.cell("pos").strip().lower())
        span = checks.check(text, (int(offsets[1]), int(offsets[2])), word.lemma, lang, record.line)
        use = use_at(text, span, *word, lang)
        return lemma, use._replace(line=record.line, id=identifier, extra=record.others(others))

    return table.parse_records(positions, parse)


def _table_in(folder: Path, *stems: str) -> Path | None:
    return next((path for stem in stems for end in TABLE_SUFFIXES if (path := folder / f"{stem}{end}").is_file()), None)


def _root_of(uses: Path) -> Path | None:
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


def _judged_pairs(
    uses: list[Use], lost_ids: set[str | None], first_position: int, table: Table
) -> tuple[list[Item], bool]:
    """The items, and whether their gold is CoMeDi's ordinal labels. uses[0] is the data set's `first_position`.

    The judgments of the uses that were left out, `lost_ids`, are left out too.
    """
    path = table.source.gold or _table_in(table.path.parent, "judgments", "labels", "instances")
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
        if unknown := [identifier for identifier in identifiers if identifier not in positions]:
            raise BadRow(f"'{unknown[0]}' is not in {table.path.name}; add the use or delete the judgment")
        rating = record.rating("judgment")
        return positions[identifiers[0]], positions[identifiers[1]], None if rating == CANNOT_DECIDE else rating

    rows = list(filter(None, _records(judgments, [*PAIR, "judgment"], parse)))
    # CoMeDi has a row for each pair, and predictions follow its order. DWUG has one for each annotator.
    pairs = [(left, right, [rating]) for left, right, rating in rows] if is_comedi else _by_pair(rows)
    items = [
        Item(
            slots=(Slot(first_position + left, first_position + right, mean_rating(ratings)),),
            line=uses[left].line,
            extra=_item_columns(uses[left], uses[right], [] if is_comedi else ratings),
        )
        for left, right, ratings in pairs
    ]
    return items, is_comedi


def _by_pair(rows: list[tuple[int, int, float | None]]) -> list[tuple[int, int, list[float | None]]]:
    pairs: dict[tuple[int, int], list[float | None]] = {}
    for left, right, rating in rows:
        pairs.setdefault((right, left) if (right, left) in pairs else (left, right), []).append(rating)
    return [(left, right, ratings) for (left, right), ratings in pairs.items()]


def _item_columns(left: Use, right: Use, ratings: list[float | None]) -> dict[str, str]:
    columns = {"lemma": left.word.lemma, "identifier1": left.id or "", "identifier2": right.id or ""}
    if left.extra and right.extra and "grouping" in left.extra:
        columns |= {"grouping1": left.extra["grouping"], "grouping2": right.extra["grouping"]}
    if given := [rating for rating in ratings if rating is not None]:
        columns["median"] = f"{median(given):g}"
    return columns


def _with_clusters(uses: list[Use], table: Table) -> list[Use]:
    root = _root_of(table.path)
    path = root and _table_in(root / "clusters" / "opt", table.path.resolve().parent.name)
    if not path:
        return uses
    names = ["identifier", "cluster"]
    rows = _records(
        _table(table.source, path, *names), names, lambda record: (record.cell("identifier"), record.rating("cluster"))
    )
    clusters = {identifier.strip(): int(cluster) for identifier, cluster in rows if cluster not in (None, NO_CLUSTER)}
    return [use._replace(gold_cluster=clusters.get(use.id or "")) for use in uses]


def _gold_changes(words: dict[str, Word], source: Source, root: Path) -> list[GoldChange]:
    """Those of `words`, which are keyed by their lemma as the files have it."""
    if not (path := _table_in(root / "stats" / "opt", "stats_groupings")):
        return []
    # The scores take their lemmas from folders' names, which macOS stores decomposed.
    words = {unicodedata.normalize("NFC", lemma): word for lemma, word in words.items()}

    def parse(record: Record) -> GoldChange | None:
        word = words.get(unicodedata.normalize("NFC", record.cell("lemma").strip()))
        group1, _, group2 = record.cell("grouping").strip().partition("_")
        graded, binary = record.rating("change_graded"), record.rating("change_binary")
        return word and GoldChange(*word, group1, group2, graded, None if binary is None else bool(binary))

    names = ["lemma", "grouping", "change_graded"]
    return list(filter(None, _records(_table(source, path, *names), [*names, "change_binary"], parse)))
