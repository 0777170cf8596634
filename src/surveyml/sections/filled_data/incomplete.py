"""What `impute` works on: the variables to fill, those that predict them, and the cells that are gaps."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from surveyml.arrays import Flags
from surveyml.codebook import variable_record
from surveyml.codebook.names import find_column, find_columns, globbed
from surveyml.codebook.questions import settle, with_decisions
from surveyml.codebook.ranges import LARGEST_VALUE, require_finite, require_range
from surveyml.codebook.reading import Source
from surveyml.codebook.survey import Survey
from surveyml.errors import InputError, Note, Question, counted, listed
from surveyml.language.terms import parse_term
from surveyml.sample.declared import declared_design, describe_design
from surveyml.sample.levels import categorical_column
from surveyml.sample.sample import Column, Records, Rows, Schema
from surveyml.sections.filled_data.skips import coded_skips, skips_of
from surveyml.study import Study
from surveyml.validation.missing.relevance import gap_basis, most_relevant, relevance
from surveyml.validation.missing.svm_filling import MIN_ANSWERS

MAX_PREDICTORS = 30
"""Without -x, each variable brings in this many of the file's others."""
_RANKING_ROWS = 5000
_UNFILLABLE = {
    "empty": "has no answers to learn from",
    "constant": "has only one answer, so nothing can be learned (if an empty cell means no, code it so)",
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
    design: str | None
    variables: Records
    notes: tuple[Note, ...]

    @classmethod
    def of(cls, source: Source) -> Self:
        reading = _Reading.of(source)
        while questions := reading.questions:
            settled = settle(reading.source.study, questions)
            if settled == reading.source.study:
                settle(replace(settled, accept_guesses=False), questions)
            reading = _Reading.of(source.under(settled))
        survey, targets, study = reading.survey, reading.targets, reading.source.study
        for name in targets:
            _require_answers(survey, name)
        names = reading.chosen()
        schema, rows = _coded(survey, names, reading.design)
        assert survey.origin is not None
        cells, gaps = survey.origin.cells, np.isnan(rows.values)
        skips = {name: skips_of(name, cells[name], survey, reading.candidates) for name in targets}
        for name, column in zip(names, gaps.T, strict=True):
            column &= ~(skips[name].rows if name in skips else coded_skips(cells[name], column))
        used = [survey.variables[name] for name in names]
        roles = dict.fromkeys(targets, "filled") | {n: "predictor" for n in names if n not in targets}
        roles |= {name: option for option, name in reading.design.items()}
        notes = [*survey.notes, *(note for each in used for note in each.notes)]
        notes += [note for each in skips.values() for note in each.notes]
        return cls(
            with_decisions(study, used),
            reading.source,
            survey,
            schema,
            rows,
            {name: names.index(name) for name in targets},
            gaps,
            describe_design(reading.design, rows.design),
            [variable_record(survey.variables[name], survey, role) for name, role in roles.items()],
            (*notes, *reading.notes(names)),
        )


@dataclass(frozen=True)
class _Reading:
    """The file under a study whose questions may still be open."""

    source: Source
    survey: Survey
    design: Mapping[str, str]
    targets: list[str]
    candidates: list[str]
    """The other variables that could predict them."""
    left_out: Mapping[str, str]

    @classmethod
    def of(cls, source: Source) -> Self:
        study, names = source.study, source.names
        if not study.columns:
            raise InputError("Name the variables to fill, with --columns (in Python, columns=).", "columns")
        given = {option: getattr(study, option) for option in ("weights", "cluster")}
        design = {option: find_column(word, names, option) for option, word in given.items() if word}
        named = {find_column(word, names, "columns") for word in study.columns if not globbed(word, names)}
        words = [word for word in study.predictors if not globbed(word, names)]
        helpers = {name for word in words for name in parse_term(word, names).variables}
        offered = helpers | {name for word in study.predictors for name in globbed(word, names)}
        excluded, survey = set(find_columns(study.exclude, names, "exclude")), source.read()
        reasons = {name: why for name in names if (why := _unusable(survey, name))}
        targets = [n for n in find_columns(study.columns, names, "columns") if n in named or n not in reasons]
        if not targets:
            raise InputError("--columns matches only ids, free text and the like. Name others.", "columns")
        if clash := [name for name in targets if name in design.values()]:
            raise InputError(f"{clash[0]} is part of the design, so it cannot also be filled.", "columns")
        taken = {*targets, *excluded, *design.values()}
        pool = [name for name in names if name not in taken and (name in offered or not study.predictors)]
        # A predictor with no variation could say nothing, even if the user named it.
        left_out = {n: reasons[n] for n in pool if n in reasons}
        left_out = {n: why for n, why in left_out.items() if n not in helpers or why in ("empty", "constant")}
        return cls(source, survey, design, targets, [n for n in pool if n not in left_out], left_out)

    @property
    def wide(self) -> bool:
        """Whether the predictors are to be picked from more than a user would answer questions about."""
        return not self.source.study.predictors and len(self.candidates) > MAX_PREDICTORS

    @property
    def questions(self) -> list[Question]:
        names = [*self.targets, *([] if self.wide else self.candidates)]
        return [question for name in names for question in self.survey.variables[name].questions]

    def chosen(self) -> list[str]:
        """The targets and their predictors, in order of name."""
        clear = [name for name in self.candidates if not self.survey.variables[name].questions]
        names = sorted([*self.targets, *clear])
        if len(names) < 2:
            raise InputError(
                f"No variable is left to predict {names[0]} from. Name some with -x.", "predictors"
            )
        if not self.wide:
            return names
        schema, rows = _coded(self.survey, names, self.design)
        rows = rows.take(np.random.default_rng(self.source.study.seed).permutation(len(rows))[:_RANKING_ROWS])
        scores = relevance(gap_basis(schema, rows), rows, [names.index(name) for name in self.targets])
        helpers = (names[k] for own in scores for k in most_relevant(own)[:MAX_PREDICTORS])
        return sorted({*self.targets, *helpers})

    def notes(self, chosen: Sequence[str]) -> list[Note]:
        notes = []
        if self.left_out:
            reasons = listed([f"{name} ({reason})" for name, reason in self.left_out.items()], most=20)
            notes.append(Note("left_out", f"Left out of the predictors: {reasons}."))
        if self.wide:
            doubtful = [name for name in self.candidates if self.survey.variables[name].questions]
            text = (
                f"Of {len(self.candidates):,} usable columns, the {len(chosen) - len(self.targets):,} "
                "most related to those being filled serve as predictors. To choose others, use -x."
            )
            passed = f" Passed over, as they may hold missing-value codes: {listed(doubtful)}."
            notes.append(Note("predictors_chosen", text + passed * bool(doubtful)))
        return notes


def _unusable(survey: Survey, name: str) -> str | None:
    variable = survey.variables[name]
    if variable.left_out:
        return variable.left_out
    codes = survey.codes(name)
    if len(variable.levels) > max(10, len(codes) / 2):
        return "many categories"
    return "infinite values" if (np.abs(codes) > LARGEST_VALUE).any() else None


def _require_answers(survey: Survey, name: str) -> None:
    answers = int(np.count_nonzero(~np.isnan(survey.codes(name))))
    few = f"has {counted(answers, 'answer')}, and at least {MIN_ANSWERS} are needed"
    problem = _UNFILLABLE.get(survey.variables[name].left_out or "", few * (answers < MIN_ANSWERS))
    if problem:
        raise InputError(f"{name} cannot be filled: it {problem}. Leave it out of --columns.", "columns")


def _coded(survey: Survey, names: Sequence[str], design: Mapping[str, str]) -> tuple[Schema, Rows]:
    columns, values = [], np.empty((len(survey.data), len(names)))
    for position, name in enumerate(names):
        variable, codes = survey.variables[name], survey.codes(name)
        require_finite(name, codes, ~np.isnan(codes))
        column = Column(name, variable.label, variable.kind)
        if variable.kind in ("binary", "nominal"):
            column, codes = categorical_column(variable, codes, None)
        elif len(np.unique(codes[~np.isnan(codes)])) > 1:
            require_range(name, codes)
        columns.append(column)
        values[:, position] = codes
    declared = declared_design(survey, design)
    if not (positive := declared.weights > 0).any():
        raise InputError(f"--weights {design['weights']} is zero in every row. Choose another.", "weights")
    # A row without a weight is filled like any other, and teaches as little as any.
    weights = np.where(positive, declared.weights, declared.weights[positive].min())
    rows = Rows.plain(values, np.zeros(len(values)), weights / weights.max())
    return Schema(Column("", "", "numeric"), tuple(columns), ()), replace(rows, design=declared.design)
