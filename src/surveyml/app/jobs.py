"""Work on a thread of its own, which goes on whether or not a page is watching."""

import threading
import traceback
from collections.abc import Callable
from typing import Any

from surveyml.errors import InputError
from surveyml.runtime.workers import Workers


class Job:
    """One piece of work on some `inputs`. It stops the job that it replaces, and starts when that has ended.

    Until it has an output of its own, it keeps the replaced job's, so that the page does not go blank.
    """

    def __init__(
        self,
        inputs: object,
        work: Callable[[Workers], Any],
        ended: Callable[["Job"], object],
        replaced: "Job | None" = None,
    ) -> None:
        self.inputs, self.running = inputs, True
        self.output: Any = replaced.output if replaced else None
        self.error: InputError | None = None
        self.stage, self.message = ("", 0, 0), ""
        self._workers = Workers(progress=self._hear)
        if replaced:
            replaced.cancel()
        self._thread = threading.Thread(target=self._run, args=(work, ended, replaced))
        self._thread.start()

    def cancel(self) -> None:
        if self.running:
            self._workers.cancel()

    @property
    def cancelled(self) -> bool:
        return bool(self._workers.stop[0])

    def wait(self, seconds: float | None = None) -> None:
        self._thread.join(seconds)

    def _hear(self, stage: str, done: int, total: int) -> None:
        if total:
            self.stage = stage, done, total
        else:
            self.message = stage

    def _run(
        self, work: Callable[[Workers], Any], ended: Callable[["Job"], object], replaced: "Job | None"
    ) -> None:
        if replaced:
            replaced.wait()
        try:
            self.output = None if self.cancelled else work(self._workers)
        except Exception as error:
            self.output, self.error = None, None if self.cancelled else explained(error)
        ended(self)


def explained(error: Exception) -> InputError:
    """An error as the page shows it. One that is not the user's also goes to the terminal."""
    if isinstance(error, InputError):
        return error
    traceback.print_exception(error)
    return InputError(
        f"surveyml itself failed ({type(error).__name__}: {error}). Your choices are kept. The terminal has "
        "the details, for a bug report."
    )
