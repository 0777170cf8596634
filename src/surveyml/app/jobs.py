"""Work on a thread. Shiny runs every tab's reactions on one loop, so nothing slow may run there."""

import asyncio
import re
import tempfile
import traceback
from collections.abc import Callable
from typing import Any, TypeVar

from htmltools import TagChild, tags
from shiny import Session, reactive

from surveyml.errors import Cancelled, InputError
from surveyml.runtime.workers import Workers

Output = TypeVar("Output")


class Job:
    """One piece of work at a time: a new one stops the last, and so does closing the tab."""

    def __init__(self, session: Session, failed: Callable[[InputError], object]) -> None:
        self.failed = failed
        self.running = reactive.Value(False)
        self.stage, self.message = ("", 0, 0), ""
        self._workers = Workers()
        self._tasks: set[asyncio.Task[None]] = set()
        session.on_ended(self._abandon)

    def start(self, work: Callable[[Workers], Output], done: Callable[[Output], object]) -> None:
        """`work` runs on the thread, and may read nothing reactive. `done` gets its output on the loop."""
        self.cancel()
        self._workers, self.stage, self.message = Workers(progress=self._hear), ("", 0, 0), ""
        self.running.set(True)
        task = asyncio.create_task(self._run(work, done, self._workers))
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    def cancel(self) -> None:
        self._workers.cancel()

    @property
    def cancelled(self) -> bool:
        return bool(self._workers.stop[0])

    def progress(self) -> TagChild:
        """A bar that follows the work for as long as its thread runs."""
        if not self.running():
            return None
        reactive.invalidate_later(0.25)
        stage, done, total = self.stage
        text = "Stopping…" if self.cancelled else f"{stage}: {done:,} of {total:,}" if total else "Working…"
        bar = tags.progress(value=done, max=total or 1, aria_label="Progress")
        return tags.div(tags.strong(text), bar, tags.span(self.message, class_="hint"), class_="running")

    def _abandon(self) -> None:
        self.cancel()
        self._workers = Workers()

    def _hear(self, stage: str, done: int, total: int) -> None:
        if total:
            self.stage = stage, done, total
        else:
            self.message = stage

    async def _run(self, work: Callable[[Workers], Any], done: Callable[[Any], object], own: Workers) -> None:
        output = await asyncio.to_thread(_attempted, work, own)
        async with reactive.lock():
            if own is not self._workers:
                return
            with reactive.isolate():
                self.running.set(False)
                if not self.cancelled:
                    react: Callable[[Any], object] = self.failed if isinstance(output, InputError) else done
                    react(output)
            await reactive.flush()


def _attempted(work: Callable[[Workers], Output], workers: Workers) -> Output | InputError | None:
    try:
        return work(workers)
    except Cancelled:
        return None
    except Exception as error:
        return None if workers.stop[0] else explained(error)


def explained(error: Exception) -> InputError:
    """An error as the page shows it. An upload is known to its user by its name, not by where it was put."""
    if isinstance(error, InputError):
        error.args = (re.sub(re.escape(tempfile.gettempdir()) + r"([/\\]tmp\w{8})+[/\\]", "", str(error)),)
        return error
    traceback.print_exception(error)
    return InputError(
        f"surveyml itself failed ({type(error).__name__}: {error}). Your choices are kept. The terminal has "
        "the details, for a bug report."
    )
