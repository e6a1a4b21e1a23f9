"""Finding the nearest vectors: among some uses, and through FAISS among a word's senses."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from ctxsim.query.records.arrays import groups, slices
from ctxsim.query.vectors.projection import unit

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


class SenseIndex:
    """Cosines to unit gloss vectors. faiss is imported on use, so that a process that runs torch never loads it."""

    def __init__(self, index: Any) -> None:
        self.index = index

    @classmethod
    def of(cls, glosses: np.ndarray) -> "SenseIndex":
        import faiss

        index = faiss.IndexFlatIP(glosses.shape[1])
        index.add(unit(glosses))
        return cls(index)

    def nearest(self, query: np.ndarray, top: int) -> Nearest:
        """The rows nearest to one query, among all rows, with their cosines."""
        cosines, rows = self.index.search(unit(query), max(1, min(top, self.index.ntotal)))
        return [(row, cosine) for row, cosine in zip(rows[0].tolist(), cosines[0].tolist(), strict=True) if row >= 0]

    def similarities(self, queries: np.ndarray, firsts: np.ndarray, counts: np.ndarray, columns: int) -> np.ndarray:
        """Each query's cosine to the `counts` rows from its `firsts`, in row order, padded with -inf."""
        import faiss

        found = np.full((len(queries), columns), -np.inf, np.float32)
        queries = unit(queries)
        having = np.flatnonzero(counts)
        threads = faiss.omp_get_max_threads()
        faiss.omp_set_num_threads(1)  # Waking threads costs more than a search over five rows.
        try:
            for group in (having[same] for same in groups(firsts[having])):
                first, count = int(firsts[group[0]]), int(counts[group[0]])
                within = faiss.SearchParameters(sel=faiss.IDSelectorRange(first, first + count))
                cosines, rows = self.index.search(queries[group], count, params=within)
                found[group[:, None], rows - first] = cosines
        finally:
            faiss.omp_set_num_threads(threads)
        return found
