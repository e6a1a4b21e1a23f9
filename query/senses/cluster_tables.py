"""The tables behind use_clusters and word_changes."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ctxsim.query.records.arrays import batches, groups, slices
from ctxsim.query.records.uses import Uses
from ctxsim.query.senses.clusters import CUTS, Embedded, Embedder, cluster, cluster_each, clustering_threads
from ctxsim.query.senses.tag_tables import tagging_model
from ctxsim.query.similarity.systems.model_names import matching_model
from ctxsim.query.similarity.systems.recipes import usual_tagger
from ctxsim.query.store import packing
from ctxsim.query.store.contents import Contents
from ctxsim.query.store.database import Connection, delete_rows, insert_arrays, insert_rows
from ctxsim.query.store.manifest import Manifest
from ctxsim.query.vectors.projection import EMBEDDING_SCALE, quantised

# The uses of a table of pairs have no columns of their own, and so no groups.
WITH_SINGLE_USES = """
    SELECT dataset FROM datasets
    WHERE items = 0
        OR dataset IN (SELECT dataset FROM ctxsim_metadata_rows WHERE metadata_id = 1 AND cardinality(extra) > 0)
"""
# The uses of each word that shares its lemma with another.
HOMOGRAPHS = """
    SELECT use_id - 1 AS position, dense_rank() OVER (ORDER BY pos) AS number FROM word_uses(?, ?) WHERE pos <> ''
"""
# Each such word's clusters are numbered from 1. This numbers them across the lemma, the largest first.
RENUMBER = """
    UPDATE ctxsim_embedding_rows AS stored SET cluster = number FROM (
        SELECT unnest(list(use_id)) AS use_id,
            row_number() OVER (PARTITION BY lemma ORDER BY count(*) DESC, min(use_id)) AS number
        FROM word_uses($1, $2) JOIN ctxsim_use_clusters USING (dataset, use_id, lemma) GROUP BY lemma, pos, cluster
    ) AS numbered
    WHERE dataset = $1 AND cluster IS NOT NULL AND stored.use_id = numbered.use_id
"""


class StoredEmbedder(NamedTuple):
    """A row of ctxsim_embedders, but for its method."""

    dataset: str
    model: str
    is_chosen: bool
    made_from: str
    shards: str | None


def embedding_model(manifest: Manifest, dataset: str) -> str | None:
    """The tagger, else one with a sense space, else the first built."""
    ready = manifest.ready_models(dataset)
    able = [name for name in ready if manifest.models[name].datasets[dataset].space] or ready
    usual = matching_model(usual_tagger(manifest.datasets[dataset].lang), able)
    return tagging_model(manifest, dataset) or usual or next(iter(able), None)


def _wanted(contents: Contents, name: str) -> set[StoredEmbedder]:
    """The chosen model's embeddings, and those of any model that keeps nothing else."""
    manifest, wanted = contents.manifest, set()
    chosen = embedding_model(manifest, name)
    for model in manifest.ready_models(name):
        if (shards := contents.embedding_shards(name, model)) or model == chosen:
            made_from = manifest.made_from(name, model)
            wanted.add(StoredEmbedder(name, model, model == chosen, made_from, shards.name if shards else None))
    return wanted


def _stored(connection: Connection) -> list[StoredEmbedder]:
    rows = connection.sql(f"SELECT {', '.join(StoredEmbedder._fields)} FROM ctxsim_embedders").fetchall()
    return [StoredEmbedder(*row) for row in rows]


def drop_outdated(connection: Connection, contents: Contents) -> list[str]:
    wanted = {embedder for name in contents.manifest.datasets for embedder in _wanted(contents, name)}
    outdated = [embedder for embedder in _stored(connection) if embedder not in wanted]
    still_needed = {folder.name: folder for folder in contents.embedding_folders()}
    for dataset, model, is_chosen, _, shards in outdated:
        if shards in still_needed:
            packing.unpack(connection, still_needed[shards])
        for table in packing.TABLES:
            connection.execute(f"DELETE FROM {table} WHERE dataset = ? AND model = ?", [dataset, model])
        if is_chosen:
            delete_rows(connection, ["ctxsim_shift_rows"], "dataset", [dataset])
    return [embedder.dataset for embedder in outdated]


