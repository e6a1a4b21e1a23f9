"""Rankings are stored, so that the command, the report, the explorer and SQL read the same one."""

import json
import logging
import os
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

from filelock import Timeout

from ctxsim.query.arguments import Progress, Row
from ctxsim.query.change.design import Design
from ctxsim.query.change.grouping import Grouping
from ctxsim.query.change.groups import Comparison, usual_column
from ctxsim.query.change.order import is_significant, measure_and_p, rows_by_word, sorted_by, word_of
from ctxsim.query.errors import InputError, StorageError
from ctxsim.query.results.publishing import RANKING_TABLES, drop_outdated_rankings, publish_tables
from ctxsim.query.senses.words import clustered_datasets
from ctxsim.query.store import table_seal
from ctxsim.query.store.database import Connection, close_results, fetch_rows, insert_rows, little_memory, open_results
from ctxsim.query.store.layout import Layout
from ctxsim.query.store.reading import Snapshot
from ctxsim.query.store.writing import database_lock, explaining_refusals

log = logging.getLogger(__name__)

WORDS_EXPLAINED = 50
MEGABYTES_FOR_QUERIES = 200
UNEXPLAINED = dict.fromkeys(("gained_sense", "lost_sense", "gained_words", "lost_words", "flag"))
KEY = """
    SELECT dataset, ranking_question(
        ?::VARCHAR, ?, ?, ?::INTEGER[], ?::VARCHAR[], ?::VARCHAR, ?, ?::VARCHAR[], ?::VARCHAR[], ?::VARCHAR[], ?, ?
    ), reads_labels, made_from
    FROM ctxsim_ranking_sources WHERE dataset = ? AND reads_labels = ?
"""
STORED = "SELECT warnings, explanations FROM ctxsim_current_rankings WHERE dataset = ? AND question = ?"
ROWS = """
    SELECT * EXCLUDE (dataset, question, position) FROM ctxsim_ranking_rows
    WHERE dataset = $1 AND question = $2 AND is_among(lemma, $3) ORDER BY position
"""
WITH_GOLD = "SELECT dataset FROM ctxsim_gold_changes UNION SELECT dataset FROM ctxsim_gold_clusters"


@dataclass(frozen=True)
class Ranking:
    """`explanations` has what some rows gained and lost, by their _row_key. Its grouping must be the last made."""

    design: Design
    rows: list[Row]
    warnings: list[str]
    explanations: dict[str, Row]

    @property
    def grouping(self) -> Grouping:
        return self.design.grouping

    def sorted_by(self, sort: str, reverse: bool) -> "Ranking":
        steps, by_labels = [step.opens for step in self.design.steps], self.grouping.comparison.by_labels
        return replace(self, rows=sorted_by(self.rows, by_labels, steps, sort, reverse))

    def top(self, count: int) -> list[Row]:
        """A row for each of the first words, with what it gained and lost."""
        by_labels = self.grouping.comparison.by_labels
        measure, words = measure_and_p(by_labels)[0], rows_by_word(self.rows, by_labels).values()
        # Among many small groups a word can differ surely, with no two that have enough uses for a score.
        return self.explained(
            [row for row in words if row[measure] is not None or is_significant(row, by_labels)][:count]
        )

    def explained(self, rows: list[Row]) -> list[Row]:
        """Some of its rows, with what each gained and lost, and perhaps a flag."""
        if lacking := [row for row in rows if row["change"] is not None and _row_key(row) not in self.explanations]:
            from ctxsim.query.change.evidence import explanations

            self.explanations.update(zip(map(_row_key, lacking), explanations(self.design, lacking), strict=True))
        by_labels, explained = self.grouping.comparison.by_labels, []
        for row in rows:
            explained.append(
                row | {"is_time": self.grouping.is_time} | self.explanations.get(_row_key(row), UNEXPLAINED)
            )
            if row[measure_and_p(by_labels)[1]] is not None and not is_significant(row, by_labels):
                explained[-1]["flag"] = "may be chance"
        return explained


def _row_key(row: Row) -> str:
    return json.dumps([*word_of(row), row["group1"], row["group2"]])


