"""Does anything predict beyond the kept terms? The whole search is repeated where nothing does.

The statistic is the best penalised score statistic that a search finds: the quadratic form of the likelihood
at the kept model. It needs only the candidates' scores there, so a resample costs one pass over the data and
a least-squares search. That search is one function of the scores, the same for the data as for the resamples,
so the test keeps its size however little of the model space it can cover.

Independent rows with no kept term are permuted. Otherwise the scores' signs are flipped by whole group, since
permuting would break up the clusters and the kept terms' effects.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from surveyml.arrays import Floats
from surveyml.runtime import workers
from surveyml.sections.subsets.search.spec import SearchSpec
from surveyml.solvers.matrices import cross_products, group_sums
from surveyml.solvers.subsets.bounds import TIE
from surveyml.solvers.subsets.criteria import Criterion
from surveyml.solvers.subsets.forward import forward_selection
from surveyml.solvers.subsets.subtrees import Request, Walked, walk_subtrees
from surveyml.solvers.subsets.work import NO_DEADLINE, SECOND, Deadline

RESAMPLES = 999
FEWER_RESAMPLES = 199
MIN_RESAMPLES = 99
"""These are drawn even if the time is up."""
MANY_GROUPS = 100_000
_PER_TASK = 50
_SEARCH_WORK = 0.002 * SECOND
_ROOM = 100
"""Times the rows: a total sum of squares that no score statistic uses up."""


@dataclass(frozen=True)
class NullTest:
    method: str
    """`permutation` or `sign_flip`."""
    resamples: int
    groups: int
    p: float


@dataclass(frozen=True)
class _ScoreSearch:
    request: Request
    parts: Floats
    """Groups × columns: their scores; or, to permute, the rows' columns."""
    residuals: Floats | None
    """What is permuted."""
    seed: int
    budget: float = 0.0
    """For branch and bound, after forward selection; 0 where it could not even reach a small model."""
    observed: float = math.inf
    deadline: Deadline = NO_DEADLINE

    def with_scores(self, scores: Floats) -> Request:
        gram = self.request.problem.gram.copy()
        gram[-1, :-1] = gram[:-1, -1] = scores
        return replace(self.request, problem=self.request.problem._replace(gram=gram))

    def best(self, request: Request) -> float:
        """The statistic; lower is better."""
        forward = forward_selection(request.problem, request.criterion.slope)[1]
        if not self.budget:
            return forward
        return float(request.values(_walk(request, forward, self.budget).models).min(initial=forward))

    def does_as_well(self, request: Request) -> bool:
        """Whether the statistic is as low as the observed one. A short walk often proves that none is."""
        if self.budget:
            walked = _walk(request, self.observed, self.budget / 8)
            if not (len(walked.models) or len(walked.left)):
                return False
        return self.best(request) < self.observed + TIE


def _walk(request: Request, bar: float, budget: float) -> Walked:
    return walk_subtrees(request, request.goal(budget, leaders=np.array([bar])), request.whole, 64)[0]


def null_test(spec: SearchSpec, deadline: Deadline = NO_DEADLINE) -> NullTest:
    search, scores = _score_search(spec)
    count = RESAMPLES if len(search.parts) <= MANY_GROUPS else FEWER_RESAMPLES
    budget = min(_SEARCH_WORK, deadline.work / count)
    if search.request.descent_work < budget and not spec.data.too_wide:
        search = replace(search, budget=budget)
    search = replace(search, observed=search.best(search.with_scores(scores)), deadline=deadline)
    runs = [range(start, min(start + _PER_TASK, count)) for start in range(0, count, _PER_TASK)]
    counts = workers.distribute(_as_good, search, runs, "Testing against chance")
    beaten, drawn = np.sum(counts, axis=0).tolist()
    method = "sign_flip" if search.residuals is None else "permutation"
    return NullTest(method, drawn, len(search.parts), (1 + beaten) / (1 + drawn))


def _as_good(search: _ScoreSearch, run: range) -> tuple[int, int]:
    """In how many resamples the search does as well as it did on the data, and how many there were."""
    if search.deadline.passed:
        run = range(run.start, min(run.stop, MIN_RESAMPLES))
    random, count = np.random.default_rng([search.seed, 1, run.start]), 0
    for _ in run:
        if search.residuals is None:
            drawn = random.integers(2, size=len(search.parts)) * 2.0 - 1
        else:
            drawn = random.permutation(search.residuals)
        count += search.does_as_well(search.with_scores(drawn @ search.parts))
    return count, len(run)


def _score_search(spec: SearchSpec) -> tuple[_ScoreSearch, Floats]:
    """The search, and the data's own scores, in units of the kept model's residual standard deviation."""
    data = spec.data
    problem, rows, kept = data.problem, data.rows, data.problem.owners < 0
    fitted = data.predict(data.beta(np.zeros((1, len(problem.needs)), bool)))[0]
    residuals = rows.weights * (rows.outcome - fitted)
    curvatures = rows.weights * np.maximum(data.family.derivative(fitted), 1e-9)
    if data.family.least_squares:
        variance = residuals @ (rows.outcome - fitted) / len(rows)
        residuals /= math.sqrt(max(variance, 1e-20 * data.null_deviance))

    columns = np.column_stack([np.ones(len(rows)), data.columns])
    gram = np.zeros_like(problem.gram)
    gram[:-1, :-1], gram[-1, -1] = cross_products(columns, curvatures), _ROOM * len(rows)
    inverse, controls = np.linalg.pinv(gram[:-1, :-1][np.ix_(kept, kept)], hermitian=True), columns[:, kept]
    columns -= controls @ (inverse @ gram[:-1, :-1][kept])
    columns[:, kept] = 0

    related = rows.design_based or rows.grouping.clustered
    parts, effective, permuting = columns, np.ones(len(kept)), kept.sum() == 1 and not related
    if not permuting:
        present, groups = np.unique(rows.groups, return_inverse=True)
        parts = group_sums(groups, columns, len(present), residuals)
        # Fitting the kept model has shrunk each group's residuals by its leverage.
        pulls = group_sums(groups, controls, len(present), curvatures)
        leverages = np.einsum("gk,gk->g", pulls @ inverse, pulls) / np.bincount(groups, curvatures)
        parts /= np.sqrt(1 - np.minimum(leverages, 0.9))[:, None]
    if related:
        effective = np.maximum((parts**2).sum(axis=0) / np.maximum(curvatures @ columns**2, 1e-300), 0.5)
    linear = problem._replace(
        logistic=False, known_variance=True, gram=gram, effective=effective, max_size=spec.max_size
    )
    request = Request(linear, Criterion("score", spec.criterion.information.slope), 1)
    search = _ScoreSearch(request, parts, residuals if permuting else None, spec.study.seed)
    return search, residuals @ columns
