"""A control for each option of a study, chosen from how the option is declared."""

from collections.abc import Mapping
from typing import Any

from htmltools import Tag, TagChild, tags

from surveyml import models
from surveyml.render.blocks import printable
from surveyml.respelling import respelt
from surveyml.sections.records import capitalised
from surveyml.sections.subsets.ranking import CRITERIA
from surveyml.sections.subsets.ranking.report import FLAG_TITLES
from surveyml.study import DEFAULTS, OPTIONS, as_words, flag

CHALLENGERS = [name for name in models.MODULES if name != "regression"]

_LABELS = {
    "categorical": "Read as categories",
    "numeric": "Read as numbers",
    "reference": "Reference levels",
    "keep_codes": "Codes that are real answers",
    "missing": "Missing predictors",
    "scale": "Scales",
    "fpc": "Finite population correction",
    "where": "Subpopulation",
    "exclude": "Leave out",
    "models": "Challengers",
    "set": "Settings",
    "keep": "Keep in every model",
    "max_size": "Most added terms",
    "top": "Models to list",
    "require": "Suitability",
}
_NAMING = {"OUTCOME", "COLUMN", "TERM", "VAR"}
"""The metavars of options that take variables."""


def option_field(form: str, name: str, label: str | None = None) -> Tag:
    """An option's control, with its flag and its help."""
    help, code = naming_fields(OPTIONS[name].help), OPTIONS[name].short or flag(name)
    return field(form, name, label or _label(name), _control(name), help, code)


def naming_fields(message: object) -> str:
    """A message that names the app's fields where the command line would name its flags."""

    def as_field(name: str, value: Any) -> str:
        words = [] if value is None or OPTIONS[name].repeated else as_words(name, value)
        return f"“{_label(name)}: {', '.join(words)}”" if words else f"“{_label(name)}”"

    return printable(respelt(str(message), as_field))


def _label(name: str) -> str:
    return _LABELS.get(name) or capitalised(name.replace("_", " "))


def field(form: str, name: str, label: str, control: Tag, help: str = "", code: str = "") -> Tag:
    own = f"{form}_{name}"
    control.attrs.update(id=own, aria_labelledby=f"{own}-name", aria_describedby=f"{own}-help {own}-problem")
    if control.name != "div":
        control.attrs.update(name=name, data_shiny_no_bind_input=True)
    is_switch = control.attrs.get("type") == "checkbox"
    title = tags.label(control if is_switch else None, tags.span(label, id=f"{own}-name"), for_=own)
    return tags.div(
        tags.div(title, tags.code(code) if code else None, class_="field-head"),
        None if is_switch else control,
        tags.p(id=f"{own}-problem", class_="problem", role="alert"),
        tags.p(help, id=f"{own}-help", class_="hint"),
        class_="field",
        data_field=name,
    )


def picker(source: str, placeholder: str, *, several: bool = False, free: bool = False) -> Tag:
    """A searchable list of the choices that the server sends for `source`. `free` also allows typed words."""
    return tags.input(data_source=source, data_free=free, multiple=several, placeholder=placeholder)


def text_box(placeholder: Any = None) -> Tag:
    return tags.input(type="text", placeholder=placeholder, autocomplete="off", spellcheck="false")


def _control(name: str) -> Tag:
    metavar, default = OPTIONS[name].metavar, DEFAULTS[name]
    if default is False:
        return tags.input(type="checkbox")
    if name == "models":
        return _ticks(name, {model: capitalised(models.learner(model).title) for model in CHALLENGERS})
    if name == "require":
        return _ticks(name, FLAG_TITLES)
    if name == "criterion":
        return _menu({key: capitalised(title) for key, title in CRITERIA.items()}, default)
    if "|" in metavar and metavar.islower():
        return _menu({word: word for word in metavar.split("|")}, default)
    if name == "event":
        return picker("levels", "Default", several=True, free=True)
    several = isinstance(default, tuple | dict)
    if metavar in _NAMING:
        empty = "Every usable variable" if name == "predictors" else "Search by name or label"
        return picker("variables", empty, several=several, free=several)
    return picker("", metavar, several=True, free=True) if several else text_box(default)


def _menu(choices: Mapping[str, str], default: str | None) -> Tag:
    unset: list[TagChild] = [] if default else [tags.option("default", value="")]
    options = (tags.option(title, value=word, selected=word == default) for word, title in choices.items())
    return tags.select(*unset, *options)


def _ticks(name: str, choices: Mapping[str, str]) -> Tag:
    boxes = (
        tags.label(
            tags.input(type="checkbox", name=name, value=word, checked=word in models.DEFAULT_CHALLENGERS),
            title,
        )
        for word, title in choices.items()
    )
    return tags.div(*boxes, class_="ticks", role="group")
