"""Similarity in the model's sense space, in each of its versions."""

from functools import partial

import numpy as np

from ctxsim.query.scoring.chunks import Candidates, Chunk, Scores
from ctxsim.query.scoring.names import SPACE, SPACE_2, SPACE_SENSES, SPACE_SENSES_2, Base


def space(version: int, chunk: Chunk, candidates: Candidates) -> Scores:
    return chunk.compare(chunk.taggers[version].embeddings(chunk.use_rows))


def space_senses(version: int, chunk: Chunk, candidates: Candidates) -> Scores:
    return chunk.compare(chunk.taggers[version].embeddings_with_senses(chunk.use_rows))


def space_closeness(chunk: Chunk, candidates: Candidates) -> Scores:
    """A use that says little lies near the origin, where its direction is mostly noise. A distance allows for that."""
    left, right = chunk.taggers[2].points(chunk.use_rows)[chunk.sides.T]
    return Scores(1 - np.linalg.norm(left - right, axis=1).astype(float))


BASES = {
    SPACE: Base(partial(space, 1), uses_senses=False, space_version=1),
    SPACE_SENSES: Base(partial(space_senses, 1), uses_senses=False, space_version=1),
    SPACE_2: Base(partial(space, 2), uses_senses=False, space_version=2),
    SPACE_SENSES_2: Base(partial(space_senses, 2), uses_senses=False, space_version=2),
    "space-closeness-2": Base(space_closeness, uses_senses=False, space_version=2),
}
