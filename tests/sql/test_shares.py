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
    found = fetch_rows(database, "FROM sense_shares('d', 'era') WHERE sense = 's0'")
    covered = np.mean([row["ci_low"] <= share <= row["ci_high"] for row in found])
    assert len(found) == WORDS and covered >= 0.92
