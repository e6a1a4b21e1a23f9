"""Finding a word's uses in a corpus."""

import csv
import json
from collections import Counter
from pathlib import Path

import pandas as pd
import polars as pl
import pytest

from ctxsim.indexer import build
from ctxsim.indexer.building import inputs
from ctxsim.indexer.corpus.search import read_corpus
from ctxsim.indexer.corpus.word_lists import named_words
from ctxsim.query import InputError
from ctxsim.query.records.uses import marked
from tests.corpora import read, write_corpus

TEXTS = {
    "1801-first.txt": 'Dr. Smith’s power grew. "None," he said, "is powerless."\n\nThe Powers that\nbe won\'t win.\n',
    "old/speech_19450102.txt": "She won the café’s prize. It powered on.",
}
FOUND = [
    "Dr. Smith’s <b>power</b> grew.",
    "The <b>Powers</b> that be won't win.",
    "It <b>powered</b> on.",
    "The Powers that be won't <b>win</b>.",
    "She <b>won</b> the café’s prize.",
]


@pytest.mark.parametrize(
    ("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("cp1252", "\r")]
)
def test_a_folder_gives_inflected_forms_in_their_sentences(encoding, newline):
    uses = read(write_corpus(TEXTS | {".hidden.txt": "power"}, encoding, newline)).uses
    assert list(map(marked, uses)) == FOUND
    assert [(use.lemma, use.line) for use in uses[:3]] == [("power", 1), ("power", 3), ("power", 1)]
    assert uses[0].extra == {"file": "1801-first.txt", "year": "1801"}
    assert uses[2].extra == {"file": "old/speech_19450102.txt", "year": "1945", "folder": "old"}


@pytest.mark.parametrize("kind", ["csv", "semicolons.csv", "tsv", "jsonl", "parquet", "xlsx"])
def test_a_table_gives_the_same_with_its_own_columns(kind):
    rows, path = [{"genre": f"g{n}", "text": text} for n, text in enumerate(TEXTS.values())], Path(f"corpus.{kind}")
    if kind == "jsonl":
        path.write_text("\n".join(map(json.dumps, rows)))
    elif kind == "parquet":
        pl.DataFrame(rows).write_parquet(path)
    elif kind == "xlsx":
        pd.DataFrame(rows).to_excel(path, index=False)
    else:
        pd.DataFrame(rows).to_csv(path, index=False, sep={"csv": ",", "tsv": "\t"}.get(kind, ";"))
    uses = read(path).uses
    assert list(map(marked, uses)) == FOUND
    assert [use.extra for use in uses[1:3]] == [{"genre": "g0", "document": "1"}, {"genre": "g1", "document": "2"}]


def test_a_title_may_stand_above_the_header():
    Path("corpus.csv").write_text('Speeches, 2nd edition\n\nyear,text\n1801,"The power grew, and\ngrew."\n')
    [use] = read("corpus.csv", "power").uses
    assert (use.text, use.line, use.extra["year"]) == ("The power grew, and grew.", 4, "1801")


def test_a_document_may_be_longer_than_a_row_of_pairs():
    with Path("books.csv").open("w", newline="") as file:
        csv.writer(file).writerows([["body"], ["Nothing here. " * 30_000 + "The power grew. " + "Word " * 500 + "win"]])
    power, win = read("books.csv", columns={"context": ["body"]}).uses
    assert (power.text, win.form, len(win.text) < 1200) == ("The power grew.", "win", True)


@pytest.mark.parametrize(
    ("lang", "word", "text", "forms"),
    [
        ("en", "give up", "He gave up. Give it back.", ["gave up"]),
        ("de", "Haus", "Die Häuser sind alt. Der Haushalt nicht.", ["Häuser"]),
        ("zh", "机器", "这台机器很好。他喜欢机器！", ["机器", "机器"]),
    ],
)
def test_phrases_and_other_languages(lang, word, text, forms):
    assert [use.form for use in read(write_corpus({"a.txt": text}), word, lang=lang).uses] == forms


def test_the_cap_is_seeded_and_spares_a_small_group(caplog):
    sizes = {f"{year}-{n}.txt": size for year, size in ((1800, 2), (1900, 200)) for n in range(3)}
    folder = write_corpus(
        {name: " ".join(f"In {name[:6]} power {n} grew." for n in range(size)) for name, size in sizes.items()}
    )
    dataset = read(folder, "power", max_uses=60)
    assert Counter(use.extra["year"] for use in dataset.uses) == {"1800": 6, "1900": 54}
    assert dataset.found == {"power": 606}
    assert "sampled 60 uses, with seed 0, of power (of 606)" in caplog.text
    assert (
        read(folder, "win", "power", max_uses=60).uses
        == dataset.uses
        != read(folder, "power", max_uses=60, seed=1).uses
    )


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.txt", b"Nothing.", "no use of power, win"),
        ("a.csv", b"year,body\n1,power", "no column `text` among year, body"),
        ("a.csv", b"year,text\n1,power\n2,a power, unquoted", "line 3: it has 3 cells"),
        ("a.jsonl", b'{"text": "power"}\n{"text', "line 2: not a JSON object"),
        ("a.parquet", b"power", "as Parquet"),
        ("a.txt.gz", b"\x1f\x8b\x08\x00\x00\x00power\xff\x03\x01\x00\x9c", "Cannot unpack"),
    ],
)
def test_a_corpus_that_cannot_be_read(name, content, cause):
    Path(name).write_bytes(content)
    with pytest.raises(InputError, match=cause):
        read(name)


