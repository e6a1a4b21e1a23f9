import duckdb
import numpy as np
import pytest

from tests.support import reference_metrics

TRANSFORMS = {"identity": lambda x: x, "log": lambda x: np.log(np.maximum(x, 0.01)), "square": lambda x: x * abs(x)}


def made_up(seed, measures=12, items=60):
    random = np.random.default_rng(seed)
    gold = random.uniform(0, 10, (items, 2))
    return gold / 15 + random.normal(size=(measures, items, 2)) * random.uniform(0.2, 0.5, (measures, 1, 1)), gold


def numpy_vote(dev_sims, dev_gold, sims, r, f):
    """The ratings and the changes."""
    votes = {}
    for metric in ("subtask1", "subtask2"):
        scores = np.array([reference_metrics(one, dev_gold)[metric] for one in dev_sims])
        ranks = np.argsort(np.argsort(-scores)) + 1
        weights = np.exp(-ranks / r) if r else ranks == 1
        votes[metric] = np.average(TRANSFORMS[f](sims), axis=0, weights=weights)
    return votes["subtask2"], np.diff(votes["subtask1"]).ravel()


def fetched(database, call):
    rows = np.array(database.sql(f"SELECT sim, change FROM {call} ORDER BY item, slot").fetchall(), float)
    return rows[:, 0].reshape(-1, 2), rows[1::2, 1]


def folds(database, options=""):
    return np.ravel(database.sql(f"SELECT fold FROM item_folds('d'{options}) ORDER BY item").fetchall())


@pytest.mark.parametrize(("r", "f"), [(0, "identity"), (3, "log"), (30, "square")])
def test_voting_on_a_set_without_gold_equals_numpy(database, fill, r, f):
    (dev_sims, dev_gold), (sims, gold) = made_up(0), made_up(1, items=20)
    assert sims.min() < 0
    fill("dev", dev_sims, dev_gold)
    fill("test", sims, gold * np.nan)
    call = f"vote('dev', 'test', r := {r}, f := '{f}')" if r else "select_best('dev', 'test')"
    for found, expected in zip(fetched(database, call), numpy_vote(dev_sims, dev_gold, sims, r, f), strict=True):
        np.testing.assert_allclose(found, expected, atol=1e-9)


@pytest.mark.parametrize(("r", "f"), [(0, "identity"), (3, "log")])
def test_cross_validation_and_its_sweep_equal_numpy(database, fill, r, f):
    sims, gold = made_up(2)
    fill("d", sims, gold)
    ratings, changes, fold_of = np.empty_like(gold), np.empty(len(gold)), folds(database, ", k := 5, seed := 3")
    for held in (fold_of == fold for fold in range(5)):
        ratings[held], changes[held] = numpy_vote(sims[:, ~held], gold[~held], sims[:, held], r, f)
    call = f"cv_vote('d', r := {r}, f := '{f}'" if r else "cv_select_best('d'"
    for found, expected in zip(fetched(database, f"{call}, k := 5, seed := 3)"), (ratings, changes), strict=True):
        np.testing.assert_allclose(found, expected, atol=1e-9)
    swept = database.execute(
        "SELECT metric, value FROM vote_sweep('d', k := 5, seed := 3) WHERE r = ? AND f = ?", [r, f]
    )
    assert dict(swept.fetchall()) == pytest.approx(reference_metrics(ratings, gold, changes), abs=1e-9)


def test_folds_keep_a_word_pair_together_and_follow_the_seed(database, fill):
    fill("d", *made_up(3), pairs=[n % 20 for n in range(60)])
    fold_of = folds(database)
    assert (fold_of.reshape(3, 20) == fold_of[:20]).all()
    assert np.bincount(fold_of).tolist() == [6] * 10
    assert (folds(database, ", seed := 1") != fold_of).any()


def test_with_shuffled_gold_only_the_in_sample_best_looks_good(database, fill):
    honest, flattered = [], []
    for seed in range(5):
        sims, gold = made_up(seed, measures=40, items=100)
        shuffled = np.random.default_rng(seed).permutation(gold)
        fill(f"d{seed}", sims - gold / 20, shuffled)
        ratings, changes = fetched(database, f"cv_select_best('d{seed}')")
        honest.append(reference_metrics(ratings, shuffled, changes)["subtask1"])
        best = "SELECT max(value) FROM leaderboard WHERE metric = 'subtask1' AND dataset = ?"
        flattered.append(database.execute(best, [f"d{seed}"]).fetchall()[0][0])
    assert abs(np.mean(honest)) < 0.1
    assert np.mean(flattered) > max(0.15, np.mean(honest) + 0.1)


def test_a_constant_measure_never_wins(database, fill):
    sims, gold = made_up(4, measures=2)
    sims[0] = 0.5
    fill("d", sims, gold)
    np.testing.assert_allclose(fetched(database, "vote('d', 'd')")[0], sims[1])


@pytest.mark.parametrize(
    ("call", "said"),
    [
        ("cv_vote('e')", "No data set named 'e'"),
        ("cv_vote('d', f := 'ln')", "No transform"),
        ("cv_vote('d', k := 1)", "two folds"),
    ],
)
def test_a_wrong_argument_is_an_error(database, fill, call, said):
    fill("d", *made_up(5))
    with pytest.raises(duckdb.Error, match=said):
        fetched(database, call)
