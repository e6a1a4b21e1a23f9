"""Items that share words, and halves for thresholds. benchmarks/null_pairs.py has the longer simulation."""

import numpy as np
import pytest
from scipy import stats

from ctxsim.query.store.database import fetch_rows, insert_rows

SIDES = "WITH a AS (SELECT *, a AS sim FROM drawn), b AS (SELECT *, b AS sim FROM drawn)"


def simulated(seed, sizes):
    """Two equally good systems, each with its own skill and its own bias for each word."""
    random, words = np.random.default_rng(seed), np.arange(len(sizes)).repeat(sizes)
    gold = random.integers(0, 2, len(words)).astype(float)
    skills, biases = random.normal(0, 0.6, (2, 2, len(sizes)))[..., words]
    a, b = (1.5 + skills) * gold + biases + random.normal(size=skills.shape)
    return {"item": np.arange(len(words)) + 1, "slot": np.ones_like(words), "pair": words, "gold": gold, "a": a, "b": b}


def ask(database, drawn, query):
    database.register("drawn", drawn)
    return {row["metric"]: row for row in fetch_rows(database, f"{SIDES} {query}")}


def test_equally_good_systems_differ_one_time_in_twenty_and_intervals_cover(database):
    large = simulated(0, np.ones(200_000, int))
    truth, ps, covered = stats.spearmanr(large["a"], large["gold"])[0], [], []
    for seed in range(100):
        found = ask(database, simulated(seed, [60] * 12), "FROM paired('a', 'b')")
        ps += [found[metric]["p_value"] for metric in ("spearman", "auc", "accuracy")]
        covered.append(found["spearman"]["ci_low"] < 0 < found["spearman"]["ci_high"])
        if seed < 40:
            own = ask(database, simulated(seed, [60] * 12), "FROM bootstrap('a')")["spearman"]
            covered.append(own["ci_low"] < truth < own["ci_high"])
    assert 0.02 <= np.mean(np.array(ps) < 0.05) <= 0.08
    assert min(np.mean(covered[1:80:2]), np.mean(covered[:80:2] + covered[80:])) >= 0.9


def test_the_paired_test_is_a_jackknife_over_word_pairs(database):
    drawn = simulated(1, [30] * 9)

    def gap(rows):
        return np.subtract(*(stats.spearmanr(drawn[side][rows], drawn["gold"][rows])[0] for side in "ab"))

    whole = gap(slice(None))
    expected = stats.ttest_1samp([9 * whole - 8 * gap(drawn["pair"] != word) for word in range(9)], 0)
    error = np.diff(expected.confidence_interval())[0] / 2 / stats.t.ppf(0.975, 8)
    found = ask(database, drawn, "FROM paired('a', 'b')")["spearman"]
    assert found["p_value"] == pytest.approx(2 * stats.t.sf(abs(whole) / error, 8), rel=1e-4)
    assert (found["ci_low"], found["ci_high"]) == pytest.approx(stats.t.interval(0.95, 8, whole, error), abs=1e-4)


def test_the_error_of_accuracy_allows_for_its_thresholds(database):
    drawn = simulated(6, [30] * 12)
    gold = drawn["gold"]
    database.register("drawn", drawn)
    query = f"{SIDES}, own AS (FROM as_one_group('a')) SELECT half FROM group_in_halves('own') ORDER BY item"
    halves = database.sql(query).fetchnumpy()["half"]

    def threshold(sims, rows):
        rising = np.sort(sims[rows])
        return max((rising[1:] + rising[:-1]) / 2, key=lambda cut: np.mean((sims[rows] > cut) == gold[rows]))

    def gains(judging_half):
        cuts = (np.array([threshold(drawn[side], halves == half) for half in (0, 1)]) for side in "ab")
        a, b = ((drawn[side] > cut[judging_half]) == gold for side, cut in zip("ab", cuts, strict=True))
        return a.astype(float) - b

    held_out, in_sample = gains(1 - halves), gains(halves)
    half_gap = (held_out.mean() - in_sample.mean()) / 2
    error = np.hypot(stats.sem(held_out.reshape(12, 30).mean(axis=1)), half_gap)
    found = ask(database, drawn, "FROM paired('a', 'b')")["accuracy"]
    assert abs(half_gap) > 0.003
    expected = stats.t.interval(0.95, 11, held_out.mean(), error)
    assert (found["ci_low"], found["ci_high"]) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("sizes", [[50] * 4, [200, 200, 5, 5, 5, 5]])