def test_a_list_of_words():
    Path("words.csv").write_text('word\r\nPower\r\n\r\n"give  up";\r\npower\r\n', "utf-8-sig")
    words = named_words("win", "words.csv")
    assert list(read(write_corpus(TEXTS), *words).found) == ["win", "power", "give up"]
    with pytest.raises(InputError, match="one for each --word"):
        named_words("power,state", None)


def test_more_words_and_files_encode_only_what_is_new(cli, runner, models):
    folder, options = write_corpus(TEXTS), ("--model", models["bert"], "--senses", 0)
    assert "name its words with --word" in cli("index", "build", folder, *options).err
    assert cli("index", "build", folder, "--word", "power", *options).status == 0
    runner.reset()
    write_corpus({"2001.txt": "A new power."})
    outcome = cli("index", "build", folder, "--word", "win", "--word", "absent", *options)
    assert (outcome.status, "no use of absent" in outcome.err, "replaces" in outcome.err) == (0, True, False)
    assert sorted(target.text[slice(*target.span)] for target in runner.encoded) == ["power", "win", "won"]
    counts = cli("sql", "SELECT lemma, found, kept FROM corpus_words", "--format", "json").rows
    assert [tuple(row.values()) for row in counts] == [("absent", 0, 0), ("power", 4, 4), ("win", 2, 2)]


def test_a_data_frame_is_a_corpus_too(runner, models):
    index = build(
        pd.DataFrame({"text": TEXTS.values(), "year": [1, 2]}), words="power", models=models["bert"], senses=0
    )
    assert index.sql("SELECT extra['year'] FROM uses ORDER BY use_id").fetchall() == [("1",), ("1",), ("2",)]


def test_the_uses_of_a_long_sentence_share_it():
    sentence = "The power " + "and so on " * 150 + "to win."
    assert read(write_corpus({"a.txt": sentence})).uses.texts == [sentence]


def test_reading_in_parts_changes_nothing(monkeypatch):
    texts = {f"{1800 + n % 3}-{n}.txt": f"A power {n}. No. To give up, win {n % 2} powers. " * n for n in range(9)}
    folder = write_corpus(texts | {"long.txt": "power and win " * 200})
    whole = read(folder, "power", "give up", "win", max_uses=50)
    monkeypatch.setattr("ctxsim.indexer.corpus.sentences.CHARACTERS_PER_PART", 30)
    monkeypatch.setattr("ctxsim.indexer.corpus.found_uses.USES_PER_PART", 7)
    assert read(folder, "power", "give up", "win", max_uses=50) == whole
    assert (whole.found, len(whole.uses)) == ({"power": 272, "give up": 36, "win": 236}, 136)


def test_a_corpus_is_searched_again_only_if_it_has_changed(runner, models, monkeypatch):
    searches, folder = [], write_corpus(TEXTS)
    monkeypatch.setattr(inputs, "read_corpus", lambda *given: searches.append(given) or read_corpus(*given))

    def count_after_build(**options):
        index = build(folder, words="power", models=models["bert"], senses=0, **options)
        return len(searches), index.info()[0]["uses"]

    assert [count_after_build(), count_after_build()] == [(1, 3), (1, 3)]
    write_corpus({"1801-first.txt": "No power."})
    assert count_after_build() == (2, 2)
    write_corpus({"new.txt": "More power."})
    assert count_after_build() == (3, 3)
    Path(folder, "new.txt").unlink()
    assert count_after_build(replace=True) == (4, 2)
