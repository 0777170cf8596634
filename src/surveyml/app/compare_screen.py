"""The Compare screen: the verdict, a threshold to move, and the found terms to carry into the regression."""

from htmltools import Tag, TagChild, tags
from shiny import ui

from surveyml.app.analysis_screen import AnalysisScreen, screen_layout
from surveyml.app.desk import Desk
from surveyml.app.results import Drawn, report_tab
from surveyml.app.threshold import threshold_blocks
from surveyml.app.widgets import button, on, shown
from surveyml.errors import listed
from surveyml.sections.records import records
from surveyml.sections.result import Result


def layout() -> Tag:
    welcome = tags.div(
        tags.h1("Would machine learning beat your regression?"),
        tags.p(
            "Choose an outcome and its predictors, then press Compare. Every model is scored on rows that it "
            "has not seen. You get a verdict, what matters, each effect and the regression's checks."
        ),
    )
    threshold = ui.nav_panel("Threshold", ui.output_ui("slider"), ui.output_ui("at_threshold"))
    first = {"outcome": None, "predictors": None, "models": "Challengers"}
    tabs = [report_tab("compare", ui.output_ui("found_terms")), threshold]
    return screen_layout("compare", first, "Compare", welcome, tabs)


class CompareScreen(AnalysisScreen):
    def __init__(self, desk: Desk) -> None:
        super().__init__(desk, "compare")
        self.results.fill("found_terms", _found_terms)
        self.results.fill("slider", _slider)
        self.results.fill("at_threshold", self._at_threshold)
        on(desk.session, "carry", lambda _: self._carry())

    def _carry(self) -> None:
        if (drawn := self.results.drawn()) and (found := _found(drawn.result)):
            self.form.add({"searched": found})
            self.form.write({"predictors": drawn.result.summary["refit_terms"]})
            self.run()

    def _at_threshold(self, drawn: Drawn) -> TagChild:
        if not _has_threshold(drawn):
            return None
        return shown(threshold_blocks(drawn.result, self.desk.session.input.threshold()))


def _found(result: Result) -> list[str]:
    return [row["term"] for row in records(result, "added_terms", in_model=True)]


def _found_terms(drawn: Drawn) -> TagChild:
    if not (found := _found(drawn.result)):
        return None
    return tags.div(
        tags.p(f"A search suggests adding {listed(found, most=4)}."),
        button("Add to the regression and run again", "carry"),
        class_="offer",
    )


def _has_threshold(drawn: Drawn) -> bool:
    return "thresholds" in drawn.result.tables and not drawn.sealed


def _slider(drawn: Drawn) -> TagChild:
    if not _has_threshold(drawn):
        return None
    given = drawn.result.study.threshold
    start = 50 if isinstance(given, str) else min(max(round(100 * given), 1), 99)
    return tags.label(
        f"Predict “{drawn.result.summary['event']}” from this probability up",
        tags.input(type="range", min=1, max=99, value=start, data_slide="threshold"),
        class_="slider",
    )
