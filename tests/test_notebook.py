"""The Python API in a real Jupyter kernel."""

import pytest
from jupyter_client.manager import run_kernel

from tests.support import EXAMPLE

CELL = """
import sys
sys.modules["ipywidgets"] = None  # As if it were not installed.
from ctxsim.indexer import build, evaluate

index = build({data!r}, models={model!r}, senses=0)
index.export("out", model={model!r}, layer=2)
[score] = [row["value"] for row in evaluate("out", gold={data!r}) if row["metric"] == "subtask2"]
query = "SELECT value FROM leaderboard WHERE layer = 2 AND method = 'cosine' AND metric = 'subtask2'"
[(stored,)] = index.sql(query).fetchall()
print(score, stored)
"""


@pytest.mark.slow
def test_build_and_evaluate_need_no_widgets(models):
    messages = []
    with run_kernel() as kernel:
        cell = CELL.format(data=str(EXAMPLE), model=models["bert"])
        reply = kernel.execute_interactive(cell, output_hook=messages.append, timeout=300)["content"]
    assert reply["status"] == "ok", reply.get("evalue")
    printed = "".join(one["content"]["text"] for one in messages if one["content"].get("name") == "stdout")
    score, stored = map(float, printed.split())
    assert score == pytest.approx(stored, abs=1e-4)
