"""How much a word changed, over made-up vectors, against numpy and scipy."""

import numpy as np
import pytest
from scipy import stats
from scipy.spatial import distance

from ctxsim.query.vectors.projection import unit
from tests.made_up import in_senses, picked

WIDTH = 8


def random_uses(random, documents, shifts):
    """The uses, and their embeddings, senses and clusters. `shifts` is added to the embeddings."""
    count = len(documents)
    embeddings = unit(random.normal(size=(count, WIDTH)) + 1 + shifts)
    clusters, senses = random.integers(1, 4, count), random.dirichlet([1, 1, 1], count)
    uses = [
        {"embedding": embedding, "cluster": cluster, "senses": shares.tolist(), "file": file}
        for embedding, cluster, shares, file in zip(embeddings, clusters, senses, documents, strict=True)
    ]
    return uses, embeddings, np.eye(3)[senses.argmax(axis=1)], np.eye(3)[clusters - 1]


@pytest.mark.parametrize("by", ["era", "year", "genre"])
def test_every_measure_matches_scipy(made_up, by):
    """On two groups, on the sides of a series, and on the two of several groups that the row names."""
    random = np.random.default_rng(0)
    documents = random.permutation(np.r_[np.arange(30), random.integers(30, size=570)])
    is_late = documents >= 12
    uses, embeddings, senses, clusters = random_uses(random, documents, 3 * is_late[:, None] * np.eye(WIDTH)[0])
    cells = {
        "era": np.where(is_late, "late", "early"),
        "year": 1900 + documents,
        "genre": np.array([*"abcde"])[documents // 6],
    }[by]
    [row] = made_up(use | {by: cell} for use, cell in zip(uses, cells, strict=True)).change(by=by)
    sides = [cells == row["group1"], cells == row["group2"]] if by == "genre" else [~is_late, is_late]
    assert [is_late[side].mean() for side in sides] == [0, 1]
    assert picked(row, "n1 n2 found1 found2") == 2 * [side.sum() for side in sides]
    assert picked(row, "documents1 documents2") == [len(set(documents[side])) for side in sides]
    first, second = (embeddings[side] for side in sides)
    expected = {
        "pairwise": distance.cdist(first, second, "cosine").mean(),
        "means": distance.cosine(first.mean(axis=0), second.mean(axis=0)),
        "senses": distance.jensenshannon(*(senses[side].sum(axis=0) for side in sides), base=2),
        "clusters": distance.jensenshannon(*(clusters[side].sum(axis=0) for side in sides), base=2),
    }
    assert {name: row[name] for name in expected} == pytest.approx(expected, abs=1e-5)
    # With so many uses there is little to shrink.
    alike = sum(
        (embeddings[side] @ embeddings[side].T)[documents[side, None] != documents[side]].mean() for side in sides
    )
    across = (first @ second.T).mean()
    assert row["change"] == pytest.approx(np.sqrt((1 - across) * np.sqrt(alike - 2 * across)), rel=0.03)


@pytest.mark.parametrize("within", [["genre"], ["year"], ["genre", "region", "year"]], ids="+".join)
def test_the_difference_with_columns_held_fixed_is_that_of_least_squares(made_up, within):
    """With three years, any trend is as free as a level for each."""
    random = np.random.default_rng(1)
    documents = np.r_[np.arange(60), random.integers(60, size=200)]
    is_second = documents % 2
    held = {
        name: random.binomial(2, 0.3 + 0.3 * (np.arange(60) % 2))[documents] for name in ("genre", "region", "year")
    }
    shifts = np.column_stack([is_second, *held.values()]) @ np.eye(4, WIDTH)
    uses, embeddings, senses, _ = random_uses(random, documents, shifts)
    index = made_up(
        use | {"party": "ab"[party], "genre": "xyz"[genre], "region": "nsw"[region], "year": (1800, 1810, 1900)[year]}
        for use, party, genre, region, year in zip(uses, is_second, *held.values(), strict=True)
    )
    [row] = index.change(by="party", within=within)
    design = np.column_stack([is_second, *(np.eye(3)[held[name]] for name in within)])

    def adjusted_means(vectors):
        effect = np.linalg.lstsq(design, vectors)[0][0]
        return [vectors.mean(axis=0) + (side - is_second.mean()) * effect for side in (0, 1)]

    assert row["means"] == pytest.approx(distance.cosine(*adjusted_means(embeddings)), abs=1e-5)
    assert row["senses"] == pytest.approx(distance.jensenshannon(*adjusted_means(senses), base=2), abs=1e-5)
    assert row["means"] != pytest.approx(index.change(by="party", within="none")[0]["means"], abs=1e-3)
    assert (row["within_column"], row["n1"] + row["n2"]) == (", ".join(within), 260)


def test_documents_that_differ_are_not_taken_for_change(made_up):
    random = np.random.default_rng(1)
    index = made_up(
        {"lemma": f"w{word}", "file": file, "era": file % 2, "embedding": unit(topic + random.normal(size=WIDTH))}
        for word in range(100)
        for file, topic in enumerate(random.normal(size=(12, WIDTH)))
        for _ in range(5)
    )
    rows = index.change(by="era")
    by_use = index.change(by="era", documents="text")
    assert 1 <= sum(row["p"] < 0.05 for row in rows) <= 10 < 50 < sum(row["p"] < 0.05 for row in by_use)
    expected = stats.false_discovery_control([row["p"] for row in by_use])
    assert [row["p_adjusted"] for row in by_use] == pytest.approx(expected)


def test_a_small_sure_change_comes_before_a_large_one_that_may_be_chance(made_up):
    senses = np.eye(WIDTH)
    sure = [
        {"lemma": "sure", "era": era, "embedding": senses[int(era == "b" and n < 20)]}
        for era in "ab"
        for n in range(99)
    ]
    rare = [{"lemma": "rare", "era": "ab"[n // 6], "embedding": senses[int(4 < n < 10)]} for n in range(12)]
    index = made_up(sure + rare)
    first, second = index.change(by="era")
    assert (first["lemma"], first["change"] < second["change"]) == ("sure", True)
    assert first["p_adjusted"] < 0.05 < second["p_adjusted"]


def test_many_senses_alone_are_no_change_and_small_groups_get_a_reason(made_up):
    senses = np.eye(WIDTH)
    uses = [{"lemma": "many", "era": era, "embedding": embedding} for era in "ab" for embedding in [*senses] * 5]
    uses += [
        {"lemma": "gains", "era": era, "embedding": senses[int(era == "b" and n < 8)]}
        for era in "ab"
        for n in range(20)
    ]
    uses += [{"lemma": "rare", "era": era, "embedding": senses[0]} for era in "aaaaabb"]
    uses += [{"lemma": "books", "era": era, "file": era, "embedding": senses[n % 2]} for era in "ab" for n in range(6)]
    index = made_up([*uses, {"lemma": "once", "era": "b", "embedding": senses[0]}])
    rows = {row["lemma"]: row for row in index.change(by="era")}
    assert list(rows)[0] == "gains"
    assert rows["many"]["pairwise"] > rows["gains"]["pairwise"]
    assert rows["many"]["change"] < rows["gains"]["change"]
    assert (rows["many"]["p"] > 0.99, rows["many"]["ci_low"], rows["many"]["senses"]) == (True, 0, None)
    shown = {lemma: [rows[lemma][key] for key in ("change", "p", "p_adjusted", "n1", "n2", "reason")] for lemma in rows}
    assert shown["rare"] == [None, None, None, 5, 2, "fewer than 5 uses in b"]
    assert shown["once"] == [None, None, None, 0, 1, "fewer than 5 uses in both groups"]
    assert shown["books"][1:] == [None, None, 6, 6, "too few documents for a p-value"]
    assert rows["books"]["change"] < rows["gains"]["change"]


def test_with_few_uses_change_still_orders_the_words(made_up):
    rows = [
        {"lemma": f"w{moved}", "era": era, "sense": era == "b" and n < moved}
        for moved in range(0, 9, 2)
        for era in "ab"
        for n in range(10)
    ]
    changes = [row["change"] for row in sorted(made_up(in_senses(rows)).change(by="era"), key=lambda row: row["lemma"])]
    assert changes == sorted(set(changes)) and changes[0] > 0


@pytest.mark.parametrize(("lang", "has_senses"), [("en", True), ("fi", True), ("de", False)])
def test_senses_from_wiktionary_alone_are_not_compared(made_up, lang, has_senses):
    uses, *_ = random_uses(np.random.default_rng(0), np.arange(40), 0)
    index = made_up((use | {"era": use["file"] % 2} for use in uses), lang)
    [row] = index.change(by="era")
    assert [cell is not None for cell in picked(row, "senses senses_p senses_p_adjusted sense_model")] == [
        has_senses
    ] * 4
    assert (row["senses_reason"] is None) if has_senses else "Wiktionary" in row["senses_reason"]
    assert None not in picked(row, "change p clusters_p")
