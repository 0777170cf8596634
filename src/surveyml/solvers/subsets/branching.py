"""Branch and bound: the best few models, and the best of each size, without fitting the rest."""

import math
from dataclasses import replace
from functools import partial

import numpy as np

from surveyml.arrays import Flags, Floats
from surveyml.runtime import workers
from surveyml.solvers.subsets.bounds import TIE
from surveyml.solvers.subsets.forward import forward_selection
from surveyml.solvers.subsets.found import Models
from surveyml.solvers.subsets.records import FIXED, FREE, OUT, Goal
from surveyml.solvers.subsets.subtrees import Request, Subtrees, Walked, fit_models, run_round, walk_subtrees
from surveyml.solvers.subsets.work import NO_DEADLINE, SECOND, node_work, pass_work, task_work

_CLIMBS = 6
_PAIRED = 6
_LARGEST_NESTED = 100
_PROBES = 24
_SHORT = 0.02 * SECOND
"""Work that is done whatever the budget or the time."""


class Branching:
    """A search in progress. `pool` holds the best models so far, and `left` the subtrees still open."""

    def __init__(self, request: Request) -> None:
        self.request, self.pool, self.left = request, Models.none(len(request.states)), request.whole
        self.started, self.by_size, self.fitted, self.work = False, False, 0, 0.0

    def turn_to_sizes(self) -> None:
        """Start again from the root, now to prove the best model of each size."""
        self.started, self.by_size, self.left = True, True, self.request.whole

    def run(self, budget: float = math.inf) -> None:
        """Search until nothing is left, the time is up, or about `budget` more work is done."""
        request, until = self.request, self.work + budget
        if not self.started:
            self._start(max(min(budget, request.deadline.work), _SHORT))
        while len(self.left) and self.work < until and not request.deadline.passed:
            each = task_work(request.problem, self.work)
            tasks = math.ceil(min(max(self.work / 2, 4 * each), until - self.work) / each)
            parts, waiting = run_round(_prune, (request, self._goal(each)), self.left, tasks)
            self._absorb(parts, [waiting])

    def _start(self, budget: float) -> None:
        """Find good models before the search proper, so that its bars are high from the first.

        A dive is a walk from the full model down to a good one. It finishes a small search.
        """
        request, self.started = self.request, True
        dive = min(request.descent_work, max(0.3 * SECOND, 200 * node_work(request.problem)))
        if dive > _SHORT:
            forward = forward_selection(request.problem, request.criterion.slope)[0] & (request.states != OUT)
            self.offer(np.array([forward, np.zeros_like(forward)]) | (request.states == FIXED))
        if dive <= budget:
            goal = self._goal(max(dive, 0.001 * SECOND))
            self._absorb([_prune((replace(request, deadline=NO_DEADLINE), goal), self.left)], [])
        if len(self.left):
            self._climb(min(budget, SECOND) / 2)

    def _absorb(self, parts: list[Walked], waiting: list[Subtrees]) -> None:
        self.left = Subtrees.joined([*waiting, *(part.left for part in parts)])
        self.fitted += sum(part.fitted for part in parts)
        self.work += sum(part.work for part in parts)
        if any(len(part.models) for part in parts):
            pool = Models.joined([self.pool, *(part.models for part in parts)]).distinct()
            self.pool = pool.shortlist(self.request.values(pool), self.request.top)

    def _goal(self, budget: float) -> Goal:
        request, values = self.request, self.request.values(self.pool)
        bar = np.sort(values)[request.top - 1] if len(values) >= request.top else np.inf
        leaders = np.full(request.top, -np.inf if self.by_size else bar)
        return request.goal(budget, leaders=leaders, records=self.pool.records(values), by_size=self.by_size)

    def offer(self, masks: Flags) -> Models:
        """Fit some models, and add to the pool those that belong there. Gives them all."""
        request, walked = self.request, fit_models(self.request.problem, masks)
        allowed = walked.models.take(walked.models.figures["size"] <= request.problem.max_size)
        self._absorb([_shortlisted(request, replace(walked, models=allowed))], [self.left])
        return walked.models

    def _climb(self, budget: float) -> None:
        """Move to the best of the best model's neighbours, for as long as that helps and the budget lasts."""
        request, needs = self.request, self.request.problem.needs
        free, last, until = np.flatnonzero(request.states == FREE), np.empty(0, bool), self.work + budget
        for _ in range(_CLIMBS):
            best = self.pool.ranking(request.values(self.pool), 1)
            centre = self.pool.take(best).masks[0] if len(best) else request.states == FIXED
            columns = np.append(centre, True)[request.problem.owners].sum()
            work = len(free) * (4 * pass_work(request.problem, columns) + 0.2 * columns**3)
            if work > max(min(until - self.work, request.deadline.work), _SHORT) or np.array_equal(
                centre, last
            ):
                break
            own = np.eye(len(centre), dtype=bool)[free]
            flips = np.where(centre[free, None], centre & ~(own | needs.T[free]), centre | own | needs[free])
            rises = self._rises(centre, flips)
            near = np.argsort(rises, kind="stable")[:_PAIRED]
            first, second = np.triu_indices(len(near), 1)
            tried = [flips[near[first]] ^ flips[near[second]] ^ centre]
            if not len(last) or rises.min() < 0:
                strongest_first = np.argsort(np.where(centre[free], -rises, rises), kind="stable")
                nested = np.logical_or.accumulate(own[strongest_first]) | (request.states == FIXED)
                largest = centre.sum() + _PAIRED if len(last) else _LARGEST_NESTED
                tried += [nested[: min(request.problem.max_size, largest)], request.states[None] == FIXED]
            masks = np.concatenate(tried)
            self.offer(masks | (masks @ needs))
            last = centre

    def _rises(self, centre: Flags, flips: Flags) -> Floats:
        """How much worse than `centre` each of its neighbours is."""
        masks = np.vstack([centre, flips & (self.request.states != OUT)])
        models = self.offer(masks)
        values = dict(zip(models.keys, self.request.values(models), strict=True))
        found = np.array([values.get(row.tobytes(), 1e300) for row in np.packbits(masks, axis=1)])
        return np.asarray(np.minimum(found[1:], 1e300) - min(found[0], 1e300))

    def proved_sizes(self) -> Flags:
        """After `turn_to_sizes`: for each number of terms, whether no open subtree could hold a better
        model."""
        sizes = np.arange(self.pool.terms + 1)
        if not len(self.left):
            return np.ones(len(sizes), bool)
        lowest, states = self.left.lowest(self.request), self.left.states
        least, most = (states == FIXED).sum(axis=1), (states != OUT).sum(axis=1)
        within = (sizes >= least[:, None]) & (sizes <= most[:, None])
        bounds = lowest[:, None] + self.request.goal().step * (sizes - least[:, None])
        records = self.pool.records(self.request.values(self.pool))
        return np.asarray(~(within & (bounds < records - TIE)).any(axis=0))

    def remaining_work(self, most: float) -> float:
        """An estimate, from following a weighted random sample of the open subtrees down to their leaves. It
        stops once it passes `most`."""
        random, goal = np.random.default_rng(0), self._goal(30 * node_work(self.request.problem))
        subtrees, weights, total = self.left, np.ones(len(self.left)), 0.0
        count = np.clip(0.3 * SECOND / goal.budget, _PROBES / 4, _PROBES)
        while len(subtrees) and total < most:
            chances = weights * 1.3 ** (subtrees.states == FREE).sum(axis=1)
            chances = np.minimum(count * chances / chances.sum(), 1.0)
            drawn = np.flatnonzero(np.diff(np.floor(np.cumsum(chances) + random.random()), prepend=0) > 0)
            parts = workers.threaded(
                partial(_prune, (self.request, goal)), map(subtrees.take, drawn[:, None])
            )
            scaled = weights[drawn] / chances[drawn]
            total += float(scaled @ [part.work for part in parts])
            subtrees = Subtrees.joined([part.left for part in parts])
            weights = np.repeat(scaled, [len(part.left) for part in parts])
        return total


def _prune(shared: tuple[Request, Goal], subtrees: Subtrees) -> Walked:
    request, goal = shared
    return _shortlisted(request, walk_subtrees(request, goal, subtrees, 2048 + 8 * request.top)[0])


def _shortlisted(request: Request, walked: Walked) -> Walked:
    """With only the models that qualify and could be listed."""
    models, filtering = walked.models, 0.0
    if request.model_filter and len(models):
        qualifies, filtering = request.model_filter(models)
        models = models.take(qualifies)
    if len(models) > 2 * (request.top + models.terms):
        models = models.shortlist(request.values(models), request.top)
    return replace(walked, models=models, work=walked.work + filtering)
