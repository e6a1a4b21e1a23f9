"""`--to-label` and `--to-check`: the uses that teach most, and the next random ones."""

import numpy as np

from ctxsim.query.senses.labels.checks import checks_among
from ctxsim.query.senses.labels.words import WordUses
from ctxsim.query.store.reading import Snapshot
from ctxsim.query.vectors.search import highest_cosines

# The distances between so many uses take 32 MB.
MOST_COMPARED = 2000
# So that a use whose prediction seems certain still counts for something.
LEAST_DOUBT = 0.02
# Every other suggestion is a random check until there are so many, and then every fifth.
ENOUGH_CHECKS, LATER_SPACING = 30, 5
LABELLED = """
    SELECT probability, is_given OR is_disputed AS is_done FROM ctxsim_label_rows WHERE dataset = ? AND lemma = ?
    ORDER BY use_id
"""


def _checks_due(labels: int) -> int:
    return min(labels // 2, ENOUGH_CHECKS) + max(labels - 2 * ENOUGH_CHECKS, 0) // LATER_SPACING


class Suggester:
    """It gives the use ids of sentences that nobody has labelled."""

    def __init__(self, snapshot: Snapshot, dataset: str, lemma: str) -> None:
        self._word = word = WordUses(snapshot.connection, snapshot.contents, dataset, lemma)
        known = snapshot.connection.execute(LABELLED, [dataset, lemma]).fetchnumpy()
        self._sureness = np.asarray(known["probability"])
        self._is_done = np.asarray(known["is_done"]) if len(self._sureness) else np.zeros(len(word.keys), bool)
        order = np.array([word.row_of_key[key] for key in word.random_order], int)
        self._free = order[~self._is_done[order]]

    def to_check(self, count: int) -> list[int]:
        return self._word.use_ids[self._free[:count]].tolist()

    def to_label(self, allowed: list[int], count: int) -> list[int]:
        """Useful ones and random checks in turn. If only some uses are `allowed`, none can stand for them all."""
        word = self._word
        places = self._places_of_checks(count)[: len(self._free)] if len(allowed) == len(word.keys) else []
        checks = self._free[: len(places)]
        free = {word.keys[row]: row for row in np.flatnonzero(np.isin(word.use_ids, allowed) & ~self._is_done)[::-1]}
        others = np.array([free[key] for key in sorted(free.keys() - {word.keys[row] for row in checks})], int)
        rows = self._useful(others, checks, count - len(checks))
        for place, row in zip(places, checks, strict=True):
            rows.insert(place, row)
        return word.use_ids[rows].tolist()

    def _places_of_checks(self, count: int) -> list[int]:
        """Among the next `count` suggestions."""
        done = {key for key, row in self._word.row_of_key.items() if self._is_done[row]}
        checks, places = len(checks_among(self._word.random_order, done, ())), list[int]()
        for place, labels in enumerate(range(len(done) + 1, len(done) + count + 1)):
            if labels % 2 == 0 and checks + len(places) < _checks_due(labels):
                places.append(place)
        return places

    def _doubts(self) -> np.ndarray:
        """Of each use's label or, before there are any, of its sense."""
        if len(self._sureness):
            return LEAST_DOUBT + 1 - self._sureness
        return LEAST_DOUBT + 1 - np.max([np.zeros(len(self._is_done)), *self._word.senses.values()], axis=0)

    def _useful(self, free: np.ndarray, coming: np.ndarray, count: int) -> list[int]:
        """Each brings the others nearest to one that is labelled, or `coming`. A doubtful use counts for more."""
        rows = free[: max(MOST_COMPARED, count)]
        all_embeddings, doubts = self._word.embeddings, self._doubts()[rows]
        embeddings = all_embeddings[rows]
        distances = 1 - embeddings @ embeddings.T
        nearest = 1 - highest_cosines(embeddings, all_embeddings[np.append(np.flatnonzero(self._is_done), coming)])
        chosen: list[int] = []
        for _ in range(min(count, len(rows))):
            remaining = np.minimum(distances, nearest) @ doubts
            remaining[chosen] = np.inf
            chosen.append(int(remaining.argmin()))
            nearest = np.minimum(nearest, distances[chosen[-1]])
        return rows[chosen].tolist()
