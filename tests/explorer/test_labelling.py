import os
import shutil
import threading

import pytest
from filelock import FileLock

from ctxsim.indexer import build, label
from ctxsim.query import Index
from ctxsim.query.store import database
from tests.labels.conftest import given, truth, write_banks
from tests.support import FIXTURES

LABEL, NAME = "/word/label?word=bank&split=1900", "/word/name?word=bank"
BANK = {"dataset": "banks", "word": "bank"}


def offered(page):
    return page.all('name="key" value="(.*?)"')[0]


def undo(page):
    return page.all('name="undo" value="(.*?)"')[0]


@pytest.mark.parametrize("in_place", [False, True])
def test_each_label_is_stored_at_once_and_all_else_follows(banks, visitor, monkeypatch, in_place):
    monkeypatch.setattr(database, "LARGEST_FILE_COPIED", 0 if in_place else 2**40)
    page, expected, file = visitor.get(LABEL), {}, (banks.path / "results.duckdb").stat().st_ino
    for _ in range(20):
        [row] = banks.concordance(words="bank", to_label=1)
        assert offered(page) == row["key"]
        expected[row["key"]] = truth(row)
        page = visitor.post(LABEL, **BANK, key=row["key"], label=truth(row))
        assert given(banks) == expected
        assert not in_place or (banks.path / "results.duckdb").stat().st_ino == file
    [score], figure = label(), visitor.get(page.all('data-results="(.*?)"')[0])
    assert f"{score['accuracy']:.0%} right" in page.text and figure.mark("river in 1800-1899: 75%")
    assert score["n"] == 10 and "Corrected by 10 random checks" in figure.text
    assert page.all(r'name="label" value="(\w+)" data-key') == list(dict.fromkeys(expected.values()))
    assert banks.verify() == []


def test_undo_goes_back_through_labels_changes_and_names(banks, visitor):
    one, other = (row["key"] for row in banks.concordance(words="bank", limit=2))
    steps = [
        {"key": one, "label": "river"},
        {"key": other, "label": "odd"},
        {"key": one, "label": "shore"},
        {"classification": "labels", "name": "odd", "seen": "odd", "label": "shore"},
        {"classification": "clusters", "name": "cluster 1", "seen": "", "label": "first"},
        {"classification": "senses", "name": "bank.n.01", "seen": "", "label": "slope"},
        {"key": other, "label": "-"},
    ]

    def state():
        return banks.labels(), [row | {"stored_label": None} for row in banks.concordance()]

    states, last = [], ""
    for step in steps:
        states.append(state())
        assert "Stored: " in (page := visitor.post((LABEL if "key" in step else NAME) + last, **BANK, **step)).text
        last = f"&last={undo(page)}"
        assert banks.labels() != states[-1][0]
    for earlier in reversed(states):
        page = visitor.post(LABEL + last, **BANK, undo=undo(page))
        assert state() == earlier
    assert (offered(page), "Undo " in page.text) == (one, False)


def test_undo_never_takes_back_later_work(banks, visitor):
    key = offered(visitor.get(LABEL))
    page = visitor.post(LABEL, **BANK, key=key, label="river")
    label([{"key": key, "label": "money"}])
    assert "has been changed since" in visitor.post(LABEL, **BANK, undo=undo(page)).text
    assert given(banks) == {key: "money"}


@pytest.mark.parametrize(("typed", "message"), [("River", "differ only in how"), (" NA ", "Type a name")])
def test_a_refused_label_keeps_its_sentence_on_the_page(banks, visitor, typed, message):
    key = offered(visitor.post(LABEL, **BANK, key=offered(visitor.get(LABEL)), label="river"))
    page = visitor.post(LABEL, **BANK, key=key, label=typed)
    assert (message in page.text, offered(page), list(given(banks).values())) == (True, key, ["river"])


def test_a_skipped_sentence_stays_away(banks, visitor):
    page, seen = visitor.get(LABEL), []
    for _ in range(2):
        seen.append(offered(page))
        page = visitor.get(address := page.all('data-key="s" href="(.*?)"')[0])
    seen.append(offered(page))
    seen.append(offered(visitor.post(address, **BANK, key=seen[-1], label="river")))
    assert len(set(seen)) == 4


def test_checks_go_on_after_one_is_skipped(banks, visitor):
    useful, check = (row["key"] for row in banks.concordance(words="bank", to_label=2))
    assert offered(visitor.post(LABEL, **BANK, key=useful, label="river")) == check
    assert offered(visitor.get(LABEL, skip=check)) == banks.concordance(words="bank", to_check=2)[1]["key"]


