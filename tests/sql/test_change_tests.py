"""The p-values and intervals of change, by simulation. benchmarks/null_change.py does the same with real uses."""

import numpy as np
import pytest
from scipy import stats

from ctxsim.query.store.database import fetch_rows
from ctxsim.query.vectors.projection import unit

WIDTH = 12
SENSES = 1.5 * np.eye(3, WIDTH) + 0.5
PS = ("p", "senses_p", "clusters_p")
# Each group's number of documents, and their mean number of uses.
BALANCED = ((20, 4), (20, 4))
DESIGNS = [BALANCED, ((20, 1), (20, 8)), ((10, 1), (30, 8)), ((6, 10), (40, 3)), ((4, 20), (4, 20))]


def document(random, size, shift=0.0):
    """It has its own mix of senses and its own topic. `shift` makes the last sense commoner."""
    senses = random.choice(3, size, p=random.dirichlet([3, 2, 1 + shift]))
    embeddings = unit(SENSES[senses] + random.normal(0, 0.25, WIDTH) + random.normal(0, 0.4, (size, WIDTH)))
    shares = 0.7 * np.eye(3)[senses] + 0.3 * random.dirichlet([1, 1, 1], size)
    return [
        {"embedding": embedding, "cluster": sense + 1, "senses": share.tolist()}
        for embedding, sense, share in zip(embeddings, senses, shares, strict=True)
    ]


def corpus(design, words, shift=0.0, seed=0):
    random = np.random.default_rng(seed)
    return [
        use | {"lemma": f"w{word}", "party": party, "file": f"{party}{file}", "text": f"{word} {party} {file} x {n}"}
        for word in range(words)
        for party, (files, size) in zip("ab", design, strict=True)
        for file in range(files)
        for n, use in enumerate(document(random, 1 + random.poisson(size - 1), shift * (party == "b")))
    ]


def changes(database, options=""):
    return sorted(fetch_rows(database, f"FROM word_changes('d', 'party'{options})"), key=lambda row: row["lemma"])


def significant(rows, name="p"):
    ps = [row[name] for row in rows if row[name] is not None]
    assert len(ps) > 0.9 * len(rows)
    return np.mean(np.array(ps) < 0.05)


@pytest.mark.parametrize("design", DESIGNS, ids=str)
def test_an_unchanged_word_is_significant_one_time_in_twenty(database, store, design):
    store(corpus(design, 300))
    rows = changes(database)
    assert {name: significant(rows, name) for name in PS} == dict.fromkeys(PS, pytest.approx(0.05, abs=0.0301))


def test_alike_groups_get_the_p_and_the_power_of_a_permutation_test(database, store):
    uses, permuted = corpus(BALANCED, 60, shift=2), []
    store(uses)
    rows, files = changes(database), sorted({use["file"] for use in uses})
    for row in rows:
        sums = np.zeros((len(files), WIDTH + 1))
        for use in uses:
            if use["lemma"] == row["lemma"]:
                sums[files.index(use["file"])] += [*use["embedding"], 1]

        def distance(one, other, sums=sums):
            means = [total[:-1] / total[-1] for total in (sums[one].sum(axis=0), sums[other].sum(axis=0))]
            return np.linalg.norm(means[0] - means[1])

        sides = np.arange(40).reshape(2, 20)
        permuted.append(stats.permutation_test(sides, distance, n_resamples=499, alternative="greater", rng=0).pvalue)
    assert np.median(np.abs(np.array([row["p"] for row in rows]) - permuted)) < 0.02
    assert 0.3 < significant(rows) == pytest.approx(np.mean(np.array(permuted) < 0.05), abs=0.051)


def test_a_strong_change_would_be_found_among_ten_thousand_words(database, store):
    store(corpus(((30, 5), (30, 5)), 5, shift=20))
    assert max(row["p"] for row in changes(database)) < 0.05 / 10_000


