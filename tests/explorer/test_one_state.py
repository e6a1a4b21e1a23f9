"""What the controls say is what the table, the figure, the sentences, the download and the command have."""

import ast
import re
import threading

import pytest
from markupsafe import Markup
from selenium.webdriver import Keys
from selenium.webdriver.support.ui import Select

from ctxsim.explorer import tasks
from ctxsim.explorer.filters import for_the_browser
from ctxsim.indexer import build, label
from ctxsim.query.pages import ranking
from tests.cli.test_change import TURNS, write_turns
from tests.explorer.test_views import assert_commands_print_its_downloads
from tests.labels.conftest import csv_rows, filled
from tests.support import ROOT

TICKED = "[name=group]:checked"


@pytest.fixture
def parties(model, runner):
    """Whigs speak until 1895, Tories from 1850, and Greens throughout. Each text has its own speaker."""
    sheet = [
        {"file": f"{year}.txt", "speaker": f"s{year}"}
        | {"party": "Green" if year % 15 == 0 else "Whig" if year < 1850 or (year < 1900 and year % 2) else "Tory"}
        for year in range(1800, 2000, 5)
    ]
    return build(write_turns(), words=list(TURNS), models=model, metadata=sheet)


def test_ticked_groups_reach_the_sentences_and_their_file(parties, reader):
    reader.open("word?word=bank&by=party")
    reader.tick("Tory", "Whig")
    reader.click(".grouping > button")
    sense = reader.texts(".story strong")[0]
    reader.click("a.sense")
    expected = parties.concordance(words="bank", senses=sense, where={"party": ["Tory", "Whig"]})
    assert len(expected) < len(parties.concordance(words="bank", senses=sense))
    assert reader.texts(".concordance .group") == [row["party"] for row in expected[:50]]
    assert [row["key"] for row in csv_rows(reader.download("sentences as CSV").read_text())] == [
        row["key"] for row in expected
    ]
    assert "Green" not in reader.texts("#results")[0]


def test_a_held_column_outlasts_the_first_tab_and_limits_the_quotes(parties, reader):
    reader.open("word/differences?word=bank&by=party&group=Tory&group=Whig&within=year&period=50")
    years = [int(text[:4]) for text in reader.texts("article cite")]
    assert len(years) == 10 and set(years) <= set(range(1850, 1900))
    reader.follow("Senses and sentences")
    assert "year is held fixed only under Groups compared" in reader.find("#results").text
    reader.click(".grouping > button")
    reader.follow("Groups compared")
    assert (reader.values("[name=within]")[0], reader.values("[name=period]")) == ("year", ["50"])
    assert [int(text[:4]) for text in reader.texts("article cite")] == years


def test_quotes_are_from_years_that_both_groups_have(parties, visitor):
    page = visitor.get("/word/differences?word=bank&by=party&group=Tory&group=Whig")
    years = set(map(int, page.all("<cite>([0-9]+)")))
    assert years and years <= set(range(1850, 1900))


def test_ticks_outlast_a_new_period(parties, reader):
    for address, ticks, kept in (
        ("?by=party&within=year", ["Tory", "Whig"], ["Tory", "Whig"]),
        ("?by=year", ["1800-1849", "1950-1995"], ["1800-1824", "1825-1849", "1950-1974", "1975-1995"]),
    ):
        reader.open(address)
        reader.tick(*ticks)
        reader.find("[name=period]").click()
        reader.type("25", Keys.ENTER)
        assert reader.values(TICKED) == kept == re.findall(r"--group (\S+)", reader.texts("[data-part=ranking]")[0])


def test_a_ranking_appears_while_she_types_and_keeps_her_ticks(parties, reader, monkeypatch):
    may_start, rank = threading.Event(), ranking.made
    monkeypatch.setattr(ranking, "made", lambda *given: may_start.wait(120) and rank(*given))
    monkeypatch.setattr(tasks, "SECONDS_WAITED", 0)
    reader.open("?by=party")
    reader.tick("Tory", "Whig")
    reader.click(".grouping > button")
    assert reader.values(TICKED) == ["Tory", "Whig"] and reader.texts("progress")
    reader.find("[name=q]").send_keys("lig")
    may_start.set()
    reader.wait(lambda: reader.browser.execute_script("return document.querySelector('table.ranking')"))
    assert reader.browser.switch_to.active_element.get_property("value") == "lig"


