"""Work, counted in nominal nanoseconds, and the time that there is for it."""

import math
import time
from dataclasses import dataclass

from surveyml.solvers.subsets.records import SubsetProblem

SECOND = 1e9
"""Units of work in about a second of one fast core."""


@dataclass(frozen=True)
class Deadline:
    at: float = math.inf
    """As `time.time` counts."""

    @property
    def passed(self) -> bool:
        return time.time() >= self.at

    @property
    def work(self) -> float:
        """The work that is sure to be done in time, on a slow core too."""
        return max(self.at - time.time(), 0.0) * SECOND / 3

    def share(self, part: float) -> "Deadline":
        """For a stage that may take this part of the time that is left."""
        now = time.time()
        return Deadline(now + part * (self.at - now))


NO_DEADLINE = Deadline()


def pass_work(problem: SubsetProblem, columns: float) -> float:
    """Roughly the work that one model spends on the rows. A linear one needs them only under a design."""
    rows = len(problem.weights)
    work = rows * (2 + 0.1 * columns + 0.015 * columns**2) if problem.logistic else 0.0
    if problem.by_trace:
        work += columns * (rows * (1.8 + 0.05 * columns) + 0.3 * len(problem.design.values))
    return work


def node_work(problem: SubsetProblem) -> float:
    """Roughly the work of one node."""
    return 300 + 0.3 * len(problem.owners) ** 2 + pass_work(problem, len(problem.owners))


def task_work(problem: SubsetProblem, done: float) -> float:
    """The budget of a task. It grows with the work done: short tasks pass better bars on sooner, and long
    ones waste less."""
    early = min(max(done / 32, 0.002 * SECOND), 0.02 * SECOND)
    return max(early, min(done / 200, 0.25 * SECOND), 100 * node_work(problem))
