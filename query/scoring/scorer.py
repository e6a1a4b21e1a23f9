"""Score one data set under one model, a bounded number of slots at a time."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from ctxsim.query.api.errors import InputError
from ctxsim.query.lexicon.inventory import Glossary
from ctxsim.query.records.caching import cached_property
from ctxsim.query.records.datasets import Dataset
from ctxsim.query.scoring.chunks import Chunk, Scores, SenseGrid
from ctxsim.query.scoring.names import WITHOUT_TAGS, Method, bases, space_version, uses_space
from ctxsim.query.scoring.sources import VectorSource
from ctxsim.query.scoring.tagger import Tagger

SLOTS_PER_CHUNK = 1024


class Scorer:
    """The two names are for messages. `in_spaces` has a source for each version of the space that can be scored."""

    def __init__(
        self,
        dataset: Dataset,
        glossary: Glossary | None,
        source: VectorSource,
        dataset_name: str,
        model_name: str,
        in_spaces: Mapping[int, VectorSource] = {},
    ) -> None:
        self.dataset, self.glossary, self.source, self.in_spaces = dataset, glossary, source, in_spaces
        self.dataset_name, self.model_name = dataset_name, model_name
        self.k = glossary.k if glossary else 0
        self.tagger = Tagger(source)
        self._taggers = {version: self.tagger if own is source else Tagger(own) for version, own in in_spaces.items()}
        self._mixed_parts: dict[tuple[int, Method], np.ndarray] = {}

    @cached_property
    def grid(self) -> SenseGrid | None:
        return SenseGrid(self.glossary) if self.glossary else None

    @cached_property
    def _sides(self) -> np.ndarray:
        return self.dataset.sides()

    def usual_layer(self, name: str) -> int:
        """The last, or the one that the sense space counts as."""
        space = uses_space(name) and self.source.space
        return space.about.layers[-1] if space else self.source.layers[-1]

    def obstacle(self, layer: int, name: str) -> str | None:
        """Why a measure cannot be scored, if it cannot."""
        method, stored = Method.named(name), self.source.layers
        if uses_space(name):
            return self._obstacle_to_space(layer, name)
        if method.candidates.k > self.k:
            return (
                f"{name} needs {method.candidates.k} senses a word, and {self.dataset_name} has {self.k} under "
                f"{self.model_name}. Run `ctxsim index build --senses {method.candidates.k}`."
            )
        if absent := [needed for needed in method.layers(layer) if needed not in stored]:
            return (
                f"{name} at layer {layer} needs layer {absent[0]} of {self.model_name}, and the index has "
                f"{', '.join(map(str, stored))}. Choose another layer, or build with more --layers."
            )
        return None

    def _obstacle_to_space(self, layer: int, name: str) -> str | None:
        version, build = space_version(name), f"`ctxsim index build --model {self.model_name}`"
        if not self.in_spaces:
            return (
                f"{name} needs a sense space, and {self.dataset_name} has none under {self.model_name}. "
                f"Run {build}, after `ctxsim space fit` if ctxsim comes with no space for that model."
            )
        if not (source := self.in_spaces.get(version)) or not (space := source.space):
            return (
                f"{name} needs version {version} of the sense space of {self.model_name}, and {self.dataset_name} has "
                f"the other. Run `ctxsim index build` with a --system that uses {name}, as best-{version + 1} does."
            )
        if name in WITHOUT_TAGS and not source.candidates:
            fix = f"Run {build}, or use `{WITHOUT_TAGS[name]}`."
            return f"{name} needs WordNet's senses, and {self.dataset_name} has none. {fix}"
        if layer != space.about.layers[-1]:
            return f"The sense space of {self.model_name} counts as layer {space.about.layers[-1]}. Name that layer."
        return None

    def chunk(self, layer: int, slots: slice, standardised: bool) -> Chunk:
        return Chunk(self.source, self.grid, self._taggers, layer, self._sides[slots], standardised)

    def score(self, layer: int, name: str) -> Scores:
        return next(self.score_together(layer, [name]))

    def score_together(self, layer: int, names: Sequence[str]) -> Iterator[Scores]:
        """Several methods at one layer, which then share its reads and searches."""
        if obstacle := next(filter(None, (self.obstacle(layer, name) for name in names)), None):
            raise InputError(obstacle)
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
        for start in range(0, len(self._sides), SLOTS_PER_CHUNK):
            slots = slice(start, start + SLOTS_PER_CHUNK)
            chunks = {standardised: self.chunk(layer, slots, standardised) for standardised in (False, True)}
            for method in wanted:
                parts[method].append(bases()[method.base].compute(chunks[method.standardised], method.candidates))
        return {method: _joined(scores) for method, scores in parts.items()}


def _joined(parts: list[Scores]) -> Scores:
    chosen = [part.chosen for part in parts if part.chosen is not None]
    return Scores(np.concatenate([part.sims for part in parts]), np.concatenate(chosen) if chosen else None)
