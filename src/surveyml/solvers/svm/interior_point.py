"""Linear SVMs and quantile regression by a primal-dual interior point method (Mehrotra's).

Each row has one box-bounded dual variable, or two with an ε-tube. Eliminating them leaves one weighted
least-squares system in the coefficients, so a fit takes about fifteen such steps whatever the cost.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack

from surveyml.arrays import Floats
from surveyml.runtime import workers
from surveyml.solvers.matrices import cross_products
from surveyml.solvers.svm.problem import Problem, Solution, Start

_MAX_STEPS = 100


@dataclass(frozen=True)
class Plane:
    """The rows as a linear SVM sees them: a `Space` with a free intercept and a ridge on the slopes."""

    points: Floats

    def solve(self, problem: Problem, start: Start | None, tolerance: float) -> Solution:
        rows, columns = self.points.shape
        if (constant := problem.constant) is not None:
            return Solution.flat(constant, columns, rows)
        centre = self.points.mean(axis=0)
        design = np.ones((rows, columns + 1))
        np.subtract(self.points, centre, out=design[:, 1:])
        ridge = np.append(0.0, np.ones(columns))
        estimate, converged = minimise(design, problem, ridge, tolerance**3)
        slopes, decisions, majority = estimate[1:], design @ estimate, float(np.sign(problem.centre))
        # With a rare class the optimum is often flat. Calibration must not magnify the error around it.
        if problem.loss(majority) <= problem.loss(decisions) + slopes @ slopes / 2:
            return Solution.flat(majority, columns, rows)
        return Solution(slopes, float(estimate[0] - centre @ slopes), decisions, converged)

    def expansion(self, coefficients: Floats) -> tuple[Floats, Floats]:
        return np.eye(len(coefficients)), coefficients


def minimise(design: Floats, problem: Problem, ridge: Floats, tolerance: float) -> tuple[Floats, bool]:
    """The b that minimises the problem's loss + ½ Σ ridge·b², and whether it met `tolerance`."""
    used = problem.upper > problem.lower
    lower, upper, targets = problem.lower[used], problem.upper[used], problem.targets[used]
    if problem.epsilon:
        widths = np.stack([upper, -lower])
        pieces = np.stack([targets - problem.epsilon, targets + problem.epsilon])
    else:
        widths, pieces = (upper - lower)[None], targets[None]
    state = _State(design if used.all() else design[used], pieces, lower, widths, ridge, problem.unit)
    for _ in range(_MAX_STEPS):
        workers.check()
        if state.solved(tolerance):
            return state.estimate, True
        if not state.advance():
            break
    return state.estimate, state.solved(max(tolerance, 1e-5))


class _State:
    """An iterate. Arrays are pieces × rows: a dual stands `above` its lower bound and `below` its upper one,
    and its piece's residual is split into a `surplus` less a `deficit`."""

    def __init__(
        self, design: Floats, targets: Floats, floor: Floats, widths: Floats, ridge: Floats, unit: float
    ) -> None:
        self.design, self.targets, self.floor, self.ridge = design, targets, floor, ridge
        self.size = unit * widths.sum()
        start = np.clip(-floor / widths.sum(axis=0), 0.1, 0.9)
        self.above, self.below = start * widths, (1 - start) * widths
        self.estimate = np.zeros(design.shape[1])
        self.surplus, self.deficit = np.maximum(targets, 0) + unit, np.maximum(-targets, 0) + unit
        self.infeasible = 1.0

    @property
    def gap(self) -> float:
        return float(np.vdot(self.above, self.deficit) + np.vdot(self.below, self.surplus))

    def solved(self, tolerance: float) -> bool:
        loss = np.vdot(self.above, self.surplus) + np.vdot(self.below, self.deficit)
        objective = self.ridge @ self.estimate**2 / 2 + loss
        return bool(self.gap <= tolerance * (objective + 1e-6 * self.size) and self.infeasible <= tolerance)

    def advance(self) -> bool:
        """One predictor and one corrector step; False if rounding leaves no step to take."""
        above, below, surplus, deficit = self.above, self.below, self.surplus, self.deficit
        pull_down, pull_up = deficit / above, surplus / below
        ease = 1 / (pull_down + pull_up)
        factor, failed = lapack.dpotrf(self._normal_matrix(ease.sum(axis=0)))
        if failed:
            return False
        residuals = self.targets - self.design @ self.estimate
        duals = self.floor + above.sum(axis=0)

        def direction(push: Floats) -> tuple[Floats, Floats]:
            right = (duals + (ease * push).sum(axis=0)) @ self.design - self.ridge * self.estimate
            step = lapack.dpotrs(factor, right)[0]
            return step, ease * (push - self.design @ step)

        _, change = direction(residuals)
        d_deficit, d_surplus = -deficit - pull_down * change, pull_up * change - surplus
        length = min(self._reach(change, d_deficit, d_surplus), 1.0)
        cross, gap = np.vdot(change, d_deficit - d_surplus), self.gap
        aim = max(1 - length + length**2 * cross / gap, 0.0) ** 3 * gap / (2 * above.size)
        low, high = (aim - change * d_deficit) / above, (aim + change * d_surplus) / below
        step, change = direction(residuals + low - high)
        d_deficit, d_surplus = low - deficit - pull_down * change, high - surplus + pull_up * change
        length = min(0.995 * self._reach(change, d_deficit, d_surplus), 1.0)
        if not (length > 0 and np.isfinite(step).all()):
            return False
        self.estimate = self.estimate + length * step
        self.above, self.below = above + length * change, below - length * change
        self.deficit, self.surplus = deficit + length * d_deficit, surplus + length * d_surplus
        self.infeasible *= 1 - length
        return True

    def _normal_matrix(self, weights: Floats) -> Floats:
        matrix = np.diag(self.ridge) + cross_products(self.design, weights)
        matrix.flat[:: len(matrix) + 1] *= 1 + 1e-13
        return matrix

    def _reach(self, change: Floats, d_deficit: Floats, d_surplus: Floats) -> float:
        """How far along a direction every variable stays positive."""
        fastest = max(
            -(change / self.above).min(),
            (change / self.below).max(),
            -(d_deficit / self.deficit).min(),
            -(d_surplus / self.surplus).min(),
        )
        return float(1 / max(fastest, 1e-3))
