"""The Data screen: find a variable, see its answers, settle how it is read, and declare the design."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from htmltools import Tag, TagChild, TagList, tags
from shiny import reactive, ui

from surveyml.app import opening
from surveyml.app.dataset import Dataset
from surveyml.app.desk import READING, Desk
from surveyml.app.fields import field, option_field, picker, text_box
from surveyml.app.forms import OptionForm, form_layout
from surveyml.app.jobs import Job
from surveyml.app.variable_card import variable_card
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
from surveyml.errors import InputError, Question, counted, listed
from surveyml.sample.draft import derived_draft
from surveyml.study import OPTIONS

_ONLY_IF_USED = "Only those about the variables that you use need an answer."
_NEW_SCALE: dict[str, Any] = {"name": "", "items": [], "reversed": []}


def layout() -> Tag:
    finder = tags.div(
        tags.input(
            id="search", type="search", placeholder="Search by name or label", aria_label="Search variables"
        ),
        tags.div(id="variables", role="radiogroup", aria_label="Variables", tabindex="-1"),
        tags.p(id="found", class_="hint", role="status"),
        class_="finder",
    )
    browser = tags.div(finder, ui.output_ui("variable_card"), class_="browser")
    count = TagList(ui.output_ui("open_count", inline=True), tags.span(_ONLY_IF_USED, class_="hint"))
    asking = folded(count, ui.output_ui("open_questions")).add_class("asking")
    above = [ui.output_ui(name) for name in ("data_problem", "overview", "design")]
    return tags.div(
        tags.aside(tags.div(opening.layout(), _options_layout(), class_="scrolls")),
        tags.section(*above, asking, browser, class_="main"),
        class_="screen",
        id="data",
    )


def _options_layout() -> Tag:
    def fields(group: str) -> list[Tag]:
        names = [name for name in READING if OPTIONS[name].group == group and name not in ("scale", "where")]
        return [option_field("reading", name) for name in names]

    items = {"items": "Items", "reversed": "Reversed items"}
    new_scale = form_layout(
        "scale",
        field("scale", "name", "Name of a new scale", text_box()),
        *(
            field("scale", name, label, picker("variables", "Search", several=True))
            for name, label in items.items()
        ),
        button("Add the scale", "add_scale"),
    )
    return form_layout(
        "reading",
        folded("Survey design", *fields("Design")),
        folded("Subpopulation", option_field("reading", "where", "Condition")),
        folded("Scales", option_field("reading", "scale"), new_scale),
        folded("Codes and kinds", *fields("Variables")),
        folded("File format", *fields("File")),
    )


class DataScreen:
    def __init__(self, desk: Desk) -> None:
        self.desk, session = desk, desk.session
        self.problem, self.card = pane(session, "data_problem"), pane(session, "variable_card")
        self.reader, self.drawer = Job(session, self._fail), Job(session, lambda e: self.card.set(problem(e)))
        self.scale = OptionForm(session, "scale", _NEW_SCALE)
        fill(session, "overview", self._overview)
        fill(session, "design", self._design)
        fill(session, "open_count", lambda: counted(len(self._questions()), "open question"))
        fill(session, "open_questions", lambda: question_list(self._questions(), "answer"))
        tell(session, "choices", self._variables)
        on(session, "answer", self._answer)
        on(session, "add_options", desk.reading.add)
        on(session, "read_as", lambda press: self._read_as(*press))
        on(session, "add_scale", lambda _: self._add_scale())
        reactive.effect(self._read)
        reactive.effect(self._draw)

    def _read(self) -> None:
        if self.desk.path() is None:
            return
        try:
            study = self.desk.study("inspect")
        except InputError as error:
            self.reader.cancel()
            self._fail(error)
            return
        with reactive.isolate():
            before = self.desk.dataset()
        known = before and before.source.study == study
        self.reader.start(lambda _: before if known else Dataset.read(study, before), self._use)

    def _use(self, dataset: Dataset | None) -> None:
        self.desk.dataset.set(dataset)
        self.desk.reading.show_error(None)
        self.problem.set(None)

    def _fail(self, error: InputError) -> None:
        self.problem.set(None if self.desk.reading.show_error(error) else problem(error))

    def _draw(self) -> None:
        dataset, name = self.desk.dataset(), self.desk.session.input.variable()
        if dataset and name in dataset.survey.variables:
            self.drawer.start(lambda _: variable_card(dataset, name), self.card.set)

    def _variables(self) -> dict[str, Any]:
        """For the list on this screen, and for every field that takes variables."""
        dataset = self.desk.dataset()
        items = [
            {"value": v.name, "label": v.label, "kind": v.left_out or v.kind}
            | {"open": bool(v.questions), "usable": not v.left_out}
            for v in (dataset.survey.variables.values() if dataset else ())
        ]
        scales = [
            {"value": name, "label": "scale"} for name in (dataset.source.study.scale if dataset else ())
        ]
        return {"source": "variables", "items": items + scales}

    def _overview(self) -> TagChild:
        if (dataset := self.desk.dataset()) is None:
            return None
        survey = dataset.survey
        size = f"{counted(len(survey.data), 'row')} and {counted(len(survey.variables), 'variable')}"
        size += f"; {dataset.within:,} in the subpopulation" if dataset.within is not None else ""
        return TagList(
            tags.header(
                tags.h1(size),
                button("Compare models", "go_to", "compare", "primary"),
                button("Select variables", "go_to", "select"),
            ),
            *(problem(note.text) if note.caution else hint(note.text) for note in survey.notes),
        )

    def _design(self) -> TagChild:
        dataset = self.desk.dataset()
        if not dataset or not dataset.design or any(self.desk.reading.words().get(r) for r in dataset.design):
            return None
        guess = {role: names[0] for role, names in dataset.design.items()}
        found = listed([f"{name} ({role})" for role, name in guess.items()])
        text = tags.p(f"This looks like a survey design: {found}.")
        return tags.div(text, button("Use this design", "add_options", guess), class_="offer")

    def _questions(self) -> list[Question]:
        return dataset.questions if (dataset := self.desk.dataset()) else []

    def _answer(self, press: Mapping[str, int]) -> None:
        self.desk.reading.add(chosen_options(self._questions(), press))

    def _read_as(self, name: str, option: str) -> None:
        form = self.desk.reading
        form.write({kind: [n for n in form.listed(kind) if n != name] for kind in ("categorical", "numeric")})
        form.add({option: [name]})

    def _add_scale(self) -> None:
        name, turned = str(self.scale.words()["name"]).strip(), self.scale.listed("reversed")
        picked = dict.fromkeys(self.scale.listed("items") + turned)
        items = [f"-{item}" if item in turned else item for item in picked]
        try:
            if not name:
                raise InputError("Give the scale a name.")
            if dataset := self.desk.dataset():
                derived_draft(dataset.source.under(replace(dataset.source.study, scale={name: tuple(items)})))
        except InputError as error:
            self.scale.show_error(error, "name")
            return
        form = self.desk.reading
        others = tuple(word for word in form.listed("scale") if not word.startswith(f"{name}="))
        form.write_words({"scale": others})
        form.add({"scale": {name: items}})
        self.scale.write(_NEW_SCALE)
        self.scale.show_error(None)
