"""The macros on change and clusters, over made-up vectors, against numpy, scipy and scikit-learn."""

import numpy as np
import pytest
from scipy import stats
from scipy.spatial import distance
from sklearn.metrics import adjusted_rand_score

from ctxsim.query.store.database import fetch_rows, insert_rows
from ctxsim.query.vectors.projection import unit

WIDTH = 8


def headline(one, other, documents1, documents2):
    def within(embeddings, documents):
        return (embeddings @ embeddings.T)[documents[:, None] != documents].mean()

    across = (one @ other.T).mean()
    squared = within(one, documents1) + within(other, documents2) - 2 * across
    return np.sqrt((1 - across) * np.sqrt(max(squared, 0)))


def test_every_measure_matches_a_plain_loop(database, store):
    random = np.random.default_rng(0)
    documents = random.permutation(np.r_[np.arange(9), random.integers(9, size=31)])
    is_late = documents >= 4
    embeddings = unit(random.normal(size=(40, WIDTH)) + 1 + 1.5 * is_late[:, None] * np.eye(WIDTH)[0])
    clusters, senses = random.integers(1, 4, 40), random.dirichlet([1, 1, 1], 40)
    store(
        {"embedding": p, "cluster": c, "senses": s.tolist(), "file": d, "era": "late" if late else "early"}
        for p, c, s, d, late in zip(embeddings, clusters, senses, documents, is_late, strict=True)
    )

    def measures(late):
        one, other = embeddings[~late], embeddings[late]
        return {
            "change": headline(one, other, documents[~late], documents[late]),
            "pairwise": distance.cdist(one, other, "cosine").mean(),
            "means": distance.cosine(one.mean(axis=0), other.mean(axis=0)),
            "senses": distance.jensenshannon(senses[~late].sum(axis=0), senses[late].sum(axis=0), base=2),
            "clusters": distance.jensenshannon(
                *(np.bincount(clusters[side], minlength=4) for side in (~late, late)), 2
            ),
        }

    [row] = fetch_rows(database, "FROM word_changes('d', 'era')")
    assert row["change"] > 0
    assert [row[key] for key in ("group1", "n1", "documents1", "documents2")] == ["early", (~is_late).sum(), 4, 5]
    for name, value in measures(is_late).items():
        assert row[name] == pytest.approx(value, abs=1e-5)


def test_documents_that_differ_are_not_taken_for_change(database, store):
    random = np.random.default_rng(1)
    store(
        {"lemma": f"w{word}", "file": file, "era": file % 2, "embedding": unit(topic + random.normal(size=WIDTH))}
        for word in range(100)
        for file, topic in enumerate(random.normal(size=(12, WIDTH)))
        for _ in range(5)
    )
    rows = fetch_rows(database, "FROM word_changes('d', 'era')")
    by_use = fetch_rows(database, "FROM word_changes('d', 'era', documents := 'text')")
    assert 1 <= sum(row["p"] < 0.05 for row in rows) <= 10 < 50 < sum(row["p"] < 0.05 for row in by_use)
    expected = stats.false_discovery_control([row["p"] for row in by_use])
    assert [row["p_adjusted"] for row in by_use] == pytest.approx(expected)


def test_a_small_sure_change_comes_before_a_large_one_that_may_be_chance(database, store):
    senses = np.eye(WIDTH)
    sure = [
        {"lemma": "sure", "era": era, "embedding": senses[int(era == "b" and n < 20)]}
        for era in "ab"
        for n in range(99)
    ]
    rare = [{"lemma": "rare", "era": "ab"[n // 6], "embedding": senses[int(4 < n < 10)]} for n in range(12)]
    store(sure + rare)
    first, second = fetch_rows(database, "FROM word_changes('d', 'era')")
    assert (first["lemma"], first["change"] < second["change"]) == ("sure", True)
    assert first["p_adjusted"] < 0.05 < second["p_adjusted"]


def test_many_senses_alone_are_no_change_and_small_groups_get_a_reason(database, store):
    senses = np.eye(WIDTH)
    uses = [{"lemma": "many", "era": era, "embedding": embedding} for era in "ab" for embedding in [*senses] * 5]
    uses += [
        {"lemma": "gains", "era": era, "embedding": senses[int(era == "b" and n < 8)]}
        for era in "ab"
        for n in range(20)
    ]
    uses += [{"lemma": "rare", "era": era, "embedding": senses[0]} for era in "aaaaabb"]
    uses += [{"lemma": "books", "era": era, "file": era, "embedding": senses[n % 2]} for era in "ab" for n in range(6)]
    store([*uses, {"lemma": "once", "era": "b", "embedding": senses[0]}])
    rows = {row["lemma"]: row for row in fetch_rows(database, "FROM word_changes('d', 'era')")}
    assert list(rows)[0] == "gains"
    assert rows["many"]["pairwise"] > rows["gains"]["pairwise"]
    assert (rows["many"]["change"], rows["many"]["p"] > 0.99, rows["many"]["senses"]) == (0, True, None)
    shown = {lemma: [rows[lemma][key] for key in ("change", "p", "p_adjusted", "n1", "n2", "reason")] for lemma in rows}
    assert shown["rare"] == [None, None, None, 5, 2, "fewer than 5 uses in b"]
    assert shown["once"] == [None, None, None, 0, 1, "fewer than 5 uses in both groups"]
    assert shown["books"] == [0, None, None, 6, 6, "too few documents for a p-value"]


def test_scores_against_people(database, store):
    random = np.random.default_rng(2)
    words = [f"w{n:02}" for n in range(12)]
    own, gold = random.integers(1, 4, (2, len(words), 30))
    own[0], gold[0], gold[1] = 1, 1, 1
    store(
        {"lemma": word, "grouping": 1 + n % 2, "cluster": own[w, n], "gold": int(gold[w, n]) if n else None}
        | {"embedding": unit(random.normal(size=WIDTH) + n % 2 * w / 4)}
        for w, word in enumerate(words)
        for n in range(30)
    )
    graded = dict(zip(words, random.random(len(words)) + np.arange(len(words)) / 8, strict=True))
    insert_rows(database, "ctxsim_change_rows", [("d", word, "", "1", "2", graded[word], None) for word in words])
    indexes = [adjusted_rand_score(one[1:], other[1:]) for one, other in zip(own, gold, strict=True)]
    assert [row["rand_index"] for row in fetch_rows(database, "FROM cluster_agreement('d')")] == pytest.approx(indexes)

    scores = {(row["measure"], row["metric"]): row for row in fetch_rows(database, "FROM change_scores('d')")}
    changes = fetch_rows(database, "FROM word_changes('d', 'grouping')")
    for name in ("change", "pairwise", "means", "clusters"):
        rho = stats.spearmanr([row[name] for row in changes], [graded[row["lemma"]] for row in changes])[0]
        assert scores[name, "spearman"]["value"] == pytest.approx(rho)
    mean, interval = scores["clusters", "rand_index"], stats.bootstrap([indexes], np.mean, method="percentile", rng=0)
    assert (mean["value"], mean["n"]) == (pytest.approx(np.mean(indexes)), 12)
    assert (mean["ci_low"], mean["ci_high"]) == pytest.approx(interval.confidence_interval, abs=0.03)
    assert fetch_rows(database, "FROM change_scores('d', of_words := ?)", [words[::2]])[0]["n"] == 6
