"""`ctxsim concordance`: a data set's uses as keywords in context."""

import json
import logging
import re
import unicodedata
from collections.abc import Mapping
from typing import Any, NamedTuple

import regex

from ctxsim.query.arguments import Row, several, tidied
from ctxsim.query.errors import InputError, unknown
from ctxsim.query.records.labels import SETTLED
from ctxsim.query.senses.contexts import check_context, with_contexts
from ctxsim.query.senses.labels.scores import labelled_words
from ctxsim.query.senses.labels.suggesting import Suggester
from ctxsim.query.senses.tags import tell_accuracy
from ctxsim.query.senses.words import checked_dataset, chosen_lemmas, header_like, headers_in_order, likeliest_dataset
from ctxsim.query.store.database import Connection, fetch_rows
from ctxsim.query.store.reading import Snapshot

log = logging.getLogger(__name__)

COLUMNS = ("key", "lemma", "left", "form", "right", "sense", "probability", "cluster", "label")
ONCE_LABELLED = ("predicted", "predicted_probability")
IF_FILLED = ("sense_words", "pos", "id", "sentence_number")
CONTEXT = ("before", "after")
# What `ctxsim label` needs to know of a sheet, and what `--disputed` adds to it.
STORED, DISPUTE = "stored_label", ("disagreement", "annotator")
# A blind sheet has no hint of what ctxsim or anybody else takes a use for.
BLIND = ("key", "lemma", "left", "form", "right", "label")
# They come last, if the data set has senses and clusters.
MODELS = ("sense_model", "cluster_model")
BUILT_IN = (*COLUMNS, *ONCE_LABELLED, "weight", *IF_FILLED, *MODELS)
# A user's column with one of these names is renamed, or `ctxsim label` would take it for ctxsim's.
RESERVED = (*COLUMNS, *ONCE_LABELLED, *MODELS, "weight", STORED, *DISPUTE, "given_to", "synset", "definition")
KEPT_WORD = "word_concordance"
OURS = " (ctxsim)"
# A page's rows have it, under a name that is not the user's.
USE_ID = "use_id" + OURS
MOST_WORDS_SUGGESTED = 500
RANGE = re.compile(r"\s*(-?[0-9]*\.?[0-9]+)?\s*\.\.\s*(-?[0-9]*\.?[0-9]+)?\s*")
PERIOD = re.compile("([0-9]+)[-–]([0-9]+)")
WORDS_IN = r"regexp_extract_all(lower({}), '[\pL\pM\pN]+')"
ORDERS = {
    "left": f"list_reverse({WORDS_IN.format('uses.left')})",
    "right": WORDS_IN.format("uses.right"),
    "random": "key",
}
NUMBER = "coalesce(number_or_year(trim({cell})), try_cast({cell} AS DOUBLE))"
LEMMAS = "SELECT DISTINCT lemma FROM ctxsim_use_columns WHERE dataset = $1 AND is_among(lemma, $2) ORDER BY 1"
COPIES = """
    WITH chosen AS MATERIALIZED (FROM word_uses($dataset, $words) SEMI JOIN listed_uses USING (use_id)),
    cells AS (FROM column_groups($dataset, NULL)), texts AS (FROM wordings('chosen', $dataset)),
    metadata AS (SELECT *, usual_document AS document FROM grouped_metadata('cells', $dataset, NULL, NULL))
    SELECT use_id FROM compared_uses('chosen', 'metadata', 'texts') WHERE is_copy
"""
DISAGREEMENTS = """
    SELECT key, string_agg(coalesce(annotator, 'unnamed') || ': ' || label, '; ' ORDER BY annotator)
    FROM ctxsim_given_labels WHERE dataset = ? AND given_to = 'use' GROUP BY key
"""
MAY_HAVE_PHRASE = """
    SELECT text, list([use_id, span_start, span_end]) FROM ctxsim_uses
    WHERE dataset = ? AND contains(lower(nfc_normalize(text)), lower(?)) GROUP BY text
"""
# Of a script that puts spaces between its words.
SPACED_LETTER = r"[\w--[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]]"
OUTSIDE_A_WORD = f"(?:(?<!{SPACED_LETTER})|(?!{SPACED_LETTER}))"


