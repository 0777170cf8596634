"""Exploring a finished selection: re-ranking, filtering, and models pinned side by side."""

import json
from collections.abc import Sequence
from dataclasses import replace
from string import ascii_uppercase
from typing import Any

from htmltools import Tag, TagChild, TagList, tags
from markupsafe import Markup
from shiny import Session, reactive, ui

from surveyml.app.exploring import (
    Terms,
    brief_ranked_table,
    named_pareto_chart,
    pinned_blocks,
)
from surveyml.app.fields import field, option_field, picker, text_box
from surveyml.app.forms import OptionForm, Words, form_layout
from surveyml.app.jobs import Job
from surveyml.app.results import Drawn
from surveyml.app.widgets import button, fill, folded, hint, on, pane, problem, shown, tell
from surveyml.errors import InputError
from surveyml.render.blocks import Code, Row
from surveyml.runtime.workers import Workers
from surveyml.sections.records import records
from surveyml.sections.reproducing import as_call
from surveyml.sections.result import Result
from surveyml.sections.subsets.explore import model_detail, refine
from surveyml.sections.subsets.ranking.report import MAX_MODELS_SHOWN

MAX_PINNED_MODELS = 4

_SIZES = {"min_size": "Fewest terms", "max_size": "Most terms"}
_TERMS = {"include": "Must include", "exclude": "Must leave out"}
_OPEN: dict[str, Any] = {"include": (), "exclude": (), "min_size": None, "max_size": None}
_OF_STUDY = ("criterion", "top", "require")


def layout() -> Tag:
    filters = form_layout(
        "filters",
        option_field("filters", "criterion", "Rank by"),
        option_field("filters", "top", "Show"),
        *(field("filters", name, label, text_box("any")) for name, label in _SIZES.items()),
        *(
            field("filters", name, label, picker("terms", "any", several=True))
            for name, label in _TERMS.items()
        ),
        option_field("filters", "require"),
    )
    return tags.div(
        filters,
        tags.div(
            ui.output_ui("refining"), button("Cancel", "stop_refining", look="cancel"), class_="refining"
        ),
        ui.output_ui("ranking"),
        ui.output_ui("pareto"),
        ui.output_ui("pinned"),
        class_="explorer",
    )


