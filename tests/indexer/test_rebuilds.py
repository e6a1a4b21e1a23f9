"""A build on an index that is already there: what it remembers, what it notices, and what a failure leaves."""

import shutil
from pathlib import Path

import pytest

from ctxsim.indexer import build
from ctxsim.indexer.wordnet import sources
from ctxsim.query import Index, InputError, ModelError, StorageError
from tests.support import ONE_SLOT, all_scores, files_of, measure, needs_omw, recipe_file, write_table

CROATIAN = [
    ("context1", "context2", "sim"),
    ("Naša <b>kuća</b> je žuta.", "Ta <b>zgrada</b> je srušena.", 7),
    ("Moj <b>pas</b> laje.", "Tvoja <b>mačka</b> spava.", 4),
]
BARE = [row[:2] for row in ONE_SLOT]
MORE = [*ONE_SLOT, ("A new <b>pen</b>.", "Blue <b>ink</b>.", 4)]


def table(name, rows):
    return write_table(Path(name), rows)


def gold_file(*ratings):
    return table("gold.tsv", [("sim",), *zip(ratings)])


def gold_of(index):
    return [gold for (gold,) in index.sql("SELECT gold FROM slots WHERE dataset = 'bare' ORDER BY item").fetchall()]


@pytest.mark.parametrize(
    ("model", "options", "said"),
    [
        ("bert", {"device": "cuda:99", "precision": "float16"}, "finds no cuda:99"),
        ("gpt2", {"precision": "int8"}, "int8 is for BERT"),
        (None, {"device": "cuda:99"}, "finds no cuda:99"),
        ("bert", {"layers": [9]}, "layers 0 to 3"),
        (None, {"models": "broken", "senses": 9}, "Cannot load broken"),
        (None, {"systems": "mine.toml"}, "Cannot load broken"),
    ],
)
def test_a_refused_build_changes_no_file(index, runner, models, model, options, said):
    Path("broken").mkdir()
    recipe_file("mine.toml", "broken")
    before = files_of(index.path)
    with pytest.raises((InputError, ModelError), match=said):
        build(table("pairs.tsv", MORE), **({"models": models[model]} if model else {}) | options)
    assert files_of(index.path) == before


def test_a_build_that_fails_while_it_encodes_is_undone_and_keeps_its_vectors(index, runner, models):
    before = all_scores(index), index.info()
    bad = table("pairs.tsv", [*MORE, ("a <b>\x07</b> b", "<b>a</b>", 1)])
    for kind, precision in (("bert", "auto"), ("bert", "bfloat16"), ("xlm-roberta", "auto")):
        with pytest.raises(InputError, match="line 7: .* no token"):
            build(bad, models=models[kind], precision=precision)
        index.score()
        assert (all_scores(index), index.info()) == before
    runner.reset()
    build(table("pairs.tsv", MORE), models=models["bert"])
    assert runner.loaded == [models["gpt2"]]
    folders = len(list(index.path.glob("models/*")))
    index.remove(model=models["xlm-roberta"])
    assert len(list(index.path.glob("models/*"))) == folders - 1


def test_a_data_set_whose_models_all_fail_stays_as_it_was_beside_one_that_is_built(index, runner, models):
    Path("broken").mkdir()
    for_croatian = "[hr]\nterms = [{ model = 'broken', layer = 2 }]"
    Path("mine.toml").write_text(f"[en]\nterms = [{{ model = '{models['bert']}', layer = 2 }}]\n{for_croatian}")
    with pytest.raises(ModelError, match="other models are built"):
        build([table("new_en.tsv", ONE_SLOT), table("new_hr.tsv", CROATIAN)], systems="mine.toml")
    assert {row["dataset"] for row in index.info()} == {"example_en", "pairs", "new_en"}


def test_a_score_that_fails_changes_no_file(index):
    before = files_of(index.path)
    with pytest.raises(InputError, match="which the index lacks"):
        index.score("mix2-cosine", systems="auxbert")
    assert files_of(index.path) == before


