"""One layer's vectors as a single array. They lie in many shards, so they are gathered into a temporary file."""

import tempfile

import duckdb
import numpy as np

from ctxsim.query.errors import InputError
from ctxsim.query.store.reading import Snapshot
from ctxsim.query.store.vectors import ROWS_PER_READ

OCCURRENCES = """
    SELECT row_number() OVER (ORDER BY item, slot, word) - 1 AS row, * EXCLUDE (dataset)
    FROM occurrences WHERE dataset = ? ORDER BY row
"""
GLOSSES = "SELECT sense_row AS row, * EXCLUDE (dataset, sense_row) FROM senses WHERE dataset = ? ORDER BY row"


def gathered(
    snapshot: Snapshot, dataset: str | None, model: str | None, layer: int | None, glosses: bool
) -> tuple[np.memmap, duckdb.DuckDBPyRelation]:
    dataset = snapshot.manifest.dataset(dataset)
    snapshot.require_current([dataset])
    model = snapshot.manifest.model(model, dataset)
    vectors = snapshot.contents.vectors(dataset, model)
    table = snapshot.connection.sql(GLOSSES if glosses else OCCURRENCES, params=[dataset])
    if glosses and not (snapshot.manifest.senses(model, dataset) and len(table)):
        raise InputError(f"{dataset} has no glosses under {model}. Run `ctxsim index build --senses 5`.")
    read, shape = vectors.glosses if glosses else vectors.occurrences, (len(table), vectors.model.width)
    with tempfile.TemporaryFile() as file:
        for start in range(0, shape[0], ROWS_PER_READ):
            file.write(
                read(vectors.model.layers[-1] if layer is None else layer, slice(start, start + ROWS_PER_READ)).data
            )
        file.flush()
        return np.memmap(file, np.float32, "r", shape=shape), table
