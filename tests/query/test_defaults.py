"""What `change` takes for the unit of evidence, and what it holds fixed, unless it is told."""

import pytest

from ctxsim.query import InputError
from tests.made_up import in_senses, picked


def speeches(presidents=16, **columns):
    """Each president has four years, and a speech with two uses in each. A column is a function of a speech."""
    rows = [
        {"file": f"{1800 + n}.txt", "year": 1800 + n, "president": f"p{n // 4}", "party": "DR"[n // 4 % 2]}
        for n in range(4 * presidents)
    ]
    return in_senses(row | {name: cell(row) for name, cell in columns.items()} for row in rows for _ in range(2))


def asked_alike(index, column, **options):
    """The cell of the ranking's row, which the shares must have too."""
    [row], shares = index.change(**options), index.change(shares=True, clusters=True, **options)
    assert {share[column] for share in shares} == {row[column]}
    return row[column]


@pytest.mark.parametrize(
    ("options", "unit"),
    [
        ({"by": "party"}, "president"),
        ({"by": "year"}, "president"),
        ({"by": "year", "splits": 1830}, "president"),
        ({"by": "president"}, "file"),
        ({"by": "party", "documents": "FILE"}, "file"),
        ({"by": "party", "documents": "text"}, "text"),
        ({"by": "party", "where": {"year": "1800..1815"}}, "file"),
    ],
    ids=str,
)
def test_the_coarsest_column_that_keeps_to_a_group_is_the_unit(made_up, options, unit):
    assert asked_alike(made_up(speeches()), "documents_column", **options) == unit


def test_the_unit_is_what_is_counted_also_in_sql(made_up):
    index = made_up(speeches())
    counts = [index.change(by="party", documents=unit)[0]["documents1"] for unit in (None, "file", "text")]
    assert counts == [8, 32, 64]
    assert {row["document"] for row in index.rows("FROM use_groups('d', 'party')")} == {f"p{n}" for n in range(16)}
    shares = index.rows("FROM sense_shares('d', 'party', clusters := true)")
    assert [picked(row, "documents documents_column") for row in shares] == [[8, "president"]] * 2


@pytest.mark.parametrize(
    ("by", "cell"),
    [
        ("year", lambda row: row["year"]),
        ("year", lambda row: f"session {row['year'] - 1799}"),
        ("year", lambda row: f"{row['year'] // 10}0s"),
        ("country", lambda row: row["country"].upper() + " republic"),
        ("party", lambda row: f"the {row['party']} party"),
        ("party", lambda row: f"topic {row['file']}"[:7]),
    ],
    ids=["the year", "a session", "the decade", "a country's name", "a party's name", "across the groups"],
)
@pytest.mark.parametrize("years", [10, 80])
def test_another_name_for_the_groups_is_no_unit(made_up, caplog, by, cell, years):
    rows = [
        {"file": f"{n % 9}-{n}", "year": 1800 + n // 4, "country": f"c{n % 13}", "party": "DR"[n % 2]}
        for n in range(4 * years)
    ]
    index = made_up(in_senses({"file": row["file"], by: row[by], "folder": cell(row)} for row in rows))
    assert asked_alike(index, "documents_column", by=by) == "file"
    assert "folder" not in caplog.text


def test_participants_numbered_like_years_are_a_unit_and_are_held_as_levels(made_up):
    columns = {"president": lambda row: 1001 + int(row["president"][1:]), "task": lambda row: "ab"[row["year"] % 2]}
    index = made_up(speeches(**columns))
    assert index.change(by="party")[0]["documents_column"] == "president"
    assert index.change(by="task", within="president")[0]["within_groups"].startswith("1001, 1002, 1003")


def test_too_few_values_are_no_unit_and_get_a_warning(made_up, caplog):
    index = made_up(speeches(presidents=6))
    assert asked_alike(index, "documents_column", by="party") == "file"
    assert "6 values of president are too few" in caplog.text
    caplog.clear()
    [row] = index.change(by="party", documents="president")
    assert (picked(row, "documents1 p"), "too few" in caplog.text) == ([3, None], False)


def test_a_speech_with_no_president_is_its_own_unit(made_up):
    index = made_up(speeches(president=lambda row: "" if row["year"] < 1804 else row["president"]))
    assert picked(index.change(by="party")[0], "documents_column documents1 documents2") == ["president", 11, 8]


@pytest.mark.parametrize(
    ("options", "held", "described"),
    [
        ({"by": "party"}, "year", "a trend from 1800 to 1863"),
        ({"by": "party", "splits": 1830}, "year", "1800-1829, 1830-1863"),
        ({"by": "party", "within": "None"}, None, None),
        ({"by": "party", "within": "Genre"}, "genre", "law, war"),
        ({"by": "party", "within": ["genre", "year", "GENRE"]}, "genre, year", "law, war; a trend from 1800 to 1863"),
        ({"by": "party", "within": ["genre", "year"], "period": 50}, "genre, year", "law, war; 1800-1849, 1850-1863"),
        ({"by": "sentiment"}, "year", "a trend from 1800 to 1863"),
        ({"by": "year"}, None, None),
        ({"by": "decade"}, None, None),
        ({"by": "year", "within": "genre"}, "genre", "law, war"),
    ],
    ids=str,
)
def test_the_year_is_held_unless_the_groups_are_time(made_up, options, held, described):
    columns = {
        "genre": lambda row: ("law", "war")[row["year"] % 2],
        "sentiment": lambda row: row["year"] % 3,
        "decade": lambda row: f"{row['year'] // 10}0s",
    }
    [row] = made_up(speeches(**columns)).change(**options)
    assert picked(row, "within_column within_groups reason") == [held, described, None]


@pytest.mark.parametrize("by", ["era", "president"])
def test_periods_under_other_names_hold_no_year(made_up, caplog, by):
    is_late = {"era": lambda row: "late" if row["year"] >= 1832 else "early", "sense": lambda row: row["year"] >= 1832}
    index = made_up(speeches(**is_late))
    [row] = index.change(by=by)
    assert (row["within_column"], row["p"] < 0.001, "hardly share a year" in caplog.text) == (None, True, True)
    [row] = index.change(by=by, within="year")
    assert picked(row, "change reason") == [None, "the groups cannot be told from what is held fixed"]


def test_a_few_uses_with_no_year_are_left_out_with_a_warning(made_up, caplog):
    index = made_up(speeches(year=lambda row: "" if row["year"] % 16 == 0 else row["year"]))
    assert picked(index.change(by="party")[0], "n1 n2 within_column") == [56, 64, "year"]
    assert "8 of the uses have no year, and are left out" in caplog.text
    assert picked(index.change(by="party", within="none")[0], "n1 n2") == [64, 64]


@pytest.mark.parametrize("is_dated", [lambda year: year % 4 == 0, lambda year: year % 3], ids=["most", "one group"])
def test_a_year_that_a_group_mostly_lacks_is_not_held_unasked(made_up, caplog, is_dated):
    columns = {
        "genre": lambda row: "abc"[row["year"] % 3],
        "year": lambda row: row["year"] if is_dated(row["year"]) else "",
        "sense": lambda row: row["year"] % 3 == 0,
    }
    [row] = made_up(speeches(**columns)).change(by="genre")
    assert picked(row, "group1 n1 within_column") == ["a", 44, None]
    assert "have no year, so it is not held fixed" in caplog.text and "left out" not in caplog.text


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"within": ["none", "year"]}, "either that or columns"),
        ({"within": "yaer"}, "Did you mean 'year'"),
        ({"within": "none", "period": 10}, "Periods need years"),
        ({"shares": True, "clusters": True, "period": 10}, "Periods need years"),
        ({"shares": True, "each_pair": True}, "Leave out"),
    ],
    ids=str,
)
def test_what_cannot_be_held_is_refused(made_up, options, cause):
    with pytest.raises(InputError, match=cause):
        made_up(speeches()).change(by="party", **options)
