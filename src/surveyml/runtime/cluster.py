"""Running the tasks of `workers.distribute` on a Dask cluster."""

import hashlib
import pickle
import time
import uuid
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np

from surveyml import __version__
from surveyml.errors import InputError, listed
from surveyml.runtime import workers

MAX_CONNECT_SECONDS = 4
MAX_WAIT_SECONDS = 300
MAX_ATTEMPTS = 4
_MIN_BYTES_SENT_APART = 2**14
"""Bytes from which an array travels on its own, so that later stages can use it again."""


@contextmanager
def connected(address: str, run: workers.Workers) -> Iterator[None]:
    """Send the run's tasks to the scheduler at `address`."""
    try:
        from distributed import Client
    except ImportError:
        raise InputError(
            "--scheduler needs Dask: install surveyml with its 'cluster' extra.", "scheduler"
        ) from None
    try:
        client = Client(address, timeout=MAX_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, RuntimeError) as error:
        raise InputError(
            f"Cannot reach a Dask scheduler at {address} ({error}). Check the address, as in "
            "tcp://127.0.0.1:8786, or leave --scheduler out to use this machine.",
            "scheduler",
        ) from None
    with client:
        run.cluster = _Cluster(client, address)
        yield


class _Cluster:
    def __init__(self, client: Any, address: str) -> None:
        self.client, self.address = client, address
        self.sent: dict[bytes, Any] = {}
        self.checked = False

    def __call__(
        self, function: workers.Task, shared: Any, items: Mapping[int, Any], finish: workers.Finish
    ) -> None:
        """Dask reruns a dead worker's tasks itself. If the data died with it, it is sent again."""
        from distributed import KilledWorker

        waiting = dict(items)
        for _ in range(MAX_ATTEMPTS):
            with suppress(CancelledError, KilledWorker, OSError):
                self._await_workers()
                return self._run(function, shared, waiting, finish)
            self.sent.clear()
        raise InputError(
            f"The cluster at {self.address} kept losing its workers or its scheduler; they may be out of "
            "memory. Run the same command again to go on from here.",
            "scheduler",
        )

    def _await_workers(self) -> None:
        start, said = time.monotonic(), False
        while not self.client.nthreads():
            if time.monotonic() - start > MAX_WAIT_SECONDS:
                raise InputError(f"The scheduler at {self.address} has no workers. Start some.", "scheduler")
            if not said:
                workers.announce(
                    f"Waiting up to {MAX_WAIT_SECONDS} seconds for a worker to join {self.address}."
                )
                said = True
            workers.check()
            time.sleep(0.2)
        if not self.checked:
            found = self.client.run(_installed, on_error="return").values()
            if others := {version if isinstance(version, str) else "none" for version in found} - {
                __version__
            }:
                raise InputError(
                    f"The workers have surveyml {listed(sorted(others))}. Install {__version__} on them.",
                    "scheduler",
                )
            self.checked = True

    def _run(
        self, function: workers.Task, shared: Any, waiting: dict[int, Any], finish: workers.Finish
    ) -> None:
        from distributed import wait

        parts = [self._send(part) for part in _packed(shared)]
        futures = {
            self.client.submit(_task, function, parts, _packed(item), pure=False, priority=-index): index
            for index, item in waiting.items()
        }
        while futures:
            workers.check()
            with self.client.as_current(), suppress(TimeoutError):
                wait(list(futures), timeout=0.2, return_when="FIRST_COMPLETED")
            for future in [future for future in futures if future.done()]:
                finish(index := futures.pop(future), *future.result())
                del waiting[index]

    def _send(self, part: Any) -> Any:
        """Put bytes on every worker, unless an earlier stage did."""
        digest = hashlib.sha256(part).digest()
        if digest not in self.sent:
            (self.sent[digest],) = self.client.scatter({uuid.uuid4().hex: part}, broadcast=True).values()
        return self.sent[digest]


def _packed(value: Any) -> list[Any]:
    """A value for the wire, followed by its large arrays. Pickle is Dask's own transport; none is stored."""
    import cloudpickle

    apart: list[pickle.PickleBuffer] = []

    def in_line(buffer: pickle.PickleBuffer) -> bool:
        if not (small := buffer.raw().nbytes < _MIN_BYTES_SENT_APART):
            apart.append(buffer)
        return small

    head = cloudpickle.dumps(value, protocol=5, buffer_callback=in_line)
    return [np.frombuffer(part, np.uint8) for part in (head, *(buffer.raw() for buffer in apart))]


def _unpacked(parts: Sequence[Any]) -> Any:
    return pickle.loads(parts[0], buffers=[np.require(part, requirements=["O", "W"]) for part in parts[1:]])


def _task(function: workers.Task, shared: Sequence[Any], item: Sequence[Any]) -> tuple[Any, float]:
    with workers.one_blas_thread:
        return workers.run_task(function, _unpacked(shared), _unpacked(item))


def _installed() -> str:
    return __version__
