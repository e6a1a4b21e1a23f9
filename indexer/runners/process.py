"""One child process for each model.

torch and faiss crash in one process on macOS. A child also gives all its memory back, and its death costs no other
model.
"""

import pickle
import subprocess
import sys
import tempfile
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

from ctxsim.indexer.jobs import Encoded, ModelFacts, ModelRequest
from ctxsim.indexer.runners import Advance, Job
from ctxsim.query.errors import CtxsimError, ModelError

# One job is being encoded while the next is tokenised.
JOBS_IN_FLIGHT = 2


class ProcessRunner:
    def __init__(self, request: ModelRequest) -> None:
        self._name = request.name
        self._log = tempfile.TemporaryFile()  # noqa: SIM115  (closed with the runner)
        command = [sys.executable, "-P", "-m", "ctxsim.indexer.runners.worker"]
        self._child: Any = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=self._log)
        try:
            self._send(request)
            self.facts: ModelFacts = self._receive()
        except BaseException:
            self.close()
            raise

    def encode(self, jobs: Iterable[Job], advance: Advance) -> Iterator[Encoded]:
        waiting = iter(jobs)
        sent: deque[Job] = deque()
        while True:
            for job in islice(waiting, JOBS_IN_FLIGHT - len(sent)):
                self._send(job)
                sent.append(job)
            if not sent:
                return
            while not isinstance(answer := self._receive(), Encoded):
                advance(sent[0], answer)
            sent.popleft()
            yield answer

    def _send(self, message: object) -> None:
        with suppress(BrokenPipeError):  # The next receive says why.
            pickle.dump(message, self._child.stdin)
            self._child.stdin.flush()

    def _receive(self) -> Any:
        try:
            answer = pickle.load(self._child.stdout)
        except (EOFError, pickle.UnpicklingError):
            status = self._child.wait()
            self._log.seek(0)
            last_words = self._log.read().decode(errors="replace").strip().rpartition("\n")[2]
            cause = "it was killed, perhaps for lack of memory" if status < 0 else last_words
            raise ModelError(f"The process running {self._name} stopped: {cause}. Run again to resume.") from None
        if isinstance(answer, CtxsimError):
            raise answer
        return answer

    def close(self) -> None:
        self._child.kill()
        self._child.wait()
        for stream in (self._child.stdin, self._child.stdout, self._log):
            with suppress(BrokenPipeError):
                stream.close()
