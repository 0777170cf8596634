"""Fitting every model. Each task boils its models down, so memory does not grow with their number."""

import math
import time
from dataclasses import dataclass, replace

import numpy as np

from surveyml.solvers.subsets.found import Averages, Models
from surveyml.solvers.subsets.records import FREE
from surveyml.solvers.subsets.subtrees import SECOND, Request, Subtrees, WalkTask, run_round

TOLERANCE = 1e-3
"""Refits stop once their deviance is proved to about this; the estimate is some fifty times closer. Models
that near to the shortlist are fitted again in full."""
_COEFFICIENTS_PER_TASK = 2**21
_FILTERED_PER_TASK = 2**10


@dataclass(frozen=True)
class Exhaustive:
    """What an exhaustive search keeps of its models. All but `table` cover only those that qualify."""

    shortlist: Models
    front: Models
    averages: Averages
    table: tuple[Models, ...]
    qualified: int
    fitted: int
    work: float
    left: Subtrees
    """Empty, unless the time ran out."""


def fit_every_model(request: Request, *, keep_table: bool) -> Exhaustive:
    goal = request.goal(request.task_work(0), every=True, tolerance=TOLERANCE)
    found = _count(replace(request, deadline=math.inf), WalkTask(goal, Subtrees.of(request.states[None])))
    task = _count if keep_table else _count_only
    while len(found.left) and time.time() < request.deadline:
        goal = goal._replace(budget=request.task_work(max(found.work, SECOND)))
        models_left = (2.0 ** (found.left.states == FREE).sum(axis=1)).sum()
        tasks = 2 + models_left * found.work / max(found.fitted, 1) / goal.budget
        parts, waiting = run_round(task, request, goal, found.left, int(tasks))
        found = _merge(request, [found, *parts], Subtrees.joined([waiting, *(part.left for part in parts)]))
    return found


def _count(request: Request, task: WalkTask) -> Exhaustive:
    capacity = (
        _FILTERED_PER_TASK if request.model_filter else _COEFFICIENTS_PER_TASK // len(request.problem.gram)
    )
    walked = task.walk(request, capacity)
    models, beta, work = walked.models, walked.beta, walked.work
    if request.model_filter:
        qualifies, filtering = request.model_filter(models)
        models, beta, work = models.take(qualifies), beta[qualifies], work + filtering
    values = request.values(models)
    information = request.criterion.information
    evidence = values if information is request.criterion else information.values(request.problem, models)
    return Exhaustive(
        models.shortlist(values, request.top, 4 * TOLERANCE),
        models.take(models.on_front()),
        Averages.of(evidence, models.masks, beta),
        (walked.models.take(np.arange(len(walked.models))),),
        len(models),
        len(walked.models),
        work,
        walked.left,
    )


def _count_only(request: Request, task: WalkTask) -> Exhaustive:
    return replace(_count(request, task), table=())


def _merge(request: Request, parts: list[Exhaustive], left: Subtrees) -> Exhaustive:
    listed = Models.joined([part.shortlist for part in parts])
    front = Models.joined([part.front for part in parts])
    averages = parts[0].averages
    for part in parts[1:]:
        averages = averages.plus(part.averages)
    return Exhaustive(
        listed.shortlist(request.values(listed), request.top, 4 * TOLERANCE),
        front.take(front.on_front()),
        averages,
        tuple(piece for part in parts for piece in part.table),
        sum(part.qualified for part in parts),
        sum(part.fitted for part in parts),
        sum(part.work for part in parts),
        left,
    )
