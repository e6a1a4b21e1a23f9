"""Run as a program, in a network namespace of its own: the Ray commands of docs/performance.md, with two workers.

Arguments: the data file and the model. The indexes `killed` and `calm` are left in the working folder.
"""

import fcntl
import os
import re
import shlex
import signal
import socket
import struct
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

SET_INTERFACE_FLAGS, UP_AND_RUNNING = 0x8914, 0x41
CTXSIM = Path(sys.executable).with_name("ctxsim")
PAGE = Path(__file__).parents[2] / "docs" / "performance.md"
# Ray's own command. Even with the dashboard and usage statistics off, these two would ask cloud metadata addresses.
RAY_WITHOUT_PROBES = """
from ray._private import node
from ray._private.accelerators import tpu
from ray.scripts.scripts import main
node.Node.start_api_server = lambda *arguments, **keywords: None
tpu._get_tpu_metadata = lambda key: None
main()
"""


def documented(start):
    section = PAGE.read_text().partition("## On several GPUs")[2]
    return [shlex.split(line, comments=True)[1:] for line in re.findall(rf"^{start} .*", section, re.MULTILINE)]


def start_private_ray(scratch):
    """Returns the process that holds the cluster."""
    assert len(Path("/proc/net/route").read_text().splitlines()) <= 1, "this namespace has a route out"
    with socket.socket() as handle:
        fcntl.ioctl(handle, SET_INTERFACE_FLAGS, struct.pack("16sH22x", b"lo", UP_AND_RUNNING))
    os.environ.update(HOME=scratch, RAY_TMPDIR=scratch, RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0", PYTHONUNBUFFERED="1")
    os.environ.update(setting.split("=") for [setting] in documented("export"))
    ray, (make_token, start) = [sys.executable, "-c", RAY_WITHOUT_PROBES], documented("ray")
    subprocess.run([*ray, *make_token], check=True, stdout=subprocess.DEVNULL)
    small = ["--num-cpus=2", "--num-gpus=0", f"--object-store-memory={100 << 20}", "--block"]
    head = psutil.Popen([*ray, *start, *small], stdout=subprocess.PIPE, text=True)
    assert any("Ray runtime started" in line for line in head.stdout)
    return head


def workers(head):
    return [one for one in head.children(recursive=True) if "".join(one.cmdline()).startswith("ray::EncodingWorker")]


def build_and_kill_a_worker(command, head):
    """The oldest worker has jobs as soon as any shard is written. On a busy machine it may still be the only one."""
    with subprocess.Popen(command) as building:
        try:
            while not list(Path("killed").glob("models/*/occurrences/[!.]*")):
                assert building.poll() is None
                time.sleep(0.005)
            building.send_signal(signal.SIGSTOP)
            min(workers(head), key=psutil.Process.create_time).kill()
        finally:
            building.send_signal(signal.SIGCONT)
    return building.returncode


def main(data, model):
    own = {"big.tsv": data, "FacebookAI/xlm-roberta-large": model, "ray://HOST:10001": "ray://127.0.0.1:10001"}
    on_a_node, from_a_laptop = (
        [CTXSIM, *(own.get(word, word) for word in command), "--senses", "0"] for command in documented("ctxsim index")
    )
    with tempfile.TemporaryDirectory(dir="/tmp") as scratch:  # Ray's sockets need a short path.
        head = start_private_ray(scratch)
        try:
            assert build_and_kill_a_worker([*on_a_node, "--index", "killed"], head) == 0
            subprocess.run([*from_a_laptop, "--index", "calm"], check=True)
        finally:
            for process in [*head.children(recursive=True), head]:
                if process.is_running():
                    process.kill()


if __name__ == "__main__":
    main(*sys.argv[1:])
