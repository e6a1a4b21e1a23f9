"""A use's senses draw on its word's other uses."""

import math
import random

import numpy as np
import pytest
from scipy.special import softmax

from ctxsim.indexer import build, senses
from ctxsim.query.vectors import peers
from ctxsim.query.vectors.peers import with_peers
from ctxsim.query.vectors.projection import unit
from tests.labels.conftest import SENTENCES

PRIOR = np.array([0.6, 0.3, 0.1])


def word(answers, seed=0):
    """The embeddings know the sense better than the first probabilities do."""
    chance = np.random.default_rng(seed)
    embeddings = unit(np.eye(3, 30)[answers] + chance.normal(0, 0.08, (len(answers), 30)))
    first = softmax(2 * np.eye(3)[answers] + 1.4 * chance.normal(size=(len(answers), 3)) + np.log(PRIOR), axis=1)
    return embeddings, first, np.tile(PRIOR, (len(answers), 1))


def test_it_equals_a_plain_loop():
    embeddings, first, priors = word(np.arange(12) % 3)
    expected = first
    for _ in range(5):
        revised = []
        for use, own in enumerate(first):
            weights = {other: math.exp((embeddings[use] @ embeddings[other] - 1) / 0.1) for other in range(12)}
            shares = 2 * PRIOR + sum(
                weight * (expected[other] + 0.01) for other, weight in weights.items() if other != use
            )
            revised.append(own * shares / PRIOR / (own * shares / PRIOR).sum())
        expected = revised
    assert with_peers(embeddings, first, priors, np.arange(12)) == pytest.approx(np.array(expected))


@pytest.mark.parametrize("most_peers", [2000, 100])
def test_a_sense_that_the_wordnet_thinks_rare_gets_its_true_share(monkeypatch, most_peers):
    monkeypatch.setattr(peers, "MOST_PEERS", most_peers)
    answers = np.random.default_rng(0).choice(3, 400, p=[0.1, 0.1, 0.8])
    embeddings, first, priors = word(answers)
    revised = with_peers(embeddings, first, priors, np.arange(400))
    assert np.mean(first.argmax(axis=1) == 2) < 0.5
    assert np.mean(revised.argmax(axis=1) == 2) == pytest.approx(np.mean(answers == 2), abs=0.05)


def test_copies_and_uses_with_other_senses_change_nothing():
    embeddings, first, priors = (column[[0, 0, 0, 1]] for column in word(np.array([0, 0])))
    first[:3], priors[:3], first[3], priors[3] = [0.4, 0.6, 0], [0.7, 0.3, 0], [0, 0, 1], [0, 0, 1]
    assert with_peers(embeddings, first, priors, np.array([0, 3])) == pytest.approx(first)


def test_an_index_reads_neither_groups_nor_order_and_a_lone_use_is_tagged_as_a_typed_one(model, runner, monkeypatch):
    monkeypatch.setattr(peers, "MOST_PEERS", 10)
    texts = [text.format(n).replace("bank", "<b>bank</b>") for text in SENTENCES.values() for n in range(10)]

    def tagged(name, rows):
        """The likeliest sense is nearly sure under this model, so it is the second that can show a change."""
        index = build(rows, name=name, models=model)
        return {row["context"]: math.log(row["probability"]) for row in index.senses(name, top=2) if row["rank"] == 2}

    rows = [{"context": text, "word": "bank", "year": 1900 + n} for n, text in enumerate(texts)]
    shuffled = [row | {"year": 1900} for row in random.Random(0).sample(rows, len(rows))]
    together = tagged("all", rows)
    typed = math.log(senses(texts[0], lemma="bank", model=str(model))[1]["probability"])
    assert tagged("shuffled", shuffled) == pytest.approx(together, abs=1e-3)
    assert tagged("one", rows[:1])[texts[0]] == pytest.approx(typed, abs=0.05)
    assert together[texts[0]] < typed - 0.5
