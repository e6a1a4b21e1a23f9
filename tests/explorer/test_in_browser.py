"""The explorer's jobs, with a mouse and a keyboard."""

import shutil
from pathlib import Path

from selenium.webdriver import Keys
from selenium.webdriver.support.ui import Select

from ctxsim.explorer import tasks
from tests.labels.conftest import csv_rows, given, truth


def test_from_the_ranking_to_one_sentence_and_a_file(banks, reader, monkeypatch):
    monkeypatch.setattr(tasks, "SECONDS_WAITED", 0)
    reader.open("")
    reader.wait(lambda: reader.browser.execute_script("return document.querySelector('table.ranking')"))
    monkeypatch.setattr(tasks, "SECONDS_WAITED", 120)
    reader.find("[name=split]").click()
    reader.type("1900", Keys.ENTER)
    reader.type("/", "ban", Keys.ENTER)
    assert reader.texts(".ranking tbody th a") == ["bank"]
    reader.leave_by(reader.browser.back)
    reader.click("#ranking a [aria-label=bank]")
    reader.click(f"#shares a.mark [aria-label^='{banks.concordance(words='bank')[0]['sense']} in 1800']")
    [sense, group] = (chip.split()[0] for chip in reader.texts(".chip"))
    expected = banks.concordance(words="bank", senses=sense, where={"year": "..1899"})
    assert (group, reader.texts("a.line")) == (
        "1800-1899",
        [row["left"] + row["form"] + row["right"] for row in expected],
    )

    address = reader.browser.current_url
    reader.browser.get("about:blank")
    reader.browser.get(address)
    file = reader.download("sentences as CSV")
    assert file.name == "banks-bank-sentences.csv" and "token" not in address
    assert [row["key"] for row in csv_rows(file.read_text())] == [row["key"] for row in expected]

    reader.follow("Map of its uses")
    dot = "#map g.mark-symbol:first-of-type a.mark:last-of-type path"
    about = reader.find(dot).get_attribute("aria-label")
    reader.click(dot)
    assert reader.texts("blockquote") == [about]
    reader.follow("Senses and sentences")
    reader.leave_by(lambda: Select(reader.find("[name=by]")).select_by_value("file"))
    assert "by file" in reader.find("h2").text


def test_more_options_are_typed_in_and_outlast_a_change_of_column(banks, reader):
    reader.open("")
    reader.find("summary").click()
    reader.find("[name=each-pair]").click()
    reader.find("[name=without]").send_keys("bank of river 800")
    reader.find("[name=where]").click()
    reader.type("year=1800..1940", Keys.ENTER)
    options = "--where year=1800..1940 --without 'bank of river 800' --each-pair"
    assert f"--by year {options}" in reader.texts("[data-part=ranking]")[0]
    reader.leave_by(lambda: Select(reader.find("[name=by]")).select_by_value("file"))
    assert f"--by file {options}" in reader.texts("[data-part=ranking]")[0]


def test_labelling_from_the_keyboard(banks, reader):
    reader.open("word?word=bank&split=1900")
    reader.follow("Label sentences")
    names = []
    for _ in range(21):
        name = "river" if "river" in reader.find("blockquote").text else "money"
        if name in names:
            reader.type(str(names.index(name) + 1))
        else:
            reader.type("n", name, Keys.ENTER)
            names.append(name)
    stored = given(banks)
    assert (
        stored == {row["key"]: truth(row) for row in banks.concordance() if row["key"] in stored} and len(stored) == 21
    )
    assert reader.find(".score strong").text.endswith("%")
    reader.wait(lambda: len(reader.texts("#shares a.mark")) == 8)
    skipped = reader.find("blockquote").text
    reader.type("s")
    assert reader.find("blockquote").text != skipped
    reader.type("u")
    assert len(given(banks)) == 20
    reader.follow("Name senses")
    reader.find("[aria-label='Your name for money']").clear()
    reader.find("[aria-label='Your name for money']").click()
    reader.type("finance", Keys.ENTER)
    assert set(given(banks).values()) == {"river", "finance"}


def test_search_by_example(banks, reader):
    reader.open("search")
    reader.type("My bank lent me sum 951.", Keys.ENTER)
    reader.follow("bank")
    reader.click("#neighbours a.plain")
    assert reader.texts("blockquote") == ["My bank lent me sum 951."]


def test_from_the_leaderboard_to_an_explanation(index, reader):
    reader.open("")
    reader.click("#leaderboard tbody a")
    missed = reader.texts("#chosen article .sentence")[0]
    reader.click("#chosen article a")
    assert missed in reader.texts("article .sentence") and reader.find("figure svg").size["width"] > 200


def test_an_empty_page_fills_by_itself(built_banks, reader):
    reader.open("")
    shutil.copytree(built_banks / "index", "copy")
    reader.leave_by(lambda: Path("copy").rename("ctxsim-index"))
    assert reader.find("h1").text == "Which words changed?"


def test_no_view_is_wider_than_a_phone(banks, reader):
    phone = {"width": 380, "height": 800, "deviceScaleFactor": 1, "mobile": False}
    reader.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", phone)
    widths = set()
    for view in ("", "word", "word/differences", "word/name", "word/label", "search"):
        reader.open(f"{view}?word=bank")
        widths.add(reader.browser.execute_script("return document.documentElement.scrollWidth"))
    reader.browser.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})
    assert max(widths) <= 380
