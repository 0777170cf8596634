"""What one browser tab has open. Tabs share nothing but the count of reveals."""

import shutil
import tempfile
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Protocol

from shiny import Session, reactive, ui

from surveyml.app.dataset import Dataset
from surveyml.app.forms import OptionForm
from surveyml.errors import InputError
from surveyml.sections.result import Result
from surveyml.study import DEFAULTS, Study, options_of

READING = [
    name
    for name, option in options_of("compare").items()
    if option.group in ("Variables", "File", "Design") and name not in ("missing", "accept_guesses")
]
"""The options of the Data screen, which hold for both analyses."""

Reveals = reactive.Value[Counter[tuple[Any, ...]]]


class Resettable(Protocol):
    """A screen that is reset when another file or a results folder is opened."""

    def start_over(self, options: Mapping[str, Any]) -> None:
        """Forget the results, and set every field to its default or to `options`."""

    def reopen(self, result: Result) -> None:
        """Show saved results, with the choices that made them."""


class Desk:
    """The state that one tab's screens share: the open file, how it is read, and a temporary folder."""

    def __init__(self, session: Session, reveals: Reveals) -> None:
        self.session, self.reveals = session, reveals
        self.path = reactive.Value[Path | None](None)
        self.dataset = reactive.Value[Dataset | None](None)
        self.reading = OptionForm(session, "reading", READING)
        self.screens: dict[str, Resettable] = {}
        self._folder = Path(tempfile.mkdtemp())
        session.on_ended(lambda: shutil.rmtree(self._folder, ignore_errors=True))

    def new_folder(self) -> Path:
        """A place for uploads and downloads, which goes when the tab closes."""
        return Path(tempfile.mkdtemp(dir=self._folder))

    def study(self, analysis: str) -> Study:
        """A study of the open file, with the choices of the Data screen."""
        if (path := self.path()) is None:
            raise InputError("Open a data file first, on the Data screen.")
        return self.reading.applied_to(Study(analysis, str(path)))

    def start_over(self, options: Mapping[str, Any]) -> None:
        self.reading.write({**DEFAULTS, **options})
        for screen in self.screens.values():
            screen.start_over(options)

    def go_to(self, screen: str) -> None:
        ui.update_navset("screen", screen, self.session)
