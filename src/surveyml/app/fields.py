"""A form's fields. The control for a study's option is chosen from how the option is declared."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from htmltools import Tag, TagChild, TagList, tags

from surveyml import models
from surveyml.app.choices import DATA
from surveyml.app.project import Project
from surveyml.app.widgets import action, button, call, checkbox, folded, hint, problem
from surveyml.app.wording import label_of, naming_fields
from surveyml.commands.propensity import DEFAULT_CANDIDATES
from surveyml.errors import InputError
from surveyml.option_readers import OneOf
from surveyml.sections.records import capitalised
from surveyml.sections.subsets.ranking import CRITERIA
from surveyml.sections.subsets.ranking.report import FLAG_TITLES
from surveyml.study import DEFAULTS, OPTIONS, flag

MAX_LEVELS_OFFERED = 100
SEARCH = "Search by name or label"

_FORMATS = {".csv": "CSV", ".xlsx": "Excel", ".sav": "SPSS", ".dta": "Stata"}
_NAMING = {"OUTCOME", "COLUMN", "TERM", "VAR"}
"""The metavars of options that take variables."""


@action
def put(project: Project, form: str, name: str, words: Any) -> None:
    """Set a field. On the Data screen, words that cannot be used stay in it, marked, and change nothing."""
    try:
        project.write(form, {name: words.strip() if isinstance(words, str) else words}, label_of(name))
        project.refused.pop(name, None)
    except InputError as error:
        if form != DATA:
            raise
        project.refused[name] = words, error


@action
def add(project: Project, form: str, name: str, word: str) -> None:
    put(project, form, name, list(dict.fromkeys([*project.words(form).get(name, ()), word])))


@action
def remove(project: Project, form: str, name: str, word: str) -> None:
    put(project, form, name, [each for each in project.words(form).get(name, ()) if each != word])


@action
def tick(project: Project, form: str, name: str, usual: list[str], word: str, ticked: bool) -> None:
    """Tick or untick one of several boxes, of which the `usual` are ticked until the first change."""
    others = [each for each in project.words(form).get(name, usual) if each != word]
    put(project, form, name, [*others, word] if ticked else others)


@dataclass(frozen=True)
class OptionForm:
    project: Project
    name: str
    error: InputError | None = None
    """Shown beside the field of its option."""

    def held(self, name: str, default: Any = "") -> Any:
        return self.project.words(self.name).get(name) or default

    def option(self, name: str, label: str | None = None) -> Tag:
        """An option's control, with its flag and its help."""
        help, code = naming_fields(OPTIONS[name].help), OPTIONS[name].short or flag(name)
        return self.field(name, label or label_of(name), self._control(name), help, code)

    def group(self, title: str, names: Sequence[str]) -> Tag:
        """Options in a fold, whose title says how many are set."""
        changed = sum(bool(self.held(name)) for name in names)
        summary = TagList(title, tags.span(changed, class_="count", title="Fields set") if changed else None)
        return folded(summary, *map(self.option, names), id=self.id_of(f"group {title}"))

    def field(self, name: str, label: str, control: TagChild, help: str = "", code: str = "") -> Tag:
        own, wrong = self.id_of(name), self.error if self.error and self.error.option == name else None
        if self.name == DATA and name in self.project.refused:
            wrong = InputError(f"Not applied. {self.project.refused[name][1]}")
        is_switch = isinstance(control, Tag) and control.attrs.get("type") == "checkbox"
        title = tags.label(control if is_switch else None, label, for_=own)
        return tags.div(
            tags.div(title, tags.code(code) if code else None, class_="field-head"),
            None if is_switch else control,
            problem(wrong, id=f"{own}-problem") if wrong else None,
            hint(help) if help else None,
            class_="field",
            id=f"{own}-field",
        )

    @property
    def suffix(self) -> str:
        """That of a data file to write: the chosen one, or else the open file's."""
        own = self.project.file.suffix.lower() if self.project.file else ""
        return next(each for each in (self.held("suffix"), own, ".csv") if each in _FORMATS)

    def suffix_field(self) -> Tag:
        return self.field("suffix", label_of("to"), self.menu("suffix", _FORMATS, self.suffix))

    def id_of(self, name: str) -> str:
        return re.sub(r"\s", "-", f"{self.name}-{name}")

    def text(self, name: str, placeholder: Any = None, **attributes: Any) -> Tag:
        refused = self.project.refused.get(name) if self.name == DATA else None
        value = refused[0] if refused else self.held(name)
        return _text_box(placeholder, value=value, **self._wired(name), **attributes)

    def menu(self, name: str, choices: Mapping[str, str], default: str = "", **attributes: Any) -> Tag:
        chosen = self.held(name, default)
        options = (tags.option(title, value=word, selected=word == chosen) for word, title in choices.items())
        return tags.select(*options, **self._wired(name), **attributes)

    def ticks(self, name: str, choices: Mapping[str, str], usual: Sequence[str] = ()) -> Tag:
        held = self.project.words(self.name).get(name, usual)
        boxes = (
            tags.label(checkbox(word in held, tick, self.name, name, usual, word, value=word), title)
            for word, title in choices.items()
        )
        return tags.div(*boxes, class_="ticks", role="group", aria_label=label_of(name), id=self.id_of(name))

    def picker(self, name: str, placeholder: str = SEARCH, items: Iterable[str] | None = None) -> TagChild:
        """A list to search, of the variables unless there are `items`. It also takes what is typed."""
        held, picked = self.held(name, []), call(add, self.name, name)
        box = search_box(
            picked, placeholder, items, id=self.id_of(name), value="", data_held=json.dumps(held)
        )
        chips = [
            tags.li(
                tags.span(word, title=word),
                button("×", remove, self.name, name, word, look="remove", aria_label=f"Remove {word}"),
            )
            for word in held
        ]
        return TagList(box, tags.ul(*chips, class_="chips") if chips else None)

    def _wired(self, name: str) -> dict[str, Any]:
        return {"id": self.id_of(name), "data_change": call(put, self.name, name)}

    def _control(self, name: str) -> TagChild:
        option, default = OPTIONS[name], DEFAULTS[name]
        if default is False:
            return checkbox(bool(self.held(name)), put, self.name, name, id=self.id_of(name))
        if name == "models":
            titles = {model: capitalised(models.learner(model).title) for model in models.MODULES}
            if self.name == "propensity":
                return self.ticks(name, titles, DEFAULT_CANDIDATES)
            # The regression is always fitted. It has no box, but naming it tells "none" from "the usual".
            del titles["regression"]
            return self.ticks(name, titles, ("regression", *models.DEFAULT_CHALLENGERS))
        if name == "require":
            return self.ticks(name, FLAG_TITLES)
        if isinstance(option.read, OneOf):
            words = option.read.choices
            titles = {word: capitalised(CRITERIA.get(word, word.replace("_", " "))) for word in words}
            return self.menu(name, titles if default else {"": "Default"} | titles, default or "")
        if name == "event":
            outcome = self.project.variables.get(self.held("outcome"))
            levels = outcome.levels[:MAX_LEVELS_OFFERED] if outcome else ()
            return self.picker(name, "Default", [level.label for level in levels])
        if isinstance(default, tuple | dict):
            return self.picker(name) if option.metavar in _NAMING else self.picker(name, option.metavar, ())
        if option.metavar in _NAMING:
            return search_box(call(put, self.name, name), id=self.id_of(name), value=self.held(name))
        return self.text(name, default)


def search_box(
    picked: str, placeholder: str = SEARCH, items: Iterable[str] | None = None, **more: Any
) -> Tag:
    listed = None if items is None else json.dumps([{"value": item} for item in items])
    return _text_box(placeholder, role="combobox", data_pick=picked, data_items=listed, **more)


def _text_box(placeholder: Any, **attributes: Any) -> Tag:
    return tags.input(
        type="text", placeholder=placeholder, autocomplete="off", spellcheck="false", **attributes
    )
