"""Loaded models, with the steps of several jobs overlapping. A child process and a Ray worker each have one."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from ctxsim.indexer.models.jobs import Encoded, Job, ModelFacts, ModelRequest

# On a CPU, torch keeps a kernel for each of the last 1,024 shapes. Ours seldom recur, and so many fragment the heap.
KERNEL_CACHES = {"ONEDNN_PRIMITIVE_CACHE_CAPACITY": "16", "LRU_CACHE_CAPACITY": "16"}


class EncodingWorker:
    """Call `encode` from several threads: one job is then tokenised while another runs, and a third is copied back."""

    def __init__(self) -> None:
        for name, capacity in KERNEL_CACHES.items():
            os.environ.setdefault(name, capacity)
        self._encoders: dict[ModelRequest, Any] = {}
        self._model_thread = ThreadPoolExecutor(1)

    def load(self, model: ModelRequest) -> ModelFacts:
        from ctxsim.indexer.encoders.encoder import Encoder

        self._encoders[model] = self._model_thread.submit(Encoder, model).result()
        return self._encoders[model].facts

    def encode(self, model: ModelRequest, job: Job, advance: Callable[[float], None] = lambda share: None) -> Encoded:
        encoder = self._encoders[model]
        plan = encoder.plan(job.targets)
        wait = self._model_thread.submit(encoder.start, job, plan, advance).result()
        return wait()
