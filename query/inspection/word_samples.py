"""A random sample of one word's uses, to map and to quote."""

from typing import NamedTuple

import numpy as np

from ctxsim.query.inspection.changes import CLUSTERS, LABELS, SENSES
from ctxsim.query.store.database import Connection, fetch_rows
from ctxsim.query.store.embeddings import compared_vectors

# A copy is in no group, and nor is a use that has no value in the column.
USES = """
    WITH chosen AS MATERIALIZED (
        SELECT use_id, if(is_copy, NULL, "group") AS "group", scramble32(use_id::BIGINT) AS lot
        FROM word_uses($dataset, [$lemma]) AS own
        LEFT JOIN (SELECT use_id, "group", is_copy FROM compared WHERE lemma = $lemma) USING (use_id)
        WHERE own.pos = $pos ORDER BY lot, use_id LIMIT $most
    )
    SELECT use_id, key, "left", form, "right", coalesce(extra['file'], extra['document'], '') AS source, "group",
        sense, definition, predicted, cluster, typicality
    FROM chosen JOIN (FROM ctxsim_concordance WHERE dataset = $dataset AND lemma = $lemma) USING (use_id)
    JOIN (SELECT use_id, typicality FROM ctxsim_use_clusters WHERE dataset = $dataset AND lemma = $lemma) USING (use_id)
    ORDER BY lot, use_id
"""


class SampledUse(NamedTuple):
    """`sense` is WordNet's likeliest, and `predicted` the label that it counts under."""

    use_id: int
    key: str
    left: str
    form: str
    right: str
    source: str
    group: str | None
    sense: str | None
    definition: str | None
    predicted: str | None
    cluster: int
    typicality: float
    embedding: np.ndarray

    def name_among(self, division: str) -> str | None:
        """As the shares name it."""
        return {SENSES: self.sense, LABELS: self.predicted, CLUSTERS: f"cluster {self.cluster}"}[division]


def sampled_uses(connection: Connection, dataset: str, lemma: str, pos: str, most: int) -> list[SampledUse]:
    """In a random order, with their groups in the last changes that were made."""
    rows = fetch_rows(connection, USES, {"dataset": dataset, "lemma": lemma, "pos": pos, "most": most})
    vectors = compared_vectors(connection, dataset, lemma, [row["use_id"] for row in rows])
    return [SampledUse(**row, embedding=vectors[row["use_id"]]) for row in rows]


def principal_components(uses: list[SampledUse]) -> np.ndarray:
    """Each use's first two."""
    centred = np.stack([use.embedding for use in uses])
    centred -= centred.mean(axis=0)
    _, axes = np.linalg.eigh(centred.T @ centred)  # Five times as fast as a singular value decomposition.
    return centred @ axes[:, [-1, -2]]


def most_unlike(uses: list[SampledUse], group: str, other: str) -> list[SampledUse]:
    """The uses of `group`, from the one that is most like its own group and least like the `other`."""
    own, others = ([use for use in uses if use.group == name] for name in (group, other))
    if not (own and others):
        return []
    direction = np.mean([use.embedding for use in own], axis=0) - np.mean([use.embedding for use in others], axis=0)
    return sorted(own, key=lambda use: -use.embedding @ direction)
