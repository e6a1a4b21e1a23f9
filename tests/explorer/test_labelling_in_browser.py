"""Labelling never loses or misdirects work."""

import shutil
import subprocess
from pathlib import Path

import openpyxl
import pytest
from selenium.webdriver import ActionChains, Keys

from ctxsim.indexer import label
from tests.labels.conftest import filled, given

LABEL, NAME = "word/label?word=bank", "word/name?word=bank"


def keys(reader):
    return dict(zip(reader.texts(".choices button kbd"), reader.values(".choices button[data-key]"), strict=True))


def type_names(reader, **sections):
    """Over what the fields have, and then Enter."""
    for section, names in sections.items():
        for name, typed in names.items():
            field = reader.find(f"#{section} [aria-label='Your name for {name}']")
            field.clear()
            field.send_keys(typed)
    reader.leave_by(lambda: field.send_keys(Keys.ENTER))


@pytest.fixture
def tabs(reader):
    first = reader.browser.current_window_handle
    reader.browser.switch_to.new_window("tab")
    second = reader.browser.current_window_handle
    yield lambda number: reader.browser.switch_to.window([first, second][number])
    reader.browser.switch_to.window(second)
    reader.browser.close()
    reader.browser.switch_to.window(first)


def test_each_tab_undoes_its_own_and_overwrites_nothing_unseen(banks, reader, tabs):
    for number in (1, 0):
        tabs(number)
        reader.open(LABEL)
    reader.type("n", "advantage", Keys.ENTER)
    tabs(1)
    reader.type("n", "money", Keys.ENTER)
    assert "labelled “advantage” meanwhile" in reader.find(".problem").text and list(given(banks).values()) == [
        "advantage"
    ]
    reader.open(LABEL)
    assert not reader.texts("[name=undo]")
    reader.type("n", "money", Keys.ENTER)
    tabs(0)
    assert "Undo the label “advantage”" in reader.find("[name=undo]").text
    reader.type("u")
    assert list(given(banks).values()) == ["money"]


def test_a_name_from_another_tab_is_not_overwritten(banks, reader):
    reader.open(NAME)
    label(word="bank", clusters=1, name="theirs")
    type_names(reader, clusters={"cluster 1": "mine"})
    assert "meanwhile" in reader.find(".problem").text and {row["label"] for row in banks.labels()} == {"theirs"}


@pytest.mark.parametrize("typed", ["-", ""])
def test_labelled_sentences_go_only_when_she_has_said_so(banks, reader, typed):
    sense = banks.concordance(words="bank")[0]["sense"]
    label(filled(banks.concordance(words="bank", limit=8)))
    label(word="bank", senses=sense, name="river")
    before = given(banks)
    reader.open(NAME)
    type_names(reader, senses={sense: typed})
    assert given(banks) == before and {row["given_to"] for row in banks.labels()} == {"use"}
    for _ in range(2):  # A second Enter is no yes.
        type_names(reader, labels={"river": typed})
        assert "(6)" in reader.find(".problem").text and given(banks) == before
    reader.click("[name=delete]")
    assert set(given(banks).values()) == {"money"}
    reader.click("[name=undo]")
    assert given(banks) == before


def test_a_number_key_keeps_its_meaning(banks, reader):
    reader.open(LABEL)
    for name in ("river", "money", "odd"):
        reader.type("n", name, Keys.ENTER)
    reader.follow("Name senses")
    type_names(reader, labels={"river": "shore"})
    reader.follow("Label sentences")
    assert keys(reader) == {"1": "shore", "2": "money", "3": "odd"}
    reader.type("u")
    assert keys(reader) == {"1": "river", "2": "money", "3": "odd"}
    reader.type("u")
    reader.type("n", "new", Keys.ENTER)
    assert keys(reader) == {"1": "river", "2": "money", "4": "new"}
    label(word="bank", clusters=1, name="a first")
    reader.open(LABEL)
    assert {"1": "river", "2": "money", "4": "new"}.items() <= keys(reader).items()


def test_twenty_checks_are_one_click_from_the_figure(banks, reader):
    reader.open("word?word=bank")
    reader.follow("check twenty random sentences")
    shortcuts = keys(reader)
    assert all(reader.texts(".senses .definition")) and len(reader.texts(".senses .definition")) >= len(shortcuts) > 2
    for number in range(20):
        assert f"{number} of 20" in reader.find("#checks").text and keys(reader) == shortcuts
        reader.type("3" if "river" in reader.find("blockquote").text else "2")
    reader.follow("See the checked figure")
    assert "Corrected by 20 random checks" in reader.find("#shares figcaption").text


def test_a_refused_name_keeps_the_cursor(banks, reader):
    reader.open(LABEL)
    reader.type("n", "river", Keys.ENTER)
    reader.type("n", "River", Keys.ENTER)
    reader.wait(lambda: reader.browser.switch_to.active_element.get_attribute("name") == "label")
    ActionChains(reader.browser).send_keys(Keys.END, "u").perform()
    assert reader.values("[data-key=n]") == ["Riveru"] and list(given(banks).values()) == ["river"]


def test_names_in_several_fields_are_all_stored(banks, reader):
    label(filled(banks.concordance(words="bank", limit=8)))
    before, sense = given(banks), banks.concordance(words="bank")[0]["sense"]
    reader.open(NAME)
    type_names(reader, labels={"river": "money", "money": "river"}, senses={sense: "slope"})
    assert given(banks) == {key: {"river": "money", "money": "river"}[name] for key, name in before.items()}
    assert [(row["synset"], row["label"]) for row in banks.labels() if row["synset"]] == [(sense, "slope")]


def test_an_unnamed_cluster_is_renamed_among_the_labels(banks, reader):
    label(word="bank", clusters=1, name="first")
    reader.open(NAME)
    type_names(reader, labels={"cluster 2": "second"})
    assert {row["label"] for row in banks.labels()} == {"first", "second"}


@pytest.mark.slow
def test_the_workbook_comes_back_whole_from_libreoffice(banks, visitor):
    if not (office := shutil.which("soffice")):
        pytest.skip("LibreOffice is not installed")
    awkward = ["1-2", "007", "1.10", "=1+1", "TRUE", "3/4", "1e5", "+ve", "sept 1", "žluť"]
    rows = banks.concordance(words="bank", limit=2 * len(awkward))
    label([row | {"label": name} for row, name in zip(rows, awkward, strict=False)])
    Path("sheet.xlsx").write_bytes(visitor.get("/word?word=bank", download="sentences.xlsx").body)
    book = openpyxl.load_workbook("sheet.xlsx")
    column = [cell.value for cell in book.active[1]].index("label")
    for row, name in zip(list(book.active.rows)[1 + len(awkward) :], awkward, strict=False):
        assert row[column].number_format == "@"  # What is typed there stays text.
        row[column].value, row[column].data_type = name, "s"
    book.save("sheet.xlsx")
    profile = f"-env:UserInstallation={Path('office').absolute().as_uri()}"
    for file, kind in (("sheet.xlsx", "ods"), ("saved/sheet.ods", "xlsx")):
        subprocess.run([office, profile, "--headless", "--convert-to", kind, "--outdir", "saved", file], check=True)
    label("saved/sheet.xlsx")
    assert given(banks) == {row["key"]: name for row, name in zip(rows, awkward * 2, strict=True)}
