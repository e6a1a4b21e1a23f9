"""Where encoding runs: in a child process, or on Ray workers."""

from collections.abc import Callable, Iterable, Iterator
from typing import Protocol

from ctxsim.indexer.encoders.jobs import Encoded, Job, ModelFacts, ModelRequest

# One is being encoded, one sent back, and two tokenised.
JOBS_IN_FLIGHT = 4

Advance = Callable[[Job, float], None]


class Runner(Protocol):
    facts: ModelFacts

    def encode(self, jobs: Iterable[Job], advance: Advance) -> Iterator[Encoded]:
        """Results in any order. `advance` is called with each share of a job as it is done."""

    def close(self) -> None: ...


def start_runner(request: ModelRequest, ray_address: str | None) -> Runner:
    if ray_address:
        from ctxsim.indexer.encoders.runners.cluster import RayRunner

        return RayRunner(request, ray_address)
    from ctxsim.indexer.encoders.runners.process import ProcessRunner

    return ProcessRunner(request)
