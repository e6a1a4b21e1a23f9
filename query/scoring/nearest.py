"""Finding the nearest among unit vectors. Every one is compared, so none is missed."""

from collections.abc import Iterable

import numpy as np

from ctxsim.query.records.arrays import slices

USES_PER_STEP = 2048

# Rows with their cosines, the highest first.
Nearest = list[tuple[int, float]]


def nearest(parts: Iterable[tuple[np.ndarray, np.ndarray]], top: int) -> Nearest:
    """Each part has some rows and their cosines to the query. Of equals, the first row leads."""
    found: Nearest = []
    for rows, cosines in parts:
        best = np.argsort(-cosines, kind="stable")[:top]
        found += zip(rows[best].tolist(), cosines[best].tolist(), strict=True)
    return sorted(found, key=lambda neighbour: (-neighbour[1], neighbour[0]))[:top]


def highest_cosines(vectors: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Each vector's cosine to the nearest of the `others`, and -1 if there are none."""
    cosines = np.empty(len(vectors))
    for part in slices(len(vectors), USES_PER_STEP):
        cosines[part] = (vectors[part] @ others.T).max(axis=1, initial=-1)
    return cosines
