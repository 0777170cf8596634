"""From a study and its data to a sample. This is where an analysis stops to ask, once, before any fitting."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from surveyml.arrays import Flags, Floats
from surveyml.codebook import variable_record
from surveyml.codebook.questions import settle, with_decisions
from surveyml.codebook.ranges import require_finite
from surveyml.codebook.reading import Source, open_source
from surveyml.codebook.survey import Survey, Variable
from surveyml.errors import InputError, Note, Question, counted, listed
from surveyml.language.terms import Part
from surveyml.sample.declared import Declared, declared_design, describe_design, design_notes
from surveyml.sample.levels import levels_present, match_level
from surveyml.sample.losses import Losses
from surveyml.sample.outcome import code_outcome
from surveyml.sample.partition import group_rows, held_out_rows, respondent_ids
from surveyml.sample.predictors import code_predictors
from surveyml.sample.roles import Roles
from surveyml.sample.sample import Records, Rows, Sample, Scale, Schema
from surveyml.sample.scales import build_scale, scale_scores
from surveyml.sample.screening import categories_note, leak_question
from surveyml.stats.design import Design
from surveyml.study import Study

MIN_ROWS = 10


@dataclass(frozen=True)
class Draft:
    """A study's columns as they are read, before the open questions are settled."""

    study: Study
    source: Source
    roles: Roles
    survey: Survey
    """With a column for each scale."""
    declared: Declared
    scales: Mapping[str, Scale]
    scale_items: Records
    left_out: Mapping[str, str]
    """The predictors that cannot serve, each with its reason."""
    losses: Losses

    @property
    def predictors(self) -> list[str]:
        return list(self.losses.gaps)

    @property
    def read(self) -> list[Variable]:
        """The variables whose reading decides the result."""
        roles = self.roles
        names = dict.fromkeys([roles.outcome, *self.predictors, *roles.items, *roles.filters])
        return [self.survey.variables[name] for name in names]


def prepare(study: Study, data: Any) -> Sample:
    """The sample of a study; `data` is a path, a frame or a `Survey`."""
    return sample_of(settled_draft(open_source(data, study)))


def settled_draft(source: Source) -> Draft:
    """The draft that leaves no question open."""
    draft = _draft(source)
    while questions := _questions(draft):
        guesses = [question for question in questions if question.guessable and draft.study.accept_guesses]
        settled = settle(draft.study, guesses or questions)
        if settled == draft.study:
            settle(replace(settled, accept_guesses=False), questions)
        draft = _draft(source.under(settled))
    return draft


def _draft(source: Source) -> Draft:
    study = source.study
    roles = Roles.of(study, source.names)
    survey = source.read([*roles.columns, *respondent_ids(source, roles)])
    declared = declared_design(survey, roles.design)
    steps: dict[tuple[str, str | None], Flags] = {}
    if roles.where:
        steps["outside the subpopulation", None] = ~roles.where.holds(survey)
    steps |= {("missing a design value", name): rows for name, rows in declared.lacking.items()}
    steps["with zero weight", roles.design.get("weights")] = declared.weights == 0
    in_scope = ~np.logical_or.reduce(list(steps.values()))
    survey, scales, scale_items = _with_scales(survey, roles, np.where(in_scope, declared.weights, 0))
    steps["missing the outcome", roles.outcome] = np.isnan(survey.codes(roles.outcome))
    left_out = roles.unusable(survey.variables)
    terms = tuple(term for term in roles.terms if left_out.keys().isdisjoint(term.variables))
    roles = replace(roles, terms=terms)
    gaps = {name: np.isnan(survey.codes(name)) for name in roles.predictors}
    losses = Losses(steps, gaps, dropping=study.missing in (None, "drop"))
    return Draft(study, source, roles, survey, declared, scales, scale_items, left_out, losses)


def _with_scales(survey: Survey, roles: Roles, weights: Floats) -> tuple[Survey, dict[str, Scale], Records]:
    scales, records = {}, list[dict[str, Any]]()
    # A suspected code among the items would distort the check of their directions: ask about it first.
    unsettled = any(survey.variables[item].questions for item in roles.items)
    for name, signs in roles.scales.items():
        if unsettled:
            scales[name] = Scale(tuple(signs), (), 0.0, np.nan)
        else:
            scales[name], items = build_scale(name, signs, survey, weights)
            records += items
    scores = {name: scale_scores(scale, survey.codes) for name, scale in scales.items()}
    variables = {**survey.variables, **{name: Variable(name, "", "numeric") for name in scales}}
    return replace(survey, data=survey.data.assign(**scores), variables=variables), scales, records


def _questions(draft: Draft) -> list[Question]:
    survey, eligible = draft.survey, draft.losses.eligible
    outcome, codes = survey.variables[draft.roles.outcome], survey.codes(draft.roles.outcome)
    require_finite(outcome.name, codes, eligible)
    events = [match_level(word, outcome, levels_present(outcome, codes)) for word in draft.study.event]
    if any(events):
        codes = np.isin(codes, [event.code for event in events if event]).astype(float)
    questions = [draft.losses.question() if draft.study.missing is None else None]
    questions += [question for variable in draft.read for question in variable.questions]
    questions += [
        leak_question(
            survey.variables[name], survey.codes(name)[eligible], outcome, codes[eligible], draft.study
        )
        for name in draft.predictors
        if name not in draft.roles.named
    ]
    return [question for question in questions if question]


