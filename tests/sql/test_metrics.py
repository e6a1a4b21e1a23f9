import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics import roc_auc_score

from tests.support import reference_metrics


def run(database, query, sims, gold, name="given"):
    item, slot = np.indices(gold.shape).reshape(2, -1) + 1
    database.register(name, {"item": item, "slot": slot, "sim": sims.ravel(), "gold": gold.ravel()})
    return {metric: rest for metric, *rest in database.execute(query).fetchall()}


def metrics(database, sims, gold):
    return {name: value for name, (value, _) in run(database, "FROM metrics('given')", sims, gold).items()}


def noisy(seed, items=80, noise=1.0):
    random = np.random.default_rng(seed)
    gold = np.random.default_rng(0).uniform(0, 10, (items, 2)).round(1)
    return gold / 3 + noise * random.normal(size=gold.shape), gold


@given(st.lists(st.tuples(*[st.integers(-3, 3)] * 4), min_size=2, max_size=30))
def test_metrics_equal_scipy_with_ties(database, rows):
    sims, gold = np.array(rows)[:, :2] / 7, np.array(rows)[:, 2:] * 1.1
    assume(np.diff(sims).any() and np.diff(gold).any())
    expected = reference_metrics(sims, gold)
    assume(min(abs(expected["pearson"]), abs(expected["spearman"])) > 1e-9)
    assert metrics(database, sims, gold) == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("constant", [0, 0.1, 1e9 + 0.1])
def test_a_constant_column_is_null(database, constant):
    sims, gold = noisy(1)
    for found in (
        metrics(database, np.full_like(sims, constant), gold),
        metrics(database, sims, np.full_like(gold, constant)),
    ):
        assert found == dict.fromkeys(["subtask1", "subtask2", "pearson", "spearman"])


def test_the_leaderboard_uses_the_rated_rows_only(database, fill):
    sims, gold = noisy(1)
    gold[50:] = np.nan
    fill("d", np.stack([sims, -sims]), gold)
    for layer, sign in enumerate([1, -1]):
        found = database.execute("SELECT metric, value FROM leaderboard WHERE layer = ?", [layer]).fetchall()
        assert dict(found) == pytest.approx(reference_metrics(sign * sims[:50], gold[:50]), abs=1e-9)
    assert database.sql("SELECT DISTINCT n FROM leaderboard ORDER BY n").fetchall() == [(50,), (100,)]


def test_auc_and_held_out_accuracy(database, fill):
    random = np.random.default_rng(2)
    gold = random.integers(0, 2, (101, 1)).astype(float)
    sims = (gold + random.normal(size=gold.shape)).round(1)
    fill("wic", sims[None], gold)
    parts = database.sql("SELECT half FROM ctxsim_item_halves ORDER BY item").fetchnumpy()["half"]
    assert (parts.sum(), gold[parts == 0].sum()) == (51, pytest.approx(gold.sum() / 2, abs=0.5))
    right = 0
    for own in (parts == 0, parts == 1):
        steps = np.unique(sims[~own])
        candidates = (steps + np.append(steps[1:], steps[-1])) / 2
        threshold = max(candidates, key=lambda cut: ((sims[~own] > cut) == gold[~own]).sum())
        right += ((sims[own] > threshold) == gold[own]).sum()
    found = dict(database.sql("SELECT metric, value FROM leaderboard").fetchall())
    assert (found["auc"], found["accuracy"]) == pytest.approx((roc_auc_score(gold, sims), right / 101), abs=1e-9)
    interval = stats.binomtest(int(right), 101).proportion_ci(method="wilson")
    assert run(database, "FROM scores_of('given', resamples := 5)", sims, gold)["accuracy"][1:3] == pytest.approx(
        interval, abs=1e-4
    )


