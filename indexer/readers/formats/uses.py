"""The user's table of single uses."""

import logging
from collections import Counter

from ctxsim.indexer.readers.columns import PER_SIDE
from ctxsim.indexer.readers.lemmas import CAPITALISING, dictionary_of, folded
from ctxsim.indexer.readers.source import Source
from ctxsim.indexer.readers.spans import SpanChecks, read_checked
from ctxsim.indexer.readers.tables import Record, Table
from ctxsim.indexer.readers.targets import single_use, without_needless_targets
from ctxsim.query.api.errors import InputError, some_of
from ctxsim.query.records.datasets import Dataset
from ctxsim.query.records.normalising import needs_normalising, normalised
from ctxsim.query.records.uses import Use, Uses

log = logging.getLogger(__name__)

COLUMNS = ("id", *PER_SIDE)


def starts(cells: list[str], source: Source) -> bool:
    is_half_a_pair = source.has_columns(cells, "context1") or source.has_columns(cells, "context2")
    is_meant_for_pairs = is_half_a_pair or bool(source.columns.keys() & {"context1", "context2"})
    return source.has_columns(cells, "context") and ("context" in source.columns or not is_meant_for_pairs)


def read(table: Table) -> Dataset:
    if table.source.gold:
        raise InputError(f"{table.path} holds single uses, and has no pairs to rate. Leave --gold out.")
    lang, positions = table.source.language(), without_needless_targets(table, table.positions(COLUMNS))

    def parse(reading: Table, checks: SpanChecks) -> tuple[list[Use], list[list[str]]]:
        others = reading.other_positions(positions)

        def use_of(record: Record) -> Use:
            use = single_use(record, "", lang, checks)
            return use._replace(line=record.line, id=str(record.cell("id")) or None, extra=record.others(others))

        return reading.parse_records(positions, use_of), reading.as_given()

    found, as_given = read_checked(table, parse)
    uses = Uses.of(_in_one_spelling(found, lang))
    return Dataset(lang, uses, [], as_given, is_normalised=needs_normalising(uses.texts))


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
