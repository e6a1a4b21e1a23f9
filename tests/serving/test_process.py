"""A scorer with its real child process, in a script that has no __main__ guard."""

import subprocess
import sys
import time
from pathlib import Path

import pytest

SCRIPT = """
import os, signal, sys, threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from ctxsim.indexer import load

def children():
    return [int(pid) for file in Path("/proc/self/task").glob("*/children") for pid in file.read_text().split()]

def agrees(number):
    return abs(scorer.compare(*pairs[number])[0]["sim"] - expected[number]) < 1e-3

signal.signal(signal.SIGINT, signal.default_int_handler)
pairs = [(f"{n} <b>{word}</b> fell.", "A <b>star</b> rose.") for n, word in enumerate(["bank", "dog", "tree"] * 8)]
scorer = load(model=sys.argv[1], method="sense-mean-k3")
with ThreadPoolExecutor(4) as threads:
    sims = list(threads.map(lambda pair: scorer.compare(pair)[0]["sim"], pairs))
expected = [row["sim"] for row in scorer.compare(pairs)]
assert len(set(expected)) == len(pairs) and all(abs(one - other) < 1e-3 for one, other in zip(sims, expected))

[worker] = children()
os.kill(worker, signal.SIGSTOP)
threading.Timer(0.5, os.kill, [os.getpid(), signal.SIGINT]).start()
try:
    scorer.compare(pairs[0])
    sys.exit("it was not interrupted")
except KeyboardInterrupt:
    assert agrees(1)

[worker] = children()
os.kill(worker, signal.SIGSTOP)
threading.Timer(0.5, os.kill, [worker, signal.SIGKILL]).start()
assert agrees(2)

if (fork := os.fork()) == 0:
    scorer.close()
    os._exit(0)
os.waitpid(fork, 0)
[worker] = children()
assert agrees(3) and children() == [worker]
print(worker, flush=True)
os.kill(os.getpid(), signal.SIGKILL)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_it_survives_threads_an_interrupt_and_a_dead_worker_and_leaves_no_process(models):
    Path("script.py").write_text(SCRIPT)
    finished = subprocess.run([sys.executable, "script.py", models["bert"]], capture_output=True, text=True)
    assert finished.stdout, finished.stderr
    status, deadline = Path(f"/proc/{int(finished.stdout)}/status"), time.monotonic() + 60
    while status.exists() and "zombie" not in status.read_text():
        assert time.monotonic() < deadline, "the worker outlived its parent"
        time.sleep(0.05)


@pytest.mark.parametrize("end", ["process.close()", "del process"])
def test_a_process_ends_when_it_is_closed_or_forgotten(end):
    names = {}
    exec("from ctxsim.indexer.runners.process import EncodingProcess; process = EncodingProcess()", names)
    child = names["process"]._child
    assert child.poll() is None
    exec(end, names)
    assert child.poll() is not None
