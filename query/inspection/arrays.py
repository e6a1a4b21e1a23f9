"""One layer's vectors as a single array. They lie in many shards, so they are gathered into a temporary file."""

import tempfile
from collections.abc import Iterator

import duckdb
import numpy as np

from ctxsim.query.api.errors import InputError
from ctxsim.query.records.arrays import slices
from ctxsim.query.store.embeddings import PackedEmbeddings
from ctxsim.query.store.manifest import EMBEDDINGS
from ctxsim.query.store.reading import Snapshot
from ctxsim.query.store.shards import rows_per_read
from ctxsim.query.store.vectors import without_layers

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
    entry = snapshot.manifest.models[model]
    if entry.datasets[dataset].keep == EMBEDDINGS and layer is None and not glosses:
        embeddings = PackedEmbeddings(snapshot.connection, dataset, model)
        parts, query = embeddings.parts(snapshot.manifest.datasets[dataset].uses or 0), USES
    else:
        parts, query = _of_layer(snapshot, dataset, model, entry.layers[-1] if layer is None else layer, glosses)
    with tempfile.TemporaryFile() as file:
        for part in parts:
            file.write(part.data)
        file.flush()
        array = np.memmap(file, np.float32, "r", shape=(file.tell() // part[0].nbytes, part.shape[1]))
    return array, snapshot.connection.sql(query, params=[dataset])


def _of_layer(
    snapshot: Snapshot, dataset: str, model: str, layer: int, glosses: bool
) -> tuple[Iterator[np.ndarray], str]:
    """The vectors in parts, and the query that says what each is."""
    vectors = snapshot.contents.vectors(dataset, model)
    if vectors.embedding_shards:
        raise without_layers(dataset)
    if glosses:
        read, query = vectors.glosses, GLOSSES
        rows = np.arange(len(vectors.glossary.rows) if vectors.glossary else 0)
        if not len(rows):
            raise InputError(f"{dataset} has no glosses under {model}. Run `ctxsim index build --senses 5`.")
    elif vectors.dataset.items:
        read, query, rows = vectors.uses, OCCURRENCES, vectors.dataset.sides().ravel()
    else:
        read, query, rows = vectors.uses, USES, np.arange(len(vectors.dataset.uses))
    return (read(layer, rows[part]) for part in slices(len(rows), rows_per_read(vectors.model.width))), query
