import threading
from contextvars import copy_context

import pytest
from threadpoolctl import threadpool_info

from surveyml.errors import Cancelled
from surveyml.runtime import workers


def add(shared, item):
    return shared + item


@pytest.mark.parametrize("jobs", [1, 2, 5])
def test_nested_maps_keep_their_order_and_never_use_more_threads_than_asked(jobs):
    lock, running, most = threading.Lock(), [0], [0]

    def leaf(value):
        with lock:
            running[0] += 1
            most[0] = max(most[0], running[0])
        threading.Event().wait(0.001)
        with lock:
            running[0] -= 1
        return value

    with workers.Workers(jobs):
        found = workers.threaded(lambda n: workers.threaded(leaf, range(n)), range(9))
    assert found == [list(range(n)) for n in range(9)]
    assert most[0] <= jobs


def test_idle_threads_join_a_nested_map():
    both = threading.Barrier(2, timeout=20)
    with workers.Workers(2):
        assert sorted(*workers.threaded(lambda _: workers.threaded(lambda _: both.wait(), "ab"), "a")) == [
            0,
            1,
        ]


def test_progress_counts_every_task():
    heard = []
    with workers.Workers(2, lambda *event: heard.append(event)):
        assert workers.distribute(add, 10, [1, 2, 3], "Adding") == [11, 12, 13]
    assert heard == [("Adding", done, 3) for done in range(4)]


def test_an_error_in_a_thread_reaches_the_caller():
    with workers.Workers(2), pytest.raises(ZeroDivisionError):
        workers.threaded(lambda n: 1 / n, [3, 2, 1, 0])


def test_cancelling_stops_the_remaining_tasks():
    started = []
    with workers.Workers(1) as run, pytest.raises(Cancelled):
        workers.threaded(lambda n: (started.append(n), run.cancel()), range(5))
    assert started == [0]


def test_a_run_that_ends_leaves_an_overlapping_one_on_one_blas_thread():
    first, second = copy_context(), copy_context()
    early, late = first.run(workers.Workers().__enter__), second.run(workers.Workers().__enter__)
    first.run(early.__exit__)
    threads = {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}
    second.run(late.__exit__)
    assert threads == {1}
