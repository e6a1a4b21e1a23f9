"""`tag`: which words of running text get a sense, and that it is the one that they get alone."""

import io

import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ctxsim.indexer import load, senses, tag
from ctxsim.indexer.scoring.content_words import content_words
from ctxsim.indexer.wordnet.lexicon import WordNet
from ctxsim.query import InputError
from tests.support import needs_omw


@pytest.fixture(scope="module")
def wordnet():
    return WordNet("en")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("She took part in a race in New York.", ["took part", "race"]),
        ("York is far. I went to York with Mr. Baker and 3 of Bush's men.", ["far", "went", "men"]),
        ("Of course it would be in the street.", ["Of course", "street"]),
        ("They won't give up a well-known ice\ncream.", ["give up", "well-known", "ice\ncream"]),
        ("It depends on debt, and we live in hope.", ["depends on", "debt", "live", "hope"]),
        ("They have not only had a dog, but often do business.", ["only", "had", "dog", "often", "do", "business"]),
        ("So the Committee has left the Apple store to Democrats.", ["So", "Committee", "left", "store", "Democrats"]),
        ("Sam met Adam at the Church of England. Democrats left.", ["met", "Democrats", "left"]),
        ("Give, up the ice. Cream", ["Give", "ice", "Cream"]),
        ("A French dog came on Monday", ["French", "dog", "came", "Monday"]),
        ("The ſtate of the govern-\nment", ["ſtate", "govern-\nment"]),
        ("", []),
        ("... 1990 of the", []),
    ],
)
def test_content_words_and_phrases_are_found(wordnet, text, words):
    dataset, spans = content_words([text], wordnet)
    assert [text[start:end] for start, end in spans] == [use.form for use in dataset.uses] == words


@given(
    st.lists(
        st.sampled_from(
            [
                "bank",
                "take",
                "part",
                "Dr.",
                "No. 5",
                ". ",
                "\r\n",
                "\n\n",
                " ",
                "\u2028",
                "-\n",
                "😀",
                "e\u0301",
                "。",
                "ﬁsh",
                "\t",
                '"',
            ]
        )
    )
)
def test_offsets_count_the_text_as_it_was_given(wordnet, pieces):
    text = "".join(pieces) + " The dog."
    dataset, spans = content_words([text], wordnet)
    assert [text[start:end] for start, end in spans] == [use.form for use in dataset.uses]
    assert spans[-1] == (len(text) - 4, len(text) - 1)


def test_a_text_with_no_full_stops_is_read_in_windows(wordnet):
    dataset, spans = content_words(["the old bank and " * 400], wordnet)
    assert len(spans) == 800 and max(map(len, dataset.uses.texts)) < 1300


def test_each_word_has_the_sense_that_it_gets_alone(model, runner):
    text = "A dog ran.  We sat on the bank of a glorp."
    rows = tag(text, model=model)
    assert [(row["form"], row["start"]) for row in rows] == [
        ("dog", 2),
        ("ran", 6),
        ("sat", 15),
        ("bank", 26),
        ("glorp", 36),
    ]
    [alone] = senses("We sat on the <b>bank</b> of a glorp.", model=model, top=1)
    assert (rows[3]["synset"], rows[3]["probability"]) == (
        alone["synset"],
        pytest.approx(alone["probability"], abs=1e-3),
    )
    assert [(row["lemma"], row["pos"]) for row in (rows[1], rows[4])] == [("run", "v"), ("glorp", None)]


def test_a_name_at_the_start_of_a_sentence_gets_no_sense(model, runner):
    assert [row["form"] for row in tag("York sank. Zorblat sank.", model=model)] == ["sank", "sank"]


def test_a_scorer_takes_lists_and_frames(model, runner):
    texts = ["The bank sank.", "It is.", "A dog."]
    with load(model=model) as scorer:
        rows = scorer.tag(texts)
        assert [(row["context"], row["form"]) for row in rows] == [
            (texts[0], "bank"),
            (texts[0], "sank"),
            (texts[2], "dog"),
        ]
        for frame in (pd.DataFrame, pl.DataFrame):
            tagged = scorer.tag(frame({"n": [7, 8, 9], "Paragraph": texts}), columns={"text": "Paragraph"})
            assert (list(tagged["n"]), list(tagged["synset"])) == ([7, 7, 9], [row["synset"] for row in rows])
            assert len(scorer.tag(frame({"text": texts[1:2]}))) == 0
        assert scorer.tag([]) == []
        with pytest.raises(InputError, match="no column text"):
            scorer.tag([{"Paragraph": "A dog."}])


def test_the_command_reads_standard_input(model, cli, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"A dog.")))
    [row] = cli("tag", "-", "--model", model, "--format", "json").rows
    assert list(row)[:7] == ["start", "end", "form", "lemma", "pos", "synset", "probability"] and row["form"] == "dog"


def test_a_language_without_spaces_is_refused(model, runner):
    with pytest.raises(InputError, match="no spaces"):
        tag("我去银行。", lang="zh", model=model)


@needs_omw
def test_another_language_is_tagged_too(model, runner):
    rows = tag("El gato vive en Madrid.", lang="es", model=model)
    assert rows[0]["lemma"] == "gato" and rows[0]["synset"] and "Madrid" not in [row["form"] for row in rows]


@pytest.mark.slow
def test_bert_tags_a_paragraph():
    rows = tag("She took part in a race along the river bank in New York. Then the bank refused her a loan.")
    found = [row["synset"] for row in rows if row["lemma"] in ("take part", "bank")]
    assert found == ["participate.v.01", "bank.n.01", "depository_financial_institution.n.01"]
    assert not any("York" in row["form"] for row in rows)
