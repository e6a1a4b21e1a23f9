"""Models that stay loaded in one child process, and those that `compare` and the like keep between calls."""

import logging
import os
import threading
import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np
from cachetools import LRUCache

from ctxsim.indexer.encoders import handling
from ctxsim.indexer.encoders.jobs import Encoded, ModelFacts, ModelRequest, split_into_jobs
from ctxsim.indexer.encoders.reference import reference_targets, reference_vectors
from ctxsim.indexer.encoders.runners.process import EncodingProcess, ProcessDied
from ctxsim.query.errors import ModelError
from ctxsim.query.records.targets import Target, Targets
from ctxsim.query.store.manifest import ModelEntry
from ctxsim.query.store.shards import find_rows
from ctxsim.query.vectors.sources import fit_statistics

log = logging.getLogger(__name__)

Layers = tuple[int, ...]
Answer = TypeVar("Answer")

# `compare`, `senses`, `tag` and `neighbours` keep so many loaded until the program ends.
MOST_MODELS_KEPT = 4
CACHE_BYTES = 512 * 2**20
# About what an entry's key and array take, besides the numbers.
BYTES_PER_ENTRY = 600


class EncodedTargets(NamedTuple):
    """`vectors` is (layers, targets, width), and `flags` has each target's `cut` and `unknown`.

    With any `failures`, both are empty.
    """

    vectors: np.ndarray
    flags: np.ndarray
    failures: dict[Target, str]


def anchored(request: ModelRequest) -> ModelRequest:
    """With a folder's whole path, which holds when the working folder changes."""
    folder = Path(request.name).expanduser()
    return replace(request, name=str(folder.resolve())) if folder.is_dir() else request


def request_as_built(name: str, built: ModelEntry, device: str, trust_remote_code: bool) -> ModelRequest:
    """For vectors that can be compared with an index's."""
    request = ModelRequest(name, built.revision, device=device, trust_remote_code=trust_remote_code)
    return anchored(replace(request, marks=built.marks, prefix=built.prefix, handling=handling.of_stored(built)))


def _new_cache() -> LRUCache[object, np.ndarray]:
    return LRUCache(CACHE_BYTES, lambda array: array.nbytes + BYTES_PER_ENTRY)


