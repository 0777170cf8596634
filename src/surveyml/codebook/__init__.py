"""One column of cells as a variable: its values, its kind, its levels and what was decided on the way."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from surveyml.codebook.coded_variables import coded_variable
from surveyml.codebook.missing_values import Code, Draft, in_order
from surveyml.codebook.override import Override
from surveyml.codebook.survey import Survey, Variable
from surveyml.codebook.tally import tally_of
from surveyml.codebook.typed_numbers import read_typed_codes, settle_mixture
from surveyml.codebook.usable import PERSONAL
from surveyml.codebook.worded_variables import worded_variable
from surveyml.codebook.wording import without_code
from surveyml.errors import Answer, Question, counted
from surveyml.files.cells import Cells
from surveyml.files.non_answers import is_non_answer
from surveyml.files.spelling import number_in, spelt, spelt_number


def read_variable(name: str, cells: Cells, override: Override) -> tuple[Variable, NDArray[Any]]:
    """A variable and its values: floats, or words as objects."""
    cells = cells.dated()
    tally = tally_of(cells, override.decimal)
    draft = Draft(name, cells, override, tally, value_labels(cells))
    draft.take_declared()
    if not (override.role or cells.ordered):
        read_typed_codes(draft)
    draft.take_given()
    if override.guessing:
        draft.take_non_answers()
    if tally.words() and not (override.role or cells.categories or override.categorical):
        settle_mixture(draft)
    variable, values = worded_variable(draft) if tally.words() else coded_variable(draft)
    if tally.unclear and not variable.text:
        draft.questions.append(_which_decimal(name, tally.unclear))
    variable = replace(
        variable,
        left_out=override.role or variable.left_out,
        missing_codes=in_order(draft.codes),
        decided_codes=in_order(draft.decided),
        missing_ranges=_missing_ranges(draft),
        spellings=draft.spellings,
        notes=tuple(draft.notes),
        questions=tuple(draft.questions),
    )
    return variable, values


def value_labels(cells: Cells) -> dict[Code, str]:
    """A column's value labels, by number where the code is one, less any that only repeat the code."""
    labels: dict[Code, str] = {}
    for code, label in cells.value_labels.items():
        number = number_in(spelt(code), "point") if isinstance(code, str) else float(code)
        if number is None:
            labels[spelt(code)] = spelt(label)
        else:
            labels[number] = without_code(spelt(label), number)
    return {code: label for code, label in labels.items() if label}


def variable_record(variable: Variable, survey: Survey, role: str) -> dict[str, Any]:
    """A row of the `variables` table."""
    codes = survey.codes(variable.name)
    present = codes[~np.isnan(codes)]
    return {
        "variable": variable.name,
        "label": variable.label,
        "role": role,
        "kind": variable.kind,
        "missing": len(codes) - len(present),
        "missing_codes": list(variable.missing_codes),
        "values": _levels_in_brief(variable) if variable.levels else _span(present),
        "left_out": variable.left_out,
    }


def _missing_ranges(draft: Draft) -> tuple[tuple[float, float], ...]:
    codes = [*draft.cells.missing, *draft.override.missing_codes, *draft.codes]
    codes += [c for c, label in draft.labels.items() if draft.override.guessing and is_non_answer(label)]
    single = {(float(code), float(code)) for code in codes if not isinstance(code, str)}
    return tuple(sorted(single | set(draft.cells.missing_ranges)))


def _which_decimal(name: str, example: str) -> Question:
    answers = tuple(
        Answer(f"It is {spelt_number(number_in(example, mark) or 0)}", {"decimal": mark})
        for mark in ("point", "comma")
    )
    return Question("decimal_mark", name, f"In {name}, {example} can be read in two ways.", answers, False)


def _span(values: NDArray[Any]) -> str:
    ends = (values.min(), values.max()) if len(values) else ()
    texts = [spelt_number(end) if float(end).is_integer() else f"{end:.6g}" for end in ends]
    return " to ".join(dict.fromkeys(texts))


def _levels_in_brief(variable: Variable) -> str:
    levels, is_scale = variable.levels, variable.kind == "ordered"
    if variable.text and (variable.left_out in PERSONAL or variable.left_out == "cluster"):
        return counted(len(levels), "distinct value")
    texts = [
        level.label
        if (variable.text and not is_scale) or level.label == spelt_number(level.code)
        else f"{spelt_number(level.code)} {level.label}"
        for level in ((levels[0], levels[-1]) if is_scale else levels[: 8 if len(levels) <= 8 else 6])
    ]
    if is_scale:
        return " to ".join(dict.fromkeys(texts))
    return "; ".join(texts + [f"{len(levels) - len(texts):,} more"] * (len(levels) > len(texts)))
