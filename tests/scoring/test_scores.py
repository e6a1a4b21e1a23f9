"""A loaded scorer against the index and a plain transformers loop."""

import gc
import shutil
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from ctxsim.indexer import build, compare, load, neighbours
from ctxsim.indexer.scoring import models as loaded_models
from ctxsim.query import InputError
from ctxsim.query.similarity.systems.recipes import models_of
from ctxsim.query.similarity.systems.registry import load_system
from tests.support import EXAMPLE, ONE_SLOT, cosine, measure, write_table
from tests.tiny_models import PlainLoop, save_model

PAIRS = [row[:2] for row in ONE_SLOT[1:]]
BANKS = PAIRS[0]


def assert_equal_within_range(found, stored):
    np.testing.assert_allclose(found, stored, rtol=0, atol=1e-3 * np.ptp(stored))


def example_sims(scorer):
    return scorer.compare(pd.read_csv(EXAMPLE, sep="\t").drop(columns=["sim1", "sim2"]))[["sim1", "sim2"]].to_numpy()


@pytest.mark.parametrize(
    ("kind", "method"),
    [("bert", "cosine"), ("bert", "std-sense-soft-pos-k5"), ("gpt2", "sense-mean-k3"), ("gpt2", "std-cosine")],
)
def test_a_measure_is_the_indexs(built, models, runner, kind, method):
    with load(model=models[kind], layer=2, method=method) as scorer:
        assert_equal_within_range(example_sims(scorer).ravel(), measure(built, "example_en", models[kind], 2, method))
        one_by_one = [scorer.compare(*pair)[0]["sim"] for pair in PAIRS]
    stored = measure(built, "pairs", models[kind], 2, method)
    assert one_by_one == pytest.approx(stored, abs=1e-3 * np.ptp(measure(built, "example_en", models[kind], 2, method)))


def test_best_is_the_indexs_and_encodes_each_gloss_once(runner):
    for name, kind in zip(models_of(load_system("best").recipe("en")), ("bert", "mpnet"), strict=True):
        save_model(kind, Path(name), num_hidden_layers=12)
    index = build(write_table(Path("pairs.tsv"), ONE_SLOT), systems="best", layers=range(7, 13))
    runner.reset()
    with load("best") as scorer:
        assert_equal_within_range([row["sim"] for row in scorer.compare(PAIRS)], index.predict("best").sims.ravel())
        assert len(runner.loaded) == 2
        runner.reset()
        scorer.compare(PAIRS[::-1])
    assert {target.text for target in runner.encoded} == {
        use[0] for use in index.sql("SELECT text FROM uses").fetchall()
    }
    [row] = compare(*BANKS)
    assert row["sim"] == pytest.approx(index.predict("best").sims[0, 0], abs=0.01)
    assert [Path(name).name for name in runner.loaded] == ["bert-base-uncased"]  # One word needs no second model.


def test_a_vote_without_gold_is_refused(runner, models, caplog):
    Path("vote.toml").write_text(f"[default]\nkind = 'vote'\nmodels = {[models['bert']]}\n")
    index = build(write_table(Path("pairs.tsv"), [row[:2] for row in ONE_SLOT]), systems="vote.toml", senses=0)
    assert "vote needs gold" in caplog.text
    assert not index.sql("FROM system_predictions").fetchall()
    with pytest.raises(InputError, match="vote needs gold.*--dev"):
        index.predict("vote")
    with pytest.raises(InputError, match="hitachi ranks its layers by gold"):
        load("hitachi")


def test_vectors_are_a_plain_loops(runner, models):
    plain, scorer = PlainLoop(models["mpnet"]), load(model=models["mpnet"], layer=1)
    texts = ["A <b>dog</b> barked.", "The old <b>cat</b> slept.", "A <b>dog</b> barked."]
    dog, cat = plain("A dog barked.", 2, 5), plain("The old cat slept.", 8, 11)
    np.testing.assert_allclose(scorer.vectors(texts), [dog[1], cat[1], dog[1]], atol=5e-3)
    np.testing.assert_allclose(scorer.vectors(texts[1], layer=3), [cat[3]], atol=5e-3)
    assert scorer.compare(*texts[:2])[0]["sim"] == pytest.approx(cosine(dog[1], cat[1]), abs=1e-3)
    assert scorer.vectors([]).shape == (0, 32)


@pytest.mark.slow
def test_memory_is_flat_over_ten_thousand_calls(runner, monkeypatch):
    scorer = load(model=save_model("bert", Path("model"), num_hidden_layers=1), layer=0)

    def objects_after(calls):
        for n in calls:
            scorer.compare(f"{n} <b>dogs</b>", f"a <b>cat</b> {n}")
            runner.reset()
        gc.collect()
        return sys.getallocatedblocks()

    warm = objects_after(range(500))
    assert objects_after(range(500, 10_000)) - warm < 2000


def test_the_cache_of_glosses_has_a_bound_and_changes_no_score(runner, models, monkeypatch):
    options = {"model": models["bert"], "method": "std-sense-mean-k3"}
    expected = example_sims(load(**options))
    monkeypatch.setattr(loaded_models, "CACHE_BYTES", 20_000)
    scorer = load(**options)
    example_sims(scorer)
    runner.reset()
    np.testing.assert_allclose(example_sims(scorer), expected, atol=1e-3)
    assert any(target.may_be_trimmed for target in runner.encoded)  # Some definitions had been let go.


def test_compare_keeps_its_model_until_the_folder_changes(runner, models):
    shutil.copytree(models["bert"], "mine")
    [first] = compare(*BANKS, model="mine", method="cosine")
    assert compare(*BANKS, model="mine", layer=3, method="cosine") == [first]
    assert len(runner.loaded) == 1
    save_model("bert", Path("mine"), seed=1)
    plain = PlainLoop("mine")
    expected = cosine(
        plain("We sat on the bank of the river.", 14, 18)[3], plain("The bank raised its rates.", 4, 8)[3]
    )
    assert compare(*BANKS, model="mine", method="cosine")[0]["sim"] == pytest.approx(expected, abs=1e-3)
    assert first["sim"] != pytest.approx(expected, abs=1e-3)


def test_compare_takes_a_part_of_speech_and_names_its_method(cli, models):
    options = "--model", models["bert"], "--method", "sense-mean-pos-k3", "--format", "json"
    [row] = cli("compare", "They <b>bank</b> here.", "A <b>bank</b>.", "--pos", "v", "--pos", "n", *options).rows
    assert (".v." in row["sense1"], ".n." in row["sense2"], row["method"]) == (True, True, "sense-mean-pos-k3")


def test_a_typed_text_finds_its_neighbours(cli, index, models):
    text, options = "A new <b>dog</b> barked.", {"model": models["bert"], "layer": 2}
    query = PlainLoop(models["bert"])("A new dog barked.", 6, 9)[2]
    array, _ = index.vectors("pairs", **options)
    expected = sorted((cosine(query, row) for row in array), reverse=True)
    found = neighbours(text, dataset="pairs", top=3, **options)
    assert [row["similarity"] for row in found] == pytest.approx(expected[:3], abs=1e-3)
    banks = cli("neighbours", "pairs", "--text", text, "--lemma", "bank", "--format", "json").rows
    assert sorted(row["context"] for row in banks) == sorted(BANKS)
    assert neighbours(BANKS[0], **options)[0]["similarity"] == pytest.approx(1, abs=1e-3)
    assert {row["lemma"] for row in neighbours(text, lemma="cat", glosses=True, **options)} == {"cat"}
    with pytest.raises(InputError, match="has the lemma 'zebra'"):
        neighbours(text, lemma="zebra", **options)