def sample_of(draft: Draft) -> Sample:
    study, roles, survey, kept = draft.study, draft.roles, draft.survey, draft.losses.kept
    positions = np.flatnonzero(kept)
    if len(positions) < MIN_ROWS:
        lost = (
            f" Of the file's {counted(len(kept), 'row')}: {causes}."
            if (causes := draft.losses.summary())
            else ""
        )
        raise InputError(
            f"Too few rows: {len(positions)} can be used, and at least {MIN_ROWS} are needed.{lost} "
            "Use more rows, or fewer or other variables."
        )
    outcome_variable = survey.variables[roles.outcome]
    outcome, y = code_outcome(
        outcome_variable, survey.codes(roles.outcome)[kept], study, roles.references.get(roles.outcome)
    )
    columns, terms, values, constant = code_predictors(survey, roles, kept, draft.left_out)
    schema = Schema(outcome, columns, terms, intercept=not study.no_intercept)

    weights = draft.declared.weights[kept] / draft.declared.weights[kept].max()
    design_based = bool(roles.design.keys() - {"split"})
    design = draft.declared.design.take(kept) if design_based else Design.of(len(y))
    rows = Rows(values, y, weights / weights.mean(), design, design, design_based)
    grouping, group_notes = group_rows(draft.source, survey, roles, positions, rows)
    rows = replace(rows, grouping=grouping)
    is_test = None if draft.declared.is_test is None else draft.declared.is_test[kept]

    lost_rows, loss_notes = draft.losses.audit(*_measure(draft, schema, y), draft.declared)
    notes = [
        *survey.notes,
        *(note for variable in draft.read for note in variable.notes),
        *_predictor_notes(draft, schema, rows, constant),
        *design_notes(roles.design, design, _lookalikes(draft)),
        *group_notes,
        *loss_notes,
    ]
    from_file = [variable for variable in draft.read if variable.name not in draft.scales]
    return Sample(
        study=replace(with_decisions(study, from_file), missing=study.missing or "drop"),
        schema=schema,
        rows=rows,
        positions=positions,
        held_out=held_out_rows(schema, rows, study, is_test),
        variables={variable.name: variable for variable in draft.read},
        scales=draft.scales,
        facts={
            "rows": len(rows),
            "rows_in_file": len(kept),
            "outcome": outcome.name,
            "outcome_label": outcome.title,
            "outcome_kind": outcome.kind,
            "event": outcome.levels[1] if outcome.kind == "binary" else None,
            "design": describe_design(roles.design, design),
        },
        tables={
            "variables": _variables(draft, constant),
            "lost_rows": lost_rows,
            "scale_items": draft.scale_items,
        },
        notes=tuple(notes),
    )


def _measure(draft: Draft, schema: Schema, y: Floats) -> tuple[Floats, str]:
    """The outcome as one number for every row of the file, to compare lost rows with kept ones."""
    codes, outcome = draft.survey.codes(draft.roles.outcome), schema.outcome
    if outcome.kind in ("numeric", "ordered"):
        return codes, f"the mean of {outcome.name}"
    level = 1 if outcome.kind == "binary" else int(np.bincount(y.astype(np.intp)).argmax())
    code = codes[draft.losses.kept][y == level][0]
    return (codes == code).astype(float), f"the share with {outcome.name} = {outcome.levels[level]}"


def _lookalikes(draft: Draft) -> dict[str, list[str]]:
    """Columns that look like a design, other than those that the study uses."""
    used = {draft.roles.outcome, *draft.roles.named, *draft.roles.design.values()}
    found = draft.source.design_columns()
    return {option: [name for name in names if name not in used] for option, names in found.items()}


def _predictor_notes(draft: Draft, schema: Schema, rows: Rows, constant: list[str]) -> list[Note]:
    notes = [
        Note(
            "constant_predictor",
            f"{name} does not vary in these rows, so it is left out.",
            name,
            name in draft.roles.named,
        )
        for name in constant
    ]
    if draft.left_out:
        reasons = listed([f"{name} ({reason})" for name, reason in draft.left_out.items()], most=20)
        notes.append(Note("left_out", f"Left out of the predictors: {reasons}. To use one, name it with -x."))
    if not draft.losses.dropping and (gaps := np.isnan(rows.values)).any():
        text = f"{counted(int(gaps.sum()), 'missing cell')} in {counted(int(gaps.any(axis=1).sum()), 'row')} "
        notes.append(
            Note(
                "cells_filled", f"{text}are filled from the training folds (--missing {draft.study.missing})."
            )
        )
    curved = {part.variable for term in schema.terms for part in term.parts if part != Part(part.variable)}
    targets = schema.targets(rows.outcome)
    for position, column in enumerate(schema.predictors):
        if column.name not in {*curved, *draft.study.numeric, *draft.scales}:
            note = categories_note(draft.survey.variables[column.name], rows.values[:, position], targets)
            notes += [note] if note else []
    return notes


def _variables(draft: Draft, constant: list[str]) -> Records:
    roles = draft.roles
    uses = {roles.outcome: "outcome"}
    for names, role in (
        ([name for name in draft.predictors if name not in constant], "predictor"),
        (roles.items, "scale item"),
        *(([name], option) for option, name in roles.design.items()),
        (roles.filters, "filter"),
        ([*draft.left_out, *constant], "left out"),
    ):
        uses |= {name: role for name in names if name not in uses}
    return [variable_record(draft.survey.variables[name], draft.survey, role) for name, role in uses.items()]
