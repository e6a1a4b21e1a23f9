"""The classifier, on made-up vectors."""

import numpy as np
import pytest
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression

from ctxsim.query.senses.labels.classifier import Remoteness, TrainingRows, fit
from ctxsim.query.vectors.projection import unit

WIDTH = 40


def uses(random, answers, noise=1.5):
    senses = np.random.default_rng(0).normal(size=(5, WIDTH))
    return unit(1 + senses[answers] + noise * random.normal(size=(len(answers), WIDTH)))


def examples(features, answers, labels=3):
    return TrainingRows(features, np.zeros((len(answers), labels)), answers)


@pytest.mark.parametrize("count", [6, 40, 2000])
def test_it_is_scikit_learns_logistic_regression(count):
    random, answers = np.random.default_rng(1), np.arange(count) % 3
    features, others = uses(random, answers), uses(random, np.arange(30) % 3)
    reference = LogisticRegression(C=40, fit_intercept=False, tol=1e-10, max_iter=5000).fit(features, answers)
    found = softmax(others @ fit(examples(features, answers), 40), axis=1)
    assert found == pytest.approx(reference.predict_proba(others), abs=0.005)


@pytest.mark.parametrize("noise", [0.5, 1])
def test_a_sense_without_labels_is_remote_and_the_others_are_not(noise):
    answers = np.arange(300) % 3
    embeddings = uses(np.random.default_rng(4), answers, noise)
    remoteness = Remoteness(embeddings, list(range(300)), np.empty((0, WIDTH)))
    remote = remoteness(np.arange(300), embeddings[answers < 2][:20]) > 1
    assert remote[answers == 2].mean() > 0.6 and remote[answers < 2].mean() < 0.04
