"""The look-up of all of a word's senses."""

import pytest

from ctxsim.indexer.tables import read_dataset
from ctxsim.indexer.wordnet.extended import ExtendedWordNet
from ctxsim.indexer.wordnet.lexicon import WordNet
from ctxsim.query.records.uses import Word
from ctxsim.query.wordnet.senses import Query
from tests.support import needs_omw, write_table


def candidates(tmp_path, form, word="", pos="", lang="en"):
    table = write_table(tmp_path / "uses.tsv", [("context", "word", "pos"), (f"… <b>{form}</b> …", word, pos)])
    [use] = read_dataset(table, lang=lang).uses
    return (WordNet if lang == "en" else ExtendedWordNet)(lang).candidates(Query.of_use(use))


@pytest.mark.parametrize(
    ("form", "word", "pos", "entries"),
    [
        ("found", "found", "v", "found.v"),
        ("sawed", "saw", "v", "saw.v"),
        ("fell", "fell", "v", "fell.v"),
        ("saw", "saw", "", "saw.n saw.v"),
        ("saw", "", "", "saw.n saw.v see.v"),
        ("left", "", "v", "leave.v"),
        ("was", "", "", "be.v"),
        ("has", "", "", "have.v"),
        ("boss", "", "n", "boss.n"),
        ("Geese", "", "", "goose.n"),
        ("banks", "banks", "n", "bank.n banks.n"),
        ("tulip", "tulip", "v", "tulip.n"),
        ("us", "", "", ""),
        ("It", "", "", ""),
        ("lest", "", "", ""),
        ("US", "", "", "us.n"),
        ("gave up", "", "", "give_up.v"),
        ("took off", "take_off", "v", "take_off.v"),
        ("attorneys general", "", "", "attorney_general.n"),
        ("café", "", "", "cafe.n"),
        ("cafe\N{COMBINING ACUTE ACCENT}s", "", "", "cafe.n"),
        ("o’clock", "", "", "o'clock.r"),
        ("ice-cream", "", "", "ice_cream.n"),
        ("make-up", "", "", "make-up.n"),
    ],
)
def test_english_words_get_the_senses_of_the_right_entries(tmp_path, form, word, pos, entries):
    found = candidates(tmp_path, form, word, pos)
    assert {f"{sense.key.partition('%')[0]}.{sense.pos}" for sense in found} == set(entries.split())


def test_all_senses_come_with_their_keys_the_most_frequent_first(tmp_path):
    reader, found = WordNet("en").reader, candidates(tmp_path, "break")
    assert {sense.synset for sense in found} == {synset.name() for synset in reader.synsets("break")}
    # Not by lemma_from_key, which needs a file that Debian's WordNet lacks.
    by_key = {lemma.key(): lemma for lemma in reader.lemmas("break")}
    lemmas = [by_key[sense.key] for sense in found]
    assert [lemma.synset().name() for lemma in lemmas] == [sense.synset for sense in found]
    assert [sense.frequency for sense in found] == sorted((lemma.count() for lemma in lemmas), reverse=True)


@needs_omw
@pytest.mark.parametrize(
    ("lang", "form", "word", "synset"),
    [
        ("ar", "كتابا", "كتاب", "book.n.01"),
        ("ar", "قلب", "", "kernel.n.03"),
        ("zh", "漂亮", "", "beautiful.a.01"),
        ("hr", "psa", "", "dog.n.01"),
    ],
)
def test_other_wordnets_spellings_are_found(tmp_path, lang, form, word, synset):
    assert synset in [sense.synset for sense in candidates(tmp_path, form, word, lang=lang)]


def test_the_papers_look_up_still_stems_a_lemma():
    assert "find.v.01" in [sense.synset for sense in WordNet("en").senses(Word("found", "v"), 10)]
