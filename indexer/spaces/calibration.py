"""The two numbers that make a space's probabilities mean what they say, from uses that it was not fitted to."""

import numpy as np
from msgspec.structs import replace
from scipy.optimize import minimize

from ctxsim.indexer.spaces.examples import Examples
from ctxsim.query.lexicon.senses import Sense
from ctxsim.query.scoring.space import SenseSpace, probabilities

TEMPERATURES, PRIOR_WEIGHTS = (0.01, 10.0), (0.0, 2.0)
# WordNet's frequencies are SemCor's, and other text follows them less. Chosen on SemEval-2007.
PRIOR_SHARE = 0.5


def calibrated(space: SenseSpace, held_out: Examples, senses: list[Sense]) -> SenseSpace:
    """With the temperature, and a share of the frequency prior, under which the right senses are likeliest."""
    uses, embeddings = space.embed_uses(held_out.uses), space.embed_senses(held_out.glosses, senses)
    cosines = np.stack([np.vecdot(uses, embeddings[column]) for column in held_out.candidates.T], axis=1)
    cosines[held_out.candidates < 0] = -np.inf
    frequencies = held_out.frequencies[held_out.candidates]

    def cross_entropy(constants: np.ndarray) -> float:
        found = probabilities(cosines, frequencies, np.exp(constants[0]), constants[1])
        return -np.log((found * held_out.is_right).sum(axis=1) + 1e-12).mean()

    def accuracy(scores: np.ndarray) -> float:
        return round(float(np.take_along_axis(held_out.is_right, scores.argmax(axis=1)[:, None], axis=1).mean()), 4)

    best = minimize(cross_entropy, [np.log(0.05), 0.5], bounds=[np.log(TEMPERATURES), PRIOR_WEIGHTS]).x
    temperature, prior_weight = round(float(np.exp(best[0])), 4), round(PRIOR_SHARE * float(best[1]), 3)
    about = replace(
        space.about,
        temperature=temperature,
        prior_weight=prior_weight,
        held_out_uses=len(uses),
        accuracy=accuracy(probabilities(cosines, frequencies, temperature, prior_weight)),
        baseline=accuracy(np.where(held_out.candidates < 0, -1, frequencies)),
    )
    return SenseSpace.of(about, space.arrays)
