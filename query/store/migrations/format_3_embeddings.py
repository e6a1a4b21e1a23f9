"""Format 3's embeddings, frozen. They were rows of the database and, under --keep embeddings, nowhere else."""

from contextlib import suppress
from pathlib import Path

import numpy as np

from ctxsim.query.records.arrays import slices
from ctxsim.query.store import schema, table_seal
from ctxsim.query.store.contents import Contents
from ctxsim.query.store.database import Connection, DamagedDatabase, open_results
from ctxsim.query.store.shards import ROW, Shard, ShardSet, find_keys, write_shard

TABLES = ("ctxsim_embedders", "ctxsim_embedding_rows", "ctxsim_shift_rows")
ROWS_PER_SHARD = 32_768
# Two names for the same weights share a folder.
OWNER = "SELECT dataset, model FROM ctxsim_embedders WHERE shards = ? ORDER BY model LIMIT 1"
# DuckDB returns the rows of a plain scan in their stored order.
ROWS = "SELECT rowid, key1, key2, cut, unknown FROM ctxsim_embedding_rows WHERE dataset = ? AND model = ?"
VECTORS = """
    SELECT unnest(embedding) AS amount FROM ctxsim_embedding_rows
    WHERE dataset = ? AND model = ? AND rowid BETWEEN ? AND ?
"""


def unpack(connection: Connection, contents: Contents, altered_tables: list[str]) -> None:
    """Write them as shards, unless something else has changed them. A build then encodes them again."""
    is_sound = not {"ctxsim_meta", "ctxsim_embedders", "ctxsim_embedding_rows"}.intersection(altered_tables)
    if is_sound and schema.format_of(connection) == 3:
        for folder in contents.embedding_folders():
            for owner in connection.execute(OWNER, [folder.name]).fetchall():
                _write_lacking(connection, owner, folder)


def unpack_before_building(contents: Contents) -> None:
    """So that a build finds them encoded. The database stays as it is until the build is published."""
    database = contents.layout.database
    if not contents.embedding_folders():
        return
    with suppress(DamagedDatabase), open_results(database)[0] as connection:
        if schema.format_of(connection) == 3:
            is_untouched = table_seal.is_untouched(connection, table_seal.time_of_change(database))
            unpack(connection, contents, [] if is_untouched else table_seal.altered_tables(connection))


def _write_lacking(connection: Connection, owner: tuple[str, str], folder: Path) -> None:
    columns = connection.execute(ROWS, owner).fetchnumpy()
    rows = np.empty(len(columns["rowid"]), ROW)
    rows["key"] = np.column_stack([columns["key1"], columns["key2"]]).astype("<u8").view(ROW["key"]).ravel()
    rows["cut"], rows["unknown"] = columns["cut"], columns["unknown"]
    is_lacking = find_keys(rows["key"], ShardSet(folder).rows["key"]) < 0
    for part in slices(len(rows), ROWS_PER_SHARD):
        if (wanted := is_lacking[part]).any():
            first, last = columns["rowid"][part][[0, -1]].tolist()
            amounts = np.asarray(connection.execute(VECTORS, [*owner, first, last]).fetchnumpy()["amount"])
            write_shard(folder, Shard(rows[part][wanted], amounts.reshape(1, len(wanted), -1)[:, wanted]))
