"""Where work runs: threads, progress and cancelling.

An analysis runs inside `with Workers(...)`. Code at any depth then calls the functions here, which find
that context for themselves. Results come back in the order of the items and every task computes on one
thread's worth of BLAS, so nothing depends on the number of threads.
"""

import os
import threading
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack
from contextvars import ContextVar, copy_context
from typing import Any, Protocol, Self, TypeVar

import numpy as np

from surveyml.arrays import Ints
from surveyml.errors import Cancelled

Item = TypeVar("Item")
Shared = TypeVar("Shared")
Output = TypeVar("Output")

Progress = Callable[[str, int, int], None]
"""Hears the name of a stage, how many of its tasks are done and how many it has (0 for a plain message)."""

Task = Callable[[Any, Any], Any]
Finish = Callable[[int, Any, float], None]
Runner = Callable[[Task, Any, Mapping[int, Any], Finish], None]
"""Runs a task for each numbered item, and hands every output with its seconds to `Finish`."""


class FinishedTasks(Protocol):
    """The finished tasks of one stage, which outlive the process."""

    def recall(self) -> dict[int, Any]: ...

    def keep(self, index: int, output: Any, seconds: float) -> None: ...


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class _BlasLimit:
    """One thread for the linear algebra libraries. The limit is the process's, so it lasts until the last of
    the runs that overlap has ended."""

    def __init__(self) -> None:
        self.lock, self.runs, self.limits = threading.Lock(), 0, ExitStack()

    def __enter__(self) -> None:
        import scipy.linalg  # noqa: F401  (loads SciPy's own BLAS, so that the limit reaches it)
        from threadpoolctl import threadpool_limits

        with self.lock:
            if not self.runs:
                self.limits.enter_context(threadpool_limits(1))
            self.runs += 1

    def __exit__(self, *exception: object) -> None:
        with self.lock:
            self.runs -= 1
            if not self.runs:
                self.limits.close()


one_blas_thread = _BlasLimit()


class Workers:
    """The threads of one run, with its progress listener and its stop flag."""

    def __init__(self, jobs: int | None = None, progress: Progress | None = None) -> None:
        self.jobs = jobs if jobs and jobs > 0 else available_cores()
        self.progress: Progress = progress or (lambda stage, done, total: None)
        self.stop: Ints = np.zeros(1, dtype=np.int8)
        self.idle = threading.Semaphore(self.jobs - 1)
        self.cluster: Runner | None = None
        self.journal: Callable[[Task, Any, Sequence[Any]], FinishedTasks] | None = None
        self._exits = ExitStack()

    def __enter__(self) -> Self:
        self._exits.callback(_current.reset, _current.set(self))
        self._exits.enter_context(one_blas_thread)
        return self

    def __exit__(self, *exception: object) -> None:
        self._exits.close()

    def cancel(self) -> None:
        """Stop the run, from any thread."""
        self.stop[0] = 1


_current: ContextVar[Workers] = ContextVar("workers")
_in_task = ContextVar("in_task", default=False)
_ALONE = Workers(jobs=1)


def current() -> Workers:
    """The workers of this run; outside one, a single thread."""
    return _current.get(_ALONE)


def stop_flag() -> Ints:
    """A one-cell array that turns non-zero on cancelling, for long kernels to poll before `check`."""
    return current().stop


def check() -> None:
    """Raise `Cancelled` if the run was stopped."""
    if stop_flag()[0]:
        raise Cancelled


def announce(message: str) -> None:
    """Tell the user something before long work starts."""
    current().progress(message, 0, 0)


def distribute(
    function: Callable[[Shared, Item], Output], shared: Shared, items: Sequence[Item], stage: str
) -> list[Output]:
    """Run the coarse tasks of a stage, on the threads or the cluster, and keep each as it finishes.

    `function` is a module-level function, and `shared`, the items and the outputs are frozen records and
    arrays. A task reads nothing else and changes nothing, so it may run elsewhere, twice or not at all.
    """
    if _in_task.get():
        return threaded(lambda item: function(shared, item), items)
    workers, lock = current(), threading.Lock()
    kept = workers.journal(function, shared, items) if workers.journal else None
    outputs: dict[int, Output] = kept.recall() if kept else {}

    def finish(index: int, output: Output, seconds: float) -> None:
        if kept:
            kept.keep(index, output, seconds)
        with lock:
            outputs[index] = output
            workers.progress(stage, len(outputs), len(items))

    waiting = {index: item for index, item in enumerate(items) if index not in outputs}
    if waiting:
        workers.progress(stage, len(outputs), len(items))
        (workers.cluster or _on_threads)(function, shared, waiting, finish)
    return [outputs[index] for index in range(len(items))]


def run_task(function: Callable[[Shared, Item], Output], shared: Shared, item: Item) -> tuple[Output, float]:
    """One task's output and its seconds, wherever it runs."""
    token, start = _in_task.set(True), time.perf_counter()
    try:
        return function(shared, item), time.perf_counter() - start
    finally:
        _in_task.reset(token)


def _on_threads(function: Task, shared: Any, items: Mapping[int, Any], finish: Finish) -> None:
    threaded(lambda index: finish(index, *run_task(function, shared, items[index])), items)


def threaded(function: Callable[[Item], Output], items: Iterable[Item]) -> list[Output]:
    """Map over items on this thread and on any that are idle. Calls may nest."""
    batch = _Batch(function, list(items), current())
    return batch.run()


class _Batch:
    """Items that threads take in turn. Whoever takes one first recruits the idle threads for the rest."""

    def __init__(self, function: Callable[[Any], Any], items: list[Any], workers: Workers) -> None:
        self.function, self.items, self.workers = function, items, workers
        self.outputs: list[Any] = [None] * len(items)
        self.errors: dict[int, BaseException] = {}
        self.turns = iter(range(len(items)))
        self.threads: list[threading.Thread] = []

    def run(self) -> list[Any]:
        # The main thread only waits: inside a compiled kernel it could not hear Ctrl-C.
        if threading.current_thread() is threading.main_thread() and self.workers is not _ALONE:
            self._start()
        else:
            self._work()
            if not any(thread.is_alive() for thread in self.threads):
                return self._results()
            self.workers.idle.release()
        try:
            for thread in self.threads:
                while thread.is_alive():
                    thread.join(0.1)
        except KeyboardInterrupt:
            self.workers.cancel()
            raise
        self.workers.idle.acquire()
        return self._results()

    def _results(self) -> list[Any]:
        if self.errors:
            raise self.errors[min(self.errors)]
        return self.outputs

    def _start(self) -> None:
        thread = threading.Thread(target=copy_context().run, args=(self._help,), daemon=True)
        thread.start()
        self.threads.append(thread)

    def _help(self) -> None:
        try:
            self._work()
        finally:
            self.workers.idle.release()

    def _work(self) -> None:
        while not self.errors and (turn := next(self.turns, None)) is not None:
            if turn + 1 < len(self.items) and self.workers.idle.acquire(blocking=False):
                self._start()
            try:
                check()
                self.outputs[turn] = self.function(self.items[turn])
            except BaseException as error:
                self.errors[turn] = error
