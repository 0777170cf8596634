"""Weighted least squares."""

from dataclasses import dataclass

import numpy as np

from surveyml.arrays import Floats
from surveyml.solvers.matrices import cross_products
from surveyml.solvers.newton import Evaluation, RowSum


@dataclass(frozen=True)
class Squares(RowSum):
    """The sum of squares, with the same derivatives on offer as the logit likelihoods have."""

    def at(self, parameters: Floats) -> Evaluation:
        residuals = self.outcome - self.matrix @ parameters
        weighted, information = self.weights * residuals, cross_products(self.matrix, self.weights)
        return Evaluation(parameters, float(weighted @ residuals), weighted @ self.matrix, information)

    def minimum(self, gram: Floats) -> Evaluation:
        """The normal equations, solved again on their residuals to remove the first solution's rounding."""
        inverse, parameters, residuals = np.linalg.inv(gram), np.zeros(len(gram)), self.outcome
        for _ in range(2):
            step = inverse @ ((self.weights * residuals) @ self.matrix)
            parameters, residuals = parameters + step, residuals - self.matrix @ step
        return Evaluation(parameters, float(self.weights @ residuals**2), np.zeros(len(gram)), gram)

    def gradients(self, parameters: Floats, factors: Floats | float = 1.0) -> Floats:
        return np.asarray(
            (factors * self.weights * (self.outcome - parameters @ self.matrix.T)) @ self.matrix
        )

    def scores(self, parameters: Floats) -> Floats:
        return np.asarray(self.matrix * (self.weights * (self.outcome - self.matrix @ parameters))[:, None])
