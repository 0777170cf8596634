"""What the user has chosen: the words in each form's fields, and the studies that they spell."""

import itertools
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from surveyml.errors import InputError
from surveyml.models import MODULES
from surveyml.study import DEFAULTS, OPTIONS, Study, as_words, options_of

Words = dict[str, Any]
"""For each field of a form, its text, its tick or its list of texts."""

DATA = "data"
FILE_OPTIONS = [name for name, option in OPTIONS.items() if option.group == "File"]
DATA_OPTIONS = [
    name
    for name, option in OPTIONS.items()
    if option.group in ("Variables", "File", "Design") and name not in ("missing", "accept_guesses")
]
"""The options of the Data screen, which hold for every analysis that has them."""


def own_options(analysis: str) -> list[str]:
    """The options of an analysis's own form. The app decides where work runs and where it goes."""
    return [
        name
        for name, option in options_of(analysis).items()
        if option.group != "Running"
        and name not in (*DATA_OPTIONS, "accept_guesses", "reveals", "out", "format", "to")
    ]


@dataclass(frozen=True)
class Choices:
    """One state of a project, to which Undo can return."""

    file: Path | None = None
    forms: Mapping[str, Words] = field(default_factory=dict)
    """The Data screen's form, and one for each analysis."""
    step: str = field(default="", compare=False)
    """The change that led here."""

    def study(self, form: str = DATA) -> Study:
        """An analysis's study, or for the Data screen one that holds all its options."""
        shared = _options(self.forms.get(DATA, {}), DATA_OPTIONS)
        data = str(self.file) if self.file else None
        if form == DATA:
            return Study("inspect", data).plus(shared)
        shared = {name: value for name, value in shared.items() if name in options_of(form)}
        return Study(form, data).plus(shared | _options(self.forms.get(form, {}), own_options(form)))

    def differences(self, other: Self, analysis: str) -> list[str]:
        """The options in which two states' studies differ."""
        try:
            own, others = self.study(analysis), other.study(analysis)
        except InputError as error:
            return [error.option or "options"]
        return [name for name in options_of(analysis) if getattr(own, name) != getattr(others, name)]

    def with_words(self, form: str, words: Words) -> Self:
        merged = {name: held for name, held in {**self.forms.get(form, {}), **words}.items() if held}
        return replace(self, forms={**self.forms, form: merged})

    def with_options(self, form: str, options: Mapping[str, Any]) -> Self:
        """These options in place of their old values, each on the Data screen's form or else on `form`."""
        shared = {name: value for name, value in options.items() if name in DATA_OPTIONS}
        own = {name: options[name] for name in own_options(form) if name in options}
        return self.with_words(DATA, _words(shared)).with_words(form, _words(own))

    def plus(self, form: str, options: Mapping[str, Any]) -> Self:
        """As `with_options`, but lists and mappings keep what they hold."""
        study = self.study(form).plus(options)
        if study.blocks and "predictors" in options:
            raise InputError(f"Add {study.predictors[-1]} by its name to the block that it belongs in.")
        return self.with_options(form, {name: getattr(study, name) for name in options})


def block_fields(words: Words) -> list[str]:
    """The fields of the blocks, of which the predictors are the first. The last is empty, to add another."""
    last = max((int(name[5:]) for name in words if name.startswith("block")), default=1)
    return ["predictors", *(f"block{number}" for number in range(2, last + 2))]


def target_field(variable: str, level: str) -> str:
    return f"target\n{variable}\n{level}"


def _options(words: Words, names: list[str]) -> dict[str, Any]:
    options = {name: words[name] for name in names if name in words}
    blocks = [words[name] for name in block_fields(words) if name in words]
    if blocks and blocks != [options.get("predictors")]:
        options |= {"predictors": (), "blocks": blocks}
    for variable in words.get("margins", ()):
        start = target_field(variable, "")
        sizes = {name.removeprefix(start): size for name, size in words.items() if name.startswith(start)}
        if not sizes:
            raise InputError(
                f"Give the population's share or count for each answer of {variable}.", "targets"
            )
        options.setdefault("targets", {})[variable] = sizes
    return options


def _words(options: Mapping[str, Any]) -> Words:
    words: Words = {}
    for name, value in options.items():
        if name == "blocks":
            fields = itertools.chain(["predictors"], (f"block{number}" for number in itertools.count(2)))
            words |= dict(zip(fields, map(list, value), strict=False))
        elif name == "targets" and isinstance(value, Mapping):
            words["margins"] = list(value)
            for variable, sizes in value.items():
                words |= {target_field(variable, level): f"{size:.15g}" for level, size in sizes.items()}
        elif name == "models" and "all" in value:
            words[name] = list(MODULES)
        elif value is None or value == DEFAULTS[name]:
            words[name] = None
        elif isinstance(DEFAULTS[name], tuple | dict):
            words[name] = as_words(name, value)
        else:
            words[name] = value is True or as_words(name, value)[0]
    return words
