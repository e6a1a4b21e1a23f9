"""Encoding in a child process.

torch and faiss crash in one process on macOS. A child also gives all its memory back. A build has one for each model,
so that a death costs no other model.
"""

import os
import pickle
import subprocess
import sys
import tempfile
import weakref
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from typing import IO, Any

from ctxsim.indexer.encoders.jobs import Encoded, Job, ModelFacts, ModelRequest
from ctxsim.indexer.encoders.runners import JOBS_IN_FLIGHT, Advance
from ctxsim.query.errors import CtxsimError, ModelError


class ProcessDied(ModelError):
    """The child is gone, and a new one may well succeed."""


class EncodingProcess:
    """It imports torch as soon as it is made. After any error or interrupt it is good only for closing."""

    def __init__(self) -> None:
        self._owner = os.getpid()
        self._log = tempfile.TemporaryFile()  # noqa: SIM115  (closed with the process)
        command = [sys.executable, "-P", "-m", "ctxsim.indexer.encoders.runners.worker"]
        self._child: Any = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=self._log)
        self.close = weakref.finalize(self, _end, self._child, self._log, self._owner)

    @property
    def is_usable(self) -> bool:
        """A forked copy of this process would share the pipes, and take the answers meant for the original."""
        return self._owner == os.getpid() and self._child.poll() is None

    def load(self, model: ModelRequest) -> ModelFacts:
        self._send(0, model, None)
        return self._receive(model)[1]

    def encode(self, model: ModelRequest, jobs: Iterable[Job], advance: Advance) -> Iterator[Encoded]:
        waiting = enumerate(jobs)
        sent: dict[int, Job] = {}

        def send_more() -> None:
            for number, job in islice(waiting, JOBS_IN_FLIGHT - len(sent)):
                self._send(number, model, job)
                sent[number] = job

        send_more()
        while sent:
            number, answer = self._receive(model)
            if isinstance(answer, Encoded):
                del sent[number]
                send_more()
                yield answer
            else:
                advance(sent[number], answer)

    def _send(self, number: int, model: ModelRequest, job: Job | None) -> None:
        # A dead child's pipe gives a BrokenPipeError, or on Windows EINVAL. The next receive says why it died.
        with suppress(OSError):
            pickle.dump((number, model, job), self._child.stdin)
            self._child.stdin.flush()

    def _receive(self, model: ModelRequest) -> tuple[int, Any]:
        try:
            number, answer = pickle.load(self._child.stdout)
        except (EOFError, pickle.UnpicklingError):
            status = self._child.wait()
            self._log.seek(0)
            last_line = self._log.read().decode(errors="replace").strip().rpartition("\n")[2]
            cause = "it was killed, perhaps for lack of memory" if status < 0 else last_line
            raise ProcessDied(f"The process running {model.name} stopped: {cause}. Run again to resume.") from None
        if isinstance(answer, CtxsimError):
            raise answer
        return number, answer


def _end(child: Any, log: IO[bytes], owner: int) -> None:
    if owner != os.getpid():
        return
    child.kill()
    child.wait()
    for stream in (child.stdin, child.stdout, log):
        with suppress(OSError):
            stream.close()


class ProcessRunner:
    def __init__(self, request: ModelRequest) -> None:
        self._request, self._process = request, EncodingProcess()
        try:
            self.facts = self._process.load(request)
        except BaseException:
            self.close()
            raise

    def encode(self, jobs: Iterable[Job], advance: Advance) -> Iterator[Encoded]:
        return self._process.encode(self._request, jobs, advance)

    def close(self) -> None:
        self._process.close()