def key_of(snapshot: Snapshot, dataset: str, asked: Comparison) -> tuple[str, str, bool, str]:
    """The first columns of ctxsim_rankings. They stay the same for as long as the ranking does."""
    options = asked.column, asked.period, asked.splits, asked.groups, asked.documents, asked.min_uses, asked.within
    others = asked.where_options, asked.without, asked.by_labels, asked.each_pair
    # --where may name a label.
    reads_labels = asked.by_labels or any(
        name.lower().startswith(("label", "predicted", "stored")) for name in asked.where
    )
    return snapshot.connection.execute(KEY, [dataset, *options, *others, dataset, reads_labels]).fetchall()[0]


def stored_question(snapshot: Snapshot, dataset: str, asked: Comparison) -> str | None:
    """What its ranking is stored under, if it is."""
    key = key_of(snapshot, dataset, asked)
    return key[1] if snapshot.connection.execute(STORED, key[:2]).fetchall() else None


def stored_rows(snapshot: Snapshot, dataset: str, asked: Comparison, lemmas: list[str]) -> list[Row]:
    question = stored_question(snapshot, dataset, asked)
    return fetch_rows(snapshot.connection, ROWS, [dataset, question, lemmas]) if question else []


def ranking(grouping: Grouping, words: list[str], progress: Progress | None = None) -> Ranking:
    """The rows of the `words`, or of all. A new ranking is always of all, and is stored once the snapshot is closed."""
    snapshot, design = grouping.snapshot, Design(grouping)
    lemmas = list(grouping.word_sizes(words)) if words else None
    key = key_of(snapshot, grouping.dataset, grouping.comparison)
    for warnings, explanations in snapshot.connection.execute(STORED, key[:2]).fetchall():
        return Ranking(
            design, fetch_rows(snapshot.connection, ROWS, [*key[:2], lemmas]), warnings, json.loads(explanations)
        )
    from ctxsim.query.change.ranking import ranked  # It imports scipy, which a stored ranking is spared.

    with little_memory(snapshot.connection, MEGABYTES_FOR_QUERIES):
        found = Ranking(design, *ranked(design, progress), {})
        found.top(WORDS_EXPLAINED)
    snapshot.afterwards.callback(_store, snapshot.contents.layout, key, found)
    return replace(found, rows=[row for row in found.rows if not lemmas or row["lemma"] in lemmas])


def _store(layout: Layout, key: tuple[str, str, bool, str], found: Ranking) -> None:
    """Nothing is lost if it cannot be done, as in an index that is read-only or busy."""
    if not os.access(layout.root, os.W_OK):
        return
    try:
        with explaining_refusals(layout), database_lock(layout).acquire(timeout=0):
            mtime, (connection, _) = table_seal.time_of_change(layout.database), open_results(layout.database)
            is_sound = table_seal.is_sound(connection, mtime)
            close_results(connection)
            if not is_sound:
                raise StorageError("Run `ctxsim index build` to bring the index up to date.")
            publish_tables(layout, RANKING_TABLES, partial(_insert, key, found))
    except Timeout:
        log.info("The ranking is not stored, since another command is writing to the index.")
    except StorageError as error:
        log.info("The ranking is not stored. %s", error)


def _insert(key: tuple[str, str, bool, str], found: Ranking, connection: Connection) -> None:
    for table in RANKING_TABLES:
        connection.execute(f"DELETE FROM {table} WHERE dataset = ? AND question = ?", key[:2])
    insert_rows(connection, "ctxsim_rankings", [(*key, found.warnings, json.dumps(found.explanations))])
    rows = ((*key[:2], position, *row.values()) for position, row in enumerate(found.rows))
    insert_rows(connection, "ctxsim_ranking_rows", rows)
    drop_outdated_rankings(connection)


def store_usual_rankings(snapshot: Snapshot, progress: Progress | None = None, of_corpora: bool = True) -> None:
    """The first that a corpus of all words is asked for, and the one that change_scores sets against a DWUG's gold."""
    with_gold = {name for (name,) in snapshot.connection.execute(WITH_GOLD).fetchall()}
    for dataset in clustered_datasets(snapshot):
        search, asked = snapshot.manifest.datasets[dataset].reading.search, []
        if of_corpora and search and search.all_words and (column := usual_column(snapshot.connection, dataset, [])):
            asked.append(Comparison(column))
        if dataset in with_gold:
            asked.append(Comparison("grouping", each_pair=True))
        for comparison in asked:
            with suppress(InputError):  # `change` says what is wrong with the column, to whoever asks for it.
                ranking(Grouping(snapshot, dataset, comparison), [], progress)
