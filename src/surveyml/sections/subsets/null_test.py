"""Does anything predict beyond the kept terms? The whole search is repeated where nothing does.

The statistic is the best penalised score statistic over all models: the quadratic form of the likelihood
at the kept model. It needs only the candidates' scores there, so a resample costs one pass over the data and
a least-squares search. Independent rows with no kept term are permuted. Otherwise the scores' signs are
flipped by whole group, since permuting would break up the clusters and the kept terms' effects.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from surveyml.arrays import Floats, Ints
from surveyml.runtime import workers
from surveyml.sections.subsets.spec import SearchSpec
from surveyml.solvers.matrices import cross_products
from surveyml.solvers.subsets.criteria import Criterion
from surveyml.solvers.subsets.refit import refit
from surveyml.solvers.subsets.subtrees import SECOND, Request, Subtrees, walk_subtrees

RESAMPLES = 999
FEWER_RESAMPLES = 199
MANY_GROUPS = 100_000
_PER_TASK = 50
_SEARCH_WORK = 0.003 * SECOND
_KNOWN_VARIANCE = 1000
"""A least-squares search on this many times the rows ranks by the score statistic itself."""


@dataclass(frozen=True)
class NullTest:
    method: str
    """`permutation` or `sign_flip`."""
    resamples: int
    groups: int
    p: float


@dataclass(frozen=True)
class _Scores:
    request: Request
    parts: Floats
    """Groups × columns: their scores; or, to permute, the rows' columns."""
    residuals: Floats | None
    """What is permuted."""
    seed: int
    observed: float = math.inf

    def best(self, scores: Floats, capacity: int) -> float:
        """The best value with these scores that is no worse than the observed one, for a fixed effort."""
        request, gram = self.request, self.request.problem.gram.copy()
        gram[-1, :-1] = gram[:-1, -1] = scores
        goal = request.goal(max(_SEARCH_WORK, request.dive_work), leaders=np.array([self.observed]))
        walked = walk_subtrees(
            request.problem._replace(gram=gram), goal, Subtrees.of(request.states[None]), capacity
        )
        return float(request.values(walked.models).min(initial=math.inf))


def null_test(spec: SearchSpec) -> NullTest:
    scores, observed = _scores(spec)
    scores = replace(scores, observed=scores.best(observed, 4096))
    count = RESAMPLES if len(scores.parts) <= MANY_GROUPS else FEWER_RESAMPLES
    runs = [range(start, min(start + _PER_TASK, count)) for start in range(0, count, _PER_TASK)]
    beaten = sum(workers.distribute(_as_good, scores, runs, "Testing against chance"))
    method = "sign_flip" if scores.residuals is None else "permutation"
    return NullTest(method, count, len(scores.parts), (1 + beaten) / (1 + count))


def _as_good(scores: _Scores, run: range) -> int:
    """In how many resamples the search does as well as it did on the data."""
    random, count = np.random.default_rng([scores.seed, 1, run.start]), 0
    for _ in run:
        if scores.residuals is None:
            drawn = random.integers(2, size=len(scores.parts)) * 2.0 - 1
        else:
            drawn = random.permutation(scores.residuals)
        count += scores.best(drawn @ scores.parts, 1) < math.inf
    return count


def _totals(groups: Ints, columns: Floats, weights: Floats) -> Floats:
    return np.column_stack([np.bincount(groups, column * weights) for column in columns.T])


def _scores(spec: SearchSpec) -> tuple[_Scores, Floats]:
    data = spec.data
    problem, rows, kept = data.problem, data.rows, data.problem.owners < 0
    fitted = data.predict(refit(problem, np.zeros((1, len(problem.needs)), bool)).beta)[0]
    residuals = rows.weights * (rows.outcome - fitted)
    curvatures = rows.weights * (np.maximum(fitted * (1 - fitted), 1e-9) if problem.logistic else 1)
    dispersion = (
        1.0
        if problem.logistic
        else max(residuals @ (rows.outcome - fitted) / len(rows), 1e-20 * problem.gram[-1, -1])
    )

    columns = np.column_stack([np.ones(len(rows)), data.columns])
    gram = np.zeros_like(problem.gram)
    gram[:-1, :-1], gram[-1, -1] = (
        cross_products(columns, curvatures),
        _KNOWN_VARIANCE * len(rows) * dispersion,
    )
    inverse, controls = np.linalg.pinv(gram[:-1, :-1][np.ix_(kept, kept)], hermitian=True), columns[:, kept]
    columns -= controls @ (inverse @ gram[:-1, :-1][kept])
    columns[:, kept] = 0
    observed, charges = residuals @ columns, np.ones(len(kept))

    permuting = kept.sum() == 1 and not (rows.design_based or rows.grouping.clustered)
    parts = columns
    if not permuting:
        groups = np.unique(rows.groups, return_inverse=True)[1]
        parts = _totals(groups, columns, residuals)
        # Fitting the kept model has shrunk each group's residuals by its leverage.
        pulls = _totals(groups, controls, curvatures)
        leverages = np.einsum("gk,gk->g", pulls @ inverse, pulls) / np.bincount(groups, curvatures)
        parts /= np.sqrt(1 - np.minimum(leverages, 0.9))[:, None]
        information = np.maximum(dispersion * (curvatures @ columns**2), 1e-300)
        charges = (
            np.maximum((parts**2).sum(axis=0) / information, 0.5)
            if rows.grouping.clustered or rows.design_based
            else charges
        )
    linear = problem._replace(
        logistic=False,
        gram=gram,
        rows=float(_KNOWN_VARIANCE * len(rows)),
        charges=charges,
        max_size=spec.max_size,
    )
    request = Request(linear, Criterion("score", spec.criterion.information.slope), 1)
    return _Scores(request, parts, residuals if permuting else None, spec.study.seed), observed
