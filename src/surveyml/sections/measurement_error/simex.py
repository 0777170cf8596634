"""SIMEX: refit a regression as known error is added to its predictors, and extrapolate back to none.

With λ times the present error variance added, a slope falls as a + b / (c + λ). The usual quadratic cannot
follow that curve back to λ = −1, and leaves much of the bias. But the curve's denominator is known: it is
G(λ), the cross-products of the noisy columns. So G(λ) and G(λ)·β(λ) are each extrapolated by a quadratic,
which is exact for least squares on terms up to squares and products, and their ratio is the estimate.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import block_diag

from surveyml.arrays import Floats
from surveyml.errors import FitError
from surveyml.models.regression import Regression
from surveyml.runtime import workers
from surveyml.sample.sample import Rows
from surveyml.solvers.matrices import cross_products, row_products
from surveyml.solvers.newton import RowSum, climb
from surveyml.solvers.univariate import mean_and_sd

ADDED = (0.0, 0.5, 1.0, 1.5, 2.0)
"""Added error variance, as a multiple of the present one."""
SIMULATED_ROWS = 10_000
MAX_PAIRS = 15
_TO_NONE = np.array([1.0, -1.0, 1.0]) @ np.linalg.pinv(np.vander(ADDED, 3))
"""The weights of the levels in a least-squares quadratic's value at −1."""
_MIN_TRUE_SHARE = 0.02


@dataclass(frozen=True)
class Simex:
    """In the order and units of the regression's `estimates`."""

    path: Floats
    """The mean estimates at each level of `ADDED`."""
    estimates: Floats
    covariance: Floats
    """Design-based, with the error variances taken as known."""


def quadratic_extrapolation(path: Floats) -> Floats:
    """The estimates by the usual extrapolant, from a `Simex.path`."""
    return np.asarray(_TO_NONE @ path)


def errors_like(rows: Rows, reliabilities: Mapping[int, float], random: np.random.Generator) -> Floats:
    """Rows × the unreliable variables: normal error with just the variance that each has already."""
    errors = random.normal(size=(len(rows), len(reliabilities)))
    errors -= np.average(errors, axis=0, weights=rows.weights)
    for column, (position, reliability) in zip(errors.T, reliabilities.items(), strict=True):
        known = ~np.isnan(x := rows.values[:, position])
        sd = mean_and_sd(x[known], rows.weights[known])[1]
        column *= np.sqrt(1 - reliability) * sd / mean_and_sd(column, rows.weights)[1]
    return errors


def simex(fit: Regression, reliabilities: Mapping[int, float], seed: int) -> Simex:
    """Raises `FitError` where the reliabilities leave the predictors no variance of their own."""
    if fit.separation is not None:
        raise FitError("the classes are separated")
    draws = _draws(fit, reliabilities, seed)
    solutions = workers.threaded(_Draw.solve, draws)
    gram = sum(draw.weight * each.gram for draw, each in zip(draws, solutions, strict=True))
    if np.linalg.eigvals(np.linalg.solve(solutions[0].gram, gram)).real.min() < _MIN_TRUE_SHARE:
        raise FitError(
            "so much error would leave a predictor no variance beyond what the others explain, so a "
            "reliability is too low for these data"
        )
    inverse = np.linalg.inv(gram)
    pairs = list(zip(draws, solutions, strict=True))
    working = inverse @ sum(draw.weight * each.gram @ each.parameters for draw, each in pairs)
    variance = fit.rows.design.covariance_of(
        lambda block: np.asarray(
            sum(draw.weight * draw.influence(each, working, block) for draw, each in pairs)
        ),
        len(working),
    )
    path = [np.mean([each.parameters for draw, each in pairs if draw.added == at], axis=0) for at in ADDED]
    to_own = fit.transform
    return Simex(path @ to_own.T, to_own @ working, to_own @ inverse @ variance @ inverse @ to_own.T)


@dataclass(frozen=True)
class _Solution:
    parameters: Floats
    gram: Floats
    """Parameters × parameters: G for each equation's columns, and a constant for cut points."""
    leverage: Floats
    """What takes a row's scores to its influence on `gram @ parameters`."""


@dataclass(frozen=True)
class _Draw:
    """One noisy copy of the rows, in the working columns of the fit to the real ones."""

    fit: Regression
    positions: list[int]
    errors: Floats
    sign: float
    added: float
    weight: float
    """In the extrapolation."""

    def likelihood(self, block: slice) -> RowSum:
        values = self.fit.rows.values[block].copy()
        values[:, self.positions] += self.sign * np.sqrt(self.added) * self.errors[block]
        return replace(self.fit.likelihood.take(block), matrix=self.fit.with_values(values).likelihood.matrix)

    def solve(self) -> _Solution:
        fit, likelihood = self.fit, self.likelihood(slice(None))
        own = cross_products(likelihood.matrix, fit.rows.weights)
        gram = block_diag(len(fit.rows) * np.eye(fit.cuts), *[own] * fit.equations)
        point = climb(
            likelihood.at, likelihood.at(fit.parameters), np.inf if fit.family.least_squares else 1e-3
        )
        return _Solution(point.parameters, gram, np.linalg.solve(point.information, gram))

    def influence(self, solution: _Solution, target: Floats, block: slice) -> Floats:
        """Rows × parameters: each row's share of gram @ (parameters − target)."""
        fit, likelihood, gaps = self.fit, self.likelihood(block), solution.parameters - target
        matrix, scores = likelihood.matrix, likelihood.scores(solution.parameters)
        moved = fit.rows.weights[block, None] * (matrix @ gaps[fit.cuts :].reshape(fit.equations, -1).T)
        influence: Floats = scores @ solution.leverage
        influence[:, : fit.cuts] += gaps[: fit.cuts]
        influence[:, fit.cuts :] += row_products(moved, matrix)
        return influence


def _draws(fit: Regression, reliabilities: Mapping[int, float], seed: int) -> list[_Draw]:
    """Each error is used with both signs and at every level, which cancels most of the simulation's noise."""
    random, pairs = np.random.default_rng(seed + 4), min(max(SIMULATED_ROWS // len(fit.rows), 1), MAX_PAIRS)
    errors = [errors_like(fit.rows, reliabilities, random) for _ in range(pairs)]
    draws = [_Draw(fit, list(reliabilities), errors[0], 1, 0, _TO_NONE[0])]
    return draws + [
        _Draw(fit, list(reliabilities), each, sign, added, weight / (2 * pairs))
        for added, weight in zip(ADDED[1:], _TO_NONE[1:], strict=True)
        for each in errors
        for sign in (1, -1)
    ]
