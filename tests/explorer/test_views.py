import errno
import logging
import re
import shlex
import shutil
import threading
from pathlib import Path
from urllib.parse import urlencode
from xml.etree import ElementTree

import pytest
from scipy.stats import rankdata

from ctxsim.explorer import explore, rankings
from ctxsim.indexer import build, label
from ctxsim.query import Index, InputError
from ctxsim.query.pages import ranking
from tests.cli.test_change import TURNS, write_turns
from tests.explorer.conftest import Visitor
from tests.labels.conftest import SENTENCES, csv_rows, filled, write_banks
from tests.support import FIXTURES

BANK = "/word?word=bank&split=1900"
MARKUP = "<script>alert('x')</script> & \"{{ 7*7 }}\""


def as_numbers(rows):
    def number(cell):
        try:
            return float(cell)
        except ValueError:
            return cell

    return [{key: number(cell) for key, cell in row.items()} for row in rows]


def assert_commands_print_its_downloads(visitor, cli, address, names):
    page = visitor.get(address)
    lines = [re.sub("</?span>", "", line) for line in page.all('data-part=".*?">(.*?)</code>')]
    commands = dict(zip(page.all('data-part="(.*?)"'), lines, strict=True))
    assert set(commands) == set(names.split())
    for name, line in commands.items():
        program, command, *arguments = shlex.split(line)
        outcome = cli(command, *arguments, *(() if "--format" in arguments else ("--format", "csv")))
        downloaded = csv_rows(visitor.get(address, download=f"{name}.csv").html)
        assert (program, outcome.status) == ("ctxsim", 0), outcome.err
        assert downloaded, line
        assert as_numbers(csv_rows(outcome.out)) == [pytest.approx(row, abs=1e-9) for row in as_numbers(downloaded)], (
            line
        )


@pytest.mark.parametrize(
    ("address", "names"),
    [
        ("/?by=year&period=100", "ranking gains"),
        ("/?split=1900&labels=1", "ranking gains"),
        ("/?each-pair=1&where=year%3D1820..1970&without=bank+of+river+800&within=none", "ranking gains"),
        ("/word?word=bank&where=year%3D1820..1970&without=bank+of+river+820&in=1800-1849", "shares sentences"),
        ("/word/differences?word=bank&each-pair=1&where=year%3D1820..1970&without=bank+lent", "change"),
        (f"{BANK}&kind=river&in=1800-1899&sort=left", "shares sentences"),
        (f"{BANK}&show=senses&documents=text", "shares sentences"),
        ("/word?word=BANK&by=&show=clusters&kind=cluster+1", "shares sentences"),
        ("/word/differences?word=bank&period=50&group=1800-1849&group=1950-1990", "change"),
        ("/word/label?word=bank&split=1900", "next accuracy labels shares"),
        ("/word/label?word=star&random=1", "next"),
        ("/word/name?word=bank", "labels senses clusters"),
        ("/search?text=A+bank+lent+it.&pick=3&lemma=bank", "neighbours"),
    ],
)
def test_each_views_commands_print_its_numbers(banks, visitor, cli, address, names):
    label(filled(banks.concordance(words="bank", to_label=12)))
    assert_commands_print_its_downloads(visitor, cli, address, names)


def test_the_views_of_pairs_too(index, visitor, cli, models):
    Path("it's mine.toml").write_text(f"[en]\nterms = [{{ model = '{models['bert']}', layer = 2 }}]")
    index.score(systems="it's mine.toml")
    assert visitor.get("/", status=302).headers["Location"] == "/pairs?dataset=example_en"
    for address in ("/pairs?system=it's+mine", f"/pairs?dataset=pairs&model={models['gpt2']}&layer=1"):
        assert_commands_print_its_downloads(visitor, cli, address, "systems leaderboard layers pairs")
    assert_commands_print_its_downloads(visitor, cli, "/pairs/item?item=3", "explanation")


def test_the_worst_miss_leads_to_its_explanation(index, visitor, models):
    query = "FROM measure_of('example_en', ?, 1) ORDER BY item, slot"
    scored = index.sql(query, [models["bert"]]).fetchnumpy()
    gaps = abs(rankdata(scored["sim"]) - rankdata(scored["gold"]))
    address = f"/pairs?model={models['bert']}&layer=1"
    assert [float(row["miss"]) for row in csv_rows(visitor.get(address, download="pairs.csv").html)] == sorted(gaps)[
        ::-1
    ][:20]
    explained = visitor.get(visitor.get(address).all('<h3><a href="(.*?)"')[0])
    assert f"Why does item {scored['item'][gaps.argmax()]} score" in explained.text


