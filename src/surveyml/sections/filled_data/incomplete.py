"""What `impute` works on: the variables to fill, those that predict them, and the cells that are gaps."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from surveyml.arrays import Flags, Ints
from surveyml.codebook.ranges import LARGEST_VALUE, require_finite
from surveyml.codebook.reading import Source
from surveyml.codebook.survey import Survey
from surveyml.errors import InputError, Note, Question, counted, listed
from surveyml.language.terms import Term
from surveyml.sample.declared import describe_design
from surveyml.sample.draft import DraftSample, open_questions, settled_draft
from surveyml.sample.limits import MIN_ROWS, require_effective, require_units
from surveyml.sample.losses import Losses
from surveyml.sample.partition import declared_units
from surveyml.sample.predictors import coded_column
from surveyml.sample.related import related_rows
from surveyml.sample.sample import Column, Rows, Schema
from surveyml.sections.filled_data.skips import coded_skips, skips_of
from surveyml.sections.result import Findings
from surveyml.stats.design import Design
from surveyml.study import Study
from surveyml.validation.missing.relevance import gap_basis, most_relevant, relevance
from surveyml.validation.missing.svm_filling import MIN_ANSWERS

MAX_PREDICTORS = 30
"""Without -x, each variable brings in this many of the file's others."""
_RANKING_ROWS = 5000
_UNFILLABLE = {
    "empty": "has no answers to learn from",
    "constant": "has only one answer, so nothing can be learned",
    "id": "holds ids",
    "free text": "holds free text",
    "timestamp": "holds dates or times",
}


@dataclass(frozen=True)
class Incomplete:
    study: Study
    """As it was settled."""
    source: Source
    survey: Survey
    """The whole file."""
    schema: Schema
    rows: Rows
    """Every row of the file. There is no outcome."""
    targets: Mapping[str, int]
    """The variables to fill, each with its place in the schema."""
    gaps: Flags
    """The missing values, less those of questions that did not apply."""
    groups: Ints
    """Rows of one cluster, person or record have one code, from 0."""
    findings: Findings
    """What the report says of the rows and variables."""

    @classmethod
    def of(cls, source: Source) -> Self:
        if not source.study.columns:
            raise InputError("Name the variables to fill, with --columns.", "columns")
        offered = _usable(settled_draft(source, _questions))
        draft, chosen_notes = _chosen(offered)
        survey, targets, names = draft.survey, draft.roles.targets, sorted(draft.roles.analysed)
        schema, rows = _coded(draft, names)
        whole, gaps = draft.source.read(), np.isnan(rows.values)
        cells = whole.origin.cells if whole.origin else {}
        skips = {name: skips_of(name, cells[name], survey, offered.roles.predictors) for name in targets}
        for name, column in zip(names, gaps.T, strict=True):
            if name in cells:
                column &= ~(skips[name].rows if name in skips else coded_skips(cells[name], column))
        design = describe_design(draft.roles.design, rows.design)
        facts = {"rows": len(rows), "rows_in_file": len(rows), "design": design}
        notes = (*draft.notes, *(note for each in skips.values() for note in each.notes), *chosen_notes)
        groups, related_notes = _related(draft, schema, rows)
        places = {name: names.index(name) for name in targets}
        found = Findings(facts, replace(draft, left_out={}).tables(), (*notes, *related_notes))
        return cls(draft.recorded_study, draft.source, whole, schema, rows, places, gaps, groups, found)


def _related(draft: DraftSample, schema: Schema, rows: Rows) -> tuple[Ints, tuple[Note, ...]]:
    """The clusters, or the related rows that an analysis of the fullest target would find, and notes."""
    gaps = {name: np.isnan(rows.values[:, schema.position(name)]) for name in draft.roles.targets}
    target = min(gaps, key=lambda name: gaps[name].sum())
    place, known = schema.position(target), rows.take(~gaps[target])
    others = schema.predictors[:place] + schema.predictors[place + 1 :]
    known = replace(known, values=np.delete(known.values, place, axis=1), outcome=known.values[:, place])
    losses = Losses({("missing the outcome", target): gaps[target]}, {}, dropping=False)
    draft = replace(draft, roles=replace(draft.roles, outcome=target), losses=losses)
    related = related_rows(draft, Schema(schema.predictors[place], others, ()), known)
    return rows.groups if related.groups is None else related.groups, related.notes


def _with_predictors(draft: DraftSample, names: Sequence[str]) -> DraftSample:
    return replace(draft, roles=replace(draft.roles, terms=tuple(map(Term.of, names))))


