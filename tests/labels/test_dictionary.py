import numpy as np
import pytest
from scipy.special import softmax

from ctxsim.indexer import build, label
from tests.indexer.test_spaces import PlainSpace, unit
from tests.labels.conftest import SENTENCES, filled, save, truth, write_banks

DEFINITIONS = {"river": "sloping land by water", "money": "a firm that lends"}
EXAMPLES = [{"word": "Bank", "label": name, "example": text.format(5)} for name, text in SENTENCES.items()]


def is_all_right(index):
    return all(row["predicted"] == truth(row) for row in index.concordance(words="bank"))


def test_definitions_alone_equal_a_plain_loop(banks, built_banks, model, cli):
    entries = [{"word": "bank", "label": name, "definition": text} for name, text in DEFINITIONS.items()]
    assert cli("label", "--inventory", save(entries)).status == 0
    plain, senses = PlainSpace(model, built_banks / "space.npz"), []
    for text in (f"bank is {definition}" for definition in DEFINITIONS.values()):
        both = np.concatenate([plain.pooled(text, 0, 4), plain.pooled(text, 8, len(text))]) - plain.arrays["sense_mean"]
        senses.append(unit(both @ plain.arrays["sense_map"] + plain.arrays["category_shifts"].mean(axis=0)))
    rows = banks.concordance(words="bank")
    cosines = np.array([np.array(senses) @ plain.use(f"{row['left']}<b>bank</b>{row['right']}") for row in rows])
    typical = cosines.max(axis=1) > np.quantile(cosines.max(axis=1), 0.75) - 0.1
    first = [
        row["predicted_probability"] if row["predicted"] == "river" else 1 - row["predicted_probability"]
        for row in rows
    ]
    assert np.array(first)[typical] == pytest.approx(softmax(cosines / 0.1, axis=1)[typical, 0], abs=0.01)
    assert np.ptp(np.array(first)[typical]) > 0.03


def test_examples_label_every_use_and_later_labels_need_no_model(banks, runner):
    [score] = label(inventory=EXAMPLES)
    assert is_all_right(banks) and (score["given"], score["accuracy"]) == (0, None)
    runner.loaded.clear()
    label(inventory=EXAMPLES)
    [score] = label(filled(banks.concordance(words="bank", to_label=20)))
    assert is_all_right(banks) and (score["accuracy"], runner.loaded) == (1, [])


def test_an_example_that_is_also_labelled_is_not_scored(banks):
    rows = filled(banks.concordance(words="bank", to_check=12))
    entries = [
        {"word": "bank", "label": row["label"], "example": row["left"] + "bank" + row["right"]} for row in rows[2:4]
    ]
    [score] = label(rows, inventory=entries)
    assert (score["given"], score["n"]) == (12, 10)


def test_a_new_dictionary_replaces_its_words_and_keeps_those_that_are_not_there_yet(banks, model, caplog):
    label(inventory=[{"word": word, "label": "old", "definition": "a thing"} for word in ("bank", "sum")])
    assert "dictionary entries of words that it lacks" in caplog.text and "encode them: 1 (" in caplog.text
    label(inventory=EXAMPLES)
    build(write_banks(), words=["bank", "sum"], models=model)
    found = banks.sql("SELECT DISTINCT lemma, label FROM use_labels ORDER BY ALL").fetchall()
    assert found == [("bank", "money"), ("bank", "river"), ("sum", "old")]


def test_it_follows_another_model_without_a_space_or_a_wordnet(banks, model, models):
    label(inventory=[entry | {"definition": DEFINITIONS[entry["label"]]} for entry in EXAMPLES])
    banks.remove(model=str(model))
    assert not any(row["is_applied"] for row in banks.labels())
    build(models=models["gpt2"], senses=0)
    assert all(row["is_applied"] for row in banks.labels()) and is_all_right(banks)


def test_a_named_sense_goes_before_the_dictionary(banks):
    label(inventory=EXAMPLES)
    label(word="bank", senses="bank.n.01", name="shore")
    rows = banks.concordance(words="bank")
    assert {row["predicted"] for row in rows if row["sense"] == "bank.n.01" and row["probability"] > 0.6} == {"shore"}
    assert {row["predicted"] for row in rows if truth(row) == "money"} == {"money"}


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ({"word": "bank", "label": "x"}, "is no dictionary"),
        ({"word": "bank", "label": "x", "definition": ""}, "neither a definition nor an example"),
        ({"word": "", "label": "x", "definition": "y"}, "it has no word"),
        ({"word": "bank", "label": "x", "example": "Not here."}, "line 2"),
    ],
)
def test_a_bad_dictionary_is_refused_before_a_model_is_loaded(banks, cli, runner, entry, message):
    outcome = cli("label", "--inventory", save([entry]))
    assert message in outcome.err and (outcome.status, runner.loaded, banks.labels()) == (1, [], [])
