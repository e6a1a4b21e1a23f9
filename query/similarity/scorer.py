"""Score one data set under one model, a bounded number of slots at a time."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ctxsim.query.arguments import layer_ranges
from ctxsim.query.errors import InputError
from ctxsim.query.records.arrays import slices
from ctxsim.query.records.caching import cached_property
from ctxsim.query.records.datasets import Dataset
from ctxsim.query.similarity.chunks import Chunk, Scores, SenseGrid
from ctxsim.query.similarity.method_names import SPACE, SPACE_SENSES, Method, bases, uses_space
from ctxsim.query.vectors.sources import VectorSource
from ctxsim.query.vectors.space import About
from ctxsim.query.vectors.tagger import Tagger
from ctxsim.query.wordnet.inventory import FirstSenses

SLOTS_PER_CHUNK = 1024


def without_space_message(model: str) -> str:
    return f"{model} has no sense space. Make one with `ctxsim space fit --model {model}`."


class Available(NamedTuple):
    """What a model has for a data set, from which it follows which measures can be scored.

    It has gloss vectors for `k` senses a word, and with `has_candidates` for all of them. A model that `is_spaceless`
    has no sense space that a build could give it.
    """

    dataset: str
    model: str
    layers: Sequence[int]
    k: int
    space: About | None
    has_candidates: bool
    is_spaceless: bool

    def usual_layer(self, method: str) -> int:
        """The last, or the one that the sense space counts as."""
        return self.space.layers[-1] if self.space and uses_space(method) else self.layers[-1]

    def why_not(self, layer: int, name: str) -> str | None:
        """Why a measure cannot be scored, if it cannot."""
        method = Method.named(name)
        if uses_space(name):
            return self._why_not_in_space(layer, name)
        if method.candidates.k > self.k:
            return (
                f"{name} needs {method.candidates.k} senses a word, and {self.dataset} has {self.k} under "
                f"{self.model}. Run `ctxsim index build --senses {method.candidates.k}`."
            )
        if absent := [needed for needed in method.layers(layer) if needed not in self.layers]:
            return (
                f"{name} at layer {layer} needs layer {absent[0]} of {self.model}, which has layers "
                f"{layer_ranges(self.layers)} here. Choose another layer, or build with more --layers."
            )
        return None

    def _why_not_in_space(self, layer: int, name: str) -> str | None:
        build = f"`ctxsim index build --model {self.model}`"
        if self.is_spaceless:
            return without_space_message(self.model)
        if not self.space:
            return (
                f"{name} needs a sense space, and {self.dataset} has none under {self.model}. "
                f"Run {build}, after `ctxsim space fit` if ctxsim comes with no space for that model."
            )
        if name == SPACE_SENSES and not self.has_candidates:
            return f"{name} needs WordNet's senses, and {self.dataset} has none. Run {build}, or use `{SPACE}`."
        if layer != self.space.layers[-1]:
            return f"The sense space of {self.model} counts as layer {self.space.layers[-1]}. Name that layer."
        return None


class Scorer:
    """The two names are for messages."""

    def __init__(
        self,
        dataset: Dataset,
        first_senses: FirstSenses | None,
        source: VectorSource,
        dataset_name: str,
        model_name: str,
        is_spaceless: bool = False,
    ) -> None:
        self.dataset, self.first_senses, self.source, self.model_name = dataset, first_senses, source, model_name
        self.k = first_senses.k if first_senses else 0
        self.tagger = Tagger(source)
        space, has_candidates = source.space.about if source.space else None, bool(source.candidates)
        self.available = Available(dataset_name, model_name, source.layers, self.k, space, has_candidates, is_spaceless)
        self._mixed_parts: dict[tuple[int, Method], np.ndarray] = {}

    @cached_property
    def grid(self) -> SenseGrid | None:
        return SenseGrid(self.first_senses) if self.first_senses else None

    @cached_property
    def _sides(self) -> np.ndarray:
        return self.dataset.sides()

    def chunk(self, layer: int, slots: slice, standardised: bool) -> Chunk:
        return Chunk(self.source, self.grid, self.tagger, layer, self._sides[slots], standardised)

    def score(self, layer: int, name: str) -> Scores:
        return next(self.score_together(layer, [name]))

    def score_together(self, layer: int, names: Sequence[str]) -> Iterator[Scores]:
        """Several methods at one layer, which then share its reads and searches."""
        for name in names:
            if reason := self.available.why_not(layer, name):
                raise InputError(reason)
        wanted = [Method.named(name) for name in names]
        found = self._compute(layer, {method._replace(mixed_layers=1) for method in wanted})
        for method in wanted:
            single = method._replace(mixed_layers=1)
            if method == single:
                yield found[method]
                continue
            self._mixed_parts[layer, single] = found[single].sims
            for lower in method.layers(layer):
                if (lower, single) not in self._mixed_parts:
                    self._mixed_parts[lower, single] = self._compute(lower, {single})[single].sims
            yield Scores(np.mean([self._mixed_parts[lower, single] for lower in method.layers(layer)], axis=0))

    def _compute(self, layer: int, wanted: set[Method]) -> dict[Method, Scores]:
        parts: dict[Method, list[Scores]] = {method: [] for method in wanted}
        for slots in slices(len(self._sides), SLOTS_PER_CHUNK):
            chunks = {standardised: self.chunk(layer, slots, standardised) for standardised in (False, True)}
            for method in wanted:
                parts[method].append(bases()[method.base].compute(chunks[method.standardised], method.candidates))
        return {method: _joined(scores) for method, scores in parts.items()}


def _joined(parts: list[Scores]) -> Scores:
    chosen = [part.chosen for part in parts if part.chosen is not None]
    return Scores(np.concatenate([part.sims for part in parts]), np.concatenate(chosen) if chosen else None)
