"""Clusters and change against people's, over made-up vectors, as scipy and scikit-learn score them."""

import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import adjusted_rand_score

from ctxsim.query import InputError
from ctxsim.query.store.database import fetch_rows, insert_rows
from ctxsim.query.vectors.projection import unit


def test_scores_against_people(database, made_up):
    random = np.random.default_rng(2)
    words = [f"w{n:02}" for n in range(12)]
    found, gold = random.integers(1, 4, (2, len(words), 30))
    found[0], gold[0], gold[1] = 1, 1, 1
    index = made_up(
        {"lemma": word, "grouping": 1 + n % 2, "cluster": found[w, n], "gold": int(gold[w, n]) if n else None}
        | {"embedding": unit(random.normal(size=8) + n % 2 * w / 4)}
        for w, word in enumerate(words)
        for n in range(30)
    )
    graded = dict(zip(words, random.random(len(words)) + np.arange(len(words)) / 8, strict=True))
    insert_rows(database, "ctxsim_change_rows", [("d", word, "", "1", "2", graded[word], None) for word in words])
    indexes = [adjusted_rand_score(ours[1:], theirs[1:]) for ours, theirs in zip(found, gold, strict=True)]
    assert [row["rand_index"] for row in fetch_rows(database, "FROM cluster_agreement('d')")] == pytest.approx(indexes)

    with pytest.raises(InputError, match="ctxsim change --dataset 'd' --by 'grouping' --each-pair"):
        fetch_rows(database, "FROM change_scores('d')")
    changes = index.change(by="grouping", each_pair=True)
    scores = {(row["measure"], row["metric"]): row for row in fetch_rows(database, "FROM change_scores('d')")}
    for name in ("change", "pairwise", "means", "clusters"):
        rho = stats.spearmanr([row[name] for row in changes], [graded[row["lemma"]] for row in changes])[0]
        assert scores[name, "spearman"]["value"] == pytest.approx(rho)
    mean, interval = scores["clusters", "rand_index"], stats.bootstrap([indexes], np.mean, method="percentile", rng=0)
    assert (mean["value"], mean["n"]) == (pytest.approx(np.mean(indexes)), 12)
    assert (mean["ci_low"], mean["ci_high"]) == pytest.approx(interval.confidence_interval, abs=0.03)
    assert fetch_rows(database, "FROM change_scores('d', of_words := ?)", [words[::2]])[0]["n"] == 6
