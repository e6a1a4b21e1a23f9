"""FAISS indexes on disk. One holds a layer of a large data set's uses, so that a search opens nothing else."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from ctxsim.query.records.arrays import slices
from ctxsim.query.store.files import may_have_changed, require_intact, sealed_folder
from ctxsim.query.store.shards import rows_per_read
from ctxsim.query.vectors.projection import unit
from ctxsim.query.vectors.search import Nearest, nearest

# On Windows FAISS cannot open any other path.
NEEDS_ASCII_PATHS = os.name == "nt"
# Fewer are read from their shards within a second.
LEAST_USES = 20_000


def write_faiss(path: Path, index: Any) -> None:
    import faiss

    path.write_bytes(faiss.serialize_index(index).data)  # Through Python, so that a full disk raises an OSError.


def read_faiss(path: Path) -> Any:
    """Memory-mapped, where FAISS can open the file itself."""
    import faiss

    if NEEDS_ASCII_PATHS and not str(path).isascii():
        return faiss.deserialize_index(np.frombuffer(path.read_bytes(), np.uint8))
    return faiss.read_index(str(path), faiss.IO_FLAG_MMAP_IFC)


def write_use_index(folder: Path, count: int, width: int, read: Callable[[slice], np.ndarray]) -> None:
    """Unit vectors in float16. Every one is compared in a search, so none is missed."""
    import faiss

    with sealed_folder(folder) as scratch:
        for part in slices(count, rows_per_read(width)):
            index = faiss.IndexScalarQuantizer(width, faiss.ScalarQuantizer.QT_fp16, faiss.METRIC_INNER_PRODUCT)
            index.add(unit(read(part)))
            write_faiss(scratch / f"from-{part.start}.faiss", index)


class UseIndex:
    """Rows are positions among the data set's uses."""

    def __init__(self, folder: Path) -> None:
        require_intact(folder, thorough=may_have_changed(folder))  # Hashing would take longer than the search.
        firsts = sorted(int(path.stem.removeprefix("from-")) for path in folder.glob("from-*.faiss"))
        self._parts: dict[int, Any] = {first: read_faiss(folder / f"from-{first}.faiss") for first in firsts}

    def vector(self, row: int) -> np.ndarray:
        first = max(first for first in self._parts if first <= row)
        return self._parts[first].reconstruct(row - first)[None]

    def nearest(self, query: np.ndarray, top: int, among: np.ndarray | None) -> Nearest:
        return nearest((self._search(first, unit(query), top, among) for first in self._parts), top)

    def _search(
        self, first: int, query: np.ndarray, top: int, among: np.ndarray | None
    ) -> tuple[np.ndarray, np.ndarray]:
        import faiss

        part = self._parts[first]
        within = None if among is None else faiss.SearchParameters(sel=faiss.IDSelectorBatch(among - first))
        cosines, rows = part.search(query, min(top, part.ntotal), params=within)
        return first + rows[rows >= 0], cosines[rows >= 0]
