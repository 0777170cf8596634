"""From a study and its data to a search that is ready to run."""

from dataclasses import dataclass, replace
from typing import Any, Self

from surveyml.errors import InputError
from surveyml.sample.prepare import prepare
from surveyml.sample.sample import Sample
from surveyml.sections.imputation.compute import filler_for
from surveyml.sections.subsets.candidates import candidates_of
from surveyml.sections.subsets.data import SearchData
from surveyml.sections.subsets.spec import SearchSpec
from surveyml.study import Study
from surveyml.validation.crossfit import Plan, make_plan


@dataclass(frozen=True)
class Setup:
    sample: Sample
    plan: Plan
    """The sample's folds, or its holdout."""
    folds: Plan
    """Folds of the rows that the search sees, so that the list of models never looks at a holdout."""
    spec: SearchSpec

    @classmethod
    def of(cls, study: Study, data: Any) -> Self:
        sample = prepare(study, data)
        outcome = sample.schema.outcome
        if sample.schema.classes > 2:
            raise InputError(
                f"select fits linear and binary logistic models, and {outcome.name} has "
                f"{len(outcome.levels)} classes. Model one of them with --event {outcome.levels[-1]!r}, or "
                f"add --numeric {outcome.name}.",
                "outcome",
            )
        plan = folds = make_plan(sample, filler_for(sample.study))
        if sample.held_out is not None:
            folds = make_plan(replace(sample, rows=sample.training, held_out=None), filler_for(sample.study))
        rows = plan.complete(plan.final)
        candidates = candidates_of(sample.study, sample.schema, rows)
        training = SearchData.of(candidates, rows, logistic=sample.schema.classes == 2)
        return cls(sample, plan, folds, SearchSpec.of(training, sample.study))
