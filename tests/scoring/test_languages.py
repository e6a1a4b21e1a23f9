"""Typed texts whose language is not stated."""

import pytest

from ctxsim.indexer import compare, load, senses, tag
from ctxsim.query import InputError

GERMAN = "Die <b>Bank</b> am Ufer ist frisch gestrichen, und niemand darf sich setzen."
ENGLISH = "Oluwaseun ordered chili con <b>carne</b> in Los Angeles."
REFUSAL = "would be read as English, but .* those of 'de'. Name its language with --lang"
CALLS = {
    "compare": lambda model: compare(ENGLISH, GERMAN, model=model),
    "senses": lambda model: senses(GERMAN, model=model),
    "tag": lambda model: tag(GERMAN.replace("<b>", "").replace("</b>", ""), model=model),
    "loaded compare": lambda model: load(model=model).compare([(GERMAN, ENGLISH)]),
    "loaded senses": lambda model: load(model=model).senses(GERMAN),
    "loaded vectors": lambda model: load(model=model).vectors([GERMAN]),
}


@pytest.mark.parametrize("call", CALLS)
def test_another_language_is_not_taken_for_english(runner, models, call):
    with pytest.raises(InputError, match=REFUSAL):
        CALLS[call](models["bert"])


def test_a_stated_language_is_believed_and_odd_english_is_taken(runner, models):
    model = models["bert"]
    assert compare(GERMAN, GERMAN, model=model, lang="en")[0]["sim"] == pytest.approx(1, abs=1e-3)
    assert load(model=model, lang="en").compare(GERMAN, GERMAN)[0]["sim"] == pytest.approx(1, abs=1e-3)
    assert load(model=model).compare(ENGLISH, ENGLISH)[0]["sim"] == pytest.approx(1, abs=1e-3)


@pytest.mark.parametrize("command", [("compare", GERMAN, GERMAN), ("senses", GERMAN), ("tag", GERMAN)])
def test_the_commands_state_no_language_unasked(runner, models, cli, command):
    assert "would be read as English" in cli(*command, "--model", models["bert"]).err
