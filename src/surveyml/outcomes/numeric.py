"""A number, fitted by least squares."""

from collections.abc import Mapping
from typing import ClassVar

import numpy as np

from surveyml.arrays import Floats
from surveyml.outcomes.family import Classes, Family, Maximum
from surveyml.solvers.least_squares import Squares
from surveyml.solvers.newton import RowSum


class Numeric(Family):
    name = "numeric"
    title = "linear regression"
    link = "identity"
    r2, r2_title = "r2", "R²"
    robust = "HC3"
    least_squares = True
    checks = ("constant_variance", "normal_residuals")
    variances: ClassVar[Mapping[str, str]] = {"": "classical", "robust_": "hc3"}

    def likelihood(
        self, matrix: Floats, outcome: Floats, weights: Floats, classes: Classes, intercept: bool
    ) -> RowSum:
        return Squares(matrix, outcome, weights)

    def maximise(self, likelihood: RowSum, gram: Floats) -> Maximum:
        assert isinstance(likelihood, Squares)
        point = likelihood.minimum(gram)
        return Maximum(likelihood, point.parameters, point)

    def log_density(
        self, likelihood: RowSum, deviance: float, outcome: Floats, predictions: Floats
    ) -> Floats:
        variance = max(deviance / len(likelihood.outcome), 1e-12 * float(likelihood.outcome.var()))
        return np.asarray(-((outcome - predictions[:, 0]) ** 2) / (2 * variance))

    def null_deviance(self, likelihood: RowSum) -> float:
        outcome, weights = likelihood.outcome, likelihood.weights
        return float(weights @ (outcome - np.average(outcome, weights=weights)) ** 2)

    def fit_statistics(self, likelihood: RowSum, parameters: Floats, deviance: float) -> dict[str, float]:
        rows, size = len(likelihood.outcome), len(parameters)
        unexplained = deviance / (self.null_deviance(likelihood) or np.nan)
        inflation = rows / (rows - size) if rows > size else np.nan
        return {
            "r2": 1 - unexplained,
            "adjusted_r2": 1 - unexplained * inflation * (rows - 1) / rows,
            "residual_sd": np.sqrt(deviance / likelihood.weights.sum() * inflation),
            "log_likelihood": -rows / 2 * (np.log(2 * np.pi * (deviance or np.nan) / rows) + 1),
        }
