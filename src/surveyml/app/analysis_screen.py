"""What Compare and Select share: the options, running, the questions on the way, and the report."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from htmltools import Tag, TagChild, TagList, tags
from shiny import reactive, ui

from surveyml import api
from surveyml.app.desk import READING, Desk
from surveyml.app.fields import option_field
from surveyml.app.forms import OptionForm, form_layout
from surveyml.app.jobs import Job
from surveyml.app.results import Drawn, ResultsPane, draw, results_layout
from surveyml.app.sealed import has_holdout
from surveyml.app.widgets import (
    button,
    chosen_options,
    fill,
    folded,
    hint,
    on,
    pane,
    problem,
    question_list,
    tell,
)
from surveyml.errors import InputError, OpenQuestions, Question, counted
from surveyml.runtime.workers import Workers
from surveyml.sections.result import Result
from surveyml.study import DEFAULTS, OPTIONS, Study, options_of

_GROUP_TITLES = {"Model": "More about the model", "Challengers": "Tuning", "Search": "More about the search"}


def own_options(analysis: str) -> list[str]:
    return [
        name
        for name, option in options_of(analysis).items()
        if option.group not in ("Running", "Output") and name not in (*READING, "accept_guesses")
    ]


def screen_layout(
    analysis: str,
    first: Mapping[str, str | None],
    run: str,
    welcome: Tag,
    tabs: Sequence[Any],
    *foot: TagChild,
) -> Tag:
    """A screen's form and results. The `first` options are always shown, and the rest folded by group."""
    form, groups = f"{analysis}_form", dict[str, list[Tag]]()
    for name in own_options(analysis):
        if name not in first:
            group = "Model" if name in ("missing", "draws", "exact_rows") else OPTIONS[name].group
            groups.setdefault(_GROUP_TITLES.get(group, group), []).append(option_field(form, name))
    options = form_layout(
        form,
        *(option_field(form, name, label) for name, label in first.items()),
        *(folded(title, *fields) for title, fields in groups.items()),
    )
    actions = tags.div(
        *foot,
        button(run, f"{analysis}_run", look="primary"),
        button("Cancel", f"{analysis}_cancel", look="cancel"),
        class_="actions",
    )
    return tags.div(
        tags.aside(tags.div(options, class_="scrolls"), actions),
        tags.section(
            ui.output_ui(f"{analysis}_progress", class_="progress-of-run"),
            ui.output_ui(f"{analysis}_status", class_="status"),
            welcome.add_class("welcome"),
            results_layout(analysis, tabs),
            class_="main",
        ),
        class_="screen",
        id=analysis,
    )


class AnalysisScreen:
    def __init__(self, desk: Desk, analysis: str) -> None:
        self.desk, self.analysis, session = desk, analysis, desk.session
        self.form = OptionForm(session, f"{analysis}_form", own_options(analysis))
        self.status, self.job = pane(session, f"{analysis}_status"), Job(session, self._fail)
        self.results = ResultsPane(desk, analysis, self._fail)
        self.questions: Sequence[Question] = ()
        self.asked = reactive.Value[Study | None](None)
        """The study that gave the results now shown."""
        desk.screens[analysis] = self
        fill(session, f"{analysis}_progress", self.job.progress)
        fill(session, f"{analysis}_stale", self._stale)
        tell(session, "choices", self._levels)
        on(session, f"{analysis}_run", lambda _: self.run())
        on(session, f"{analysis}_cancel", lambda _: self._cancel())
        on(session, f"{analysis}_answer", self._answer)

    def study(self) -> Study:
        return self.form.applied_to(self.desk.study(self.analysis))

    def run(self) -> None:
        self._clear()
        try:
            study = self.study()
        except InputError as error:
            self._fail(error)
            return

        def work(workers: Workers) -> Drawn:
            result = api.perform(study, workers=workers)
            return draw(result, workers, sealed=has_holdout(result))

        self.job.start(work, lambda drawn: self._show(drawn, study))

    def start_over(self, options: Mapping[str, Any]) -> None:
        self.job.cancel()
        self._clear()
        self.form.write({**DEFAULTS, **options})
        self._show(None, None)

    def reopen(self, result: Result) -> None:
        """Show saved results. They are not sealed, since whoever saved them has seen the test scores."""
        self.form.write(result.study.options())
        ui.update_navset(f"{self.analysis}_tab", "Report", self.desk.session)
        self.job.start(lambda workers: draw(result, workers), lambda drawn: self._show(drawn, None))

    def _show(self, drawn: Drawn | None, asked: Study | None) -> None:
        self.results.show(drawn)
        self.asked.set(asked)

    def _clear(self) -> None:
        self.questions = ()
        self.status.set(None)
        self.form.show_error(None)

    def _cancel(self) -> None:
        if self.job.running():
            self.job.cancel()
            self.status.set(hint("Cancelled. Your choices are kept.", role="status"))

    def _fail(self, error: InputError) -> None:
        if isinstance(error, OpenQuestions) and error.questions:
            # An answer about the whole sample can make the other questions moot.
            self._ask([each for each in error.questions if each.variable is None] or error.questions)
        elif self.desk.reading.show_error(error) or self.desk.path() is None:
            self.status.set(TagList(problem(error), button("Go to the Data screen", "go_to", "data")))
        elif not self.form.show_error(error):
            self.status.set(problem(error))

    def _ask(self, questions: Sequence[Question]) -> None:
        self.questions = questions
        title = f"First, {counted(len(questions), 'question')} that the data cannot settle"
        self.status.set(TagList(tags.h2(title), question_list(questions, f"{self.analysis}_answer")))

    def _answer(self, press: Mapping[str, int]) -> None:
        if not (options := chosen_options(self.questions, press)):
            return
        self.desk.reading.add(options)
        self.form.add(options)
        if left := [question for question in self.questions if question.text not in press]:
            self._ask(left)
        else:
            self.run()

    def _stale(self) -> TagChild:
        with suppress(InputError):
            if self.asked() is None or self.job.running() or self.asked() == self.study():
                return None
        return tags.p("The choices have changed since these results.", class_="notice")

    def _levels(self) -> dict[str, Any]:
        """The outcome's levels, to choose the event from."""
        dataset, outcome = self.desk.dataset(), str(self.form.words().get("outcome"))
        variable = dataset.survey.variables.get(outcome) if dataset else None
        levels = [{"value": level.label} for level in (variable.levels[:100] if variable else ())]
        return {"source": "levels", "within": self.analysis, "items": levels}
