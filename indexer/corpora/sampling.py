"""Keeping at most so many uses of each word, without starving a small group.

Each use has a seeded priority from its own content, so a corpus that grows keeps most of its sample. Which groups will
be compared is not yet known. So every column gets an equal part of the cap, and every value an equal part of that.
"""

import functools
import hashlib
import json
from collections.abc import Iterable, Iterator

from ctxsim.indexer.corpora.matching import Match
from ctxsim.query.store.database import connect_in_memory, insert_rows

# A match, its line, and its document's columns.
Found = tuple[Match, int, dict[str, str]]

# Past this, DuckDB keeps the matches on disk.
MEMORY_LIMIT = "400MB"
ROWS_PER_FETCH = 10_000
TABLE = """
    CREATE TEMP TABLE matches (
        number BIGINT, word INTEGER, sentence VARCHAR, start INTEGER, stop INTEGER, line INTEGER, columns VARCHAR,
        priority DOUBLE
    )
"""
# A use's turn comes when its value's share of the cap reaches its rank among that value's uses.
LEFT_OUT = """
    CREATE TEMP TABLE left_out AS
    WITH common AS (SELECT word FROM matches GROUP BY word HAVING count(*) > $cap),
    cells AS (
        SELECT number, word, priority, cell.key AS header, hash(cell.value) AS value
        FROM (
            SELECT number, word, priority, unnest(map_entries(columns::JSON::MAP(VARCHAR, VARCHAR))) AS cell
            FROM matches SEMI JOIN common USING (word)
        )
    ), kinds AS (SELECT word, header, count(DISTINCT value) AS kinds FROM cells GROUP BY word, header),
    ranks AS (
        SELECT *, row_number() OVER (PARTITION BY word, header, value ORDER BY priority, number) - 1 AS rank FROM cells
    ), turns AS (
        SELECT number, word, min((rank + priority) * kinds) AS turn
        FROM ranks JOIN kinds USING (word, header) GROUP BY number, word
    )
    SELECT number FROM turns QUALIFY row_number() OVER (PARTITION BY word ORDER BY turn, number) > $cap
"""
KEPT = """
    SELECT word, sentence, start, stop, line, columns FROM matches ANTI JOIN left_out USING (number)
    ORDER BY word, number
"""


def sampled(found: Iterable[Found], cap: int, seed: int) -> Iterator[Found]:
    """By word, and then in the order of the corpus."""
    with connect_in_memory() as connection:
        connection.execute(f"SET memory_limit = '{MEMORY_LIMIT}'; SET threads = 2; {TABLE}")
        insert_rows(connection, "matches", _rows(found, seed))
        connection.execute(LEFT_OUT, {"cap": cap})
        result = connection.execute(KEPT)
        shared_columns = functools.lru_cache(2**16)(json.loads)
        while rows := result.fetchmany(ROWS_PER_FETCH):
            for word, sentence, start, end, line, columns in rows:
                yield Match(word, sentence, start, end), line, shared_columns(columns)


def _rows(found: Iterable[Found], seed: int) -> Iterator[tuple]:
    last, as_json = None, ""
    for number, (match, line, columns) in enumerate(found):
        if columns is not last:
            last, as_json = columns, json.dumps(columns, ensure_ascii=False)
        content = f"{seed} {match.start} {match.sentence} {columns.get('file', '')}".encode()
        priority = int.from_bytes(hashlib.blake2b(content, digest_size=6).digest()) / 2**48
        yield number, *match, line, as_json, priority
