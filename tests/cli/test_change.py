"""What `change` prints for people, and the options that it shares with `concordance` and `report`."""

import random
import subprocess
import sys
from pathlib import Path

import pytest
from rich.text import Text

from ctxsim.indexer import build
from tests.cli.test_provenance import terminal  # noqa: F401

# The year in which each word leaves the river.
TURNS = {"bank": 1900, "light": 1860, "star": None}


def write_turns(folder="turns"):
    """Forty model-written files, with two uses of each word."""
    Path(folder).mkdir(exist_ok=True)
    numbers = iter(random.Random(0).sample(range(100, 1000), 240))
    for year in range(1800, 2000, 5):
        sentences = []
        for word, turn in TURNS.items():
            pattern = "We sat on the {} of river {}." if turn is None or year < turn else "My {} lent me sum {}."
            sentences += [pattern.format(word, next(numbers)) for _ in range(2)]
        Path(folder, f"{year}.txt").write_text(" ".join(sentences))
    return Path(folder)


@pytest.fixture
def turns(runner, models):
    sheet = [
        {"file": f"{year}.txt", "speaker": f"s{year // 10}", "party": "AB"[year // 10 % 2], "house": "UL"[year % 2]}
        for year in range(1800, 2000, 5)
    ]
    return build(write_turns(), words=list(TURNS), models=models["bert"], senses=0, metadata=sheet)


def table_of(outcome):
    header, _, *rows = ([cell.strip() for cell in line[1:-1].split("|")] for line in outcome.out.splitlines())
    return [dict(zip(header, row, strict=True)) for row in rows]


@pytest.mark.parametrize("more", [(), ("--top", 3)])
def test_a_series_shows_when_but_only_for_a_significant_word(turns, cli, more):
    outcome = cli("change", "--by", "year", "--format", "markdown", *more)
    shown, rows = ({row["lemma"]: row for row in rows} for rows in (table_of(outcome), turns.change(by="year")))
    assert {word: row["changed_at"][:4] for word, row in shown.items()} == {"bank": "1900", "light": "1860", "star": ""}
    assert shown["bank"]["changed_at"] == "1900 ({changed_at_low}-{changed_at_high}) step".format(**rows["bank"])
    assert rows["star"]["changed_at"] and "group1" not in shown["star"]
    said = "Each speaker counts as one piece of evidence, and nothing is held fixed. p is for any cut in 1800-1995.\n"
    assert outcome.err == said


def test_one_word_that_may_be_chance_gets_no_date_on_stderr_either(turns, cli):
    [row] = turns.change(by="year", words="star")
    outcome = cli("change", "--by", "year", "--word", "star", "--top", 1)
    assert "may be chance" in outcome.out and row["changed_at"] not in outcome.out + outcome.err


def test_the_first_words_fit_a_terminal(turns, cli, terminal):  # noqa: F811
    terminal(120)
    lines = Text.from_ansi(cli("change", "--by", "year", "--top", 3).out).plain.splitlines()
    assert max(map(len, lines)) <= 120 and any("1900 (1896-1900) step" in line for line in lines)


@pytest.mark.parametrize(
    ("flags", "options", "said"),
    [
        ("", {}, "Each speaker counts as one piece of evidence, and year is held fixed. p is for two groups."),
        ("--within none", {"within": "none"}, "and nothing is held fixed"),
        ("--within house --within year", {"within": ["house", "year"]}, "and house, year are held fixed"),
        ("--documents text", {"documents": "text"}, "Each sentence counts"),
        ("--where house=U", {"where": {"house": "U"}}, "Only some uses count: house=U."),
        ("--without my-bank", {"without": "my-bank"}, "Only some uses count: without my-bank."),
    ],
)
def test_the_options_reach_the_rows_and_are_said(turns, cli, flags, options, said):
    question = "change", "--by", "party", *flags.split()
    assert cli(*question, "--format", "json").rows == turns.change(by="party", **options)
    assert said in cli(*question).err
    assert cli("report", *question[1:], "--word", "bank").status == 0 and said in Path("report.html").read_text()


def test_each_pair_has_the_periods_and_no_change_point(turns, cli):
    rows = table_of(cli("change", "--by", "year", "--word", "bank", "--each-pair", "--format", "markdown"))
    assert [row["group2"] for row in rows] == ["1850-1899", "1900-1949", "1950-1995"] and "changed_at" not in rows[0]
    cli("report", "--by", "year", "--word", "bank", "--each-pair", "--assets", "paper")
    assert Path("paper/change-turns-year.md").read_text().count("| bank |") == 3


def test_the_concordance_leaves_out_a_phrase(turns, cli):
    rows = cli("concordance", "--word", "bank", "--without", "bank of river", "--format", "json").rows
    assert len(rows) == 40 and all("lent" in row["right"] for row in rows)


def test_a_stored_ranking_loads_nothing_heavy(turns):
    turns.change(by="year")
    script = """
import sys
sys.modules.update(scipy=None, vl_convert=None, jinja2=None, flask=None, torch=None)
from ctxsim.cli.main import app
app(["change", "--by", "year", "--top", "3"], standalone_mode=False)
"""
    finished = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert finished.returncode == 0 and "1900 (" in finished.stdout, finished.stderr
