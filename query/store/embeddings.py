"""Reading the embeddings that the database has."""

import json
from collections.abc import Iterator

import numpy as np

from ctxsim.query.records.arrays import slices
from ctxsim.query.scoring.projection import EMBEDDING_SCALE, unit
from ctxsim.query.store.database import Connection

USES_PER_READ = 32_768
BETWEEN = """
    SELECT unnest(embedding) AS amount FROM (
        SELECT embedding FROM ctxsim_embedding_rows
        WHERE dataset = ? AND model = ? AND use_id BETWEEN ? AND ? ORDER BY use_id
    )
"""
NEAREST = """
    SELECT use_id - 1, list_dot_product(embedding::FLOAT[], $query::FLOAT[]) AS cosine FROM ctxsim_embedding_rows
    WHERE dataset = $dataset AND model = $model AND ($lemma IS NULL OR lower(lemma) = lower($lemma))
    ORDER BY cosine DESC, use_id LIMIT $top
"""
OF_WORD = """
    SELECT use_id, embedding, length FROM ctxsim_use_embeddings
    WHERE dataset = $dataset AND lemma = $lemma AND use_id IN (SELECT unnest($uses::JSON::INTEGER[])) ORDER BY use_id
"""
SHIFTED = """
    SELECT use_id, sense_row, probability FROM ctxsim_use_tags SEMI JOIN ctxsim_sense_shifts USING (dataset, sense_row)
    WHERE dataset = ? AND use_id IN (SELECT unnest(?::JSON::INTEGER[]))
"""
SHIFTS = """
    SELECT shift FROM ctxsim_sense_shifts
    WHERE dataset = ? AND sense_row IN (SELECT unnest(?::INTEGER[])) ORDER BY sense_row
"""


class PackedEmbeddings:
    """A data set's under one model, where it keeps nothing else. Rows are positions among its uses."""

    def __init__(self, connection: Connection, dataset: str, model: str) -> None:
        self._connection, self._dataset, self._model = connection, dataset, model

    def read(self, rows: slice) -> np.ndarray:
        result = self._connection.execute(BETWEEN, [self._dataset, self._model, rows.start + 1, rows.stop])
        amounts = np.asarray(result.fetchnumpy()["amount"], np.float32)
        return amounts.reshape(rows.stop - rows.start, -1) / np.float32(EMBEDDING_SCALE)

    def parts(self, count: int) -> Iterator[np.ndarray]:
        return map(self.read, slices(count, USES_PER_READ))

    def nearest(self, query: np.ndarray, top: int, lemma: str | None) -> list[tuple[int, float]]:
        """Rows with their cosines, the highest first. Every one is compared."""
        scaled = (unit(query)[0] / EMBEDDING_SCALE).tolist()
        parameters = {"dataset": self._dataset, "model": self._model, "query": scaled, "lemma": lemma, "top": top}
        return self._connection.execute(NEAREST, parameters).fetchall()


def compared_vectors(connection: Connection, dataset: str, lemma: str, use_ids: list[int]) -> dict[int, np.ndarray]:
    """For some uses of a word, the unit vectors that clusters and change compare."""
    listed = json.dumps(use_ids)  # DuckDB converts a list slowly.
    stored = connection.execute(OF_WORD, {"dataset": dataset, "lemma": lemma, "uses": listed}).fetchnumpy()
    vectors = np.stack(list(stored["embedding"])).astype(float)
    tags = connection.execute(SHIFTED, [dataset, listed]).fetchnumpy()
    if len(tags["use_id"]):
        senses, columns = np.unique(tags["sense_row"], return_inverse=True)
        weights = np.zeros((len(vectors), len(senses)))
        weights[np.searchsorted(stored["use_id"], tags["use_id"]), columns] = tags["probability"]
        shifts = connection.execute(SHIFTS, [dataset, senses.tolist()]).fetchnumpy()["shift"]
        vectors += weights @ np.stack(list(shifts))
    return dict(zip(stored["use_id"].tolist(), vectors / stored["length"][:, None], strict=True))