def test_a_bar_a_sense_and_a_dot_filter_the_sentences(banks, visitor):
    label(filled(banks.concordance(words="bank", to_label=12)))
    page = visitor.get(BANK)
    assert (len(page.sentences), "1 to 50 of 80 sentences" in page.text) == (50, True)
    bars = dict(zip(page.all('class="bar"><title>(.*?):'), page.all('<a href="([^"]*)" class="bar"'), strict=True))
    assert visitor.get(bars["money in 1800-1899"]).sentences == [
        SENTENCES["money"].format(f"{n}3") for n in range(80, 90)
    ]
    [river] = [link for link in page.all('<a href="([^"]*)" class="sense"') if "river" in link]
    assert ["river" in line for line in visitor.get(river).sentences] == [True] * 40
    dots = dict(
        zip(page.all('class="dot".*?<title>(.*?)</title>'), page.all('<a href="([^"]*)" class="dot"'), strict=True)
    )
    assert len(dots) == 80
    assert visitor.get(dots["My bank lent me sum 951."]).all("<blockquote>(.*?)</blockquote>")[0].count("sum 951") == 1


@pytest.mark.parametrize("dates", ["{}-05-17", "May {}", "{}0517"])
def test_a_period_of_dates_filters_exactly(model, runner, visitor, dates):
    rows = [
        {"word": "bank", "context": f"A bank {year}.", "date": dates.format(year), "key": 1}
        for year in range(1890, 1910)
    ]
    build(rows, models=model)
    page = visitor.get("/word?word=bank&by=date&split=1900&in=1900-1909")
    assert page.sentences == [f"A bank {year}." for year in range(1900, 1910)]
    assert "<blockquote>" in visitor.get(page.all('<a href="([^"]*)" class="dot"')[0]).html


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
    monkeypatch.setattr(rankings, "SECONDS_WAITED", 0)
    page = visitor.get("/")
    assert visitor.get(page.all('data-progress="(.*?)"')[0]).html.count('"is_ready":false') == 1
    assert visitor.get(page.all('<li><a href="(.*?)"')[0]).sentences
    assert "<progress" in visitor.get("/word/differences?word=bank").html
    may_start.set()
    monkeypatch.setattr(rankings, "SECONDS_WAITED", 120)
    label(filled(banks.concordance(words="bank", to_label=2)))
    assert ("Which words changed?" in visitor.get("/").text, len(calls)) == (True, 1)


