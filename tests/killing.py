"""Running some work once for each point at which it writes, in a child process that is killed there."""

import itertools
import os
import pickle
import shutil
import signal
import subprocess
import sys
from pathlib import Path

from tests.support import ROOT


def copies_killed_during(work, original):
    """`work(path)` is a module's function. Returns the copies of the index `original` that it died on."""
    folder = Path(original).absolute().with_name("killed")
    command = [sys.executable, "-m", __name__]
    subprocess.run(command, input=pickle.dumps((work, Path(original).absolute(), folder)), cwd=ROOT, check=True)
    return sorted(folder.iterdir())


def _die_at(point):
    calls = itertools.count()

    def dying(original):
        def call(*arguments, **keywords):
            if next(calls) == point:
                signal.raise_signal(signal.SIGKILL)
            return original(*arguments, **keywords)

        return call

    for name in ("rename", "replace", "rmdir"):
        setattr(os, name, dying(getattr(os, name)))


def main():
    work, original, folder = pickle.load(sys.stdin.buffer)
    os.chdir(original.parent)
    for point in itertools.count():
        copy = shutil.copytree(original, folder / str(point))
        if (child := os.fork()) == 0:
            _die_at(point)
            work(copy)
            os._exit(0)
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        if status == 0:
            shutil.rmtree(copy)
            break
        assert status == -signal.SIGKILL, f"point {point} ended with {status}"


if __name__ == "__main__":
    main()
