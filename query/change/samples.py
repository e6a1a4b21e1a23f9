"""A random sample of one word's uses, to map and to quote."""

import json
from typing import NamedTuple

import numpy as np

from ctxsim.query.arguments import Row
from ctxsim.query.change.design import Design
from ctxsim.query.change.evidence import weighted_words
from ctxsim.query.change.grouping import Grouping
from ctxsim.query.change.shares import CLUSTERS, LABELS, SENSES
from ctxsim.query.senses.concordance import KEPT_WORD, keep_word
from ctxsim.query.senses.embeddings import Embeddings
from ctxsim.query.store.database import Connection, fetch_rows
from ctxsim.query.store.reading import Snapshot

USES = f"""
    SELECT use_id, key, "left", form, "right", coalesce(extra['file'], extra['document'], '') AS source,
        sense, definition, predicted, cluster, typicality
    FROM (FROM {KEPT_WORD} WHERE $pos IS NULL OR pos = $pos)
    JOIN (SELECT use_id, typicality FROM ctxsim_clustered_uses WHERE dataset = $dataset AND lemma = $lemma)
    USING (use_id)
    WHERE $among::JSON IS NULL OR use_id IN (SELECT unnest($among::JSON::INTEGER[]))
    ORDER BY scramble32(use_id::BIGINT), use_id LIMIT $most
"""
GROUPS = """SELECT use_id, "group" FROM compared WHERE lemma = ? AND NOT is_copy"""


class SampledUse(NamedTuple):
    """`sense` is WordNet's likeliest, and `predicted` the label that it counts under."""

    use_id: int
    key: str
    left: str
    form: str
    right: str
    source: str
    sense: str | None
    definition: str | None
    predicted: str | None
    cluster: int
    typicality: float
    embedding: np.ndarray
    group: str | None = None

    def category(self, classification: str) -> str | None:
        """Its sense, label or cluster, as the shares name it."""
        return {SENSES: self.sense, LABELS: self.predicted, CLUSTERS: f"cluster {self.cluster}"}[classification]


def narrowed_use_ids(grouping: Grouping, lemma: str) -> list[int] | None:
    """Of the uses that the grouping last kept. None unless it has --where or --without."""
    if not grouping.comparison.narrowed_to:
        return None
    return [use_id for use_id, _ in grouping.snapshot.connection.execute(GROUPS, [lemma]).fetchall()]


def sampled_uses(
    snapshot: Snapshot, dataset: str, lemma: str, pos: str | None, among: list[int] | None, most: int
) -> list[SampledUse]:
    """In a random order, and with no groups yet. `pos` is None unless it parts two words of one spelling.

    The word's concordance stays in a temporary table, for `page_of`.
    """
    connection = snapshot.connection
    keep_word(connection, dataset, lemma)
    asked = {"dataset": dataset, "lemma": lemma, "pos": pos, "most": most}
    rows = fetch_rows(connection, USES, asked | {"among": None if among is None else json.dumps(among)})
    word = Embeddings(snapshot.contents, dataset).word(lemma)
    vectors = dict(zip(word.use_ids.tolist(), word.compared.astype(float), strict=True))
    return [SampledUse(**row, embedding=vectors[row["use_id"]]) for row in rows]


def with_groups(connection: Connection, lemma: str, uses: list[SampledUse]) -> list[SampledUse]:
    """The groups are those of the uses last kept. A copy is in none, and nor is a use with no value in the column."""
    groups = dict(connection.execute(GROUPS, [lemma]).fetchall())
    return [use._replace(group=groups.get(use.use_id)) for use in uses]


def principal_components(uses: list[SampledUse]) -> np.ndarray:
    """Each use's coordinates on the first two."""
    centred = np.stack([use.embedding for use in uses])
    centred -= centred.mean(axis=0)
    _, axes = np.linalg.eigh(centred.T @ centred)  # Five times as fast as a singular value decomposition.
    return centred @ axes[:, [-1, -2]]


def most_unlike(design: Design, row: Row, uses: list[SampledUse]) -> tuple[list[SampledUse], list[SampledUse]]:
    """Those on each side of a ranking's row, from the one that is most like its side and least like the other."""
    [(_, weighted)] = weighted_words(design, [row])
    is_second = dict(zip(weighted.use_ids.tolist(), weighted.is_second.tolist(), strict=True))
    shift = weighted.shifts @ weighted.vectors
    ordered = sorted((use for use in uses if use.use_id in is_second), key=lambda use: use.embedding @ shift)
    first, second = ([use for use in ordered if is_second[use.use_id] == side] for side in (False, True))
    return first, second[::-1]
