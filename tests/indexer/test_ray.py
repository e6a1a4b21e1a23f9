import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from ctxsim.indexer import build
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
