"""Old against new values of each derived variable, so that a recode can be checked before it is used."""

from dataclasses import replace
from typing import Any

import numpy as np

from surveyml.arrays import Floats, Ints
from surveyml.codebook import variable_record
from surveyml.codebook.reading import Source
from surveyml.codebook.survey import Survey, Variable
from surveyml.codebook.usable import PERSONAL
from surveyml.errors import Note, OpenQuestions
from surveyml.sample.draft import derived_draft
from surveyml.sample.levels import levels_present
from surveyml.sample.sample import Records
from surveyml.sample.steps import Step
from surveyml.sections.result import Findings
from surveyml.stats.disclosure import shown_range

MAX_VALUES_LISTED = 60
MAX_NUMBERS_LISTED = 12
_FIFTHS = (0.2, 0.4, 0.6, 0.8)


def derived_findings(source: Source) -> Findings:
    """The tables on every variable that the source's study derives. A scale's open question is a caution."""
    if not (source.study.derive or source.study.scale):
        return Findings()
    try:
        draft = derived_draft(source)
    except OpenQuestions:
        text = "The derived variables cannot be made until the questions about their columns are settled."
        return Findings(notes=(Note("derived_not_made", text, caution=True),))
    survey, made = draft.survey, draft.derivation
    tables = {
        "variables": [variable_record(survey.variables[name], survey, "derived") for name in made.steps],
        "derived_values": [
            row for name, step in made.steps.items() for row in _old_and_new(survey, name, step)
        ],
        **made.tables,
    }
    asked = [Note(each.code, each.text, each.variable, caution=True) for each in made.questions]
    return Findings(tables=tables, notes=(*made.notes, *asked))


def preview(source: Source, name: str, expression: str) -> Findings:
    """The same for one more variable, or for a new expression of an old one. A bad one is an `InputError`."""
    study = replace(source.study, derive={**source.study.derive, name: expression})
    found = derived_findings(source.under(study))
    tables = {
        table: [row for row in rows if row.get("variable", row.get("scale")) == name]
        for table, rows in found.tables.items()
    }
    return Findings(tables=tables, notes=tuple(note for note in found.notes if note.variable in (name, None)))


def _old_and_new(survey: Survey, name: str, step: Step) -> Records:
    """A record for each pair of old and new values. Numbers that are too many to list come as ranges."""
    new, codes = survey.variables[name], survey.codes(name)
    old = survey.variables[step.variables[0]] if len(step.variables) == 1 else None
    old = None if old is None or old.left_out in PERSONAL else old
    before = survey.codes(old.name) if old else np.zeros(len(codes))
    old_groups = _groups(old, before, in_fifths=not new.levels)
    new_groups = _groups(new, codes, in_fifths=False)
    pairs = old_groups * (new_groups.max() + 1) + new_groups
    order = np.argsort(pairs, kind="stable")
    records = []
    for rows in np.split(order, np.flatnonzero(np.diff(pairs[order])) + 1):
        record: dict[str, Any] = {"variable": name, "source": old.name if old else None, "rows": len(rows)}
        record |= _side("old", old, before[rows]) if old else dict.fromkeys(("old", "old_low", "old_high"))
        records.append(record | _side("new", new, codes[rows]))
    return records


def _groups(variable: Variable | None, codes: Floats, *, in_fifths: bool) -> Ints:
    """Each value by itself if they are few, else in fifths or all as one. Missing values come last."""
    known = codes[~np.isnan(codes)]
    edges = np.unique(known)[1:]
    if len(edges) >= (MAX_VALUES_LISTED if variable and variable.levels else MAX_NUMBERS_LISTED):
        edges = np.quantile(known, _FIFTHS, method="higher") if in_fifths else edges[:0]
    return np.asarray(np.searchsorted(edges, codes, side="right") + np.isnan(codes))


def _side(side: str, variable: Variable, codes: Floats) -> dict[str, Any]:
    """The rows' label if they share one, and their range unless they are words. Neither if missing."""
    single = bool(codes.min() == codes.max())
    low, high = (codes[0], codes[0]) if single else shown_range(codes)
    label = levels_present(variable, codes[:1])[0].label if single and variable.levels else None
    if variable.text and not np.isnan(low):
        return {side: label or "several answers", f"{side}_low": None, f"{side}_high": None}
    return {side: label, f"{side}_low": float(low), f"{side}_high": float(high)}
