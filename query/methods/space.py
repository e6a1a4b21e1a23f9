"""Similarity in the model's sense space."""

from ctxsim.query.scoring.chunks import Candidates, Chunk, Scores
from ctxsim.query.scoring.names import SPACE, SPACE_SENSES, Base


def space(chunk: Chunk, candidates: Candidates) -> Scores:
    return chunk.compare(chunk.tagger.embeddings(chunk.use_rows))


def space_senses(chunk: Chunk, candidates: Candidates) -> Scores:
    return chunk.compare(chunk.tagger.embeddings_with_senses(chunk.use_rows))


BASES = {
    SPACE: Base(space, uses_senses=False, uses_space=True),
    SPACE_SENSES: Base(space_senses, uses_senses=False, uses_space=True),
}
