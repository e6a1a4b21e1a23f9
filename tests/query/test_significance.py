"""The p-values and intervals of change, against permutations. test_simulations.py counts their false alarms."""

from itertools import combinations, permutations

import numpy as np
import pytest
from scipy import stats
from scipy.spatial import distance

from ctxsim.query.change import significance
from ctxsim.query.vectors.projection import unit
from tests.made_up import WIDTH, document

PS = ("p", "senses_p", "clusters_p")
# Each group's number of documents, and their mean number of uses.
BALANCED = ((20, 4), (20, 4))


def corpus(design, words, shift=0.0, is_even=False):
    random = np.random.default_rng(0)
    return [
        use | {"lemma": f"w{word}", "party": party, "file": f"{party}{file}", "text": f"{word} {party} {file} x {n}"}
        for word in range(words)
        for party, (files, size) in zip("ab", design, strict=True)
        for file in range(files)
        for n, use in enumerate(
            document(random, size if is_even else 1 + random.poisson(size - 1), shift * (party == "b"))
        )
    ]


def changes(index, **options):
    return sorted(index.change(by="party", **options), key=lambda row: row["lemma"])


def significant(rows, name="p"):
    ps = [row[name] for row in rows if row[name] is not None]
    assert len(ps) > 0.9 * len(rows)
    return np.mean(np.array(ps) < 0.05)


@pytest.mark.parametrize("is_even", [True, False])
def test_alike_groups_get_the_p_and_the_power_of_a_permutation_test(made_up, is_even):
    """That weighs documents by their uses, and so has the same statistic only where they are of one size."""
    uses, permuted = corpus(BALANCED, 60, 2, is_even), []
    made_up(uses)
    rows, files = changes(made_up), sorted({use["file"] for use in uses})
    is_second = np.tile(np.arange(40) >= 20, (20_000, 1))
    is_second[1:] = np.random.default_rng(0).permuted(is_second[1:], axis=1)
    for row in rows:
        sums = np.zeros((len(files), WIDTH + 1))
        for use in uses:
            if use["lemma"] == row["lemma"]:
                sums[files.index(use["file"])] += [*use["embedding"], 1]

        means = [totals[:, :-1] / totals[:, -1:] for totals in (is_second @ sums, ~is_second @ sums)]
        distances = np.linalg.norm(means[0] - means[1], axis=1)
        permuted.append(np.mean(distances >= distances[0]))
    assert np.median(np.abs(np.array([row["p"] for row in rows]) - permuted)) < (0.01 if is_even else 0.03)
    assert 0.3 < significant(rows) == pytest.approx(np.mean(np.array(permuted) < 0.05), abs=0.051)


def test_a_strong_change_would_be_found_among_ten_thousand_words(made_up):
    made_up(corpus(((30, 5), (30, 5)), 5, shift=20))
    assert max(row["p"] for row in changes(made_up)) < 0.05 / 10_000


@pytest.mark.parametrize(
    ("design", "shift"), [(BALANCED, 0.5), (BALANCED, 6), (((10, 1), (30, 8)), 6), (((4, 20), (4, 20)), 3)], ids=str
)
def test_intervals_cover_the_true_change(made_up, design, shift):
    random = np.random.default_rng(1)
    first, second = (
        np.mean([use["embedding"] for _ in range(3000) for use in document(random, 5, of_side)], axis=0)
        for of_side in (0, shift)
    )
    truth = np.sqrt((1 - first @ second) * np.linalg.norm(first - second))
    made_up(corpus(design, 120, shift))
    rows = [row for row in changes(made_up) if row["p"] is not None]
    assert len(rows) > 110
    assert np.mean([row["ci_low"] <= truth <= row["ci_high"] for row in rows]) >= 0.9
    assert np.median([row["ci_high"] for row in rows]) < truth + 0.35
    assert all(row["ci_low"] <= row["change"] <= row["ci_high"] for row in rows)


def test_copies_and_the_order_of_rows_change_nothing(made_up):
    uses = corpus(((8, 3), (40, 2)), 5, shift=2)
    made_up(uses)
    expected = changes(made_up)
    copies = [use | {"file": f"{use['file']} {n}", "text": f"{use['text'].upper()}!"} for use in uses for n in (1, 2)]
    made_up(np.random.default_rng(0).permutation(uses + copies))
    for row, original in zip(changes(made_up), expected, strict=True):
        assert row == pytest.approx(original | {"found1": 3 * original["n1"], "found2": 3 * original["n2"]}, abs=1e-6)


def test_a_formula_in_every_document_of_one_group_is_no_evidence(made_up):
    formula = {"embedding": np.eye(WIDTH)[-1], "cluster": 4, "senses": [0.0, 0.0, 1.0], "party": "b"}
    uses = corpus(BALANCED, 40)
    repeated = [formula | {"lemma": f"w{word}", "file": f"b{file}"} for word in range(40) for file in range(20)]
    made_up(uses + repeated)
    assert significant(changes(made_up)) > 0.5
    made_up(uses + [use | {"text": "God bless America."} for use in repeated])
    assert significant(changes(made_up)) <= 0.1