def test_too_few_word_pairs_get_no_p_and_no_interval(database, sizes):
    found = ask(database, simulated(0, sizes), "FROM paired('a', 'b')")["spearman"]
    assert (found["difference"] is None, found["ci_low"], found["p_value"]) == (False, None, None)


def test_a_stored_data_set_lends_its_word_pairs(database, fill):
    drawn = simulated(2, [20] * 12)
    fill("d", drawn["a"].reshape(1, -1, 1), drawn["gold"].reshape(-1, 1), drawn["pair"].tolist())
    query = "WITH a AS (FROM measure_of('d', 'm', 0)) FROM bootstrap('a')"
    expected = ask(database, drawn, "FROM bootstrap('a')")
    assert fetch_rows(database, f"{query} WHERE metric = 'auc'") == [pytest.approx(expected["auc"], abs=1e-6)]


@pytest.mark.parametrize("sizes", [[1] * 400, [20] * 20, [80] * 5])
def test_the_order_of_rows_does_not_matter_even_where_labels_alternate(database, sizes):
    drawn = simulated(3, sizes)
    places = [np.cumsum(drawn["gold"] == label) for label in (0, 1)]
    alternating = np.lexsort((drawn["gold"], np.where(drawn["gold"], places[1], places[0])))
    query = "FROM scores_of('a') UNION ALL FROM alpha_of('a')"
    found, expected = (
        ask(database, {name: column[order] for name, column in drawn.items()} | {"item": drawn["item"]}, query)
        for order in (alternating, np.random.default_rng(0).permutation(400))
    )
    best = max(np.mean((drawn["a"] > cut) == drawn["gold"]) for cut in drawn["a"])
    assert best - 0.06 < found["accuracy"]["value"] < best + 0.02
    for metric, row in expected.items():
        assert found[metric]["value"] == pytest.approx(row["value"])
        assert found[metric] == pytest.approx(row, abs=0.015)


def test_no_word_pair_is_in_both_halves(database, fill):
    drawn = simulated(4, [10] * 11)
    fill("d", drawn["a"].reshape(1, -1, 1), drawn["gold"].reshape(-1, 1), drawn["pair"].tolist())
    parts = database.sql("SELECT half FROM ctxsim_item_halves ORDER BY item").fetchnumpy()["half"].reshape(11, 10)
    assert (np.ptp(parts, axis=1).max(), parts[:, 0].sum()) == (0, 6)


def test_scores_by_a_column_cover_where_items_share_words(database, fill):
    """Each value of the column is one simulated data set."""
    sets, large = [simulated(seed, [25] * 10) for seed in range(150)], simulated(0, np.ones(200_000, int))
    sims, gold, words = (np.concatenate([one[name] for one in sets]) for name in ("a", "gold", "pair"))
    numbers = np.arange(len(sims)) // 250
    fill("d", sims.reshape(1, -1, 1), gold.reshape(-1, 1), (10 * numbers + words).tolist())
    insert_rows(
        database, "ctxsim_item_extras", [("d", n + 1, None, {"set": str(one)}) for n, one in enumerate(numbers)]
    )
    rows, rho = fetch_rows(database, "FROM scores_by('d', 'set')"), stats.spearmanr(large["a"], large["gold"])[0]
    database.execute("DELETE FROM ctxsim_item_extras")
    assert 0.9 <= np.mean([row["ci_low"] < 0.75 < row["ci_high"] for row in rows]) < 1
    assert 0.9 <= np.mean([row["spearman_low"] < rho < row["spearman_high"] for row in rows]) < 1


def test_the_interval_of_senses_f1_covers_where_words_differ_in_difficulty(database, made_up):
    random = np.random.default_rng(5)
    made_up({"lemma": f"w{n // 30}"} for n in range(600))
    is_right = random.random((200, 600)) < random.beta(3, 1, (200, 20)).repeat(30, axis=1)
    taggers, uses = np.indices(is_right.shape).reshape(2, -1)
    database.register("drawn", {"tagger": taggers, "use_id": uses + 1, "is_right": is_right.ravel()})
    answers = "SELECT 'd' AS dataset, tagger::VARCHAR AS tagger, use_id, is_right FROM drawn"
    rows = fetch_rows(database, f"WITH answers AS ({answers}) FROM sense_f1('answers')")
    assert 0.9 <= np.mean([row["ci_low"] < 0.75 < row["ci_high"] for row in rows]) < 1
