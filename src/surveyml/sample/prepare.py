"""From a study and its data to a sample: the rows that a model is fitted on, as arrays."""

from dataclasses import replace
from typing import Any

import numpy as np

from surveyml.arrays import Floats, Ints
from surveyml.codebook.reading import open_source
from surveyml.errors import InputError, Note, counted
from surveyml.language.terms import Part, Term
from surveyml.sample.declared import describe_design, design_notes
from surveyml.sample.draft import MARKS_ROWS, DraftSample, settled_draft, settled_study
from surveyml.sample.levels import default_event, group_column, levels_present, reference_level
from surveyml.sample.limits import MIN_ROWS, require_parts, require_rows, require_units
from surveyml.sample.outcome import code_outcome
from surveyml.sample.partition import grouping_of
from surveyml.sample.plausible import single_value_notes
from surveyml.sample.predictors import code_predictors
from surveyml.sample.related import Related, related_rows
from surveyml.sample.sample import Column, Rows, Sample, Schema
from surveyml.sample.screening import categories_note
from surveyml.stats.design import Design
from surveyml.study import Study


def prepare(study: Study, data: Any) -> Sample:
    """The sample of a study; `data` is a path, a frame or a `Survey`."""
    return sample_of(settled_draft(open_source(data, study)))


def sample_of(draft: DraftSample) -> Sample:
    schema, rows = _coded(draft)
    related = related_rows(draft, schema, rows)
    if related.question:
        return sample_of(settled_draft(draft.source.under(settled_study(draft.study, [related.question]))))
    if redrawn := related.groups is not None and bool(draft.study.holdout):
        # The holdout is drawn anew in whole groups, and derived variables learn from its training rows.
        draft = DraftSample.of(draft.source, related.groups)
    if redrawn or related.ids:
        draft = draft.without(dict.fromkeys(related.ids, MARKS_ROWS))
        schema, rows = _coded(draft)
    return _sample(draft, schema, rows, related)


def _coded(draft: DraftSample) -> tuple[Schema, Rows]:
    roles, losses, kept = draft.roles, draft.losses, draft.losses.kept
    if kept.sum() < MIN_ROWS:
        causes = losses.summary()
        lost = f" Of the file's {counted(len(kept), 'row')}: {causes}." if causes else ""
        raise InputError(
            f"Too few rows: {kept.sum()} can be used, and at least {MIN_ROWS} are needed.{lost} "
            "Use more rows, or fewer or other variables."
        )
    outcome, y, plausible = _outcome(draft)
    columns, terms, values = code_predictors(draft.survey, roles, kept, draft.left_out)
    schema = Schema(outcome, columns, terms, intercept=not draft.study.no_intercept)
    weights = draft.declared.weights[kept] / draft.declared.weights[kept].max()
    design_based = bool(roles.design.keys() - {"split"})
    design = draft.declared.design.take(kept) if design_based else Design.of(len(y))
    rows = Rows(values, y, weights / weights.mean(), design, design, design_based, plausible)
    require_rows(schema, rows)
    require_units(design)
    return schema, rows


def _outcome(draft: DraftSample) -> tuple[Column, Floats, Floats | None]:
    """The event and the reference class are chosen on the whole file, so that no subpopulation flips them."""
    study, name = draft.study, draft.roles.outcome
    variable, codes = draft.survey.variables[name], draft.survey.codes(name)
    used, reference = codes[draft.losses.kept], draft.roles.references.get(name)
    if not (study.event or study.counts) and (variable.kind in ("binary", "nominal") or study.ordered):
        levels = levels_present(variable, used)
        if len(levels) == 2:
            study = replace(study, event=(default_event(variable, levels, codes).label,))
        reference = reference or reference_level(variable, levels, codes).label
    (column, y), *others = (
        code_outcome(
            draft.survey.variables[each], draft.survey.codes(each)[draft.losses.kept], study, reference
        )
        for each in draft.roles.outcomes
    )
    if not others:
        return column, y, None
    if any((other.kind, other.levels) != (column.kind, column.levels) for other, _ in others):
        raise InputError(
            "The plausible values must all be numbers, or all have the same categories. Narrow --plausible "
            "to the values of one variable.",
            "plausible",
        )
    label = column.label if name in study.label else f"{name} to {draft.roles.plausible[-1]}"
    return replace(column, label=label), y, np.column_stack([y, *(values for _, values in others)])


