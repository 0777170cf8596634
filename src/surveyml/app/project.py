"""A project: a data file, the choices made about it, and the runs. It lives in the server, not in a page."""

import secrets
from collections import Counter
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

from surveyml.app.choices import DATA, Choices, Words
from surveyml.app.dataset import Dataset
from surveyml.app.jobs import Job
from surveyml.codebook.survey import Variable
from surveyml.errors import InputError, Question
from surveyml.runtime.workers import Workers
from surveyml.sections.result import Result
from surveyml.storage.folder import load_result
from surveyml.study import ANALYSES

if TYPE_CHECKING:
    from surveyml.app.desk import Desk

VIEW = "view"
"""The form that holds what is being looked at: the variable, each screen's run, and its tab."""


@dataclass(eq=False)
class Run:
    """A result, with the choices that made it."""

    number: int
    result: Result
    choices: Choices
    sealed: bool = False
    written: Path | None = None
    """The data file that it wrote. That holds respondents' rows, so it lasts only until the app stops."""
    time: str = field(default_factory=lambda: f"{datetime.now():%Y-%m-%d %H:%M}")
    key: str = field(default_factory=lambda: secrets.token_hex(4))
    """The name of its results folder, and of the form that holds its filters, pins and threshold."""
    saved: bool = False

    @property
    def analysis(self) -> str:
        return self.result.study.analysis

    @property
    def tested(self) -> str:
        """What reveals are counted by: the data and the outcome. Another seed draws on the same people."""
        return f"{self.result.summary.get('data_sha256')} {self.result.summary.get('outcome')}"

    def fitted(self, data: Path | None) -> Result:
        """The result to predict with. Saved models that held rows are refitted to `data`."""
        saved = self.result.live.get("file")
        return load_result(saved, data) if saved and data else self.result


@dataclass
class Asking:
    """Questions on a screen. An answered one stays in place, so that no other slides under the pointer."""

    questions: list[Question]
    given: dict[str, int] = field(default_factory=dict)
    """For a question's text, the position of its answer."""


@dataclass(eq=False)
class Project:
    desk: "Desk"
    choices: Choices = field(default_factory=Choices)
    dataset: Dataset | None = None
    """The file under the present choices; None if the project was reopened without it."""
    earlier: list[Choices] = field(default_factory=list)
    undone: list[Choices] = field(default_factory=list)
    drafts: dict[str, Words] = field(default_factory=dict)
    """The forms that decide no study, and so are no steps for Undo."""
    refused: dict[str, tuple[Any, InputError]] = field(default_factory=dict)
    """For a field of the Data screen, words that could not be used, and why."""
    asking: dict[str, Asking] = field(default_factory=dict)
    runs: list[Run] = field(default_factory=list)
    reveals: Counter[str] = field(default_factory=Counter)
    jobs: dict[str, Job] = field(default_factory=dict)
    folder: Path | None = None
    """Where it is kept, once there is work to keep."""
    keeps_data: bool = False
    kept: tuple[str, Path | None] = ("", None)
    """The record that was last written to the folder, and the file that was last copied there."""

    @property
    def has_work(self) -> bool:
        return bool(self.earlier or self.runs or self.folder or set(self.jobs) & set(ANALYSES))

    @property
    def file(self) -> Path | None:
        """The data file, if it is at hand."""
        return self.choices.file if self.dataset else None

    @property
    def variables(self) -> Mapping[str, Variable]:
        return self.dataset.survey.variables if self.dataset else {}

    def words(self, form: str) -> Words:
        return self.choices.forms.get(form) or self.drafts.get(form, {})

    def write(self, form: str, words: Words, step: str = "") -> None:
        if form in (DATA, *ANALYSES):
            self.choose(self.choices.with_words(form, words), step)
        else:
            self.drafts[form] = self.words(form) | words

    def set_options(self, form: str, options: Mapping[str, Any], step: str) -> None:
        self.choose(self.choices.with_options(form, options), step)

    def choose(self, choices: Choices, step: str, read: Dataset | None = None) -> None:
        """Take a step. If the file cannot be read that way, raise `InputError` and change nothing."""
        if choices != (before := self.choices):
            self._adopt(replace(choices, step=step), read)
            self.earlier.append(before)
            self.undone.clear()

    def step(self, source: list[Choices], target: list[Choices]) -> None:
        """Undo or redo: go to the last state in `source`, and leave the present one in `target`."""
        if source:
            before = self.choices
            self._adopt(source[-1])
            source.pop()
            target.append(before)
            self.refused.clear()

    def run_of(self, key: str) -> Run:
        for run in self.runs:
            if run.key == key:
                return run
        raise InputError("That run has been deleted.")

    def shown(self, analysis: str) -> Run | None:
        """The run on an analysis's screen: the one that was chosen, or else the latest."""
        runs = {run.key: run for run in reversed(self.runs) if run.analysis == analysis}
        return runs[self.chosen(VIEW, analysis, runs)] if runs else None

    def chosen(self, form: str, name: str, choices: Collection[str]) -> str:
        """What a field holds, if that is still one of the `choices`, and else the first of them."""
        held = self.words(form).get(name, "")
        return held if held in choices else next(iter(choices))

    def is_running(self, name: str) -> bool:
        return name in self.jobs and self.jobs[name].running

    def add_run(self, result: Result, choices: Choices, **details: Any) -> Run:
        number = max((run.number for run in self.runs), default=0) + 1
        self.runs.append(run := Run(number, result, choices, **details))
        self.write(VIEW, {run.analysis: run.key})
        return run

    def start(
        self,
        name: str,
        inputs: object,
        work: Callable[[Workers], Any],
        done: Callable[[Any], object] = lambda output: None,
    ) -> Job:
        """Start a job in place of any other of this name. `work` must not touch the project; `done` may."""

        def ended(job: Job) -> None:
            with self.desk.changing(self):
                job.running = False
                if not (job.error or job.cancelled):
                    done(job.output)

        self.jobs[name] = Job(inputs, work, ended, self.jobs.get(name))
        return self.jobs[name]

    def computed(self, name: str, inputs: object, compute: Callable[[], Any]) -> Job:
        """The job that computes something for the page, which is started anew when its `inputs` change."""

        def work(workers: Workers) -> Any:
            with workers:
                return compute()

        job = self.jobs.get(name)
        return job if job and job.inputs == inputs else self.start(name, inputs, work)

    def _adopt(self, choices: Choices, read: Dataset | None = None) -> None:
        self.dataset = Dataset.of(choices, read or self.dataset)
        self.choices, self.asking = choices, {}
