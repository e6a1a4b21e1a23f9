"""Logistic regression on a word's embeddings, and how far a use is from all that has a label."""

from typing import NamedTuple

import numpy as np

from ctxsim.query.records.caching import cached_property
from ctxsim.query.vectors.search import highest_cosines

MOST_STEPS, TOLERANCE = 100, 1e-4

# The unit of remoteness: draw USES_DRAWN uses, and take this quantile of the others' distances to the nearest of them.
SHARE_WITHIN, USES_DRAWN = 0.98, 20
DRAWS, MOST_MEASURED = 5, 1000
# Among nearly equal sentences, any other would be remote.
LEAST_DISTANCE = 0.25
# A definition lies further from its uses than they do from each other. So a use's cosine to it is set against that of
# the word's well-defined uses, and may be this much lower.
WELL_DEFINED, DEFINITION_SLACK = 0.75, 0.27


class TrainingRows(NamedTuple):
    """Each row's `features`, and the logit of each label that it starts with. `answers` are columns of `starts`."""

    features: np.ndarray
    starts: np.ndarray
    answers: np.ndarray


def log_probabilities(logits: np.ndarray) -> np.ndarray:
    shifted = logits - logits.max(axis=1, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(axis=1, keepdims=True))


def fit(examples: TrainingRows, variance: float) -> np.ndarray:
    """The (width, labels) weights, under a normal prior with this `variance`. A label's logit gains features @ them.

    By Newton's method. Importing scipy.optimize would take longer than all the rest of labelling a word.
    """
    features, targets = examples.features * variance**0.5, np.eye(examples.starts.shape[1])[examples.answers]

    def loss(weights: np.ndarray) -> float:
        return (weights**2).sum() / 2 - (targets * log_probabilities(examples.starts + features @ weights)).sum()

    weights = np.zeros((features.shape[1], targets.shape[1]))
    for _ in range(MOST_STEPS):
        probabilities = np.exp(log_probabilities(examples.starts + features @ weights))
        gradient = weights + features.T @ (probabilities - targets)
        if np.linalg.norm(gradient) < TOLERANCE:
            break
        step, before = _newton_step(features, probabilities, gradient), loss(weights)
        while loss(weights - step) > before:
            step /= 2
        weights -= step
    return weights * variance**0.5


def _newton_step(features: np.ndarray, probabilities: np.ndarray, gradient: np.ndarray) -> np.ndarray:
    """The gradient over the Hessian, roughly, by conjugate gradients."""
    step, residual, direction = np.zeros_like(gradient), gradient, gradient
    while (size := (residual**2).sum()) > (gradient**2).sum() / 100:
        moved = probabilities * (features @ direction)
        curved = direction + features.T @ (moved - probabilities * moved.sum(axis=1, keepdims=True))
        length = size / (direction * curved).sum()
        step, residual = step + length * direction, residual - length * curved
        direction = residual + (residual**2).sum() / size * direction
    return step


class Remoteness:
    """How far some of a word's uses are from all that has a label. Above 1 is unusually far."""

    def __init__(self, embeddings: np.ndarray, distinct: list[int], definitions: np.ndarray) -> None:
        """`distinct` has a row for each different sentence."""
        self._embeddings, self._distinct, self._definitions = embeddings, distinct, definitions

    @cached_property
    def _unit(self) -> float:
        return _usual_distance(self._embeddings[self._distinct])

    @cached_property
    def _from_definitions(self) -> np.ndarray:
        if not len(self._definitions):
            return np.full(len(self._embeddings), np.inf)
        cosines = highest_cosines(self._embeddings, self._definitions)
        return (np.quantile(cosines, WELL_DEFINED) - cosines) / DEFINITION_SLACK

    def __call__(self, rows: np.ndarray, labelled: np.ndarray) -> np.ndarray:
        """`labelled` are the embeddings of the sentences that have a label."""
        remote = (1 - highest_cosines(self._embeddings[rows], labelled)) / self._unit if len(labelled) else np.inf
        return np.minimum(remote, self._from_definitions[rows])


def _usual_distance(embeddings: np.ndarray) -> float:
    if not (drawn := min(USES_DRAWN, len(embeddings) // 2)):
        return 1.0
    random = np.random.default_rng(0)
    orders = (random.permutation(len(embeddings))[:MOST_MEASURED] for _ in range(DRAWS))
    cosines = np.concatenate(
        [highest_cosines(embeddings[order[drawn:]], embeddings[order[:drawn]]) for order in orders]
    )
    return max(float(np.quantile(1 - cosines, SHARE_WITHIN)), LEAST_DISTANCE)
