"""The exact kernel SVM: one stored matrix, or a cache of its rows where the matrix would pass the budget."""

import numpy as np

from surveyml.arrays import Floats
from surveyml.runtime import workers
from surveyml.solvers.svm import smo
from surveyml.solvers.svm.kernels import SLACK, TILE, Kernel, aligned, fill, packed, tiled
from surveyml.solvers.svm.problem import Problem, Solution, Start, resolution

_MIN_SLOTS = 8
_STEPS_A_ROW = 400


class Exact:
    def __init__(self, kernel: Kernel, points: Floats, memory: float) -> None:
        """`memory` is in bytes."""
        self.points, self.memory = points, memory
        self._diagonal = kernel.diagonal(points)
        self._inputs = code, rows, tiles = kernel.code, packed(points), tiled(points)
        self._width = len(tiles) * TILE
        self._matrix: Floats | None = None
        starts = range(0, len(rows), TILE)
        if self.size(len(rows)) <= memory:
            self._matrix = matrix = self._room(len(rows))
            workers.threaded(
                lambda at: fill(code, rows[at : at + TILE], tiles, matrix[at : at + TILE]), starts
            )

    @staticmethod
    def size(rows: int) -> int:
        """The bytes of a stored matrix."""
        return 4 * rows * -(-rows // TILE) * TILE

    def solve(self, problem: Problem, start: Start | None, tolerance: float) -> Solution:
        rows = len(self.points)
        if (constant := problem.constant) is not None:
            return Solution.flat(constant, rows, rows)
        beta, residuals = _seed(problem, start)
        # An indefinite kernel has many optima. Facing the first row up makes the choice of event irrelevant.
        if problem.targets[np.argmax(problem.upper > problem.lower)] < 0:
            problem = Problem(-problem.targets, -problem.upper, -problem.lower, problem.epsilon)
            found = self._improve(problem, -beta, -residuals, tolerance)
            return Solution(-found.coefficients, -found.intercept, -found.decisions, found.converged)
        return self._improve(problem, beta, residuals, tolerance)

    def _improve(self, problem: Problem, beta: Floats, residuals: Floats, tolerance: float) -> Solution:
        rows, cache = len(beta), self._cache()
        unit, intercept, aim = problem.unit, problem.centre, np.inf
        converged, wanted = True, tolerance * unit
        while converged and wanted < aim / 2:
            aim = wanted
            intercept, converged = smo.optimise(
                cache, self._diagonal, problem.lower, problem.upper, float(problem.epsilon), beta, residuals,
                intercept, aim, _STEPS_A_ROW * (rows + 500), workers.stop_flag(),
            )  # fmt: skip
            workers.check()
            if not np.isfinite(residuals).all():
                return Solution.flat(problem.centre, rows, rows, converged=False)
            wanted = tolerance * resolution(problem.targets - residuals, unit)
        free = (problem.lower < beta) & (beta < problem.upper) & (beta != 0)
        if count := np.count_nonzero(free):
            intercept = float(free @ (residuals - problem.epsilon * np.sign(beta))) / count
        return Solution(beta, intercept, problem.targets - residuals + intercept, converged)

    def expansion(self, coefficients: Floats) -> tuple[Floats, Floats]:
        support = coefficients.any(axis=1)
        return self.points[support], coefficients[support]

    def _room(self, rows: int) -> Floats:
        return aligned(np.empty(rows * self._width + SLACK, dtype=np.float32)).reshape(rows, self._width)

    def _cache(self) -> smo.Cache:
        rows = len(self.points)
        if self._matrix is not None:
            return (self._matrix, np.arange(rows), np.arange(1), *self._inputs)
        slots = max(int(self.memory / workers.current().jobs / (4 * self._width)), _MIN_SLOTS)
        owners = np.append(np.full(slots, -1), 0)
        return (self._room(slots), np.full(rows, -1), owners, *self._inputs)


def _seed(problem: Problem, start: Start | None) -> tuple[Floats, Floats]:
    """Coefficients to start from, and their residuals."""
    if start is None:
        return np.zeros(len(problem.targets)), problem.targets.astype(float)
    last = start.solution
    fitted = last.decisions - last.intercept
    # Coefficients grow with their boxes only while most are on their bounds; else the best multiple is small.
    linear = problem.targets @ last.coefficients - problem.epsilon * np.abs(last.coefficients).sum()
    quadratic = last.coefficients @ fitted
    growth = min(start.growth, max(linear / quadratic, 1.0)) if 0 < linear < 2 * quadratic else start.growth
    scaled, residuals = last.coefficients * growth, problem.targets - fitted * growth
    beta = np.where(scaled > problem.upper * (1 - 1e-12), problem.upper, scaled)
    beta = np.where(beta < problem.lower * (1 - 1e-12), problem.lower, beta)
    return beta, residuals
