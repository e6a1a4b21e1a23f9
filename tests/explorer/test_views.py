import logging
import re
import shlex
import shutil
from pathlib import Path
from urllib.parse import urlencode
from xml.etree import ElementTree

import pytest
from scipy.stats import rankdata

from ctxsim.indexer import build, label
from tests.cli.test_change import write_turns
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
        ("/word?word=bank&where=year%3D1820..1970&without=bank+of+river+820&in=1800-1849", "shares profile sentences"),
        ("/word/differences?word=bank&each-pair=1&where=year%3D1820..1970&without=bank+lent", "change"),
        ("/?sort=word&reverse=1&q=a", "ranking gains"),
        ("/?sort=when&q=TA", "ranking gains"),
        ("/word?word=bank&period=50&group=1800-1849&group=1950-1990&show=senses", "shares profile sentences"),
        (f"{BANK}&kind=river&in=1800-1899&sort=left", "shares profile sentences"),
        (f"{BANK}&show=senses&documents=text", "shares profile sentences"),
        ("/word?word=BANK&by=&show=clusters&kind=cluster+1", "shares profile sentences"),
        ("/word/differences?word=bank&period=50&group=1800-1849&group=1950-1990", "change"),
        ("/word/label?word=bank&split=1900", "next accuracy labels"),
        ("/word/label?word=bank&split=1900&figure=1", "shares"),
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


def test_a_point_a_sense_and_a_dot_filter_the_sentences(banks, visitor):
    label(filled(banks.concordance(words="bank", to_label=12)))
    page = visitor.get(BANK)
    assert (len(page.sentences), "1 to 50 of 80 sentences" in page.text) == (50, True)
    money = [SENTENCES["money"].format(f"{n}3") for n in range(80, 90)]
    assert visitor.get(page.mark("money in 1800-1899")).sentences == money
    [river] = [link for link in page.all('class="s(?:ense|tory plain)" href="([^"]*)"') if "river" in link]
    assert ["river" in line for line in visitor.get(river).sentences] == [True] * 40
    dots = visitor.get(BANK, figure="map").marks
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
    assert "<blockquote>" in visitor.get(page.all('class="line"[^>]*href="([^"]*)"')[0]).html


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
    assert all(
        words in drawn for words in ("“bank” in banks, by year", "1800-1899 (40), 1900-1990 (40)", "95% intervals")
    )
    top = banks.change(by="year", splits=1900, words="bank", shares=True)[0]
    assert (
        f"{top['share']:.0%} ({top['ci_low']:.0%} to {top['ci_high']:.0%})" in svg.html
        and top["definition"][:25] in drawn
    )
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
    for view in (
        "/",
        "/word",
        f"/word?key={first['key']}",
        "/word/differences",
        "/word/label",
        "/word/name",
        "/search",
    ):
        page = visitor.get(view, word=word, by=column, text=MARKUP, q=MARKUP)
        assert MARKUP in page.text and page.html.count("<script") == 1 and "<i>" not in page.html
    address = visitor.get("/word", word=word, by=column).mark("").removesuffix("#sentences")
    assert_commands_print_its_downloads(visitor, cli, address, "shares profile sentences")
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
    names += " show kind in key sort page pick figure use context last notice q download system model layer method item"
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


def test_a_programs_own_warnings_still_show(banks, visitor, monkeypatch, capsys):
    monkeypatch.setattr(logging.getLogger(), "handlers", [])
    warning = "is inside the phrase 'no such'"
    assert warning in visitor.get("/?without=no+such").text and capsys.readouterr().err == ""
    banks.change(by="year", without="no such")
    assert capsys.readouterr().err.count(warning) == 1


def test_narrowing_reaches_the_sentences_the_map_and_the_figures(banks, visitor):
    address = "/word?word=bank&split=1900&where=year%3D1880..1910&without=bank+of+river+880"
    page = visitor.get(address, figure="map")
    assert (len(page.sentences), len(page.marks), "river 880" in " ".join(page.sentences)) == (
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
    assert_commands_print_its_downloads(visitor, cli, "/word?word=bank&by=party&period=50", "shares profile sentences")
