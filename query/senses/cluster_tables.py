"""Putting a data set's embeddings in the order of its words, and the tables behind use_clusters."""

from collections import Counter
from pathlib import Path

import numpy as np

from ctxsim.query.records.arrays import groups, slices
from ctxsim.query.records.uses import Uses
from ctxsim.query.senses.clusters import CUTS, Embedder, by_size, cluster, cluster_each, clustering_threads
from ctxsim.query.senses.embeddings import embedding_model
from ctxsim.query.senses.tag_tables import MOST_USES_TAGGED, whole_words
from ctxsim.query.store.contents import Contents
from ctxsim.query.store.database import ARRAY_ROWS_PER_INSERT, Connection, delete_rows, insert_arrays, insert_rows
from ctxsim.query.store.embeddings import CLUSTERED_USE, EmbeddingsWriter, OrderedEmbeddings, whole_folders
from ctxsim.query.store.files import sealed_folder
from ctxsim.query.store.integrity import missing_part
from ctxsim.query.store.shards import Shard
from ctxsim.query.store.vectors import StoredVectors
from ctxsim.query.vectors.projection import quantised

TABLES = ("ctxsim_embedders", "ctxsim_cluster_rows")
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
CLUSTERED = "CREATE TEMP TABLE clustered (position BIGINT, use_id INTEGER, cluster INTEGER, typicality FLOAT)"
# A word's uses lie in all the texts, so keys are made for one stretch of the texts at a time.
KEYED = "CREATE TEMP TABLE keyed (use_id INTEGER, key VARCHAR)"
ADD_KEYS = """
    INSERT INTO temp.keyed SELECT use_id, use_key(lemma, text, span_start, span_end)
    FROM ctxsim_use_spans JOIN ctxsim_texts USING (dataset, text_id) WHERE dataset = ? AND text_id > ? AND text_id <= ?
"""
WITH_KEYS = """
    INSERT INTO ctxsim_cluster_rows SELECT dataset, lemma, use_id, cluster, typicality, key
    FROM temp.clustered JOIN ctxsim_use_spans USING (use_id) JOIN temp.keyed USING (use_id)
    WHERE dataset = ? AND position >= ? AND position < ? ORDER BY position
"""


def _ordered_models(contents: Contents, dataset: str) -> list[str]:
    """The one that is chosen for clusters, and any that keeps nothing but embeddings."""
    chosen, ready = embedding_model(contents.manifest, dataset), contents.manifest.ready_models(dataset)
    return [model for model in ready if model == chosen or contents.embedding_shards(dataset, model)]


def words_folders(contents: Contents) -> list[Path]:
    datasets = contents.manifest.datasets
    return [contents.words_folder(name, model) for name in datasets for model in _ordered_models(contents, name)]


def _can_be_mended(contents: Contents, dataset: str, model: str) -> bool:
    """Whether its ordered embeddings are lacking, and all that they are made from is there."""
    return not whole_folders(contents.words_folder(dataset, model)) and not missing_part(contents, dataset, model)


def drop_outdated(connection: Connection, contents: Contents) -> list[str]:
    manifest, outdated = contents.manifest, []
    for name, model, made_from in connection.sql("SELECT dataset, model, made_from FROM ctxsim_embedders").fetchall():
        is_chosen = name in manifest.datasets and model == embedding_model(manifest, name)
        if not is_chosen or made_from != manifest.made_from(name, model) or _can_be_mended(contents, name, model):
            outdated.append(name)
    delete_rows(connection, TABLES, "dataset", outdated)
    return outdated


def store_missing(connection: Connection, contents: Contents) -> list[str]:
    stored = {name for (name,) in connection.sql("SELECT dataset FROM ctxsim_embedders").fetchall()}
    entries, missing = contents.manifest.datasets, []
    # A data set with no path is the text that a sense space is being fitted on.
    for name in [name for (name,) in connection.sql(WITH_SINGLE_USES).fetchall() if entries[name].reading.path]:
        for model in _ordered_models(contents, name):
            is_new = name not in stored and model == embedding_model(contents.manifest, name)
            if (is_new or _can_be_mended(contents, name, model)) and not _lacks_candidates(contents, name, model):
                if not whole_folders(folder := contents.words_folder(name, model)):
                    vectors = contents.vectors(name, model)
                    _write(folder, vectors, _word_numbers(connection, name, vectors.dataset.uses))
                if is_new:
                    _insert(connection, contents, name, model)
                    missing.append(name)
    return missing


