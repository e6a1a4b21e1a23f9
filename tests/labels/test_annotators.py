"""Several people's labels, and their agreement."""

import krippendorff
import numpy as np
import openpyxl
import pytest

from ctxsim.indexer import label
from ctxsim.query import InputError
from ctxsim.query.store.database import fetch_rows, insert_rows
from tests.labels.conftest import csv_rows, filled, given, save, truth


@pytest.fixture
def disputed(banks, cli):
    """The two agree on all but the first two of twelve sentences."""
    rows = filled(banks.concordance(words="bank", to_check=12))
    second = [row | {"label": "odd"} for row in rows[:2]] + rows[2:]
    assert cli("label", save(rows, "first.csv")).status == 0
    assert "--annotator NAME" in cli("label", save(second, "second.csv")).err and len(banks.labels()) == 12
    outcome = cli("label", "second.csv", "--annotator", "B")
    assert "Krippendorff's alpha: bank 0.67" in outcome.err and "Disputed uses: 2" in outcome.err
    return rows


def test_both_sheets_are_kept_and_a_disputed_use_teaches_nothing(banks, disputed):
    assert banks.sql("SELECT annotator, count(*) FROM given_labels GROUP BY 1 ORDER BY 1").fetchall() == [
        ("B", 12),
        (None, 12),
    ]
    assert given(banks) == {row["key"]: row["label"] for row in disputed[2:]}
    taught = banks.sql("SELECT label, probability FROM use_labels ORDER BY use_id").fetchall()
    assert label()[0]["n"] == 10
    assert not {row["key"] for row in banks.concordance(words="bank", to_label=80)} & {row["key"] for row in disputed}
    label(word="bank", clear=True)
    label(disputed[2:])
    assert banks.sql("SELECT label, probability FROM use_labels ORDER BY use_id").fetchall() == taught


def test_the_sheet_of_disputes_settles_them_and_leaves_the_agreement(banks, cli, disputed):
    agreement = banks.sql("FROM label_agreement").fetchall()
    sheet = csv_rows(cli("concordance", "--disputed", "--format", "csv").out)
    assert {row["key"]: row["disagreement"] for row in sheet} == {
        row["key"]: f"B: odd; unnamed: {row['label']}" for row in disputed[:2]
    }
    [score] = label(save(filled(sheet)))
    assert (score["disputed"], score["n"], len(given(banks))) == (0, 12, 12)
    assert banks.sql("FROM label_agreement").fetchall() == agreement and not banks.concordance(disputed=True)


def test_an_export_keeps_whose_they_are(banks, disputed):
    before = banks.labels(out="all.csv")
    label(word="bank", clear=True)
    label("all.csv")
    assert banks.labels() == before


def test_an_annotator_corrects_her_own_whatever_the_case_of_her_name(banks, disputed):
    label(save(disputed[:2], "third.csv"), annotator="b ")
    assert len(given(banks)) == 12 and len(banks.labels()) == 24


def test_cells_that_came_filled_in_are_not_the_second_persons(banks):
    label(filled(banks.concordance(words="bank", limit=4)), annotator="A")
    sheet = banks.concordance(words="bank", limit=5)
    label([*sheet[:4], sheet[4] | {"label": "money"}], annotator="B")
    assert [row["annotator"] for row in banks.labels()].count("B") == 1
    with pytest.raises(InputError, match="another annotator's"):
        label([sheet[1] | {"label": "-"}])
    label([sheet[0] | {"label": "shore"}])
    assert given(banks)[sheet[0]["key"]] == "shore" and not banks.concordance(disputed=True)


def test_a_word_whose_every_label_is_disputed_has_no_predictions(banks):
    [row] = banks.concordance(words="bank", limit=1)
    [score] = label([row | {"label": name, "Annotator": name} for name in ("x", "y")])
    assert (score["labels"], score["given"], score["like_none"], score["disputed"]) == (0, 0, 80, 1)


def test_a_blind_sheet_has_no_guess_and_no_label(banks, cli):
    label(filled(rows := banks.concordance(words="bank", sort="random", limit=12)), annotator="A")
    cli("concordance", "--word", "bank", "--sort", "random", "--limit", 12, "--blind", "--out", "blind.xlsx")
    header, *cells = openpyxl.load_workbook("blind.xlsx").active.values
    sheet = [dict(zip(header, row, strict=False)) for row in cells]
    assert header == ("key", "lemma", "left", "form", "right", "label", "file", "year", "stored_label")
    assert [(row["key"], row["label"], row.get("stored_label")) for row in sheet] == [
        (row["key"], None, None) for row in rows
    ]
    label([row | {"label": truth(row)} for row in sheet], annotator="B")
    [(alpha, low, high, n)] = banks.sql("SELECT alpha, ci_low, ci_high, n FROM label_agreement").fetchall()
    assert (alpha, high, n) == (1, 1, 12) and 0 < low < 0.7
    with pytest.raises(InputError, match="names whoever filled in"):
        label(annotator="B")


@pytest.mark.parametrize(
    ("annotators", "sentences", "shares", "care"), [(2, 20, [0.5, 0.3, 0.2], 0.9), (3, 40, [0.85, 0.1, 0.05], 0.75)]
)
def test_alpha_is_krippendorffs_and_its_interval_covers(database, annotators, sentences, shares, care):
    random, words, rows = np.random.default_rng(0), {}, []
    for word in range(200):
        true, guesses = random.choice(3, sentences, p=shares), random.choice(3, (annotators, sentences), p=shares)
        words[str(word)] = codes = np.where(random.random(guesses.shape) < care, true, guesses).astype(float)
        codes[random.random(codes.shape) < 0.1] = np.nan
        for who, key in zip(*np.isfinite(codes).nonzero(), strict=True):
            rows.append(("d", str(word), str(codes[who, key]), "use", str(key), *[None] * 7, str(who), None, True))
    database.execute("DELETE FROM ctxsim_given_rows")
    insert_rows(database, "ctxsim_given_rows", rows)
    found = fetch_rows(database, "FROM label_agreement WHERE alpha IS NOT NULL")
    expected = [krippendorff.alpha(words[row["lemma"]], level_of_measurement="nominal") for row in found]
    assert [row["alpha"] for row in found] == pytest.approx(expected)
    assert sum(row["ci_low"] <= care**2 <= row["ci_high"] for row in found) >= 0.92 * len(words)
