"""Run as a program, in a network namespace of its own: two builds on a real two-worker Ray instance.

Arguments: the data file and the model. The indexes `calm` and `killed` are left in the working folder.
"""

import fcntl
import os
import signal
import socket
import struct
import subprocess
import sys
import time
from pathlib import Path

SET_INTERFACE_FLAGS, UP_AND_RUNNING = 0x8914, 0x41
CTXSIM = Path(sys.executable).with_name("ctxsim")


def start_private_ray():
    assert len(Path("/proc/net/route").read_text().splitlines()) <= 1, "this namespace has a route out"
    with socket.socket() as handle:
        fcntl.ioctl(handle, SET_INTERFACE_FLAGS, struct.pack("16sH22x", b"lo", UP_AND_RUNNING))
    os.environ.update(RAY_USAGE_STATS_ENABLED="0", RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0")
    import ray
    from ray._private import node
    from ray._private.accelerators import tpu

    # Even with the dashboard and usage statistics off, these would ask cloud metadata addresses.
    node.Node.start_api_server = lambda *arguments, **keywords: None
    tpu._get_tpu_metadata = lambda key: None
    return ray, ray.init("local", num_cpus=2, num_gpus=0, include_dashboard=False, object_store_memory=100 << 20)


def main(data, model):
    ray, started = start_private_ray()
    try:
        command = [CTXSIM, "index", "build", data, "--model", model, "--senses", "0", "--ray", started["gcs_address"]]
        subprocess.run([*command, "--index", "calm"], check=True)
        with subprocess.Popen([*command, "--index", "killed"]) as building:
            while not list(Path("killed").glob("models/*/occurrences/[!.]*")):
                assert building.poll() is None
                time.sleep(0.005)
            building.send_signal(signal.SIGSTOP)
            alive = [actor for actor in ray._private.state.actors().values() if actor["State"] == "ALIVE"]
            os.kill(min(alive, key=lambda actor: actor["StartTime"])["Pid"], signal.SIGKILL)
            building.send_signal(signal.SIGCONT)
        assert building.returncode == 0
        print(len(ray._private.state.actors()))
    finally:
        ray.shutdown()


if __name__ == "__main__":
    main(*sys.argv[1:])
