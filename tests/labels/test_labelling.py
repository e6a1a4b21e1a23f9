from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from scipy.stats import binomtest

from ctxsim.indexer import build, label
from ctxsim.query import InputError
from tests.labels.conftest import SENTENCES, csv_rows, filled, given, save, truth
from tests.support import files_of

RIVER, MONEY = "bank.n.01", "depository_financial_institution.n.01"


def predicted(index):
    return [row["predicted"] for row in index.concordance(words="bank")]


def truths(index):
    return list(map(truth, index.concordance(words="bank")))


def test_the_other_uses_follow_with_no_model(banks, cli, runner):
    sheet = filled(csv_rows(cli("concordance", "--word", "bank", "--to-label", 24, "--format", "csv").out))
    outcome = cli("label", "--dataset", "banks", save(sheet), "--format", "json")
    assert predicted(banks) == truths(banks) and runner.loaded == []
    assert given(banks) == {row["key"]: row["label"] for row in sheet}
    [(count, least, most)] = banks.sql(
        "SELECT count(*), min(probability), max(probability) FROM use_labels WHERE NOT is_given"
    ).fetchall()
    assert count == 56 and 0.5 < least < most < 1
    checks = [name for (name,) in banks.sql("SELECT label FROM use_labels WHERE is_check").fetchall()]
    [score], n = outcome.rows, len(checks)
    expected = [1, binomtest(n, n).proportion_ci(method="wilsoncc").low, max(map(checks.count, SENTENCES)) / n, n]
    assert [score[key] for key in ("accuracy", "ci_low", "baseline", "n")] == pytest.approx(expected, abs=1e-4)
    assert 12 <= n < 16
    assert banks.concordance(senses="money") == [
        row for row in banks.concordance(words="bank") if truth(row) == "money"
    ]


def test_her_own_label_wins_and_lowers_the_accuracy(banks):
    sheet = filled(banks.concordance(words="bank", to_check=20))
    odd = next(row for row in sheet if row["label"] == "river")
    odd["label"] = "money"
    [score] = label(pd.DataFrame(sheet))
    assert [row["predicted"] for row in banks.concordance(where={"key": odd["key"]})] == ["money"]
    assert score["accuracy"] == 19 / 20


def test_a_use_like_none_of_her_senses_is_marked(banks):
    label(filled(row for row in banks.concordance(words="bank", limit=12) if truth(row) == "river"))
    assert predicted(banks) == [name if name == "river" else "(like none)" for name in truths(banks)]
    assert banks.sql("SELECT max(probability) FROM use_labels WHERE is_like_none").fetchall()[0][0] < 0.5


def test_importing_twice_or_handing_back_predictions_changes_nothing(banks, cli):
    cli("label", save(filled(banks.concordance(words="bank", to_label=4))))
    before = files_of(banks.path)
    assert "already" in cli("label", "sheet.csv").err
    Path("all.csv").write_text(cli("concordance", "--format", "csv").out)
    assert cli("label", "all.csv").status == 0
    assert files_of(banks.path) == before


def test_an_empty_cell_keeps_a_label_and_a_hyphen_takes_it_back(banks, caplog):
    caplog.set_level("INFO")
    one, other, third = filled(banks.concordance(words="bank", to_label=3))
    label([one, other, third])
    label([one | {"label": ""}, other | {"label": "-"}, third | {"label": "new"}])
    assert given(banks) == {one["key"]: one["label"], third["key"]: "new"}
    assert "0 added, 1 changed, 1 taken back" in caplog.text and "nothing under label: 1 of 3" in caplog.text


def test_a_sheet_typed_with_spaces_after_its_commas_is_read(banks):
    [row] = banks.concordance(words="bank", limit=1)
    Path("typed.csv").write_text(f'key, label\n{row["key"]}, "shore, edge"\n')
    label("typed.csv")
    assert given(banks) == {row["key"]: "shore, edge"}


def test_keys_that_were_sorted_alone_are_refused_and_garbled_sentences_are_not(banks, cli):
    rows = filled(banks.concordance(words="bank", limit=8))
    slipped = [row | {"key": key} for row, key in zip(rows, sorted(row["key"] for row in rows), strict=True)]
    assert "sorted without the others" in cli("label", save(slipped)).err and given(banks) == {}
    label([row | {"left": "???", "right": "#NAME?"} for row in rows])
    assert given(banks) == {row["key"]: row["label"] for row in rows}


