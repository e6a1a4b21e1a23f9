"""Reading each word's compared uses: their columns from the database, and their vectors from the arrays."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ctxsim.query.change.design import Design
from ctxsim.query.change.grouping import METADATA
from ctxsim.query.change.observations import CLUSTERS, EMBEDDING, SENSES, Observations, summed
from ctxsim.query.records.arrays import batches, groups, runs
from ctxsim.query.senses.embeddings import Embeddings
from ctxsim.query.store.embeddings import WordVectors
from ctxsim.query.wordnet.languages import ONLY_IN_WIKTIONARY

USES_PER_QUERY = 60_000
# Along a series with no periods, a repeated sentence counts once in all.
KEEP_TESTED = f"""
    CREATE OR REPLACE TEMP TABLE tested_metadata AS
    SELECT * EXCLUDE (extra) REPLACE (CASE WHEN $is_fine THEN '' ELSE "group" END AS "group") FROM {METADATA}
    WHERE metadata_id NOT IN (SELECT unnest($left_out::INTEGER[]))
"""
KEEP_WORDINGS = """
    CREATE OR REPLACE TEMP TABLE tested_wordings AS
    WITH chosen AS (SELECT text_id FROM ctxsim_use_columns WHERE dataset = $dataset AND is_among(lemma, $words))
    FROM wordings('chosen', $dataset)
"""
USES = """
    WITH chosen AS MATERIALIZED ({})
    SELECT lemma, pos, use_id, metadata_id, document, weight, is_copy
    FROM compared_uses('chosen', 'tested_metadata', 'tested_wordings') ORDER BY lemma, pos, content, document, metadata_id, use_id
"""
LABELS = """
    SELECT lemma, counted_label(label, is_like_none) AS label FROM ctxsim_label_rows
    WHERE dataset = ? AND lemma IN (SELECT unnest(?::VARCHAR[])) ORDER BY lemma, use_id
"""
Columns = dict[str, np.ndarray]


class ComparedWord(NamedTuple):
    """`found` has the corpus's uses in each step, copies and all. `senses` names those columns of the vectors.

    The rest is of the uses that count: each one's vectors, weight, and row of `observed`.
    """

    lemma: str
    pos: str
    found: np.ndarray
    copies: int
    senses: list[str]
    observed: Observations
    use_ids: np.ndarray
    vectors: np.ndarray
    weights: np.ndarray
    rows: np.ndarray


def has_only_wiktionary(design: Design) -> bool:
    """So few of a word's senses are then listed that their shares say nothing of change."""
    grouping = design.grouping
    return (
        not grouping.comparison.by_labels
        and grouping.snapshot.manifest.datasets[grouping.dataset].lang in ONLY_IN_WIKTIONARY
    )


