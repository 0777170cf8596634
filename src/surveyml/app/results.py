"""The pane of results: the report, the seal on a holdout, how to reproduce them, and the downloads."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from htmltools import HTML, Tag, TagChild, TagList, tags
from shiny import reactive, ui
from starlette.responses import FileResponse

from surveyml.app.desk import Desk
from surveyml.app.downloads import offered, write_download
from surveyml.app.jobs import Job
from surveyml.app.sealed import has_holdout, sealed_document
from surveyml.app.widgets import button, fill, hint, on, shown, tell
from surveyml.errors import InputError
from surveyml.render import pictures
from surveyml.render.blocks import Chart, Document
from surveyml.runtime.workers import Workers, check
from surveyml.sections.history import with_reveals
from surveyml.sections.reproducing import reproducing_blocks
from surveyml.sections.result import Result
from surveyml.storage.folder import report_of


@dataclass(frozen=True)
class Drawn:
    result: Result
    document: Document
    report: HTML
    sealed: bool


def draw(result: Result, workers: Workers, *, sealed: bool = False) -> Drawn:
    """Render a result's report. While it is sealed, nothing from the test rows reaches the browser."""
    document = sealed_document(result) if sealed else report_of(result)
    charts = [block for block in document.blocks if isinstance(block, Chart)]
    with workers:
        for done, chart in enumerate(charts):
            check()
            workers.progress("Drawing", done, len(charts))
            pictures.drawable_blocks([chart])
    sections = [replace(section, folded=True) for section in document.sections]
    return Drawn(result, document, shown(replace(document, sections=sections)), sealed)


def report_tab(analysis: str, *above: TagChild) -> Any:
    return ui.nav_panel("Report", *above, ui.output_ui(f"{analysis}_report", class_="report"))


def results_layout(analysis: str, tabs: Sequence[Any]) -> Tag:
    return tags.div(
        ui.output_ui(f"{analysis}_stale"),
        ui.output_ui(f"{analysis}_heading"),
        ui.output_ui(f"{analysis}_seal"),
        ui.navset_underline(
            *tabs,
            ui.nav_panel("Reproduce", ui.output_ui(f"{analysis}_reproduce", class_="copyable")),
            ui.nav_panel(
                "Download", ui.output_ui(f"{analysis}_downloads"), ui.output_ui(f"{analysis}_writing")
            ),
            id=f"{analysis}_tab",
        ),
        class_="results",
    )


class ResultsPane:
    def __init__(self, desk: Desk, analysis: str, failed: Callable[[InputError], object]) -> None:
        self.desk, self.analysis, session = desk, analysis, desk.session
        self.drawn = reactive.Value[Drawn | None](None)
        self.revealer, self.writer = Job(session, failed), Job(session, failed)
        self.written = reactive.Value[dict[str, Any] | None](None)
        parts: dict[str, Callable[[Drawn], TagChild]] = {
            "heading": _heading,
            "seal": self._seal,
            "report": lambda drawn: drawn.report,
            "reproduce": lambda drawn: shown(reproducing_blocks(drawn.result.study)),
            "downloads": self._downloads,
        }
        for name, part in parts.items():
            self.fill(f"{analysis}_{name}", part)
        fill(session, f"{analysis}_writing", self.writer.progress)
        tell(session, "download", self.written)
        on(session, f"{analysis}_reveal", lambda _: self._reveal())
        on(session, f"{analysis}_download", self._download)

    def fill(self, name: str, part: Callable[[Drawn], TagChild]) -> None:
        """An output that is empty without results."""
        fill(self.desk.session, name, lambda: part(drawn) if (drawn := self.drawn()) else None)

    def show(self, drawn: Drawn | None) -> None:
        self.revealer.cancel()
        self.drawn.set(drawn)

    def _seal(self, drawn: Drawn) -> TagChild:
        if not has_holdout(drawn.result):
            return None
        if self.revealer.running():
            return self.revealer.progress()
        reveals = self._reveals(drawn.result)
        tally = f"Reveals for this file and outcome: {reveals}."
        if not drawn.sealed:
            return tags.p(f"The test rows are revealed. {tally}", class_="notice") if reveals else None
        text = (
            "What you see comes from the training rows. Settle your choices first: a test set that is looked "
            "at again and again stops being one."
        )
        return tags.div(
            tags.p(tags.strong("The test rows are sealed. "), f"{text} {tally}"),
            button("Reveal the test results", f"{self.analysis}_reveal", look="primary"),
            class_="seal",
        )

    def _reveals(self, result: Result) -> int:
        """The looks so far: those in this app, or as many as a saved study had counted."""
        return max(self.desk.reveals()[tested(result)], result.study.reveals or 0)

    def _reveal(self) -> None:
        if (drawn := self.drawn()) and drawn.sealed and not self.revealer.running():
            reveals = self._reveals(drawn.result) + 1
            self.desk.reveals.set(self.desk.reveals() | Counter({tested(drawn.result): reveals}))
            result = with_reveals(drawn.result, reveals)
            self.revealer.start(lambda workers: draw(result, workers), self.drawn.set)

    def _downloads(self, drawn: Drawn) -> TagChild:
        items = [
            tags.li(button(title, f"{self.analysis}_download", kind), hint(about))
            for kind, (title, about) in offered(drawn.result, self.desk.path(), drawn.sealed).items()
        ]
        rest = hint("The report, tables and predictions come with the reveal.") if drawn.sealed else None
        return TagList(tags.ul(*items, class_="downloads"), rest)

    def _download(self, kind: str) -> None:
        drawn, data = self.drawn(), self.desk.path()
        if drawn and kind in offered(drawn.result, data, drawn.sealed):
            folder, result = self.desk.new_folder(), drawn.result
            if drawn.sealed and (reveals := self._reveals(result)):
                result = with_reveals(result, reveals)
            self.writer.start(lambda workers: write_download(kind, result, data, folder, workers), self._send)

    def _send(self, file: Path) -> None:
        address = self.desk.session.dynamic_route(file.parent.name, lambda _: FileResponse(file))
        self.written.set({"address": address, "name": file.name})


def _heading(drawn: Drawn) -> TagChild:
    return tags.div(shown(replace(drawn.document, lead=(), sections=())), class_="heading")


def tested(result: Result) -> tuple[Any, ...]:
    """What reveals are counted by: the data and the outcome. Another seed draws on the same people."""
    return result.summary.get("data_sha256"), result.summary["outcome"]
