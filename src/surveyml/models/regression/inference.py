"""The uncertainty of a fitted regression: model-based, design-based or robust to unequal variance."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import eigh

from surveyml.arrays import Flags, Floats
from surveyml.inference.wald import Test, wald_statistic
from surveyml.models.regression import Regression
from surveyml.solvers.matrices import cross_products, row_blocks

FULL_LEVERAGE = 1 - 1e-8


@dataclass(frozen=True)
class Uncertainty:
    fit: Regression
    working: Floats
    """The covariance of the working parameters."""
    df: float
    """For t and F; infinite where the tests are z and chi-squared."""
    exhausted: bool = False
    """Whether the model used up the design's degrees of freedom, so that `df` is the design's own."""

    @property
    def covariance(self) -> Floats:
        """Of the estimates, in the variables' own units."""
        return self.fit.transform @ self.working @ self.fit.transform.T

    def test(self, chosen: Flags) -> Test:
        """The Wald test that the chosen estimates are all zero."""
        contrasts = self.fit.contrasts(chosen).T
        statistic = wald_statistic(contrasts @ self.fit.parameters, contrasts @ self.working @ contrasts.T)
        size = len(contrasts)
        if self.exhausted:
            return Test.of(statistic * (self.df - size + 1) / self.df, size, max(self.df - size + 1, 0))
        return Test.of(statistic, size, self.df)


def uncertainty(fit: Regression) -> Uncertainty:
    """Design-based where the rows have a design, as R's `svyglm` gives it; otherwise classical."""
    inverse = np.linalg.inv(fit.information)
    if fit.rows.design_based:
        return _design_based(fit, inverse)
    if fit.method != "linear":
        return Uncertainty(fit, inverse, np.inf)
    df = len(fit.rows) - len(inverse)
    return Uncertainty(fit, inverse * (fit.deviance / df if df else np.nan), df)


def robust_uncertainty(fit: Regression) -> Uncertainty:
    """HC3, for unweighted least squares.

    A row that its own coefficient fits exactly has no residual to go by, and gets the pooled variance.
    """
    inverse, leverage = np.linalg.inv(fit.information), leverages(fit)
    df = len(fit.rows) - len(fit.parameters)
    variances = np.full(len(leverage), fit.deviance / df if df else np.nan)
    np.divide(fit.residuals**2, (1 - leverage) ** 2, out=variances, where=leverage < FULL_LEVERAGE)
    return Uncertainty(fit, inverse @ cross_products(fit.columns.matrix, variances) @ inverse, df)


def leverages(fit: Regression) -> Floats:
    """The diagonal of the hat matrix, for least squares and two classes."""
    matrix, inverse = fit.columns.matrix, np.linalg.inv(fit.information)
    spreads = [np.einsum("nk,nk->n", matrix[b] @ inverse, matrix[b]) for b in row_blocks(*matrix.shape)]
    weights = fit.rows.weights if fit.method == "linear" else fit.rows.weights * fit.fitted * (1 - fit.fitted)
    return np.asarray(weights * np.concatenate(spreads))


def _design_based(fit: Regression, inverse: Floats) -> Uncertainty:
    design = fit.rows.design
    available = design.degrees_of_freedom
    if available < 1:
        return Uncertainty(fit, inverse * np.nan, 0)
    variance = design.covariance_of(fit.scores, len(inverse))
    if fit.separation is not None:
        # Perfectly predicted rows have no residuals, which passes for certainty: floor design effects at 1.
        effects, vectors = eigh(variance, fit.information)
        vectors = fit.information @ vectors
        variance = vectors * np.maximum(effects, 1) @ vectors.T
    df = available + 1 - len(fit.columns.gram)
    return Uncertainty(fit, inverse @ variance @ inverse, df if df > 0 else available, exhausted=df <= 0)
