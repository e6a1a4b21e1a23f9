"""A corpus's text in the index: each use's place, and the sentences around it."""

import csv
import shutil
from pathlib import Path

import pytest

from ctxsim.indexer import build, label
from ctxsim.indexer.corpus import sentences
from ctxsim.query import Index, InputError
from tests.corpora import write_corpus
from tests.explorer.conftest import visitor  # noqa: F401
from tests.support import FIXTURES

pytestmark = pytest.mark.usefixtures("runner")

LETTERS = {
    "1801.txt": ["Dear Ann.", "It rained.", "The bank gave way.", "We ran.", "Nobody was hurt.", "The bank is safe."],
    "1902.txt": ["The bank is safe.", "So they say.", "I doubt it."],
    "1950.txt": ["Nothing to tell.", "All is well."],
}


@pytest.fixture
def built_from(models):
    return lambda corpus, **options: build(corpus, words="bank", models=models["bert"], senses=0, **options)


@pytest.fixture
def letters(built_from):
    return built_from(write_corpus({name: " ".join(texts) for name, texts in LETTERS.items()}))


def around(index, count, *columns):
    return [tuple(row[name] for name in (*columns, "before", "after")) for row in index.concordance(context=count)]


@pytest.mark.parametrize("characters_per_part", [500_000, 20])
def test_context_stops_with_the_document_and_needs_no_file(built_from, monkeypatch, characters_per_part):
    monkeypatch.setattr(sentences, "CHARACTERS_PER_PART", characters_per_part)
    index = built_from(write_corpus({name: " ".join(texts) for name, texts in LETTERS.items()}))
    shutil.rmtree("corpus")
    assert around(index, 2, "file", "sentence_number") == [
        ("1801.txt", 3, "Dear Ann. It rained.", "We ran. Nobody was hurt."),
        ("1801.txt", 6, "We ran. Nobody was hurt.", ""),
        ("1902.txt", 1, "", "So they say. I doubt it."),
    ]
    assert index.sql("SELECT document, sentence_number, text FROM corpus_sentences").fetchall() == [
        (name, number, text) for name, texts in LETTERS.items() for number, text in enumerate(texts, 1)
    ]


def test_the_text_outlives_the_database(letters):
    before = around(letters, 1)
    shutil.rmtree("corpus")
    (letters.path / "results.duckdb").unlink()
    assert around(build(), 1) == before
    assert letters.verify() == []


def test_a_sampled_use_keeps_its_own_place(built_from):
    texts = {
        f"{year}.txt": " ".join(f"Day {day} came. The bank had {day} men." for day in range(9)) for year in (1801, 1902)
    }
    rows = built_from(write_corpus(texts), max_uses=7).concordance(context=1)
    days = [int(row["right"].split()[1]) for row in rows]
    assert [(row["sentence_number"], row["before"]) for row in rows] == [(2 * n + 2, f"Day {n} came.") for n in days]
    assert len(rows) == 7


def test_rows_that_name_one_document_are_its_text(built_from):
    posts = [("a", "Who knows?"), ("b", "Unrelated."), ("a", "Ask the bank."), ("", "Alone."), ("", "A lone bank.")]
    index = built_from([{"document": thread, "text": text} for thread, text in [*posts, ("a", "I will.")]])
    assert around(index, 3, "sentence_number") == [(2, "Who knows?", "I will."), (1, "", "")]


def test_the_context_of_a_window_goes_on_where_that_ends(built_from):
    text = " ".join([*(f"w{n}" for n in range(900)), "bank", *(f"x{n}" for n in range(900))])
    [row] = built_from(write_corpus({"a.txt": text})).concordance(context=1)
    assert f"{row['before']} {row['left']}bank{row['right']} {row['after']}" in text
    assert 1990 < len(row["before"]) <= 2000 and 1990 < len(row["after"]) <= 2000


def test_a_sheet_with_context_can_be_labelled_and_keeps_her_own_columns(built_from, cli):
    index = built_from([{"text": "It rained. The bank fell. We ran.", "after": "lunch"}])
    assert cli("concordance", "--context", 1, "--out", "sheet.csv").status == 0
    [row] = csv.DictReader(Path("sheet.csv").read_text("utf-8-sig").splitlines())
    assert (row["before"], row["after"], row["after (data)"]) == ("It rained.", "We ran.", "lunch")
    label([row | {"label": "river"}])
    assert [row["label"] for row in index.concordance()] == ["river"]
    assert "It rained. The **bank** fell. We ran." in cli("concordance", "--context", 1).out


def test_a_repeated_sentence_shows_the_source_that_was_clicked(letters, visitor):  # noqa: F811
    links = visitor.get("/word", word="bank", by="").all(r'<a class="line"[^>]*href="([^"#]*)')
    pages = [visitor.get(link) for link in links]
    cited = [page.all(r"<cite>[^<]*sentence (\d+ \(year: \d+)")[0] for page in pages]
    assert cited == ["3 (year: 1801", "6 (year: 1801", "1 (year: 1902"]
    [to_label] = pages[2].all('href="([^"]*)">Label this sentence')
    assert "year: 1902" in visitor.get(to_label).html


def test_a_table_of_uses_has_no_context(models):
    index = build([{"context": "The <b>bank</b> fell."}], models=models["bert"], senses=0)
    with pytest.raises(InputError, match="is no corpus"):
        index.concordance(context=1)


def test_an_earlier_index_says_what_to_run(unpack_release, cli):
    unpack_release(FIXTURES / "release-2.zip")
    with pytest.raises(InputError, match=r"ctxsim index build \S*speeches --name speeches --replace"):
        Index("old").concordance("speeches", context=1)
    assert cli("index", "build", "speeches", "--name", "speeches", "--replace", "--index", "old").status == 0
    assert any(row["after"] for row in Index("old").concordance("speeches", context=1))
