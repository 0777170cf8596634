"""Making a new variable by pointing. Each way only writes an expression, which is previewed before saving."""

import itertools
import re
from collections.abc import Sequence

import numpy as np
from htmltools import Tag, TagChild, TagList, tags

from surveyml.app.choices import DATA
from surveyml.app.dataset import Dataset
from surveyml.app.fields import OptionForm, put, search_box
from surveyml.app.project import VIEW, Project
from surveyml.app.widgets import action, button, call, hint, shown, small_button, state_of
from surveyml.codebook.survey import Level, Variable
from surveyml.errors import InputError
from surveyml.files.spelling import spelt_number
from surveyml.render.blocks import Caution, Paragraph
from surveyml.sample.levels import as_number, levels_present
from surveyml.sections.derived.compute import preview
from surveyml.sections.derived.report import DERIVED
from surveyml.sections.result import Result, table_of

NEW = "new"
"""The form of the variable that is being made."""
MAX_ANSWERS_RECODED = 60

_TITLES = {"recode": "Recode {}", "cut": "Cut {} into bands", "compute": "Compute", "scale": "A new scale"}
_SUFFIXES = {"recode": "_recoded", "cut": "_bands", "compute": "_new", "scale": "index"}
_WRAPPERS = {"Centre": "center", "Standardise": "standardise", "Log": "log", "Square root": "sqrt"}
_OPERATORS = {"+": "+", "−": "-", "×": "*", "÷": "/", "≥": ">=", "=": "==", "and": "and", "or": "or"}


def in_expression(name: str) -> str:
    return name if name.isidentifier() else _quoted(name, "`\"'")


@action
def begin_variable(project: Project, how: str, source: str) -> None:
    stem = re.sub(r"\W+", "_", source)[:24] + _SUFFIXES[how]
    names = (f"{stem}{number if number > 1 else ''}" for number in itertools.count(1))
    name = next(name for name in names if name not in project.variables)
    project.drafts[NEW] = {"how": how, "source": source, "name": name, "expression": in_expression(source)}
    project.jobs.pop("preview", None)


@action
def extend_expression(project: Project, pattern: str, word: str = "") -> None:
    word = in_expression(word) if word in project.variables else word
    before = project.words(NEW).get("expression", "")
    put(project, NEW, "expression", pattern.format(before, word))


@action
def save_variable(project: Project) -> None:
    form = OptionForm(project, NEW)
    if project.dataset and form.held("how"):
        name, expression = _definition(form, project.dataset)
        project.choose(project.choices.plus(DATA, {"derive": {name: expression}}), f"Make {name}")
        project.write(VIEW, {"variable": name})
        drop_variable(project)


@action
def drop_variable(project: Project) -> None:
    project.drafts.pop(NEW, None)


def view(project: Project, dataset: Dataset) -> Tag:
    form = OptionForm(project, NEW)
    how, source = form.held("how"), dataset.survey.variables.get(form.held("source"))
    if how == "scale":
        fields = _scale_fields(form)
    elif how == "compute" or not source:
        fields = _formula_fields(form)
    else:
        fields = (_recode_fields if how == "recode" else _cut_fields)(form, dataset, source)
    try:
        outcome = old_against_new(project, dataset, *_definition(form, dataset))
    except InputError as error:
        outcome = hint(str(error))
    naming = form.field("name", "Name of the new variable", form.text("name"))
    ending = button("Save the variable", save_variable, look="primary"), button("Cancel", drop_variable)
    return tags.div(
        tags.h2(_TITLES[how].format(form.held("source"))),
        tags.div(tags.div(naming, fields), tags.div(outcome, id="preview"), class_="halves"),
        tags.div(*ending, class_="saving"),
        id="maker",
    )


def old_against_new(project: Project, dataset: Dataset, name: str, expression: str) -> TagChild:
    def table() -> Tag:
        found = preview(dataset.source, name, expression)
        tables = {title: table_of(title, rows) for title, rows in found.tables.items()}
        notes = [(Caution if note.caution else Paragraph)(note.text) for note in found.notes]
        return shown([*DERIVED.lead(Result(dataset.source.study, {}, tables)), *notes])

    job = project.computed("preview", (dataset, name, expression), table)
    weighted = "These figures are unweighted. An analysis centres and scales with the weights."
    aside = hint(weighted) if dataset.source.study.weights else None
    return TagList(job.output, state_of("preview", job), aside)


def _definition(form: OptionForm, dataset: Dataset) -> tuple[str, str]:
    """The new variable's name and expression. Raises `InputError` while something is still to be chosen."""
    name, how, source = form.held("name"), form.held("how"), dataset.survey.variables.get(form.held("source"))
    if not name or name in dataset.survey.variables:
        raise InputError("Give the variable a name that no other has.")
    if how == "scale":
        turned = form.held("reversed", [])
        items = dict.fromkeys(form.held("items", []) + turned)
        if len(items) < 2:
            raise InputError("Choose two or more items.")
        words = [f"-{in_expression(item)}" if item in turned else in_expression(item) for item in items]
        return name, f"{form.held('total', 'mean')}({', '.join(words)}, min = {form.held('min', len(items))})"
    if how == "cut" and source:
        if not (cuts := sorted(form.held("cuts", []), key=lambda cut: as_number(cut) or 0)):
            raise InputError("Choose one or more cuts.")
        return name, f"cut({in_expression(source.name)}, {', '.join(cuts)})"
    if how == "recode" and source:
        return name, _recode(form, dataset, source)
    return name, form.held("expression")


