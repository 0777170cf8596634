"""The logit likelihood for two or more unordered classes. Class 0 is the base."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from surveyml.arrays import Floats
from surveyml.solvers.matrices import row_blocks, row_products
from surveyml.solvers.newton import Point, RowSum
from surveyml.solvers.secant import lbfgs

_WORTH_APPROACHING = 100_000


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

    def approach(self, gram: Floats) -> Floats:
        """A start near the maximum, often at it, by passes that need none of the rows' cross-products."""
        if self.matrix.size * self.equations**2 < _WORTH_APPROACHING:
            return self.start()
        try:
            return lbfgs(self, partial(self.at, gram=gram), 30, patience=2)[0]
        except np.linalg.LinAlgError:
            return self.start()

    def at(self, parameters: Floats, gram: Floats | None = None) -> Point:
        """One pass over the rows gives the deviance and both its derivatives.

        Given the columns' weighted cross-products, the information is that of rows with the mean variance.
        """
        equations, width = self.equations, self.matrix.shape[1]
        deviance, gradient, variance = 0.0, np.zeros((equations, width)), np.zeros((equations, equations))
        information = np.zeros((equations, width) * 2)
        for block in row_blocks(len(self.matrix), width if gram is None else width // 4):
            x, weights, observed = self.matrix[block], self.weights[block], self.observed(block)
            index = self.index(parameters, block)
            probabilities, log_total = _softmax(index)
            expected, observed = weights * probabilities, weights * observed
            deviance += 2 * float(weights @ log_total - np.vdot(observed, index))
            gradient += (observed - expected) @ x
            if gram is None:
                add_information(information, x, weights, probabilities)
            else:
                variance += np.diag(expected.sum(axis=1)) - expected @ probabilities.T
        if gram is not None:
            information = (variance / self.weights.sum())[:, None, :, None] * gram[:, None]
        return Point(parameters, deviance, gradient.ravel(), information.reshape(2 * [len(parameters)]))

    def index(self, parameters: Floats, block: slice = slice(None)) -> Floats:
        """Equations × rows: the log odds against the base class."""
        return parameters.reshape(self.equations, -1) @ self.matrix[block].T

    def observed(self, block: slice = slice(None)) -> Floats:
        """Equations × rows: 1 for each row's own class."""
        return np.asarray(self.outcome[block] == np.arange(1, self.equations + 1)[:, None], dtype=float)

    def probabilities(self, parameters: Floats, block: slice = slice(None)) -> Floats:
        """Equations × rows."""
        return _softmax(self.index(parameters, block))[0]

    def margins(self, direction: Floats) -> Floats:
        index, observed = self.index(direction), self.observed()
        own = (observed * index).sum(axis=0)
        # A row's own equation stands for its comparison with the base class.
        margins: Floats = (own - (1 - observed) * index).T
        return margins

    def scores(self, parameters: Floats) -> Floats:
        residuals = (self.weights * (self.observed() - self.probabilities(parameters))).T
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
        for second, q in enumerate(probabilities[: first + 1]):
            rooted = x * np.sqrt(weights * p * (1 - p if first == second else q))[:, None]
            products = rooted.T @ rooted
            if first == second:
                information[first, :, first] += products
            else:
                information[first, :, second] -= products
                information[second, :, first] -= products


def _softmax(index: Floats) -> tuple[Floats, Floats]:
    """The probabilities of the classes beyond the base, and the log of their normalising total."""
    top = 0.0 if index.max(initial=0.0) < 700 else index.max(axis=0, initial=0.0)
    odds = np.exp(index - top)
    total = odds.sum(axis=0) + np.exp(-top)
    odds /= total
    return odds, top + np.log(total)