class WordReader:
    """It takes the design's connection for as long as it reads."""

    def __init__(self, design: Design, lemmas: list[str] | None) -> None:
        """`lemmas` are all that it will be asked for, or None for any."""
        self._design, self._grouping = design, design.grouping
        self._connection, self._dataset = self._grouping.snapshot.connection, self._grouping.dataset
        self._embeddings = Embeddings(self._grouping.snapshot.contents, self._dataset)
        self._levels, self._trends = (
            np.array([held.values for held in design.held if held.is_trend == is_trend])
            .reshape(-1, len(design.times))
            .T
            for is_trend in (False, True)
        )
        left_out = design.metadata_ids[~design.is_kept].tolist()
        self._connection.execute(KEEP_TESTED, {"is_fine": design.is_fine, "left_out": left_out})
        self._connection.execute(KEEP_WORDINGS, {"dataset": self._dataset, "words": lemmas})

    def words(self, sizes: dict[str, int]) -> Iterator[ComparedWord]:
        """A lemma that has no use to compare is a word with none. The next batch is queried meanwhile."""
        parts = list(batches(sorted(sizes), sizes.__getitem__, USES_PER_QUERY))
        with ThreadPoolExecutor(1) as thread:
            coming = thread.submit(self._query, parts[0])
            for lemmas, following in zip(parts, [*parts[1:], None], strict=True):
                uses, labels = coming.result()
                if following:
                    coming = thread.submit(self._query, following)
                bounds = {uses["lemma"][start]: (start, stop) for start, stop in pairwise(runs(uses["lemma"]))}
                for lemma in lemmas:
                    start, stop = bounds.get(lemma, (0, 0))
                    vectors, ends = self._embeddings.word(lemma), start + runs(uses["pos"][start:stop])
                    for first, last in list(pairwise(ends)) or [(0, 0)]:
                        yield self._word(
                            lemma, {name: uses[name][first:last] for name in uses}, vectors, labels.get(lemma)
                        )

    def _query(self, lemmas: list[str]) -> tuple[Columns, Columns]:
        """The uses, and by lemma the label of each of its uses."""
        asked = {"dataset": self._dataset, "words": lemmas}
        uses = self._connection.execute(USES.format(self._grouping.uses), asked).fetchnumpy()
        labels = {}
        if self._grouping.comparison.by_labels:
            found = self._connection.execute(LABELS, [self._dataset, lemmas]).fetchnumpy()
            labels = {found["lemma"][rows[0]]: found["label"][rows] for rows in groups(found["lemma"])}
        return {name: np.asarray(column) for name, column in uses.items()}, labels

    def _word(self, lemma: str, uses: Columns, stored: WordVectors, labels: np.ndarray | None) -> ComparedWord:
        design, is_counted = self._design, ~uses["is_copy"]
        metadata = np.searchsorted(design.metadata_ids, uses["metadata_id"])
        found = np.bincount(design.step_numbers[metadata], uses["weight"], len(design.steps))
        metadata, use_ids, documents, weights = (
            column[is_counted] for column in (metadata, uses["use_id"], uses["document"], uses["weight"])
        )
        senses, kinds = self._kinds(stored, np.searchsorted(stored.use_ids, use_ids), labels)
        ends = np.cumsum([0, *(of_kind.shape[1] for of_kind in kinds.values())]).tolist()
        vectors = np.concatenate(list(kinds.values()), axis=1, dtype=np.float32)
        units = np.cumsum(np.diff(documents, prepend=documents[:1]) != 0)
        rows = np.cumsum(np.diff(units + 2**32 * metadata, prepend=2**32 * metadata[:1]) != 0)
        firsts, row_weights = runs(rows)[:-1], np.bincount(rows, weights)
        metadata = metadata[firsts]
        observed = Observations(
            summed(vectors, rows, weights / row_weights[rows]),
            {kind: slice(*ends[number : number + 2]) for number, kind in enumerate(kinds)},
            np.bincount(rows),
            row_weights,
            np.bincount(rows, np.square(weights)),
            units[firsts],
            design.step_numbers[metadata],
            design.times[metadata],
            self._levels[metadata],
            self._trends[metadata],
        )
        pos = next(iter(uses["pos"]), "")
        return ComparedWord(
            lemma, pos, found, int((~is_counted).sum()), senses, observed, use_ids, vectors, weights, rows
        )

    def _kinds(self, stored: WordVectors, rows: np.ndarray, labels: np.ndarray | None) -> tuple[list[str], Columns]:
        """The names of the senses, and each kind of vector that these rows have."""
        kinds, senses = {EMBEDDING: stored.compared[rows]}, []
        if labels is not None:
            senses = sorted(set(labels))
            kinds[SENSES] = labels[rows, None] == np.array(senses, object)
        elif not has_only_wiktionary(self._design) and (probabilities := stored.probabilities[rows]).any():
            senses, kinds[SENSES] = stored.synsets, probabilities
        clusters = stored.clusters[rows]
        return senses, kinds | {CLUSTERS: clusters[:, None] == np.unique(clusters)}