def test_too_many_pairs_can_be_narrowed_where_they_are_refused(parties, reader):
    reader.open("?by=speaker&each-pair=1")
    assert "with “Only these groups”, or leave out “Each pair of groups”" in reader.find(".problem").text
    reader.tick("s1800", "s1900", "s1990")
    reader.click(".grouping > button")
    assert not reader.texts(".problem") and len(reader.values(TICKED)) == 3


def test_after_back_the_controls_are_the_tables(parties, reader):
    reader.open("?by=year")
    reader.find("[name=period]").click()
    reader.type("100", Keys.ENTER)
    reader.leave_by(lambda: Select(reader.find("[name=by]")).select_by_value("party"))
    for period in ("100", ""):
        reader.leave_by(reader.browser.back)
        assert (reader.values("select[name=by]"), reader.values(".grouping [name=period]:enabled")) == (
            ["year"],
            [period],
        )
        assert ("--period 100" in reader.texts("[data-part=ranking]")[0]) == bool(period)


def test_the_rankings_file_has_the_search_and_the_sort(parties, reader):
    reader.open("?q=t")
    reader.follow("Word")
    reader.follow("Word")
    assert [row["lemma"] for row in csv_rows(reader.download("ranking as CSV").read_text())] == ["star", "light"]
    assert reader.texts(".ranking tbody th a") == ["star", "light"]


def test_a_form_of_a_word_offers_the_word(model, runner, reader, visitor):
    build([{"word": "go", "context": f"They <b>went</b> {n}."} for n in range(3)], models=model)
    reader.open("")
    reader.type("/", "went", Keys.ENTER)
    reader.click(".offers a")
    assert reader.find("h1").text == "go"
    assert "no word “Went”. Did you mean go ?" in visitor.get("/word?word=Went", 400).text


def test_a_verbs_files_have_the_verb_alone(model, runner, visitor, cli):
    rows = [{"word": "bank", "pos": "nv"[n % 2], "context": f"They bank {n}.", "kind": "ab"[n < 12]} for n in range(24)]
    build(rows, models=model)
    for view, names in (("/word", "shares profile sentences"), ("/word/differences", "change")):
        address = f"{view}?word=bank&pos=v&by=kind"
        assert_commands_print_its_downloads(visitor, cli, address, names)
        for name in names.split():
            assert {row["pos"] for row in csv_rows(visitor.get(address, download=f"{name}.csv").html)} == {"v"}


def test_the_untagged_uses_of_a_homograph_are_a_word_of_their_own(model, runner, visitor, cli):
    build(
        [{"word": "bank", "pos": pos.strip(), "context": f"They bank {n}."} for n, pos in enumerate("nnnnvvv  ")],
        models=model,
    )
    assert [len(visitor.get("/word?word=bank", pos=pos).sentences) for pos in ("", "v", "none")] == [4, 3, 2]
    assert_commands_print_its_downloads(visitor, cli, "/word?word=bank&pos=none", "shares profile sentences")


def test_uses_in_no_group_are_in_no_list(model, runner, visitor):
    build([{"word": "bank", "context": f"A bank {n}.", "kind": ["a", "b", ""][n % 3]} for n in range(9)], models=model)
    assert len(visitor.get("/word?word=bank&by=kind").sentences) == 6


def test_a_found_sentence_opens_in_its_context_with_its_source(banks, reader):
    reader.open("search?text=My+bank+lent+me+sum+951.&pick=3")
    source = "1950.txt, sentence 2 (year: 1950)"
    assert csv_rows(reader.download("neighbours as CSV").read_text())[0]["source"] == source
    reader.click("#neighbours a.plain")
    after = "My bank lent me sum 952. We sat on the bank of river 953."
    assert (reader.texts(".context"), reader.texts("cite")) == (
        ["My bank lent me sum 950.", after],
        [f"banks: {source}"],
    )
    reader.follow("More context")
    assert reader.texts(".context")[1] == f"{after} A star rose 1950 times."


