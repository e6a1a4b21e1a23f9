import re
import sys
from hashlib import md5
from pathlib import Path

import openpyxl
import pytest
from rich.cells import cell_len

from ctxsim.indexer import build, label
from ctxsim.query import InputError
from tests.labels.conftest import csv_rows, filled, truth, write_banks
from tests.support import write_table

CONTRACT = ["key", "lemma", "left", "form", "right", "sense", "probability", "cluster", "label", "weight"]
MODELS = ["sense_model", "cluster_model", "stored_label"]
ODD = [
    ("id", "word", "context", "Label", "note"),
    ("a", "bank", "=1+1 the bank 'x'; DROP TABLE uses", "one", "@home"),
    ("b", "bank", "河岸 河岸 <b>bank</b> e\u0301te\u0301 \x1b[31m", "two", "=SUM(A1)"),
    ("c", "bank", "<b>Banks</b> and banks.", "two", ""),
    ("d", "bank", "Banks and <b>banks</b>.", "", "7"),
]


@pytest.fixture
def odd(model, runner):
    return build(write_table(Path("odd.tsv"), ODD), models=model)


def test_it_has_each_use_with_its_sense_cluster_and_columns(banks, cli):
    rows = cli("concordance", "--dataset", "banks", "--word", "Bank", "--format", "json").rows
    assert list(rows[0]) == [*CONTRACT, "sentence_number", "file", "year", *MODELS]
    stored = banks.sql("""
        SELECT text, form, synset, probability, cluster, extra['year'] FROM uses JOIN use_senses USING (dataset, use_id)
        JOIN use_clusters USING (dataset, use_id) WHERE uses.lemma = 'bank' AND rank = 1 ORDER BY use_id
    """).fetchall()
    shown = ("form", "sense", "probability", "cluster", "year")
    assert [(row["left"] + row["form"] + row["right"], *map(row.get, shown)) for row in rows] == stored
    assert len({row["key"] for row in rows}) == 80
    assert all(re.fullmatch("k[0-9a-f]{14}", row["key"]) for row in rows)


def test_filters_and_orders(banks):
    def bank(**options):
        return banks.concordance(words="bank", **options)

    every = bank()
    assert bank(where={"Year": [1800, "1990"]}) == [row for row in every if row["year"] in ("1800", "1990")]
    assert bank(where={"year": "1850..1900", "cluster": 1}) == [
        row for row in every if 1850 <= int(row["year"]) <= 1900 and row["cluster"] == 1
    ]
    assert bank(senses=every[0]["sense"]) == [row for row in every if row["sense"] == every[0]["sense"]] != every
    assert bank(sort="probability") == sorted(every, key=lambda row: row["probability"])
    assert bank(sort="left") == sorted(every, key=lambda row: row["left"].lower().split()[::-1])
    assert bank(sort="right", limit=3) == sorted(every, key=lambda row: row["right"].strip(".").split())[:3]
    assert [row["lemma"] for row in banks.concordance(limit=2)] == ["bank", "bank", "star", "star"]
    assert bank(where={"year": "x' OR true --"}) == []


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--word", "bnak"], "Did you mean 'bank'"),
        (["--where", "year"], "Give COLUMN=VALUE"),
        (["--where", "yaer=1800"], "Did you mean 'year'"),
        (["--sort", 'x"; --'], "No column named"),
        (["--to-label", "0"], "whole number, from 1"),
        (["--to-label", "3", "--sort", "left"], "with no --limit, --sort or --disputed"),
        (["--to-check", "3", "--where", "year=1800"], "drawn from all of a word's uses"),
        (["--out", "a.pdf"], ".xlsx or .csv"),
    ],
)
def test_bad_options_name_their_fix(banks, cli, options, message):
    outcome = cli("concordance", *options)
    assert (outcome.status, outcome.out) == (1, "") and message in outcome.err


def test_a_period_that_is_written_as_change_prints_it_gets_a_hint(banks, cli):
    assert "For a range, write 1900..1950." in cli("concordance", "--where", "year=1900-1950").err


def test_suggestions_cover_the_senses_and_skip_what_is_labelled(banks):
    first = banks.concordance(words="bank", to_label=2)
    assert {truth(row) for row in first} == {"river", "money"}
    assert banks.concordance(words="bank", to_label=5)[:2] == first
    label(filled(first))
    rest = banks.concordance(words="bank", to_label=1000)
    assert len(rest) == len({row["key"] for row in rest}) == 78 and not any(row["label"] for row in rest)
    assert {row["year"] for row in banks.concordance(to_label=2, where={"year": 1850})} == {"1850"}


