"""A ranking that is not stored yet is made in the background, while its page shows how far it is."""

import functools
import threading
from collections.abc import Callable
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, wait

from cachetools import LRUCache
from flask import current_app, g, request
from flask.typing import ResponseReturnValue

from ctxsim.query.pages import Comparison, Grouping, Layout, Ranking, ranking

RANKINGS_KEPT = 4
SECONDS_WAITED = 3
THREAD_NAME = "ctxsim-ranking"


class RankingTask:
    def __init__(self, state: str) -> None:
        self.state, self.done = state, 0.0
        self.result: Future[Ranking]


class Rankings:
    """One is made at a time. The last few stay in memory, for an index that is read-only."""

    def __init__(self, layout: Layout) -> None:
        self._tasks, self._lock = LRUCache[str, RankingTask](RANKINGS_KEPT), threading.Lock()
        self._layout, self._worker, self._is_closed = layout, ThreadPoolExecutor(1, THREAD_NAME), False

    def task(self, state: str) -> RankingTask | None:
        with self._lock:
            return self._tasks.get(state)

    def at_hand(self, grouping: Grouping, lemmas: list[str]) -> Ranking | None:
        """The rows of the `lemmas`, or of all. It neither starts a ranking nor waits for one."""
        if found := ranking.stored(grouping, lemmas):
            return found
        task = self.task(ranking.state_of(grouping))
        is_made = task and task.result.done() and not task.result.exception()
        return ranking.reopened(task.result.result(), grouping, lemmas) if task and is_made else None

    def start(self, grouping: Grouping) -> RankingTask:
        """One that has failed raises its error and is forgotten, since the cause may pass."""
        state = ranking.state_of(grouping)
        with self._lock:
            if not (task := self._tasks.get(state)):
                self._tasks[state] = task = RankingTask(state)
                task.result = self._worker.submit(self._rank, task, grouping.dataset, grouping.comparison)
            elif task.result.done() and (error := task.result.exception()):
                del self._tasks[state]
                raise error
            return task

    def _rank(self, task: RankingTask, dataset: str, comparison: Comparison) -> Ranking:
        def progress(_: str, done: float, total: float) -> None:
            if self._is_closed or not threading.main_thread().is_alive():
                raise CancelledError
            task.done = done / total

        progress(dataset, 0, 1)
        return ranking.made(self._layout, dataset, comparison, progress)

    def close(self) -> None:
        self._is_closed = True
        self._worker.shutdown()


class _NotRanked(Exception):
    """Leaves a view, so that it holds neither the index nor its turn while it waits."""


def rankings() -> Rankings:
    return current_app.extensions["rankings"]


def asked_ranking(grouping: Grouping, lemmas: list[str]) -> Ranking | None:
    """For a view that `waits_for_ranking`. None if it takes long, and then `g.task` is making it."""
    if found := rankings().at_hand(grouping, lemmas):
        return found
    has_waited, g.task = "task" in g, rankings().start(grouping)
    if not has_waited:
        raise _NotRanked
    return None


def waits_for_ranking(answer: Callable[[], ResponseReturnValue]) -> Callable[[], ResponseReturnValue]:
    @functools.wraps(answer)
    def patiently() -> ResponseReturnValue:
        try:
            return answer()
        except _NotRanked:
            wait([g.task.result], None if "download" in request.args else SECONDS_WAITED)
        return answer()

    return patiently
