"""`--to-label`: the uses that teach most."""

import numpy as np

from ctxsim.query.senses.labels.words import WordUses
from ctxsim.query.store.reading import Snapshot
from ctxsim.query.vectors.search import highest_cosines

# The distances between so many uses take 32 MB.
MOST_COMPARED = 2000
# So that a use whose prediction seems certain still counts for something.
LEAST_DOUBT = 0.02
LABELLED = "SELECT probability, is_given FROM ctxsim_label_rows WHERE dataset = ? AND lemma = ? ORDER BY use_id"


def suggested(snapshot: Snapshot, dataset: str, lemma: str, allowed: list[int], count: int) -> list[int]:
    """Some of the `allowed` use ids, none of them labelled, and the most useful first.

    Each is the one that brings the other uses nearest to a labelled one. A use counts for more the less sure its label.
    """
    word = WordUses(snapshot.connection, snapshot.contents, dataset, lemma)
    known = snapshot.connection.execute(LABELLED, [dataset, lemma]).fetchnumpy()
    is_given = np.asarray(known["is_given"]) if len(known["is_given"]) else np.zeros(len(word.keys), bool)
    doubts = LEAST_DOUBT + 1 - known["probability"] if len(known["probability"]) else np.ones(len(word.keys))
    free = {word.keys[row]: row for row in np.flatnonzero(np.isin(word.use_ids, allowed) & ~is_given)[::-1].tolist()}
    rows = np.array([free[key] for key in sorted(free)[: max(MOST_COMPARED, count)]], int)  # Keys are in random order.
    embeddings = word.embeddings[rows]
    distances = 1 - embeddings @ embeddings.T
    nearest = 1 - highest_cosines(embeddings, word.embeddings[is_given])
    chosen: list[int] = []
    for _ in range(min(count, len(rows))):
        remaining = np.minimum(distances, nearest) @ doubts[rows]
        remaining[chosen] = np.inf
        chosen.append(int(remaining.argmin()))
        nearest = np.minimum(nearest, distances[chosen[-1]])
    return word.use_ids[rows[chosen]].tolist()