def _lacks_candidates(contents: Contents, dataset: str, model: str) -> bool:
    """As after the loss of an inventory, which the build that is under way has yet to fill."""
    build_state = contents.manifest.models[model].datasets[dataset]
    return build_state.has_candidates and not contents.candidates(dataset, build_state.inventory)


def _insert(connection: Connection, contents: Contents, dataset: str, model: str) -> None:
    embeddings = OrderedEmbeddings(contents.words_folder(dataset, model))
    made_from, uses = contents.manifest.made_from(dataset, model), np.concatenate(embeddings.uses())
    insert_rows(connection, "ctxsim_embedders", [(dataset, model, made_from, embeddings.method)])
    connection.execute(CLUSTERED)
    columns = {name: uses[name] for name in ("use_id", "cluster", "typicality")}
    insert_arrays(connection, "temp.clustered", {"position": np.arange(len(uses))} | columns)
    connection.execute(KEYED)
    for part in slices(len(contents.dataset(dataset).uses.texts), ARRAY_ROWS_PER_INSERT):
        connection.execute(ADD_KEYS, [dataset, part.start, part.stop])
    for part in slices(len(uses), ARRAY_ROWS_PER_INSERT):
        connection.execute(WITH_KEYS, [dataset, part.start, part.stop])
    connection.execute("DROP TABLE temp.clustered; DROP TABLE temp.keyed")


def _word_numbers(connection: Connection, dataset: str, uses: Uses) -> np.ndarray:
    """A number for each use's word. Words that share a lemma differ in part of speech."""
    words = {(headword.lemma, headword.word.pos) for headword in uses.headwords}
    homographs = [lemma for lemma, count in Counter(lemma for lemma, pos in words if pos).items() if count > 1]
    _, lemmas = uses.lemmas()
    if not homographs:
        return lemmas
    by_pos = connection.execute(HOMOGRAPHS, [dataset, homographs]).fetchnumpy()
    numbers = lemmas * (np.max(by_pos["number"], initial=0) + 1)
    numbers[by_pos["position"]] += by_pos["number"]
    return numbers


def _write(folder: Path, vectors: StoredVectors, words: np.ndarray) -> None:
    """Each word is clustered by itself, and then a lemma's clusters are numbered together."""
    embedder, (lemmas, lemma_numbers) = Embedder(vectors), vectors.dataset.uses.lemmas()
    cut, word_sizes, uses_by_lemma = CUTS[embedder.method], np.bincount(words), groups(lemma_numbers)
    clustered = np.zeros(len(words), CLUSTERED_USE)
    clustered["use_id"] = np.arange(len(words)) + 1
    clusters, typicality = clustered["cluster"], clustered["typicality"]
    with sealed_folder(folder) as scratch, clustering_threads() as threads:
        writer = EmbeddingsWriter(scratch)
        for uses in whole_words(uses_by_lemma, min(vectors.embeddings_per_read, MOST_USES_TAGGED)):
            embedded = embedder.embed(uses)
            shard = Shard(vectors.shard_rows(uses), quantised(embedded.embeddings).astype(np.int16)[None])
            rows_by_lemma = {lemmas[lemma_numbers[uses[rows[0]]]]: rows for rows in groups(lemma_numbers[uses])}
            writer.add_part(shard, {lemma: embedder.senses(embedded, rows) for lemma, rows in rows_by_lemma.items()})
            if whole := [rows for rows in groups(words[uses]) if len(rows) == word_sizes[words[uses[rows[0]]]]]:
                done = uses[np.concatenate(whole)]
                clusters[done], typicality[done] = cluster_each(whole, embedded.compared, cut, threads)
        for uses in groups(words):
            if not clusters[uses[0]]:  # It lies in several parts.
                clusters[uses], typicality[uses] = cluster(uses, lambda some: embedder.embed(some).compared, cut)
        for uses in uses_by_lemma:
            clusters[uses] = by_size(words[uses].astype(int) * len(uses) + clusters[uses])
        writer.finish(embedder.method, clustered[np.concatenate(uses_by_lemma)])
