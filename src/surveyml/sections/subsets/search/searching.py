"""Running one search, by whichever method, within the time that it may take."""

import math
import time
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from surveyml.arrays import Flags
from surveyml.errors import InputError, counted, listed
from surveyml.runtime import workers
from surveyml.sections.subsets.search.data import FULL_PRECISION
from surveyml.sections.subsets.search.spec import MAX_SEARCH_WORK, MAX_TABLE_MODELS, SearchSpec, model_count
from surveyml.solvers.subsets.branching import Branching
from surveyml.solvers.subsets.design_bic import MaximalModel
from surveyml.solvers.subsets.exhaustive import Digest, fit_every_model
from surveyml.solvers.subsets.forward import forward_selection
from surveyml.solvers.subsets.found import Averages, Models
from surveyml.solvers.subsets.problem import ModelSpace, Observations, lay_out
from surveyml.solvers.subsets.subtrees import Request, Subtrees, fit_models
from surveyml.solvers.subsets.work import SECOND, Deadline

SIZES_WORK = 4 * SECOND
"""For proving the best of each size, where there are too many models to promise it."""
DESIGN_WORK = 60 * SECOND
"""For proving a ranking by the design-based AIC, whose bound is weak where events or clusters are few."""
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
    fitted: int
    work: float
    complete: bool = False
    """Whether every model was fitted, so that the front and the weights cover them all."""
    exact: bool = True
    gap: float = 0.0
    """By how much a model that was not reached could beat the first; infinite where nothing bounds it."""
    averages: Averages | None = None
    qualified: int | None = None
    table: Models | None = None


def load_kernels() -> None:
    """Compile the kernels, or read them from the cache, so that this counts against no time limit."""
    space = ModelSpace(np.array([-1, 0]), np.zeros((1, 1), bool), np.zeros(2))
    problem = lay_out(space, Observations(np.eye(3)[:, :1], np.arange(3.0), np.ones(3), False))
    masks = np.ones((1, 1), bool)
    fit_models(problem, masks)
    forward_selection(problem, 2.0)
    MaximalModel(np.ones(1), np.eye(1), np.eye(1), 0.0).bic(problem, masks)


def search(spec: SearchSpec, deadline: Deadline | None = None) -> Searched:
    """Without a `deadline`, the search has the whole of the study's time limit."""
    limit, method = spec.study.time_limit, spec.method
    if method == "all" and spec.exhaustive_work > MAX_SEARCH_WORK and limit is None:
        raise refusal(spec)
    if deadline is None and limit is not None:
        load_kernels()
    deadline = deadline or Deadline(time.time() + (limit or math.inf))
    # On a thread of its own, so that Ctrl-C is heard while a kernel runs.
    return workers.threaded(partial(_fit_all if method == "all" else _branch, spec), [deadline])[0]


def best_models(spec: SearchSpec, deadline: Deadline | None = None) -> Searched:
    """As `search`, but it is an error if no model qualifies."""
    searched, require = search(spec, deadline), listed(spec.study.require)
    if len(searched.listed):
        return searched
    if searched.exact:
        text = f"No model passes --require {require}. Require less, or offer other candidates."
    else:
        text = f"The search stopped before it found a model that passes --require {require}."
    raise InputError(text, "require")


def likely_work(spec: SearchSpec) -> float:
    """Roughly the work of the whole search. For branch and bound it takes a trial of a second or so."""
    if spec.method == "all":
        return spec.exhaustive_work
    trial = Branching(spec.bounding_request(spec.data.design_effects))
    trial.run(_FIRST_LOOK / 4)
    work = trial.work + trial.remaining_work(MAX_SEARCH_WORK)
    return min(work, spec.exhaustive_work) if spec.study.search == "auto" else work


def refusal(spec: SearchSpec) -> InputError:
    remedies = ["fewer candidates", "--keep for those that must be in", "a smaller --max-size"]
    if spec.method == "all" and not spec.needs_exhaustive:
        remedies.insert(0, "--search bound")
    elif spec.method == "bound" and spec.study.criterion == "aic":
        remedies.append("--criterion bic")
    return InputError(
        f"This search of {model_count(spec.models)} would take more than an hour of one core. Use "
        f"{listed(remedies, 'or')}. Or add --time-limit 60, to get the best model that a minute finds.",
        "time_limit",
    )


def _fit_all(spec: SearchSpec, deadline: Deadline) -> Searched:
    request, has_table = spec.request(deadline), spec.models <= MAX_TABLE_MODELS
    digest, walked = fit_every_model(request, keep_table=has_table)
    if not len(walked.left):
        found = ranked_among_all(request, digest)
        return replace(
            found, fitted=walked.fitted, work=walked.work, table=walked.models if has_table else None
        )
    # The walk had not come round to most good models, which a short climb finds.
    quick = spec.bounding_request(spec.data.design_effects, deadline)
    climb = Branching(replace(quick, criterion=quick.criterion.information))
    climb.run(0)
    pool = Models.joined([_promising(request, digest.shortlist), _promising(quick, climb.pool)])
    pool = polished(request, pool.distinct().masks)
    found = ranked(request, pool, "all", walked.fitted, walked.work)
    bounded = spec.study.criterion != "accuracy" and spec.maximal is None
    gap = _gap(request, pool, walked.left) if bounded else math.inf
    return replace(found, exact=False, gap=gap, proved=np.zeros_like(found.proved))


