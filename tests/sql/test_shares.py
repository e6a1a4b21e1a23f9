"""The intervals of shares, by simulation."""

import numpy as np
import pytest
from scipy.stats import binomtest

from ctxsim.query.store.database import fetch_rows

WORDS = 200


def test_independent_uses_get_about_wilsons_interval(database, made_up):
    made_up({"senses": [float(n < 60), float(n >= 60)], "era": "all"} for n in range(200))
    row, wilson = (
        fetch_rows(database, "FROM sense_shares('d', 'era')")[0],
        binomtest(60, 200).proportion_ci(method="wilson"),
    )
    assert [row[key] for key in ("share", "ci_low", "ci_high")] == pytest.approx(
        [0.3, wilson.low, wilson.high], abs=0.002
    )


def test_two_documents_get_no_interval(database, made_up):
    made_up({"senses": [n % 2, 1 - n % 2], "era": "all", "file": n // 10} for n in range(20))
    assert {
        (row["share"], row["ci_low"], row["ci_high"]) for row in fetch_rows(database, "FROM sense_shares('d', 'era')")
    } == {(0.5, None, None)}


@pytest.mark.parametrize(
    ("documents", "uses", "likeness", "share"),
    [(30, 3, 0.001, 0.3), (20, 6, 0.5, 0.5), (5, 15, 0.3, 0.3), (12, 8, 0.8, 0.1), (25, 5, 0.3, 0.03)],
)
def test_they_cover_also_with_few_unequal_documents_and_a_rare_sense(
    database, made_up, documents, uses, likeness, share
):
    random, rows = np.random.default_rng(0), []
    for word, document in np.ndindex(WORDS, documents):
        own_share = random.beta(share * (1 / likeness - 1), (1 - share) * (1 / likeness - 1))
        rows += [
            {"lemma": f"w{word}", "file": document, "era": "all", "senses": [int(has), int(not has)]}
            for has in random.random(random.geometric(1 / uses)) < own_share
        ]
    made_up(rows)
    found = fetch_rows(database, "FROM sense_shares('d', 'era') WHERE sense = 's1'")
    # A word that lacks the first sense has no row for it, and its interval is what the second's leaves.
    assert sum(row["ci_low"] <= 1 - share <= row["ci_high"] for row in found) >= 0.92 * WORDS


def checked_words(random, shares, found, words=100, size=300, checks=30):
    """Each group has its share of the sense s0, and the tagger finds so many of its uses of s0 and of s1."""
    for word, use in np.ndindex(words, size):
        group = random.integers(len(shares))
        true = int(random.random() > shares[group])
        tagged = true if random.random() < found[group][true] else 1 - true
        row = {"lemma": f"w{word}", "era": f"era {group}", "file": use, "senses": [1 - tagged, tagged]}
        yield row | ({"label": f"s{true}"} if use < checks else {})


@pytest.mark.parametrize(
    ("shares", "found", "is_good"),
    [([0.4], [(0.97, 0.97)], True), ([0.7], [(0.2, 0.6)], False), ([0.6, 0.3], [(0.4, 0.9), (0.9, 0.9)], False)],
)
def test_after_30_checks_they_cover_the_true_share_whatever_the_tagger(database, made_up, shares, found, is_good):
    made_up(checked_words(np.random.default_rng(0), shares, found))
    rows = fetch_rows(database, "FROM sense_shares('d', 'era') WHERE sense = 's0'")
    covered = [row["ci_low"] <= shares[int(row["group"][-1])] <= row["ci_high"] for row in rows]
    assert len(rows) == 100 * len(shares) and np.mean(covered) >= 0.9
    assert {row["checked"] for row in rows} == {"30 random checks"}
    if is_good:
        alone = binomtest(12, 30).proportion_ci(method="wilson")
        assert np.mean([row["ci_high"] - row["ci_low"] for row in rows]) < 0.75 * (alone.high - alone.low)
    else:
        early = [row for row in rows if row["group"] == "era 0"]
        errors = [abs(np.mean([row[key] for row in early]) - shares[0]) for key in ("share", "listed_share")]
        assert errors[0] < errors[1] / 2


def test_checks_keep_the_taggers_own_bias_from_passing_for_a_change(made_up):
    def found(shares, tagger, checks):
        rows = made_up(checked_words(np.random.default_rng(0), shares, tagger, 60, 200, checks)).change("d", by="era")
        return np.mean([row["senses_p"] < 0.05 for row in rows])

    biased, good = [(0.55, 0.95), (0.95, 0.95)], [(0.95, 0.95)] * 2
    assert found([0.6, 0.6], biased, checks=0) > 0.8
    assert found([0.6, 0.6], biased, checks=30) <= 0.075
    assert found([0.8, 0.3], good, checks=30) > 0.8


def test_a_rates_interval_covers_where_the_word_comes_in_bursts(database, made_up):
    random, rows, sizes = np.random.default_rng(0), [], np.random.default_rng(1).integers(500, 4000, 30).tolist()
    for word, document in np.ndindex(WORDS, len(sizes)):
        count = random.poisson(sizes[document] * 0.001 * random.gamma(1))
        rows += [{"lemma": f"w{word}", "file": document, "senses": [p, 0.4]} for p in random.random(count)]
    made_up(rows)
    size = "(?::INTEGER[])[extra['file']::INTEGER + 1]"
    documents = f"SELECT 'd', metadata_id, metadata_id, extra, {size}, metadata_id FROM ctxsim_metadata"
    database.execute(f"INSERT INTO ctxsim_document_rows {documents}", [sizes])
    found = fetch_rows(database, "FROM sense_shares('d', NULL) WHERE sense = 's0'")
    assert sum(row["per_million_low"] <= 600 <= row["per_million_high"] for row in found) >= 0.92 * WORDS
    assert np.median([row["per_million_high"] / row["per_million_low"] for row in found]) < 3.5