@needs_omw
def test_senses_outlive_the_wordnet_that_they_came_from(runner, models, monkeypatch):
    index = build(table("a.tsv", CROATIAN), lang="hr", models=models["bert"], senses=2)
    before = all_scores(index)
    monkeypatch.setattr(sources, "omw_table", lambda named, code: None)
    build("a.tsv", models=models["bert"])
    for rows, options in ((CROATIAN, {"senses": 4}), ([*CROATIAN, ("<b>voda</b>", "<b>rijeka</b>", 1)], {})):
        with pytest.raises(ModelError, match="fetch omw"):
            build(table("a.tsv", rows), **options)
    assert all_scores(index) == before
    build(table("a.tsv", CROATIAN[:2]), senses=2)
    assert all_scores(index) == pytest.approx({key: sim for key, sim in before.items() if key[4] == 1}, abs=1e-6)


def test_a_given_language_is_kept_until_another_is_given(runner, models):
    index = build(table("a.tsv", CROATIAN), lang="hr", models=models["bert"], senses=0)
    before = all_scores(index)
    assert (build("a.tsv").info()[0]["lang"], all_scores(index)) == ("hr", before)
    assert build("a.tsv", lang="sl").info()[0]["lang"] == "sl"


def test_mending_reads_the_file_as_it_was_read_from_wherever_it_runs(runner, models, tmp_path, monkeypatch):
    Path("a.tsv").write_bytes(table("a.tsv", CROATIAN).read_text().encode("cp852"))
    index = build("a.tsv", encoding="cp852", lang="hr", models=models["bert"], senses=0)
    before = all_scores(index), index.sql("FROM occurrences").fetchall()
    build("a.tsv")
    shutil.rmtree(index.path / "datasets")
    monkeypatch.chdir(table("elsewhere/a.tsv", ONE_SLOT).parent)
    build(index=index.path)
    assert (all_scores(index), index.sql("FROM occurrences").fetchall()) == before

    shutil.rmtree(index.path / "datasets")
    write_table(tmp_path / "a.tsv", ONE_SLOT)
    with pytest.raises(StorageError, match="other texts"):
        build(index=index.path)


def test_a_named_encoding_does_not_outlast_its_file(runner, models):
    text = table("a.tsv", CROATIAN).read_text()
    Path("a.tsv").write_bytes(text.encode("cp852"))
    before = build("a.tsv", encoding="cp852", lang="hr", models=models["bert"], senses=0).sql("FROM uses").fetchall()
    Path("a.tsv").write_text(text)
    assert build("a.tsv").sql("FROM uses").fetchall() == before


@pytest.mark.parametrize("files", [(), "bare.tsv"])
def test_an_edited_gold_file_is_noticed_and_read_again(runner, models, files, caplog):
    index = build(table("bare.tsv", BARE), gold=gold_file(1, 2, 3, 4), models=models["bert"], senses=0)
    gold_file(1, 2, 3, 40)
    assert gold_of(index) == [1, 2, 3, 4]
    assert "gold.tsv has been edited since bare was read" in caplog.text
    assert gold_of(build(files)) == [1, 2, 3, 40]
    Path("gold.tsv").unlink()
    assert gold_of(build(files)) == [1, 2, 3, 40]


def test_gold_that_is_matched_by_order_is_not_kept_for_other_pairs(runner, models, caplog):
    build(table("bare.tsv", BARE), gold=gold_file(1, 2, 3, 4), models=models["bert"], senses=0)
    assert gold_of(build(table("bare.tsv", [BARE[0], *BARE[:0:-1]]))) == [None] * 4
    assert "pass --gold" in caplog.text


