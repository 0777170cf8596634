"""Rows that belong together although no cluster is declared: copies, and rows of one person or school."""

from dataclasses import dataclass

import numpy as np

from surveyml.arrays import Floats, Ints
from surveyml.codebook.names import find_columns
from surveyml.errors import Answer, Note, Question, counted
from surveyml.sample.draft import DraftSample
from surveyml.sample.markers import (
    Marker,
    best_marker,
    find_markers,
    is_sorted_by,
    names_units,
    without_missing,
)
from surveyml.sample.partition import apart_where, linked
from surveyml.sample.repeats import copy_groups
from surveyml.sample.sample import Rows, Schema
from surveyml.study import as_arguments, options_of

MAX_DESIGN_EFFECT = 1.5
"""Beyond this, standard errors that ignore related rows are too wrong to print without asking."""
_WITHOUT_ERRORS = ("propensity", "impute")
"""The commands that print no standard errors, and so need no question."""


@dataclass(frozen=True)
class Related:
    groups: Ints | None = None
    """For every row of the file; None where all the rows are independent, or the design has clusters."""
    notes: tuple[Note, ...] = ()
    question: Question | None = None
    ids: tuple[str, ...] = ()
    """The default predictors that only mark related rows, and must be left out."""


def related_rows(draft: DraftSample, schema: Schema, rows: Rows) -> Related:
    if rows.design.clustered:
        return Related(ids=_ids_above(draft, schema, rows, rows.design.units))
    roles, study, kept = draft.roles, draft.study, draft.losses.kept
    ignore = roles.definitions.sources(*roles.outcomes, *(n for o, n in roles.design.items() if o == "split"))
    ignore += roles.replicates
    copies = _copies(draft, ignore)
    marker = _marker(draft, schema, rows, copies, ignore)
    found, notes = list[Ints](), list[Note]()
    if copies is not None:
        found, notes = [copies], _copies_notes(draft, copies[kept])
    # A holdout is redrawn only for rows whose outcomes are alike: no others could flatter a model.
    if marker and (marker.icc or not study.holdout):
        found.append(apart_where(marker.groups < 0, marker.groups))
        holds_copies = linked(found).max() == found[-1].max()
        if holds_copies and _must_ask(draft, marker):
            return Related(question=_question(draft, marker))
        notes.append(_marker_note(draft, marker))
    return Related(linked(found) if found else None, tuple(notes), ids=_ids(draft, marker) if marker else ())


def _numbers_offered(draft: DraftSample) -> dict[str, Floats]:
    """The file's numeric columns that are predictors by default, unless they are declared `--unrelated`."""
    survey, cleared = draft.survey, _unrelated(draft)
    names = [name for name in draft.roles.offered if name in draft.source.names and name not in cleared]
    return {name: survey.codes(name) for name in names if survey.variables[name].kind == "numeric"}


def _ids(draft: DraftSample, marker: Marker) -> tuple[str, ...]:
    """The marker itself if it decides outcomes, and whatever else numbers its groups or groups in them."""
    units = apart_where(marker.groups < 0, marker.groups)
    return tuple(
        name
        for name, codes in _numbers_offered(draft).items()
        if (name == marker.name and marker.is_label and marker.icc)
        or names_units(draft.survey.variables[name], codes, units, have_an_id=True)
    )


def _ids_above(draft: DraftSample, schema: Schema, rows: Rows, units: Ints) -> tuple[str, ...]:
    """The default predictors that mark related units, as a school marks the people of a panel."""
    firsts = _first_rows(units)
    positions = np.flatnonzero(draft.losses.kept)[firsts]
    found = find_markers(_numbers_offered(draft), draft.source.names, schema, rows.take(firsts), positions)
    return tuple(
        marker.name for marker in found if marker.is_label and marker.icc and not marker.has_few_groups
    )


def _first_rows(groups: Ints) -> Ints:
    return np.sort(np.unique(groups, return_index=True)[1])


def _unrelated(draft: DraftSample) -> list[str]:
    return find_columns(draft.study.unrelated, {*draft.source.names, *draft.survey.variables}, "unrelated")


