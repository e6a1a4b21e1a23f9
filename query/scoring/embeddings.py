"""The one vector that stands for a use, where a word's uses are clustered or their groups compared."""

import numpy as np

from ctxsim.query.scoring.names import SPACE, SPACE_SENSES
from ctxsim.query.scoring.sources import VectorSource, standardised
from ctxsim.query.scoring.space import pooled
from ctxsim.query.scoring.tagger import Tagger

UPPER_LAYERS = "upper-layers"


class Embedder:
    """As `best` compares one word in two texts, where the model has a sense space."""

    def __init__(self, source: VectorSource, lang: str) -> None:
        self._source, self._tagger = source, Tagger(source)
        if not source.space:
            self.method = UPPER_LAYERS
        else:
            self.method = SPACE_SENSES if source.candidates and lang == "en" else SPACE

    def embeddings(self, uses: np.ndarray) -> np.ndarray:
        """Unit vectors."""
        if self.method == SPACE_SENSES:
            return self._tagger.embeddings_with_senses(uses)
        if self.method == SPACE:
            return self._tagger.embeddings(uses)
        source = self._source
        upper = [layer for layer in source.layers if 3 * layer >= 2 * source.layers[-1]]
        return pooled([standardised(source, layer, source.uses(layer, uses)) for layer in upper])
