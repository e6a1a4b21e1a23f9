"""The field's formats, on small invented files. tests/test_public_data.py reads the published ones."""

import json
from pathlib import Path

import krippendorff
import numpy as np
import pytest

from ctxsim.indexer import build, evaluate
from ctxsim.indexer.tables import dataset_name, read_dataset
from ctxsim.query import InputError
from ctxsim.query.records.uses import Word
from tests.support import measure, occurrences, recipe_file, write_table

USE_HEADER = ("lemma", "pos", "grouping", "identifier", "context", "indexes_target_token")
JUDGED = [("identifier1", "identifier2", "judgment"), ("a", "b", 4), ("b", "a", 1), ("a", "b", 1)]


def word_folder(folder, lemma, pos="nn1", suffix=".csv", judgments=JUDGED):
    form = lemma[:-3] if lemma[-3] in "_-" else lemma
    uses = [
        (lemma, pos, group, name, f"{name} {form} here", f"2:{2 + len(form)}")
        for name, group in zip("abc", "122", strict=True)
    ]
    write_table(Path(folder, f"uses{suffix}"), [USE_HEADER, *uses])
    if judgments:
        write_table(Path(folder, f"judgments{suffix}"), judgments)
    return Path(folder)


@pytest.mark.parametrize(
    ("folder", "lemma", "pos", "lang", "word"),
    [
        ("gift_nn", "gift_nn", "nn1", "en", Word("gift", "n")),
        ("gift_nn", "gift", "NN", "en", Word("gift", "n")),
        ("circle_vb", "circle-vb", "", "en", Word("circle", "v")),
        ("circle", "circle", "vv0", "en", Word("circle", "v")),
        ("vitamin", "vitamin-a", "", "en", Word("vitamin-a")),
        ("bolge_nb", "bolge", "NOUN", "nb", Word("bolge", "n")),
        ("dwug_de/data/Gift", "Gift", "NN", "de", Word("Gift", "n")),
    ],
)
def test_a_words_tag_is_its_part_of_speech_and_no_language(folder, lemma, pos, lang, word):
    for path in (word_folder(folder, lemma, pos), Path(folder, "uses.csv")):
        dataset = read_dataset(path)
        assert (dataset_name(path), dataset.lang, dataset.uses[0].word) == (Path(folder).name, lang, word)


def test_a_table_of_ones_own_that_is_called_uses_keeps_that_name():
    assert dataset_name(write_table(Path("mine/uses.csv"), [("context",), ("a <b>b</b>",)])) == "uses"


def test_the_judgments_are_the_table_beside_the_uses_and_may_be_absent():
    write_table(Path("tip/judgments.bak"), [JUDGED[0], ("a", "c", 3)])
    assert read_dataset(word_folder("tip", "tip_nn", suffix=".tsv")).gold().tolist() == [[2]]
    bare = read_dataset(word_folder("bare", "tip_nn", judgments=None))
    assert (len(bare.uses), bare.items) == (3, [])
    with pytest.raises(InputError, match="no uses.csv"):
        read_dataset(write_table(Path("empty/x.txt"), []).parent)


def test_a_whole_dwug_is_one_data_set_with_its_gold(runner, models):
    word_folder("dwug_en/data/plane_nn", "plane_nn")
    word_folder("dwug_en/data/tip_vb", "tip_vb", judgments=None)
    write_table(Path("dwug_en/clusters/opt/tip_vb.csv"), [("identifier", "cluster"), ("c", 1), ("a", 0), ("b", -1)])
    scores = [
        ("lemma", "grouping", "change_binary", "change_graded"),
        ("tip_vb", "1_2", 1, 0.5),
        ("gone_nn", "1_2", 0, 0),
    ]
    write_table(Path("dwug_en/stats/opt/stats_groupings.csv"), scores)
    index = build("dwug_en", models=models["bert"])

    def rows(query):
        return index.sql(query).fetchall()

    assert rows("SELECT dataset, lang, items FROM datasets") == [("dwug_en", "en", 1)]
    clustered = "uses LEFT JOIN gold_clusters USING (dataset, use_id)"
    assert rows(f"SELECT id, lemma, pos, extra['grouping'], cluster FROM {clustered} ORDER BY use_id") == [
        ("a", "plane", "n", "1", None),
        ("b", "plane", "n", "2", None),
        ("c", "plane", "n", "2", None),
        ("a", "tip", "v", "1", 0),
        ("b", "tip", "v", "2", None),
        ("c", "tip", "v", "2", 1),
    ]
    assert rows("FROM gold_changes") == [("dwug_en", "tip", "v", "1", "2", 0.5, True)]
    assert rows("SELECT gold, extra['median'] FROM slots JOIN item_columns USING (dataset, item)") == [(2, "1")]
    assert {row.get("use_id") for row in index.neighbours("dwug_en", 1)} == {None, 3, 4, 5, 6}