def _marker(
    draft: DraftSample, schema: Schema, rows: Rows, copies: Ints | None, ignore: list[str]
) -> Marker | None:
    source, roles, positions = draft.source, draft.roles, np.flatnonzero(draft.losses.kept)
    ignore = [*ignore, *roles.definitions.sources(*roles.design.values()), *_unrelated(draft)]
    ignore += [name for role, names in source.design_columns().items() if role != "cluster" for name in names]
    numbers = [each.name for each in schema.predictors if each.kind == "numeric" and each.name not in ignore]
    used = {*ignore, *(each.name for each in schema.predictors)}
    others = source.cells([name for name in draft.id_like if name not in used])
    columns = {name: draft.survey.codes(name) for name in numbers}
    columns |= {name: without_missing(cells) for name, cells in others.items()}

    def best(rows: Rows, positions: Ints) -> Marker | None:
        found = find_markers(columns, source.names, schema, rows, positions)
        return best_marker([marker for marker in found if _is_more_than_answers(draft, marker)], positions)

    marker = best(rows, positions)
    if copies is None or marker is None:
        return marker
    # Copies are alike on every column. So it must be their id, or else hold among the distinct records too.
    firsts = _first_rows(copies[positions])
    if marker.is_label and len(np.unique(marker.groups[positions])) == len(firsts):
        return marker
    return best(rows.take(firsts), positions[firsts])


def _is_more_than_answers(draft: DraftSample, marker: Marker) -> bool:
    """That the file is sorted by a few groups is reason enough to ask, but not to group them unasked."""
    if marker.has_own_measure or not marker.has_few_groups:
        return True
    return is_sorted_by(marker.groups) and _must_ask(draft, marker)


def _copies(draft: DraftSample, ignore: list[str]) -> Ints | None:
    """For a holdout they are sought in the whole file, so that it does not depend on the rows used."""
    sought = np.ones_like(draft.losses.kept) if draft.study.holdout else draft.losses.kept
    outcome = draft.survey.codes(draft.roles.outcome)[sought]
    if (found := copy_groups(draft.source, draft.survey, np.flatnonzero(sought), ignore, outcome)) is None:
        return None
    groups = np.zeros(len(sought), dtype=np.int64)
    groups[sought] = found
    return apart_where(~sought, groups)


def _copies_notes(draft: DraftSample, copies: Ints) -> list[Note]:
    repeats, rows = len(copies) - len(np.unique(copies)), counted(len(copies), "row")
    text = f"{repeats:,} of {rows} repeat another's answers exactly, as copies of a record do."
    if "split" not in draft.roles.design:
        text += " They stay together, so that no model is scored on a record that it has seen."
    return [Note("repeated_records", text, caution=True)] if repeats else []


def _errors_are_wrong(draft: DraftSample, marker: Marker) -> bool:
    """Strata or population sizes without clusters declare that single rows were drawn, however alike."""
    sampled_singly = bool({"strata", "fpc"} & draft.roles.design.keys())
    return (
        draft.study.analysis not in _WITHOUT_ERRORS
        and not (sampled_singly or draft.roles.replicates)
        and marker.design_effect > MAX_DESIGN_EFFECT
    )


def _must_ask(draft: DraftSample, marker: Marker) -> bool:
    """Ask if the column could be declared, and the standard errors, holdout or predictors turn on it."""
    roles = draft.roles
    if not (marker.is_label and marker.icc) or (marker.groups[draft.losses.kept] < 0).any():
        return False
    if marker.name in roles.named or draft.study.analysis in _WITHOUT_ERRORS:
        return False
    return _errors_are_wrong(draft, marker) or bool(draft.study.holdout) or marker.name in roles.predictors


def _finding(draft: DraftSample, marker: Marker) -> str:
    groups = marker.groups[draft.losses.kept]
    alike = f"outcomes (intraclass correlation {marker.icc:.2f})" if marker.icc else "predictors"
    label = draft.source.table.labels.get(marker.name)
    name = f"{marker.name} (“{label}”)" if label else marker.name
    return (
        f"{counted(int((groups >= 0).sum()), 'row')} share {len(np.unique(groups[groups >= 0])):,} values of "
        f"{name}, and rows with one value have like {alike}, as those of one person or school do."
    )


def _question(draft: DraftSample, marker: Marker) -> Question:
    harm = "flexible models look better than they are"
    if _errors_are_wrong(draft, marker):
        harm = f"standard errors up to {marker.design_effect**0.5:.1f} times too small, and {harm}"
    answers = (
        Answer(f"If {marker.name} marks people, households or places", {"cluster": marker.name}),
        Answer("If its rows are independent", {"unrelated": [marker.name]}),
    )
    text = f"{_finding(draft, marker)} Taking them as independent would make {harm}."
    return Question("related_rows", marker.name, text, answers)


def _marker_note(draft: DraftSample, marker: Marker) -> Note:
    text = f"{_finding(draft, marker)} They stay together when models are scored."
    if wrong := _errors_are_wrong(draft, marker):
        declared = as_arguments({"cluster": marker.name})
        text += f" The regression's standard errors need their id declared, as in {declared}."
    if "unrelated" in options_of(draft.study.analysis):
        text += f" If they are independent: {as_arguments({'unrelated': [marker.name]})}"
    return Note("repeated_ids", text, marker.name, caution=wrong)
