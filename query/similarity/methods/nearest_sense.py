"""AuxBERT: fuse each target with the gloss context nearest to it."""

import numpy as np

from ctxsim.query.similarity.chunks import Candidates, Chunk, Scores
from ctxsim.query.similarity.method_names import Base


def mean(chunk: Chunk, candidates: Candidates) -> Scores:
    chosen = chunk.nearest(candidates)
    return chunk.compare(chunk.uses + chunk.gloss_of(chosen), chosen)


def concat(chunk: Chunk, candidates: Candidates) -> Scores:
    chosen = chunk.nearest(candidates)
    return chunk.compare(np.hstack([chunk.uses, chunk.gloss_of(chosen)]), chosen)


BASES = {"sense-mean": Base(mean), "sense-concat": Base(concat)}
