"""What the server holds: the open project, those that were open before it, and a private scratch folder."""

import os
import secrets
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from surveyml.app import keeping
from surveyml.app.jobs import explained
from surveyml.app.project import Project, Run
from surveyml.app.rehearsal import Rehearsal
from surveyml.errors import InputError
from surveyml.storage.locking import locked


@dataclass(frozen=True)
class Notice:
    """A message that floats over the page until the next press."""

    text: str
    wrong: bool = False


@dataclass(frozen=True)
class Offer:
    """A data file that waits for the user's word before it takes the open one's place."""

    path: Path
    why: str
    readable: bool = False
    fits: bool = False
    """Whether the project's choices can be applied to it."""


class Desk:
    def __init__(self, scratch: Path) -> None:
        self.scratch = scratch
        self.home = Path(os.environ.get("SURVEYML_PROJECTS") or "~/surveyml-projects").expanduser().resolve()
        self.lock = threading.RLock()
        self.version = 0
        """Rises with every change, so that a page can ask whether it is up to date."""
        self.projects = [Project(self)]
        """The last is the open one. The others' jobs go on, and their results are kept."""
        self.notice: Notice | None = None
        self.offer: Offer | None = None
        self.rehearsal = Rehearsal()
        self.claims: dict[Path, ExitStack] = {}
        """The lock on each project's folder that this app has opened."""

    @property
    def project(self) -> Project:
        return self.projects[-1]

    def switch_to(self, project: Project) -> None:
        self.projects = [*(each for each in self.projects if each is not project and each.has_work), project]

    def claim(self, folder: Path) -> None:
        """Keep other apps out of a project's folder from now on, or each would overwrite the other's work."""
        if folder not in self.claims:
            try:
                (lock := ExitStack()).enter_context(locked(folder, wait=False))
            except BlockingIOError:
                raise InputError(
                    f"The project {folder.name} is open in another surveyml app. Work on it there, or stop "
                    "that app first."
                ) from None
            self.claims[folder] = lock

    def reveals(self, run: Run) -> int:
        """The looks at a run's test rows. Starting another project does not forget them."""
        return max(project.reveals[run.tested] for project in self.projects)

    def new_folder(self) -> Path:
        """A place for an upload or a download, which goes when the app stops."""
        (folder := self.scratch / secrets.token_hex(6)).mkdir()
        return folder

    @contextmanager
    def changing(self, project: Project | None = None) -> Iterator[None]:
        """Around every change: one at a time, an error becomes a notice, and the project is then kept."""
        with self.lock:
            with self._noticing():
                yield
            with self._noticing():
                keeping.keep(project or self.project)
            self.version += 1

    @contextmanager
    def _noticing(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self.notice = Notice(str(explained(error)), wrong=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        """Stop the work, but let results that are being saved reach their folder."""
        self.rehearsal.stop()
        for project in self.projects:
            while running := {name: job for name, job in list(project.jobs.items()) if job.running}:
                for name, job in running.items():
                    if not name.startswith(keeping.SAVING):
                        job.cancel()
                for job in running.values():
                    job.wait()
        self.rehearsal.wait()
        for lock in self.claims.values():
            lock.close()
        if self.project.folder:
            with suppress(OSError):  # The terminal may have been closed.
                print(f"Your work is kept in {self.project.folder}", flush=True)
