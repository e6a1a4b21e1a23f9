"""The random checks, and the accuracy and shares that follow from them."""

from types import SimpleNamespace

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from ctxsim.indexer import build, label
from ctxsim.query import InputError
from ctxsim.query.records.labels import LIKE_NONE, Label
from ctxsim.query.senses.labels.predicting import WordLabeller
from ctxsim.query.vectors.projection import unit
from tests.labels.conftest import SENTENCES, csv_rows, filled, save, truth, write_banks
from tests.labels.test_classifier import WIDTH, uses

BY = {"by": "year", "splits": 1900, "words": "bank"}


def checks(index):
    return {key for (key,) in index.sql("SELECT key FROM use_labels WHERE is_check").fetchall()}


def test_every_other_suggestion_is_the_next_in_the_random_order(banks):
    order = [row["key"] for row in banks.concordance(words="bank", sort="random")]
    sheet = banks.concordance(words="bank", to_label=20)
    assert [row["key"] for row in sheet[1::2]] == order[:10] and len({row["key"] for row in sheet}) == 20
    label([{"key": row["key"], "label": truth(row)} for row in sheet])
    assert set(order[:10]) <= checks(banks) <= set(order[:14])
    unlabelled = [key for key in order if key not in {row["key"] for row in sheet}]
    assert [row["key"] for row in banks.concordance(words="bank", to_check=3)] == unlabelled[:3]


@pytest.mark.parametrize("chosen", [{"limit": 30}, {"to_label": 20, "where": {"year": "..1899"}}])
def test_sentences_that_were_not_drawn_from_all_give_no_accuracy(banks, chosen):
    [score] = label(filled(banks.concordance(words="bank", **chosen)))
    assert "of the 10 random checks" in score["reason"]
    assert {score[key] for key in ("accuracy", "ci_low", "ci_high", "baseline", "recall")} == {None}
    assert {row["checked"] for row in banks.change(shares=True, labels=True, **BY)} == {"unchecked"}


def test_a_few_may_be_skipped_but_corrections_alone_are_no_checks(banks):
    sheet = filled(banks.concordance(words="bank", to_check=24))
    assert label(sheet[1::2])[0]["accuracy"] is None
    assert label(sheet[4::2])[0]["n"] == 22


def test_they_are_still_checks_after_an_export(banks, model):
    [score] = label(filled(banks.concordance(words="bank", to_label=24)))
    banks.labels(out="labels.csv")
    build(write_banks(), words="bank", models=model, index="other")
    assert label("labels.csv", index="other") == [score] and score["n"] >= 12


def test_a_sense_that_is_never_found_is_told_beside_the_accuracy(banks, cli):
    sheet = filled(banks.concordance(words="bank", to_check=20))
    sheet[5]["label"] = "rare"
    outcome = cli("label", save(sheet), "--format", "json")
    assert outcome.rows[0]["accuracy"] == 0.95 and outcome.rows[0]["recall"].endswith("rare 0/1")
    assert "would have found none: bank: rare (0 of 1)" in outcome.err
    recalls = dict(banks.sql("SELECT label, recall FROM label_recalls").fetchall())
    assert recalls == {"money": 1, "river": 1, "rare": 0}


def test_confirming_and_correcting_wordnets_senses_mends_their_shares(banks, cli):
    assert {row["checked"] for row in banks.change(shares=True, **BY)} == {"unchecked"}
    assert "Unchecked senses" in cli("change", "--shares").err
    before = banks.change(**BY)
    sheet = csv_rows(cli("concordance", "--word", "bank", "--to-check", 20, "--format", "csv").out)
    [kept] = {row["sense"] for row in sheet if truth(row) == "money"}
    label(save([row | {"label": "+" if truth(row) == "money" else "bank.n.03"} for row in sheet]))

    rows = banks.change(shares=True, **BY)
    early = {row["sense"]: row for row in rows if row["group"] == "1800-1899"}
    assert {sense: row["share"] for sense, row in early.items()} == pytest.approx({"bank.n.03": 0.75, kept: 0.25})
    assert early["bank.n.03"]["definition"] == "a long ridge or pile"
    assert {row["checked"] for row in rows} == {"20 random checks"}
    assert len(banks.concordance(senses="bank.n.03", where={"year": "..1899"})) == 30
    [after] = banks.change(**BY)
    assert (before[0]["checked"], after["checked"]) == ("unchecked", "20 random checks")
    assert after["senses_p"] > before[0]["senses_p"] and after["p"] == before[0]["p"]


