"""The Select screen: the candidates, the size of their search, and its results."""

from htmltools import Tag, tags
from shiny import reactive, ui

from surveyml.app import explorer
from surveyml.app.analysis_screen import AnalysisScreen, screen_layout
from surveyml.app.desk import Desk
from surveyml.app.exploring import size_sentence
from surveyml.app.jobs import Job
from surveyml.app.results import report_tab
from surveyml.app.widgets import hint, pane
from surveyml.errors import InputError, OpenQuestions
from surveyml.runtime.workers import Workers
from surveyml.sections.subsets.explore import search_size

_SHARED = ("outcome", "event", "predictors", "exclude", "missing", "holdout", "split", "seed")


def layout() -> Tag:
    welcome = tags.div(
        tags.h1("Which variables make the best model?"),
        tags.p(
            "Choose an outcome and the candidates, then press Search. You get the best linear or logistic "
            "models, to re-rank, filter and set side by side, and learn whether the choice would hold."
        ),
    )
    first = {"outcome": None, "predictors": "Candidates", "keep": None, "criterion": None}
    tabs = [ui.nav_panel("Explore", explorer.layout()), report_tab("select")]
    return screen_layout("select", first, "Search", welcome, tabs, ui.output_ui("search_size", role="status"))


class SelectScreen(AnalysisScreen):
    def __init__(self, desk: Desk) -> None:
        super().__init__(desk, "select")
        self.size, self.sizer = pane(desk.session, "search_size"), Job(desk.session, self._no_size)
        explorer.Explorer(desk.session, self.results.drawn)
        reactive.effect(self._measure)

    def begin_from(self, other: AnalysisScreen) -> None:
        """Until it has an outcome of its own, take the other screen's variables and its test rows."""
        if not self.form.words().get("outcome") and (words := other.form.words()).get("outcome"):
            self.form.write_words({name: words[name] for name in _SHARED})

    def _measure(self) -> None:
        self.sizer.cancel()
        if self.desk.session.input.screen() != "select" or not self.form.words().get("outcome"):
            self.size.set(None)
            return
        try:
            study = self.study()
        except InputError as error:
            self._no_size(error)
            return

        def work(workers: Workers) -> Tag:
            with workers:
                return hint(size_sentence(search_size(study, study.data)))

        self.sizer.start(work, self.size.set)

    def _no_size(self, error: InputError) -> None:
        asks = isinstance(error, OpenQuestions)
        self.size.set(
            hint("The size of the search depends on questions that it will ask." if asks else str(error))
        )
