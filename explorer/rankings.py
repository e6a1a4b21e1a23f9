"""Ranking thousands of words takes a minute. So it is done in the background, and kept until the index changes."""

import threading
import time
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, wait

from cachetools import LRUCache

from ctxsim.query.pages import Comparison, Layout
from ctxsim.query.pages.ranking import Ranking, ranking

RANKINGS_KEPT = 8
THREAD_NAME = "ctxsim-ranking"
# A page that is waiting asks every second.
SECONDS_UNTIL_ABANDONED = 4


class RankingTask:
    def __init__(self) -> None:
        self.done, self.last_asked = 0.0, time.monotonic()
        self.result: Future[Ranking]

    def wait(self, seconds: float) -> bool:
        """Returns whether it has ended."""
        end = time.monotonic() + seconds
        while not wait([self.result], max(min(end - time.monotonic(), 1), 0)).done and time.monotonic() < end:
            self.last_asked = time.monotonic()
        return self.result.done()


class Rankings:
    """One is made at a time. It is given up only if nobody waits for it, and somebody waits for another."""

    def __init__(self) -> None:
        self._tasks, self._lock = LRUCache[str, RankingTask](RANKINGS_KEPT), threading.Lock()
        self._worker, self._newest, self._is_closed = ThreadPoolExecutor(1, THREAD_NAME), RankingTask(), False

    def task(self, state: str) -> RankingTask | None:
        with self._lock:
            if task := self._tasks.get(state):
                task.last_asked = time.monotonic()
            return task

    def start(self, state: str, layout: Layout, dataset: str, comparison: Comparison) -> RankingTask:
        """One that has failed is forgotten once it has been seen, since the cause may pass."""
        with self._lock:
            task = self._tasks.get(state)
            error = task.result.exception() if task and task.result.done() else None
            if error:
                del self._tasks[state]
            if not task or isinstance(error, CancelledError):
                self._tasks[state] = self._newest = task = RankingTask()
                task.result = self._worker.submit(self._rank, task, layout, dataset, comparison)
            task.last_asked = time.monotonic()
            return task

    def _rank(self, task: RankingTask, layout: Layout, dataset: str, comparison: Comparison) -> Ranking:
        def progress(_: str, done: float, total: float) -> None:
            is_abandoned = task is not self._newest and time.monotonic() - task.last_asked > SECONDS_UNTIL_ABANDONED
            if is_abandoned or self._is_closed or not threading.main_thread().is_alive():
                raise CancelledError
            task.done = done / total

        progress(dataset, 0, 1)
        return ranking(layout, dataset, comparison, progress)

    def close(self) -> None:
        self._is_closed = True
        self._worker.shutdown()