@pytest.mark.parametrize(
    ("design", "shift"), [(BALANCED, 0.5), (BALANCED, 6), (DESIGNS[2], 6), (DESIGNS[4], 3)], ids=str
)
def test_intervals_cover_the_true_change(database, store, design, shift):
    random = np.random.default_rng(1)
    one, other = (
        np.mean([use["embedding"] for _ in range(3000) for use in document(random, 5, own)], axis=0)
        for own in (0, shift)
    )
    truth = np.sqrt((1 - one @ other) * np.linalg.norm(one - other))
    store(corpus(design, 120, shift))
    rows = [row for row in changes(database) if row["p"] is not None]
    assert len(rows) > 110
    assert np.mean([row["ci_low"] <= truth <= row["ci_high"] for row in rows]) >= 0.9
    assert np.median([row["ci_high"] for row in rows]) < truth + 0.35
    assert all(row["ci_low"] <= row["change"] <= row["ci_high"] for row in rows)


def test_copies_and_the_order_of_rows_change_nothing(database, store):
    uses = corpus(((8, 3), (40, 2)), 5, shift=2)
    store(uses)
    expected = changes(database)
    copies = [use | {"file": f"{use['file']} {n}", "text": f"{use['text'].upper()}!"} for use in uses for n in (1, 2)]
    store(np.random.default_rng(0).permutation(uses + copies))
    for row, own in zip(changes(database), expected, strict=True):
        assert row == pytest.approx(own | {"found1": 3 * own["n1"], "found2": 3 * own["n2"]}, abs=1e-6)


def test_a_formula_in_every_document_of_one_group_is_no_evidence(database, store):
    formula = {"embedding": np.eye(WIDTH)[-1], "cluster": 4, "senses": [0.0, 0.0, 1.0], "party": "b"}
    uses = corpus(BALANCED, 40)
    repeated = [formula | {"lemma": f"w{word}", "file": f"b{file}"} for word in range(40) for file in range(20)]
    store(uses + repeated)
    assert significant(changes(database)) > 0.5
    store(uses + [use | {"text": "God bless America."} for use in repeated])
    assert significant(changes(database)) <= 0.1


@pytest.mark.parametrize("party_shift", [0, 8])
def test_within_periods_only_the_parties_own_difference_counts(database, store, party_shift):
    """The word changes over time, and most of b's documents are late."""
    random = np.random.default_rng(2)
    store(
        use | {"lemma": f"w{word}", "party": party, "year": year, "file": f"{party}{year}-{file}"}
        for word in range(40 if party_shift else 250)
        for party, year, files in (("a", 1800, 15), ("b", 1800, 5), ("a", 1900, 5), ("b", 1900, 15), ("a", 1700, 2))
        for file in range(files)
        for use in document(random, 3, 6 * (year == 1900) + party_shift * (party == "b"))
    )
    rows = changes(database, ", within := 'year'")
    assert {(row["n1"], row["documents1"]) for row in rows} == {(60, 20)}
    if party_shift:
        assert significant(rows) > 0.5
    else:
        assert significant(changes(database)) > 0.3
        assert {name: significant(rows, name) for name in PS} == dict.fromkeys(PS, pytest.approx(0.05, abs=0.0301))


@pytest.mark.parametrize("design", [((2, 30), (30, 3)), ((3, 10), (4, 10))])
def test_too_few_documents_get_a_value_and_a_reason(database, store, design):
    store(corpus(design, 1, shift=20))
    [row] = changes(database)
    assert row["change"] > 0
    assert {row[name] for name in (*PS, "ci_low", "ci_high")} == {None}
    assert row["reason"] == row["senses_reason"] == "too few documents for a p-value"


def test_a_period_with_two_or_three_documents_spoils_no_p(database, store):
    random = np.random.default_rng(3)
    store(
        use | {"lemma": f"w{word}", "party": party, "year": year, "file": f"{party}{year}-{file}"}
        for word in range(60)
        for party in "ab"
        for year, files in ((1700, 1), (1800, 1 + (party == "a")), (1900, 6))
        for file in range(files)
        for use in document(random, 1 + word % 2)
    )
    rows = changes(database, ", within := 'year'")
    ps = [row["p"] for row in rows]
    assert [row["p_adjusted"] for row in rows] == pytest.approx(stats.false_discovery_control(ps))
