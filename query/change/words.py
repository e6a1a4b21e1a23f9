"""Reading each word's compared uses: their columns from the database, and their vectors from the arrays."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy import sparse

from ctxsim.query.change.design import Design
from ctxsim.query.change.grouping import METADATA
from ctxsim.query.change.observations import CLUSTERS, EMBEDDING, SENSES, Observations
from ctxsim.query.records.arrays import batches, numbered, runs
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
# The range of use_id lets DuckDB skip most of the other words' senses.
USES = """
    WITH chosen AS MATERIALIZED ({}), categories AS (
        SELECT use_id, category FROM use_categories($dataset, $labels, false)
        WHERE use_id BETWEEN (SELECT min(use_id) FROM chosen) AND (SELECT max(use_id) FROM chosen)
    )
    SELECT lemma, pos, use_id, metadata_id, document, weight, is_copy, coalesce(category, '') AS sense
    FROM compared_uses('chosen', 'tested_metadata', 'tested_wordings') LEFT JOIN categories USING (use_id)
    ORDER BY lemma, pos, content, document, metadata_id, use_id
"""
Columns = dict[str, np.ndarray]


class ComparedWord(NamedTuple):
    """`found` has the corpus's uses in each step, copies and all. `senses` names those columns of the vectors.

    The rest is of the uses that count: each one's weight, its row of `observed`, and its position in the `vectors`.
    """

    lemma: str
    pos: str
    found: np.ndarray
    copies: int
    senses: list[str]
    observed: Observations
    use_ids: np.ndarray
    weights: np.ndarray
    rows: np.ndarray
    positions: np.ndarray
    vectors: dict[str, np.ndarray]


def has_only_wiktionary(design: Design) -> bool:
    """So few of a word's senses are then listed that their shares say nothing of change."""
    grouping = design.grouping
    return (
        not grouping.comparison.by_labels
        and grouping.snapshot.manifest.datasets[grouping.dataset].lang in ONLY_IN_WIKTIONARY
    )


def _numbers(is_new: np.ndarray, count: int) -> np.ndarray:
    """From 0, for so many things. `is_new` says whether each but the first begins another number."""
    numbers = np.zeros(count, int)
    np.add.accumulate(is_new, dtype=int, out=numbers[1:])
    return numbers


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
        self._lacks_senses = has_only_wiktionary(design)
        left_out = design.metadata_ids[~design.is_kept].tolist()
        self._connection.execute(KEEP_TESTED, {"is_fine": design.is_fine, "left_out": left_out})
        self._connection.execute(KEEP_WORDINGS, {"dataset": self._dataset, "words": lemmas})

    def words(self, sizes: dict[str, int]) -> Iterator[ComparedWord]:
        """A lemma that has no use to compare is a word with none. The next batch is queried meanwhile."""
        parts = list(batches(sorted(sizes), sizes.__getitem__, USES_PER_QUERY))
        with ThreadPoolExecutor(1) as thread:
            coming = thread.submit(self._query, parts[0])
            for lemmas, following in zip(parts, [*parts[1:], None], strict=True):
                uses = coming.result()
                if following:
                    coming = thread.submit(self._query, following)
                bounds = {uses["lemma"][start]: (start, stop) for start, stop in pairwise(runs(uses["lemma"]))}
                for lemma in lemmas:
                    start, stop = bounds.get(lemma, (0, 0))
                    vectors, ends = self._embeddings.word(lemma), start + runs(uses["pos"][start:stop])
                    for first, last in list(pairwise(ends)) or [(0, 0)]:
                        yield self._word(lemma, {name: uses[name][first:last] for name in uses}, vectors)

    def _query(self, lemmas: list[str]) -> Columns:
        asked = {"dataset": self._dataset, "words": lemmas, "labels": self._grouping.comparison.by_labels}
        uses = self._connection.execute(USES.format(self._grouping.uses), asked).fetchnumpy()
        return {name: np.asarray(column) for name, column in uses.items()}

    def _word(self, lemma: str, uses: Columns, stored: WordVectors) -> ComparedWord:
        design, is_counted = self._design, ~uses["is_copy"]
        metadata = np.searchsorted(design.metadata_ids, uses["metadata_id"])
        found = np.bincount(design.step_numbers[metadata], uses["weight"], len(design.steps))
        metadata, use_ids, documents, weights = (
            column[is_counted] for column in (metadata, uses["use_id"], uses["document"], uses["weight"])
        )
        is_new_unit = documents[1:] != documents[:-1]
        rows = _numbers(is_new_unit | (metadata[1:] != metadata[:-1]), len(use_ids))
        bounds, row_weights, positions = runs(rows), np.bincount(rows, weights), stored.use_ids.searchsorted(use_ids)
        entries, metadata = (weights / row_weights[rows]).astype(np.float32), metadata[bounds[:-1]]
        averaging = sparse.csr_array((entries, positions, bounds), (len(metadata), len(stored.use_ids)))
        senses, vectors = self._vectors(stored, positions, uses["sense"][is_counted])
        observed = Observations(
            {kind: averaging @ of_kind for kind, of_kind in vectors.items()},
            bounds[1:] - bounds[:-1],
            row_weights,
            np.bincount(rows, weights * weights),
            _numbers(is_new_unit, len(use_ids))[bounds[:-1]],
            design.step_numbers[metadata],
            design.times[metadata],
            self._levels[metadata],
            self._trends[metadata],
        )
        pos, copies = next(iter(uses["pos"]), ""), len(is_counted) - len(use_ids)
        return ComparedWord(lemma, pos, found, copies, senses, observed, use_ids, weights, rows, positions, vectors)

    def _vectors(self, stored: WordVectors, positions: np.ndarray, names: np.ndarray) -> tuple[list[str], Columns]:
        """The senses, and each kind of vector. `names` has the sense at each of the `positions`, or is empty there."""
        found, numbers = numbered(names.tolist())
        senses = [] if self._lacks_senses else sorted(filter(None, found))
        has_sense = np.zeros((len(stored.use_ids), len(senses)), np.float32)
        has_sense[positions] = (np.array(found, object)[:, None] == np.array(senses, object))[numbers]
        clusters = (stored.clusters[:, None] == np.arange(1, stored.clusters.max() + 1)).astype(np.float32)
        return senses, {EMBEDDING: stored.compared, SENSES: has_sense, CLUSTERS: clusters}
