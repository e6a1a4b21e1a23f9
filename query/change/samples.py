"""One word's uses with their sentences and vectors, to profile, to map and to quote."""

from typing import NamedTuple

import numpy as np

from ctxsim.query.arguments import Row
from ctxsim.query.change.design import Design
from ctxsim.query.change.evidence import weighted_words
from ctxsim.query.change.grouping import METADATA
from ctxsim.query.change.shares import LABELS, SENSES
from ctxsim.query.senses.concordance import KEPT_WORD, keep_word
from ctxsim.query.senses.contexts import citation
from ctxsim.query.senses.embeddings import Embeddings
from ctxsim.query.store.database import Connection
from ctxsim.query.store.reading import Snapshot

STORED = f"""
    SELECT use_id, key, id, "left", form, "right", sentence_number, sense, probability, predicted,
        predicted_probability, label, cluster, typicality >= median(typicality) OVER (PARTITION BY cluster)
    FROM {KEPT_WORD}
    JOIN (SELECT use_id, typicality FROM ctxsim_clustered_uses WHERE dataset = ? AND lemma = ?) USING (use_id)
    ORDER BY scramble32(use_id::BIGINT), use_id
"""
GROUPED = """SELECT use_id, "group", weight, is_copy, metadata_id FROM compared WHERE lemma = ? AND pos = ?"""
COLUMNS = f"SELECT metadata_id, extra FROM {METADATA} SEMI JOIN compared USING (metadata_id)"


class WordUse(NamedTuple):
    """`sense` is WordNet's likeliest, and `predicted` the label that it counts under.

    `embedding` is what is compared with other words', and `compared` with its own word's.
    """

    use_id: int
    key: str
    id: str | None
    left: str
    form: str
    right: str
    sentence_number: int | None
    sense: str | None
    probability: float | None
    predicted: str | None
    predicted_probability: float | None
    label: str | None
    cluster: int
    is_typical_of_cluster: bool
    embedding: np.ndarray
    compared: np.ndarray
    group: str
    weight: float
    is_copy: bool
    metadata_id: int
    columns: dict[str, str]

    def category(self, classification: str) -> str | None:
        """Its sense, label or cluster, as the shares name it."""
        if classification in (SENSES, LABELS):
            return self.sense if classification == SENSES else self.predicted
        return f"cluster {self.cluster}"

    @property
    def source(self) -> str:
        return citation(self.columns, self.sentence_number, self.id or self.use_id)


def stored_uses(snapshot: Snapshot, dataset: str, lemma: str) -> list[tuple]:
    """What no comparison changes of each WordUse, in a random order. The word's concordance is kept for `page_of`."""
    keep_word(snapshot.connection, dataset, lemma)
    word = Embeddings(snapshot.contents, dataset).word(lemma)
    vectors = dict(zip(word.use_ids.tolist(), zip(word.embeddings, word.compared, strict=True), strict=True))
    return [row + vectors[row[0]] for row in snapshot.connection.execute(STORED, [dataset, lemma]).fetchall()]


def grouped_uses(connection: Connection, lemma: str, pos: str, stored: list[tuple]) -> list[WordUse]:
    """Those among the uses last kept. A copy does not count in the shares, but may be the earliest."""
    columns = dict(connection.execute(COLUMNS).fetchall())
    grouped = {row[0]: (*row[1:], columns[row[-1]]) for row in connection.execute(GROUPED, [lemma, pos]).fetchall()}
    return [WordUse._make(row + grouped[row[0]]) for row in stored if row[0] in grouped]


def principal_components(uses: list[WordUse]) -> np.ndarray:
    """Each use's coordinates on the first two."""
    centred = np.array([use.compared for use in uses], float)
    centred -= centred.mean(axis=0)
    _, axes = np.linalg.eigh(centred.T @ centred)  # Five times as fast as a singular value decomposition.
    return centred @ axes[:, [-1, -2]]


def most_unlike(design: Design, row: Row, uses: list[WordUse]) -> tuple[list[WordUse], list[WordUse]]:
    """Those on each side of a ranking's row, from the one that is most like its side and least like the other."""
    [(_, weighted)] = weighted_words(design, [row])
    is_second = dict(zip(weighted.use_ids.tolist(), weighted.is_second.tolist(), strict=True))
    shift = weighted.shifts @ weighted.vectors
    ordered = sorted((use for use in uses if use.use_id in is_second), key=lambda use: use.compared @ shift)
    sides = np.array([is_second[use.use_id] for use in ordered], bool)
    is_quoted = _is_comparable(design, np.array([use.metadata_id for use in ordered], int), sides)
    first, second = ([ordered[n] for n in np.flatnonzero(is_quoted & (sides == side))] for side in (False, True))
    return first, second[::-1]


def _is_comparable(design: Design, metadata_ids: np.ndarray, is_second: np.ndarray) -> np.ndarray:
    """A use from years, or a genre, that only one side has shows those, and not what sets the sides apart."""
    is_comparable = np.ones(len(is_second), bool)
    for held in design.held if is_second.any() and not is_second.all() else ():
        values = held.values[design.metadata_ids.searchsorted(metadata_ids)]
        for other in (values[is_second], values[~is_second]):
            is_comparable &= (
                (other.min() <= values) & (values <= other.max()) if held.is_trend else np.isin(values, other)
            )
    return is_comparable
