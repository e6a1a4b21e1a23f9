"""The embeddings in the database: packing them into it, unpacking them, and reading them.

Change is SQL for any client, so its vectors must be in the database. Under --keep embeddings they are stored nowhere
else: a build writes shards, a publication packs them into a table and deletes them, and a publication that is about
to replace those rows unpacks them again.
"""

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np

from ctxsim.query.records.arrays import slices
from ctxsim.query.store import schema, table_seal
from ctxsim.query.store.database import Connection, DamagedDatabase, open_results
from ctxsim.query.store.shards import ROW, Shard, ShardSet, find_keys, write_shard
from ctxsim.query.vectors.projection import EMBEDDING_SCALE, unit

TABLES = ("ctxsim_embedders", "ctxsim_embedding_rows")
FIRST_FORMAT = 3
ROWS_PER_SHARD = 32_768
USES_PER_READ = 32_768
# Two names for the same weights share a folder.
OWNER = "SELECT dataset, model FROM ctxsim_embedders WHERE shards = ? ORDER BY model LIMIT 1"
# DuckDB returns the rows of a plain scan in their stored order.
ROWS = """
    SELECT rowid, key1, key2, cut, unknown FROM ctxsim_embedding_rows WHERE dataset = ? AND model = ?
"""
VECTORS = """
    SELECT unnest(embedding) AS amount FROM ctxsim_embedding_rows
    WHERE dataset = ? AND model = ? AND rowid BETWEEN ? AND ?
"""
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


def row_columns(rows: np.ndarray) -> dict[str, np.ndarray]:
    """ROWs, as the table has them."""
    key1, key2 = np.ascontiguousarray(rows["key"]).view("<u8").reshape(-1, 2).T
    return {"key1": key1, "key2": key2, "cut": rows["cut"], "unknown": rows["unknown"]}


def _rows(connection: Connection, shards: Path) -> tuple[np.ndarray, np.ndarray]:
    """The ROWs that were packed from a folder, and their rowids."""
    if not (owners := connection.execute(OWNER, [shards.name]).fetchall()):
        return np.empty(0, ROW), np.empty(0, int)
    columns = connection.execute(ROWS, owners[0]).fetchnumpy()
    rows = np.empty(len(columns["rowid"]), ROW)
    rows["key"] = np.column_stack([columns["key1"], columns["key2"]]).astype("<u8").view(ROW["key"]).ravel()
    rows["cut"], rows["unknown"] = columns["cut"], columns["unknown"]
    return rows, columns["rowid"]


def can_unpack(connection: Connection, altered_tables: list[str]) -> bool:
    is_sound = not {*TABLES, "ctxsim_meta"}.intersection(altered_tables)
    return is_sound and (schema.format_of(connection) or 0) >= FIRST_FORMAT


def packed_rows(database: Path, shards: Path) -> np.ndarray:
    """None count where the database is lost or its rows were altered. A build then encodes them again."""
    with suppress(DamagedDatabase), open_results(database)[0] as connection:
        is_untouched = table_seal.is_untouched(connection, table_seal.time_of_change(database))
        if can_unpack(connection, [] if is_untouched else table_seal.altered_tables(connection)):
            return _rows(connection, shards)[0]
    return np.empty(0, ROW)


def unpack(connection: Connection, shards: Path) -> None:
    """Write whatever the folder lacks of what was packed from it."""
    rows, rowids = _rows(connection, shards)
    if not len(rows):
        return
    [owner] = connection.execute(OWNER, [shards.name]).fetchall()
    is_lacking = find_keys(rows["key"], ShardSet(shards).rows["key"]) < 0
    for part in slices(len(rows), ROWS_PER_SHARD):
        if (wanted := is_lacking[part]).any():
            first, last = rowids[part][[0, -1]].tolist()
            amounts = np.asarray(connection.execute(VECTORS, [*owner, first, last]).fetchnumpy()["amount"])
            write_shard(shards, Shard(rows[part][wanted], amounts.reshape(1, len(wanted), -1)[:, wanted]))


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