def _sample(draft: DraftSample, schema: Schema, rows: Rows, related: Related) -> Sample:
    study, roles, kept, outcome = draft.study, draft.roles, draft.losses.kept, schema.outcome
    groups = None if related.groups is None else related.groups[kept]
    rows = replace(rows, grouping=grouping_of(rows.design, groups, tested=draft.is_test is not None))
    held_out = None if draft.is_test is None else draft.is_test[kept]
    if held_out is not None:
        require_parts(schema, rows, held_out, "holdout" if study.holdout else "split")
    modelled = {column.name for column in schema.predictors}
    constant = tuple(name for name in roles.predictors if name not in modelled)
    lost_rows, loss_notes = draft.losses.audit(*_measure(draft, schema, rows.outcome), draft.declared)
    alone = [] if roles.plausible else roles.definitions.sources(outcome.name)
    notes = [
        *draft.notes,
        *_predictor_notes(draft, schema, rows, constant),
        *design_notes(roles.design, rows.design, draft.lookalikes),
        *related.notes,
        *single_value_notes(outcome.name, alone, draft.source.names),
        *loss_notes,
    ]
    return Sample(
        study=replace(draft.recorded_study, missing=study.missing or "drop"),
        schema=schema,
        rows=rows,
        positions=np.flatnonzero(kept),
        held_out=held_out,
        variables={variable.name: variable for variable in draft.read},
        derived=draft.derivation.steps,
        by=_by(draft),
        blocks=_blocks(roles.blocks, schema),
        facts={
            "rows": len(rows),
            "rows_in_file": len(kept),
            "outcome": outcome.name,
            "outcome_label": outcome.title,
            "outcome_kind": schema.family.name,
            "event": outcome.levels[1] if schema.family.has_event else None,
            "design": describe_design(roles.design, rows.design),
        },
        tables=draft.tables(constant) | {"lost_rows": lost_rows},
        notes=tuple(notes),
    )


def _by(draft: DraftSample) -> tuple[Column, Ints] | None:
    if (name := draft.roles.by) is None:
        return None
    return group_column(draft.survey.variables[name], draft.survey.codes(name), draft.losses.kept)


def _blocks(given: tuple[tuple[Term, ...], ...], schema: Schema) -> tuple[tuple[Term, ...], ...]:
    """The schema's terms, each in the first block that names it."""
    left = {frozenset(term.parts): term for term in schema.terms}
    return tuple(
        tuple(left.pop(parts) for term in block if (parts := frozenset(term.parts)) in left)
        for block in given
    )


def _measure(draft: DraftSample, schema: Schema, y: Floats) -> tuple[Floats, str]:
    """The outcome as one number for every row of the file, to compare lost rows with kept ones."""
    codes, outcome = draft.survey.codes(draft.roles.outcome), schema.outcome
    if schema.family.is_ranked and not schema.family.has_event:
        return codes, f"the mean of {outcome.name}"
    level = 1 if schema.family.has_event else int(np.bincount(y.astype(np.intp)).argmax())
    in_level = np.isin(codes, np.unique(codes[draft.losses.kept][y == level]))
    return in_level.astype(float), f"the share with {outcome.name} = {outcome.levels[level]}"


def _predictor_notes(draft: DraftSample, schema: Schema, rows: Rows, constant: tuple[str, ...]) -> list[Note]:
    notes = []
    for name in constant:
        text = f"{name} does not vary in these rows, so it is left out."
        notes.append(Note("constant_predictor", text, name, caution=name in draft.roles.named))
    if not draft.losses.dropping and (gaps := np.isnan(rows.values)).any():
        text = (
            f"{counted(int(gaps.sum()), 'missing cell')} in {counted(int(gaps.any(axis=1).sum()), 'row')} "
            f"are filled from the training folds (--missing {draft.study.missing})."
        )
        notes.append(Note("cells_filled", text))
    curved = {part.variable for term in schema.terms for part in term.parts if part != Part(part.variable)}
    targets = schema.targets(rows.outcome)
    for position, column in enumerate(schema.predictors):
        if column.name not in {*curved, *draft.study.numeric, *draft.derivation.steps}:
            note = categories_note(draft.survey.variables[column.name], rows.values[:, position], targets)
            notes += [note] if note else []
    return notes
