import shutil
import subprocess
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import Mock

import pytest

from ctxsim.indexer import build
from ctxsim.indexer.encoders.runners import cluster
from ctxsim.query import Index, InputError
from tests.support import EXAMPLE, all_scores

# With a process namespace too, so that however the test ends, the cluster ends with it.
LOOPBACK_ONLY = ["unshare", "--map-root-user", "--net", "--pid", "--mount-proc", "--kill-child"]


@pytest.mark.slow
def test_the_documented_commands_give_the_local_scores_even_when_a_worker_is_killed(runner, models, write_large):
    if not shutil.which("unshare") or subprocess.run([*LOOPBACK_ONLY, "true"]).returncode:
        pytest.skip("Ray is only started in a network namespace of its own, and none can be made here")
    large = write_large(16_000)  # More jobs than both workers take at once.
    command = [*LOOPBACK_ONLY, sys.executable, Path(__file__).with_name("on_ray.py"), large, models["bert"]]
    finished = subprocess.run(command, capture_output=True, text=True, timeout=900)
    assert finished.returncode == 0, finished.stderr
    assert "A Ray worker died" in finished.stderr
    local = all_scores(build(large, models=models["bert"], senses=0))
    for name in ("calm", "killed"):
        assert all_scores(Index(name)) == pytest.approx(local, abs=1e-3)


def test_ctxsim_never_starts_a_cluster_of_its_own(models, monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)
    with pytest.raises(InputError, match="joins a running cluster"):
        build(EXAMPLE, models=models["bert"], senses=0, ray="local")


def test_one_gpu_cannot_be_chosen_on_a_cluster(models, monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)
    with pytest.raises(InputError, match="cannot choose cuda:1.*CUDA_VISIBLE_DEVICES"):
        build(EXAMPLE, models=models["bert"], senses=0, ray="auto", device="cuda:1")


class TwoKindsOfGpu:
    """Stands in for Ray. A call runs when its answer is asked for, and the first worker says that it uses bfloat16."""

    def __init__(self):
        self.precisions = iter(["bfloat16", "float32"])

    def nodes(self):
        return [{"Alive": True, "Resources": {"GPU": 2}}]

    def remote(self, **resources):
        return lambda kind: SimpleNamespace(remote=lambda: self._actor(kind(), next(self.precisions)))

    def _actor(self, worker, precision):
        def load(request):
            return replace(worker.load(request), precision="bfloat16", computed_in=[precision])

        actor = Mock()
        actor.load.remote = lambda request: partial(load, request)
        actor.encode.remote = lambda request, job: partial(worker.encode, request, job)
        return actor

    def wait(self, calls, timeout):
        return calls[:1], calls[1:]

    def get(self, call):
        return call()

    def kill(self, actor):
        pass


def test_the_precision_of_every_worker_is_recorded(models, monkeypatch):
    monkeypatch.setattr(cluster, "_join", lambda address: TwoKindsOfGpu())
    [row] = build(EXAMPLE, models=models["bert"], senses=0, ray="auto").info()
    assert (row["precision"], row["also_computed_in"]) == ("bfloat16", "float32")
