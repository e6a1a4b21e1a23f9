"""Ray workers, each holding the model. Vectors come back to the build, so the workers need no shared disk."""

import logging
import os
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from ctxsim.indexer.encoders.jobs import Encoded, Job, ModelFacts, ModelRequest
from ctxsim.indexer.encoders.runners import JOBS_IN_FLIGHT, Advance
from ctxsim.indexer.encoders.runners.worker import EncodingWorker
from ctxsim.query.errors import CtxsimError, InputError, ModelError, first_line

log = logging.getLogger(__name__)

MOST_CPUS_PER_WORKER = 8
DEATHS_PER_WORKER = 3
SECONDS_BEFORE_WARNING = 300


def _join(address: str) -> Any:
    # Ray would start a cluster of its own for "local", and a starting head node probes cloud metadata addresses.
    if address == "local":
        raise InputError("--ray joins a running cluster. Give auto or ray://HOST:10001, or leave --ray out.")
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    if address.removeprefix("ray://").startswith(("127.", "localhost:", "[::1]")):
        # Keeps Ray on loopback. Otherwise it finds its own address by opening a socket towards a public DNS server.
        os.environ.setdefault("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
    try:
        import ray
    except ImportError as error:
        raise InputError("--ray needs Ray. Install ctxsim with its extra: pip install '.[ray]'") from error
    if not ray.is_initialized():
        try:
            ray.init(address=address, log_to_driver=False, logging_level=logging.ERROR)
        except (ConnectionError, ValueError, RuntimeError, ray.exceptions.AuthenticationError) as error:
            fix = "Check that it is running. From a machine outside the cluster, give ray://HOST:10001."
            if "token" in str(error).lower():
                fix = "Set RAY_AUTH_MODE=token, and copy ~/.ray/auth_token here from its head node."
            raise InputError(f"Cannot join Ray at {address}: {first_line(error)} {fix}") from error
    return ray


class RayRunner:
    def __init__(self, request: ModelRequest, address: str) -> None:
        # To each worker, its own GPU is cuda:0.
        if request.device.startswith("cuda:") and request.device != "cuda:0":
            raise InputError(
                f"--ray uses every GPU of the cluster, and cannot choose {request.device}. Use --device cuda, and "
                "name a node's GPUs in CUDA_VISIBLE_DEVICES when you start Ray on it."
            )
        self._ray = ray = _join(address)
        folder = Path(request.name).expanduser()
        self._request = replace(request, name=str(folder.resolve())) if folder.is_dir() else request
        nodes = [node["Resources"] for node in ray.nodes() if node["Alive"]]
        self._size = 0 if request.device == "cpu" else sum(int(node.get("GPU", 0)) for node in nodes)
        if self._size:
            self._worker_class = ray.remote(num_gpus=1, max_concurrency=JOBS_IN_FLIGHT)(EncodingWorker)
        else:
            counts = [int(node["CPU"]) for node in nodes if node.get("CPU", 0) >= 1]
            if not counts:
                raise InputError(f"The Ray cluster at {address} has no CPUs or GPUs. Start a worker node.")
            cpus = max(1, min(MOST_CPUS_PER_WORKER, min(counts) // 2))
            self._size = sum(count // cpus for count in counts)
            self._worker_class = ray.remote(num_cpus=cpus, max_concurrency=JOBS_IN_FLIGHT)(EncodingWorker)
        # Each worker that has loaded, with the request that it knows the model by.
        self._ready: dict[Any, ModelRequest] = {}
        self._loading: dict[Any, ModelRequest] = {}
        self._calls: dict[Any, tuple[Any, Job | None]] = {}
        self._retries: deque[Job] = deque()
        self._deaths = 0
        try:
            # The first worker settles the revision, and the precision for all whose devices have it.
            self._start_worker()
            while not isinstance(facts := self._next_answer()[1], ModelFacts):
                pass
            self.facts = facts
            self._request = replace(self._request, revision=facts.revision, precision=facts.precision)
            for _ in range(self._size - 1):
                self._start_worker()
        except BaseException:
            self.close()
            raise

    def _start_worker(self) -> None:
        worker = self._worker_class.remote()
        self._loading[worker] = self._request
        self._calls[worker.load.remote(self._request)] = worker, None

    def _next_answer(self) -> tuple[Job | None, Any]:
        while not (ready := self._ray.wait(list(self._calls), timeout=SECONDS_BEFORE_WARNING)[0]):
            log.warning("Still waiting for Ray. `ray status` shows whether the cluster has room.")
        worker, job = self._calls[ready[0]]
        try:
            answer = self._ray.get(ready[0])
        except self._ray.exceptions.RayTaskError as error:
            if isinstance(error.cause, CtxsimError):
                raise error.cause from None
            raise ModelError(f"A Ray worker failed: {first_line(error.cause)}. Check its environment.") from error
        except self._ray.exceptions.RayError as error:
            self._deaths += 1
            if self._deaths > DEATHS_PER_WORKER * self._size:
                raise ModelError("Ray workers keep dying. Check their memory and that they have ctxsim.") from error
            log.warning("A Ray worker died. Its work goes to another.")
            self._replace(worker)
            return None, None
        del self._calls[ready[0]]
        if worker in self._loading:
            self._ready[worker] = self._loading.pop(worker)
        return job, answer

    def _replace(self, dead: Any) -> None:
        self._retries += [job for worker, job in self._calls.values() if job and worker is dead]
        self._calls = {call: (worker, job) for call, (worker, job) in self._calls.items() if worker is not dead}
        self._ready.pop(dead, None)
        self._loading.pop(dead, None)
        self._ray.kill(dead)
        self._start_worker()

    def _least_busy(self) -> Any:
        """None if every worker has its fill."""
        loads = Counter(worker for worker, _ in self._calls.values())
        free = [worker for worker in self._ready if loads[worker] < JOBS_IN_FLIGHT]
        return min(free, key=loads.__getitem__, default=None)

    def encode(self, jobs: Iterable[Job], advance: Advance) -> Iterator[Encoded]:
        waiting = iter(jobs)
        upcoming = next(waiting, None)
        while upcoming or self._retries or any(job for _, job in self._calls.values()):
            if (upcoming or self._retries) and (worker := self._least_busy()):
                if self._retries:
                    job: Job | None = self._retries.popleft()
                else:
                    job, upcoming = upcoming, next(waiting, None)
                self._calls[worker.encode.remote(self._ready[worker], job)] = worker, job
                continue
            job, answer = self._next_answer()
            if job:
                advance(job, 1)
                yield answer
            elif answer:
                self._admit(answer)

    def _admit(self, facts: ModelFacts) -> None:
        """`self.facts` gains the precision of each further worker."""
        if (facts.revision, facts.handling) != (self.facts.revision, self.facts.handling):
            raise ModelError(f"{self._request.name} differs between Ray nodes. Give each the same files.")
        self.facts.computed_in.extend(set(facts.computed_in).difference(self.facts.computed_in))

    def close(self) -> None:
        for worker in [*self._ready, *self._loading]:
            self._ray.kill(worker)