def test_a_file_that_has_become_another_data_set_is_no_edit(runner, models, caplog):
    build(table("bare.tsv", BARE), gold=gold_file(1, 2, 3, 4), models=models["bert"], senses=0)
    build("bare.tsv", gold=gold_file(10, 20, 30, 40), name="second rater")
    assert gold_of(build()) == [1, 2, 3, 4]
    assert "edited" not in caplog.text


def test_edited_texts_are_not_taken_by_a_build_that_was_not_given_them(runner, models, caplog):
    before = all_scores(build(table("a.tsv", ONE_SLOT), models=models["bert"], senses=0))
    table("a.tsv", MORE)
    assert all_scores(build()) == before
    assert "a stays as it was built" in caplog.text


@pytest.mark.parametrize("again", [build, lambda: Index().score()])
def test_an_edited_recipe_is_noticed_and_read_again(index, runner, models, again, caplog):
    index.score(systems=recipe_file("mine.toml", models["bert"], 2))
    recipe_file("mine.toml", models["bert"], 1, ", weight = 1")
    assert index.predict("mine", "pairs").sims.ravel() == pytest.approx(measure(index, "pairs", models["bert"], 2))
    assert "mine.toml has been edited since mine was scored" in caplog.text
    again()
    stored = index.sql("SELECT sim FROM system_of('pairs', 'mine') ORDER BY item").fetchnumpy()["sim"]
    assert stored == pytest.approx(measure(index, "pairs", models["bert"], 1))
    Path("mine.toml").write_text("[broken")
    again()
    assert "keeps its earlier recipe" in caplog.text
    with pytest.raises(InputError, match="cannot be used"):
        index.score(systems="mine")


def test_added_measures_outlive_a_change_of_lemmas(index, runner):
    index.add_measure("pairs", [1, 2, 3, 4], model="own", method="count")
    build(table("pairs.tsv", [(*ONE_SLOT[0], "word1"), *((*row, "thing") for row in ONE_SLOT[1:])]))
    assert index.sql("SELECT DISTINCT lemma FROM occurrences WHERE dataset = 'pairs' AND word = 1").fetchall() == [
        ("thing",)
    ]
    assert measure(index, "pairs", "own", 0, "count").tolist() == [1, 2, 3, 4]


def test_a_model_cannot_take_the_name_of_an_added_measure(index, runner, models):
    index.add_measure("pairs", [1, 2, 3, 4], model=models["mpnet"], method="cosine")
    with pytest.raises(InputError, match="You added a measure"):
        build(models=models["mpnet"])
    assert measure(index, "pairs", models["mpnet"], 0).tolist() == [1, 2, 3, 4]


def test_more_senses_drop_no_measure(runner, models):
    earlier = {}
    for k in (2, 5, 10):
        scores = all_scores(build(table("a.tsv", ONE_SLOT), models=models["bert"], senses=k))
        assert {key: scores[key] for key in earlier} == pytest.approx(earlier, abs=1e-6)
        earlier = scores
    fresh = all_scores(build("a.tsv", index="fresh", models=models["bert"], senses=10))
    assert {"std-sense-soft-pos-k5", "std-sense-soft-pos-k10"} <= {key[3] for key in fresh}


def test_data_sets_share_one_inventory_and_keep_their_own_number_of_senses(index, runner, models):
    before = all_scores(index), index.sql("FROM senses").fetchall()
    build(table("deep.tsv", ONE_SLOT), models=models["bert"], senses=8)
    assert len(list(index.path.glob("inventories/*"))) == 1
    assert before[0].items() <= all_scores(index).items()
    assert index.sql("FROM senses WHERE dataset <> 'deep'").fetchall() == before[1]
    assert index.sql("SELECT max(pos_rank) FROM senses WHERE dataset = 'deep' AND rank > 8").fetchall()[0][0] <= 8
    assert index.sql("SELECT max(rank) >= 8 FROM senses WHERE dataset = 'deep' AND lemma = 'bank'").fetchall() == [
        (True,)
    ]
