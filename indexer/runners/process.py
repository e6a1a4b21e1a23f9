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
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from typing import IO, Any

from ctxsim.indexer.models.jobs import Encoded, ModelFacts, ModelRequest, Task
from ctxsim.indexer.runners import Advance, Job
from ctxsim.query.api.errors import CtxsimError, ModelError

# One job is being encoded while the next is tokenised.
JOBS_IN_FLIGHT = 2


class ProcessDied(ModelError):
    """The child is gone, and a new one may well succeed."""


class EncodingProcess:
    """It imports torch as soon as it is made. After any error or interrupt it is good only for closing."""

    def __init__(self) -> None:
        self._owner = os.getpid()
        self._log = tempfile.TemporaryFile()  # noqa: SIM115  (closed with the process)
        command = [sys.executable, "-P", "-m", "ctxsim.indexer.runners.worker"]
        self._child: Any = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=self._log)
        self.close = weakref.finalize(self, _end, self._child, self._log, self._owner)

    @property
    def is_usable(self) -> bool:
        """A forked copy of this process would share the pipes, and take the answers meant for the original."""
        return self._owner == os.getpid() and self._child.poll() is None

    def load(self, model: ModelRequest) -> ModelFacts:
        self._send(model)
        return self._receive(model)

    def encode(self, tasks: Iterable[Task], advance: Advance) -> Iterator[Encoded]:
        waiting = iter(tasks)
        sent: deque[Task] = deque()
        while True:
            for task in islice(waiting, JOBS_IN_FLIGHT - len(sent)):
                self._send(task)
                sent.append(task)
            if not sent:
                return
            while not isinstance(answer := self._receive(sent[0].model), Encoded):
                advance(sent[0].job, answer)
            sent.popleft()
            yield answer

    def _send(self, message: object) -> None:
        with suppress(BrokenPipeError):  # The next receive says why.
            pickle.dump(message, self._child.stdin)
            self._child.stdin.flush()

    def _receive(self, model: ModelRequest) -> Any:
        try:
            answer = pickle.load(self._child.stdout)
        except (EOFError, pickle.UnpicklingError):
            status = self._child.wait()
            self._log.seek(0)
            last_words = self._log.read().decode(errors="replace").strip().rpartition("\n")[2]
            cause = "it was killed, perhaps for lack of memory" if status < 0 else last_words
            raise ProcessDied(f"The process running {model.name} stopped: {cause}. Run again to resume.") from None
        if isinstance(answer, CtxsimError):
            raise answer
        return answer


def _end(child: Any, log: IO[bytes], owner: int) -> None:
    if owner != os.getpid():
        return
    child.kill()
    child.wait()
    for stream in (child.stdin, child.stdout, log):
        with suppress(BrokenPipeError):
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
        return self._process.encode((Task(self._request, job) for job in jobs), advance)

    def close(self) -> None:
        self._process.close()
