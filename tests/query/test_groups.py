"""How the values of a column fall into groups."""

import pytest

from ctxsim.query import InputError

YEARS = [1789, 1801, 1850, 1899, 1900, 1955, 2021]


@pytest.mark.parametrize(
    ("cells", "options", "pairs"),
    [
        (
            YEARS,
            {},
            "1789-1799 1800-1849, 1800-1849 1850-1899, 1850-1899 1900-1949, 1900-1949 1950-1999, 1950-1999 2000-2021",
        ),
        (YEARS, {"splits": 1900}, "1789-1899 1900-2021"),
        (YEARS, {"period": 200}, "1789-1799 1800-1999, 1800-1999 2000-2021"),
        (YEARS, {"groups": ["2000-2021", "1789-1799"]}, "1789-1799 2000-2021"),
        (["1999-12-31", "2000-01-01 10:00", "3.1.2001", "1999.0", "", "NA"], {"splits": 2000}, "1999 2000-2001"),
        ([10, 9, 100], {}, "9 10, 10 100"),
        (["news", " fiction", "it's"], {}, "fiction it's, fiction news, it's news"),
        (["1990", "1990.0", "2020.0"], {}, "1990 2020"),
        (["news", "news", "News ", "café", "cafe\u0301"], {}, "café news"),
        (["NA", "EU", ""], {}, "EU NA"),
        (["13/03/2020", "10/01/2020", "01/12/2020"], {}, "2020-01 2020-03, 2020-03 2020-12"),
        (["03/13/2020", "10/01/2020", "01/12/2020"], {}, "2020-01 2020-03, 2020-03 2020-10"),
        (["2020-03-09", "2020-03-10 12:00"], {}, "2020-03-09 2020-03-10"),
        (["02 Feb 1901", "1st March 1899", "April 3, 1900"], {}, "1899 1900, 1900 1901"),
        (["19010202", "18990101", "19011231"], {}, "1899 1901"),
        (["01/02/99", "01/01/01"], {}, "1999 2001"),
        (["2020-11", "2021-01", "2020-02"], {}, "2020-02 2020-11, 2020-11 2021-01"),
        (["May", "April", "January"], {}, "January April, April May"),
        (["1910s", "1900s", "1890s"], {}, "1890s 1900s, 1900s 1910s"),
    ],
)
def test_groups_and_their_pairs(made_up, caplog, cells, options, pairs):
    rows = made_up({"x": cell, "file": n} for n, cell in enumerate(cells)).change(by="x", each_pair=True, **options)
    assert ", ".join(f"{row['group1']} {row['group2']}" for row in rows) == pairs
    assert "values of x are too few" not in caplog.text


@pytest.mark.parametrize(
    ("cells", "options", "cause"),
    [
        (YEARS, {"by": "y"}, "No column named 'y'"),
        (YEARS, {"groups": ["1900", "1789-1799"]}, "No group named '1900'. Available: 1789-1799, 1800"),
        (YEARS, {"splits": 1500}, "two groups or more"),
        (YEARS, {"splits": 1900, "period": 5}, "either a period"),
        ([*YEARS, "c. 1900"], {}, "'x' has 'c. 1900'"),
        ([*YEARS, 9999], {}, "Among the years of 'x' is '9999'"),
        (["05/03/2020", "10/01/2020"], {}, "may have the day or the month first"),
        (["01/01/70", "01/01/30"], {}, "have no century"),
        ([f"file {n}" for n in range(21)], {"each_pair": True}, "21 groups make too many pairs"),
    ],
)
def test_groups_that_cannot_be_made(made_up, cells, options, cause):
    with pytest.raises(InputError, match=cause):
        made_up({"x": cell} for cell in cells).change(**{"by": "x"} | options)


def test_excels_days_are_dates_in_a_column_named_so(database, made_up):
    made_up({"Date": days, "length": days} for days in (36525, 36526, 36891))
    query = """SELECT list(DISTINCT "group" ORDER BY "group") FROM use_groups('d', ?)"""
    assert database.execute(query, ["Date"]).fetchall() == [(["1999", "2000"],)]
    assert database.execute(query, ["length"]).fetchall() == [(["36525", "36526", "36891"],)]
