import pytest

from ctxsim.indexer.wordnet.lexicon import WordNet, relations_between
from ctxsim.query import InputError
from ctxsim.query.records.uses import Word
from tests.support import needs_omw


def test_senses_come_in_wordnets_order_and_by_part_of_speech():
    senses = WordNet("en").senses(Word("go", "v"), 3)
    assert [sense.synset for sense in senses if sense.rank <= 3] == ["go.n.01", "adam.n.03", "crack.n.09"]
    assert [sense.synset for sense in senses if sense.pos_rank == 1] == ["travel.v.01"]
    assert {sense.synset.split(".")[1] for sense in senses if sense.pos_rank} == {"v"}


@pytest.mark.parametrize(("word", "synset"), [("Geese", "goose.n.01"), ("hot dog", "hotdog.n.01")])
def test_inflections_and_phrases_are_found(word, synset):
    assert WordNet("en").senses(Word(word), 1)[0].synset == synset


@pytest.mark.parametrize(
    ("one", "other", "relation"),
    [
        ("hot.a.01", "cold.a.01", "antonym"),
        ("dog.n.01", "canine.n.02", "hypernym"),
        ("car.n.01", "car.n.01", "synonym"),
    ],
)
def test_relations_hold_both_ways(one, other, relation):
    synsets = [WordNet("en").reader.synset(name) for name in (one, other)]
    assert relations_between(*synsets) == relations_between(*synsets[::-1])
    assert relations_between(*synsets).keys() - {"path"} == {relation}


@needs_omw
@pytest.mark.parametrize(("lang", "word"), [("fi", "koira"), ("hr", "pas"), ("sl", "pes")])
def test_other_languages_get_english_glosses(lang, word):
    assert any("genus Canis" in sense.definition for sense in WordNet(lang).senses(Word(word), 5))


def test_a_named_folder_without_wordnet_is_an_error(tmp_path):
    with pytest.raises(InputError, match="holds no WordNet"):
        WordNet("en", tmp_path)
