"""Similarity in the model's sense space."""

import numpy as np

from ctxsim.query.similarity.chunks import Candidates, Chunk, Scores
from ctxsim.query.similarity.method_names import SPACE, SPACE_SENSES, Base


def space(chunk: Chunk, candidates: Candidates) -> Scores:
    return chunk.compare(chunk.tagger.embeddings(chunk.use_rows))


def space_senses(chunk: Chunk, candidates: Candidates) -> Scores:
    return chunk.compare(chunk.tagger.embeddings_with_senses(chunk.use_rows))


def space_closeness(chunk: Chunk, candidates: Candidates) -> Scores:
    """A use that says little lies near the origin, where its direction is mostly noise. A distance allows for that."""
    left, right = chunk.tagger.points(chunk.use_rows)[chunk.sides.T]
    return Scores(1 - np.linalg.norm(left - right, axis=1).astype(float))


BASES = {
    SPACE: Base(space, uses_senses=False, uses_space=True),
    SPACE_SENSES: Base(space_senses, uses_senses=False, uses_space=True),
    "space-closeness": Base(space_closeness, uses_senses=False, uses_space=True),
}