def polished(request: Request, masks: Flags) -> Models:
    """Some models, fitted to full precision."""
    return fit_models(request.problem, masks, FULL_PRECISION * request.problem.rows).models


def ranked(request: Request, pool: Models, method: str = "all", fitted: int = 0, work: float = 0) -> Searched:
    """The outcome of a search that has proved its best models to be in `pool`."""
    values = request.values(pool)
    best, each = pool.ranking(values, request.top), pool.best_by_size(values)
    front, proved = pool.take(np.union1d(best, each)).front(), np.ones(pool.terms + 1, bool)
    return Searched(method, pool.take(best), pool.take(each), proved, front, fitted, work)


def ranked_among_all(request: Request, digest: Digest) -> Searched:
    """The outcome of fitting every model. Those that are shown, or that Δ counts from, are fitted in full."""
    pool = polished(request, np.vstack([digest.shortlist.masks, digest.averages.best])).distinct()
    lowest = request.criterion.information.values(request.problem, pool).min(initial=np.inf)
    found = replace(ranked(request, pool), complete=True, front=polished(request, digest.front.masks).front())
    return replace(found, averages=replace(digest.averages, lowest=float(lowest)), qualified=digest.count)


def _promising(request: Request, pool: Models) -> Models:
    """Without the models that are larger than any listed one. An unfinished search has only passed through
    those sizes, and they cost most to fit again."""
    sizes = pool.figures["size"]
    return pool.take(sizes <= sizes[pool.ranking(request.values(pool), request.top)].max(initial=0))


def _gap(request: Request, pool: Models, left: Subtrees) -> float:
    if not (len(left) and len(pool)):
        return 0.0
    return max(float(request.values(pool).min() - left.lowest(request).min()), 0.0)


def _branch(spec: SearchSpec, deadline: Deadline) -> Searched:
    request, study = spec.bounding_request(None, deadline), spec.study
    first = request
    if request.problem.by_trace:
        # Fixed design effects find the good models much sooner, and leave only the proof to the traces.
        first = replace(
            spec.bounding_request(spec.data.design_effects, deadline.share(0.5)), top=2 * request.top
        )
    branching = Branching(first)
    if not _finish(spec, branching, may_yield=study.search == "auto"):
        return _fit_all(spec, deadline)
    if request.problem.by_trace:
        shortlist, branching = branching, Branching(request)
        branching.fitted, branching.work = shortlist.fitted, shortlist.work
        branching.offer(_promising(first, shortlist.pool).masks)
        branching.run(_FIRST_LOOK)
        if study.time_limit is not None or branching.remaining_work(DESIGN_WORK) < DESIGN_WORK:
            branching.run(2 * DESIGN_WORK if study.time_limit is None else math.inf)
    gap, exact, work = _gap(request, branching.pool, branching.left), not len(branching.left), branching.work
    branching.turn_to_sizes()
    plain = request.goal().trusting and not request.problem.by_trace
    if study.criterion == "deviance" or (spec.models <= MAX_TABLE_MODELS and plain):
        _finish(spec, branching)
    elif study.checks == "all" and exact:
        branching.run(min(SIZES_WORK, deadline.work))
    pool, scoring = branching.pool if exact else _promising(request, branching.pool), spec.request()
    if spec.data.rows.design_based:
        pool = polished(scoring, pool.masks)
    found = ranked(scoring, pool, "bound", branching.fitted, work)
    return replace(found, exact=exact, gap=gap, proved=branching.proved_sizes())


def _finish(spec: SearchSpec, branching: Branching, may_yield: bool = False) -> bool:
    """Run to the end or the deadline, refusing as soon as the end looks out of reach. False where it
    `may_yield` and fitting every model would be quicker, as it can be under a small `--max-size`."""
    budget, timed = _FIRST_LOOK, spec.study.time_limit is not None
    can_yield = may_yield and spec.exhaustive_work < MAX_SEARCH_WORK
    while True:
        branching.run(budget)
        if not len(branching.left) or branching.request.deadline.passed:
            return True
        remaining = branching.remaining_work(MAX_SEARCH_WORK) if can_yield or not timed else 0.0
        if can_yield and remaining > min(2 * spec.exhaustive_work, MAX_SEARCH_WORK):
            return False
        if remaining > MAX_SEARCH_WORK:
            raise refusal(spec)
        if remaining > 60 * SECOND and budget == _FIRST_LOOK:
            minutes = counted(round(remaining / 60 / SECOND), "minute")
            workers.announce(f"This may take some {minutes} of one core.")
        budget *= 6
