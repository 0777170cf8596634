"""Plausible values: several columns that are random draws of one outcome."""

import re
from collections.abc import Collection, Iterator

import numpy as np

from surveyml.codebook.names import find_columns, globbed
from surveyml.codebook.survey import Survey
from surveyml.errors import Answer, InputError, Note, Question, counted, listed
from surveyml.study import Study, as_arguments

MAX_PLAUSIBLE_VALUES = 100
_MIN_CORRELATION = 0.5
_NAMED_LIKE_ONE = re.compile(r"(pv\D*)\d+(\D*)", re.IGNORECASE)


def plausible_columns(study: Study, names: Collection[str]) -> tuple[str, ...]:
    """The variables of `--plausible`."""
    columns = tuple(find_columns(study.plausible, names, "plausible"))
    if study.plausible and not 2 <= len(columns) <= MAX_PLAUSIBLE_VALUES:
        raise InputError(
            f"--plausible names {counted(len(columns), 'column')}, and needs from 2 to "
            f"{MAX_PLAUSIBLE_VALUES}. Give all the values of one variable, by a pattern such as PV*MATH.",
            "plausible",
        )
    if columns and study.outcome and study.outcome.casefold() not in map(str.casefold, columns):
        raise InputError(
            "The plausible values are the outcome. Give --plausible or -y, not both.", "plausible"
        )
    return columns


def siblings_question(outcome: str, column: str, offered: Collection[str], survey: Survey) -> Question | None:
    """Where a `column` behind the outcome is a plausible value, and `offered` predictors are its others."""
    pattern, values = _pattern(column), survey.codes(column)
    siblings = []
    for name in globbed(pattern, offered) if pattern else ():
        both = ~np.isnan(values + survey.codes(name))
        with np.errstate(all="ignore"):
            r = np.corrcoef(values[both], survey.codes(name)[both])[0, 1] if both.sum() > 2 else 0
        if r > _MIN_CORRELATION:
            siblings.append(name)
    if not siblings:
        return None
    text = f"{listed(siblings)} look like other plausible values of {column}, so they cannot predict it."
    pool = Answer("Pool the results over them all", {"plausible": [column, *siblings]})
    alone = Answer(f"Use {column} alone", {"exclude": siblings})
    return Question("plausible_values", column, text, (pool, alone) if outcome == column else (alone,))


def single_value_notes(outcome: str, sources: Collection[str], names: Collection[str]) -> Iterator[Note]:
    """For an outcome that is, or is made from, what is named like one of several plausible values."""
    for column in sources:
        if (pattern := _pattern(column)) and len(globbed(pattern, names)) > 1:
            fix = f"replace -y by {as_arguments({'plausible': [pattern]})}"
            if column != outcome:
                fix = "make the outcome from each with --derive, and give those to --plausible."
            text = (
                f"{column} is named like one of several plausible values. Alone it gives standard errors "
                f"that are too small. To pool them all, {fix}"
            )
            yield Note("single_plausible_value", text, column)


def _pattern(name: str) -> str:
    parts = _NAMED_LIKE_ONE.fullmatch(name)
    return f"{parts[1]}[0-9]*{parts[2]}" if parts else ""
