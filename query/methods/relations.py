"""The strongest WordNet relation between any candidate senses of the two words. No model or layer changes it."""

from collections.abc import Iterable
from functools import partial
from itertools import product

import numpy as np

from ctxsim.query.scoring.chunks import Candidates, Chunk, Scores
from ctxsim.query.scoring.names import Base


def _sense_pairs(first: list[str], second: list[str]) -> Iterable[tuple[str, str]]:
    # A word is not its own antonym or hypernym, however its senses are related to each other.
    return zip(first, second, strict=True) if first == second else product(first, second)


def related(relation: str, chunk: Chunk, candidates: Candidates) -> Scores:
    grid = chunk.grid
    rows = np.where(grid.allowed(chunk.part, candidates), grid.rows[chunk.part], -1)
    synsets = [[grid.senses[row].synset for row in own if row >= 0] for own in rows.tolist()]
    links = grid.lexicon.relations
    strengths = [
        max((links.get(pair, {}).get(relation, 0.0) for pair in _sense_pairs(first, second)), default=0.0)
        for first, second in zip(synsets[::2], synsets[1::2], strict=True)
    ]
    return Scores(np.array(strengths))


BASES = {relation: Base(partial(related, relation)) for relation in ("antonym", "synonym", "hypernym", "path")}
