"""A search as tasks: batches of subtrees, each walked on its own for a fixed amount of work.

Work is counted, not timed, and the tasks of a round share nothing, so a search visits the same nodes on any
number of threads or machines.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self, TypeVar

import numpy as np

from surveyml.arrays import Flags, Floats, Ints
from surveyml.runtime import workers
from surveyml.solvers.subsets.criteria import Criterion, misfit, penalty
from surveyml.solvers.subsets.found import Models
from surveyml.solvers.subsets.records import FIGURES, FIXED, FREE, Goal, SubsetProblem, WalkOutput, new_path
from surveyml.solvers.subsets.walk import walk
from surveyml.solvers.subsets.work import NO_DEADLINE, SECOND, Deadline, node_work

_MAX_TASKS = 64
_SUBTREES_PER_TASK = 48

Shared = TypeVar("Shared")
Output = TypeVar("Output")


@dataclass(frozen=True)
class Request:
    problem: SubsetProblem
    criterion: Criterion
    top: int
    model_filter: Callable[[Models], tuple[Flags, float]] | None = None
    """The requirements that the kernel leaves to its caller: which models qualify, and the work that took."""
    critical: float = 0.0
    """The Wald statistic below which a one-column term is sure to disqualify its model."""
    root: Ints | None = None
    """Each term's state, where some are held in or out."""
    deadline: Deadline = NO_DEADLINE

    @property
    def states(self) -> Ints:
        return np.full(len(self.problem.needs), FREE, np.int8) if self.root is None else self.root

    @property
    def whole(self) -> "Subtrees":
        return Subtrees.of(self.states[None])

    @property
    def descent_work(self) -> float:
        """Roughly the work of walking from the full model down to a good one."""
        return 3 * len(self.states) * node_work(self.problem)

    def values(self, models: Models) -> Floats:
        return self.criterion.values(self.problem, models)

    def goal(self, budget: float = math.inf, **changes: Any) -> Goal:
        """By default, to beat nothing yet."""
        problem, criterion = self.problem, self.criterion
        least = 0.0 if problem.by_trace else problem.effective[problem.owners >= 0].min()
        goal = Goal(
            slope=criterion.slope,
            shape=criterion.shape,
            step=float(criterion.slope * least),
            leaders=np.full(self.top, np.inf),
            records=np.full(len(problem.needs) + 1, np.inf),
            by_size=False,
            every=False,
            trusting=self.model_filter is None and criterion.maximal is None,
            critical=self.critical,
            tolerance=1e-7,
            starts=np.empty((0, 0)),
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

    def take(self, chosen: Ints | slice) -> Self:
        return type(self)(self.states[chosen], self.floors[chosen])

    def lowest(self, request: Request) -> Floats:
        """A bound on the values throughout each."""
        problem, criterion = request.problem, request.criterion
        counted = np.append(~problem.tangled, False)[problem.owners]
        effective = np.bincount(problem.owners[counted], problem.effective[counted], len(problem.needs))
        kept = problem.effective[:1] if problem.tangled.any() else problem.effective[problem.owners < 0]
        paid = 0.0 if problem.by_trace else kept.sum() + (self.states == FIXED) @ effective
        with np.errstate(divide="ignore"):
            fit = misfit(problem.rows, problem.known_variance, self.floors)
            return np.asarray(fit + penalty(criterion.slope, criterion.shape, problem.rows, paid))


@dataclass(frozen=True)
class Walked:
    models: Models
    left: Subtrees
    fitted: int
    work: float


def walk_subtrees(request: Request, goal: Goal, subtrees: Subtrees, capacity: int) -> tuple[Walked, Floats]:
    """One run of the kernel, which stops at its budget, at the deadline, or with `capacity` models.

    Also gives the models' coefficients, if the goal was every model. Those that a model lacks or cannot
    estimate are zero, or NaN for given models.
    """
    problem = request.problem._replace(stop=workers.stop_flag())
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
    budget = min(goal.budget, request.deadline.work)
    own = goal._replace(leaders=goal.leaders.copy(), records=goal.records.copy(), budget=budget)
    walk(problem, own, path, out, subtrees.states, subtrees.floors)
    workers.check()
    work, fitted, found, deferred = path.tally[0].item()
    left = Subtrees(out.states[:deferred].copy(), out.floors[:deferred].copy())
    return Walked(Models.of(out.masks[:found], out.figures[:found]), left, fitted, work), out.beta[:found]


def fit_given(
    problem: SubsetProblem, masks: Flags, tolerance: float, starts: Floats | None = None
) -> tuple[Walked, Floats]:
    """Fit given models of any size, from the coefficients in `starts` if there are any. Also gives their
    coefficients, with NaN for the columns that a model lacks or cannot estimate."""
    request = Request(problem._replace(max_size=masks.shape[1]), Criterion("aic"), 1)
    goal, step = (
        request.goal(every=True, tolerance=tolerance),
        max(int(0.001 * SECOND / node_work(problem)), 2),
    )
    first = np.full((len(masks), 1), np.nan) if starts is None else starts

    def fit(run: slice) -> tuple[Walked, Floats]:
        roots = Subtrees.of(masks[run] * np.int8(FIXED))
        return walk_subtrees(request, goal._replace(starts=first[run]), roots, len(roots) + 1)

    runs = [slice(at, at + step) for at in range(0, max(len(masks), 1), step)]
    parts, betas = zip(*workers.threaded(fit, runs), strict=True)
    models, work = Models.joined([part.models for part in parts]), sum(part.work for part in parts)
    return Walked(models, parts[0].left, len(models), work), np.concatenate(betas)


def fit_models(problem: SubsetProblem, masks: Flags, tolerance: float = 1e-7) -> Walked:
    """The same, without the models that are redundant."""
    walked = fit_given(problem, masks, tolerance)[0]
    return replace(walked, models=walked.models.take(~walked.models.figures["redundant"]))


def run_round(
    function: Callable[[Shared, Subtrees], Output], shared: Shared, waiting: Subtrees, tasks: int
) -> tuple[list[Output], Subtrees]:
    """Deal the newest subtrees into at most `tasks` tasks and run them. Also gives the subtrees not dealt."""
    tasks = min(tasks, _MAX_TASKS, len(waiting))
    start = max(len(waiting) - tasks * _SUBTREES_PER_TASK, 0)
    small_first = start + np.argsort((waiting.states[start:] == FREE).sum(axis=1), kind="stable")
    dealt = [waiting.take(small_first[::-1][turn::tasks][::-1]) for turn in range(tasks)]
    return workers.distribute(function, shared, dealt, "Searching"), waiting.take(slice(start))