@pytest.mark.parametrize("program", ["semicolons", "unicode text", "workbook", "two columns"])
def test_it_is_read_as_any_program_saves_it(banks, program):
    names = {"river": "rivière", "money": "=dépôt, 1-2"}
    rows = [row | {"label": names[truth(row)]} for row in banks.concordance(words="bank", to_label=6)]
    if program == "workbook":
        banks.concordance(words="bank", to_label=6, out=(file := "sheet.xlsx"))
        book = openpyxl.load_workbook(file)
        for line, row in enumerate(rows, 2):
            book.active.cell(line, 9, row["label"] + " ").data_type = "s"
        book.active.insert_rows(1)
        book.active["A1"] = "My labels"
        book.save(file)
    elif program == "two columns":
        file = save(
            [{"Label": "'" * row["label"].startswith("=") + row["label"], "KEY": row["key"].upper()} for row in rows]
        )
    else:
        file = save(
            rows,
            "sheet.txt",
            *(["cp1252"] if program == "semicolons" else ["utf-16"]),
            delimiter=";" if program == "semicolons" else "\t",
        )
    label(file)
    assert given(banks) == {row["key"]: row["label"] for row in rows}


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"key": "k000"}, "line 3: no use in banks has the key 'k000'"),
        ({"key": ""}, "line 3: it has a label and no key"),
        ({"label": "Money "}, "both 'Money' and 'money'"),
        ({"label": "River"}, "both 'River' and 'river'"),
    ],
)
def test_a_bad_row_is_reported_before_anything_is_stored(banks, cli, changes, message):
    rows = filled(banks.concordance(words="bank", limit=8))
    label(rows[:1])
    before, sheet = files_of(banks.path), [rows[3], rows[7] | changes]
    outcome = cli("label", save(sheet))
    assert outcome.status == 1 and message in outcome.err and files_of(banks.path) == before


def test_a_likely_slip_is_told(banks, caplog):
    rows = banks.concordance(words="bank", limit=4)
    label([row | {"label": name} for row, name in zip(rows, ["money", "monney", "sense 1", "sense 2"], strict=True)])
    assert [one for one in caplog.messages if "slip" in one] == [
        "bank has both 'money' and 'monney'. If one is a slip, correct it."
    ]


