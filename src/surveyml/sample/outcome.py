"""The outcome as a number, a count, an event or several classes."""

from collections.abc import Sequence

import numpy as np

from surveyml.arrays import Floats
from surveyml.codebook.ranges import require_range
from surveyml.codebook.survey import Level, Variable
from surveyml.errors import InputError, counted, listed
from surveyml.outcomes import FAMILIES
from surveyml.outcomes.family import Family
from surveyml.sample.levels import categorical_column, find_level, level_indexes, levels_present
from surveyml.sample.sample import Column
from surveyml.study import Study

MIN_EVENTS = 5
MAX_CLASSES = 30


def code_outcome(
    variable: Variable, codes: Floats, study: Study, reference: str | None
) -> tuple[Column, Floats]:
    """The outcome's column and values, from its codes in the rows of the analysis.

    For an outcome with two levels, the study must name the event.
    """
    name = variable.name
    if np.ptp(codes) == 0:
        only = levels_present(variable, codes)[0].label
        raise InputError(
            f"The outcome {name} is constant: it is {only} in all {counted(len(codes), 'usable row')}, so "
            "there is nothing to predict. Choose another outcome, or more rows.",
            "outcome",
        )
    if study.counts:
        _require_counts(variable, codes, study, FAMILIES[study.counts])
        return Column(name, variable.label, "numeric", family=study.counts), codes
    if study.event:
        return _binary(variable, codes, study.event)
    if variable.kind != "nominal" and not study.ordered:
        require_range(name, codes)
        return Column(name, variable.label, "numeric"), codes
    levels = levels_present(variable, codes)
    if len(levels) > MAX_CLASSES:
        remedy = (
            "Choose an outcome with fewer" if variable.text else f"Read it as a number (--numeric {name})"
        )
        raise InputError(
            f"The outcome {name} has {len(levels):,} different values, and at most {MAX_CLASSES} classes "
            f"can be modelled. {remedy}, or set one value against the rest with --event.",
            "outcome",
        )
    if study.ordered:
        return _ordered(variable, codes, levels)
    column, indexes = categorical_column(variable, codes, reference)
    _require_enough(column, indexes)
    return column, indexes


def _binary(variable: Variable, codes: Floats, wanted: Sequence[str]) -> tuple[Column, Floats]:
    levels = levels_present(variable, codes)
    events = [find_level(word, variable, levels, "event") for word in wanted]
    event = " or ".join(level.label for level in levels if level in events)
    others = [level.label for level in levels if level not in events]
    other = others[0] if len(others) == 1 else f"not {event}"
    column = Column(variable.name, variable.label, "binary", (other, event))
    happened = np.isin(codes, [level.code for level in events]).astype(float)
    _require_enough(column, happened)
    return column, happened


def _ordered(variable: Variable, codes: Floats, levels: Sequence[Level]) -> tuple[Column, Floats]:
    labels = tuple(level.label for level in levels)
    if variable.text and variable.kind == "nominal":
        raise InputError(
            f"--ordered needs to know the order of {variable.name}'s answers ({listed(labels)}), and the "
            "words do not show it. Number them in the file, as in '1 - Low', or leave --ordered out.",
            "ordered",
        )
    return Column(variable.name, variable.label, "ordered", labels), level_indexes(levels, codes)


def _require_counts(variable: Variable, codes: Floats, study: Study, family: Family) -> None:
    if study.event or study.ordered:
        other = "--event" if study.event else "--ordered"
        raise InputError(f"--counts and {other} ask for different models. Give one of them.", "counts")
    wrong = ~family.accepts(codes)
    if variable.text or wrong.any():
        found = "words" if variable.text else f"{codes[wrong][0]:g}"
        raise InputError(
            f"--counts needs {family.needs}, but {variable.name} holds {found}. Recode it, declare a "
            "missing-value code with --missing-codes, or leave --counts out.",
            "counts",
        )
    require_range(variable.name, codes)


def _require_enough(column: Column, indexes: Floats) -> None:
    counts = np.bincount(indexes.astype(np.intp), minlength=len(column.levels))
    rare = [
        f"{level!r} ({counted(int(count), 'row')})"
        for level, count in zip(column.levels, counts, strict=True)
        if count < MIN_EVENTS
    ]
    if not rare:
        return
    if column.kind == "binary":
        found, remedy = "too few events", "Use more rows, or another outcome."
    else:
        found = "too few rows in a class"
        remedy = (
            "Merge it with another by recode() in --derive, leave it out with --where, or model one "
            "class with --event."
        )
    raise InputError(
        f"The outcome {column.name} has {found}: {listed(rare)}. Each class needs at least {MIN_EVENTS}. "
        f"{remedy}",
        "outcome",
    )
