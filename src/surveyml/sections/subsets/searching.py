"""Running one search, by whichever method, within the time that it may take."""

import math
import time
from dataclasses import dataclass, replace

import numpy as np

from surveyml.arrays import Flags
from surveyml.errors import InputError, counted, listed
from surveyml.runtime import workers
from surveyml.sections.subsets.spec import LONGEST, TABLE_MODELS, SearchSpec, model_count
from surveyml.solvers.subsets.branching import Branching
from surveyml.solvers.subsets.exhaustive import fit_every_model
from surveyml.solvers.subsets.found import Averages, Models
from surveyml.solvers.subsets.subtrees import SECOND, Request, Subtrees, fit_models

SIZES_WORK = 4 * SECOND
"""For proving the best of each size, where there are too many models to promise it."""
DESIGN_WORK = 15 * SECOND
"""For proving a design-based ranking, whose penalty has no useful bound."""
_FIRST_LOOK = 1.0 * SECOND


@dataclass(frozen=True)
class Searched:
    method: str
    listed: Models
    """Best first."""
    by_size: Models
    proved: Flags
    """For each number of added terms, whether its best model is proved to be the best."""
    front: Models
    complete: bool
    """Whether every model was fitted, so that the front and the weights cover them all."""
    exact: bool
    gap: float
    """By how much a model that was not reached could beat the first; infinite where nothing bounds it."""
    fitted: int
    work: float
    averages: Averages | None = None
    qualified: int | None = None
    table: Models | None = None


def search(spec: SearchSpec) -> Searched:
    """On a thread of its own, so that Ctrl-C is heard while a kernel runs."""
    return workers.threaded(_search, [spec])[0]


def _search(spec: SearchSpec) -> Searched:
    limit, method = spec.study.time_limit, spec.method
    if method == "all" and spec.census_work > LONGEST and limit is None:
        raise _refusal(spec, "all")
    if limit is not None:
        # Compiling does not count against the limit.
        fit_models(spec.request(), np.zeros((1, len(spec.root)), bool))
    deadline = time.time() + (limit or math.inf)
    return _fit_all(spec, deadline) if method == "all" else _branch(spec, deadline)


def _refusal(spec: SearchSpec, method: str) -> InputError:
    remedies = ["fewer candidates", "--keep for those that must be in", "a smaller --max-size"]
    if method == "all" and not spec.needs_census:
        remedies.insert(0, "--search bound")
    elif method == "bound" and spec.study.criterion == "aic" and not spec.screen.charging:
        remedies.append("--criterion bic")
    return InputError(
        f"This search of {model_count(spec.models)} would take more than an hour of one core. Use "
        f"{listed(remedies, 'or')}. Or add --time-limit 60, to get the best model that a minute finds.",
        "time_limit",
    )


def _fit_all(spec: SearchSpec, deadline: float) -> Searched:
    request = spec.request(deadline)
    census = fit_every_model(request, keep_table=spec.models <= TABLE_MODELS)
    pool, complete = census.shortlist, not len(census.left)
    if not complete:
        # The walk had not come round to most good models, which a short climb finds.
        climb = Branching.begin(replace(request, criterion=request.criterion.information))
        climb.run(0)
        pool = Models.joined([pool, climb.pool]).distinct()
    pool = polished(request, pool)
    found = ranked(request, pool, "all", census.left, census.fitted, census.work)
    if not complete:
        return replace(found, proved=np.zeros_like(found.proved))
    front = polished(request, census.front)
    table = Models.joined(census.table) if spec.models <= TABLE_MODELS else None
    front = front.take(front.on_front())
    return replace(
        found, front=front, complete=True, averages=census.averages, qualified=census.qualified, table=table
    )


def polished(request: Request, models: Models) -> Models:
    """The models fitted again to full precision, keeping their charges."""
    again = fit_models(request, models.masks).models
    places = {key: place for place, key in enumerate(models.keys)}
    again.figures["charge"] = models.figures["charge"][[places[key] for key in again.keys]]
    return again


def ranked(request: Request, pool: Models, method: str, left: Subtrees, fitted: int, work: float) -> Searched:
    """The outcome of a search whose best models are in `pool`."""
    values, gap = request.values(pool), 0.0
    if len(left) and len(pool):
        bounded = request.criterion.name != "accuracy"
        gap = max(float(values.min() - left.lowest(request).min()), 0.0) if bounded else math.inf
    best, each = pool.ranking(values, request.top), pool.best_by_size(values)
    shown = pool.take(np.union1d(best, each))
    proved = np.ones(pool.terms + 1, bool)
    return Searched(
        method,
        pool.take(best),
        pool.take(each),
        proved,
        shown.take(shown.on_front()),
        False,
        not len(left),
        gap,
        fitted,
        work,
    )


def _branch(spec: SearchSpec, deadline: float) -> Searched:
    request, study = spec.request(deadline), spec.study
    designed = spec.screen.charging
    first = request
    if designed:
        first = replace(spec.request(deadline, spec.data.design_effects()), top=3 * request.top + 20)
    branching = Branching.begin(first)
    if not _finish(spec, branching, may_yield=study.search == "auto"):
        return _fit_all(spec, deadline)
    if designed:
        shortlist = branching
        branching = replace(Branching.begin(request), fitted=shortlist.fitted, work=shortlist.work)
        branching.offer(shortlist.pool.masks)
        branching.run(DESIGN_WORK / 20)
        if study.time_limit is not None or branching.remaining_work(DESIGN_WORK) < DESIGN_WORK:
            branching.run(2 * DESIGN_WORK if study.time_limit is None else math.inf)
    left, ranking_work = branching.left, branching.work
    branching.turn_to_sizes()
    if study.criterion == "deviance" or (spec.models <= TABLE_MODELS and request.judge is None):
        _finish(spec, branching)
    elif study.checks == "all" and not len(left):
        branching.run(SIZES_WORK)
    found = ranked(request, branching.pool, "bound", left, branching.fitted, ranking_work)
    return replace(found, proved=branching.proved_sizes())


def _finish(spec: SearchSpec, branching: Branching, may_yield: bool = False) -> bool:
    """Run to the end or the deadline, refusing as soon as the end looks out of reach. False where it
    `may_yield` and fitting every model would be quicker, as it can be under a small `--max-size`."""
    budget, timed = _FIRST_LOOK, spec.study.time_limit is not None
    can_yield = may_yield and spec.census_work < LONGEST
    while True:
        branching.run(budget)
        if not len(branching.left) or time.time() >= branching.request.deadline:
            return True
        remaining = branching.remaining_work(LONGEST) if can_yield or not timed else 0.0
        if can_yield and remaining > min(2 * spec.census_work, LONGEST):
            return False
        if remaining > LONGEST:
            raise _refusal(spec, "bound")
        if remaining > 60 * SECOND and budget == _FIRST_LOOK:
            workers.announce(
                f"This may take some {counted(round(remaining / 60 / SECOND), 'minute')} of one core."
            )
        budget *= 6
