"""Loaded models that encode jobs, in a Ray worker or in the child of an EncodingProcess, which runs this module.

A request to a child is (number, model, job), with no job to load the model. An answer is (number, result),
after any number of (number, share of the job that is done).
"""

import gc
import os
import pickle
import queue
import signal
import sys
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

from ctxsim.indexer.encoders.jobs import Encoded, Job, ModelFacts, ModelRequest
from ctxsim.indexer.encoders.runners import JOBS_IN_FLIGHT
from ctxsim.query.errors import CtxsimError

# On a CPU, torch keeps a kernel for each of the last 1,024 shapes. Ours seldom recur, and so many fragment the heap.
KERNEL_CACHES = {"ONEDNN_PRIMITIVE_CACHE_CAPACITY": "16", "LRU_CACHE_CAPACITY": "16"}
# The thread that feeds a GPU needs the interpreter for each kernel, and by default would wait 5 ms for its turn.
SECONDS_BETWEEN_THREADS = 0.0005
# Each token's offsets are a short-lived tuple.
OBJECTS_BETWEEN_COLLECTIONS = 100_000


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


def serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # Whatever a library prints must not get among the answers.
    incoming = os.fdopen(os.dup(0), "rb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    requests: queue.Queue[Any] = queue.Queue()
    worker, answering = EncodingWorker(), threading.Lock()

    def answer(number: int, result: object) -> None:
        with answering:
            pickle.dump((number, result), answers, protocol=5)
            answers.flush()

    def listen() -> None:
        try:
            while True:
                requests.put(pickle.load(incoming))
        finally:
            os._exit(0)  # The parent has gone, however it went.

    def work(number: int, model: ModelRequest, job: Job | None) -> None:
        try:
            answer(number, worker.encode(model, job, partial(answer, number)) if job else worker.load(model))
        except CtxsimError as error:
            answer(number, error)
        except BaseException as error:  # A panic in the tokenizer is no Exception.
            print(f"{type(error).__name__}: {error}".replace("\n", " "), file=sys.stderr, flush=True)
            os._exit(1)

    threading.Thread(target=listen, daemon=True).start()
    _import_libraries()
    sys.setswitchinterval(SECONDS_BETWEEN_THREADS)
    threads = ThreadPoolExecutor(JOBS_IN_FLIGHT)
    while True:
        threads.submit(work, *requests.get())


def _import_libraries() -> None:
    """Now, while the parent is busy with WordNet. transformers would leave it until a model is loaded."""
    gc.disable()  # The imports make a million objects that all stay, and collecting would only walk them.
    import transformers.modeling_utils  # noqa: F401

    import ctxsim.indexer.encoders.encoder  # noqa: F401
    from ctxsim.indexer.encoders.loading import silence_libraries

    gc.freeze()
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    gc.enable()
    silence_libraries()


if __name__ == "__main__":
    serve()
