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
from surveyml.solvers.subsets.records import FIGURES, FIXED, FREE, Goal, Output, Problem, new_stack
from surveyml.solvers.subsets.walk import walk

SECOND = 1e9
"""Units of work in about a second of one fast core."""
_MAX_TASKS = 64
_SUBTREES_PER_TASK = 48

Outcome = TypeVar("Outcome")


def pass_work(problem: Problem, columns: float) -> float:
    """Roughly the work that one model spends on the rows; a linear one never looks at them."""
    return problem.logistic * len(problem.weights) * (2 + 0.1 * columns + 0.015 * columns**2)


class Judge(Protocol):
    """What the kernel leaves to its caller: whether models qualify, and their design-based charges."""

    def __call__(self, models: Models) -> tuple[Flags, float]:
        """Which models qualify, and the work that took. It may raise their `charge` in place."""
        ...


@dataclass(frozen=True)
class Request:
    problem: Problem
    criterion: Criterion
    top: int
    judge: Judge | None = None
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
    def dive_work(self) -> float:
        """Enough for a walk to reach a good model, and to finish a small search."""
        return max(
            min(3 * len(self.states) * self.node_work, max(0.3 * SECOND, 200 * self.node_work)),
            0.001 * SECOND,
        )

    def task_work(self, done: float) -> float:
        """The budget of a task. It grows with the work done: short tasks pass better bars on sooner, and long
        ones waste less."""
        return max(
            float(np.clip(done / 32, 0.002 * SECOND, 0.02 * SECOND)),
            min(done / 200, 0.25 * SECOND),
            100 * self.node_work,
        )

    def values(self, models: Models) -> Floats:
        return self.criterion.values(self.problem, models.figures)

    def goal(self, budget: float = math.inf, **changes: Any) -> Goal:
        """By default, to beat nothing yet."""
        leaders, records = np.full(self.top, np.inf), np.full(len(self.problem.needs) + 1, np.inf)
        slope, shape, trusting = self.criterion.slope, self.criterion.shape, self.judge is None
        return Goal(slope, shape, leaders, records, False, False, trusting, 1e-7, float(budget))._replace(
            **changes
        )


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
        charges = np.bincount(problem.owners[counted], problem.charges[counted], len(problem.needs))
        kept = problem.charges[:1] if problem.tangled.any() else problem.charges[problem.owners < 0]
        paid = kept.sum() + (self.states == FIXED) @ charges
        with np.errstate(divide="ignore"):
            fit = misfit(problem.rows, problem.logistic, self.floors)
            return np.asarray(fit + penalty(criterion.slope, criterion.shape, problem.rows, paid))


@dataclass(frozen=True)
class Walked:
    models: Models
    beta: Floats
    """Models × columns, if the goal was every model."""
    left: Subtrees
    fitted: int
    work: float


def walk_subtrees(problem: Problem, goal: Goal, subtrees: Subtrees, capacity: int) -> Walked:
    """One run of the kernel, which stops at its budget or once it has found `capacity` models."""
    terms, depth = len(problem.needs), int((subtrees.states == FREE).sum(axis=1).max(initial=0)) + 2
    room = len(subtrees) + depth * depth // 2
    stack = new_stack(problem, depth)
    out = Output(
        np.empty((capacity, terms), bool),
        np.zeros(capacity, FIGURES),
        np.empty((capacity if goal.every or not goal.trusting else 0, len(problem.owners))),
        np.empty((room, terms), np.int8),
        np.empty(room),
    )
    own = goal._replace(leaders=goal.leaders.copy(), records=goal.records.copy())
    walk(problem._replace(stop=workers.stop_flag()), own, stack, out, subtrees.states, subtrees.floors)
    workers.check()
    work, fitted, found, deferred = stack.tally[0].item()
    left = Subtrees(out.states[:deferred].copy(), out.floors[:deferred].copy())
    return Walked(Models.of(out.masks[:found], out.figures[:found]), out.beta[:found], left, fitted, work)


def fit_models(request: Request, masks: Flags) -> Walked:
    """Fit given models of any size, leaving out those that hold a redundant term."""
    problem, goal = request.problem._replace(max_size=masks.shape[1]), request.goal(every=True)
    step = max(int(0.005 * SECOND / request.node_work / 5), 2)
    runs = [
        Subtrees.of(masks[start : start + step] * np.int8(FIXED)) for start in range(0, len(masks) + 1, step)
    ]
    parts = workers.threaded(lambda run: walk_subtrees(problem, goal, run, len(run) + 1), runs)
    models, work = Models.joined([part.models for part in parts]), sum(part.work for part in parts)
    return Walked(models, np.empty((0, 0)), parts[0].left, sum(part.fitted for part in parts), work)


@dataclass(frozen=True)
class Task:
    goal: Goal
    subtrees: Subtrees
    deadline: float = math.inf

    def walk(self, problem: Problem, capacity: int) -> Walked:
        """Once the time is up, every subtree is handed back."""
        goal = self.goal if time.time() < self.deadline else self.goal._replace(budget=-1.0)
        return walk_subtrees(problem, goal, self.subtrees, capacity)


def run_round(
    function: Callable[[Request, Task], Outcome], request: Request, goal: Goal, waiting: Subtrees, tasks: int
) -> tuple[list[Outcome], Subtrees]:
    """Deal the newest subtrees into at most `tasks` tasks and run them. Also gives the subtrees not dealt."""
    tasks = min(tasks, _MAX_TASKS, len(waiting))
    start = max(len(waiting) - tasks * _SUBTREES_PER_TASK, 0)
    small_first = start + np.argsort((waiting.states[start:] == FREE).sum(axis=1), kind="stable")
    dealt = [
        Task(goal, waiting.take(small_first[::-1][turn::tasks][::-1]), request.deadline)
        for turn in range(tasks)
    ]
    return workers.distribute(function, request, dealt, "Searching"), waiting.take(slice(start))
