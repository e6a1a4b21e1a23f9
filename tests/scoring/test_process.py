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
@pytest.mark.slow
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
    exec("from ctxsim.indexer.encoders.runners.process import EncodingProcess; process = EncodingProcess()", names)
    child = names["process"]._child
    assert child.poll() is None
    exec(end, names)
    assert child.poll() is not None


POOLS = """
import multiprocessing, os, signal, sys, threading, time
from ctxsim.indexer import load

def sim_and_worker(scorer, pair):
    return scorer.compare(pair)[0]["sim"], scorer._engine.models._process._child.pid

if __name__ == "__main__":
    pairs = [(f"A <b>{word}</b> fell.", "A <b>star</b> rose.") for word in ["bank", "dog", "tree"]]
    scorer = load(model=sys.argv[1], method="sense-mean-k3")
    expected, worker = zip(*(sim_and_worker(scorer, pair) for pair in pairs))

    os.kill(worker[0], signal.SIGSTOP)
    (waiting := threading.Thread(target=scorer.compare, args=[pairs[0]])).start()
    while scorer._engine.models.lock.acquire(blocking=False):
        scorer._engine.models.lock.release()
        time.sleep(0.01)
    time.sleep(1)  # The call goes on until it waits for the stopped worker, with every lock that it takes on the way.
    if (fork := os.fork()) == 0:
        signal.alarm(200)
        os._exit(int(abs(scorer.compare(pairs[1])[0]["sim"] - expected[1]) > 1e-3))
    os.kill(worker[0], signal.SIGCONT)
    waiting.join()
    assert os.waitpid(fork, 0)[1] == 0

    with multiprocessing.get_context("spawn").Pool(1) as pool:
        sims, workers = zip(*pool.starmap(sim_and_worker, [(scorer, pair) for pair in pairs], chunksize=1))
    assert all(abs(one - other) < 1e-3 for one, other in zip(sims, expected)) and len(set(workers)) == 1
"""


@pytest.mark.skipif(sys.platform != "linux", reason="it forks")
@pytest.mark.slow
def test_it_works_after_a_fork_during_a_call_and_in_a_pool(models):
    Path("script.py").write_text(POOLS)
    finished = subprocess.run([sys.executable, "script.py", models["bert"]], capture_output=True, text=True)
    assert finished.returncode == 0, finished.stderr
