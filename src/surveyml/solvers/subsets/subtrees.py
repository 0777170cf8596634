"""A search as tasks: batches of subtrees, each walked on its own for a fixed amount of work.

Work is counted, not timed, and the tasks of a round share nothing, so a search visits the same nodes on any
number of threads or machines.
"""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, Self, TypeVar

import numpy as np

from surveyml.arrays import Flags, Floats, Ints
from surveyml.runtime import workers
from surveyml.solvers.subsets.criteria import Criterion, misfit, penalty
from surveyml.solvers.subsets.found import Models
from surveyml.solvers.subsets.records import FIGURES, FIXED, FREE, Goal, SubsetProblem, WalkOutput, new_path
from surveyml.solvers.subsets.walk import walk

SECOND = 1e9
"""Units of work in about a second of one fast core."""
_MAX_TASKS = 64
_SUBTREES_PER_TASK = 48

Output = TypeVar("Output")


def work_until(deadline: float) -> float:
    """The work that is sure to be done by a deadline, on a slow core too."""
    return (deadline - time.time()) * SECOND / 3


def pass_work(problem: SubsetProblem, columns: float) -> float:
    """Roughly the work that one model spends on the rows. A linear one needs them only under a design."""
    rows, design = len(problem.weights), problem.design
    work = rows * (2 + 0.1 * columns + 0.015 * columns**2) if problem.logistic else 0.0
    if len(design.units):
        work += columns * (rows * (1.8 + 0.05 * columns) + 0.3 * len(design.values))
    return work


class ModelFilter(Protocol):
    """The requirements that the kernel leaves to its caller."""

    @property
    def critical(self) -> float:
        """The Wald statistic below which a one-column term is sure to disqualify its model; 0 for none."""
        ...

    def __call__(self, models: Models) -> tuple[Flags, float]:
        """Which models qualify, and the work that took."""
        ...


@dataclass(frozen=True)
class Request:
    problem: SubsetProblem
    criterion: Criterion
    top: int
    model_filter: ModelFilter | None = None
    root: Ints | None = None
    """Each term's state, where some are held in or out."""
    deadline: float = math.inf
    """As `time.time` counts."""

    @property
    def states(self) -> Ints:
        return np.full(len(self.problem.needs), FREE, np.int8) if self.root is None else self.root

    @property
    def node_work(self) -> float:
        """Roughly the work of one node."""
        columns = len(self.problem.owners)
        return 300 + 0.3 * columns**2 + pass_work(self.problem, columns)

    @property
    def descent_work(self) -> float:
        """Roughly the work of walking from the full model down to a good one."""
        return 3 * len(self.states) * self.node_work

    @property
    def dive_work(self) -> float:
        """Enough for that, within reason, and to finish a small search."""
        return max(min(self.descent_work, max(0.3 * SECOND, 200 * self.node_work)), 0.001 * SECOND)

    @property
    def work_left(self) -> float:
        return work_until(self.deadline)

    def task_work(self, done: float) -> float:
        """The budget of a task. It grows with the work done: short tasks pass better bars on sooner, and long
        ones waste less."""
        return max(
            float(np.clip(done / 32, 0.002 * SECOND, 0.02 * SECOND)),
            min(done / 200, 0.25 * SECOND),
            100 * self.node_work,
        )

    def values(self, models: Models) -> Floats:
        return self.criterion.values(self.problem, models)

    def goal(self, budget: float = math.inf, **changes: Any) -> Goal:
        """By default, to beat nothing yet."""
        problem, criterion = self.problem, self.criterion
        least = 0.0 if len(problem.design.units) else problem.effective[problem.owners >= 0].min()
        goal = Goal(
            slope=criterion.slope,
            shape=criterion.shape,
            step=float(criterion.slope * least),
            leaders=np.full(self.top, np.inf),
            records=np.full(len(problem.needs) + 1, np.inf),
            by_size=False,
            every=False,
            trusting=self.model_filter is None and criterion.maximal is None,
            critical=0.0 if self.model_filter is None else self.model_filter.critical,
            tolerance=1e-7,
            budget=float(budget),
        )
        return goal._replace(**changes)


