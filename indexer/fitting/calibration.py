"""The numbers that make a space's probabilities mean what they say, from uses that it was not fitted to."""

import numpy as np
from msgspec.structs import replace
from scipy.optimize import minimize

from ctxsim.indexer.fitting.examples import Examples
from ctxsim.query.vectors.space import PRIOR_SHARE, SenseSpace, best_cosines, probabilities
from ctxsim.query.wordnet.senses import Sense

TEMPERATURES, PRIOR_WEIGHTS = (0.01, 10.0), (0.0, 2.0)
# Unbounded, a slope that parts a few held-out uses perfectly would leave no room at all.
SLOPES = 0.0, 20.0


def calibrated(space: SenseSpace, held_out: Examples, senses: list[Sense]) -> SenseSpace:
    """With the temperature, and a share of the frequency prior, under which the right senses are likeliest."""
    cosines, frequencies = _held_out_cosines(space, held_out, senses), held_out.frequencies[held_out.candidates]

    def cross_entropy(constants: np.ndarray) -> float:
        found = probabilities(cosines, constants[1] * np.log1p(frequencies), np.exp(constants[0]))
        return -np.log((found * held_out.is_right).sum(axis=1) + 1e-12).mean()

    def accuracy(scores: np.ndarray) -> float:
        return round(float(np.take_along_axis(held_out.is_right, scores.argmax(axis=1)[:, None], axis=1).mean()), 4)

    best = minimize(cross_entropy, [np.log(0.05), 0.5], bounds=[np.log(TEMPERATURES), PRIOR_WEIGHTS]).x
    temperature, prior_weight = round(float(np.exp(best[0])), 4), round(PRIOR_SHARE * float(best[1]), 3)
    about = replace(
        space.about,
        temperature=temperature,
        prior_weight=prior_weight,
        held_out_uses=len(cosines),
        accuracy=accuracy(probabilities(cosines, prior_weight * np.log1p(frequencies), temperature)),
        baseline=accuracy(np.where(held_out.candidates < 0, -1, frequencies)),
        room=room(cosines, held_out.is_right),
    )
    return SenseSpace.of(about, space.arrays)


def _held_out_cosines(space: SenseSpace, held_out: Examples, senses: list[Sense]) -> np.ndarray:
    uses, embeddings = space.embed_uses(held_out.uses), space.embed_senses(held_out.glosses, senses)
    cosines = np.stack([np.vecdot(uses, embeddings[column]) for column in held_out.candidates.T], axis=1)
    return np.where(held_out.candidates < 0, -np.inf, cosines)


def room(cosines: np.ndarray, is_right: np.ndarray) -> list[float]:
    """A logistic regression that tells, from a use's best cosine, whether its right senses have been hidden."""
    hidden = np.where(is_right, -np.inf, cosines)
    has_others = np.isfinite(hidden).any(axis=1)
    listed, unlisted = best_cosines(cosines[has_others]), best_cosines(hidden[has_others])

    def cross_entropy(line: np.ndarray) -> float:
        losses = np.logaddexp(0, -line[0] - line[1] * listed) + np.logaddexp(0, line[0] + line[1] * unlisted)
        return losses.sum() / max(len(losses), 1)

    return minimize(cross_entropy, [0.0, 0.0], bounds=[(None, None), SLOPES]).x.round(2).tolist()
