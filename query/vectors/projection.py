"""From a use's layers to its embedding. It is written in operators alone, so that it runs on torch's tensors too."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

# An embedding is a unit vector, and is stored as whole numbers from -EMBEDDING_SCALE to EMBEDDING_SCALE.
EMBEDDING_SCALE = np.iinfo(np.int16).max


def unit(vectors: Any) -> Any:
    lengths = (vectors * vectors).sum(axis=-1, keepdims=True) ** 0.5
    return vectors / lengths.clip(min=1e-12)


def quantised(embeddings: Any) -> Any:
    """Whole numbers, still in their floating type."""
    return (embeddings * EMBEDDING_SCALE).round()


def pooled(layers: Iterable[Any], statistics: Any) -> Any:
    """The unit mean of the standardised layers. `statistics` has each layer's means and deviations."""
    with_statistics = zip(layers, statistics, strict=True)
    return unit(sum((vectors - means) / deviations for vectors, (means, deviations) in with_statistics))


def mapped(vectors: Any, centre: Any, matrix: Any) -> Any:
    return unit((vectors - centre) @ matrix)


class Projection(NamedTuple):
    """`statistics` is (layers, 2, width). `use_map` is a sense space's centre and matrix, and empty without one."""

    layers: tuple[int, ...]
    statistics: Any
    use_map: tuple[Any, ...] = ()

    def embed(self, layers: Iterable[Any]) -> Any:
        vectors = pooled(layers, self.statistics)
        return mapped(vectors, *self.use_map) if self.use_map else vectors
