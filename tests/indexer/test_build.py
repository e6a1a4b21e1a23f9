import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from ctxsim.indexer import build
from ctxsim.indexer.tables import read_dataset
from ctxsim.query import Index, InputError, ModelError, StorageError
from tests.support import (
    EXAMPLE,
    FIXTURES,
    ONE_SLOT,
    all_scores,
    cosine,
    example_rows,
    measure,
    occurrences,
    write_table,
)
from tests.tiny_models import DEPTH, FAMILIES, WIDTH, PlainLoop, save_model


@pytest.fixture
def pairs(tmp_path):
    return write_table(tmp_path / "pairs.tsv", ONE_SLOT)


@pytest.mark.parametrize("kind", FAMILIES)
def test_stored_vectors_and_cosines_equal_a_plain_loop(runner, models, kind):
    index, plain = build(EXAMPLE, models=models[kind], senses=0), PlainLoop(models[kind])
    expected = np.stack([plain(one.text, *one.span) for one in occurrences(read_dataset(EXAMPLE))])
    for layer in range(DEPTH + 1):
        np.testing.assert_allclose(index.vectors(layer=layer)[0], expected[:, layer], atol=3e-3, rtol=2e-3)
        cosines = list(map(cosine, expected[::2, layer], expected[1::2, layer]))
        assert measure(index, "example_en", models[kind], layer) == pytest.approx(cosines, abs=5e-4)
    stored = sum(file.stat().st_size for file in index.path.glob("models/*/occurrences/*/*"))
    assert stored <= 1.1 * len(expected) * (DEPTH + 1) * WIDTH * 2


def test_the_real_worker_process_gives_the_same_scores(built, models, pairs):
    heard = []
    index = build(pairs, models=models["bert"], progress=lambda *report: heard.append(report))
    found, expected = all_scores(index), all_scores(built)
    own = {key: sim for key, sim in expected.items() if key[:2] == ("pairs", models["bert"])}
    assert own
    assert found == pytest.approx(own, abs=1e-3)
    assert [done for _, done, _ in heard] == sorted(done for _, done, _ in heard)
    assert heard[-1][1] == heard[-1][2] > heard[0][1] == 0


def test_the_same_build_again_loads_no_model(index, runner, models):
    before = all_scores(index)
    build(EXAMPLE, models=[models["bert"], models["gpt2"]])
    build()
    assert (runner.loaded, all_scores(index)) == ([], before)


def test_only_what_is_new_is_encoded(index, runner, models, tmp_path):
    before, rows = all_scores(index), example_rows()
    build(EXAMPLE, models=[models["bert"], models["xlm-roberta"]])
    assert runner.loaded == [models["xlm-roberta"]]
    runner.reset()
    rows[3][2] = "Well. " + rows[3][2]
    build(write_table(tmp_path / "more.tsv", rows[:6]), models=models["bert"])
    assert [target.text[:6] for target in runner.encoded] == ["Well. "] * 2
    assert before.items() <= all_scores(index).items()


def test_a_file_of_three_pairs_scores_as_it_does_among_others(built, runner, models, tmp_path):
    alone = all_scores(build(write_table(tmp_path / "example_en.tsv", example_rows()[:4]), models=models["bert"]))
    among = all_scores(built)
    assert any(method.startswith("std-") for _, _, _, method, _, _ in alone)
    assert alone == pytest.approx({key: among[key] for key in alone}, abs=2e-3)


def test_a_changed_file_keeps_no_stale_score_under_any_model(index, runner, models, tmp_path, caplog):
    before, rows = all_scores(index), example_rows()
    index.add_measure("example_en", np.arange(60), model="mine", method="count")
    build(write_table(tmp_path / "example_en.tsv", [rows[0], rows[2], rows[1]]), models=models["bert"], replace=True)
    after = {key: sim for key, sim in all_scores(index).items() if key[0] == "example_en"}
    assert {key[1] for key in after} == {models["bert"], models["gpt2"]}
    assert after == pytest.approx({key: before[(*key[:4], 3 - key[4], key[5])] for key in after}, abs=1e-6)
    assert "replaces it" in caplog.text
    assert "measures that you added" in caplog.text


def test_changed_gold_changes_the_leaderboard_without_encoding(index, runner, tmp_path):
    query = "SELECT value FROM leaderboard WHERE dataset = 'pairs' AND metric = 'pearson' ORDER BY model, layer, method"
    before = np.array(index.sql(query).fetchall())
    build(write_table(tmp_path / "pairs.tsv", [ONE_SLOT[0], *((one, other, -sim) for one, other, sim in ONE_SLOT[1:])]))
    assert np.array(index.sql(query).fetchall()) == pytest.approx(-before)
    assert runner.loaded == []


def test_changed_weights_under_one_name_are_encoded_again(runner, pairs, tmp_path):
    before = all_scores(build(pairs, models=save_model("bert", tmp_path / "model"), senses=0))
    index = build(pairs, models=save_model("bert", tmp_path / "model", seed=1), senses=0)
    assert all_scores(index).keys() == before.keys()
    assert all_scores(index) != pytest.approx(before, abs=0.01)
    index.remove(model=str(tmp_path / "model"))
    assert not list(index.path.glob("models/*"))


