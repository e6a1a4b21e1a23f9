"""Weigh all candidate senses by their nearness, so that a close call does not flip the score."""

import numpy as np

from ctxsim.query.similarity.chunks import Candidates, Chunk, Scores
from ctxsim.query.similarity.method_names import Base
from ctxsim.query.vectors.projection import unit

TEMPERATURE = 0.05
GLOSS_WEIGHT = 0.5


def sense_weights(chunk: Chunk, candidates: Candidates) -> np.ndarray:
    """A softmax over each use's candidates; all zero where it has none."""
    weights = np.exp(chunk.sense_cosines(candidates) / TEMPERATURE)
    return weights / np.maximum(weights.sum(axis=1, keepdims=True), 1e-30)


def soft(chunk: Chunk, candidates: Candidates) -> Scores:
    senses = chunk.blend(chunk.glosses, sense_weights(chunk, candidates))
    return chunk.compare(unit(chunk.uses) + GLOSS_WEIGHT * senses, chunk.nearest(candidates))


def definition(chunk: Chunk, candidates: Candidates) -> Scores:
    """Compare the definitions themselves, which suits a sentence encoder."""
    definitions = chunk.blend(chunk.definitions, sense_weights(chunk, candidates))
    return chunk.compare(definitions, chunk.nearest(candidates))


BASES = {"sense-soft": Base(soft), "definition": Base(definition)}
