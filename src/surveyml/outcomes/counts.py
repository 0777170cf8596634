"""Counts, fitted by Poisson or negative binomial regression with a log link. Learners see a number."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
from scipy.special import digamma, gammaln, xlogy

from surveyml.arrays import Flags, Floats
from surveyml.errors import FitError
from surveyml.outcomes.family import Classes, Family, Maximum
from surveyml.solvers.matrices import cross_products, quadratic_forms
from surveyml.solvers.newton import Evaluation, RowSum, Separated, maximise

_MAX_LOG = 200
"""Of a mean, so that its square is finite however far out a new row lies."""
_THETAS = (1e-6, 1e6)
"""Beyond the upper end the counts are Poisson for all purposes."""
_MAX_ROUNDS = 100


@dataclass(frozen=True)
class CountLikelihood(RowSum):
    """A count with mean μ has the variance μ + μ²/θ, and is Poisson where θ is infinite."""

    intercept: bool = True
    theta: float = np.inf

    def start(self) -> Floats:
        start = super().start()
        if self.intercept and self.outcome.any():
            start[0] = np.log(np.average(self.outcome, weights=self.weights))
        return start

    def at(self, parameters: Floats, *, expected: bool = False) -> Evaluation:
        """Newton's steps need the observed information; R's standard errors use the `expected` one."""
        mean = _exp(self.index(parameters))
        excess = 1 + mean / self.theta
        curvatures = mean / excess * (1 if expected else (1 + self.outcome / self.theta) / excess)
        information = cross_products(self.matrix, self.weights * curvatures)
        return Evaluation(parameters, self.deviance(mean), self._pulls(mean) @ self.matrix, information)

    def scores(self, parameters: Floats) -> Floats:
        return self.matrix * self._pulls(_exp(self.index(parameters)))[:, None]

    def gradients(self, parameters: Floats, factors: Floats | float = 1.0) -> Floats:
        return (factors * self._pulls(_exp(parameters @ self.matrix.T))) @ self.matrix

    def margins(self, direction: Floats) -> Floats:
        """Only a count of zero gains without end, as its mean falls."""
        index = self.index(direction)
        return np.asarray(-np.where(self.outcome > 0, np.abs(index), index)[:, None])

    def kernel(self, outcome: Floats, mean: Floats) -> Floats:
        """The part of each row's log density that depends on its mean."""
        theta = self.theta
        fall = mean if np.isinf(theta) else (outcome + theta) * np.log1p(mean / theta)
        return np.asarray(xlogy(outcome, mean) - fall)

    def deviance(self, mean: Floats) -> float:
        """Arranged so that huge counts lose no digits, however small θ is."""
        counts, theta = self.outcome, self.theta
        if np.isinf(theta):
            return 2 * float(self.weights @ (xlogy(counts, counts / mean) - counts + mean))
        own = counts * (np.log1p(theta / mean) - np.log1p(theta / np.where(counts > 0, counts, 1)))
        return 2 * float(self.weights @ (own - theta * (np.log1p(counts / theta) - np.log1p(mean / theta))))

    def log_likelihood(self, mean: Floats) -> float:
        counts, theta = self.outcome, self.theta
        rest = 0 if np.isinf(theta) else gammaln(counts + theta) - gammaln(theta) - counts * np.log(theta)
        return float(self.weights @ (self.kernel(counts, mean) + rest - gammaln(counts + 1)))

    def best_theta(self, mean: Floats) -> float:
        """The maximum-likelihood θ at these means."""
        values, places = np.unique(self.outcome, return_inverse=True)
        totals = np.bincount(places, self.weights)

        def score(log_theta: float) -> float:
            theta = np.exp(log_theta)
            by_row = (mean - self.outcome) / (mean + theta) - np.log1p(mean / theta)
            return float(totals @ (digamma(values + theta) - digamma(theta)) + self.weights @ by_row)

        # The score at 1/θ = 0, which says whether the counts vary more than Poisson counts at all.
        excess = self.weights @ ((self.outcome - mean) ** 2 - self.outcome)
        low, high = np.log(_THETAS)
        if excess <= 0 or score(high) >= 0 or score(low) <= 0:
            return np.inf
        from scipy.optimize import brentq  # slow to import, and needed by no other outcome

        return float(np.exp(brentq(score, low, high, xtol=1e-12)))

    def _pulls(self, mean: Floats) -> Floats:
        return np.asarray(self.weights * (self.outcome - mean) / (1 + mean / self.theta))