def test_layers_can_be_limited_and_added_later(runner, models, pairs):
    index = build(pairs, models=models["bert"], senses=0, layers=[1, 2])
    assert {key[2] for key in all_scores(index)} == {1, 2}
    with pytest.raises(InputError, match="Layer 3"):
        index.vectors(layer=3)
    build(pairs, models=models["bert"], senses=0, layers=[3])
    assert index.info()[0]["layers"] == "1-3"


def test_a_model_that_fails_costs_the_others_nothing(runner, models, pairs, tmp_path):
    (tmp_path / "broken").mkdir()
    with pytest.raises(ModelError, match="(?s)Cannot load broken.*other models are built"):
        build(pairs, models=[models["bert"], "broken", models["gpt2"]], senses=0)
    assert {key[1] for key in all_scores(Index())} == {models["bert"], models["gpt2"]}


def test_bad_rows_of_all_files_are_reported_before_any_model_loads(runner, models, tmp_path):
    files = [write_table(tmp_path / name, [*ONE_SLOT, ("no mark", "<b>a</b>", 1)]) for name in ("a.tsv", "b.tsv")]
    with pytest.raises(InputError, match=r"(?s)a\.tsv, line 6.*b\.tsv, line 6"):
        build(files, models=models["bert"])
    assert runner.loaded == []
    assert not Path("ctxsim-index").exists()


def test_a_target_with_no_token_names_its_row(runner, models, tmp_path):
    path = write_table(tmp_path / "a.tsv", [*ONE_SLOT, ("a <b>\u200b</b> b", "<b>a</b>", 1)])
    with pytest.raises(InputError, match="line 6: .* no token"):
        build(path, models=models["bert"], senses=0)
    assert all_scores(Index()) == {}


def test_cut_texts_unknown_targets_and_words_without_senses_are_counted(runner, models, tmp_path, caplog):
    path = write_table(tmp_path / "a.tsv", [*ONE_SLOT, ("the " * 300 + "<b>star</b>", "a <b>猫</b>", 1)])
    [row] = build(path, models=models["bert"]).info()
    assert (row["cut_texts"], row["unknown_targets"]) == (1, 1)
    for said in ("1 texts are longer", "unknown tokens only", "1 of 9 words have no senses"):
        assert said in caplog.text


def test_a_data_set_in_which_no_word_has_senses(runner, models, tmp_path):
    index = build(
        write_table(tmp_path / "a.tsv", [ONE_SLOT[0], ("a <b>qzx</b>", "the <b>xqz</b>", 1)]), models=models["bert"]
    )
    assert measure(index, "a", models["bert"], 2, "sense-mean-k3") == pytest.approx(
        measure(index, "a", models["bert"], 2)
    )
    assert index.sql("FROM chosen_senses").fetchall() == []


def test_a_folder_that_holds_other_things_is_left_alone(runner, models, pairs, tmp_path):
    (tmp_path / "thesis").mkdir()
    (tmp_path / "thesis" / "manifest.json").write_text("{}")
    with pytest.raises(StorageError, match="holds other things"):
        build(pairs, index="thesis", models=models["bert"])
    assert [(file.name, file.read_text()) for file in (tmp_path / "thesis").iterdir()] == [("manifest.json", "{}")]


def test_a_build_that_will_not_fit_is_warned_of(runner, models, pairs, monkeypatch, caplog):
    usage = shutil.disk_usage(".")._replace(free=10)
    monkeypatch.setattr(shutil, "disk_usage", lambda path: usage)
    build(pairs, models=models["bert"], senses=0)
    assert "MB free" in caplog.text


def test_hitachi_runs_on_all_six_families(runner, models, tmp_path):
    kinds = {
        "bert-large-uncased": "bert",
        "bert-base-multilingual-cased": "bert",
        "gpt2-medium": "gpt2",
        "xlnet-large-cased": "xlnet",
        "xlm-roberta-large": "xlm-roberta",
    }
    folders = [shutil.copytree(models[kind], tmp_path / name) for name, kind in kinds.items()]
    index = build(EXAMPLE, models=folders, senses=0)
    with pytest.raises(InputError, match="needs transfo-xl/transfo-xl-wt103"):
        index.predict("hitachi")
    index.score(systems="hitachi", allow_missing=True)
    recorded = "SELECT DISTINCT missing_models, protocol FROM system_scores WHERE system = 'hitachi'"
    assert index.sql(recorded).fetchall() == [(["transfo-xl/transfo-xl-wt103"], "cross-validated")]
    index.export("out", system="hitachi")
    assert json.loads(Path("out/provenance.json").read_text())[0]["missing_models"] == ["transfo-xl/transfo-xl-wt103"]

    build(EXAMPLE, models=shutil.copytree(FIXTURES / "transfo-xl", tmp_path / "transfo-xl-wt103"), senses=0)
    assert index.sql(recorded).fetchall() == [([], "cross-validated")]
    voted = index.sql("SELECT sim FROM cv_vote('example_en', f := 'log', methods := ['cosine']) ORDER BY item, slot")
    assert index.predict("hitachi").sims.ravel() == pytest.approx(np.ravel(voted.fetchall()))
