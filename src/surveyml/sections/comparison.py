"""What `compare` has fitted, as its sections see it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from surveyml.models.regression import Regression, fit_regression
from surveyml.sample.sample import Sample
from surveyml.sections.coefficients.pooled import PooledRegression
from surveyml.validation.challengers import BASELINE
from surveyml.validation.crossfit import CrossFit, Plan
from surveyml.validation.pipeline import Recipe


@dataclass(frozen=True)
class Comparison:
    sample: Sample
    plan: Plan
    recipes: Sequence[Recipe]
    """Every model that was asked for, the regression first."""
    fits: Mapping[str, CrossFit]
    failures: Mapping[str, str]
    """Why each of the other models could not be fitted."""

    @cached_property
    def regression(self) -> Regression:
        """The regression on the training rows, with any gaps filled by best guesses."""
        return fit_regression(self.plan.schema, self.plan.complete(self.plan.final))

    @cached_property
    def pooled(self) -> PooledRegression | None:
        """The regression over multiple imputations; None where the training rows have no gaps."""
        return PooledRegression.of(self.plan)

    def explained(self, favoured: str | None) -> list[str]:
        """The models that `--importance` asks to explain, the regression first."""
        wanted = {"all": self.fits, "best": (BASELINE, favoured), "none": ()}[self.plan.study.importance]
        return [name for name in self.fits if name in wanted]
