"""Table 1: the means and percentages of a survey's variables, by group, and their correlations."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from surveyml.codebook.ranges import require_finite
from surveyml.codebook.reading import open_source
from surveyml.errors import InputError
from surveyml.render.blocks import Document
from surveyml.sample.declared import design_notes
from surveyml.sample.draft import DraftSample, settled_draft
from surveyml.sample.levels import group_column, level_indexes, levels_present
from surveyml.sample.limits import MIN_ROWS, require_effective
from surveyml.sample.sample import Column
from surveyml.sections.descriptives.population import Described, Population
from surveyml.sections.descriptives.report import DESCRIPTION, answer
from surveyml.sections.result import Findings, Result, joined
from surveyml.sections.sample.report import RECORD, subtitle
from surveyml.sections.section import Section, findings_of, report_from
from surveyml.sections.without_outcome import ROWS, drafted_result, require_rows
from surveyml.study import Study

SECTIONS: tuple[Section[Population], ...] = (ROWS, DESCRIPTION, RECORD)


def analyse(study: Study, data: Any) -> Result:
    draft = settled_draft(open_source(data, study))
    require_rows(draft)
    variables, plausible = list[Described](), draft.roles.plausible
    if plausible:
        is_glob = len(study.plausible) == 1
        variables += _described(draft, study.plausible[0] if is_glob else plausible[0], plausible)
    for name in draft.roles.targets:
        if name not in plausible:
            variables += _described(draft, name, [name])
    if not variables:
        raise InputError("No variable is left to describe. Name some with --columns.", "columns")
    kept, by = draft.losses.kept, draft.roles.by
    weights = draft.declared.weights[kept]
    require_effective(weights, MIN_ROWS)
    population = Population(
        variables,
        weights / weights.max(),
        draft.declared.design.take(kept),
        bool(draft.roles.design or study.replicates),
        group_column(draft.survey.variables[by], draft.survey.codes(by), kept) if by else None,
    )
    notes = design_notes(draft.roles.design, population.design, draft.lookalikes)
    found = joined([Findings(notes=tuple(notes)), findings_of(SECTIONS, population)])
    return drafted_result(draft, found, answer)


def _described(draft: DraftSample, name: str, columns: Sequence[str]) -> Iterator[Described]:
    """A variable from its column or its plausible values: as numbers, as levels, or if rated as both."""
    variable, kept = draft.survey.variables[columns[0]], draft.losses.kept
    label = variable.label
    if len(columns) > 1 and columns[0] not in draft.study.label:
        label = draft.study.label.get(name, f"{columns[0]} to {columns[-1]}")
    for column in columns:
        require_finite(column, draft.survey.codes(column), kept)
    draws = np.array([draft.survey.codes(column)[kept] for column in columns])
    draws[:, np.isnan(draws).any(axis=0)] = np.nan
    if variable.kind in ("numeric", "ordered") or np.isnan(draws).all():
        yield Described(Column(name, label, "numeric"), list(draws), variable.direction)
    if variable.kind != "numeric" and (levels := levels_present(variable, draws.ravel())):
        words = tuple(level.label for level in levels)
        yield Described(Column(name, label, variable.kind, words), list(level_indexes(levels, draws)))


def document(result: Result) -> Document:
    return report_from(SECTIONS, result, "Describing the sample", subtitle(result), answer(result))
