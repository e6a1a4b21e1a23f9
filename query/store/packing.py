"""Embeddings that the database alone holds.

Change is SQL for any client, so its vectors must be in the database. Under --keep embeddings they are stored nowhere
else: a build writes shards, a publication packs them into a table and deletes them, and a publication that is about
to replace those rows unpacks them again.
"""

from contextlib import suppress
from pathlib import Path

import numpy as np

from ctxsim.query.records.arrays import slices
from ctxsim.query.store import schema, table_seal
from ctxsim.query.store.database import Connection, DamagedDatabase, open_results
from ctxsim.query.store.shards import ROW, Shard, ShardSet, find_keys, write_shard

TABLES = ("ctxsim_embedders", "ctxsim_embedding_rows")
FIRST_FORMAT = 3
ROWS_PER_SHARD = 32_768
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
