"""The sentences behind the rows of `ctxsim neighbours`."""

from ctxsim.query.api.arguments import Row
from ctxsim.query.browsing import Snapshot
from ctxsim.query.inspection.changes import clustered_datasets
from ctxsim.query.store.database import fetch_rows

USES = """
    SELECT use_id, key, lemma, pos, "left", form, "right", coalesce(extra['file'], extra['document']) AS source
    FROM ctxsim_keyed_uses WHERE dataset = $1 AND use_id IN $2
"""


def with_sentences(snapshot: Snapshot, dataset: str, neighbours: list[Row]) -> list[Row]:
    """A use that stands in a pair has its `item` instead, and stays as it is."""
    use_ids = [row["use_id"] for row in neighbours if "use_id" in row]
    uses = {row["use_id"]: row for row in fetch_rows(snapshot.connection, USES, [dataset, use_ids])} if use_ids else {}
    return [row | uses.get(row.get("use_id"), {}) for row in neighbours]


def usual_model(snapshot: Snapshot, dataset: str) -> str:
    """The one whose vectors the other views show."""
    about = clustered_datasets(snapshot).get(dataset)
    return about["model"] if about else snapshot.manifest.ready_models(dataset)[0]
