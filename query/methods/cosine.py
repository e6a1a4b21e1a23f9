"""The cosine of the two targets' own vectors."""

from ctxsim.query.scoring.chunks import Candidates, Chunk, Scores, pair_cosines
from ctxsim.query.scoring.names import Base


def cosine(chunk: Chunk, candidates: Candidates) -> Scores:
    return Scores(pair_cosines(chunk.occurrences))


BASES = {"cosine": Base(cosine, uses_senses=False)}
