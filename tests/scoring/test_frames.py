"""Lists, frames and arrays, going in and coming back."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import stats

from ctxsim.indexer import build, evaluate, load
from ctxsim.query import InputError
from tests.support import EXAMPLE, ONE_SLOT, measure, reference_metrics

PAIRS = [row[:2] for row in ONE_SLOT[1:]]
GOLD = [row[2] for row in ONE_SLOT[1:]]
# The same pairs, with each way of giving a target.
COLUMNS = {
    "Sentence A": ["We sat on the bank of the river.", "A dog barked.", PAIRS[2][0], "He drove the car."],
    "context2": ["The bank raised its rates.", *(second for _, second in PAIRS[1:])],
    "word1": ["bank", None, None, None],
    "word2": ["bank", None, None, None],
    "start1": [None, 2, None, 13],
    "end1": [None, 5, None, 16],
    "trial": [4, 3, 2, 1],
}
MAPPED = {"context1": "Sentence A"}


@pytest.fixture
def scorer(runner, models):
    return load(model=models["bert"])


@pytest.fixture
def expected(built, models):
    return pytest.approx(measure(built, "pairs", models["bert"], 3).tolist(), abs=1e-3)


def test_a_frame_comes_back_with_its_rows_and_columns(scorer, expected):
    given = pd.DataFrame(COLUMNS, index=["d", "a", "a", "b"])
    scored = scorer.compare(given, columns=MAPPED)
    pd.testing.assert_frame_equal(scored.drop(columns="sim"), given)
    assert (scored["sim"].tolist(), "sim" in given) == (expected, False)
    scored = scorer.compare(pl.DataFrame(COLUMNS), columns=MAPPED)
    assert (scored.drop("sim").equals(pl.DataFrame(COLUMNS)), scored["sim"].to_list()) == (True, expected)
    assert list(scorer.compare(given[:0]).columns) == [*COLUMNS, "sim"]


def test_lists_and_arrays_give_dicts(scorer, expected):
    as_dicts = [{"sentence1": first, "sentence2": second} for first, second in PAIRS]
    for given in (PAIRS, np.array(PAIRS), iter(PAIRS), as_dicts, pd.Series(PAIRS)):
        assert [row["sim"] for row in scorer.compare(given)] == expected
    assert scorer.compare(PAIRS[0]) == scorer.compare(*PAIRS[0]) == scorer.compare(PAIRS[:1])
    assert scorer.compare([]) == []
    both = "<b>Dogs</b> chase <b>cats</b>."
    assert scorer.compare(both)[0]["sim"] == pytest.approx(scorer.compare(both, both)[0]["sim2"])


def test_gold_is_kept_and_is_never_taken_for_the_predictions(scorer, expected, index, models):
    scored = scorer.compare(pd.DataFrame(ONE_SLOT[1:], columns=ONE_SLOT[0]))
    assert (scored["sim"].tolist(), scored["predicted"].tolist()) == (GOLD, expected)
    index.export("out", model=models["bert"], layer=3, datasets="pairs", with_columns=True)
    pearson = stats.pearsonr(scored["predicted"], GOLD)[0]
    for predictions, gold in [(scored, scored), (scored["predicted"], GOLD), ("out/pairs.csv", np.array(GOLD))]:
        found = {row["metric"]: row["value"] for row in evaluate(predictions, gold)}
        assert found["pearson"] == pytest.approx(pearson, abs=0.02)


def test_arrays_with_two_slots_get_both_subtasks():
    sims, gold = np.random.default_rng(0).normal(size=(30, 2)), pd.read_csv(EXAMPLE, sep="\t")
    expected = reference_metrics(sims, gold[["sim1", "sim2"]].to_numpy())
    for given in (gold, EXAMPLE):
        assert {row["metric"]: row["value"] for row in evaluate(sims, given)} == pytest.approx(expected)
    sims[4, 0] = np.nan
    with pytest.raises(InputError, match=r"row 5 \(position 4\): a prediction is missing"):
        evaluate(sims, gold)


def test_a_frame_is_built_as_its_file_would_be(runner, models, expected):
    options = {"models": models["bert"], "senses": 0}
    index = build(pl.DataFrame(COLUMNS), columns=MAPPED, gold=np.array([*GOLD[:3], np.nan]), **options)
    assert measure(index, "data", models["bert"], 3).tolist() == expected
    kept = index.sql("SELECT gold, extra['trial'] FROM slots JOIN item_columns USING (dataset, item) ORDER BY item")
    assert kept.fetchall() == list(zip([*GOLD[:3], None], "4321", strict=True))
    build(PAIRS, name="listed", **options)
    assert measure(build(), "listed", models["bert"], 3).tolist() == expected


@pytest.mark.parametrize(
    ("pairs", "said"),
    [
        ([PAIRS[0], ("no mark", PAIRS[0][1])], r"row 2 \(position 1\): context1 has a missing mark"),
        ([PAIRS[0], (None, None)], r"row 2 \(position 1\)"),
        ([PAIRS[0], PAIRS[1] * 2], r"row 2 \(position 1\).*give \(context1, context2\)"),
        ([PAIRS[0], ("A <b>\u200b</b> here.", PAIRS[0][1])], r"row 2 \(position 1\).*no token"),
        ([("A <b>\ud800</b>", PAIRS[0][1])], "not valid Unicode"),
        ({"context1": list(PAIRS[0]), "context2": list(PAIRS[1])}, "row 1"),
        (pd.DataFrame({"a": ["The <b>cat</b>."], "b": ["A <b>dog</b>."]}), "--column context1=a"),
        (pd.DataFrame(PAIRS, columns=["context1", "context1"]), "a name of its own"),
        (pl.LazyFrame(COLUMNS), "Collect it"),
        (None, "NoneType"),
        (7, "int"),
    ],
)
def test_a_bad_row_is_named_and_the_scorer_goes_on(scorer, expected, pairs, said):
    with pytest.raises(InputError, match=said):
        scorer.compare(pairs)
    assert [row["sim"] for row in scorer.compare(PAIRS)] == expected


def test_a_wrong_argument_is_an_input_error(scorer, models):
    model = models["bert"]
    calls = [
        lambda: load(model=model, layer=4),
        lambda: load(model=model, layer="2"),
        lambda: load(model=model, layer=1, method="mix4-cosine"),
        lambda: load(model=model, method="space"),
        lambda: load(model=model, method="cosin"),
        lambda: load(model=model, precision="half"),
        lambda: load(model=[model]),
        lambda: load("best", model=model),
        lambda: load("learned"),
        lambda: load("auxbert", lang="hr"),
        lambda: load(lang="English"),
        lambda: scorer.senses("A <b>dog</b>."),
        lambda: scorer.senses("A <b>dog</b>.", top=0),
        lambda: scorer.vectors("A <b>dog</b>.", layer=9),
        lambda: scorer.vectors("A <b>dog</b>.", model="another"),
        lambda: scorer.compare(PAIRS, PAIRS[0][0]),
        lambda: build(7),
        lambda: build([pd.DataFrame(COLUMNS)] * 2),
        lambda: evaluate(None, GOLD),
        lambda: scorer.close() or scorer.compare(PAIRS),
    ]
    for call in calls:
        with pytest.raises(InputError):
            call()