@pytest.mark.parametrize("party_shift", [0, 8])
def test_with_the_year_held_only_the_parties_own_difference_counts(made_up, party_shift):
    """The word changes over time, and most of b's documents are late."""
    random = np.random.default_rng(2)
    made_up(
        use | {"lemma": f"w{word}", "party": party, "year": year, "file": f"{party}{year}-{file}"}
        for word in range(40 if party_shift else 250)
        for party, year, files in (("a", 1800, 15), ("b", 1800, 5), ("a", 1900, 5), ("b", 1900, 15), ("a", 1700, 2))
        for file in range(files)
        for use in document(random, 3, 6 * (year == 1900) + party_shift * (party == "b"))
    )
    rows = changes(made_up)
    assert {(row["n1"], row["documents1"], row["within_column"]) for row in rows} == {(66, 22, "year")}
    if party_shift:
        assert significant(rows) > 0.5
    else:
        assert significant(changes(made_up, within="none")) > 0.3
        assert {name: significant(rows, name) for name in PS} == dict.fromkeys(PS, pytest.approx(0.05, abs=0.0301))


@pytest.mark.parametrize("design", [((2, 30), (30, 3)), ((3, 10), (4, 10))])
def test_too_few_documents_get_a_value_and_a_reason(made_up, design):
    made_up(corpus(design, 1, shift=20))
    [row] = changes(made_up)
    assert row["change"] > 0
    assert {row[name] for name in (*PS, "ci_low", "ci_high")} == {None}
    assert row["reason"] == row["senses_reason"] == "too few documents for a p-value"


def test_a_period_with_two_or_three_documents_spoils_no_p(made_up):
    random = np.random.default_rng(3)
    made_up(
        use | {"lemma": f"w{word}", "party": party, "year": year, "file": f"{party}{year}-{file}"}
        for word in range(60)
        for party in "ab"
        for year, files in ((1700, 1), (1800, 1 + (party == "a")), (1900, 6))
        for file in range(files)
        for use in document(random, 1 + word % 2)
    )
    rows = changes(made_up, within="year")
    ps = [row["p"] for row in rows]
    assert [row["p_adjusted"] for row in rows] == pytest.approx(stats.false_discovery_control(ps))


def u_centred(matrix):
    """Székely and Rizzo (2014), definition 2."""
    count, matrix = len(matrix), matrix - np.diag(np.diag(matrix))
    sums = matrix.sum(axis=1)
    centred = matrix - (sums + sums[:, None]) / (count - 2) + sums.sum() / (count - 1) / (count - 2)
    return centred - np.diag(np.diag(centred))


def words_of(count, cell_of):
    """Six words with one use in each of some documents, and their embeddings. The later words change more."""
    random = np.random.default_rng(count)
    is_late = (np.arange(count) >= count // 2)[:, None]
    embeddings = [unit(random.normal(size=(count, WIDTH)) + word / 4 * is_late) for word in range(6)]
    uses = [
        {"lemma": f"w{word}", "embedding": embedding, "party": cell_of(n)}
        for word in range(6)
        for n, embedding in enumerate(embeddings[word])
    ]
    return uses, embeddings


@pytest.mark.parametrize(("count", "second"), [(8, 4), (11, 3), (16, 7)])
def test_the_p_of_few_documents_is_the_share_of_all_their_groupings(made_up, count, second):
    uses, embeddings = words_of(count, lambda n: "ab"[n >= count - second])
    members = np.array([np.isin(np.arange(count), chosen) for chosen in combinations(range(count), second)], float)
    for row, vectors in zip(changes(made_up(uses), min_uses=3), embeddings, strict=True):
        # The energy statistic of squared distances. The last grouping is the true one.
        distances, others = distance.cdist(vectors, vectors, "sqeuclidean"), 1 - members
        across, inside1, inside2 = (
            ((a @ distances) * b).sum(axis=1) for a, b in ((members, others), (members, members), (others, others))
        )
        first = count - second
        energies = 2 * across / (first * second) - inside1 / (second * (second - 1)) - inside2 / (first * (first - 1))
        assert row["p"] == pytest.approx(np.mean(energies >= energies[-1] - 1e-9))


def test_the_p_of_a_search_is_the_share_of_all_the_orders(made_up):
    uses, embeddings = words_of(8, lambda n: 1900 + n)
    orders = np.array(list(permutations(range(8))))
    for row, vectors in zip(changes(made_up(uses), min_uses=2), embeddings, strict=True):
        products, largest = u_centred(vectors @ vectors.T), np.full(len(orders), -np.inf)
        for cut in (3, 4, 5):
            contrasts = unit((orders >= cut) - (8 - cut) / 8)
            largest = np.maximum(largest, (contrasts @ products * contrasts).sum(axis=1))
        assert row["p"] == pytest.approx(np.mean(largest >= largest[0] - 1e-9))


@pytest.mark.parametrize("count", [6, 8])
def test_the_third_moment_is_that_of_all_permutations(count):
    random = np.random.default_rng(0)
    data, design = (u_centred(vectors @ vectors.T) for vectors in random.exponential(size=(2, count, 3)))
    orders = np.array(list(permutations(range(count))))
    statistics = (data[orders[:, :, None], orders[:, None, :]] * design).sum(axis=(1, 2))
    cubes = [value for matrix in (data, design) for value in ((matrix**3).sum(), np.trace(matrix @ matrix @ matrix))]
    assert significance._third_moment(count, *cubes) == pytest.approx(np.mean(statistics**3))
