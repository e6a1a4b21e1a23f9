"""The scores that the task's teams published."""

import tomllib
from importlib.resources import files

from ctxsim.query.store.database import Connection

WINNER = "winner"
FINGERPRINTS = """
    SELECT dataset, md5(string_agg(item_key, '' ORDER BY item_key)) FROM items
    WHERE dataset NOT IN (SELECT dataset FROM slots WHERE gold IS NULL) GROUP BY dataset
"""


def published_scores(connection: Connection) -> dict[tuple[str, str, str], float]:
    """By data set, system and metric, for the data sets that are a public one, whole and with all its gold."""
    known = tomllib.loads((files(__package__) / "published.toml").read_text(encoding="utf-8"))
    by_fingerprint = {entry["fingerprint"]: entry["scores"] for entry in known.values()}
    return {
        (dataset, system, metric): value
        for dataset, fingerprint in connection.sql(FINGERPRINTS).fetchall()
        for system, scores in by_fingerprint.get(fingerprint, {}).items()
        for metric, value in scores.items()
    }