class Selection(NamedTuple):
    """The options of `concordance`. The explorer's `leading_use` is the use_id that was clicked, which goes first."""

    words: list[str] = []
    senses: list[str] = []
    where: dict[str, list[str]] = {}
    sort: list[str] = []
    limit: int | None = None
    to_label: int | None = None
    without: list[str] = []
    to_check: int | None = None
    disputed: bool = False
    blind: bool = False
    context: int | None = None
    leading_use: int | None = None


def conditions(where: Mapping[str, object] | None) -> dict[str, list[str]]:
    """`where` as a user gives it, with each value as text."""
    if not isinstance(where, Mapping | None):
        raise InputError('where gives a value for each column, as in {"year": 1900}.')
    return {
        str(column): ["" if value is None else str(value) for value in several(values)]
        for column, values in (where or {}).items()
    }


def shown_header(header: str) -> str:
    """What one of the user's own columns is called beside ctxsim's."""
    is_taken = re.sub(r"[\s_-]", "", header.lower()) in (name.replace("_", "") for name in RESERVED)
    return f"{header} (data)" if is_taken else header


def concordance(snapshot: Snapshot, dataset: str | None, asked: Selection) -> list[Row]:
    is_choosing = bool(asked.to_label or asked.to_check)
    if is_choosing and (asked.limit or asked.sort or asked.disputed or (asked.to_label and asked.to_check)):
        raise InputError("--to-label or --to-check chooses the uses. Give one, with no --limit, --sort or --disputed.")
    if asked.to_check and (asked.senses or asked.where or asked.without):
        raise InputError("Checks are drawn from all of a word's uses. Leave --sense, --where and --without out.")
    dataset = checked_dataset(snapshot, dataset) if is_choosing else likeliest_dataset(snapshot, dataset)
    if asked.context:
        check_context(snapshot.connection, snapshot.manifest, dataset, asked.context)
    tell_accuracy(snapshot, dataset)
    if not (rows := rows_of(snapshot, dataset, asked)):
        lacking = ", and lacks a label" * is_choosing + ", and is disputed" * asked.disputed
        log.warning("No use of %s fits all that was asked%s.", dataset, lacking)
        values = [value for given in asked.where.values() for value in given]
        for period in filter(None, map(PERIOD.fullmatch, values)):
            log.warning("For a range, write %s..%s.", *period.groups())
    return rows


def rows_of(snapshot: Snapshot, dataset: str, asked: Selection) -> list[Row]:
    query = _Query(snapshot.connection, dataset, asked)
    return query.suggestions(snapshot) if asked.to_label or asked.to_check else query.rows()


def keep_use_ids(connection: Connection, dataset: str, asked: Selection, table: str) -> None:
    """Those of the selected uses go into a temporary table."""
    _Query(connection, dataset, asked).keep("use_id", table)


def keep_fitting(connection: Connection, dataset: str, where: dict[str, list[str]], source: str, table: str) -> None:
    """The rows of a view that fit the conditions on the user's own columns become a temporary table."""
    headers = [name for header in headers_in_order(connection, dataset) for name in (header, shown_header(header))]
    asked = Selection(where={column: values for column, values in where.items() if header_like(column, headers)})
    _Query(connection, dataset, asked, source).keep("*", table)


def uses_inside(connection: Connection, dataset: str, phrase: str) -> list[int]:
    """Those that are part of a phrase, whatever its case, and with spaces or hyphens between its words."""
    if not (words := regex.findall(r"[^\s\p{Pd}]+", tidied(phrase))):
        raise InputError('--without takes a phrase, such as "Security Council".')
    # Any spelling that Unicode counts as the same, and either apostrophe.
    spellings = ("|".join(regex.escape(unicodedata.normalize(form, word)) for form in ("NFC", "NFD")) for word in words)
    body = regex.sub("['’]", "['’]", r"[\s\p{Pd}]+".join(f"(?:{spelling})" for spelling in spellings))
    pattern = regex.compile(f"{OUTSIDE_A_WORD}{body}{OUTSIDE_A_WORD}", regex.IGNORECASE | regex.V1)
    longest = max(regex.split("['’]", max(words, key=len)), key=len)
    inside = [
        use_id
        for text, uses in connection.execute(MAY_HAVE_PHRASE, [dataset, longest]).fetchall()
        for found in pattern.finditer(text, overlapped=True)
        for use_id, start, end in uses
        if found.start() <= start and end <= found.end()
    ]
    if not inside:
        log.warning("No use of %s is inside the phrase '%s', so that leaves none out.", dataset, phrase)
    return inside


