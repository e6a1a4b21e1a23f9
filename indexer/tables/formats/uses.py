"""The user's table of single uses."""

import logging
import re
from collections import Counter

from ctxsim.indexer.lemmas import CAPITALISING, dictionary_of, folded
from ctxsim.indexer.tables.columns import PER_SIDE, positions_of
from ctxsim.indexer.tables.source import Source
from ctxsim.indexer.tables.span_checks import SpanChecks, read_checked
from ctxsim.indexer.tables.table import Record, Table
from ctxsim.indexer.tables.targets import single_use, without_needless_targets
from ctxsim.query.errors import InputError, some_of
from ctxsim.query.records.datasets import Dataset
from ctxsim.query.records.targets import needs_normalising, normalised
from ctxsim.query.records.uses import Use, Uses

log = logging.getLogger(__name__)

COLUMNS = ("id", *PER_SIDE)
GOLD_HEADERS = ("gold_sense", "gold_senses", "gold_synset", "gold_key", "gold")
SENSE_HEADERS = ("synset", "synsets", "sense_key", "sense_keys", "sense")
# A synset's name, a sense key or an offset.
SENSE = re.compile(r"\S+\.[nvasr]\.\d+|\S+%[1-5]:\S+|\d{8}-?[nvasr]")
BETWEEN_SENSES = re.compile(r"[\s;,|]+")
NO_SENSE = ("", "NA")


def starts(cells: list[str], source: Source) -> bool:
    is_half_a_pair = source.has_columns(cells, "context1") or source.has_columns(cells, "context2")
    is_meant_for_pairs = is_half_a_pair or bool(source.columns.keys() & {"context1", "context2"})
    return source.has_columns(cells, "context") and ("context" in source.columns or not is_meant_for_pairs)


def read(table: Table) -> Dataset:
    if table.source.gold:
        raise InputError(f"{table.path} holds single uses, and has no pairs to rate. Leave --gold out.")
    lang, positions = table.source.language(), without_needless_targets(table, table.positions(COLUMNS))
    gold = _gold_column(table)

    def parse(reading: Table, checks: SpanChecks) -> tuple[list[Use], list[list[str]]]:
        others = reading.other_positions(positions)

        def use_of(record: Record) -> Use:
            use = single_use(record, "", lang, checks)
            use = use._replace(line=record.line, id=str(record.cell("id")) or None, extra=record.others(others))
            # The column stays one of the user's own too, to group and filter by.
            return use._replace(gold_senses=_senses((use.extra or {}).get(gold, "")) or None) if gold else use

        return reading.parse_records(positions, use_of), reading.as_given()

    found, as_given = read_checked(table, parse)
    uses = Uses.of(_in_one_spelling(found, lang))
    return Dataset(lang, uses, [], as_given, is_normalised=needs_normalising(uses.texts))


def _senses(cell: str) -> list[str]:
    return [sense for sense in BETWEEN_SENSES.split(cell) if sense not in NO_SENSE]


def _gold_column(table: Table) -> str | None:
    """Its header. Unless the user names it, it must hold mostly WordNet's senses, and not the user's labels."""
    if "gold_sense" in table.mapped:
        return table.headers[table.positions(["gold_sense"])["gold_sense"][0]]
    # Beside a probability, they are ctxsim's own answers, which would all count as right.
    headers = GOLD_HEADERS + (() if positions_of("probability", table.headers) else SENSE_HEADERS)
    for position in (position for header in headers for position in positions_of(header, table.headers)):
        cells = list(filter(None, map(_senses, table.column(position))))
        if 2 * sum(any(map(SENSE.fullmatch, senses)) for senses in cells) > len(cells):
            return table.headers[position]
    return None


def _in_one_spelling(uses: list[Use], lang: str) -> list[Use]:
    """Lemmas that differ only in case get their commonest spelling, unless case parts words, as Essen and essen."""
    counts = Counter(use.lemma for use in uses)
    keeps_case = dictionary_of(lang) in CAPITALISING
    keys = {lemma: normalised(lemma) if keeps_case else folded(lemma, lang) for lemma in counts}
    usual = {keys[lemma]: lemma for lemma in sorted(counts, key=lambda lemma: (counts[lemma], lemma))}
    if merged := [f"{lemma} as {usual[key]}" for lemma, key in keys.items() if usual[key] != lemma]:
        log.warning("Words that differ only in how they are written count as one: %s.", some_of(merged, 5))
    return [
        use if usual[keys[use.lemma]] == use.lemma else use._replace(dictionary_form=usual[keys[use.lemma]])
        for use in uses
    ]
