"""The logit likelihood for two or more unordered classes. Class 0 is the base."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Self

import numpy as np

from surveyml.arrays import Floats
from surveyml.errors import FitError
from surveyml.solvers.matrices import blocks_of, cross_products, less_commonest, row_products
from surveyml.solvers.newton import Evaluation, RowSum, bounded, climb, newton_step
from surveyml.solvers.secant import lbfgs

_WORTH_APPROACHING = 100_000
_WORTH_COMPILING = 5e7
_NEAR, _LAST_STEP = 1e-8, 3e-8
"""A gain in deviance for each row, and the step after it, which leave an error of about 1e-11."""


@dataclass(frozen=True)
class Logit(RowSum):
    """The parameters run equation by equation: all the columns for class 1, then for class 2, and so on."""

    equations: int = 1
    intercept: bool = True

    def start(self) -> Floats:
        start = np.zeros((self.equations, self.matrix.shape[1]))
        totals = np.bincount(self.outcome, self.weights, self.equations + 1)
        if self.intercept and totals.all():
            start[:, 0] = np.log(totals[1:] / totals[0])
        return start.ravel()

    def approach(self, gram: Floats) -> tuple[Floats, bool]:
        """A start near the maximum, and whether it is there, in fewer or cheaper passes than `maximise`."""
        start = self._discriminant(gram)
        try:
            if self.matrix.size * self.equations**2 >= _WORTH_APPROACHING:
                return lbfgs(self, partial(self.at, gram=gram), 30, patience=2, start=start)
            # So near the maximum the information hardly changes, and the last step needs only a gradient.
            point = climb(self.at, self.at(start), _NEAR * self.weights.sum(), max_steps=5)
            expected = self.weights * softmax_beyond_base(self.index(point.parameters))[0]
            step = newton_step(
                replace(point, gradient=((self._weighted_classes - expected) @ self.matrix).ravel())
            )
        except (np.linalg.LinAlgError, FitError):
            return self.start(), False
        length = np.abs(step).max(initial=0)
        return point.parameters + step if length < 0.1 else start, bool(length < _LAST_STEP)

    def _discriminant(self, gram: Floats) -> Floats:
        """For two classes and centred columns, Fisher's linear discriminant, often near the maximum."""
        start, total = self.start(), self.weights.sum()
        share = float(self._weighted_classes[0].sum() / total)
        if self.equations > 1 or not (self.intercept and 0 < share < 1):
            return start
        sums = (self._weighted_classes[0] - share * self.weights) @ self.matrix
        slopes, variance = np.linalg.solve(gram, sums), share * (1 - share)
        slopes /= max(variance - slopes @ sums / total, variance / 4)
        slopes[0] = slopes @ sums / total * (share - 0.5) / variance
        return np.asarray(start + bounded(self, start, slopes))

    def on_sparse_columns(self) -> tuple[Self, Floats] | None:
        """The same model on shifted columns that are mostly zero, where that is faster.

        Also gives the matrix that takes its parameters to this one's.
        """
        rows, width = self.matrix.shape
        is_large = rows * (width * self.equations) ** 2 >= _WORTH_COMPILING
        if not (self.intercept and is_large and (found := less_commonest(self.matrix))):
            return None
        shift = np.eye(width)
        shift[0] -= found[1]
        return replace(self, matrix=found[0]), np.kron(np.eye(self.equations), shift)

    def at(self, parameters: Floats, gram: Floats | None = None) -> Evaluation:
        """One pass over the rows gives the deviance and both its derivatives.

        Given the columns' weighted cross-products, the information is that of rows with the mean variance.
        """
        equations, width = self.equations, self.matrix.shape[1]
        slopes, deviance = parameters.reshape(equations, width), 0.0
        gradient, variance = np.zeros((equations, width)), np.zeros((equations, equations))
        information = np.zeros((equations, width) * 2)
        for block, x in blocks_of(self.matrix, 1 if gram is None else 4):
            weights, observed, index = self.weights[block], self._weighted_classes[:, block], slopes @ x.T
            probabilities, log_total = softmax_beyond_base(index)
            expected = weights * probabilities
            deviance += 2 * float(weights @ log_total - np.vdot(observed, index))
            gradient += (observed - expected) @ x
            if gram is None:
                add_information(information, x, weights, probabilities)
            else:
                variance -= expected @ probabilities.T
                variance.flat[:: equations + 1] += expected.sum(axis=1)
        if gram is not None:
            information = (variance / self.weights.sum())[:, None, :, None] * gram[:, None]
        return Evaluation(parameters, deviance, gradient.ravel(), information.reshape(2 * [len(parameters)]))

    def index(self, parameters: Floats) -> Floats:
        """Equations × rows: the log odds against the base class."""
        return np.asarray(parameters.reshape(self.equations, -1) @ self.matrix.T)

    def observed(self) -> Floats:
        """Equations × rows: 1 for each row's own class."""
        return np.asarray(self.outcome == np.arange(1, self.equations + 1)[:, None], dtype=float)

    @cached_property
    def _weighted_classes(self) -> Floats:
        return self.weights * self.observed()

    def margins(self, direction: Floats) -> Floats:
        index, observed = self.index(direction), self.observed()
        own = (observed * index).sum(axis=0)
        # A row's own equation stands for its comparison with the base class.
        margins: Floats = (own - (1 - observed) * index).T
        return margins

    def scores(self, parameters: Floats) -> Floats:
        residuals = (self.weights * (self.observed() - softmax_beyond_base(self.index(parameters))[0])).T
        return row_products(residuals, self.matrix)

    def gradients(self, parameters: Floats, factors: Floats | float = 1.0) -> Floats:
        stacked = parameters.reshape(-1, self.matrix.shape[1])
        odds = (stacked @ self.matrix.T).reshape(len(parameters), self.equations, -1)
        np.exp(odds, out=odds)
        odds /= 1 + (odds if self.equations == 1 else odds.sum(axis=1, keepdims=True))
        residuals = np.subtract(self.observed(), odds, out=odds)
        residuals *= np.atleast_2d(factors)[:, None]
        return (residuals.reshape(len(stacked), -1) @ (self.weights[:, None] * self.matrix)).reshape(
            parameters.shape
        )


def add_information(information: Floats, x: Floats, weights: Floats, probabilities: Floats) -> None:
    """Add some rows' Fisher information to an array of equations × columns × equations × columns."""
    for first, p in enumerate(probabilities):
        information[first, :, first] += cross_products(x, weights * p * (1 - p))
        for second, q in enumerate(probabilities[:first]):
            products = cross_products(x, weights * p * q)
            information[first, :, second] -= products
            information[second, :, first] -= products


def softmax_beyond_base(index: Floats) -> tuple[Floats, Floats]:
    """The probabilities of the classes beyond the base, and the log of their normalising total."""
    top = None if index.max(initial=0.0) < 700 else index.max(axis=0, initial=0.0)
    odds = np.exp(index if top is None else index - top)
    total = (odds[0] if len(odds) == 1 else odds.sum(axis=0)) + (1.0 if top is None else np.exp(-top))
    odds /= total
    return odds, np.log(total, out=total) if top is None else top + np.log(total)
