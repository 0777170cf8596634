"""A sample: the rows of an analysis as arrays, and the schema that says what their columns mean."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from surveyml.arrays import Flags, Floats, Ints
from surveyml.codebook.survey import Kind, Variable
from surveyml.errors import Note
from surveyml.language.terms import Term
from surveyml.outcomes import FAMILIES
from surveyml.outcomes.family import Family
from surveyml.sample.steps import Scale, Step
from surveyml.stats.design import Design
from surveyml.stats.folds import deal_folds
from surveyml.study import Study

Records = list[dict[str, Any]]
"""The rows of a long table."""


@dataclass(frozen=True)
class Column:
    """A variable as the models see it: a number, or an index into `levels`."""

    name: str
    label: str
    kind: Kind
    levels: tuple[str, ...] = ()
    """Empty where the column holds numbers, as numeric and ordered predictors do."""
    reference: int = 0
    family: str = ""
    """For an outcome, the name of its family where that is not its kind: "poisson"."""

    @property
    def title(self) -> str:
        return self.label or self.name


@dataclass(frozen=True)
class Schema:
    outcome: Column
    """Numeric; binary, with the event as level 1; or several classes, nominal or ordered."""
    predictors: tuple[Column, ...]
    """In order of name, so that the order of a file's columns changes no model."""
    terms: tuple[Term, ...]
    """The regression's terms, in the user's order."""
    intercept: bool = True

    @property
    def family(self) -> Family:
        """Everything that depends on the kind of outcome."""
        return FAMILIES[self.outcome.family or self.outcome.kind]

    @property
    def classes(self) -> int:
        """The number of classes; 0 for a numeric outcome."""
        return len(self.outcome.levels)

    def position(self, variable: str) -> int:
        return [predictor.name for predictor in self.predictors].index(variable)

    def targets(self, outcome: Floats) -> Floats:
        """The outcome in the shape of every prediction: one column, or one per class beyond two classes."""
        return np.eye(self.classes)[outcome.astype(np.intp)] if self.classes > 2 else outcome[:, None]


@dataclass(frozen=True)
class Rows:
    values: Floats
    """Rows × the schema's predictors. NaN only where `--missing` fills cells inside the folds."""
    outcome: Floats
    """Numbers, or indexes into the outcome's levels."""
    weights: Floats
    """Positive, with a mean of 1 over the whole sample; all 1 if unweighted."""
    design: Design
    """The declared design, for the standard errors of coefficients."""
    grouping: Design
    """The design for folds and held-out scores: units are clusters or repeated records; no correction."""
    design_based: bool = False
    """Whether weights, strata or clusters were declared, so that model-based errors would be wrong."""
    plausible: Floats | None = None
    """Rows × the outcome's plausible values, of which `outcome` is one."""

    @classmethod
    def plain(cls, values: Floats, outcome: Floats, weights: Floats | None = None) -> Self:
        """Independent rows, straight from arrays."""
        design, weighted = Design.of(len(outcome)), weights is not None
        scaled = np.ones(len(outcome)) if weights is None else weights / weights.mean()
        return cls(np.asarray(values, float), np.asarray(outcome, float), scaled, design, design, weighted)

    def __len__(self) -> int:
        return len(self.outcome)

    @property
    def groups(self) -> Ints:
        """Rows of one group always share a fold."""
        return self.grouping.units

    @property
    def outcomes(self) -> list[Floats]:
        """Each plausible value, or just the outcome."""
        return [self.outcome] if self.plausible is None else list(self.plausible.T)

    def with_plausible_value(self, number: int) -> Self:
        """With that plausible value as the outcome, counting round again after the last."""
        return replace(self, outcome=np.ascontiguousarray(self.outcomes[number % len(self.outcomes)]))

    def folds(self, count: int, seed: int) -> Ints:
        """Each row's fold."""
        return deal_folds(self.outcome, self.groups, self.grouping.strata, count, seed)

    def take(self, rows: Ints | Flags) -> Self:
        return replace(
            self,
            values=self.values[rows],
            outcome=self.outcome[rows],
            weights=self.weights[rows],
            design=self.design.take(rows),
            grouping=self.grouping.take(rows),
            plausible=None if self.plausible is None else self.plausible[rows],
        )


@dataclass(frozen=True)
class Sample:
    study: Study
    """The study as it was settled, with every answer to an open question written in."""
    schema: Schema
    rows: Rows
    positions: Ints
    """Where each row stands in the file, from 0."""
    held_out: Flags | None = None
    """The test rows of `--holdout` or `--split`."""
    variables: Mapping[str, Variable] = field(default_factory=dict)
    """How the outcome, the predictors and what they are derived from were read."""
    derived: Mapping[str, Step] = field(default_factory=dict)
    """The step that makes each derived variable, after the steps of those that it uses."""
    by: tuple[Column, Ints] | None = None
    """The groups of `--by`, and each row's index among them: -1 where it is missing."""
    blocks: tuple[tuple[Term, ...], ...] = ()
    """The schema's terms by `--block`. A block whose terms were all left out is empty."""
    facts: Mapping[str, Any] = field(default_factory=dict)
    """What every summary says of its sample: rows, outcome, event, design."""
    tables: Mapping[str, Records] = field(default_factory=dict)
    """`variables`, `derived`, `lost_rows` and `scale_items`."""
    notes: tuple[Note, ...] = ()

    @property
    def scales(self) -> dict[str, Scale]:
        return {name: step for name, step in self.derived.items() if isinstance(step, Scale)}

    @property
    def training(self) -> Rows:
        """The rows that coefficients and saved models come from."""
        return self.rows if self.held_out is None else self.rows.take(~self.held_out)
