"""Sheets that are old, that a spreadsheet has changed, or that come from an annotation tool."""

import datetime
import json
import shutil
from pathlib import Path

import openpyxl
import pytest

from ctxsim.indexer import label
from ctxsim.query import InputError
from tests.labels.conftest import filled, given, save
from tests.support import files_of


def as_file(rows):
    return save(rows, "old.csv")


def under_a_new_name(rows):
    return save(rows, f"copy {len(list(Path().glob('copy*')))}.csv")


def with_two_columns(rows):
    return as_file([{"key": row["key"], "label": row["label"]} for row in rows])


@pytest.mark.parametrize("saved", [as_file, under_a_new_name, with_two_columns, list])
@pytest.mark.parametrize("correction", ["shore", "-"])
def test_an_old_sheet_adds_its_new_cells_and_undoes_no_correction(banks, caplog, saved, correction):
    sheet = filled(banks.concordance(words="bank", limit=4))
    label(saved(sheet[:3]))
    label([{"key": sheet[0]["key"], "label": correction}])
    label(saved(sheet))
    expected = {row["key"]: row["label"] for row in sheet} | {sheet[0]["key"]: correction}
    assert given(banks) == {key: name for key, name in expected.items() if name != "-"}
    assert "1 of its labels were changed or taken back" in caplog.text
    label(saved(sheet), overwrite=True)
    assert given(banks) == {row["key"]: row["label"] for row in sheet}


def test_only_the_cells_that_were_changed_in_it_count(banks):
    label(filled(banks.concordance(words="bank", limit=3)))
    sheet = banks.concordance(words="bank", limit=3)
    label(word="bank", senses="river", name="shore")
    label([{"key": sheet[1]["key"], "label": "-"}])
    label(save([*sheet[:2], sheet[2] | {"label": "shore"}]))
    assert given(banks) == {sheet[0]["key"]: "shore", sheet[2]["key"]: "shore"}


@pytest.mark.parametrize("between", ["shore", "-"])
def test_a_new_sheet_can_give_an_earlier_label_again(banks, between):
    for number, name in enumerate(["river", between, "river"]):
        [row] = banks.concordance(words="bank", limit=1)
        label(save([row | {"label": name}], f"{number}.csv"))
    assert given(banks) == {row["key"]: "river"}


def test_a_slip_is_mended_in_the_same_file(banks):
    [row] = banks.concordance(words="bank", limit=1)
    for name in ("rivr", "river"):
        label(save([row | {"label": name}]))
    assert given(banks) == {row["key"]: "river"}


@pytest.mark.parametrize("lost", ["labels", "results.duckdb"])
def test_either_copy_of_the_labels_remembers_what_was_replaced(banks, cli, lost):
    label(sheet := save(filled(rows := banks.concordance(words="bank", limit=1))))
    label([{"key": rows[0]["key"], "label": "shore"}])
    shutil.move(banks.path / lost, "lost")
    cli("index", "build")
    label(sheet)
    assert given(banks) == {rows[0]["key"]: "shore"}


@pytest.fixture
def numbered(banks):
    """The fourth row has no label yet."""
    rows = banks.concordance(words="bank", limit=3)
    label([row | {"label": name} for row, name in zip(rows, ["1.10", "1.1", "1-2"], strict=True)])
    return banks.concordance(words="bank", limit=4)


def test_a_spreadsheet_that_mangles_untouched_cells_changes_nothing(banks, numbered):
    before = files_of(banks.path)
    mangled = zip(numbered, ["1.1", "1.1", "02-Jan"], strict=False)
    label(save([row | {"label": name, "stored_label": name} for row, name in mangled]))
    assert files_of(banks.path) == before


@pytest.mark.parametrize("saved", ["1.1", "1,1", "02-Jan", "01. Feb", "1/2/2026", "2026-01-02", "46024"])
def test_a_label_that_may_be_mangled_is_refused(banks, numbered, saved):
    before = given(banks)
    for row in (numbered[0], numbered[3]):
        with pytest.raises(InputError, match="line 2: .* a spreadsheet .* formatted as text"):
            label(save([{"key": row["key"], "label": saved}]))
    assert given(banks) == before


@pytest.mark.parametrize(("cell", "is_text"), [(1.1, False), (datetime.datetime(2026, 1, 2), False), ("1.1", True)])
def test_a_workbook_says_which_cells_are_text(banks, cli, numbered, cell, is_text):
    book = openpyxl.Workbook()
    for row in (["key", "label"], [numbered[3]["key"], cell]):
        book.active.append(row)
    book.save("book.xlsx")
    assert cli("label", "book.xlsx").status == (0 if is_text else 1)
    assert given(banks).get(numbered[3]["key"]) == (cell if is_text else None)


def test_a_file_that_has_the_longer_label_intact_is_not_mangled(banks, numbered):
    label(save([numbered[0], numbered[3] | {"label": "1.1"}]))
    assert given(banks)[numbered[3]["key"]] == "1.1"
    label(save([numbered[3] | {"label": "set 1"}]))
    assert given(banks)[numbered[3]["key"]] == "set 1"


@pytest.mark.parametrize("kind", ["jsonl", "csv", "rows"])
def test_labels_may_be_lists(banks, kind):
    keys = [row["key"] for row in banks.concordance(words="bank", limit=4)]
    rows = [{"key": key, "label": cell} for key, cell in zip(keys, [["é"], [], [7], "[unclear]"], strict=True)]
    Path("tool.jsonl").write_text("\n".join(map(json.dumps, rows)))
    label({"jsonl": "tool.jsonl", "csv": save(rows), "rows": rows}[kind])
    assert given(banks) == {keys[0]: "é", keys[2]: "7", keys[3]: "[unclear]"}
    with pytest.raises(InputError, match="it has 2 labels"):
        label([{"key": keys[1], "label": ["river", "money"]}])