def store_missing(connection: Connection, contents: Contents) -> list[str]:
    stored, entries = _stored(connection), contents.manifest.datasets
    # A data set with no path is the text that a sense space is being fitted on.
    names = [name for (name,) in connection.sql(WITH_SINGLE_USES).fetchall() if entries[name].reading.path]
    missing = [embedder for name in names for embedder in sorted(_wanted(contents, name)) if embedder not in stored]
    for embedder in missing:
        _store(connection, contents, embedder)
    return [embedder.dataset for embedder in missing]


def _store(connection: Connection, contents: Contents, wanted: StoredEmbedder) -> None:
    vectors = contents.vectors(wanted.dataset, wanted.model)
    if vectors.embedding_shards:
        packing.unpack(connection, vectors.embedding_shards)
    embedder, names = Embedder(vectors, vectors.dataset.lang), {"dataset": wanted.dataset, "model": wanted.model}
    insert_rows(connection, "ctxsim_embedders", [(*wanted, embedder.method)])
    if wanted.is_chosen and (shifts := embedder.sense_shifts()) is not None:
        columns = {"sense_row": np.arange(len(shifts)), "shift": shifts * EMBEDDING_SCALE}
        insert_arrays(connection, "ctxsim_shift_rows", columns, {"dataset": wanted.dataset})
    lemmas, lemma_numbers = vectors.dataset.uses.lemmas()
    homographs = _lemmas_with_several_parts_of_speech(vectors.dataset.uses)
    uses_by_word = groups(_word_numbers(connection, wanted.dataset, lemma_numbers, homographs))
    for uses, embedded, clusters in _embedded_batches(
        embedder, uses_by_word, vectors.embeddings_per_read, wanted.is_chosen
    ):
        columns = {"use_id": uses + 1, "embedding": quantised(embedded.embeddings).astype(np.int16)}
        if clusters:
            columns |= {"length": embedded.lengths * EMBEDDING_SCALE, "cluster": clusters[0], "typicality": clusters[1]}
        if wanted.shards:
            columns |= packing.row_columns(vectors.shard_rows(uses))
        insert_arrays(connection, "ctxsim_embedding_rows", columns, names, {"lemma": (lemmas, lemma_numbers[uses])})
    if homographs and wanted.is_chosen:
        connection.execute(RENUMBER, [wanted.dataset, homographs])


def _lemmas_with_several_parts_of_speech(uses: Uses) -> list[str]:
    words = {(headword.lemma, headword.word.pos) for headword in uses.headwords}
    lemmas = Counter(lemma for lemma, pos in words if pos)
    return [lemma for lemma, count in lemmas.items() if count > 1]


def _word_numbers(connection: Connection, dataset: str, lemmas: np.ndarray, homographs: list[str]) -> np.ndarray:
    """A number for each use's word, given that of its lemma. They sort by lemma, and then by part of speech."""
    if not homographs:
        return lemmas
    by_pos = connection.execute(HOMOGRAPHS, [dataset, homographs]).fetchnumpy()
    numbers = lemmas * (np.max(by_pos["number"], initial=0) + 1)
    numbers[by_pos["position"]] += by_pos["number"]
    return numbers


def _embedded_batches(
    embedder: Embedder, uses_by_word: list[np.ndarray], size: int, is_clustered: bool
) -> Iterator[tuple[np.ndarray, Embedded, list[np.ndarray]]]:
    """At most `size` uses at a time, word by word, with their embeddings and perhaps their clusters and typicality."""
    cut = CUTS[embedder.method]
    with clustering_threads() as threads:
        for batch in batches(uses_by_word, len, size):
            uses = np.concatenate(batch)
            if len(uses) <= size:
                embedded = embedder.embed(uses)
                rows = np.split(np.arange(len(uses)), np.cumsum(list(map(len, batch[:-1]))))
                yield uses, embedded, list(cluster_each(rows, embedded.compared, cut, threads) if is_clustered else ())
                continue
            clusters = cluster(uses, lambda some: embedder.embed(some).compared, cut) if is_clustered else ()
            for part in slices(len(uses), size):
                yield uses[part], embedder.embed(uses[part]), [column[part] for column in clusters]
