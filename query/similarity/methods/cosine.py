"""The cosine of the two targets' own vectors."""

from ctxsim.query.similarity.chunks import Candidates, Chunk, Scores
from ctxsim.query.similarity.method_names import Base


def cosine(chunk: Chunk, candidates: Candidates) -> Scores:
    return chunk.compare(chunk.uses)


BASES = {"cosine": Base(cosine, uses_senses=False)}