class Explorer:
    def __init__(self, session: Session, drawn: reactive.Value[Drawn | None]) -> None:
        self.session = session
        self.selection = reactive.Value[Result | None](None)
        self.pins = reactive.Value[dict[Terms, str]]({})
        self.filters = OptionForm(session, "filters", [*_OF_STUDY, *_OPEN])
        self.ranking, self.pareto, self.pinned = (pane(session, n) for n in ("ranking", "pareto", "pinned"))
        self.refiner, self.plotter = Job(session, self._fail), Job(session, self._fail)
        self.pinner = Job(session, lambda error: self.pinned.set(problem(error)))
        fill(session, "refining", self.refiner.progress)
        tell(session, "choices", self._terms)
        tell(session, "pins", lambda: {"pins": list(self.pins().items())})
        on(session, "pin", lambda terms: self._pin(tuple(terms)))
        on(session, "stop_refining", lambda _: self._fail(InputError("Cancelled. Change a filter to go on.")))
        reactive.effect(priority=1)(lambda: self._adopt(drawn()))
        reactive.effect(self._refine)
        reactive.effect(self._set_side_by_side)

    def _adopt(self, drawn: Drawn | None) -> None:
        """A reveal gives the same selection again, and leaves the filters and the pins alone."""
        with reactive.isolate():
            if drawn and (before := self.selection()) and before.live is drawn.result.live:
                return
            self.selection.set(drawn.result if drawn else None)
            self.pins.set({})
            self.ranking.set(None)
            self.pareto.set(None)
            if drawn:
                given = {name: getattr(drawn.result.study, name) for name in _OF_STUDY}
                self.filters.write(_OPEN | given | {"top": min(given["top"], MAX_MODELS_SHOWN)})

    def _terms(self) -> dict[str, Any]:
        terms = records(selection, "terms", kept=False) if (selection := self.selection()) else []
        return {"source": "terms", "items": [{"value": row["term"], "label": row["label"]} for row in terms]}

    def _refine(self) -> None:
        self.refiner.cancel()
        self.plotter.cancel()
        if (selection := self.selection()) is None:
            return
        words = self.filters.words()

        def work(workers: Workers) -> tuple[Result, TagChild]:
            filters = {
                name: _read(name, given) for name, given in words.items() if given or name == "require"
            }
            with workers:
                ranking = refine(selection, **filters)
            return ranking, _ranking(ranking, filters)

        self.refiner.start(work, lambda done: self._show(*done))

    def _show(self, ranking: Result, table: TagChild) -> None:
        self.filters.show_error(None)
        self.ranking.set(table)
        # Drawing holds up every thread, so it waits until the table has been sent.
        self.session.on_flushed(lambda: self._plot(ranking))

    def _plot(self, ranking: Result) -> None:
        with reactive.isolate():
            self.plotter.start(lambda _: _pareto(ranking), self.pareto.set)

    def _fail(self, error: InputError) -> None:
        self.refiner.cancel()
        self.ranking.set(None if self.filters.show_error(error) else problem(error))
        self.pareto.set(None)

    def _pin(self, terms: Terms) -> None:
        """Pin or unpin. When the limit is reached, the oldest pin is removed."""
        pins = dict(self.pins())
        if not pins.pop(terms, None):
            pins = dict(list(pins.items())[1 - MAX_PINNED_MODELS :])
            pins[terms] = min(set(ascii_uppercase) - set(pins.values()))
        self.pins.set(pins)

    def _set_side_by_side(self) -> None:
        selection, pins = self.selection(), sorted(self.pins().items(), key=lambda pin: pin[1])
        if selection is None or not pins:
            self.pinner.cancel()
            self.pinned.set(None)
            return

        def work(workers: Workers) -> TagChild:
            with workers:
                models = {f"Model {letter}": _alone(selection, terms) for terms, letter in pins}
            unpin = [button(f"Unpin {letter}", "pin", terms, "small") for terms, letter in pins]
            title = tags.h2(tags.a("Pinned models, side by side", href="#side_by_side"))
            tables = tags.div(shown(pinned_blocks(selection, models)), id="side_by_side")
            return TagList(tags.header(title, *unpin), tables)

        self.pinner.start(work, self.pinned.set)


def _read(name: str, words: Words) -> Any:
    if name in (*_SIZES, "top"):
        if not str(words).strip().isdecimal():
            raise InputError(f"This takes a whole number, not {words!r}.", name)
        if name == "top" and int(str(words)) > MAX_MODELS_SHOWN:
            raise InputError(f"At most {MAX_MODELS_SHOWN} are shown here. Filter to see others.", name)
        return int(str(words))
    return words


def _alone(selection: Result, terms: Sequence[str]) -> tuple[Result, Result]:
    ranking = refine(selection, include=terms, max_size=len(terms), top=1, require=())
    return model_detail(selection, terms), ranking


def _ranking(ranking: Result, filters: dict[str, Any]) -> TagChild:
    scope = hint(ranking.summary["text"], role="status")
    if "subsets" not in ranking.tables:
        return scope
    table = brief_ranked_table(ranking)
    rows = [
        Row([Markup(button("Pin", "pin", terms, "small pin")), *row.cells], row.style)
        for row, terms in zip(table.rows, ranking.tables["subsets"]["terms"], strict=False)
    ]
    code = "from surveyml.sections.subsets.explore import refine\n\n"
    code += f"ranking = {as_call('refine', 'result', filters)}"
    return TagList(
        shown([replace(table, columns=["", *table.columns], rows=rows)]),
        scope,
        folded("The Python for this ranking", tags.div(shown([Code(code)]), class_="copyable")),
    )


def _pareto(ranking: Result) -> TagChild:
    if "subsets" not in ranking.tables:
        return None
    chart, models = named_pareto_chart(ranking)
    chart = replace(chart, note=f"Click a point to pin its model. {chart.note}")
    return tags.div(shown([chart]), data_models=json.dumps(models))
