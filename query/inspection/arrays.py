"""One layer's vectors as a single array. They lie in many shards, so they are gathered into a temporary file."""

import tempfile

import duckdb
import numpy as np

from ctxsim.query.api.errors import InputError
from ctxsim.query.store.reading import Snapshot
from ctxsim.query.store.vectors import ROWS_PER_READ

OCCURRENCES = """
    SELECT row_number() OVER (ORDER BY item, slot, word) - 1 AS row, * EXCLUDE (dataset)
    FROM occurrences WHERE dataset = ? ORDER BY row
"""
USES = "SELECT use_id - 1 AS row, * EXCLUDE (dataset) FROM ctxsim_uses WHERE dataset = ? ORDER BY row"
GLOSSES = "SELECT sense_row AS row, * EXCLUDE (dataset, sense_row) FROM senses WHERE dataset = ? ORDER BY row"


def gathered(
    snapshot: Snapshot, dataset: str | None, model: str | None, layer: int | None, glosses: bool
) -> tuple[np.memmap, duckdb.DuckDBPyRelation]:
    dataset = snapshot.manifest.dataset(dataset)
    model = snapshot.manifest.model(model, dataset)
    vectors = snapshot.contents.vectors(dataset, model)
    layer = vectors.layers[-1] if layer is None else layer
    if glosses:
        read, query = vectors.glosses, GLOSSES
        rows = np.arange(len(vectors.glossary.rows) if vectors.glossary else 0)
        if not len(rows):
            raise InputError(f"{dataset} has no glosses under {model}. Run `ctxsim index build --senses 5`.")
    elif vectors.dataset.items:
        read, query, rows = vectors.uses, OCCURRENCES, vectors.dataset.sides().ravel()
    else:
        read, query, rows = vectors.uses, USES, np.arange(len(vectors.dataset.uses))
    with tempfile.TemporaryFile() as file:
        for start in range(0, len(rows), ROWS_PER_READ):
            file.write(read(layer, rows[start : start + ROWS_PER_READ]).data)
        file.flush()
        array = np.memmap(file, np.float32, "r", shape=(len(rows), vectors.model.width))
    return array, snapshot.connection.sql(query, params=[dataset])