def _groups(form: OptionForm, dataset: Dataset, source: Variable) -> dict[str, list[Level]]:
    """The old answers that go to each new group, in the groups' order. At first each has its own."""
    groups: dict[str, list[Level]] = {}
    for place, level in enumerate(levels_present(source, dataset.survey.codes(source.name)), 1):
        groups.setdefault(form.held(f"to {level.code:g}", str(place)), []).append(level)
    return dict(sorted(groups.items(), key=lambda group: as_number(group[0]) or np.inf))


def _group_label(levels: Sequence[Level]) -> str:
    labels = [level.label for level in levels]
    return " or ".join(labels) if len(labels) < 4 else f"{labels[0]} … {labels[-1]}"


def _recode(form: OptionForm, dataset: Dataset, source: Variable) -> str:
    groups = _groups(form, dataset, source)
    typed = {group: form.held(f"label {group}") for group in groups if group != "missing"}
    are_numbers = all(as_number(label) is not None for label in typed.values())
    rules = []
    for group, levels in groups.items():
        # By label where there is one, since giving the answers another order gives them other codes.
        old = [
            _quoted(level.label) if source.text or level.label != spelt_number(level.code) else level.label
            for level in levels
        ]
        new = typed.get(group, "missing")
        if group in typed and not are_numbers:
            new = _quoted(new or _group_label(levels))
        rules.append(f"{old[0] if len(old) == 1 else '(' + ', '.join(old) + ')'} = {new}")
    return f"recode({in_expression(source.name)}, {', '.join(rules)})"


def _recode_fields(form: OptionForm, dataset: Dataset, source: Variable) -> TagChild:
    levels = levels_present(source, dataset.survey.codes(source.name))
    choices = {str(place): f"Group {place}" for place in range(1, len(levels) + 1)} | {"missing": "Missing"}
    moves = [
        tags.label(tags.span(level.label), form.menu(f"to {level.code:g}", choices, str(place)))
        for place, level in enumerate(levels, 1)
    ]
    labels = [
        tags.label(tags.span(f"Group {group}"), form.text(f"label {group}", _group_label(own)))
        for group, own in _groups(form, dataset, source).items()
        if group != "missing"
    ]
    return TagList(
        tags.fieldset(tags.legend("Put each answer in a group"), *moves, class_="margin"),
        tags.fieldset(tags.legend("Name the groups"), *labels, class_="margin wide"),
        hint("If every group is named by a number, the new variable is a number."),
    )


def _cut_fields(form: OptionForm, dataset: Dataset, source: Variable) -> TagChild:
    codes = dataset.survey.codes(source.name)
    present = codes[np.isfinite(codes)]
    values = np.unique(present)[1:]
    if len(values) > 100:
        values = np.unique([float(f"{cut:.3g}") for cut in np.quantile(present, np.arange(1, 20) / 20)])
    control = form.picker("cuts", "Choose or type a value", map(spelt_number, values.tolist()))
    return form.field("cuts", "Cuts", control, "Each band runs from its cut up to below the next.")


def _formula_fields(form: OptionForm) -> TagChild:
    patterns = {title: name + "({})" for title, name in _WRAPPERS.items()}
    patterns |= {sign: "{} " + text for sign, text in _OPERATORS.items()}
    keys = [small_button(title, extend_expression, pattern) for title, pattern in patterns.items()]
    help = "For example log(income + 1), age >= 65, or if(age < 18, missing, income)."
    inserter = search_box(call(extend_expression, "{} {}"), id=form.id_of("insert"), value="")
    return TagList(
        form.field("expression", "Expression", form.text("expression"), help),
        tags.div(*keys, class_="keys"),
        form.field("insert", "Add a variable or a number at the end", inserter),
    )


def _scale_fields(form: OptionForm) -> TagChild:
    count = len({*form.held("items", []), *form.held("reversed", [])})
    needed = {"": "Every item"} | {str(least): f"At least {least}" for least in range(count - 1, 0, -1)}
    return TagList(
        form.field("items", "Items", form.picker("items")),
        form.field("reversed", "Reversed items", form.picker("reversed")),
        form.field("total", "Score", form.menu("total", {"mean": "The mean", "sum": "The sum"}, "mean")),
        form.field("min", "Answers needed", form.menu("min", needed)),
    )


def _quoted(text: str, marks: str = "\"'`") -> str:
    mark = next((mark for mark in marks if mark not in text), None)
    return f"{mark}{text}{mark}" if mark else f"“{text}”"
