"""The VectorSource of a loaded model. It encodes only what a method asks for."""

import logging
from typing import NamedTuple

import numpy as np

from ctxsim.indexer.encoders.jobs import ModelRequest
from ctxsim.indexer.scoring.models import Layers, LoadedModels
from ctxsim.query.errors import bad_rows, row_location, some_of
from ctxsim.query.records.caching import cached_property
from ctxsim.query.records.datasets import Dataset
from ctxsim.query.vectors.search import SenseIndex
from ctxsim.query.vectors.sources import embeddings_from_layers, gloss_projection
from ctxsim.query.vectors.space import SenseSpace
from ctxsim.query.wordnet.inventory import FirstSenses
from ctxsim.query.wordnet.senses import SenseList

log = logging.getLogger(__name__)


class Texts(NamedTuple):
    """Some uses to encode, with the senses that were looked up for them. `origin` is their table's name in messages."""

    dataset: Dataset
    origin: object
    first_senses: FirstSenses | None = None
    candidates: SenseList | None = None


class EncodedVectors:
    def __init__(
        self, models: LoadedModels, request: ModelRequest, layers: Layers, texts: Texts, space: SenseSpace | None = None
    ) -> None:
        self._models, self._request, self._layers, self._texts = models, request, layers, texts
        self.lang, self.layers, self.marks_targets = texts.dataset.lang, list(layers), bool(request.marks)
        self.space, self.candidates = space, texts.candidates if space else None

    @cached_property
    def _uses(self) -> np.ndarray:
        dataset, origin, name = self._texts.dataset, self._texts.origin, self._request.name
        targets = dataset.targets()
        vectors, flags, failures = self._models.encode(self._request, self._layers, targets)
        if failures:
            problems = (
                f"{row_location(origin, use.line)}: under {name}, {failures[target]}"
                for use, target in zip(dataset.uses, targets, strict=True)
                if target in failures
            )
            raise bad_rows(list(dict.fromkeys(problems)))
        if cut := len({dataset.uses[row].text for row in np.flatnonzero(flags["cut"]).tolist()}):
            log.warning("%d texts are longer than %s allows, and were cut to a window around their targets.", cut, name)
        if unknown := [dataset.uses[row].form for row in np.flatnonzero(flags["unknown"]).tolist()]:
            log.warning("%s reads %s as unknown tokens only, so their vectors say little.", name, some_of(unknown, 10))
        return vectors

    def _of_senses(self, senses: SenseList | None) -> np.ndarray:
        """(layers, 2, senses, width): the word, and the definition."""
        assert senses
        facts = self._models.facts_of(self._request)
        words, definitions = senses.gloss_targets(facts.left_to_right)
        vectors = self._models.glosses(self._request, self._layers, words + definitions)
        return vectors.reshape(len(self._layers), 2, len(words), facts.width)

    @cached_property
    def _first_senses(self) -> np.ndarray:
        return self._of_senses(self._texts.first_senses)

    @cached_property
    def _candidates(self) -> np.ndarray:
        return self._of_senses(self.candidates)

    def uses(self, layer: int, rows: slice | np.ndarray) -> np.ndarray:
        return self._uses[self.layers.index(layer), rows].astype(np.float32)

    def embeddings(self, rows: np.ndarray) -> np.ndarray:
        return embeddings_from_layers(self, rows)

    def glosses(self, layer: int, rows: slice | np.ndarray) -> np.ndarray:
        return self._first_senses[self.layers.index(layer), 0, rows].astype(np.float32)

    def definitions(self, layer: int, rows: np.ndarray) -> np.ndarray:
        return self._first_senses[self.layers.index(layer), 1, rows].astype(np.float32)

    def pooled_glosses(self, rows: np.ndarray) -> np.ndarray:
        projection = gloss_projection(self)
        layers = (self._candidates[self.layers.index(layer)] for layer in projection.layers)
        return projection.embed(vectors[:, rows].astype(np.float32) for vectors in layers)

    def statistics(self, layer: int) -> np.ndarray:
        return self._models.statistics(self._request, self._layers, self.lang)[:, self.layers.index(layer)]

    def sense_index(self, layer: int) -> SenseIndex:
        return SenseIndex.of(self.glosses(layer, slice(None)))