class Poisson(Family):
    """Real counts seldom have a Poisson variance, so its standard errors never assume one."""

    name = "poisson"
    title = "Poisson regression"
    link = "log"
    scale = "log counts"
    effect = "rate ratio"
    separated = "the count is always zero"
    bounds = (0.0, np.inf)
    checks = ("dispersion",)
    needs = "whole numbers from 0"
    if_overdispersed = "A negative binomial regression may be more precise: --counts negative_binomial."
    variances: ClassVar[Mapping[str, str]] = {"": "taylor"}

    def accepts(self, values: Floats) -> Flags:
        return np.asarray((values >= 0) & (values % 1 == 0))

    def likelihood(
        self, matrix: Floats, outcome: Floats, weights: Floats, classes: Classes, intercept: bool
    ) -> RowSum:
        return CountLikelihood(matrix, outcome, weights, intercept)

    def maximise(self, likelihood: RowSum, gram: Floats) -> Maximum:
        return _maximum(_of_counts(likelihood))

    def mean(self, index: Floats) -> Floats:
        return _exp(index)

    def derivative(self, mean: Floats) -> Floats:
        return mean

    def curvature(self, likelihood: RowSum, mean: Floats) -> Floats:
        return mean / (1 + mean / _of_counts(likelihood).theta)

    def log_density(
        self, likelihood: RowSum, deviance: float, outcome: Floats, predictions: Floats
    ) -> Floats:
        """Tempered by the dispersion, as a quasi-likelihood is."""
        return _of_counts(likelihood).kernel(outcome, predictions[:, 0]) / max(
            deviance / len(likelihood.outcome), 1
        )

    def null_deviance(self, likelihood: RowSum) -> float:
        mean = np.average(likelihood.outcome, weights=likelihood.weights)
        return _of_counts(likelihood).deviance(np.full(len(likelihood.outcome), mean))

    def fit_statistics(self, likelihood: RowSum, parameters: Floats, deviance: float) -> dict[str, float]:
        mean, rows = _exp(likelihood.index(parameters)), len(likelihood.outcome)
        squares = (likelihood.outcome / mean - 1) ** 2 * self.curvature(likelihood, mean)
        spare = rows - len(parameters)
        return {
            "deviance_r2": 1 - deviance / (self.null_deviance(likelihood) or np.nan),
            "dispersion": float(np.average(squares, weights=likelihood.weights)) * rows / (spare or np.nan),
            "log_likelihood": _of_counts(likelihood).log_likelihood(mean),
        }


class NegativeBinomial(Poisson):
    """As in R's `glm.nb`, the standard errors take the estimated θ as known."""

    name = "negative_binomial"
    title = "negative binomial regression"
    if_overdispersed = ""
    statistic_titles: ClassVar[Mapping[str, str]] = {"theta": "θ (variance = μ + μ²/θ)"}
    variances: ClassVar[Mapping[str, str]] = {"": "classical", "robust_": "taylor"}

    def maximise(self, likelihood: RowSum, gram: Floats) -> Maximum:
        """θ and the coefficients in turn, which is quick because they are nearly independent."""
        counts = _of_counts(likelihood)
        found = _maximum(counts)
        for _ in range(_MAX_ROUNDS):
            theta = counts.best_theta(_exp(counts.index(found.parameters)))
            if abs(1 / theta - 1 / counts.theta) < 1e-10 * (1 + 1 / theta):
                return found
            counts = replace(counts, theta=theta)
            found = _maximum(counts, found.parameters)
        raise FitError("its likelihood did not converge")

    def fit_statistics(self, likelihood: RowSum, parameters: Floats, deviance: float) -> dict[str, float]:
        theta = _of_counts(likelihood).theta
        own = {"theta": theta if np.isfinite(theta) else np.nan, "parameters": len(parameters) + 1}
        return super().fit_statistics(likelihood, parameters, deviance) | own


def _maximum(likelihood: CountLikelihood, start: Floats | None = None) -> Maximum:
    found = maximise(likelihood, start)
    separation = found.direction if isinstance(found, Separated) else None
    parameters = _firth(likelihood) if isinstance(found, Separated) else found.parameters
    return Maximum(likelihood, parameters, likelihood.at(parameters, expected=True), separation)


def _firth(likelihood: CountLikelihood) -> Floats:
    """Firth's (1993) estimates: those of the counts with half of each row's leverage added."""
    matrix, weights = likelihood.matrix, likelihood.weights
    added, parameters = np.full(len(matrix), matrix.shape[1] / weights.sum() / 2), None
    for _ in range(_MAX_ROUNDS):
        point = maximise(replace(likelihood, outcome=likelihood.outcome + added), parameters)
        if isinstance(point, Separated):
            break
        if parameters is not None and np.abs(point.parameters - parameters).max() < 1e-10:
            return point.parameters
        parameters, mean = point.parameters, _exp(likelihood.index(point.parameters))
        spreads = quadratic_forms(matrix, np.linalg.inv(likelihood.at(parameters, expected=True).information))
        added = spreads * mean / (1 + mean / likelihood.theta) / 2
    raise FitError("Firth's penalised likelihood did not converge")


def _exp(index: Floats) -> Floats:
    return np.asarray(np.exp(np.clip(index, -_MAX_LOG, _MAX_LOG)))


def _of_counts(likelihood: RowSum) -> CountLikelihood:
    assert isinstance(likelihood, CountLikelihood)
    return likelihood