def keep_word(connection: Connection, dataset: str, lemma: str) -> None:
    """Its rows of the concordance stay in a temporary table, so that the sentences are read once."""
    query = f"CREATE OR REPLACE TEMP TABLE {KEPT_WORD} AS FROM ctxsim_concordance WHERE dataset = ? AND lemma = ?"
    connection.execute(query, [dataset, lemma])


def page_of(snapshot: Snapshot, dataset: str, asked: Selection, start: int, count: int) -> tuple[list[Row], int]:
    """Some rows of the word that was last kept, and how many there are."""
    return _Query(snapshot.connection, dataset, asked._replace(words=[]), KEPT_WORD).page(start, count)


class _Query:
    """One question to the view `concordance`. All that the user wrote goes into it as parameters."""

    def __init__(
        self, connection: Connection, dataset: str, asked: Selection, table: str = "ctxsim_concordance"
    ) -> None:
        self._connection, self._dataset, self._parameters = connection, dataset, list[Any]()
        self._asked, self._headers = asked, headers_in_order(connection, dataset)
        clauses = [f"dataset = {self._parameter(dataset)}", *(["is_disputed"] if asked.disputed else [])]
        if asked.words:
            lemmas = [lemma for (lemma,) in connection.execute(LEMMAS, [dataset, asked.words]).fetchall()]
            if not set(lemmas) >= set(asked.words):
                lemmas = [lemma for (lemma,) in connection.execute(LEMMAS, [dataset, None]).fetchall()]
            equalities = [f"lemma = {self._parameter(lemma)}" for lemma in chosen_lemmas(asked.words, lemmas)]
            clauses.append(f"({' OR '.join(equalities)})")
        if asked.senses:
            senses = self._parameter(list(map(tidied, asked.senses)))
            clauses.append(f"(sense IN {senses} OR predicted IN {senses})")
        for column, values in asked.where.items():
            clauses.append(f"({' OR '.join(self._has(column, value) for value in values) or 'false'})")
        for phrase in asked.without:
            inside = self._parameter(json.dumps(uses_inside(connection, dataset, phrase)))
            clauses.append(f"use_id NOT IN (SELECT unnest({inside}::JSON::INTEGER[]))")
        self._source = f"{table} AS uses WHERE {' AND '.join(clauses)}"
        self._filter_count = len(self._parameters)
        leading = [f"use_id <> {int(asked.leading_use)}"] if asked.leading_use else []
        self._order = ", ".join([*leading, *map(self._sorting, asked.sort), "use_id"])

    def _parameter(self, value: Any) -> str:
        self._parameters.append(value)
        return f"${len(self._parameters)}"

    def _cell(self, column: str) -> str:
        """A column of the user's goes before one of ctxsim's with the same name, unless that is followed by OURS."""
        by_name = {name: header for header in self._headers for name in (shown_header(header), header)}
        if name := header_like(column, by_name):
            return f"extra[{self._parameter(by_name[name])}]"
        if name := header_like(str(column).removesuffix(OURS), BUILT_IN):
            return f'uses."{name}"::VARCHAR'
        raise unknown("column", str(column), [*self._headers, *BUILT_IN])

    def _has(self, column: str, text: str) -> str:
        cell = self._cell(column)
        is_equal = f"plain_cell(coalesce({cell}, '')) = plain_cell({self._parameter(text)})"
        if (ends := RANGE.fullmatch(text)) and any(ends.groups()):
            low, high = self._parameter(float(ends[1] or "-inf")), self._parameter(float(ends[2] or "inf"))
            return f"{NUMBER.format(cell=cell)} BETWEEN {low} AND {high} OR {is_equal}"
        return is_equal

    def _sorting(self, column: str) -> str:
        if column in ORDERS:
            return ORDERS[column]
        cell = self._cell(column)
        return f"{NUMBER.format(cell=cell)}, plain_cell({cell})"

    def rows(self) -> list[Row]:
        """A use that repeats another of these has no weight, so that the weights add up to the shares."""
        limit = self._asked.limit
        first = f"QUALIFY row_number() OVER (PARTITION BY lemma ORDER BY {self._order}) <= {limit}" if limit else ""
        rows = self._fetch(f"FROM {self._source} {first} ORDER BY {self._order}")
        self.keep("use_id", "listed_uses")
        asked = {
            "dataset": self._dataset,
            "words": sorted({row["lemma"] for row in rows}) if self._asked.words else None,
        }
        copies = {use_id for (use_id,) in self._connection.execute(COPIES, asked).fetchall()}
        return self._as_shown([row | {"weight": 0.0} if row["use_id"] in copies else row for row in rows])

    def keep(self, columns: str, table: str) -> None:
        query = f"CREATE OR REPLACE TEMP TABLE {table} AS SELECT {columns} FROM {self._source}"
        self._connection.execute(query, self._parameters[: self._filter_count])

    def page(self, start: int, count: int) -> tuple[list[Row], int]:
        query = f"SELECT *, count(*) OVER () AS total FROM {self._source} ORDER BY {self._order}"
        rows = self._fetch(f"{query} LIMIT {int(count)} OFFSET {int(start)}")
        shown = [as_shown | {USE_ID: row["use_id"]} for row, as_shown in zip(rows, self._as_shown(rows), strict=True)]
        return shown, rows[0]["total"] if rows else 0

    def suggestions(self, snapshot: Snapshot) -> list[Row]:
        """The uses of each word that are best to label, or next to check."""
        query = f"SELECT lemma, list(use_id) FROM {self._source} GROUP BY lemma ORDER BY lemma"
        words = self._connection.execute(query, self._parameters).fetchall()
        if len(words) > MOST_WORDS_SUGGESTED:
            raise InputError(
                f"Uses are chosen for up to {MOST_WORDS_SUGGESTED} words, not {len(words):,}. Name some with --word."
            )
        chosen, count = list[int](), self._asked.to_label or self._asked.to_check or 0
        for lemma, allowed in words:
            suggester = Suggester(snapshot, self._dataset, lemma)
            chosen += suggester.to_check(count) if self._asked.to_check else suggester.to_label(allowed, count)
        use_ids = self._parameter(json.dumps(chosen))
        rows = self._fetch(f"FROM {self._source} AND use_id IN (SELECT unnest({use_ids}::JSON::INTEGER[]))")
        by_id = {row["use_id"]: row for row in rows}
        return self._as_shown([by_id[use_id] for use_id in chosen])

    def _fetch(self, query: str) -> list[Row]:
        return fetch_rows(self._connection, query, self._parameters)

    def _as_shown(self, rows: list[Row]) -> list[Row]:
        columns = [*COLUMNS, *(ONCE_LABELLED if labelled_words(self._connection, self._dataset) else ()), "weight"]
        columns += [name for name in IF_FILLED if name not in self._headers and any(row[name] for row in rows)]
        headers = {header: shown_header(header) for header in self._headers}
        last = [*(name for row in rows[:1] for name in MODELS if row[name]), STORED]
        if self._asked.blind:
            rows, columns, last = [row | {"label": None, STORED: None} for row in rows], list(BLIND), [STORED]
        if self._asked.disputed:
            labels = dict(self._connection.execute(DISAGREEMENTS, [self._dataset]).fetchall())
            rows = [row | {"disagreement": labels[row["key"]], "annotator": SETTLED} for row in rows]
            position = columns.index("label") + 1
            columns[position:position] = DISPUTE[self._asked.blind :]
        if count := self._asked.context:
            rows, left = with_contexts(self._connection, self._dataset, rows, count), columns.index("left")
            columns[left : left + 3] = CONTEXT[0], *columns[left : left + 3], CONTEXT[1]
            headers |= {header: f"{header} (data)" for header in headers if header.lower() in CONTEXT}
        return [
            {name: row[name] for name in columns}
            | {name: row["extra"].get(header) for header, name in headers.items()}
            | {name: row[name] for name in last}
            for row in rows
        ]