def test_comedi_is_scored_by_ordinal_alpha_everywhere(runner, models):
    words = ["star", "bank", "car", "dog", "light"]
    uses = [
        (f"{w}{n}", f"{w}_nn", f'"The {w} rose ""{n}"" times."', f"4:{4 + len(w)}") for w in words for n in range(9)
    ]
    write_table(Path("comedi/uses.tsv"), [("identifier", "lemma", "context", "indices_target_token"), *uses])
    gold = np.random.default_rng(0).integers(1, 5, 40)
    pairs = [(f"{word}{n}", f"{word}{n + 1}", f"{word}_nn") for word in words for n in range(8)]
    labels = [(*pair, f"{label}.0", "[1, 2]") for pair, label in zip(pairs, gold, strict=True)]
    write_table(
        Path("comedi/labels.tsv"), [("identifier1", "identifier2", "lemma", "median_cleaned", "judgments"), *labels]
    )
    index = build("comedi", systems=recipe_file("mine.toml", models["bert"]))
    assert index.sql("SELECT text FROM uses WHERE use_id = 1").fetchall() == [('The star rose "0" times.',)]

    sims, predicted = measure(index, "comedi", models["bert"], 2), np.empty(40)
    is_first = index.sql("SELECT half FROM ctxsim_item_halves ORDER BY item").fetchnumpy()["half"] == 0
    for own, other in ((is_first, ~is_first), (~is_first, is_first)):
        ranked, levels = np.sort(sims[other]), np.unique(gold[other])
        cuts = [ranked[(gold[other] <= level).sum() - 1 :][:2].mean() for level in levels[:-1]]
        predicted[own] = levels[np.searchsorted(cuts, sims[own])]
    expected = pytest.approx(krippendorff.alpha([predicted, gold], level_of_measurement="ordinal"))

    query = "SELECT value FROM leaderboard WHERE metric = 'alpha' AND layer = 2 AND method = 'cosine'"
    assert index.sql(query).fetchall() == [(expected,)]
    [(value, low, high)] = index.sql(
        "SELECT value, ci_low, ci_high FROM system_scores WHERE metric = 'alpha'"
    ).fetchall()
    assert value == expected
    assert low < value < high
    index.export("out", system="mine")
    assert [row["value"] for row in evaluate("out", "comedi") if row["metric"] == "alpha"] == [expected]


def test_mcl_wic_states_its_languages_and_has_its_gold_beside_it():
    pair = {"lemma": "bank", "pos": "NOUN", "sentence1": "A bank.", "sentence2": "Banks.", "start1": "2", "end1": "6"}
    pairs = [pair | {"id": f"dev.fr-fr.{n}", "start2": "0", "end2": "5"} for n in (0, 1)]
    Path("dev.data").write_text(json.dumps(pairs, indent=4))
    Path("dev.gold").write_text(json.dumps([{"id": "dev.fr-fr.1", "tag": "T"}, {"id": "dev.fr-fr.0", "tag": "F"}]))
    dataset = read_dataset(Path("dev.data"))
    assert (dataset.lang, dataset.gold().tolist(), dataset.uses[1].form) == ("fr", [[0], [1]], "Banks")


def test_tempowic_and_xl_wic():
    tweets = {f"tweet{n}": {"text": "a virus", "text_start": 2, "text_end": 7, "date": f"202{n}-01"} for n in (1, 2)}
    Path("trial.data.jl").write_text(json.dumps({"id": "0-virus", "word": "virus"} | tweets))
    Path("trial.labels.tsv").write_text("0-virus\t1\n")
    dataset = read_dataset(Path("trial.data.jl"))
    assert (dataset.uses[0].form, dataset.gold().tolist()) == ("virus", [[1]])
    assert dataset.items[0].extra == {"tweet1.date": "2021-01", "tweet2.date": "2022-01"}

    row = ("hiša", "N", 2, 7, 0, 4, "V hišah.", "Hiša.", 1)
    for width, gold in ((9, 1), (8, None)):
        [pair] = read_dataset(write_table(Path("valid_sl.txt"), [row[:width]])).pairs()
        assert (pair.left.form, pair.right.form, pair.left.word, pair.gold) == (
            "hišah",
            "Hiša",
            Word("hiša", "n"),
            gold,
        )


def test_am2icos_sides_keep_their_own_languages(runner, models, caplog):
    rows = [("context1", "context2", "label"), ("V  <word>hišah</word> .", "Two  <word>geese</word> .", "F")]
    path = write_table(Path("dev_sl.tsv"), rows)
    assert [(use.form, use.lemma) for use in occurrences(read_dataset(path))] == [("hišah", "hiša"), ("geese", "goose")]
    [info] = build(path, models=models["bert"]).info()
    assert (info["lang"], info["senses"], info["rated"]) == ("sl-en", 0, 1)
    assert "'sl-en' is two" in caplog.text


def test_sense_tagged_xml(runner, models):
    Path("a.data.xml").write_text("""<?xml version="1.0" encoding="UTF-8" ?>
        <corpus lang="en"><text id="d0"><sentence id="d0.s0">
        <wf lemma="r&amp;d" pos="NOUN">R&amp;D</wf>
        <instance id="d0.s0.t0" lemma="belong_to" pos="VERB">belongs to</instance>
        <instance id="d0.s0.t1" lemma="art" pos="NOUN">art</instance>
        </sentence></text></corpus>""")
    Path("a.gold.key.txt").write_text("d0.s0.t1 art%1:06:00:: art%1:09:00::\n")
    index = build("a.data.xml", models=models["bert"])
    assert index.sql("SELECT id, text, form, lemma, pos FROM uses ORDER BY use_id").fetchall() == [
        ("d0.s0.t0", "R&D belongs to art", "belongs to", "belong_to", "v"),
        ("d0.s0.t1", "R&D belongs to art", "art", "art", "n"),
    ]
    keys = index.sql("SELECT use_id, sense_key FROM gold_senses ORDER BY ALL").fetchall()
    assert keys == [(2, "art%1:06:00::"), (2, "art%1:09:00::")]
    Path("a.gold.key.txt").write_text("d9 art%1:06:00::\n")
    with pytest.raises(InputError, match="line 1: this is no instance"):
        build("a.data.xml")
