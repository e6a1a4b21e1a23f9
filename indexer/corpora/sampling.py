"""Keeping at most so many uses of each word, by stratified sampling, so that no small group is starved.

Which groups will be compared is not yet known. So every column gets an equal part of the cap, and every value of a
column, a stratum, an equal part of that. Within a stratum, uses are taken in the order of a seeded hash of their
content, so a corpus that grows keeps most of its sample.
"""

import hashlib
from collections.abc import Iterable

import numpy as np

from ctxsim.query.records.uses import Uses
from ctxsim.query.store.database import connect_in_memory, insert_arrays, insert_rows

# Past this, DuckDB keeps the candidates on disk.
MEMORY_LIMIT = "400MB"
TABLES = """
    CREATE TEMP TABLE candidates (number BIGINT, word INTEGER, document BIGINT, priority DOUBLE);
    CREATE TEMP TABLE cells (document BIGINT, header VARCHAR, value VARCHAR);
"""
# A stratum's nth use would be taken once its column's part of the cap is n times the column's number of strata.
SAMPLE = """
    WITH stratified AS (
        SELECT number, word, priority, header, value
        FROM candidates JOIN (SELECT document, hash(header) AS header, hash(value) AS value FROM cells) USING (document)
    ), strata AS (SELECT word, header, count(DISTINCT value) AS strata FROM stratified GROUP BY word, header),
    ranked AS (
        SELECT *, row_number() OVER (PARTITION BY word, header, value ORDER BY priority, number) - 1 AS rank
        FROM stratified
    ), needs AS (
        SELECT number, word, min((rank + priority) * strata) AS cap_needed
        FROM ranked JOIN strata USING (word, header) WHERE rank < $cap GROUP BY number, word
    )
    SELECT number FROM needs QUALIFY row_number() OVER (PARTITION BY word ORDER BY cap_needed, number) <= $cap
"""


def sample(candidates: Iterable[tuple[np.ndarray, np.ndarray, Uses]], cap: int, seed: int) -> np.ndarray:
    """The sorted numbers of the uses to keep. Each part has some uses' numbers, their words' numbers, and the uses."""
    with connect_in_memory() as connection:
        connection.execute(f"SET memory_limit = '{MEMORY_LIMIT}'; SET threads = 2; {TABLES}")
        first_document = 0
        for numbers, words, uses in candidates:
            documents = uses.rows["metadata"].astype(np.int64) + first_document
            columns = {"number": numbers, "word": words, "document": documents, "priority": _priorities(uses, seed)}
            insert_arrays(connection, "candidates", columns)
            numbered = enumerate(uses.metadata, first_document)
            insert_rows(connection, "cells", ((n, *cell) for n, own in numbered for cell in (own.extra or {}).items()))
            first_document += len(uses.metadata)
        return np.sort(connection.execute(SAMPLE, {"cap": cap}).fetchnumpy()["number"])


def _priorities(uses: Uses, seed: int) -> np.ndarray:
    """From 0 to 1."""
    texts, files = uses.texts, [(metadata.extra or {}).get("file", "") for metadata in uses.metadata]
    own = zip(*(uses.rows[name].tolist() for name in ("text", "start", "metadata")), strict=True)
    contents = (f"{seed} {start} {texts[text]} {files[document]}".encode() for text, start, document in own)
    digests = b"".join([hashlib.blake2b(content, digest_size=6).digest() for content in contents])
    return np.frombuffer(digests, np.uint8).reshape(-1, 6) @ (256.0 ** -np.arange(1, 7))
