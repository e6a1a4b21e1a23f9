"""The strongest WordNet relation between any candidate senses of the two words. No model or layer changes it."""

from collections.abc import Iterable
from functools import partial
from itertools import product

import numpy as np

from ctxsim.query.similarity.chunks import Candidates, Chunk, Scores
from ctxsim.query.similarity.method_names import Base


def _sense_pairs(first: list[str], second: list[str]) -> Iterable[tuple[str, str]]:
    # A word is not its own antonym or hypernym, however its senses are related to each other.
    return zip(first, second, strict=True) if first == second else product(first, second)


def related(relation: str, chunk: Chunk, candidates: Candidates) -> Scores:
    rows = np.where(chunk.allowed(candidates), chunk.sense_rows, -1)
    synsets = [[chunk.grid.senses[row].synset for row in of_use if row >= 0] for of_use in rows.tolist()]
    strengths = []
    for left, right in chunk.sides.tolist():
        links = (chunk.grid.relations.get(pair, {}) for pair in _sense_pairs(synsets[left], synsets[right]))
        strengths.append(max((link.get(relation, 0.0) for link in links), default=0.0))
    return Scores(np.array(strengths))


BASES = {relation: Base(partial(related, relation)) for relation in ("antonym", "synonym", "hypernym", "path")}
