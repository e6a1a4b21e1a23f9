import csv
import io
import json

import pytest

from ctxsim.query.output import formatting


def written(write, rows, columns=("a",)):
    out = io.StringIO()
    write(columns, rows, out)
    return out.getvalue()


@pytest.mark.parametrize("text", ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =1", "\t=1", "\r=1"])
def test_csv_disarms_formulas_in_cells_and_headers(text):
    assert (
        list(csv.reader(io.StringIO(written(formatting.write_csv, [[text]], [text]), newline=""))) == [[f"'{text}"]] * 2
    )


def test_csv_keeps_numbers_and_ordinary_text():
    cells = [-0.5, "-3", 'a "b", c\r=1', None]
    assert list(csv.reader(io.StringIO(written(formatting.write_csv, [cells]), newline="")))[1] == [
        "-0.5",
        "-3",
        cells[2],
        "",
    ]


def test_json_is_strict_and_loses_no_column():
    assert json.loads(written(formatting.write_json, [[float("nan"), [float("inf"), 1]]], "aa")) == [
        {"a": None, "a_2": [None, 1]}
    ]
    assert json.loads(written(formatting.write_json, [])) == []


def test_markdown_latex_and_terminals_get_text():
    assert formatting.markdown(["ci_low"], [["a|<b>\n*"]]) == "| ci_low |\n|---|\n| a\\|\\<b\\> \\* |\n"
    assert r"\textbackslash{}input\{x\} 5\% a\_b \\" in formatting.latex(["a"], [[r"\input{x} 5% a_b"]])
    assert formatting.readable("\x1b[2J") == r"\x1b[2J"
