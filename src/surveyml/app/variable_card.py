"""One variable on the Data screen: how it is read, its distribution, and the ways to change that."""

from typing import Any

import numpy as np
from htmltools import Tag, TagChild, TagList, tags

from surveyml.app import deriving
from surveyml.app.choices import DATA
from surveyml.app.dataset import Dataset
from surveyml.app.project import Project
from surveyml.app.questions import question_list
from surveyml.app.widgets import action, button, call, folded, hint, offer, small_button
from surveyml.app.wording import naming_fields
from surveyml.arrays import Floats
from surveyml.codebook.survey import Level, Variable
from surveyml.codebook.usable import PERSONAL
from surveyml.errors import counted, listed
from surveyml.files.spelling import spelt, spelt_number

MAX_ANSWERS_SHOWN = 25

_KINDS = {
    "numeric": "Read as a number.",
    "ordered": "Read as ordered answers, which enter a regression as one slope.",
    "binary": "Read as two categories.",
    "nominal": "Read as categories.",
}
_OTHER_KINDS = {"categorical": ("categories", ("numeric", "ordered")), "numeric": ("a number", ("nominal",))}


@action
def read_as(project: Project, name: str, kind: str) -> None:
    """`kind` is the option that names the variable from now on, in place of the others."""
    options = _without(project, name, *_OTHER_KINDS)
    options[kind].append(name)
    project.set_options(DATA, options, f"Read {name} as {_OTHER_KINDS[kind][0]}")


@action
def read_as_missing(project: Project, name: str, value: float | str) -> None:
    choices = project.choices.plus(DATA, {"missing_codes": {name: [value]}})
    project.choose(choices, f"Read {spelt(value)} of {name} as missing")


@action
def set_for_variable(project: Project, option: str, name: str, value: str | list[str]) -> None:
    """Give one variable its label, its reference level or the order of its answers."""
    options = _without(project, name, option)
    options[option] |= {name: value} if value else {}
    project.set_options(DATA, options, f"Set the {option} of {name}")


@action
def delete_variable(project: Project, name: str) -> None:
    naming = ("derive", "scale", "label", "levels", "reference", *_OTHER_KINDS)
    project.set_options(DATA, _without(project, name, *naming), f"Delete {name}")


def _without(project: Project, name: str, *options: str) -> dict[str, Any]:
    """These options of the Data screen, less what they say of one variable."""
    study, found = project.choices.study(), dict[str, Any]()
    for option in options:
        held = getattr(study, option)
        others = [each for each in held if each != name]
        found[option] = others if isinstance(held, tuple) else {each: held[each] for each in others}
    return found


def view(project: Project, dataset: Dataset, name: str) -> Tag:
    variable, study = dataset.survey.variables[name], dataset.source.study
    reading = _KINDS[variable.kind]
    if variable.missing_codes:
        reading += f" Missing codes: {listed(list(map(spelt, variable.missing_codes)))}."
    if variable.left_out:
        reading += f" It is a predictor only if you name it ({variable.left_out})."
    label = tags.input(type="text", value=variable.label, data_change=call(set_for_variable, "label", name))
    notes = [offer(naming_fields(n.text), look="stale" if n.caution else "notice") for n in variable.notes]
    expression = study.derive.get(name)
    return tags.div(
        tags.h2(variable.label or name),
        hint(f"{name} · {reading}" if variable.label else reading),
        question_list(project, f"card {name}", variable.questions),
        tags.div(*_changes(dataset, variable), class_="keys"),
        distribution(dataset, name),
        *notes,
        deriving.old_against_new(project, dataset, name, expression) if expression else None,
        _answers(dataset, variable),
        tags.label(tags.span("Label in tables"), label, class_="labelling"),
        class_="card",
        id=f"card-{name}",
    )


def distribution(dataset: Dataset, name: str) -> TagChild:
    """A bar with its count for each answer or range, within the subpopulation. Ids and free text get none."""
    variable, codes = dataset.survey.variables[name], dataset.survey.codes(name)
    codes = codes if dataset.within is None else codes[dataset.within]
    present = codes[np.isfinite(codes)]
    values, counts = np.unique(present, return_counts=True)
    scope = "" if dataset.within is None else " in the subpopulation"
    note = f"{counted(len(present), 'answer')} and {len(codes) - len(present):,} missing{scope}, unweighted."
    if not len(present) or variable.left_out in PERSONAL:
        return hint(f"{counted(len(values), 'distinct value')}. {note}")
    if not variable.levels:
        low, median, high = map(_plain, np.quantile(present, [0, 0.5, 1]))
        note += f" From {low} to {high}, with a median of {median}."
    if not variable.levels and len(values) > MAX_ANSWERS_SHOWN:
        bars = _ranges(present)
    else:
        labels = {level.code: level.label for level in variable.levels}
        commonest = np.sort(np.argsort(-counts, kind="stable")[:MAX_ANSWERS_SHOWN])
        bars = [(_answer(values[at], labels, variable), int(counts[at])) for at in commonest]
        if len(values) > MAX_ANSWERS_SHOWN:
            note += f" The commonest {MAX_ANSWERS_SHOWN} of {len(values):,} answers are shown."
    most = max(rows for _, rows in bars)
    lines = []
    for title, rows in bars:
        bar = tags.span(style=f"width: {0.8 * rows / most:.1%}")
        lines.append(tags.tr(tags.th(title, scope="row"), tags.td(bar, f"{rows:,}")))
    return TagList(tags.table(tags.tbody(*lines), class_="bars", aria_label="Distribution"), hint(note))


