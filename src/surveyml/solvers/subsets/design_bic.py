"""Lumley and Scott's (2015) BIC for survey designs, which scores every model from the maximal one."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.linalg import eigh

from surveyml.arrays import Flags, Floats, Ints
from surveyml.solvers.compiled import kernel
from surveyml.solvers.subsets.dense import solve
from surveyml.solvers.subsets.records import SubsetProblem


@dataclass(frozen=True)
class MaximalModel:
    """The model with every candidate. The arrays cover the candidates' columns, without the kept ones."""

    estimates: Floats
    covariance: Floats
    """Design-based, and of full rank."""
    naive: Floats
    """The model-based covariance."""
    misfit: float
    """−2 log-likelihood."""

    def bic(self, problem: SubsetProblem, masks: Flags) -> Floats:
        """For each model: the maximal model's misfit, the Wald statistic of the coefficients that it drops,
        the log determinant of their design effects, and log n for each coefficient that it holds."""
        owners = problem.owners[problem.owners >= 0]
        full = self.misfit + len(problem.owners) * math.log(problem.rows)
        both = np.array([self.naive * problem.rows, self.covariance])
        return full + _changes(self.estimates, both, owners, masks)

    def bounding_problem(self, problem: SubsetProblem) -> SubsetProblem:
        """A least-squares problem in which no model's BIC is higher than its design-based one.

        Its sums of squares are the Wald statistics. Holding a column takes its design effect, given the other
        dropped ones, out of the determinant, and each column is priced at the least that this can leave.
        """
        own, side = np.flatnonzero(problem.owners >= 0), len(problem.owners)
        precision, per_column = np.linalg.inv(self.covariance), math.log(problem.rows)
        effects = eigh(self.covariance, self.naive, eigvals_only=True)
        largest = np.minimum(effects[-1], np.diag(self.covariance) * np.diag(np.linalg.inv(self.naive)))
        prices = per_column - np.log(largest)
        constant = self.misfit + np.log(effects).sum() + np.minimum(prices, 0).sum()
        gram, effective = np.eye(side + 1), np.ones(side)
        gram[np.ix_(own, own)], effective[own] = precision, np.maximum(prices, 0) / per_column
        gram[-1, own] = gram[own, -1] = precision @ self.estimates
        # Sums of squares must stay positive, so the constant, which need not be, goes to the intercept.
        gram[-1, -1] = gram[-1, own] @ self.estimates + problem.rows
        effective[0] += (constant - problem.rows) / per_column
        return problem._replace(logistic=False, known_variance=True, gram=gram, effective=effective)


@kernel
def _changes(estimates: Floats, covariances: Floats, owners: Ints, masks: Flags) -> Floats:
    """b'V⁻¹b + log det V − log det V₀ over the columns that each model drops. `covariances` are V₀ and V."""
    side, changes = len(owners), np.zeros(len(masks))
    dropped, vectors, block = np.zeros(side, np.int64), np.zeros((2, side)), np.zeros((side, side))
    for model in range(len(masks)):
        count = 0
        for column in range(side):
            dropped[count], vectors[0, count] = column, estimates[column]
            count += not masks[model, owners[column]]
        for which in range(2):
            for a in range(count):
                for b in range(a + 1):
                    block[a, b] = covariances[which, dropped[a], dropped[b]]
            wald = solve(block, count, vectors[0], vectors[1])
            for a in range(count):
                changes[model] += (1 - 2 * which) * math.log(block[a, a])
        changes[model] += wald
    return changes
