"""--where and --without leave the same uses in change, in its shares and in the concordance."""

import numpy as np
import pytest

from ctxsim.indexer import build
from ctxsim.indexer.building import encoding
from ctxsim.query import InputError
from tests.in_process import InProcess
from tests.made_up import document, picked

HOSTILE = "x'); DROP TABLE uses; -- (.*) \\ $1 {0} %"
TEXTS = {
    "plain": "The <b>Security</b> Council met.",
    "capitals": "THE <b>SECURITY</b>  COUNCIL's day.",
    "hyphen": "A <b>security</b>\u2011council vote.",
    "longer": "Two <b>security</b> councillors met.",
    "beside": "The Security Council wants <b>security</b>.",
    "inside a word": "Anti-social <b>security</b> and asocial security.",
    "end of a word": "An asocial <b>security</b>.",
    "apostrophe": "The nation’s <b>security</b> is here.",
    "accent": "The cafe\u0301 <b>security</b> came.",
    "sharp s": "The STRASSE <b>security</b> came.",
    "repeated": "No security security <b>security</b>.",
    "Chinese": "联合国<b>安全</b>理事会开会。",
    "Chinese after letters": "UN<b>安全</b>理事会2020年开会。",
    "other Chinese": "国家<b>安全</b>很重要。",
    HOSTILE: f"My <b>security</b> {HOSTILE} here.",
}


@pytest.fixture(scope="module")
def phrases(models, tmp_path_factory):
    """Each text is there once in each party. A star is only in the plain genre."""
    rows = [
        {"context": f"{text} {party}", "word": "security", "genre": genre, "party": party, "year": 1900 + n}
        for n, (genre, text) in enumerate(TEXTS.items())
        for party in "ab"
    ]
    rows.append(rows[0] | {"context": "A <b>star</b> rose.", "word": "star"})
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(encoding, "start_runner", InProcess())
        return build(rows, index=tmp_path_factory.mktemp("phrases") / "index", models=models["bert"], senses=0)


@pytest.mark.parametrize(
    ("phrase", "left_out"),
    [
        ("Security Council", {"plain", "capitals", "hyphen"}),
        (" security-COUNCIL ", {"plain", "capitals", "hyphen"}),
        ("social security", {"inside a word"}),
        (["nation's security", "café security"], {"apostrophe", "accent"}),
        ("Straße security", {"sharp s"}),
        ("security security", {"repeated"}),
        ("安全理事会", {"Chinese", "Chinese after letters"}),
        (f"security {HOSTILE}", {HOSTILE}),
        ("security .*", set()),
        ("Council", set()),
    ],
)
def test_without_leaves_out_the_uses_inside_a_phrase(phrases, caplog, phrase, left_out):
    assert TEXTS.keys() - {row["genre"] for row in phrases.concordance(words="security", without=phrase)} == left_out
    assert ("leaves none out" in caplog.text) == (not left_out)


@pytest.mark.parametrize(
    ("options", "count", "described"),
    [
        ({"without": "Security Council"}, len(TEXTS) - 3, "without Security Council"),
        ({"where": {"Year": "1902..1909"}}, 8, "Year=1902..1909"),
        ({"where": {"genre": ["LONGER", HOSTILE]}}, 2, f"genre=LONGER; genre={HOSTILE}"),
        ({"where": {"year": "..1905"}, "without": "security council"}, 3, "year=..1905; without security council"),
    ],
    ids=str,
)
def test_change_and_its_shares_count_the_uses_of_the_concordance(phrases, options, count, described):
    assert len(phrases.concordance(words="security", **options)) == 2 * count
    [row] = phrases.change(by="party", words="security", **options)
    assert picked(row, "n1 n2 found1 narrowed_to") == [count, count, count, described]
    shares = phrases.change(by="party", words="security", shares=True, clusters=True, **options)
    assert {(row["n"], row["narrowed_to"]) for row in shares} == {(count, described)}


@pytest.mark.parametrize("by", ["party", "year", "genre"])
def test_a_word_with_no_uses_left_has_a_row_that_says_so(phrases, by):
    [row] = phrases.change(by=by, words="star", where={"year": "1901.."})
    assert picked(row, "n1 n2 change p reason") == [0, 0, None, None, "fewer than 5 uses in both groups"]
    assert phrases.change(by=by, words="star", where={"year": "1901.."}, top=1) == []
    assert phrases.change(by=by, words="star", where={"year": "1901.."}, shares=True, clusters=True) == []


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"where": {"genre": "x' OR true --"}}, "No use of data fits"),
        ({"where": {"genre": []}}, "no value for genre"),
        ({"where": {"party": "a"}}, "two groups or more"),
        ({"where": {"gnere": "plain"}}, "Did you mean 'genre'"),
        ({"where": "genre=plain"}, "a value for each column"),
        ({"without": " - "}, "takes a phrase"),
    ],
    ids=str,
)
def test_a_narrowing_that_cannot_be_meant_names_its_cause(phrases, options, cause):
    with pytest.raises(InputError, match=cause):
        phrases.change(by="party", **options)


def test_narrowed_uses_give_what_an_index_of_them_alone_would(made_up):
    uses = [
        use | {"year": 1900 + n // 6, "genre": "ab"[n % 3 > 0]}
        for n, use in enumerate(document(np.random.default_rng(0), 180))
    ]
    [narrowed] = made_up(uses).change(by="year", where={"genre": "b", "year": "1905.."})
    [alone] = made_up(use for use in uses if use["genre"] == "b" and use["year"] >= 1905).change(by="year")
    assert narrowed == pytest.approx(alone | {"narrowed_to": "genre=b; year=1905.."})
