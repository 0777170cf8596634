"""The Data screen: find a variable, see its answers, settle how it is read, and declare the design."""

import html
import json
from functools import lru_cache
from typing import Any

from htmltools import Tag, TagChild, TagList, tags

from surveyml.app import deriving, variable_card
from surveyml.app.choices import DATA, DATA_OPTIONS
from surveyml.app.dataset import Dataset
from surveyml.app.fields import SEARCH, OptionForm, put
from surveyml.app.project import VIEW, Project
from surveyml.app.questions import question_list
from surveyml.app.widgets import action, button, call, folded, hint, laid_out, large, offer, problem
from surveyml.errors import counted, listed
from surveyml.render.numbers import bounded
from surveyml.study import OPTIONS

_ONLY_IF_USED = "Only those about the variables that you use need an answer."
_OWN_GROUPS = {"Subpopulation": ["where"], "New variables": ["derive", "scale"]}
_GROUP_TITLES = {"Design": "Survey design", "Variables": "Codes, kinds and labels", "File": "File format"}


@action
def use_design(project: Project, design: dict[str, str]) -> None:
    project.write(DATA, dict(design), "Survey design")


def view(project: Project) -> Tag:
    form, groups = OptionForm(project, DATA), dict(_OWN_GROUPS)
    for group, title in _GROUP_TITLES.items():
        placed = {name for names in groups.values() for name in names}
        groups[title] = [name for name in DATA_OPTIONS if OPTIONS[name].group == group and name not in placed]
    another = tags.label("Open another file, or drop it here", for_="upload", class_="drop")
    fields = TagList(another, *(form.group(*group) for group in groups.items()))
    return laid_out(DATA, _contents(project, project.dataset) if project.dataset else None, fields=fields)


def variable_list(project: Project) -> TagChild:
    """For the page's script, which lists the variables on this screen and in every field that takes them."""
    return large(_listed(project.dataset), id="variable-list", hidden=True) if project.dataset else None


@lru_cache(maxsize=1)
def _listed(dataset: Dataset) -> str:
    study, alphas, items = dataset.source.study, dataset.alphas, []
    variables = dataset.survey.variables.items()
    for name, variable in sorted(variables, key=lambda each: each[1].left_out in ("constant", "empty")):
        made = study.derive.get(name) or ", ".join(study.scale.get(name, ()))
        kind = variable.left_out or variable.kind
        if name in alphas:
            kind = f"scale, α = {bounded(alphas[name], 2)}"
        label = variable.label or made
        items.append({"value": name, "label": label, "kind": "question" if variable.questions else kind})
    return html.escape(json.dumps(items), quote=False)


def _contents(project: Project, dataset: Dataset) -> TagChild:
    survey = dataset.survey
    usable_first = sorted(survey.variables, key=lambda name: bool(survey.variables[name].left_out))
    chosen = project.chosen(VIEW, "variable", usable_first)
    size = f"{counted(len(survey.data), 'row')} and {counted(len(survey.variables), 'variable')}"
    if dataset.within is not None and not dataset.unsettled:
        size += f"; {dataset.within.sum():,} in the subpopulation"
    if project.words(deriving.NEW).get("how"):
        work = deriving.view(project, dataset)
    else:
        work = tags.div(_finder(chosen), variable_card.view(project, dataset, chosen), class_="browser")
    notes = [problem(note.text) if note.caution else hint(note.text) for note in survey.notes]
    return TagList(
        tags.header(
            tags.h1(size),
            button("New scale…", deriving.begin_variable, "scale", ""),
            tags.a("Compare models", href="#compare", class_="primary"),
            id="overview",
        ),
        tags.div(*notes, id="notes"),
        _design(project, dataset),
        _questions(project, dataset),
        work,
    )


def _finder(chosen: str) -> Tag:
    wiring: dict[str, Any] = {"data_chosen": chosen, "data_choose": call(put, VIEW, "variable")}
    return tags.div(
        tags.input(id="search", type="search", placeholder=SEARCH, aria_label="Search variables"),
        tags.div(id="variables", role="listbox", tabindex="0", aria_label="Variables", **wiring),
        class_="finder",
    )


def _design(project: Project, dataset: Dataset) -> TagChild:
    if not dataset.design or any(project.words(DATA).get(role) for role in dataset.design):
        return None
    guess = {role: names[0] for role, names in dataset.design.items()}
    found = listed([f"{name} ({role})" for role, name in guess.items()])
    return offer(f"This looks like a survey design: {found}.", button("Use this design", use_design, guess))


def _questions(project: Project, dataset: Dataset) -> TagChild:
    if not (listing := question_list(project, DATA, dataset.questions)):
        return None
    asking, why = project.asking[DATA], _ONLY_IF_USED
    if dataset.unsettled:
        about = listed(list(dict.fromkeys(each.variable or "the sample" for each in dataset.unsettled)))
        why = f"The subpopulation and new variables cannot be counted right until {about} is settled."
    title = counted(len(asking.questions) - len(asking.given), "open question")
    summary = TagList(title, tags.span(why, class_="caveat" if dataset.unsettled else "hint"))
    return folded(summary, listing, id="asking", open=bool(dataset.unsettled))
