"""Run as a program: one real process for each point at which a build can die, until a build survives them all.

Arguments: a folder for the indexes, the fault (kill, interrupt or full), the data file, the model, and the step
between points. Each process is forked from this one, which has imported torch already.
"""

import errno
import itertools
import os
import signal
import sys

import torch

from ctxsim.indexer import build
from ctxsim.indexer.building import encoding
from ctxsim.indexer.encoders import jobs
from ctxsim.indexer.encoders.encoder import Encoder
from ctxsim.indexer.wordnet.lexicon import WordNet
from ctxsim.query import StorageError
from tests.in_process import InProcess

JOB_ROWS = 4
SENSES = 1


def fail_at(point, fault):
    calls = itertools.count()

    def failing(original):
        def call(*arguments, **keywords):
            if next(calls) == point:
                if fault == "full":
                    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
                signal.raise_signal(signal.SIGKILL if fault == "kill" else signal.SIGINT)
            return original(*arguments, **keywords)

        return call

    for name in ("fsync", "rename", "replace"):
        setattr(os, name, failing(getattr(os, name)))


def main(folder, fault, data, model, step):
    torch.set_num_threads(1)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    Encoder(jobs.ModelRequest(model, device="cpu"))
    WordNet("en")
    encoding.start_runner, jobs.JOB_ROWS = InProcess(), JOB_ROWS
    for point in itertools.count(0, int(step)):
        if (child := os.fork()) == 0:
            fail_at(point, fault)
            try:
                build(data, index=f"{folder}/{point}", models=model, senses=SENSES, layers=[2], device="cpu")
            except (StorageError, KeyboardInterrupt):
                os._exit(3)
            os._exit(0)
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        assert status in (0, 3, -signal.SIGKILL), f"point {point} ended with {status}"
        if status == 0 and point > 60:
            return


if __name__ == "__main__":
    main(*sys.argv[1:])
