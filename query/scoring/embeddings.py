"""The one vector that stands for a use, where a word's uses are clustered or their groups compared."""

from typing import NamedTuple

import numpy as np

from ctxsim.query.scoring.names import SPACE, SPACE_SENSES
from ctxsim.query.scoring.sources import VectorSource
from ctxsim.query.scoring.tagger import SENSE_WEIGHT, Tagger

UPPER_LAYERS, OUTPUT = "upper-layers", "output"


class Embedded(NamedTuple):
    """`compared` are unit vectors: the `embeddings` with their senses added, over their `lengths`."""

    embeddings: np.ndarray
    compared: np.ndarray
    lengths: np.ndarray


class Embedder:
    """As `best` compares one word in two texts, where the model has a sense space."""

    def __init__(self, source: VectorSource, lang: str) -> None:
        self._source, self._tagger = source, Tagger(source)
        if source.marks_targets:
            self.method = OUTPUT
        elif not source.space:
            self.method = UPPER_LAYERS
        else:
            self.method = SPACE_SENSES if source.candidates and lang == "en" else SPACE

    def sense_shifts(self) -> np.ndarray | None:
        """What each candidate sense adds to a use that is sure to have it."""
        return SENSE_WEIGHT * self._tagger.sense_embeddings if self.method == SPACE_SENSES else None

    def embed(self, uses: np.ndarray) -> Embedded:
        embeddings = self._source.embeddings(uses)
        blended = self._tagger.with_senses(uses, embeddings) if self.method == SPACE_SENSES else embeddings
        lengths = np.linalg.norm(blended, axis=1).clip(min=1e-12)
        return Embedded(embeddings, blended / lengths[:, None], lengths)
