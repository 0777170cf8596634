"""Which solver serves a task, and the fit of one setting to all its rows."""

from dataclasses import dataclass, replace

import numpy as np

from surveyml.arrays import Floats
from surveyml.runtime import workers
from surveyml.solvers.svm.exact import Exact
from surveyml.solvers.svm.interior_point import Plane
from surveyml.solvers.svm.kernels import Kernel
from surveyml.solvers.svm.low_rank import Approximation, LowRank
from surveyml.solvers.svm.problem import Space
from surveyml.solvers.svm.task import Cell, Task

FINAL_TOLERANCE = 1e-3


@dataclass(frozen=True)
class Machines:
    """Fitted SVMs that share a kernel and its vectors, with a column of weights each."""

    kernel: Kernel
    vectors: Floats
    weights: Floats
    intercepts: Floats
    converged: bool

    def decisions(self, points: Floats) -> Floats:
        return self.kernel.expand(points, self.vectors, self.weights) + self.intercepts

    def in_units(self, centre: float, scale: float) -> "Machines":
        """For an outcome that was standardised: machines whose decision values are in its own units."""
        return replace(self, weights=self.weights * scale, intercepts=self.intercepts * scale + centre)


@dataclass(frozen=True)
class Engine:
    kernel: str
    memory: float
    """Bytes for kernel matrices."""
    approximation: Approximation | None = None
    """None for the exact fit, which the linear kernel always has."""

    def space(self, cell: Cell, points: Floats) -> Space:
        if self.kernel == "linear":
            return Plane(points)
        if self.approximation is None:
            return Exact(cell.kernel(self.kernel), points, self.memory)
        return LowRank(cell.kernel(self.kernel), points, self.memory, self.approximation)

    def capacity(self, rows: int) -> int:
        """How many kernels' matrices the budget holds at once; at least one."""
        return max(int(self.memory / (self.approximation or Exact).size(rows)), 1)

    def fit(self, task: Task, cell: Cell, space: Space | None = None) -> Machines:
        """From a cold start, so that the fit depends on the setting alone and not on how it was found."""
        ready = space or self.space(cell, task.points)
        solutions = workers.threaded(
            lambda each: ready.solve(each, None, FINAL_TOLERANCE), task.problems(cell)
        )
        vectors, weights = ready.expansion(np.column_stack([each.coefficients for each in solutions]))
        intercepts = np.array([each.intercept for each in solutions])
        converged = all(each.converged for each in solutions)
        return Machines(cell.kernel(self.kernel), vectors, weights, intercepts, converged)
