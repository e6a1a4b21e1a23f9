"""The one vector that stands for a use, and a word's uses in clusters by average linkage."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from ctxsim.query.records.arrays import bounds_of, slices
from ctxsim.query.similarity.method_names import SPACE, SPACE_SENSES
from ctxsim.query.store.embeddings import WordSenses
from ctxsim.query.vectors.projection import unit
from ctxsim.query.vectors.sources import VectorSource
from ctxsim.query.vectors.tagger import SENSE_WEIGHT, Tagger, Tags

UPPER_LAYERS, OUTPUT = "upper-layers", "output"

# Clusters stay apart when their uses are further than this, in mean cosine distance. The first three were chosen
# on DWUG's odd words, and OUTPUT takes the cut of SPACE.
CUTS = {SPACE_SENSES: 0.35, SPACE: 0.5, UPPER_LAYERS: 0.65, OUTPUT: 0.5}
# Linkage takes quadratic time and memory. The uses beyond these each join the cluster that is nearest on average.
MOST_LINKED = 2000
WORDS_AT_ONCE = 4


class Embedded(NamedTuple):
    """`compared` are unit vectors: the `embeddings`, with their senses added if they have `tags`."""

    embeddings: np.ndarray
    compared: np.ndarray
    tags: Tags | None


class Embedder:
    """As `best` compares one word in two texts, where the model has a sense space."""

    def __init__(self, source: VectorSource) -> None:
        self._source, self._tagger = source, Tagger(source)
        if source.marks_targets:
            self.method = OUTPUT
        elif not source.space:
            self.method = UPPER_LAYERS
        else:
            self.method = SPACE_SENSES if source.candidates and source.lang == "en" else SPACE

    def embed(self, uses: np.ndarray) -> Embedded:
        embeddings = self._source.embeddings(uses)
        tags = self._tagger.tag(uses, embeddings) if self.method == SPACE_SENSES else None
        blended = self._tagger.with_senses(embeddings, tags) if tags else embeddings
        return Embedded(embeddings, unit(blended), tags)

    def senses(self, embedded: Embedded, rows: np.ndarray) -> WordSenses:
        """Of the `rows` that are one lemma's."""
        if not (tags := embedded.tags):
            width = embedded.embeddings.shape[1]
            return WordSenses(np.empty((len(rows), 0), np.float32), np.empty((0, width), np.float32))
        is_sense = tags.rows[rows] >= 0
        senses, columns = np.unique(tags.rows[rows][is_sense], return_inverse=True)
        probabilities = np.zeros((len(rows), len(senses)), np.float32)
        probabilities[is_sense.nonzero()[0], columns] = tags.probabilities[rows][is_sense]
        return WordSenses(probabilities, (SENSE_WEIGHT * self._tagger.sense_embeddings[senses]).astype(np.float32))


def cluster(
    uses: np.ndarray, embeddings_of: Callable[[np.ndarray], np.ndarray], cut: float
) -> tuple[np.ndarray, np.ndarray]:
    """Each use's cluster, from 1 and the largest first, and its mean cosine to that cluster's linked uses."""
    linked = np.sort(np.random.default_rng(0).permutation(len(uses))[:MOST_LINKED])
    embeddings = embeddings_of(uses[linked])
    linked_labels = _linkage(embeddings, cut)
    order, sizes = np.argsort(linked_labels, kind="stable"), np.bincount(linked_labels)
    means = np.add.reduceat(embeddings[order], bounds_of(sizes)[:-1]) / sizes[:, None].astype(embeddings.dtype)
    labels, typicality = np.empty(len(uses), int), np.empty(len(uses), np.float32)
    labels[linked], typicality[linked] = linked_labels, (embeddings * means[linked_labels]).sum(axis=1)
    others = np.delete(np.arange(len(uses)), linked)
    for part in slices(len(others), MOST_LINKED):
        rows = others[part]
        cosines = embeddings_of(uses[rows]) @ means.T
        labels[rows], typicality[rows] = cosines.argmax(axis=1), cosines.max(axis=1)
    return by_size(labels), typicality


def by_size(labels: np.ndarray) -> np.ndarray:
    """The same clusters, numbered from 1. The largest leads, and of equals the one that comes first."""
    _, firsts, numbers, sizes = np.unique(labels, return_index=True, return_inverse=True, return_counts=True)
    return np.lexsort((firsts, -sizes)).argsort()[numbers] + 1


def clustering_threads() -> ThreadPoolExecutor:
    """Keep them for a whole data set. glibc gives new threads other heaps, and each holds on to tens of megabytes."""
    return ThreadPoolExecutor(min(os.cpu_count() or 1, WORDS_AT_ONCE))


def cluster_each(
    rows_by_word: list[np.ndarray], embeddings: np.ndarray, cut: float, threads: ThreadPoolExecutor
) -> tuple[np.ndarray, np.ndarray]:
    """As cluster(), for several words' rows of `embeddings`, end to end."""
    # One word's matrix product is short, and BLAS's threads would spin through all the linkage between two.
    with threadpool_limits(1, "blas"):
        clusters, typicality = zip(
            *threads.map(lambda rows: cluster(rows, embeddings.__getitem__, cut), rows_by_word), strict=True
        )
    return np.concatenate(clusters), np.concatenate(typicality)


def _linkage(embeddings: np.ndarray, cut: float) -> np.ndarray:
    if len(embeddings) == 1:
        return np.zeros(1, int)
    from scipy.cluster import hierarchy
    from scipy.spatial.distance import squareform

    distances = np.maximum(1 - squareform(embeddings @ embeddings.T, checks=False), 0)
    return hierarchy.fcluster(hierarchy.average(distances), cut, "distance") - 1
