"""Where a method's arrays come from."""

from typing import Protocol

import numpy as np

from ctxsim.query.lexicon.senses import SenseList
from ctxsim.query.scoring.sense_index import SenseIndex
from ctxsim.query.scoring.space import SenseSpace

# A dimension that barely varies would otherwise be blown up to noise.
LEAST_DEVIATION_SHARE = 0.05


class VectorSource(Protocol):
    """One model's float32 vectors for one data set. Rows follow Dataset.uses and Glossary.rows."""

    layers: list[int]
    candidates: SenseList | None

    @property
    def space(self) -> SenseSpace | None: ...

    def uses(self, layer: int, rows: np.ndarray) -> np.ndarray: ...

    def glosses(self, layer: int, rows: np.ndarray) -> np.ndarray:
        """The word's vector in each gloss context."""

    def definitions(self, layer: int, rows: np.ndarray) -> np.ndarray:
        """The mean vector of the definition in each gloss context."""

    def candidate_glosses(self, layer: int, rows: np.ndarray) -> np.ndarray:
        """(2, rows, width): both of those, for rows of `candidates`."""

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


def standardised(source: VectorSource, layer: int, vectors: np.ndarray) -> np.ndarray:
    means, deviations = source.statistics(layer)
    return (vectors - means) / deviations
