"""DWUG and CoMeDi: a table of uses, with judgments of pairs beside it. A whole DWUG has a folder for each word."""

import re

from ctxsim.indexer.readers import dwug_gold
from ctxsim.indexer.readers.cells import PARTS_OF_SPEECH, BadRow
from ctxsim.indexer.readers.source import Source
from ctxsim.indexer.readers.spans import SpanChecks, read_published
from ctxsim.indexer.readers.tables import Record, Table, read_table
from ctxsim.indexer.readers.targets import use_at
from ctxsim.query.api.errors import InputError
from ctxsim.query.records.datasets import Dataset, Item
from ctxsim.query.records.uses import Use, Uses, Word

REQUIRED = ("identifier", "context", "indexes_target_token")
# How the tags of CLAWS, Penn, STTS and Universal Dependencies begin.
TAG_BEGINNINGS = {"adj": "a", "adv": "r", "jj": "a", "rb": "r", "rr": "r", "nn": "n", "np": "n", "noun": "n", "v": "v"}
TAGGED_LEMMA = re.compile(rf"(.+)(?:_({'|'.join(PARTS_OF_SPEECH)})|-(nn|vb|jj|rb))")


def opens(source: Source) -> bool:
    return source.path.is_dir()


def starts(cells: list[str], source: Source) -> bool:
    return source.has_columns(cells, *REQUIRED)


def read(table: Table) -> Dataset:
    return _read(table.source, [table])


def read_whole(source: Source) -> Dataset:
    for folders in ([source.path], source.path.glob("data/[!.]*"), source.path.glob("[!.]*")):
        if paths := [path for folder in sorted(folders) if (path := dwug_gold.table_in(folder, "uses"))]:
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
    if strays := [table.path for table in tables if not table.rows]:
        raise InputError(
            f"{strays[0]} needs the columns {', '.join(REQUIRED)}. If it is your own table, give the file."
        )
    return _read(source, tables)


def _read(source: Source, tables: list[Table]) -> Dataset:
    lang = source.language(names=_names_that_tell_the_language(source, tables[0]))
    uses: list[Use] = []
    items: list[Item] = []
    is_ordinal, words = False, dict[str, Word]()
    for table in tables:
        rows, lost_lines = read_published(table, lambda reading, checks: _uses(reading, lang, checks))
        kept = dwug_gold.with_clusters([use for _, use in rows if use.line not in lost_lines], table)
        lost_ids = {use.id for _, use in rows if use.line in lost_lines}
        judged, has_labels = dwug_gold.judged_pairs(kept, lost_ids, len(uses), table)
        items += judged
        uses += kept
        is_ordinal |= has_labels
        words |= {lemma: use.word for lemma, use in rows}
    changes = dwug_gold.changes(words, tables[0])
    return Dataset(lang, Uses.of(uses), items, is_ordinal=is_ordinal, changes=changes)


def _names_that_tell_the_language(source: Source, table: Table) -> list[str]:
    """In a word's name, _nn marks a noun and not Nynorsk."""
    root = dwug_gold.root_of(table.path)
    names = [source.name, *([root.name] if root else [])]
    return [name for name in names if not name.endswith("_nn")]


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
