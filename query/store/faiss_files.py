"""FAISS indexes on disk."""

import os
from pathlib import Path
from typing import Any

import numpy as np

# On Windows FAISS cannot open any other path.
NEEDS_ASCII_PATHS = os.name == "nt"


def write_faiss(path: Path, index: Any) -> None:
    import faiss

    path.write_bytes(faiss.serialize_index(index).data)  # Through Python, so that a full disk raises an OSError.


def read_faiss(path: Path) -> Any:
    """Memory-mapped, where FAISS can open the file itself."""
    import faiss

    if NEEDS_ASCII_PATHS and not str(path).isascii():
        return faiss.deserialize_index(np.frombuffer(path.read_bytes(), np.uint8))
    return faiss.read_index(str(path), faiss.IO_FLAG_MMAP_IFC)
