import errno
import re
import threading

import pytest

from ctxsim.explorer import explore, tasks
from ctxsim.indexer import build, label
from ctxsim.query import Index, InputError
from ctxsim.query.pages import ranking
from tests.cli.test_change import TURNS, write_turns
from tests.explorer.conftest import Visitor
from tests.labels.conftest import filled


def test_the_ranking_sorts_and_searches(banks, visitor):
    def listed(**arguments):
        return visitor.get("/", split=1900, **arguments).all(r'<th scope="row">\s*<a[^>]*>(.*?)</a>')

    ranked = [row["lemma"] for row in banks.change(by="year", splits=1900)]
    assert (listed(), listed(sort="rank", reverse=1)) == (ranked, ranked[::-1])
    assert (listed(sort="word", reverse=1), listed(sort="uses"), listed(q="TA")) == (
        ["star", "bank"],
        ["bank", "star"],
        ["star"],
    )
    assert (
        "Periods need" not in visitor.get("/").text
        and "Periods need years" in visitor.get("/?by=file&split=1900&within=none").text
    )


def test_words_can_be_opened_while_they_are_ranked(banks, visitor, monkeypatch):
    may_start, rank, calls = threading.Event(), ranking.made, []
    monkeypatch.setattr(ranking, "made", lambda *all: calls.append(may_start.wait(120)) or rank(*all))
    monkeypatch.setattr(tasks, "SECONDS_WAITED", 0)
    page = visitor.get("/")
    assert visitor.get(page.all('data-progress="(.*?)"')[0]).html.count('"is_ready":false') == 1
    assert visitor.get(page.all('<li><a href="(.*?)"')[0]).sentences
    assert "<progress" in visitor.get("/word/differences?word=bank").html
    may_start.set()
    monkeypatch.setattr(tasks, "SECONDS_WAITED", 120)
    label(filled(banks.concordance(words="bank", to_label=2)))
    assert ("Which words changed?" in visitor.get("/").text, len(calls)) == (True, 1)


def test_a_ranking_that_fails_late_says_why_and_is_then_tried_again(banks, visitor, monkeypatch):
    may_fail, rank = threading.Event(), ranking.made

    def fail(*_):
        may_fail.wait(120)
        raise InputError("The disk is tired.")

    monkeypatch.setattr(ranking, "made", fail)
    monkeypatch.setattr(tasks, "SECONDS_WAITED", 0)
    [progress] = visitor.get("/").all('data-progress="(.*?)"')
    may_fail.set()
    while "false" in visitor.get(progress).html:
        pass
    monkeypatch.setattr(ranking, "made", rank)
    monkeypatch.setattr(tasks, "SECONDS_WAITED", 120)
    assert "The disk is tired." in visitor.get("/").text and "Which words changed?" in visitor.get("/").text


def test_many_groups_have_shares_and_one_test_but_no_pairs(model, runner, visitor):
    build([{"word": "bank", "context": f"A bank {n}.", "speaker": f"s{n // 2}"} for n in range(60)], models=model)
    assert visitor.get("/word?word=bank&by=speaker&in=s7").sentences == ["A bank 14.", "A bank 15."]
    assert "30 groups make too many pairs" in visitor.get("/?by=speaker&each-pair=1").text
    [row] = Index().change(by="speaker")
    page = visitor.get("/?by=speaker").text
    assert row["change"] is None and row["p_adjusted"] < 0.001
    assert f"{row['p_adjusted']:.1e} No score" in page and "p is for all 30 groups" in page


@pytest.fixture
def dated(model, runner):
    return build(write_turns(), words=list(TURNS), models=model)


def test_the_first_screen_dates_the_words_that_changed_and_sorts_by_it(dated, visitor):
    def listed(**arguments):
        page = visitor.get("/", **arguments)
        dates = page.all('<td class="pair">(.*?)</td>')
        return list(zip(page.all(r'<th scope="row">\s*<a[^>]*>(.*?)</a>'), (date[:4] for date in dates), strict=True))

    assert listed(sort="when") == [("light", "1860"), ("bank", "1900"), ("star", "")]
    assert listed(sort="when", reverse=1) == [("bank", "1900"), ("light", "1860"), ("star", "")]
    assert "and nothing is held fixed. p is for any cut in 1800-1995." in visitor.get("/").text


def test_a_words_page_has_the_rankings_own_row_and_its_real_sides(dated, visitor):
    label(filled(dated.concordance(words="light", to_label=12)))
    [row] = [row for row in dated.change(by="year") if row["lemma"] == "light"]
    page = visitor.get("/word/differences?word=light")
    assert row["p"] < row["p_adjusted"] < 0.001 and f"{row['p']:.1e} {row['p_adjusted']:.1e}" in page.text
    gained, lost = page.text.split("Gained in 1860-1995")[1].split("Lost since 1800-1855")
    years = [[int(year) for year in re.findall(r"(\d+)\.txt", side)] for side in (gained, lost)]
    assert [len(side) for side in years] == [5, 5] and max(years[1]) < 1860 <= min(years[0])
    assert "river" not in gained.partition("My")[2] and "lent" not in lost
    pairs = visitor.get(page.all('<a href="([^"]*)">Compare each period')[0])
    assert "1800-1849 to 1850-1899" in pairs.text and "1900-1949 to 1950-1995" in pairs.text


def test_the_shares_mark_a_change_point_on_a_real_axis(dated, visitor):
    assert "change point" not in visitor.get("/word", word="star").html
    page = visitor.get("/word", word="light", split=[1820, 1860, 1980])
    assert "change point of the word's uses: 1860" in page.text
    [cut] = set(page.all(r'aria-label="change point"[^>]*translate\(([0-9.]+),'))
    first, second, third, _ = map(float, page.all(r" in [0-9-]+: [0-9]+%[^>]*translate\(([0-9.]+),")[:4])
    # The periods' middles are 1809.5, 1839.5 and 1919.5.
    assert (second - first) / (third - first) == pytest.approx(30 / 110)
    assert (float(cut) - first) / (third - first) == pytest.approx(50.5 / 110)


def test_a_rows_trend_has_the_shares_of_its_words_page(dated, visitor):
    [row] = visitor.get("/", q="light").all('<svg class="trend"(.*?)</svg>')
    rose, points = re.search("shares of (.*?) \\(blue", row)[1], re.findall('points="(.*?)"', row)[1].split()
    shares = [row["share"] for row in dated.change(by="year", words="light", shares=True) if row["sense"] == rose]
    assert [1 - float(point.split(",")[1]) / 24 for point in points] == pytest.approx(shares, abs=0.01)
    assert shares[0] < shares[-1]
    assert float(re.search('d="M([0-9.]+) -2V', row)[1]) == pytest.approx(80 * 60 / 195, abs=0.1)


@pytest.mark.parametrize("can_store", [True, False])
def test_a_ranking_is_made_once(banks, monkeypatch, can_store):
    def refuse(*_):
        raise PermissionError(errno.EROFS, "Read-only file system")

    rank, calls = ranking.made, []
    monkeypatch.setattr(ranking, "made", lambda *given: calls.append(given) or rank(*given))
    monkeypatch.setattr(tasks, "SECONDS_WAITED", 120)
    if not can_store:
        monkeypatch.setattr("ctxsim.query.results.rankings.publish_tables", refuse)
    for _ in range(2):
        with explore(port=0, browser=False) as running:
            for address in ("/", "/?sort=word", "/word/differences?word=bank"):
                assert "Adjusted p" in Visitor(running.url).get(address).text
    assert len(calls) == (1 if can_store else 2)
