"""A series gets one row for each word, with the time of its change, and many groups get one test."""

import datetime

import numpy as np
import pytest

from ctxsim.query.vectors.projection import unit
from tests.made_up import WIDTH, in_senses, picked

DATES = "group1 group2 changed_at changed_at_low changed_at_high"
YEARS = list(range(1900, 1940))
MONTHS = [f"{2019 + month // 12}-{1 + month % 12:02}" for month in range(20)]
DAYS = [str(datetime.date(2020, 2, 20) + datetime.timedelta(day)) for day in range(20)]


def stepping(cells, first_new, size=3):
    """Uses that have another sense from one of the cells on."""
    return in_senses({"year": cell, "sense": n >= first_new} for n, cell in enumerate(cells) for _ in range(size))


@pytest.mark.parametrize(
    ("cells", "first_new", "options", "dates"),
    [
        (YEARS, 13, {}, "1900-1912, 1913-1939, 1913, 1913, 1913"),
        ([*YEARS[:10], *YEARS[25:]], 10, {}, "1900-1909, 1925-1939, 1925, 1910, 1925"),
        (YEARS, 20, {"period": 10}, "1900-1919, 1920-1939, 1920, 1920, 1920"),
        (YEARS, 7, {"splits": [1907, 1930]}, "1900-1906, 1907-1939, 1907, 1907, 1907"),
        ([*YEARS[:10], *YEARS[20:]], 10, {"period": 10}, "1900-1909, 1920-1939, 1920, 1910, 1920"),
        (YEARS, 13, {"splits": 1913}, "1900-1912, 1913-1939, 1913, None, None"),
        ([f"4 March {year}" for year in YEARS], 13, {}, "1900-1912, 1913-1939, 1913, 1913, 1913"),
        ([f"{year}s" for year in range(1800, 1900, 10)], 4, {}, "1800s-1830s, 1840s-1890s, 1840s, 1840s, 1840s"),
        (MONTHS, 13, {}, "2019-01 to 2020-01, 2020-02 to 2020-08, 2020-02, 2020-02, 2020-02"),
        (
            [f"{month}-17" for month in MONTHS],
            13,
            {},
            "2019-01 to 2020-01, 2020-02 to 2020-08, 2020-02, 2020-02, 2020-02",
        ),
        (DAYS, 10, {}, "2020-02-20 to 2020-02-29, 2020-03-01 to 2020-03-10, 2020-03-01, 2020-03-01, 2020-03-01"),
        (["January", "February", "April", "May", "June"], 2, {}, "January-February, April-June, April, April, April"),
    ],
)
def test_the_sides_and_the_date_are_named_as_the_column_has_them(made_up, cells, first_new, options, dates):
    index = made_up(stepping(cells, first_new))
    [row] = index.change(by="year", **options)
    assert ", ".join(map(str, picked(row, DATES))) == dates
    assert (row["n1"], row["n1"] + row["n2"], row["p"] < 0.01) == (3 * first_new, 3 * len(cells), True)
    assert index.change(by="year", top=1, **options)[0].items() >= row.items()


def test_a_series_of_grades_is_not_filled_in_like_years(made_up):
    rows = in_senses({"grade": grade, "sense": grade > 20} for grade in (10, 20, 50, 60) for _ in range(6))
    [row] = made_up(rows).change(by="grade", top=1)
    assert picked(row, f"{DATES} is_time") == ["10-20", "50-60", "50", "50", "50", False]


def test_a_step_is_told_from_a_drift(made_up):
    random, (old, new) = np.random.default_rng(0), np.eye(2, WIDTH)
    index = made_up(
        {"lemma": shape, "year": year, "embedding": unit(old + moved * (new - old) + random.normal(0, 0.1, WIDTH))}
        for n, year in enumerate(YEARS)
        for shape, moved in (("step", n >= 25), ("drift", n / 39))
        for _ in range(3)
    )
    rows = index.change(by="year")
    assert {row["lemma"]: row["shape"] for row in rows} == {"step": "step", "drift": "drift"}
    assert {(row["tested"], row["p_adjusted"] < 0.001) for row in rows} == {("any cut in 1900-1939", True)}


@pytest.mark.parametrize("options", [{}, {"period": 5}, {"period": 10}], ids=str)
def test_thin_and_empty_periods_do_no_harm(made_up, options):
    """The word is missing from 1915 to 1929, and has one use in the first and in the last period."""
    years = [1880, *YEARS[:15] * 3, *YEARS[30:] * 3, 1960]
    rows = [{"year": year, "sense": year > 1920} for year in years]
    other = [{"lemma": "steady", "year": year} for year in range(1880, 1961)]
    row, steady = made_up(in_senses(rows + other)).change(by="year", **options)
    assert picked(row, "lemma n1 n2 reason") == ["w", 46, 31, None]
    assert int(row["changed_at_low"]) <= 1920 < int(row["changed_at"]) == int(row["changed_at_high"]) == 1930
    assert row["p"] < 0.001 < 0.05 < steady["p"]


def test_a_word_too_rare_for_any_cut_has_a_reason_and_no_date(made_up):
    rare = [{"lemma": "rare", "year": year} for year in YEARS[::5]]
    brief = [{"lemma": "brief", "year": 1920}] * 20
    rows = made_up(stepping(YEARS, 13) + in_senses(rare + brief)).change(by="year")
    assert [row["lemma"] for row in rows] == ["w", "brief", "rare"]
    for row, uses in zip(rows[1:], (20, 8), strict=True):
        assert set(picked(row, "change p changed_at changed_at_low shape")) == {None}
        assert row["n1"] + row["n2"] == uses and row["reason"].startswith("fewer than 5 uses in")


def test_a_sentence_that_is_repeated_through_a_series_counts_once_in_its_first_year(made_up):
    formula = [use | {"text": "God bless."} for use in stepping(YEARS[::-1], 40, size=1)]
    [row] = made_up(formula + stepping(YEARS, 13)).change(by="year")
    assert picked(row, "changed_at n1 n2 found1 found2") == ["1913", 40, 81, 52, 108]


def test_each_pair_gives_a_row_for_each_period_and_the_next(made_up):
    rows = made_up(stepping(YEARS, 20)).change(by="year", period=10, each_pair=True)
    assert [picked(row, "group1 group2 n1") for row in rows] == [
        ["1900-1909", "1910-1919", 30],
        ["1910-1919", "1920-1929", 30],
        ["1920-1929", "1930-1939", 30],
    ]
    assert [row["p_adjusted"] < 0.01 for row in rows] == [False, True, False]


def test_two_hundred_groups_get_one_test(made_up):
    rows = [
        {"lemma": lemma, "country": f"c{country:03}", "sense": lemma == "split" and country >= 150}
        for lemma, size in (("split", 6), ("same", 6), ("thin", 1))
        for country in range(200)
        for _ in range(size)
    ]
    split, same, thin = made_up(in_senses(rows)).change(by="country")
    assert picked(split, "lemma n1 n2 tested changed_at") == ["split", 6, 6, "all 200 groups", None]
    assert split["group1"] < "c150" <= split["group2"]
    assert split["p"] < 1e-6 < 0.05 < same["p"]
    assert picked(thin, "lemma change p reason") == ["thin", None, None, "fewer than 5 uses in both groups"]
