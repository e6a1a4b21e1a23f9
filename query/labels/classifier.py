"""Logistic regression on a word's embeddings, which corrects what is believed before any use is labelled."""

from typing import NamedTuple

import numpy as np

FOLDS = 10
MOST_STEPS, TOLERANCE = 100, 1e-4


class Examples(NamedTuple):
    """Each row's `features`, and the logit of each label that it starts with. `answers` are columns of `starts`."""

    features: np.ndarray
    starts: np.ndarray
    answers: np.ndarray

    def rows(self, chosen: np.ndarray) -> "Examples":
        return Examples(*(column[chosen] for column in self))

    def plus(self, other: "Examples") -> "Examples":
        return Examples(*map(np.concatenate, zip(self, other, strict=True)))


def log_probabilities(logits: np.ndarray) -> np.ndarray:
    shifted = logits - logits.max(axis=1, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(axis=1, keepdims=True))


def fit(examples: Examples, variance: float) -> np.ndarray:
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


def held_out_hits(tested: Examples, others: Examples, variance: float) -> int:
    """How many of `tested` get their own label when their fold is left out. `others` are always learnt from."""
    # Each label is spread over the folds, so that leaving one out leaves the others in their proportions.
    folds = np.argsort(tested.answers, kind="stable").argsort() % FOLDS
    hits = 0
    for fold in range(FOLDS):
        held_out, weights = tested.rows(folds == fold), fit(tested.rows(folds != fold).plus(others), variance)
        hits += int(((held_out.starts + held_out.features @ weights).argmax(axis=1) == held_out.answers).sum())
    return hits
