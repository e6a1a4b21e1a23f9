"""Logistic regression on a word's embeddings, which corrects what is believed before any use is labelled."""

from typing import NamedTuple

import numpy as np

FOLDS = 10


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
    """The (width, labels) weights, under a normal prior with this `variance`. A label's logit gains features @ them."""
    from scipy.optimize import minimize

    shape = examples.features.shape[1], examples.starts.shape[1]
    features, targets = examples.features * variance**0.5, np.eye(shape[1])[examples.answers]

    def loss_and_gradient(flat: np.ndarray) -> tuple[float, np.ndarray]:
        logs = log_probabilities(examples.starts + features @ flat.reshape(shape))
        return flat @ flat / 2 - (targets * logs).sum(), flat + (features.T @ (np.exp(logs) - targets)).ravel()

    fitted = minimize(loss_and_gradient, np.zeros(shape).ravel(), jac=True, method="L-BFGS-B", tol=1e-7)
    return fitted.x.reshape(shape) * variance**0.5


def held_out_hits(tested: Examples, others: Examples, variance: float) -> int:
    """How many of `tested` get their own label when their fold is left out. `others` are always learnt from."""
    # Each label is spread over the folds, so that leaving one out leaves the others in their proportions.
    folds = np.argsort(tested.answers, kind="stable").argsort() % FOLDS
    hits = 0
    for fold in range(FOLDS):
        held_out, weights = tested.rows(folds == fold), fit(tested.rows(folds != fold).plus(others), variance)
        hits += int(((held_out.starts + held_out.features @ weights).argmax(axis=1) == held_out.answers).sum())
    return hits
