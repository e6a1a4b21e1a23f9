"""Comparing two models or systems."""

from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from ctxsim.indexer import build
from ctxsim.query import InputError
from tests.support import ONE_SLOT

WIC = [
    {"context1": f"A <b>{word}</b> rose {n}.", "context2": f"{n * n} <b>{word}s</b> fell.", "label": "TF"[n % 3 == 0]}
    for n, word in enumerate(["star", "bank", "car", "dog"] * 3)
]


def test_each_layer_has_its_scores_its_paired_test_and_holms_correction(built, models):
    rows = built.versus("bert", models["gpt2"], datasets="example_en", metrics="spearman")
    assert [(row["layer_a"], row["layer_b"]) for row in rows] == [(0, 0), (1, 1), (2, 2), (3, 3), (None, None)]
    one, other = (
        built.sql("FROM measure_of('example_en', ?, 2) ORDER BY item, slot", [models[kind]]).fetchnumpy()
        for kind in ("bert", "gpt2")
    )

    def gap(items):
        own = np.ravel([2 * items, 2 * items + 1])
        return (
            stats.spearmanr(one["sim"][own], one["gold"][own])[0]
            - stats.spearmanr(other["sim"][own], one["gold"][own])[0]
        )

    expected = stats.bootstrap(
        [np.arange(30)], gap, n_resamples=1000, method="percentile", rng=np.random.default_rng(0)
    )
    assert rows[2]["difference"] == pytest.approx(gap(np.arange(30)))
    assert (rows[2]["ci_low"], rows[2]["ci_high"]) == pytest.approx(expected.confidence_interval, abs=0.06)
    ps = sorted((row["p"], row["p_adjusted"]) for row in rows[:4])
    holm = np.minimum(1, np.maximum.accumulate([p * (4 - rank) for rank, (p, _) in enumerate(ps)]))
    assert [adjusted for _, adjusted in ps] == pytest.approx(holm)
    voted = built.vote("example_en", models=models["bert"], methods="cosine", metric="spearman", r=0)
    assert rows[4]["value_a"] == pytest.approx(next(row["value"] for row in voted if row["metric"] == "spearman"))


def test_models_of_unequal_depth_meet_at_the_same_share_of_it_and_a_system_meets_every_layer(index, models):
    for layer in (0, 6, 12):
        index.add_measure("pairs", np.arange(len(ONE_SLOT) - 1), model="deep", method="cosine", layer=layer)
    assert [(row["layer_a"], row["layer_b"]) for row in index.versus("deep", "bert")] == [(0, 0), (6, 1), (12, 3)]
    Path("mine.toml").write_text(f"[en]\nterms = [{{ model = '{models['bert']}', layer = 2 }}]")
    index.score(systems="mine.toml")
    rows = index.versus("mine", "bert", datasets="pairs")
    assert [(row["metric"], row["layer_a"], row["layer_b"]) for row in rows] == [
        ("spearman", None, n) for n in range(4)
    ]
    assert (rows[2]["difference"], rows[2]["p"]) == (pytest.approx(0, abs=1e-9), 1)


def test_the_table_for_a_paper_has_the_better_score_in_bold(cli, built):
    arguments = "versus", "bert", "gpt2", "--dataset", "pairs", "--index", built.path, "--format"
    first = next(row for row in cli(*arguments, "json").rows if row["difference"])
    table = cli(*arguments, "latex").out
    assert r"data set & metric & layer & bert & gpt2 & difference & 95\% interval & p & p (Holm)" in table
    assert rf"\textbf{{{max(first['value_a'], first['value_b']):.3f}}}" in table
    assert f"**{max(first['value_a'], first['value_b']):.3f}**" in cli(*arguments, "markdown").out


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [
        ("auxbret", {}, "No model or system named 'auxbret'"),
        ("gpt2", {"methods": "cosin"}, "Did you mean 'cosine'"),
        ("gpt2", {"metrics": "accuracy", "datasets": "pairs"}, "pairs has no accuracy"),
    ],
)
def test_a_wrong_name_is_an_error(built, name, options, cause):
    with pytest.raises(InputError, match=cause):
        built.versus("bert", name, **options)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        ("measure_of('pairs', 'brt', 1)", "No model 'brt' for pairs. Available: "),
        ("measure_of('pairs', $model, 9)", "No layer '9' for .* Available: 0, 1, 2, 3"),
        ("measure_of('pairs', $model, 1, of_method := 'cos')", "No method 'cos'"),
        ("measure_of('pair', $model, 1)", "No data set named 'pair'"),
        ("system_of('pairs', 'auxbret')", "No system 'auxbret' for pairs. Available: none"),
    ],
)
@pytest.mark.parametrize("query", ["FROM {}", "WITH m AS (FROM {}) FROM bootstrap('m')", "SELECT count(*) FROM {}"])
def test_a_mistyped_measure_or_system_is_an_error_in_sql(cli, built, models, call, cause, query):
    with pytest.raises(Exception, match=cause):
        built.sql(query.format(call), {"model": models["bert"]} if "$" in call else None).fetchall()


def test_each_kind_of_data_leads_with_its_own_metric(cli, index, models):
    build(WIC, name="wic", models=models["bert"], senses=0)
    usual = {"example_en": {"subtask1", "subtask2"}, "pairs": {"spearman"}, "wic": {"accuracy"}}
    for name, metrics in usual.items():
        assert {line.split()[3] for line in cli("layers", "--dataset", name).out.splitlines()[1:]} == metrics
        assert {index.layers(name)[0]["metric"], index.vote(name, methods="cosine")[0]["metric"]} <= metrics
    assert {row["metric"] for row in index.versus("bert", "bert", datasets="wic")} == {"accuracy"}


@pytest.mark.parametrize("words", [3, 12])
def test_items_that_share_words_get_a_small_p_or_a_reason(runner, models, words):
    random = np.random.default_rng(0)
    gold = random.normal(size=360)
    marked = [f"<b>{'abcdefghijkl'[n % words]}x</b>" for n in range(360)]
    rows = [{"context1": f"A {word} {n}.", "context2": f"No {word}.", "sim": gold[n]} for n, word in enumerate(marked)]
    index = build(rows, name="shared", models=models["bert"], senses=0)
    index.add_measure("shared", random.normal(gold, 0.3), model="good", method="cosine", layer=0)
    index.add_measure("shared", random.normal(gold, 3), model="poor", method="cosine", layer=0)
    [row] = index.versus("good", "poor")
    if words == 3:
        assert (row["p"], row["ci_low"], "too few word pairs" in row["reason"]) == (None, None, True)
    else:
        assert (row["p_adjusted"] < 1e-5, row["resamples"], row["reason"]) == (True, 12, None)
