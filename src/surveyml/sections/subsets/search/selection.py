"""From a study and its data to a finished search, which the sections of the report read."""

import time
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from surveyml.arrays import Flags, Floats
from surveyml.errors import InputError, counted
from surveyml.runtime import workers
from surveyml.sample.prepare import prepare
from surveyml.sample.sample import Sample
from surveyml.sections.imputation.compute import filler_for
from surveyml.sections.subsets.search.data import FullModelTests
from surveyml.sections.subsets.search.searching import Searched, best_models, load_kernels
from surveyml.sections.subsets.search.spec import SearchSpec, model_count
from surveyml.solvers.subsets.found import Averages
from surveyml.solvers.subsets.work import NO_DEADLINE, Deadline
from surveyml.study import Study, as_arguments
from surveyml.validation.crossfit import Plan, make_plan

_AROUND_ANALYSIS = 3.0
"""The seconds that a command needs to start, and to draw and save its report."""
_FOR_SEARCH = {"all": 0.5, "none": 0.8}
"""By `--checks`: the part of the analysis's time that the search itself may take."""


@dataclass(frozen=True)
class SearchSetup:
    sample: Sample
    plan: Plan
    """The sample's folds, or its holdout."""
    folds: Plan
    """Folds of the rows that the search sees, so that the list of models never looks at a holdout."""
    spec: SearchSpec

    @classmethod
    def of(cls, study: Study, data: Any) -> Self:
        sample = prepare(study, data)
        outcome, family = sample.schema.outcome, sample.schema.family
        if not (family.least_squares or family.has_event):
            raise InputError(
                f"select fits linear and binary logistic models, and {outcome.name} has "
                f"{len(outcome.levels)} classes. Model one of them with "
                f"{as_arguments({'event': outcome.levels[-1:]})}, or add "
                f"{as_arguments({'numeric': (outcome.name,)})}.",
                "outcome",
            )
        plan = folds = make_plan(sample, filler_for(sample.study))
        if sample.held_out is not None:
            folds = make_plan(replace(sample, rows=sample.training, held_out=None), filler_for(sample.study))
        return cls(sample, plan, folds, SearchSpec.on(sample.study, sample.schema, plan.complete(plan.final)))


@dataclass(frozen=True)
class Selection(SearchSetup):
    searched: Searched
    deadline: Deadline = NO_DEADLINE

    @cached_property
    def winner(self) -> Flags:
        """Which candidates the chosen model holds."""
        return np.asarray(self.searched.listed.masks[0])

    @cached_property
    def beta(self) -> Floats:
        """The listed models × the search's columns."""
        return self.spec.data.beta(self.searched.listed.masks)

    @cached_property
    def full_model_tests(self) -> FullModelTests:
        return self.spec.data.full_model_tests(self.winner, self.deadline.share(0.25))

    @cached_property
    def evidence(self) -> Floats:
        """The listed models' values of the criterion that gives their Akaike weights."""
        return self.spec.criterion.information.values(self.spec.data.problem, self.searched.listed)

    @cached_property
    def averages(self) -> Averages:
        """Akaike's sums: over every model where all were fitted, and otherwise over the listed ones."""
        return self.searched.averages or Averages.of(self.evidence, self.searched.listed.masks, self.beta)


def select(study: Study, data: Any) -> Selection:
    deadline, limit = NO_DEADLINE, study.time_limit
    if limit is not None:
        load_kernels()
        deadline = Deadline(time.time() + max(0.9 * limit - _AROUND_ANALYSIS, limit / 2))
    setup = SearchSetup.of(study, data)
    spec = setup.spec
    how = "fitting every one" if spec.method == "all" else "by branch and bound"
    workers.announce(
        f"Searching {model_count(spec.models)} of {counted(len(spec.root), 'candidate')}, {how}."
    )
    searched = best_models(spec, deadline.share(_FOR_SEARCH[study.checks]))
    return Selection(setup.sample, setup.plan, setup.folds, spec, searched, deadline)
