"""Where a method's arrays come from."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from ctxsim.query.vectors.projection import Projection
from ctxsim.query.vectors.search import SenseIndex
from ctxsim.query.vectors.space import SenseSpace
from ctxsim.query.wordnet.senses import SenseList

# A dimension that barely varies would otherwise be blown up to noise.
LEAST_DEVIATION_SHARE = 0.05


class VectorSource(Protocol):
    """One model's float32 vectors for one data set. Rows follow Dataset.uses and FirstSenses.rows."""

    lang: str
    layers: list[int]
    candidates: SenseList | None
    marks_targets: bool

    @property
    def space(self) -> SenseSpace | None: ...

    def uses(self, layer: int, rows: np.ndarray) -> np.ndarray: ...

    def embeddings(self, rows: np.ndarray) -> np.ndarray:
        """Each use's one unit vector: see projection_of."""

    def glosses(self, layer: int, rows: np.ndarray) -> np.ndarray:
        """The word's vector in each gloss context."""

    def definitions(self, layer: int, rows: np.ndarray) -> np.ndarray:
        """The mean vector of the definition in each gloss context."""

    def pooled_glosses(self, rows: np.ndarray) -> np.ndarray:
        """(2, rows, width): both of those, for rows of `candidates`, under the gloss_projection."""

    def statistics(self, layer: int) -> np.ndarray:
        """(2, width): the mean and deviation of each dimension."""

    def sense_index(self, layer: int) -> SenseIndex:
        """Over all the glosses."""


def fit_statistics(reference: np.ndarray) -> np.ndarray:
    """(2, layers, width), from the (layers, rows, width) vectors of some reference text."""
    reference = reference.astype(np.float32)
    deviations = reference.std(axis=1)
    floor = LEAST_DEVIATION_SHARE * np.median(deviations, axis=1, keepdims=True) + 1e-12
    return np.stack([reference.mean(axis=1), np.maximum(deviations, floor)])


def statistics_of(source: VectorSource, layers: Sequence[int]) -> np.ndarray:
    return np.stack([source.statistics(layer) for layer in layers])


def projection_of(source: VectorSource) -> Projection:
    """Into the model's sense space or, where it has none, the mean of its upper third of layers.

    A model that marks its targets was trained for the cosine of its output, so that is left as it is.
    """
    if source.marks_targets:
        means, deviations = source.statistics(last := source.layers[-1])
        return Projection((last,), np.array([[np.zeros_like(means), np.ones_like(deviations)]]))
    if space := source.space:
        return Projection(tuple(space.about.layers), statistics_of(source, space.about.layers), space.use_map)
    upper = tuple(layer for layer in source.layers if 3 * layer >= 2 * source.layers[-1])
    return Projection(upper, statistics_of(source, upper))


def gloss_projection(source: VectorSource) -> Projection:
    """The mean of the layers that the sense space reads."""
    assert source.space
    return Projection(tuple(source.space.about.layers), statistics_of(source, source.space.about.layers))


def embeddings_from_layers(source: VectorSource, rows: np.ndarray) -> np.ndarray:
    projection = projection_of(source)
    return projection.embed(source.uses(layer, rows) for layer in projection.layers)
