"""What takes a pass over a whole data set is made in the background, while its page shows how far it is."""

import functools
import threading
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, wait
from typing import Any

from cachetools import LRUCache
from flask import current_app, g, request
from flask.typing import ResponseReturnValue

from ctxsim.query.pages import Background, Grouping, Ranking, background_key, open_snapshot, ranking

Advance = Callable[[float], None]

RESULTS_KEPT = 4
SECONDS_WAITED = 3
THREAD_NAME = "ctxsim-task"
RANKING, BACKGROUND = "ranking", "background"


class Task:
    def __init__(self, state: str) -> None:
        self.state, self.done = state, 0.0
        self.result: Future[Any]


class Tasks:
    """One of each kind runs at a time. The last few results stay in memory."""

    def __init__(self) -> None:
        self._tasks = {kind: LRUCache[str, Task](RESULTS_KEPT) for kind in (RANKING, BACKGROUND)}
        self._workers = defaultdict[str, ThreadPoolExecutor](lambda: ThreadPoolExecutor(1, THREAD_NAME))
        self._lock, self._is_closed = threading.Lock(), False

    def get(self, state: str) -> Task | None:
        with self._lock:
            return next((tasks[state] for tasks in self._tasks.values() if state in tasks), None)

    def start(self, kind: str, state: str, work: Callable[[Advance], object]) -> Task:
        """One that has failed raises its error and is forgotten, since the cause may pass."""
        with self._lock:
            if not (task := self._tasks[kind].get(state)):
                self._tasks[kind][state] = task = Task(state)
                task.result = self._workers[kind].submit(self._run, task, work)
            elif task.result.done() and (error := task.result.exception()):
                del self._tasks[kind][state]
                raise error
            return task

    def _run(self, task: Task, work: Callable[[Advance], object]) -> object:
        def advance(share: float) -> None:
            if self._is_closed or not threading.main_thread().is_alive():
                raise CancelledError
            task.done = share

        advance(0)
        return work(advance)

    def close(self) -> None:
        self._is_closed = True
        for worker in list(self._workers.values()):
            worker.shutdown()


def _result(kind: str, state: str, work: Callable[[Advance], object]) -> Any:
    """None while it is being made, and then `g.waiting` has its task."""
    task = current_app.extensions["tasks"].start(kind, state, work)
    if task.result.done():
        return task.result.result()
    g.setdefault("waiting", {})[kind] = task
    return None


def ranking_of(grouping: Grouping, lemmas: list[str]) -> Ranking | None:
    """The rows of the `lemmas`, or of all."""
    if found := ranking.stored(grouping, lemmas):
        return found
    make = functools.partial(ranking.made, current_app.extensions["layout"], grouping.dataset, grouping.comparison)
    found = _result(RANKING, ranking.state_of(grouping), make)
    return found and ranking.reopened(found, grouping, lemmas)


def background_of(grouping: Grouping) -> Background | None:
    layout, dataset, comparison = current_app.extensions["layout"], grouping.dataset, grouping.comparison

    def make(advance: Advance) -> Background:
        with open_snapshot(layout, warn=False) as snapshot:
            return Background(Grouping(snapshot, dataset, comparison), advance)

    return _result(BACKGROUND, background_key(grouping), make)


class _Waiting(Exception):
    """Leaves a view, so that it holds neither the index nor its turn while it waits."""


def wait_for_tasks() -> None:
    """A page waits for a moment, and a download for as long as it takes. The view then runs again."""
    if g.get("waiting") and "has_waited" not in g:
        raise _Waiting


def may_wait(answer: Callable[[], ResponseReturnValue]) -> Callable[[], ResponseReturnValue]:
    @functools.wraps(answer)
    def patiently() -> ResponseReturnValue:
        try:
            return answer()
        except _Waiting:
            results, g.has_waited = [task.result for task in g.pop("waiting").values()], True
            wait(results, None if "download" in request.args else SECONDS_WAITED)
        return answer()

    return patiently
