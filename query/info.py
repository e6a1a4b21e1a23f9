"""What an index holds: `ctxsim index info`, and one layer's vectors as a single array."""

import tempfile
from collections.abc import Iterator

import duckdb
import numpy as np

from ctxsim.query.arguments import Row, layer_ranges
from ctxsim.query.errors import InputError
from ctxsim.query.records.arrays import slices
from ctxsim.query.store.embeddings import OrderedEmbeddings
from ctxsim.query.store.manifest import EMBEDDINGS, Manifest, ModelEntry
from ctxsim.query.store.reading import Snapshot
from ctxsim.query.store.shards import rows_per_read
from ctxsim.query.store.vectors import without_layers

OCCURRENCES = """
    SELECT row_number() OVER (ORDER BY item, slot, word) - 1 AS row, * EXCLUDE (dataset)
    FROM occurrences WHERE dataset = ? ORDER BY row
"""
USES = "SELECT use_id - 1 AS row, * EXCLUDE (dataset) FROM ctxsim_uses WHERE dataset = ? ORDER BY row"
GLOSSES = "SELECT sense_row AS row, * EXCLUDE (dataset, sense_row) FROM senses WHERE dataset = ? ORDER BY row"


def summary(manifest: Manifest) -> list[Row]:
    """A row for each data set and model."""
    rows = []
    for name, entry in manifest.datasets.items():
        about = {"dataset": name, "lang": entry.lang, "items": entry.items, "slots": entry.slots, "rated": entry.rated}
        about |= {} if entry.items else {"uses": entry.uses}
        if search := entry.reading.search:
            about |= {"words": "all" if search.all_words else len(search.words), "max_uses": search.cap}
            about |= {"seed": search.seed or 0} | ({"min_count": search.least_count} if search.all_words else {})
            about |= {name: value for name in ("pos", "tagger", "metadata") if (value := getattr(search, name))}
        models = {model: found for model, found in manifest.models.items() if name in found.datasets}
        for model, found in models.items():
            state = "ready" if model in manifest.ready_models(name) else "unfinished"
            of_model = {"model": model, "state": state, "senses": manifest.largest_k(model, name)}
            rows.append(about | of_model | _provenance(found, name) | {"wordnet": entry.wordnet})
        for model, topics in manifest.topics.get(name, {}).items() if models else ():
            if model not in models:
                of_model = {"model": model, "state": "topics only", "precision": topics.precision}
                rows.append(dict.fromkeys(rows[-1]) | about | of_model | {"revision": topics.revision})
        if not models:
            rows.append(about | {"model": None, "state": "unfinished"})
    return rows


def _provenance(model: ModelEntry, dataset: str) -> Row:
    build_state = model.datasets[dataset]
    return {
        "layers": layer_ranges(model.layers),
        "keep": build_state.keep,
        "precision": model.precision_of(dataset),
        "cut_texts": build_state.cut_texts,
        "unknown_targets": build_state.unknown_targets,
        "width": model.width,
        "revision": model.revision,
        "device": model.device,
        "libraries": ", ".join(f"{library} {version}" for library, version in model.libraries.items()),
        "gloss_template": build_state.gloss_template,
        "sense_space": build_state.space,
    } | unusual_settings(model)


def unusual_settings(model: ModelEntry) -> Row:
    """Those that bear on its vectors, where it has any."""
    others = ", ".join(precision for precision in model.computed_in if precision != model.precision)
    settings = {"also_computed_in": others, "marks": model.marks, "prefix": model.prefix}
    return {name: value for name, value in settings.items() if value}


def gathered(
    snapshot: Snapshot, dataset: str | None, model: str | None, layer: int | None, glosses: bool
) -> tuple[np.memmap, duckdb.DuckDBPyRelation]:
    dataset = snapshot.manifest.dataset(dataset)
    model = snapshot.manifest.model(model, dataset)
    entry = snapshot.manifest.models[model]
    if entry.datasets[dataset].keep == EMBEDDINGS and layer is None and not glosses:
        parts, query = OrderedEmbeddings(snapshot.contents.words_folder(dataset, model)).in_input_order(), USES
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
        rows = np.arange(len(vectors.first_senses.rows) if vectors.first_senses else 0)
        if not len(rows):
            raise InputError(f"{dataset} has no glosses under {model}. Run `ctxsim index build --senses 5`.")
    elif vectors.dataset.items:
        read, query, rows = vectors.uses, OCCURRENCES, vectors.dataset.sides().ravel()
    else:
        read, query, rows = vectors.uses, USES, np.arange(len(vectors.dataset.uses))
    return (read(layer, rows[part]) for part in slices(len(rows), rows_per_read(vectors.model.width))), query
