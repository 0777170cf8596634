"""Fitting every model. Each task boils its models down, so memory does not grow with their number."""

from dataclasses import dataclass, replace
from functools import reduce
from typing import Self

import numpy as np

from surveyml.arrays import Floats
from surveyml.solvers.subsets.found import Averages, Models
from surveyml.solvers.subsets.records import FREE, Goal
from surveyml.solvers.subsets.subtrees import Request, Subtrees, Walked, run_round, walk_subtrees
from surveyml.solvers.subsets.work import NO_DEADLINE, SECOND, task_work

_TOLERANCE = 1e-3
"""Fits stop once their deviance is proved to about this; the estimate is some fifty times closer. Models
that near to the shortlist are fitted again in full. A trace needs the square of this, since unlike the
deviance it is not flat at the maximum."""
_COEFFICIENTS_PER_TASK = 2**21
_FILTERED_PER_TASK = 2**10


@dataclass(frozen=True)
class Digest:
    """What is kept of the many models that qualify."""

    shortlist: Models
    front: Models
    averages: Averages
    count: int

    @classmethod
    def of(cls, request: Request, models: Models, beta: Floats) -> Self:
        values, information = request.values(models), request.criterion.information
        evidence = values if information is request.criterion else information.values(request.problem, models)
        shortlist, front = models.shortlist(values, request.top, 4 * _TOLERANCE), models.front()
        return cls(shortlist, front, Averages.of(evidence, models.masks, beta), len(models))

    @classmethod
    def joined(cls, request: Request, parts: list[Self]) -> Self:
        listed, front = Models.joined([p.shortlist for p in parts]), Models.joined([p.front for p in parts])
        shortlist = listed.shortlist(request.values(listed), request.top, 4 * _TOLERANCE)
        averages = reduce(Averages.plus, [part.averages for part in parts])
        return cls(shortlist, front.front(), averages, sum(part.count for part in parts))


def fit_every_model(request: Request, *, keep_table: bool = False) -> tuple[Digest, Walked]:
    """The walk's models are the table of them all, if that is kept. It has subtrees left if time ran out."""
    problem = request.problem
    tolerance = _TOLERANCE**2 if problem.by_trace else _TOLERANCE
    goal = request.goal(task_work(problem, 0), every=True, tolerance=tolerance)
    digest, first = _digest((replace(request, deadline=NO_DEADLINE), goal, keep_table), request.whole)
    table, left, fitted, work = [first.models], first.left, first.fitted, first.work
    while len(left) and not request.deadline.passed:
        goal = goal._replace(budget=task_work(problem, max(work, SECOND)))
        work_left = (2.0 ** (left.states == FREE).sum(axis=1)).sum() * work / max(fitted, 1)
        parts, left = run_round(_digest, (request, goal, keep_table), left, int(2 + work_left / goal.budget))
        digests, walks = zip(*parts, strict=True)
        digest, left = (
            Digest.joined(request, [digest, *digests]),
            Subtrees.joined([left, *(w.left for w in walks)]),
        )
        fitted, work = fitted + sum(w.fitted for w in walks), work + sum(w.work for w in walks)
        table += [w.models for w in walks if keep_table]
    return digest, Walked(Models.joined(table), left, fitted, work)


def _digest(shared: tuple[Request, Goal, bool], subtrees: Subtrees) -> tuple[Digest, Walked]:
    request, goal, keep_table = shared
    capacity = (
        _FILTERED_PER_TASK if request.model_filter else _COEFFICIENTS_PER_TASK // len(request.problem.gram)
    )
    walked, beta = walk_subtrees(request, goal, subtrees, capacity)
    models, work = walked.models, walked.work
    if request.model_filter:
        qualifies, filtering = request.model_filter(models)
        models, beta, work = models.take(qualifies), beta[qualifies], work + filtering
    table = walked.models.take(np.arange(len(walked.models) if keep_table else 0))
    return Digest.of(request, models, beta), Walked(table, walked.left, len(walked.models), work)