def test_the_bootstrap_agrees_with_scipy_and_is_fixed_by_its_seed(database):
    sims, gold = noisy(3)
    found = run(database, "FROM bootstrap('given', resamples := 2000)", sims, gold)
    for metric in ("subtask1", "subtask2"):
        expected = stats.bootstrap(
            [np.arange(len(gold))],
            lambda items, metric=metric: reference_metrics(sims[items], gold[items])[metric],
            n_resamples=1000,
            method="percentile",
            rng=np.random.default_rng(0),
        )
        assert found[metric][1:3] == pytest.approx(expected.confidence_interval, abs=0.02)
    same, again, other = (
        run(database, f"FROM bootstrap('given', resamples := 50, seed := {n})", sims, gold)["subtask1"]
        for n in (1, 1, 2)
    )
    assert same == pytest.approx(again)
    assert same != pytest.approx(other)


@pytest.mark.parametrize(("noise", "differs"), [(3.0, True), (1.0, False)])
def test_a_paired_comparison_tells_a_real_difference_from_noise(database, noise, differs):
    (sims, gold), (others, _) = noisy(4), noisy(5, noise=noise)
    run(database, "FROM metrics('other')", others, gold, "other")
    _, _, difference, low, high, p_value = run(database, "FROM paired('given', 'other')", sims, gold)["subtask2"]
    assert difference == pytest.approx(
        reference_metrics(sims, gold)["subtask2"] - reference_metrics(others, gold)["subtask2"]
    )
    assert low < difference < high
    assert (p_value < 0.05, low > 0) == (differs, differs)


def test_layer_averages_count_each_language_once(database, fill):
    values = []
    for seed, name in enumerate("abc"):
        sims, gold = noisy(seed, noise=seed + 1)
        fill(name, sims[None], gold)
        values.append(reference_metrics(sims, gold)["subtask1"])
    database.execute("UPDATE datasets SET lang = 'hr' WHERE dataset = 'c'")
    [(found,)] = database.sql("SELECT value FROM layer_averages WHERE metric = 'subtask1'").fetchall()
    assert found == pytest.approx(((values[0] + values[1]) / 2 + values[2]) / 2)


@pytest.mark.parametrize("slots", [1, 2])
def test_every_resample_equals_scipy_on_its_draws(database, slots):
    """Enough of them for several batches, with ties on both sides."""
    random = np.random.default_rng(6)
    gold = random.integers(0, 2 if slots == 1 else 5, (1500, slots)).astype(float)
    sims = (gold + random.normal(size=gold.shape)).round(1)
    query = "SELECT metric || resample, value FROM resampled_metrics('one', 700, 3)"
    found = run(database, f"WITH one AS (FROM as_one_group('given')) {query}", sims, gold)
    for resample in (1, 334, 667, 700):
        draws = database.execute("SELECT position FROM bootstrap_draws(1500, 700, 3) WHERE resample = ?", [resample])
        items = draws.fetchnumpy()["position"]
        own, theirs = sims[items], gold[items]
        expected = {
            "pearson": stats.pearsonr(own.ravel(), theirs.ravel())[0],
            "spearman": stats.spearmanr(own.ravel(), theirs.ravel())[0],
        }
        expected |= {"auc": roc_auc_score(theirs, own)} if slots == 1 else reference_metrics(own, theirs)
        assert {metric: found[f"{metric}{resample}"][0] for metric in expected} == pytest.approx(expected, abs=1e-9)


def test_accuracy_has_an_interval_and_a_paired_test(database):
    random = np.random.default_rng(7)
    gold = random.integers(0, 2, (400, 1)).astype(float)
    good, poor = (gold + random.normal(scale=scale, size=gold.shape) for scale in (0.5, 2))
    [worse, _] = run(database, "FROM metrics('other')", poor, gold, "other")["accuracy"]
    value, low, high, _ = run(database, "FROM bootstrap('given')", good, gold)["accuracy"]
    assert (low, high) == pytest.approx(stats.binomtest(round(400 * value), 400).proportion_ci(), abs=0.01)
    assert (value, worse) == pytest.approx((stats.norm.cdf(1), stats.norm.cdf(0.25)), abs=0.05)
    a, b, _, low, _, p = run(database, "FROM paired('given', 'other')", good, gold)["accuracy"]
    assert (a, b, low > 0, p < 0.01) == (value, worse, True, True)