def test_a_labelled_word_is_called_chance_by_the_p_that_is_shown(parties, visitor):
    label(filled(parties.concordance(words=["light", "star"])))
    for word in ("light", "star"):
        [row] = parties.change(by="year", labels=True, words=word)
        text = visitor.get("/word/differences", word=word, show="labels").text
        p = row["senses_p_adjusted"]
        assert ("may be chance" in text) == (word == "star") == (p is None or p >= 0.05)
    assert (
        f"In your labels, change {parties.change(by='year', labels=True, words='light')[0]['senses']:.2f}"
        in visitor.get("/word/differences?word=light&show=labels").text
    )


def test_a_miss_is_explained_by_the_method_that_missed(index, models, reader):
    model, method = models["bert"], "sense-mean-k2"
    reader.open(f"pairs?dataset=pairs&model={model}&layer=1&method={method}")
    best = index.layers("pairs", models=model, methods=method)[0]
    assert f"best layer of {model} under {method} is {best['layer']}" in reader.find("#curves").text
    item, predicted = re.search(r"item (\d+).*predicted (-?[0-9.]+\d)", reader.find("#chosen article a").text).groups()
    reader.click("#chosen article a")
    assert reader.texts(".facts .current") == [f"{model}, layer 1, {method}{predicted}"]
    senses = index.explain("pairs", int(item), model=model, layer=1, method=method)["senses"]
    assert reader.texts("tr.current td:nth-child(3)") == [row["synset"] for row in senses if row["chosen"]] != []


def test_the_best_layer_is_that_of_the_command_and_one_layer_is_drawn_at_its_score(models, runner, visitor):
    index = build(ROOT / "examples/example_en.tsv", models=models["bert"], layers=[2])
    page, rows = visitor.get("/pairs"), index.layers(top=1)
    leading = csv_rows(visitor.get("/pairs", download="leaderboard.csv").html)[0]
    assert (leading["method"], float(leading["value"])) == ("cosine", pytest.approx(rows[0]["value"]))
    assert f"is 2: {rows[0]['value']:.3f}" in page.text
    build([("A <b>bank</b> of a river.", "The <b>bank</b>.")], name="one", models=models["bert"], layers=[2])
    [(score,)] = index.sql("SELECT sim FROM predictions WHERE dataset = 'one' AND method = 'cosine'").fetchall()
    labels = visitor.get("/pairs?dataset=one", download="layers.svg").all(r"<text[^>]*>([−0-9.]+)</text>")
    assert pytest.approx(score, abs=1e-3) in [float(text.replace("−", "-")) for text in labels]


def messages_in(path):
    """Its texts that name an option or SQL, with x for whatever is put into them."""
    tree = ast.parse(path.read_text())
    parts = {id(part) for node in ast.walk(tree) if isinstance(node, ast.JoinedStr) for part in node.values}
    skipped = parts | {id(node.value) for node in ast.walk(tree) if isinstance(node, ast.Expr)}
    for node in ast.walk(tree):
        if isinstance(node, ast.JoinedStr | ast.Constant) and id(node) not in skipped:
            text = "".join(
                str(part.value) if isinstance(part, ast.Constant) else "x" for part in getattr(node, "values", [node])
            )
            if re.search(r"--[a-z]|view `", text) and text.endswith("."):
                yield text


@pytest.mark.parametrize(
    "file",
    ["change/grouping", "change/groups", "change/design", "senses/words", "senses/labels/scores", "senses/neighbours"],
)
def test_messages_speak_of_the_browser(file):
    messages = list(messages_in(ROOT / f"query/{file}.py"))
    # The explorer gives neither an item nor a slot of its own.
    for message in (message for message in messages if "--slot" not in message):
        shown = re.sub("<code>.*?</code>", "", for_the_browser(f"A cause. {message}"))
        assert not re.search(r"--[a-z]|view `|`", Markup(shown).unescape()), message
    assert messages