def test_wordnets_senses_are_checked_from_the_words_page(banks, visitor):
    page = visitor.get("/word?word=bank&split=1900")
    assert "Unchecked" in page.text
    page = visitor.get(address := page.all('href="([^"]*)">check twenty')[0])
    shortcuts = page.all(r'value="([^"]*)" data-key="[1-9]"')
    tagged = {row["sense"] for row in banks.concordance(words="bank")}
    assert set(shortcuts[: len(tagged)]) == tagged
    for _ in range(10):
        assert page.all(r'value="([^"]*)" data-key="[1-9]"') == shortcuts
        page = visitor.post(address, **BANK, key=offered(page), label="bank.n.03")
    assert "10 of 20 checked" in page.text
    page = visitor.get("/word?word=bank&split=1900")
    assert "Corrected by 10 random checks" in page.text and page.mark("bank.n.03 in 1800-1899: 100%")


def test_a_look_at_the_senses_takes_no_keys_from_names(banks, visitor):
    visitor.get(LABEL, random=1)
    visitor.post(NAME, **BANK, classification="clusters", name="cluster 1", seen="", label="mine")
    assert visitor.get(LABEL).all('value="([^"]*)" data-key="1"') == ["mine"]
    assert "check twenty" not in visitor.get("/word?word=bank&show=senses").text


def test_a_label_given_here_settles_a_dispute(banks, visitor):
    [row] = banks.concordance(words="bank", limit=1)
    label([row | {"label": name, "annotator": name} for name in ("one", "other")])
    assert "Annotators disagree on 1" in visitor.get(LABEL).text
    visitor.post(LABEL, **BANK, key=row["key"], label="one")
    assert given(banks) == {row["key"]: "one"} and len(banks.labels()) == 3


def test_it_reads_and_labels_during_a_build_and_then_shows_the_new_state(banks, visitor, model):
    during = []

    def label_one():
        page = visitor.post(LABEL, **BANK, key=offered(visitor.get(LABEL)), label=f"sense {len(during)}")
        during.append(("80 uses in banks" in page.text, "Stored: " in page.text))

    def progress(name, done, total):
        if name == str(model):
            (thread := threading.Thread(target=label_one)).start()
            thread.join()

    build(write_banks(years=range(1800, 2020, 10)), progress=progress)
    assert during and set(during) == {(True, True)}
    assert (len(given(banks)), banks.verify()) == (len(during), [])
    assert "88 uses in banks" in visitor.get(LABEL).text
    assert banks.sql("SELECT count(*) FROM use_labels").fetchall() == [(88,)]


def test_an_index_that_must_be_migrated_does_not_hang_behind_a_build(visitor, runner):
    shutil.unpack_archive(FIXTURES / "release-2.zip")
    index, address = Index(shutil.move("old", "ctxsim-index")), "/word/label?dataset=speeches&word=bank"
    form = {"dataset": "speeches", "word": "bank", "key": offered(visitor.get(address)), "label": "x"}
    with FileLock(index.path / ".ctxsim-lock"):
        assert "Try again when it has finished" in visitor.post(address, **form).text
    assert "Stored: " in visitor.post(address, **form).text and len(index.labels("speeches")) == 1


def test_a_read_only_index_is_browsed_and_left_as_it_is(banks, visitor, monkeypatch):
    def files():
        return {path: path.stat().st_mtime_ns for path in [banks.path, *banks.path.rglob("*")]}

    before, access = files(), os.access
    # Modes do not bind root, who often runs the tests.
    monkeypatch.setattr(os, "access", lambda path, mode: access(path, mode) and (path, mode) != (banks.path, os.W_OK))
    pages = [visitor.get(address) for address in ("/", "/word?word=bank", LABEL, NAME)]
    assert all("read-only" in page.text and 'name="label"' not in page.html for page in pages)
    assert files() == before


def test_words_that_differ_in_case_keep_their_labels_apart(models, runner, visitor):
    texts = [{"text": f"Das Essen war {n} Mal gut. Wir essen um {n} Uhr."} for n in range(4)]
    index = build(texts, words=["Essen", "essen"], lang="de", models=models["bert"], senses=0)
    label([row | {"label": f"of {row['lemma']}"} for row in index.concordance(limit=1)])
    for word in ("Essen", "essen"):
        assert visitor.get("/word/label", word=word).all(r'value="([^"]*)" data-key="\d"') == [f"of {word}"]
