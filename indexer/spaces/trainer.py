"""Running the training in a child process, for torch and faiss crash in one process on macOS."""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from ctxsim.indexer.spaces.examples import Examples
from ctxsim.query.api.errors import ModelError


def train_in_a_child(examples: Examples, device: str) -> dict[str, np.ndarray]:
    with tempfile.TemporaryDirectory() as folder:
        given, made = Path(folder, "examples.npz"), Path(folder, "maps.npz")
        np.savez(given, allow_pickle=False, **examples._asdict())
        command = [sys.executable, "-P", "-m", "ctxsim.indexer.spaces.training", str(given), str(made), device]
        finished = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
        if finished.returncode:
            cause = finished.stderr.strip().rpartition("\n")[2] or "it was killed, perhaps for lack of memory"
            raise ModelError(f"Fitting the space stopped: {cause}. The vectors are kept; run it again.")
        with np.load(made) as maps:
            return dict(maps)