def _plain(value: float) -> str:
    """A value as people write it: 1928, 1,519,670 or 0.125."""
    if abs(value) >= 10_000:
        return f"{value:,.0f}"
    return str(np.format_float_positional(value, precision=5, fractional=False, trim="-"))


def _answer(code: float, labels: dict[float, str], variable: Variable) -> str:
    label = labels.get(code, spelt_number(code))
    if label == spelt_number(code):
        return _plain(code)
    return label if variable.text else f"{label} ({spelt_number(code)})"


def _ranges(values: Floats) -> list[tuple[str, int]]:
    """Up to 17 bins of a round width, each from its start up to below the next."""
    are_whole, rough = not (values % 1).any(), np.ptp(values) / 16
    power = 10.0 ** np.floor(np.log10(rough))
    width = next(step * power for step in (1, 2, 5, 10) if step * power >= rough)
    bins = np.floor(np.round(values / width, 9)).astype(int)
    starts = (bins.min() + np.arange(np.ptp(bins) + 1)) * width
    to, span = ("to", width - 1) if are_whole else ("to <", width)
    titles = [f"{_plain(start)} {to} {_plain(start + span)}" for start in starts]
    return list(zip(titles, np.bincount(bins - bins.min()).tolist(), strict=True))


def _changes(dataset: Dataset, variable: Variable) -> list[Tag]:
    name, study = variable.name, dataset.source.study
    if variable.left_out in ("constant", "empty"):
        return []
    codes = dataset.survey.codes(name)
    is_few = len(np.unique(codes[np.isfinite(codes)])) <= deriving.MAX_ANSWERS_RECODED
    is_number = variable.kind in ("numeric", "ordered") and not variable.text
    buttons = [button("Recode…", deriving.begin_variable, "recode", name)] if is_few else []
    if is_number:
        buttons.append(button("Cut into bands…", deriving.begin_variable, "cut", name))
    buttons.append(button("Compute…", deriving.begin_variable, "compute", name))
    for kind, (words, of) in _OTHER_KINDS.items():
        if variable.kind in of:
            buttons.append(button(f"Read as {words}", read_as, name, kind))
    if name in (*study.derive, *study.scale):
        buttons.append(button("Delete", delete_variable, name))
    return buttons


def _answers(dataset: Dataset, variable: Variable) -> TagChild:
    """Each answer, with buttons to move it, to make it the reference, and to read it as missing."""
    if not 0 < len(variable.levels) <= MAX_ANSWERS_SHOWN or variable.left_out in PERSONAL:
        return None
    name, survey, study = variable.name, dataset.survey, dataset.source.study
    is_derived = name not in survey.data

    def as_in_file(level: Level) -> str:
        """A rare answer's level does not give its words, but an option must."""
        found = np.flatnonzero(survey.codes(name) == level.code)
        is_worded = variable.text and len(found) and not is_derived
        return str(survey.data[name].iloc[found[0]]) if is_worded else level.label

    def setter(title: str, option: str, value: Any, /, **attributes: Any) -> Tag:
        return small_button(title, set_for_variable, option, name, value, **attributes)

    order, items = list(map(as_in_file, variable.levels)), []
    for place, (level, words) in enumerate(zip(variable.levels, order, strict=True)):
        items.append(item := tags.li(tags.span(level.label)))
        if variable.text or is_derived or variable.kind == "nominal":
            raised = [*order[: place - 1], words, order[place - 1], *order[place + 1 :]]
            item.append(setter("↑", "levels", raised, disabled=not place, title="Move up"))
        if variable.kind != "ordered":
            is_reference = str(study.reference.get(name) == level.label).lower()
            item.append(setter("Reference", "reference", level.label, aria_pressed=is_reference))
        if not is_derived:
            item.append(
                small_button("Missing", read_as_missing, name, words if variable.text else level.code)
            )
    answers = folded("Order and missing answers", tags.ul(*items, class_="listing"))
    if variable.kind == "nominal":
        answers.append(button("Read them as a scale in this order", set_for_variable, "levels", name, order))
    return answers
