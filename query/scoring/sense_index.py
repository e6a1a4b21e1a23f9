"""FAISS indexes over gloss vectors, searched within one word's senses at a time."""

from typing import Any

import numpy as np

from ctxsim.query.scoring.projection import unit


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

    def nearest(self, query: np.ndarray, top: int) -> list[tuple[int, float]]:
        """The rows nearest to one query, among all rows, with their cosines."""
        cosines, rows = self.index.search(unit(query), max(1, min(top, self.index.ntotal)))
        return [(row, cosine) for row, cosine in zip(rows[0].tolist(), cosines[0].tolist(), strict=True) if row >= 0]

    def similarities(self, queries: np.ndarray, firsts: np.ndarray, counts: np.ndarray, columns: int) -> np.ndarray:
        """Each query's cosine to the `counts` rows from its `firsts`, in row order, padded with -inf."""
        import faiss

        found = np.full((len(queries), columns), -np.inf, np.float32)
        queries = unit(queries)
        having = np.flatnonzero(counts)
        having = having[np.argsort(firsts[having], kind="stable")]
        threads = faiss.omp_get_max_threads()
        faiss.omp_set_num_threads(1)  # Waking threads costs more than a search over five rows.
        try:
            for group in np.split(having, np.flatnonzero(np.diff(firsts[having])) + 1) if len(having) else []:
                first, count = int(firsts[group[0]]), int(counts[group[0]])
                within = faiss.SearchParameters(sel=faiss.IDSelectorRange(first, first + count))
                cosines, rows = self.index.search(queries[group], count, params=within)
                found[group[:, None], rows - first] = cosines
        finally:
            faiss.omp_set_num_threads(threads)
        return found
