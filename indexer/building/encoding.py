"""Loading a model, and turning the targets that an index lacks into shards."""

import logging
import shutil
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

from ctxsim.indexer.building.options import BuildOptions
from ctxsim.indexer.encoders.jobs import Encoded, Job, ModelRequest, split_into_jobs
from ctxsim.indexer.encoders.models import FOLDER_PREFIX
from ctxsim.indexer.encoders.runners import Runner, start_runner
from ctxsim.query.errors import ModelError
from ctxsim.query.records.targets import Target, Targets
from ctxsim.query.store.shards import write_shard
from ctxsim.query.vectors.projection import Projection

log = logging.getLogger(__name__)

# Hashing and flushing one shard at a time would not keep up with a GPU.
SHARDS_WRITTEN_AT_ONCE = 4


def load_model(request: ModelRequest, ray: str | None) -> Runner:
    name, revision = request.name, request.revision
    if revision and revision.startswith(FOLDER_PREFIX) and not Path(name).expanduser().is_dir():
        raise ModelError(f"The model folder {name} is gone. Put it back, or build from where it was named.")
    log.info("Loading %s.", name)
    runner = start_runner(request, ray)
    if revision and runner.facts.revision != revision:
        runner.close()
        raise ModelError(f"{name} is not the model that the index has under that name. Remove that one first.")
    return runner


def characters(targets: Targets) -> int:
    return sum(map(len, targets.texts))


class Encoding:
    """One model's work, with its progress in characters. `failures` has the targets that got no vector, and why."""

    def __init__(self, name: str, options: BuildOptions, total: int, layers: Sequence[int] = ()) -> None:
        """With no `layers`, it keeps those that the model was loaded with."""
        self._name, self._options, self._layers = name, options, layers
        self._done, self._total = 0.0, total
        self.failures: dict[Target, str] = {}
        self.stored = 0

    def _advance(self, job: Job, share: float) -> None:
        self._done += share * characters(job.targets)
        self._options.report(self._name, self._done, self._total)

    def encode(self, runner: Runner, targets: Targets, projection: Projection | None = None) -> Iterator[Encoded]:
        jobs = split_into_jobs(targets, runner.facts, self._layers, projection)
        return runner.encode(jobs, self._advance)

    def store(self, runner: Runner, folder: Path, targets: Targets, projection: Projection | None) -> None:
        writes: deque[Future[None]] = deque()
        with ThreadPoolExecutor(SHARDS_WRITTEN_AT_ONCE) as writers:
            for encoded in self.encode(runner, targets, projection):
                self.failures.update(encoded.failures)
                self.stored += len(encoded.shard.rows)
                while writes and (writes[0].done() or len(writes) >= SHARDS_WRITTEN_AT_ONCE):
                    writes.popleft().result()
                if len(encoded.shard.rows):
                    writes.append(writers.submit(write_shard, folder, encoded.shard))
            for write in writes:
                write.result()


def warn_of_full_disk(root: Path, name: str, needed: int) -> None:
    if needed > (free := shutil.disk_usage(root).free):
        log.warning(
            "%s needs about %.0f MB, and the disk has %.0f MB free. Make room, keep fewer --layers, or for a corpus "
            "pass --keep embeddings.",
            *(name, needed / 1e6, free / 1e6),
        )