def test_there_must_be_a_guess_to_confirm(banks):
    [row] = banks.concordance(words="bank", limit=1)
    with pytest.raises(InputError, match="no guess here to confirm"):
        label([row | {"label": "+", "predicted": LIKE_NONE}])


def test_a_dictionary_gives_a_p_only_once_it_is_checked(banks):
    label(inventory=[{"word": "bank", "label": name, "example": text.format(5)} for name, text in SENTENCES.items()])
    [row] = banks.change(labels=True, **BY)
    assert (row["senses_p"], row["checked"]) == (None, "unchecked") and "dictionary" in row["senses_reason"]
    label([row | {"label": "+"} for row in banks.concordance(words="bank", to_check=30)])
    [row] = banks.change(labels=True, **BY)
    assert row["senses_p"] < 0.05 and row["checked"] == "30 random checks"


def labeller(embeddings, answers, count):
    """The first `count` uses are the checks."""
    keys = [f"{row:05}" for row in range(len(embeddings))]
    word = SimpleNamespace(keys=keys, random_order=keys, embeddings=embeddings, mean_embedding=embeddings.mean(axis=0))
    word.row_of_key, word.clusters = {key: row for row, key in enumerate(keys)}, np.ones(len(keys), int)
    return WordLabeller(word, [Label("w", str(answer), key=key) for key, answer in zip(keys[:count], answers)])  # noqa: B905


def test_a_check_is_predicted_without_its_own_label():
    random, answers = np.random.default_rng(1), np.arange(200) % 3
    embeddings = uses(random, answers, noise=4)
    held_out, expected = labeller(embeddings, answers, 10).held_out(), []
    for row in range(10):
        others = np.delete(np.arange(10), row)
        fitted = LogisticRegression(C=40, fit_intercept=False, tol=1e-8).fit(embeddings[others], answers[others])
        expected.append(str(fitted.predict(embeddings[[row]])[0]))
    pairs = [pair for pair in zip(held_out.values(), expected, strict=True) if pair[0] != LIKE_NONE]
    assert len(pairs) > 7 and all(found == wanted for found, wanted in pairs)
    assert expected != list(map(str, answers[:10]))


def hits(found):
    return np.mean([found.given[key] == guess for key, guess in found.held_out().items()])


def test_labels_that_mean_nothing_are_not_called_accurate():
    """Fitted to all of them, it would get nearly every one right."""
    random = np.random.default_rng(2)
    draws = [labeller(unit(random.normal(size=(60, WIDTH))), random.integers(3, size=30), 30) for _ in range(20)]
    assert np.mean(list(map(hits, draws))) == pytest.approx(1 / 3, abs=0.06)


def test_the_stated_accuracy_is_that_of_other_uses_also_with_a_rare_sense():
    random, gaps = np.random.default_rng(3), []
    for _ in range(30):
        answers = random.choice(3, 540, p=[0.65, 0.3, 0.05])
        found = labeller(uses(random, answers, noise=2.5), answers, 40)
        predicted = found.predicted()
        true = ((np.array(predicted.labels, int) == answers) & ~predicted.is_like_none)[40:].mean()
        gaps.append(hits(found) - true)
        assert true < 0.97
    assert -0.04 < np.mean(gaps) < 0.02