class LoadedModels:
    """A model is loaded when it is first needed, and again if the process has died or was interrupted.

    Callers hold `lock` around their work.
    """

    def __init__(self) -> None:
        self.lock = threading.RLock()
        self.facts: dict[ModelRequest, ModelFacts] = {}
        self._process: EncodingProcess | None = None
        self._loaded: dict[ModelRequest, ModelRequest] = {}
        self._cache = _new_cache()
        _instances.add(self)

    def forget_other_threads(self) -> None:
        """In a forked process, where a thread that held the lock is gone, and may have left the cache half changed."""
        if self.lock.acquire(blocking=False):
            self.lock.release()
        else:
            self.lock, self._cache = threading.RLock(), _new_cache()

    def start(self) -> EncodingProcess:
        """Returns at once, so that words can be looked up while the process imports torch."""
        if not (self._process and self._process.is_usable):
            self._stop()
            self._process = EncodingProcess()
        return self._process

    def _stop(self) -> None:
        process, self._process, self._loaded = self._process, None, {}
        if process:
            process.close()

    def close(self) -> None:
        with self.lock:
            self._stop()
            self.facts.clear()
            self._cache.clear()

    def _ask(self, request: ModelRequest, question: Callable[[EncodingProcess, ModelRequest], Answer]) -> Answer:
        """A question that is cut short leaves its answer in the pipe, so the process is then ended."""
        may_retry = request in self.facts
        while True:
            try:
                process = self.start()
                return question(process, self._load(process, request))
            except ProcessDied:
                self._stop()
                if not may_retry:
                    raise
                may_retry = False
            except BaseException:
                self._stop()
                raise

    def _load(self, process: EncodingProcess, request: ModelRequest) -> ModelRequest:
        """Returns the request that the process knows it by. A reload must give the weights of the cached vectors."""
        if request not in self._loaded:
            revision = self.facts[request].revision if request in self.facts else request.revision
            pinned = replace(request, revision=revision)
            log.info("Loading %s.", request.name)
            facts = process.load(pinned)
            if revision not in (None, facts.revision):
                raise ModelError(f"{request.name} has other weights than before. Load or build it again.")
            self.facts[request], self._loaded[request] = facts, pinned
        return self._loaded[request]

    def facts_of(self, request: ModelRequest) -> ModelFacts:
        return self.facts.get(request) or self._ask(request, lambda *_: self.facts[request])

    def _run_jobs(self, request: ModelRequest, layers: Layers, targets: Targets) -> list[Encoded]:
        jobs = list(split_into_jobs(targets, self.facts_of(request), layers))
        return self._ask(request, lambda process, pinned: list(process.encode(pinned, jobs, lambda job, share: None)))

    def encode(self, request: ModelRequest, layers: Layers, targets: Targets) -> EncodedTargets:
        results = self._run_jobs(request, layers, targets)
        if failures := {target: cause for result in results for target, cause in result.failures.items()}:
            return EncodedTargets(np.empty(0), np.empty(0), failures)
        rows = np.concatenate([result.shard.rows for result in results])
        order = find_rows(targets, rows)
        vectors = np.concatenate([result.shard.vectors for result in results], axis=1)
        return EncodedTargets(vectors[:, order], rows[order], {})

    def glosses(self, request: ModelRequest, layers: Layers, targets: Sequence[Target]) -> np.ndarray:
        """(layers, targets, width). Each is encoded once, while the cache has room."""
        found = {target: kept for target in targets if (kept := self._cache.get((request, layers, target))) is not None}
        if missing := [target for target in dict.fromkeys(targets) if target not in found]:
            encoding = self.encode(request, layers, Targets.of(missing))
            for target, cause in encoding.failures.items():
                raise ModelError(f"{request.name} cannot read the gloss '{target.text[:60]}': {cause}.")
            for position, target in enumerate(missing):
                found[target] = self._cache[request, layers, target] = encoding.vectors[:, position].copy()
        if not targets:
            return np.empty((len(layers), 0, self.facts_of(request).width), np.float16)
        return np.stack([found[target] for target in targets], axis=1)

    def statistics(self, request: ModelRequest, layers: Layers, lang: str) -> np.ndarray:
        """(2, layers, width), as an index would have them."""
        if (kept := self._cache.get((request, layers, lang))) is None:
            shards = (result.shard for result in self._run_jobs(request, layers, reference_targets(lang)))
            kept = self._cache[request, layers, lang] = fit_statistics(reference_vectors(shards))
        return kept


_instances: weakref.WeakSet[LoadedModels] = weakref.WeakSet()


def _after_fork() -> None:
    for instance in _instances:
        instance.forget_other_threads()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)


models = LoadedModels()
_stamps: dict[ModelRequest, object] = {}


@contextmanager
def kept_models(wanted: Iterable[ModelRequest]) -> Iterator[LoadedModels]:
    """All are let go when there would be too many, or when a model's folder has been saved again."""
    stamps = {request: _stamp(Path(request.name)) for request in wanted}
    with models.lock:
        is_outdated = any(_stamps.get(request, stamp) != stamp for request, stamp in stamps.items())
        if is_outdated or len(models.facts.keys() | stamps.keys()) > max(MOST_MODELS_KEPT, len(stamps)):
            models.close()
            _stamps.clear()
        _stamps.update(stamps)
        models.start()
        yield models


def _stamp(folder: Path) -> object:
    files = sorted(filter(Path.is_file, [*folder.iterdir(), *folder.glob("*/config.json")])) if folder.is_dir() else []
    return [(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files]
