"""One column of cells as a variable: its values, its kind, its levels and what was decided on the way."""

import re
from dataclasses import replace
from typing import Any

import numpy as np

from surveyml.arrays import Floats
from surveyml.codebook import exports, kinds, missing_codes, non_answers, typed_numbers
from surveyml.codebook.conventions import ALONE, Conventions
from surveyml.codebook.draft import Draft
from surveyml.codebook.override import Override
from surveyml.codebook.survey import Survey, Variable
from surveyml.codebook.tally import tally_of
from surveyml.codebook.tally import value_labels as value_labels
from surveyml.codebook.usable import PERSONAL, numbers_left_out
from surveyml.errors import counted
from surveyml.files.cells import Cells, objects
from surveyml.files.spelling import spelt_number
from surveyml.stats.disclosure import shown_range


def read_variable(
    name: str, cells: Cells, override: Override, conventions: Conventions = ALONE
) -> tuple[Variable, Floats, Any]:
    """A variable, each row's code, and each row's value for a user: that code, or the answer in words."""
    cells = cells.dated()
    tally = tally_of(cells, override.decimal)
    draft = Draft(name, cells, override, tally, value_labels(cells), conventions)
    non_answers.take_declared(draft)
    if not (override.role or cells.ordered or override.levels):
        typed_numbers.read_typed_codes(draft)
    non_answers.keep_na(draft)
    non_answers.take_given(draft)
    if override.guessing:
        non_answers.take_non_answers(draft)
    if not override.role:
        exports.read_tick_box(draft)
    tally = draft.tally
    if tally.words() and not (override.role or cells.categories or override.categorical or override.levels):
        typed_numbers.settle_mixture(draft)
    left_out = None if tally.words() else _left_out(draft)
    if not tally.words():
        typed_numbers.ask_about_spelling(draft)
    if override.guessing:
        has_codes = not (tally.words() or tally.unclear or override.levels) and left_out in (None, "constant")
        missing_codes.ask(draft, missing_codes.take_codes(draft) if has_codes else {})
    if tally.words() or override.levels or kinds.has_choice_ids(draft):
        variable, codes = kinds.worded_variable(draft, answers := kinds.answers_of(draft))
    else:
        left_out = _left_out(draft) if draft.decided else left_out
        variable, codes, answers = kinds.coded_variable(draft, left_out), tally.numbers, []
    rows = tally.by_row(codes)
    known = rows[np.isfinite(rows)] if variable.kind == "numeric" else rows[:0]
    unused = [c for c in draft.labels if override.guessing and c not in draft.answers]
    single = [
        c for c in (*cells.missing, *override.missing_codes, *draft.codes, *unused) if not isinstance(c, str)
    ]
    variable = replace(
        variable,
        label=override.label or variable.label,
        left_out=override.role or variable.left_out,
        missing_codes=draft.shown(draft.codes),
        decided_codes=draft.shown(draft.decided),
        missing_ranges=tuple(sorted({*((float(c), float(c)) for c in single), *cells.missing_ranges})),
        spellings=draft.spellings,
        notes=tuple(draft.notes),
        questions=tuple(draft.questions),
        span=shown_range(known) if len(known) else (),
        whole=not (known % 1).any(),
        unit=min(tally.units, default=""),
        decimal=tally.decimal if tally.decimal in ("point", "comma") else None,
    )
    return variable, rows, tally.by_row(objects(answers)) if variable.text else rows


def _left_out(draft: Draft) -> str | None:
    values, counts = draft.tally.distinct()
    labelled = len(draft.labels.keys() & set(values[:500].tolist())) > len(values) / 2
    padded = sum(len(text) > 4 and text[0] == "0" and text.isdecimal() for text in draft.tally.texts[:500])
    if padded > 2 and len(values) > 12:
        return "id"
    if re.match(r"D?TIME|HHMM|TOD|%-?t[cC][Hh]", draft.cells.format):
        return "timestamp"
    return numbers_left_out(draft.name, draft.cells.label, values, counts, labelled)


def variable_record(variable: Variable, survey: Survey, role: str) -> dict[str, Any]:
    """A row of the `variables` table."""
    codes = survey.codes(variable.name)
    return {
        "variable": variable.name,
        "label": variable.label,
        "role": role,
        "kind": variable.kind,
        "missing": int(np.isnan(codes).sum()),
        "missing_codes": list(variable.missing_codes),
        "values": _in_brief(variable, codes[np.isfinite(codes)]),
        "left_out": variable.left_out,
    }


def _in_brief(variable: Variable, values: Floats) -> str:
    levels, is_scale = variable.levels, variable.kind == "ordered"
    if not levels:
        ends = shown_range(values) if len(values) else ()
        return " to ".join(dict.fromkeys(spelt_number(end) if end % 1 == 0 else f"{end:.6g}" for end in ends))
    if variable.text and variable.left_out in (*PERSONAL, "cluster", "many categories", "ticked list"):
        return counted(len(levels), "distinct value")
    texts = [
        level.label
        if (variable.text and not is_scale) or level.label == spelt_number(level.code)
        else f"{spelt_number(level.code)} {level.label}"
        for level in ((levels[0], levels[-1]) if is_scale else levels[: 8 if len(levels) <= 8 else 6])
    ]
    more = [f"{len(levels) - len(texts):,} more"] if len(levels) > len(texts) else []
    return " to ".join(dict.fromkeys(texts)) if is_scale else "; ".join(texts + more)