def test_a_key_survives_other_spacing_files_and_models(banks, models):
    for path in write_banks("again", range(1700, 2000, 10)).iterdir():
        path.write_text(path.read_text().replace(" of ", "  of\n"))
    again = build("again", words="bank", pos="n", models=models["gpt2"], index="other")
    assert {row["key"] for row in banks.concordance(words="bank")} < {row["key"] for row in again.concordance()}


def test_a_key_is_pinned(odd):
    """Stored labels hang on it."""
    content = md5(b"bank Banksand banks .").hexdigest()
    assert odd.concordance()[3]["key"] == f"k{md5(b'bank').hexdigest()[:3]}{content[:11]}"


@pytest.mark.parametrize("width", [None, 70])
def test_keywords_line_up_in_a_terminal(odd, cli, monkeypatch, width):
    if width:
        monkeypatch.setattr(type(sys.stdout), "isatty", lambda _: True)
        monkeypatch.setenv("COLUMNS", str(width))
    header, *lines = cli("concordance").out.splitlines()
    column = header.index("form")
    for line, form in zip(lines, ["bank ", "bank ", "Banks", "banks"], strict=True):
        assert column in [cell_len(line[: found.start()]) for found in re.finditer(form, line)]
        assert "\x1b" not in line and cell_len(line) <= (width or 1000)


def test_it_opens_in_excel_with_text_as_text(odd, cli):
    printed = cli("concordance", "--format", "csv").out
    assert printed.startswith("\ufeff") and list(csv_rows(printed)[0]) == [
        *CONTRACT,
        "id",
        "Label (data)",
        "note",
        *MODELS,
    ]
    assert [csv_rows(printed)[0][name] for name in ("left", "note")] == ["'=1+1 the ", "'@home"]
    assert cli("concordance", "--out", "odd.xlsx").out == "odd.xlsx\n"
    header, first, second, *_ = openpyxl.load_workbook("odd.xlsx").active.iter_rows()
    assert [cell.value for cell in header][:10] == CONTRACT
    assert [(cell.value, cell.data_type) for cell in (first[2], second[-1 - len(MODELS)])] == [
        ("=1+1 the ", "s"),
        ("=SUM(A1)", "s"),
    ]
    assert first[8].number_format == "@"
    with pytest.raises(InputError, match="may hold your labels"):
        odd.concordance(out="odd.xlsx")


def test_pairs_have_a_concordance_and_no_labels(index, cli):
    assert [row["form"] for row in index.concordance("pairs")][:3] == ["bank", "bank", "dog"]
    assert "holds pairs" in cli("label", "--dataset", "pairs").err


def test_senses_show_their_sentence(odd):
    assert odd.senses()[3]["context"] == "Banks and <b>banks</b>."


def test_single_uses_are_exported_as_they_were_given(odd, cli):
    label(from_column="label")
    assert cli("export", "--with-columns", "--out", "out").status == 0
    rows = csv_rows(Path("out/odd.csv").read_text())
    assert [row["context"].lstrip("'") for row in rows] == [row[2] for row in ODD[1:]]
    assert [(row["Label (given)"], row["label"]) for row in rows] == [(row[3], row[3]) for row in ODD[1:]]
    assert [row["sense"] for row in rows] == [row["synset"] for row in odd.senses()]
    assert rows[3]["predicted"]


def test_a_corpus_is_exported_beside_pairs(banks, model, cli):
    build([("A <b>bank</b>.", "The <b>bank</b>.")], models=model)
    both = ["--dataset", "banks", "--dataset", "data", "--model", model, "--layer", 1]
    assert cli("export", *both, "--with-columns", "--out", "out").status == 0
    assert len(csv_rows(Path("out/banks.csv").read_text())) == 100 and Path("out/data.csv").exists()
    assert "--with-columns" in cli("export", "--dataset", "banks", "--out", "out").err


def test_a_single_use_is_explained(banks, cli):
    label(filled(banks.concordance(words="bank", to_label=6)))
    [row] = banks.concordance(words="bank", where={"label": ""}, limit=1)
    parts = banks.explain("banks", row["key"])
    assert parts == banks.explain("banks", parts["contexts"][0]["use_id"])
    assert parts["senses"][0]["synset"] == row["sense"]
    assert parts["labels"][0]["label"] == parts["neighbours"][0]["label"] == truth(row)
    assert "<b>bank</b>" in cli("explain", "banks", row["key"]).out
    assert "has no use 999" in cli("explain", "banks", 999).err
