"""The classifier and its accuracy, on made-up vectors."""

import numpy as np
import pytest
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression

from ctxsim.query.senses.labels.classifier import TrainingRows, fit, held_out_hits, remoteness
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


def test_labels_that_mean_nothing_are_not_called_accurate():
    """Fitted to all of them, it would get nearly every one right."""
    random, hits = np.random.default_rng(2), []
    for _ in range(20):
        answers = random.integers(3, size=30)
        hits.append(
            held_out_hits(
                examples(unit(random.normal(size=(30, WIDTH))), answers),
                examples(np.empty((0, WIDTH)), answers[:0]),
                40,
            )
        )
    assert np.mean(hits) / 30 == pytest.approx(1 / 3, abs=0.06)


def test_the_stated_accuracy_is_that_of_other_uses_also_with_a_rare_sense():
    random, gaps = np.random.default_rng(3), []
    for _ in range(30):
        answers, others = (random.choice(3, count, p=[0.65, 0.3, 0.05]) for count in (40, 500))
        labelled = examples(uses(random, answers, noise=2.5), answers)
        true = ((uses(random, others, noise=2.5) @ fit(labelled, 40)).argmax(axis=1) == others).mean()
        gaps.append(held_out_hits(labelled, labelled.rows(np.arange(0)), 40) / 40 - true)
        assert true < 0.97
    assert -0.04 < np.mean(gaps) < 0.02


@pytest.mark.parametrize("noise", [0.5, 1])
def test_a_sense_without_labels_is_remote_and_the_others_are_not(noise):
    answers = np.arange(300) % 3
    embeddings = uses(np.random.default_rng(4), answers, noise)
    remote = remoteness(embeddings, list(range(300)), embeddings[answers < 2][:20], np.empty((0, WIDTH))) > 1
    assert remote[answers == 2].mean() > 0.6 and remote[answers < 2].mean() < 0.04
