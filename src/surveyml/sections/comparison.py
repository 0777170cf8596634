"""What `compare` has fitted, as its sections see it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from surveyml.sample.sample import Rows, Sample
from surveyml.sections.records import Record, favoured_model
from surveyml.validation.challengers import BASELINE
from surveyml.validation.crossfit import CrossFit, Plan
from surveyml.validation.pipeline import Recipe
from surveyml.validation.pooled_regression import PooledRegression, regress
from surveyml.validation.stack import STACK, Stacking, stack_of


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
    def stacking(self) -> Stacking:
        return Stacking.of(self.plan, self.fits)

    @cached_property
    def stack(self) -> CrossFit | None:
        """The best blend of all the fits; None where the regression is alone."""
        return stack_of(self.stacking, self.fits) if len(self.fits) > 1 else None

    @property
    def models(self) -> dict[str, CrossFit]:
        """The fits, and last the stack."""
        return {**self.fits, **({STACK: self.stack} if self.stack else {})}

    @cached_property
    def regression(self) -> PooledRegression:
        """The regression on the training rows, pooled over any imputations and plausible values."""
        return regress(self.plan)

    @cached_property
    def training(self) -> Rows:
        """The training rows, with any gaps filled by best guesses."""
        return self.plan.complete(self.plan.final)

    def explained(self, summary: Record) -> list[str]:
        """The models that `--importance` asks to explain, given the verdict. The regression is first."""
        best = (BASELINE, summary["best"], favoured_model(summary))
        wanted = {"all": self.models, "best": best, "none": ()}[self.plan.study.importance]
        return [name for name in self.models if name in wanted]
