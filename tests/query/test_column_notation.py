"""Times and missing values, as corpora write them."""

import pytest

from tests.made_up import in_senses, picked


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("999999999", "1420070400.0"),
        ("1420070399000", "1420070400000"),
        ("Wed Dec 31 23:59:59 +0000 2014", "Thu Jan 01 00:00:00 +0000 2015"),
        ("Wed, 31 Dec 2014 23:59:59 GMT", "Thursday 1 January 2015"),
    ],
)
def test_the_times_of_social_media_are_dates(made_up, before, after):
    uses = in_senses({"created": cell, "sense": cell == after} for cell in [before] * 6 + [after] * 7 + ["-"])
    [row] = made_up(uses).change(by="created", splits=2015)
    assert picked(row, "group2 n1 n2") == ["2015", 6, 7]


@pytest.mark.parametrize(("cells", "groups"), [("a-b", ["a", "b"]), ("+-", ["+", "-"])])
def test_a_dash_is_missing_unless_it_is_a_minus(made_up, cells, groups):
    [row] = made_up(in_senses({"kind": cell, "sense": cell == "-"} for cell in cells * 6)).change(by="kind")
    assert picked(row, "group1 group2 n1 n2") == [*groups, 6, 6]


def test_speeches_with_no_speaker_are_not_one_persons(made_up):
    rows = [{"party": party, "speaker": "-", "file": f"{party}{n}", "sense": n % 2} for party in "ab" for n in range(6)]
    [row] = made_up(in_senses(rows)).change(by="party", documents="speaker")
    assert picked(row, "documents1 documents2") == [6, 6]


def test_the_time_of_a_post_is_held_fixed_as_a_year_is(made_up):
    years = [(year, forum) for year in range(40, 50) for forum in "ab" * 3]
    rows = [{"created_utc": str(year * 31_557_600 + 999), "forum": forum, "sense": year > 44} for year, forum in years]
    [row] = made_up(in_senses(rows)).change(by="forum")
    assert row["within_column"] == "created_utc"