def test_time_is_worded_as_time_and_groups_as_groups(banks, visitor, cli):
    sheet = [
        {"file": f"{year}.txt", "party": "Whig" if year < 1900 else "Tory", "grade": year // 100 - 17}
        for year in range(1800, 2000, 10)
    ]
    build(write_banks(), metadata=sheet)
    in_time = visitor.get("/word/differences?word=bank&split=1900").text
    assert all(
        words in in_time for words in ("From 1800-1899 to 1900-1990", "Gained in 1900-1990", "Lost since 1800-1899")
    )
    for column, last in (("party", "Whig"), ("grade", "2")):
        banks.report("report.html", by=column)
        pages = [visitor.get(view, word="bank", by=column).text for view in ("/", "/word", "/word/differences")]
        texts = [*pages, Path("report.html").read_text(), "".join(cli("change", "--by", column, "--top", 2)[1:])]
        assert not any(words in text for text in texts for words in ("Lost", "Gained", " lost", "From ", "over time"))
        assert f"More typical of {last}" in pages[2] and f"More typical of {last}" in texts[3]


def test_its_figures_are_the_reports(banks, visitor):
    banks.report("report.html", splits=1900, assets="paper")
    svg = visitor.get(BANK, download="shares.svg")
    assert svg.body == Path("paper/senses-banks-bank.svg").read_bytes()
    assert svg.headers["Content-Disposition"] == "attachment; filename=banks-bank-shares.svg"
    drawn = " ".join(" ".join(ElementTree.fromstring(svg.body).itertext()).split())
    top = banks.change(by="year", splits=1900, words="bank", shares=True)[0]
    assert f"{top['share']:.0%} ({top['ci_low']:.0%} to {top['ci_high']:.0%})" in drawn and top["definition"] in drawn
    for address, name in ((BANK, "map"), (BANK, "shares"), ("/", "ranking")):
        assert visitor.get(address, download=f"{name}.pdf").body.startswith(b"%PDF")
        assert "href" not in visitor.get(address, download=f"{name}.svg").html


def test_only_a_search_loads_a_model(banks, visitor, runner):
    for address in (
        "/",
        BANK,
        "/word/label?word=bank",
        "/word/name?word=bank",
        "/search?text=My+bank+lent+me+sum+951.",
    ):
        page = visitor.get(address)
    assert runner.loaded == []
    found = visitor.get(page.all('<a href="([^"]*)">bank</a>')[0])
    assert (len(runner.loaded), "1.00 My bank lent me sum 951." in found.text) == (1, True)
    assert "sum 951" in visitor.get(found.all('class="plain" href="(.*?)"')[0]).text


def test_a_noun_and_a_verb_are_two_words(model, runner, visitor):
    build([{"word": "bank", "pos": "nnv"[n % 3], "context": f"They bank {n}."} for n in range(12)], models=model)
    counts = [len(visitor.get("/word", word="bank", pos=pos).sentences) for pos in ("", "n", "v")]
    assert counts == [8, 8, 4]


def test_users_text_stays_text(model, runner, visitor, cli):
    word, header = "-x'<i>", f"={MARKUP}"
    rows = [
        {"word": word, "context": f"={MARKUP} <b>{word}</b> {n}\x1b.", header.strip("="): [MARKUP, "1..2"][n % 2]}
        for n in range(24)
    ]
    index = build(rows, name=MARKUP, models=model)
    [first], column = index.concordance(limit=1), header.strip("=")
    visitor.post(f"/word/label?word={word}", dataset=MARKUP, word=word, key=first["key"], label=header)
    for view in ("/", "/word", "/word/differences", "/word/label", "/word/name", "/search"):
        page = visitor.get(view, word=word, by=column, text=MARKUP, q=MARKUP)
        assert MARKUP in page.text and page.html.count("<script") == 1 and "<i>" not in page.html
    address = (
        visitor.get("/word", word=word, by=column).all('<a href="([^"]*)" class="bar"')[0].removesuffix("#sentences")
    )
    assert_commands_print_its_downloads(visitor, cli, address, "shares sentences")
    assert len(visitor.get(address).sentences) == 12
    assert csv_rows(visitor.get(address, download="sentences.csv").html)[0]["left"].startswith("'=")
    for name in ("shares", "map"):
        assert "<script" in "".join(
            ElementTree.fromstring(visitor.get(address, download=f"{name}.svg").body).itertext()
        )


@pytest.mark.slow
@pytest.mark.parametrize(
    "view", ["/", "/word", "/word/differences", "/word/label", "/word/name", "/search", "/pairs", "/pairs/item"]
)
def test_a_mistyped_address_gets_a_message(banks, index_of_both, visitor, view):
    names = "dataset word pos by period split group within documents where without each-pair"
    names += " show kind in key sort page pick download system model layer method item"
    for value in ("x'\x00", "99999999"):
        for name in names.split() if view in ("/word", "/pairs") else ["word", "page", "key", "item", "pick"]:
            arguments = {"word": "bank", "text": "A bank", "model": index_of_both * (name == "layer")} | {name: value}
            page = visitor.request("GET", f"{view}?{urlencode(arguments)}")
            assert page.status in (200, 400), (arguments, page.text)


@pytest.fixture
def index_of_both(banks, model):
    build([("A <b>bank</b>.", "The <b>bank</b>.")], models=model)
    return str(model)


def test_an_empty_index_says_what_to_run_and_then_shows_it(visitor, built_banks):
    assert "ctxsim index build FOLDER --all-words" in visitor.get("/").text and not Path("ctxsim-index").exists()
    shutil.copytree(built_banks / "index", "ctxsim-index")
    assert "Which words changed?" in visitor.get("/").text


def test_an_index_of_the_second_release_is_browsed_as_it_is(visitor):
    shutil.unpack_archive(FIXTURES / "release-2.zip")
    database = Path("old").rename("ctxsim-index") / "results.duckdb"
    before = database.read_bytes()
    assert visitor.get("/word?dataset=speeches&word=bank").sentences
    assert "Which sense is this?" in visitor.get("/word/label?dataset=speeches&word=bank").text
    assert database.read_bytes() == before


def test_a_page_has_the_commands_warnings(model, runner, visitor):
    build(
        write_banks(),
        words="bank",
        models=model,
        metadata=[{"file": "1800.txt", "party": "Whig"}, {"file": "1900.txt", "party": "Tory"}],
    )
    Path("banks/2000.txt").write_text("A bank.")
    for address in ("/?by=party", "/word?word=bank&by=party"):
        text = visitor.get(address).text
        assert "2000.txt is new since banks was read" in text and "72 of the uses have no party" in text


def test_a_ranking_that_fails_late_says_why_and_is_then_tried_again(banks, visitor, monkeypatch):
    may_fail, rank = threading.Event(), ranking.made

    def fail(*_):
        may_fail.wait(120)
        raise InputError("The disk is tired.")

    monkeypatch.setattr(ranking, "made", fail)
    monkeypatch.setattr(rankings, "SECONDS_WAITED", 0)
    [progress] = visitor.get("/").all('data-progress="(.*?)"')
    may_fail.set()
    while "false" in visitor.get(progress).html:
        pass
    monkeypatch.setattr(ranking, "made", rank)
    monkeypatch.setattr(rankings, "SECONDS_WAITED", 120)
    assert "The disk is tired." in visitor.get("/").text and "Which words changed?" in visitor.get("/").text


def test_a_programs_own_warnings_still_show(banks, visitor, monkeypatch, capsys):
    monkeypatch.setattr(logging.getLogger(), "handlers", [])
    warning = "is inside the phrase 'no such'"
    assert warning in visitor.get("/?without=no+such").text and capsys.readouterr().err == ""
    banks.change(by="year", without="no such")
    assert capsys.readouterr().err.count(warning) == 1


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


def test_the_shares_mark_a_change_point_once_there_is_one(dated, visitor):
    def marks(word):
        return visitor.get("/word", word=word).all('class="cut">change point: (....)')

    assert marks("light") == []
    visitor.get("/")
    assert (marks("light"), marks("star")) == (["1860"], [])
    page = visitor.get("/word", word="light")
    [line], bars = page.all('<line x1="([0-9.]+)"[^>]*dasharray'), page.all(r'</title>\s*<rect x="([0-9.]+)" width')
    # Two of the ten texts of 1850-1899 come before it.
    assert float(line) == pytest.approx(float(bars[1]) + 0.2 * (float(bars[2]) - float(bars[1])))


def test_narrowing_reaches_the_sentences_the_map_and_the_figures(banks, visitor):
    address = "/word?word=bank&split=1900&where=year%3D1880..1910&without=bank+of+river+880"
    page = visitor.get(address)
    assert (len(page.sentences), len(page.all('class="dot"')), "river 880" in " ".join(page.sentences)) == (
        15,
        15,
        False,
    )
    assert {line[-4:-2] for line in visitor.get(address, **{"in": "1800-1899"}).sentences} == {"88", "89"}
    for view, name in (
        (address, "shares"),
        (address, "map"),
        (page.all('<a href="([^"]*)"[^>]*>Words<')[0], "ranking"),
    ):
        assert "year=1880..1910; without bank of river 880" in visitor.get(view, download=f"{name}.svg").html
    assert "Give COLUMN=VALUE" in visitor.get("/?where=1900").text


def test_several_columns_are_held_fixed_and_none_can_be(model, runner, visitor, cli):
    years = range(1800, 2000, 5)
    sheet = [{"file": f"{year}.txt", "party": "AB"[year % 2], "house": "UL"[year % 3 > 0]} for year in years]
    build(write_turns(), words="bank", models=model, metadata=sheet)
    for within, held in (([], "year is"), (["none"], "nothing is"), (["house", "year"], "house, year are")):
        page = visitor.get("/", by="party", within=within)
        assert f"and {held} held fixed" in page.text
        assert [
            name for name in page.all('<option value="([^"]*)" selected') if name not in ("turns", "party")
        ] == within
    assert_commands_print_its_downloads(visitor, cli, "/?by=party&within=house&within=year", "ranking gains")
    assert_commands_print_its_downloads(visitor, cli, "/word?word=bank&by=party&period=50", "shares sentences")


@pytest.mark.parametrize("can_store", [True, False])
def test_a_ranking_is_made_once(banks, monkeypatch, can_store):
    def refuse(*_):
        raise PermissionError(errno.EROFS, "Read-only file system")

    rank, calls = ranking.made, []
    monkeypatch.setattr(ranking, "made", lambda *given: calls.append(given) or rank(*given))
    monkeypatch.setattr(rankings, "SECONDS_WAITED", 120)
    if not can_store:
        monkeypatch.setattr("ctxsim.query.results.rankings.publish_tables", refuse)
    for _ in range(2):
        with explore(port=0, browser=False) as running:
            for address in ("/", "/?sort=word", "/word/differences?word=bank"):
                assert "Adjusted p" in Visitor(running.url).get(address).text
    assert len(calls) == (1 if can_store else 2)
