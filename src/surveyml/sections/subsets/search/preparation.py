"""From a study and its data to a search that is ready to run."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from surveyml.errors import InputError
from surveyml.sample.prepare import prepare
from surveyml.sample.sample import Sample
from surveyml.sections.imputation.compute import filler_for
from surveyml.sections.subsets.search.candidates import candidates_of
from surveyml.sections.subsets.search.data import SearchData
from surveyml.sections.subsets.search.spec import SearchSpec
from surveyml.study import Study, as_arguments
from surveyml.validation.crossfit import Plan, make_plan


@dataclass(frozen=True)
class SearchSetup:
    sample: Sample
    plan: Plan
    """The sample's folds, or its holdout."""
    folds: Plan
    """Folds of the rows that the search sees, so that the list of models never looks at a holdout."""
    spec: SearchSpec

    @property
    def filled(self) -> bool:
        """Whether gaps in the predictors were filled for the search."""
        return bool(np.isnan(self.sample.training.values).any())

    @classmethod
    def of(cls, study: Study, data: Any) -> Self:
        sample = prepare(study, data)
        _check_outcome(sample)
        plan = folds = make_plan(sample, filler_for(sample.study))
        if sample.held_out is not None:
            folds = make_plan(replace(sample, rows=sample.training, held_out=None), filler_for(sample.study))
        rows = plan.complete(plan.final)
        candidates = candidates_of(sample.study, sample.schema, rows)
        training = SearchData.of(candidates, sample.schema.family, rows)
        return cls(sample, plan, folds, SearchSpec.of(training, sample.study))


def _check_outcome(sample: Sample) -> None:
    outcome, family = sample.schema.outcome, sample.schema.family
    if family.least_squares or family.has_event:
        return
    raise InputError(
        f"select fits linear and binary logistic models, and {outcome.name} has {len(outcome.levels)} "
        f"classes. Model one of them with {as_arguments({'event': outcome.levels[-1:]})}, or add "
        f"{as_arguments({'numeric': (outcome.name,)})}.",
        "outcome",
    )
