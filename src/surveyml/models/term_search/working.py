"""The regression as the search holds it: it grows by columns, and is refitted from where it stood.

It is only ever tested, never reported, so it stops short of convergence. A trace of ridge carries it through
collinear columns and separated cells.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from surveyml.arrays import Floats, Ints
from surveyml.models.regression import Regression
from surveyml.outcomes.family import Family
from surveyml.solvers.matrices import row_blocks
from surveyml.solvers.newton import Evaluation, RowSum, climb

RIDGE = 1e-9
_CLOSE_ENOUGH = 1.0
"""A step that promises to lower the deviance by less than this is the last."""
_MAX_STEPS = 12


@dataclass(frozen=True)
class Working:
    family: Family
    likelihood: RowSum
    parameters: Floats
    """Equations × parameters, with the newest columns last."""
    deviance: float

    @classmethod
    def of(cls, fit: Regression) -> Self:
        return cls(fit.family, fit.likelihood, fit.parameters.reshape(fit.equations, -1), fit.deviance)

    def dispersion(self, spare_rows: int) -> float:
        """Pearson's ratio of a number's variance to the one that the likelihood assumes; 1 for classes."""
        if not self.family.is_number:
            return 1.0
        likelihood = self.likelihood
        mean = self.family.mean(likelihood.index(self.parameters.ravel()))
        slope = np.maximum(self.family.derivative(mean), 1e-100)
        squares = ((likelihood.outcome - mean) / slope) ** 2 * self.family.curvature(likelihood, mean)
        return float(np.average(squares, weights=likelihood.weights)) * len(mean) / max(spare_rows, 1)

    def widened(self, columns: list[Floats]) -> Self:
        """With more columns, whose coefficients are zero."""
        likelihood = self.likelihood.widened(*columns)
        parameters = np.pad(self.parameters, [(0, 0), (0, sum(block.shape[1] for block in columns))])
        return replace(self, likelihood=likelihood, parameters=parameters)

    def places(self) -> Ints:
        """Where each parameter stands in gradients and information matrices."""
        return np.arange(self.parameters.size).reshape(self.parameters.shape)

    def point(self, weights: Floats | None = None) -> Evaluation:
        likelihood = self.likelihood if weights is None else replace(self.likelihood, weights=weights)
        return likelihood.at(self.parameters.ravel())

    def scores(self, block: slice) -> Floats:
        return self.likelihood.take(block).scores(self.parameters.ravel())

    def residuals(self) -> Floats:
        """Rows × equations: the weighted scores of a constant, made uncorrelated and of unit size."""
        blocks = row_blocks(*self.likelihood.matrix.shape)
        parts = (replace(self, likelihood=self.likelihood.take(block)) for block in blocks)
        wide = (part.widened([np.ones((len(part.likelihood.weights), 1))]) for part in parts)
        residuals = np.vstack([part.scores(slice(None))[:, part.places()[:, -1]] for part in wide])
        variances, vectors = np.linalg.eigh(residuals.T @ residuals / len(residuals))
        return np.asarray(residuals @ vectors / np.sqrt(np.maximum(variances, 1e-12 * variances[-1])))

    def refitted(self, point: Evaluation) -> Self:
        """Newton's steps from the likelihood at the present parameters."""
        close_enough = np.inf if self.family.least_squares else _CLOSE_ENOUGH
        point = climb(self.likelihood.at, point, close_enough, RIDGE, _MAX_STEPS)
        return replace(
            self, parameters=point.parameters.reshape(self.parameters.shape), deviance=point.deviance
        )
