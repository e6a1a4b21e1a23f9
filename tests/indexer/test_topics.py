"""A tiny sentence encoder reads short texts' topics, beside a tiny model that tags. The texts are model-written."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, softmax

from ctxsim.indexer import build, compare, load
from ctxsim.indexer.wordnet.lexicon import WordNet
from ctxsim.query import InputError
from ctxsim.query.records.datasets import Dataset
from ctxsim.query.records.uses import Use, Uses, Word
from ctxsim.query.vectors.topics import shortness
from tests.indexer.test_spaces import PlainSpace, fitted, unit  # noqa: F401
from tests.support import cosine, write_table
from tests.tiny_models import PlainLoop, save_model

ENCODER = "all-mpnet-base-v2"
RIVER, MONEY = "We sat on the <b>bank</b>.", "My <b>bank</b> lent me a sum."
MIDDLING = "We sat on the <b>bank</b> of the river for an hour."
LONG = "We sat on the <b>bank</b> of the river for an hour, and then we all went home."
PAIRS = [(RIVER, MONEY), (MIDDLING, MONEY), (LONG, MONEY), ("The <b>river</b> rose.", "A <b>river</b> ran dry.")]
HEADER = ("context1", "context2")


@pytest.fixture
def system(fitted, runner):  # noqa: F811
    save_model("mpnet", ENCODER)
    term = f'{{ model = {json.dumps(fitted[0])}, layer = 3, method = "space-senses", weight = 4 }}'
    short = f'{{ model = "{ENCODER}", scale = 0.5, topics = 3, senses = 2, offset = -1.5 }}'
    same_word = f"{{ terms = [{term}], offset = -2, scale_without_topics = 0.3, short = {short} }}"
    Path("mine.toml").write_text(f"[en]\nbounds = [0, 10]\nterms = [{term}]\nsame_word = {same_word}")
    return "mine.toml"


@pytest.fixture
def index(system):
    return build(write_table(Path("pairs.tsv"), [HEADER, *PAIRS]), systems=system)


def read(marked, space):
    """By plain loops: the use's lean, its senses' probabilities and vectors, and its embedding with its senses."""
    loop, synsets = PlainLoop(ENCODER), WordNet("en").reader.synsets("bank")
    glosses = np.array([unit(loop(text := f"bank is {one.definition()}", 0, len(text))[-1]) for one in synsets])
    rest = marked.replace("<b>bank</b> ", "").replace("<b>bank</b>", "")
    cosines = glosses @ unit(loop(rest, 0, len(rest))[-1])
    lean = (softmax(cosines / 0.1) - 1 / len(synsets)) @ glosses
    alone, embedding = space.tag(marked, "bank")
    weight = {RIVER: 1, MONEY: 1, MIDDLING: 0.5, LONG: 0}[marked]
    found = softmax(np.log(list(alone.values())) + 10 * weight * cosines)
    return lean / np.hypot(np.linalg.norm(lean), 0.08), found, found @ glosses, embedding


def test_scores_equal_a_plain_loop_and_fade_with_length(fitted, index):  # noqa: F811
    space, expected = PlainSpace(fitted[0], fitted[1]["file"]), []
    for pair, weight in zip(PAIRS, (1, 0.5, 0), strict=False):
        leans, _, senses, embeddings = zip(*(read(text, space) for text in pair), strict=True)
        usual = 4 * cosine(*embeddings) - 2
        short = 0.5 * usual + 3 * np.dot(*leans) + 2 * cosine(*senses) - 1.5
        assert abs(expit(short) - expit(usual)) > 0.02
        expected.append(10 * expit(weight * short + (1 - weight) * usual))
    # A river has one sense, so its topic has nothing to choose.
    [(river,)] = index.sql("SELECT sim FROM predictions WHERE method = 'space-senses' AND item = 4").fetchall()
    assert index.predict("mine").sims.ravel() == pytest.approx([*expected, 10 * expit(0.3 * (4 * river - 2))], abs=0.05)


def test_a_loaded_scorer_agrees_and_its_senses_follow_the_topic(fitted, system, index):  # noqa: F811
    with load(system) as scorer:
        rows, senses = scorer.compare(PAIRS), scorer.senses(RIVER, top=None)
    assert [row["sim"] for row in rows] == pytest.approx(index.predict("mine").sims.ravel(), abs=0.02)
    found = np.array([row["probability"] for row in senses])
    expected = read(RIVER, PlainSpace(fitted[0], fitted[1]["file"]))[1]
    assert np.log(found / found.sum()) == pytest.approx(np.log(np.sort(expected)[::-1]), abs=0.2)
    assert (rows[0]["sense1"], rows[0]["probability1"]) == (senses[0]["synset"], pytest.approx(found[0], abs=1e-3))
    assert [compare(*pair, system=system)[0]["method"] for pair in PAIRS[1:3]] == [
        "space-senses + topics",
        "space-senses",
    ]


def test_an_index_tags_a_short_use_as_a_typed_one(system):
    index = build([{"context": RIVER}], systems=system)
    with load(system) as scorer:
        typed = [row["probability"] for row in scorer.senses(RIVER, top=None)]
    assert [row["probability"] for row in index.senses(top=None)] == pytest.approx(typed, rel=0.1, abs=0)
    index.remove(model=ENCODER)
    assert [row["probability"] for row in index.senses(top=None)] != pytest.approx(typed, rel=0.1, abs=0)


@pytest.mark.parametrize("texts", [[LONG, LONG.replace("home", "out")], ["<b>bank</b>", "<b>Bank</b>!"]])
def test_the_encoder_is_not_loaded_where_it_has_nothing_to_read(system, runner, texts):
    index = build(write_table(Path("long.tsv"), [HEADER, texts]), systems=system)
    assert compare(*texts, system=system)[0]["sim"] == pytest.approx(index.predict("mine").sims.item(), abs=0.02)
    assert not any(ENCODER in name for name in runner.loaded)


def test_a_corpus_has_no_topics(system, runner):
    Path("corpus.txt").write_text("We sat on the bank. My bank lent me a sum.")
    assert len(build("corpus.txt", words="bank", systems=system).senses()) == 2
    assert ENCODER not in runner.loaded


def test_only_new_texts_are_read_again_and_damage_is_mended(index, runner):
    runner.reset()
    before = build().predict("mine").sims.ravel().tolist()
    assert runner.loaded == []
    build(write_table(Path("pairs.tsv"), [HEADER, *PAIRS, (RIVER, "A <b>bank</b> failed.")]), replace=True)
    assert [target.text for target in runner.encoded] == ["A bank failed.", "A failed."]
    shutil.rmtree(next(index.path.glob("models/*/topics-*/*")))
    assert "topics-" in index.verify()[0]
    assert build().predict("mine").sims.ravel()[:4] == pytest.approx(before, abs=0.01)
    assert index.verify() == []
    index.remove(dataset="pairs")
    assert not list(index.path.glob("models/*/topics-*/*"))


def test_without_the_encoder_short_pairs_get_no_score_unless_that_is_allowed(index):
    assert [row["state"] for row in index.info()] == ["ready", "topics only"]
    index.remove(model=ENCODER)
    assert not index.sql("FROM system_predictions").fetchall()
    assert not list(index.path.glob("models/*/topics-*"))
    with pytest.raises(InputError, match=f"needs {ENCODER} to read the short texts"):
        index.predict("mine")
    assert index.predict("mine", allow_missing=True).missing_models == [ENCODER]


def test_an_export_has_each_targets_sense(system):
    both = ["The <b>bank</b> by the <b>river</b> fell.", "A <b>river</b> of cash left the <b>bank</b>."]
    two_slots = write_table(Path("two.tsv"), [("word1", "word2", *HEADER), ("bank", "river", *both)])
    index = build([write_table(Path("one.tsv"), [HEADER, *PAIRS]), two_slots], systems=system)
    index.export("out", system="mine", with_columns=True)
    one, two = (pd.read_csv(f"out/{name}.csv") for name in ("one", "two"))
    tagged = {row["context"]: (row["synset"], pytest.approx(row["probability"])) for row in index.senses("one")}
    for n in "12":
        assert list(zip(one[f"sense{n}"], one[f"probability{n}"], strict=True)) == [
            tagged[text] for text in one[f"context{n}"]
        ]
    assert [two[f"sense2_context{n}"].item() for n in "12"] == ["river.n.01"] * 2
    assert all("river" not in two[f"sense1_context{n}"].item() for n in "12")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("It is n't a crane , is it ? !", 1),
        ("one two three four five six seven eight nine ten eleven.", 0.5),
        ("起重机吊起了横梁。", 1),
        ("那台巨大的起重机昨天下午在港口的东边慢慢地吊起了一根很重的横梁。", 0),
        ("क्रेन ने कल बंदरगाह में भारी बीम उठाई", 1),
    ],
)
def test_length_is_counted_in_words_in_any_script(text, expected):
    assert shortness(Dataset("en", Uses.of([Use(text, 0, 1, Word("word"))]), [])) == [expected]