def _usable(draft: DraftSample) -> DraftSample:
    """The draft with its targets checked, and only the predictors that could say something about them."""
    roles, survey = draft.roles, draft.survey
    if not roles.targets:
        raise InputError("--columns matches only ids, free text and the like. Name others.", "columns")
    for name in roles.targets:
        _require_fillable(draft, name)
    others = [
        name for name in roles.predictors if set(roles.targets).isdisjoint(roles.definitions.sources(name))
    ]
    reasons = {name: why for name in others if (why := _unusable(survey, name, named=name in roles.named))}
    draft = replace(draft, left_out={**draft.left_out, **reasons})
    return _with_predictors(draft, [name for name in others if name not in reasons])


def _is_wide(draft: DraftSample) -> bool:
    """Whether the predictors are to be picked from more than a user would answer questions about."""
    return not draft.study.predictors and len(draft.roles.predictors) > MAX_PREDICTORS


def _questions(draft: DraftSample) -> list[Question]:
    roles = draft.roles
    draft = _with_predictors(draft, [name for name in roles.predictors if name not in roles.targets])
    return open_questions(_with_predictors(draft, []) if _is_wide(draft) else draft)


def _chosen(draft: DraftSample) -> tuple[DraftSample, list[Note]]:
    """The draft with the predictors to use: all, or in a wide file those most related to the targets."""
    targets, offered, variables = draft.roles.targets, draft.roles.predictors, draft.survey.variables
    doubtful = [name for name in offered if variables[name].questions]
    names = sorted({*targets, *offered} - set(doubtful))
    if len(names) < 2:
        raise InputError(f"No variable is left to predict {names[0]} from. Name some with -x.", "predictors")
    if not _is_wide(draft):
        return _with_predictors(draft, [name for name in names if name not in targets]), []
    schema, rows = _coded(draft, names)
    rows = rows.take(np.random.default_rng(draft.study.seed).permutation(len(rows))[:_RANKING_ROWS])
    scores = relevance(gap_basis(schema, rows), rows, [names.index(name) for name in targets])
    best = {names[k] for own in scores for k in most_relevant(own)[:MAX_PREDICTORS]} - set(targets)
    text = (
        f"Of {len(offered):,} usable columns, the {len(best):,} most related to those being filled serve as "
        "predictors. To choose others, use -x."
    )
    if doubtful:
        text += f" Passed over, as they may hold missing-value codes: {listed(doubtful)}."
    return _with_predictors(draft, sorted(best)), [Note("predictors_chosen", text)]


def _unusable(survey: Survey, name: str, *, named: bool) -> str | None:
    variable, codes = survey.variables[name], survey.codes(name)
    if named:
        return variable.left_out if variable.left_out in ("empty", "constant") else None
    if len(variable.levels) > max(10, len(codes) / 2):
        return "many categories"
    return "infinite values" if (np.abs(codes) > LARGEST_VALUE).any() else None


def _require_fillable(draft: DraftSample, name: str) -> None:
    answers = int(np.count_nonzero(~np.isnan(draft.survey.codes(name))))
    problem = _UNFILLABLE.get(draft.survey.variables[name].left_out or "")
    if name in draft.roles.design.values():
        problem = "is part of the design"
    elif name in draft.derivation.steps:
        problem = "is derived, and only the file's own columns are filled"
    elif not problem and answers < MIN_ANSWERS:
        problem = f"has {counted(answers, 'answer')}, and at least {MIN_ANSWERS} are needed"
    if problem:
        raise InputError(f"{name} cannot be filled: it {problem}. Leave it out of --columns.", "columns")


def _coded(draft: DraftSample, names: Sequence[str]) -> tuple[Schema, Rows]:
    survey, declared = draft.survey, draft.declared
    columns, values = [], np.empty((len(survey.data), len(names)))
    for position, name in enumerate(names):
        variable, codes = survey.variables[name], survey.codes(name)
        require_finite(name, codes, ~np.isnan(codes))
        column, values[:, position] = coded_column(variable, codes)
        columns.append(column)
    if not (positive := declared.weights > 0).any():
        raise InputError(f"The weight {draft.study.weights} is zero in every row. Choose another.", "weights")
    # A row without a weight is filled like any other, and teaches as little as any.
    weights = np.where(positive, declared.weights, declared.weights[positive].min())
    rows = Rows.plain(values, np.zeros(len(values)), weights / weights.max())
    require_effective(rows.weights, MIN_ROWS)
    if draft.study.cluster:
        require_units(clusters := Design.of(len(rows), None, declared_units(declared)))
        rows = replace(rows, design=clusters, grouping=clusters)
    return Schema(Column("", "", "numeric"), tuple(columns), ()), rows
