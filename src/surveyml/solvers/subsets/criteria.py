"""What models are ranked by. The formulas serve the kernels with numbers and Python with arrays."""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from surveyml.arrays import Floats
from surveyml.solvers.subsets.bare import routine
from surveyml.solvers.subsets.design_bic import MaximalModel
from surveyml.solvers.subsets.found import Models
from surveyml.solvers.subsets.records import SubsetProblem

PLAIN, SMALL_SAMPLE, MEAN_SQUARE = range(3)
"""The shapes of a penalty: a straight line, AICc's, and the one that ranks as adjusted R² does."""


@routine
def penalty(slope: float, shape: int, rows: float, effective: Any) -> Any:
    """The penalty for `effective` parameters. It rises by at least `slope` for each one more."""
    if shape == SMALL_SAMPLE:
        return slope * effective + 2 * effective * (effective + 1) / np.maximum(rows - effective - 1, 0.0)
    if shape == MEAN_SQUARE:
        return -rows * np.log(np.maximum(1 - effective / rows, 0.0))
    return slope * effective


@routine
def misfit(rows: float, known_variance: bool, deviance: Any) -> Any:
    """−2 log-likelihood. The deviance of a linear model is its residual sum of squares."""
    return deviance if known_variance else rows * (np.log(deviance * (2 * math.pi / rows)) + 1)


@dataclass(frozen=True)
class Criterion:
    """Smaller values are better."""

    name: str
    slope: float = 2.0
    shape: int = PLAIN
    maximal: MaximalModel | None = None
    """For the design-based BIC, which needs only each model's terms."""

    @classmethod
    def named(cls, name: str, rows: float) -> Self:
        slope = {"bic": math.log(rows), "deviance": 0.0, "adjusted_r2": 1.0}.get(name, 2.0)
        return cls(name, slope, {"aicc": SMALL_SAMPLE, "adjusted_r2": MEAN_SQUARE}.get(name, PLAIN))

    @property
    def information(self) -> "Criterion":
        """The criterion that gives Akaike weights: this one, or else AIC."""
        return self if self.name in ("aic", "aicc", "bic") else Criterion("aic")

    def values(self, problem: SubsetProblem, models: Models) -> Floats:
        if self.maximal is not None:
            return self.maximal.bic(problem, models.masks)
        figures = models.figures
        with np.errstate(divide="ignore"):
            values: Floats = misfit(problem.rows, problem.known_variance, figures["deviance"])
            values = values + penalty(self.slope, self.shape, problem.rows, figures["effective"])
        if self.name == "accuracy":
            values += np.round(1e9 * (1 - figures["accuracy"])) * 1e3  # AIC only breaks ties.
        return np.asarray(values)
