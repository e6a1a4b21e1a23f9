"""Uses inside names are left out, by one rule for named words and for all words."""

import logging

import pytest

from ctxsim.query.errors import NOTICE
from tests.corpora import found, read, write_corpus
from tests.indexer.test_finding import treebank

TEXT = """The Bank of England lent gold to the United States. A bank failed in that state.
Great Britain sent a great fleet to South America. The State paid the Bank. Mr. Banks saw America grow.

Notes on the Great Fleet of the United States

The Continental Congress met, and then Congress voted."""
TAGGED = treebank(
    *("Golden Golden PROPN", "Gate gate PROPN", "has have VERB", "a a DET", "gate gate NOUN", "to to ADP"),
    *(
        "North North PROPN",
        "Korea Korea PROPN",
        "for for ADP",
        "Gates gate PROPN",
        "and and CCONJ",
        "China China PROPN",
    ),
)


def spans(dataset, word):
    return [(use.text, use.span) for use in dataset.uses if use.lemma == word]


@pytest.mark.parametrize(
    ("name", "text", "expected", "notice"),
    [
        ("a.txt", TEXT, {"state": 2, "great": 2, "bank": 2, "fleet": 2}, "2 of state, 1 of great, 2 of bank."),
        ("a.conllu", TAGGED, {"gate": 1}, "2 of gate."),
    ],
    ids=["plain", "tagged"],
)
def test_a_word_has_the_same_uses_however_it_is_asked_for(name, text, expected, notice, caplog):
    caplog.set_level(logging.INFO, "ctxsim")
    corpus = write_corpus({name: text})
    named, everything = read(corpus, *expected), read(corpus, all_words=True, min_count=1)
    assert named.found == expected
    assert all(spans(named, word) == spans(everything, word) for word in expected)
    told = [record.message for record in caplog.records if record.levelno == NOTICE and "as names" in record.message]
    assert notice in told[0] and len(told) == 2
    assert not {"america", "britain", "congress", "korea", "china"} & set(everything.found)


def test_a_name_that_is_asked_for_keeps_its_uses():
    expected = {"Congress": 2, "United States": 2, "america": 2, "britain": 1, "unite": 0}
    assert read(write_corpus({"a.txt": TEXT}), *expected).found == expected
    expected = {"korea": 1, "china": 1, "Golden Gate": 1, "north": 0}
    assert read(write_corpus({"a.conllu": TAGGED}, folder="tagged"), *expected).found == expected


def test_capitals_make_no_names_where_every_noun_has_one():
    text = "Men quit their Liberty, and give the Legislative Power to an Assembly, for the Safety of their Estates."
    assert len(found(text, "power")) == 1
    assert len(found("Er trank schnell ein Glas Wasser.", "Wasser", lang="de")) == 1