@dataclass(frozen=True)
class Subtrees:
    states: Ints
    floors: Floats
    """A bound on the deviance throughout each."""

    @classmethod
    def of(cls, states: Ints) -> Self:
        return cls(np.ascontiguousarray(states, np.int8), np.zeros(len(states)))

    @classmethod
    def joined(cls, parts: Sequence["Subtrees"]) -> Self:
        return cls(np.concatenate([p.states for p in parts]), np.concatenate([p.floors for p in parts]))

    def __len__(self) -> int:
        return len(self.floors)

    def take(self, chosen: Ints | Flags | slice) -> Self:
        return type(self)(
            np.ascontiguousarray(self.states[chosen]), np.ascontiguousarray(self.floors[chosen])
        )

    def lowest(self, request: Request) -> Floats:
        """A bound on the values throughout each."""
        problem, criterion = request.problem, request.criterion
        counted = np.append(~problem.tangled, False)[problem.owners]
        effective = np.bincount(problem.owners[counted], problem.effective[counted], len(problem.needs))
        kept = problem.effective[:1] if problem.tangled.any() else problem.effective[problem.owners < 0]
        paid = np.zeros(len(self))
        if not len(problem.design.units):
            paid += kept.sum() + (self.states == FIXED) @ effective
        with np.errstate(divide="ignore"):
            fit = misfit(problem.rows, problem.known_variance, self.floors)
            return np.asarray(fit + penalty(criterion.slope, criterion.shape, problem.rows, paid))


@dataclass(frozen=True)
class Walked:
    models: Models
    beta: Floats
    """Models × columns, if the goal was every model."""
    left: Subtrees
    fitted: int
    work: float


def walk_subtrees(problem: SubsetProblem, goal: Goal, subtrees: Subtrees, capacity: int) -> Walked:
    """One run of the kernel, which stops at its budget or once it has found `capacity` models."""
    terms, depth = len(problem.needs), int((subtrees.states == FREE).sum(axis=1).max(initial=0)) + 2
    room = len(subtrees) + depth * depth // 2
    path = new_path(problem, depth)
    out = WalkOutput(
        np.empty((capacity, terms), bool),
        np.zeros(capacity, FIGURES),
        np.empty((capacity if goal.every or not goal.trusting else 0, len(problem.owners))),
        np.empty((room, terms), np.int8),
        np.empty(room),
    )
    own = goal._replace(leaders=goal.leaders.copy(), records=goal.records.copy())
    walk(problem._replace(stop=workers.stop_flag()), own, path, out, subtrees.states, subtrees.floors)
    workers.check()
    work, fitted, found, deferred = path.tally[0].item()
    left = Subtrees(out.states[:deferred].copy(), out.floors[:deferred].copy())
    return Walked(Models.of(out.masks[:found], out.figures[:found]), out.beta[:found], left, fitted, work)


def fit_models(request: Request, masks: Flags, tolerance: float = 1e-7) -> Walked:
    """Fit given models of any size, leaving out those that hold a redundant term."""
    problem, goal = (
        request.problem._replace(max_size=masks.shape[1]),
        request.goal(every=True, tolerance=tolerance),
    )
    step = max(int(0.005 * SECOND / request.node_work / 5), 2)
    runs = [
        Subtrees.of(masks[start : start + step] * np.int8(FIXED)) for start in range(0, len(masks) + 1, step)
    ]
    parts = workers.threaded(lambda run: walk_subtrees(problem, goal, run, len(run) + 1), runs)
    models, work = Models.joined([part.models for part in parts]), sum(part.work for part in parts)
    return Walked(models, np.empty((0, 0)), parts[0].left, sum(part.fitted for part in parts), work)


@dataclass(frozen=True)
class WalkTask:
    goal: Goal
    subtrees: Subtrees

    def walk(self, request: Request, capacity: int) -> Walked:
        """Once the time is up, every subtree is handed back."""
        goal = self.goal._replace(budget=min(self.goal.budget, request.work_left))
        return walk_subtrees(request.problem, goal, self.subtrees, capacity)


def run_round(
    function: Callable[[Request, WalkTask], Output],
    request: Request,
    goal: Goal,
    waiting: Subtrees,
    tasks: int,
) -> tuple[list[Output], Subtrees]:
    """Deal the newest subtrees into at most `tasks` tasks and run them. Also gives the subtrees not dealt."""
    tasks = min(tasks, _MAX_TASKS, len(waiting))
    start = max(len(waiting) - tasks * _SUBTREES_PER_TASK, 0)
    small_first = start + np.argsort((waiting.states[start:] == FREE).sum(axis=1), kind="stable")
    dealt = [WalkTask(goal, waiting.take(small_first[::-1][turn::tasks][::-1])) for turn in range(tasks)]
    return workers.distribute(function, request, dealt, "Searching"), waiting.take(slice(start))
