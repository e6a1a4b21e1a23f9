"""How gold was used: the one rule that says when a score is in-sample."""

from typing import NamedTuple

from ctxsim.query.store.database import Connection
from ctxsim.query.store.manifest import DatasetEntry

FOLDS = 10
# The practice kit is 3 to 5% of the test set. Much more overlap than that is no development set.
MOST_OVERLAP = 0.1
NO_GOLD, DEVELOPMENT, CROSS_VALIDATED, IN_SAMPLE = "no gold", "development set", "cross-validated", "in-sample"


class Overlap(NamedTuple):
    """How many of a data set's items were tuned on, and how many of those it has gold for."""

    items: int = 0
    rated: int = 0


def rated_item_keys(connection: Connection, dataset: str) -> list[str]:
    query = "SELECT DISTINCT item_key FROM items JOIN slots USING (dataset, item) WHERE dataset = ? AND gold NOTNULL"
    return sorted(key for (key,) in connection.execute(query, [dataset]).fetchall())


def overlap_with(connection: Connection, dataset: str, item_keys: list[str]) -> Overlap:
    return Overlap(*connection.execute("FROM overlap_with(?, ?)", [dataset, item_keys]).fetchall()[0])


def protocol_after_tuning(entry: DatasetEntry, overlap: Overlap) -> str:
    """A score is computed on the rated items, so it is their share that counts. With none, it is that of all items."""
    share = overlap.rated / entry.rated if entry.rated else overlap.items / entry.items
    return IN_SAMPLE if share > MOST_OVERLAP else DEVELOPMENT