def test_a_repeated_sentence_has_one_label_and_is_scored_once(models, runner, caplog):
    texts = [SENTENCES[name].format(n) for name in SENTENCES for n in range(3)]
    rows = [
        {"word": "bank", "context": text, "mine": "ab"[n // 3], "rater": copy}
        for copy in "xy"
        for n, text in enumerate(texts)
    ]
    index = build(rows, models=models["bert"], senses=0, lang="cs")
    [score] = label(from_column="Mine")
    assert (score["given"], score["n"], score["accuracy"]) == (12, 6, None)
    sheet = index.concordance()
    label([sheet[0] | {"label": "c"}, *sheet[1:6]])
    assert [row["label"] for row in index.concordance()][::6] == ["c", "c"]
    with pytest.raises(InputError, match="give both one label"):
        label([sheet[0] | {"label": "d", "stored_label": "c"}, sheet[6] | {"label": "e", "stored_label": "c"}])
    label(from_column="rater")
    assert "6 sentences have several labels" in caplog.text


def test_senses_are_merged_and_renamed(banks, cli):
    before = banks.concordance(words="bank")
    assert cli("label", "--word", "bank", "--sense", RIVER, "--sense", "bank.n.03", "--as", "slope").status == 0
    summed = banks.sql(f"""
        SELECT sum(probability) FILTER (synset IN ('{RIVER}', 'bank.n.03')), sum(probability) FROM use_senses
        GROUP BY use_id HAVING any_value(lemma) = 'bank' ORDER BY use_id
    """).fetchall()
    for old, new, (total, listed) in zip(before, banks.concordance(words="bank"), summed, strict=True):
        assert (new["predicted"], new["label"]) == ({RIVER: "slope"}.get(old["sense"], old["sense"]), None)
        assert new["predicted_probability"] == pytest.approx(
            (total if old["sense"] == RIVER else old["probability"]) / listed, abs=1e-4
        )
    label(word="bank", senses=["slope", MONEY], name="any")
    assert {new for old, new in zip(before, predicted(banks), strict=True) if old["sense"] in (RIVER, MONEY)} == {"any"}
    assert "Did you mean 'any'" in cli("label", "--word", "bank", "--sense", "anny", "--as", "x").err


def test_correcting_one_sense_leaves_the_other_senses(banks):
    before = banks.concordance(words="bank")
    label([before[0] | {"label": "bank.n.03"}])
    after = predicted(banks)
    assert after[0] == "bank.n.03"
    assert {new for old, new in zip(before, after, strict=True) if old["sense"] == MONEY} == {MONEY}


def test_one_new_label_among_a_few_checks_leaves_the_other_senses(banks):
    before = banks.concordance(words="bank")
    first, second = [row for row in before if row["sense"] != MONEY][:2]
    label([first | {"label": first["sense"]}, second | {"label": "ridge"}])
    after = predicted(banks)
    assert {new for old, new in zip(before, after, strict=True) if old["sense"] == MONEY} == {MONEY}
    assert after[before.index(second)] == "ridge"


@pytest.mark.parametrize("named", [{"senses": "bank.n.03"}, {"senses": MONEY}, {"clusters": 1}])
def test_a_name_leaves_her_sentences_their_force_and_can_be_taken_back(banks, named):
    label(filled(banks.concordance(words="bank", to_label=12)))
    before = banks.concordance()
    first = banks.concordance(words="bank", where={"cluster": 1})[0]
    name = truth(first) if "clusters" in named else "money" if named["senses"] == MONEY else "ridge"
    label(word="bank", name=name, **named)
    assert predicted(banks) == truths(banks)
    label(word="bank", name="-", **named)
    assert banks.concordance() == before


def test_the_order_of_the_evidence_changes_nothing(banks):
    rows, results = banks.concordance(words="bank", to_check=12), []
    steps = [
        {"file": [{"key": row["key"], "label": MONEY if truth(row) == "money" else "river"} for row in rows]},
        {"word": "bank", "senses": MONEY, "name": "money"},
        {"word": "bank", "clusters": 2, "name": truth(banks.concordance(words="bank", where={"cluster": 2})[0])},
        {"inventory": [{"word": "bank", "label": "river", "definition": "sloping land by water"}]},
    ]
    for order in (steps, steps[::-1]):
        for step in order:
            label(**step)
        results.append((banks.concordance(words="bank"), label()))
        label(word="bank", clear=True)
    assert results[0] == results[1]
    assert [row["predicted"] for row in results[0][0]] == truths(banks)


def test_clusters_are_renamed_and_merged(banks, cli):
    clusters = np.array([row["cluster"] for row in banks.concordance(words="bank")])
    assert cli("label", "--word", "bank", "--cluster", 2, "--as", "second").status == 0
    assert predicted(banks) == ["second" if one == 2 else f"cluster {one}" for one in clusters]
    assert banks.sql("SELECT n, accuracy FROM label_scores").fetchall() == [(0, None)]
    label(word="bank", clusters=range(1, clusters.max() + 1), name="all")
    assert set(predicted(banks)) == {"all"}
    assert "Correct --cluster" in cli("label", "--word", "bank", "--cluster", 99, "--as", "x").err
    assert "--as" in cli("label", "--word", "bank", "--cluster", 1).err


@pytest.mark.parametrize("dash", ["-", " -\u200b"])
def test_deleting_a_label_from_all_its_sentences_asks_first(banks, cli, dash):
    label(filled(banks.concordance(words="bank", limit=8)))
    deleting = "label", "--word", "bank", "--sense", "river", "--as", dash
    assert cli(*deleting).status == 1 and len(given(banks)) == 8
    assert cli(*deleting, "--yes").status == 0 and set(given(banks).values()) == {"money"}


def test_clearing_a_word_asks_first(banks, cli, monkeypatch):
    label(filled(banks.concordance(to_label=2)))
    assert cli("label", "--word", "bank", "--clear").status == 1 and len(banks.labels()) == 4
    monkeypatch.setattr("builtins.input", lambda: "y")
    assert cli("label", "--word", "bank", "--clear").status == 0
    assert banks.sql("SELECT DISTINCT lemma FROM use_labels").fetchall() == [("star",)]
