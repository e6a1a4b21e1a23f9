"""The README's examples as they stand, in a new folder: real commands and models, and a real Jupyter kernel."""

import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from jupyter_client.manager import run_kernel

from tests.explorer.conftest import Visitor
from tests.support import ROOT

BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)
NO_WIDGETS = "import sys; sys.modules['ipywidgets'] = None\n"


def shell(line):
    finished = subprocess.run(["bash", "-c", line], capture_output=True, text=True)
    assert finished.returncode == 0, f"{line}\n{finished.stderr}"
    return finished.stdout


def first_page(line):
    usual = signal.signal(signal.SIGINT, signal.default_int_handler)
    with subprocess.Popen(shlex.split(line), stdout=subprocess.PIPE, text=True) as process:
        signal.signal(signal.SIGINT, usual)
        try:
            return Visitor(process.stdout.readline().strip()).get("/word?word=value").text
        finally:
            process.send_signal(signal.SIGINT)


def in_a_kernel(cell):
    messages = []
    with run_kernel() as kernel:
        reply = kernel.execute_interactive(NO_WIDGETS + cell, output_hook=messages.append, timeout=600)["content"]
    assert reply["status"] == "ok", reply.get("evalue")
    return "".join(one["content"]["text"] for one in messages if one["content"].get("name") == "stdout")


@pytest.mark.slow
def test_every_example_runs(monkeypatch):
    """The folder borrows this environment, which `make test` has installed."""
    shutil.copytree(ROOT / "examples", "examples")
    shutil.copy(ROOT / "Makefile", "Makefile")
    Path(".venv").symlink_to(sys.prefix)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("BROWSER", "true")
    printed = {}
    for language, code in BLOCK.findall((ROOT / "README.md").read_text()):
        if language == "python":
            printed["python"] = in_a_kernel(code)
            continue
        for line in (line for line in code.splitlines() if not line.startswith("make test")):
            run = first_page if line.startswith("ctxsim explore") else shell
            printed[line.split()[1]] = run(re.sub("^make (demo|install)", r"\g<0> --assume-old .venv/.core", line))
    assert "uses in inaugural" in printed["explore"] and "is the change point" in printed["explore"]
    assert "subtask2" in printed["evaluate"] and "predicted1" in Path("submission/example_en.csv").read_text()
    assert "bat.n.01" in printed["senses"] and "participate.v.01" in printed["tag"]
    assert re.search(r"value +19\d\d \(", printed["change"]) and re.search(r"afford +19\d\d \(", printed["demo"])
    assert "Benjamini, Y." in Path("ctxsim-demo/report.html").read_text()
    assert "'sim': " in printed["python"] and "'lemma': 'value'" in printed["python"]
