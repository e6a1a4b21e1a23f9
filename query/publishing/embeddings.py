"""The tables behind use_clusters and word_changes."""

from collections.abc import Iterator

import numpy as np

from ctxsim.query.publishing.datasets import delete_rows
from ctxsim.query.publishing.tags import tagging_model
from ctxsim.query.scoring.batching import batches
from ctxsim.query.scoring.clusters import CUTS, cluster
from ctxsim.query.scoring.embeddings import Embedder
from ctxsim.query.store.contents import Contents
from ctxsim.query.store.database import Connection, insert_rows
from ctxsim.query.store.manifest import Manifest
from ctxsim.query.systems.model_names import matching_model
from ctxsim.query.systems.recipes import usual_tagger

TABLES = ("ctxsim_placers", "ctxsim_place_rows")
USES_PER_INSERT = 8192
# So rounded, a number takes about two bytes in the database, and a cosine is within 0.0002.
DECIMALS = 4
# The uses of a table of pairs have no columns of their own, and so no groups.
WITH_OWN_USES = """
    SELECT dataset FROM datasets
    WHERE items = 0 OR dataset IN (SELECT dataset FROM ctxsim_use_rows WHERE use_id = 1 AND cardinality(extra) > 0)
"""
INSERT = """
    INSERT INTO ctxsim_place_rows
    SELECT $dataset, $lemmas[word + 1], use_id, cluster, typicality, list_value(*COLUMNS('^dimension'))
    FROM incoming_embeddings
"""


def embedding_model(manifest: Manifest, dataset: str) -> str | None:
    """The tagger, else one with a sense space, else the first built."""
    ready = manifest.ready_models(dataset)
    able = [name for name in ready if manifest.models[name].datasets[dataset].space] or ready
    usual = matching_model(usual_tagger(manifest.datasets[dataset].lang), able)
    return tagging_model(manifest, dataset) or usual or next(iter(able), None)


def sync_embeddings(connection: Connection, contents: Contents) -> None:
    manifest = contents.manifest
    # A data set with no path is the text that a sense space is being fitted on.
    names = [name for (name,) in connection.sql(WITH_OWN_USES).fetchall() if manifest.datasets[name].reading.path]
    models = {name: embedding_model(manifest, name) for name in names}
    wanted = [(name, model, manifest.made_from(name, model)) for name, model in models.items() if model]
    stored = connection.sql("SELECT dataset, model, made_from FROM ctxsim_placers").fetchall()
    delete_rows(connection, TABLES, "dataset", [embedder[0] for embedder in stored if embedder not in wanted])
    for embedder in wanted:
        if embedder not in stored:
            _store(connection, contents, *embedder)


def _store(connection: Connection, contents: Contents, name: str, model: str, made_from: str) -> None:
    dataset = contents.dataset(name)
    embedder = Embedder(contents.vectors(name, model), dataset.lang)
    insert_rows(connection, "ctxsim_placers", [(name, model, embedder.method, made_from)])
    lemmas = sorted({use.lemma for use in dataset.uses})
    numbers = {lemma: number for number, lemma in enumerate(lemmas)}
    words = np.fromiter((numbers[use.lemma] for use in dataset.uses), int)
    for uses, embeddings, clusters, typicality in _clustered(embedder, words):
        first, last = words[uses[[0, -1]]]
        columns = {"word": words[uses] - first, "use_id": uses + 1, "cluster": clusters, "typicality": typicality}
        dimensions = np.ascontiguousarray(embeddings.round(DECIMALS).T)
        connection.register("incoming_embeddings", columns | {f"dimension{n}": one for n, one in enumerate(dimensions)})
        connection.execute(INSERT, {"dataset": name, "lemmas": lemmas[first : last + 1]})
        connection.unregister("incoming_embeddings")


def _clustered(embedder: Embedder, words: np.ndarray) -> Iterator[tuple[np.ndarray, ...]]:
    """Some uses at a time, in the order of their words, with their embeddings, clusters and typicality."""
    order, cut = np.argsort(words, kind="stable"), CUTS[embedder.method]
    for of_words in batches(np.split(order, np.flatnonzero(np.diff(words[order])) + 1), len, USES_PER_INSERT):
        uses = np.concatenate(of_words)
        if len(uses) <= USES_PER_INSERT:
            embeddings, ends = embedder.embeddings(uses), np.cumsum(list(map(len, of_words)))
            found = [cluster(rows, embeddings.__getitem__, cut) for rows in np.split(np.arange(len(uses)), ends[:-1])]
            yield uses, embeddings, *map(np.concatenate, zip(*found, strict=True))
            continue
        clusters, typicality = cluster(uses, embedder.embeddings, cut)
        for rows in np.array_split(np.arange(len(uses)), len(uses) // USES_PER_INSERT + 1):
            yield uses[rows], embedder.embeddings(uses[rows]), clusters[rows], typicality[rows]
