"""The whole search repeated on other rows: in each fold, and on bootstrap samples."""

from dataclasses import dataclass, replace

import numpy as np

from surveyml.arrays import Flags, Floats, Ints
from surveyml.runtime import workers
from surveyml.sample.sample import Rows
from surveyml.sections.subsets.search.data import SearchData
from surveyml.sections.subsets.search.selection import Selection
from surveyml.sections.subsets.search.spec import SearchSpec
from surveyml.solvers.subsets.branching import Branching
from surveyml.solvers.subsets.exhaustive import fit_every_model
from surveyml.solvers.subsets.work import SECOND, Deadline
from surveyml.validation.crossfit import Plan, Split

BOOTSTRAPS = 200
FEWER_BOOTSTRAPS = 50
MIN_BOOTSTRAPS = 20
"""If the time limit allows fewer, stability is not judged."""
_WORK = 10 * SECOND
"""For all the bootstrap samples, and again for all the folds."""
_MAX_EXHAUSTIVE = 0.5
"""Of that work: the most for one search that has to fit every model and is still repeated."""


@dataclass(frozen=True)
class Pick:
    mask: Flags
    """The kept model, where no model qualifies."""
    proved: bool
    work: float


@dataclass(frozen=True)
class _Repeats:
    spec: SearchSpec
    plan: Plan
    deadline: Deadline
    budget: float
    """For each search."""

    def pick(self, spec: SearchSpec, design_effects: Floats) -> Pick:
        """Under a design, the columns' `design_effects` stand in for each model's own trace."""
        request = replace(spec.bounding_request(design_effects, self.deadline), top=1)
        if self.spec.needs_exhaustive:
            digest, walked = fit_every_model(request)
            pool, left, work = digest.shortlist, walked.left, walked.work
        else:
            branching = Branching(request)
            branching.run(self.budget)
            pool, left, work = branching.pool, branching.left, branching.work
        best = pool.take(pool.ranking(request.values(pool), 1)).masks
        return Pick(best[0] if len(best) else np.zeros(pool.terms, bool), not len(left), work)


def _repeats(run: Selection, deadline: Deadline, count: int) -> _Repeats | None:
    """None where each repeat would have to fit every model, and that would take too long."""
    work, searched = min(_WORK, deadline.work), run.searched
    if run.spec.needs_exhaustive and not (searched.complete and searched.work < _MAX_EXHAUSTIVE * work):
        return None
    return _Repeats(run.spec, run.folds, deadline, work / count / 2)


def likely_checks_work(spec: SearchSpec, search_work: float) -> float:
    """Roughly the work of all the checks. A repeat wants only the best model, and so is a shorter search."""
    request = spec.bounding_request(spec.data.design_effects)
    each = search_work if spec.needs_exhaustive else min(search_work / 4, 10 * request.descent_work)
    return min(BOOTSTRAPS * each, 1.5 * _WORK) + 1200 * (100_000 + 5 * spec.data.columns.size)


def cross_validate(run: Selection, deadline: Deadline) -> tuple[Floats | None, list[Pick]]:
    """Held-out predictions as `beside_rivals` gives them, and each fold's pick; None if there is no time."""
    plan = run.folds
    if (repeats := _repeats(run, deadline, len(plan.splits))) is None:
        return None, []
    folds = list(filter(None, workers.distribute(_fold, repeats, plan.splits, "Cross-validating the search")))
    if len(folds) < len(plan.splits):
        return None, []
    predictions, picks = zip(*folds, strict=True)
    return plan.in_order(predictions), list(picks)


def bootstrap(run: Selection, deadline: Deadline) -> list[Pick]:
    """Each sample's pick; none if there is no time. One trial sample shows how many the work allows."""
    repeats, stage = _repeats(run, deadline, BOOTSTRAPS), "Bootstrapping the search"
    if repeats is None or (trial := workers.distribute(_resample, repeats, [0], stage)[0]) is None:
        return []
    work = 2 * BOOTSTRAPS * repeats.budget
    count = int(np.clip(work // (trial.work + 20 * run.spec.data.columns.size), FEWER_BOOTSTRAPS, BOOTSTRAPS))
    picks = workers.distribute(_resample, replace(repeats, budget=work / count / 2), range(count), stage)
    done = list(filter(None, picks))
    return done if len(done) >= MIN_BOOTSTRAPS else []


def beside_rivals(data: SearchData, mask: Flags, columns: Floats) -> Floats:
    """For rows with these columns: predictions by a model, the full one (NaN if too wide) and the kept."""
    masks = np.array([mask, np.full_like(mask, not data.too_wide), np.zeros_like(mask)])
    predictions = data.predict(data.beta(masks, precision=1e-10), columns).T
    return np.where([False, data.too_wide, False], np.nan, predictions)


def _fold(repeats: _Repeats, split: Split) -> tuple[Floats, Pick] | None:
    """A fold learns its design effects and its maximal model from its own training rows."""
    if repeats.deadline.passed:
        return None
    training, columns = repeats.spec.data.split(repeats.plan, split)
    spec = replace(repeats.spec, data=training, maximal=repeats.spec.maximal and training.maximal)
    pick = repeats.pick(spec, training.design_effects)
    return beside_rivals(training, pick.mask, columns), pick


def _resample(repeats: _Repeats, number: int) -> Pick | None:
    """The design effects and covariances stay the sample's, since a resample's units are not independent."""
    if repeats.deadline.passed:
        return None
    data, maximal = repeats.spec.data, repeats.spec.maximal
    drawn, factors = draw_groups(data.rows, np.random.default_rng([repeats.spec.study.seed, 2, number]))
    rows = data.rows.take(drawn)
    rows = replace(rows, weights=rows.weights * factors)
    resample = SearchData.of(data.candidates, data.family, rows, data.columns[drawn], len(data.rows))
    if maximal is not None:
        # One Newton step from the sample's estimates, which stays finite where the resample is separated.
        full = data.full_fit.fit
        step = np.linalg.solve(full.information, np.bincount(drawn, factors, len(data.rows)) @ full.scores())
        maximal = replace(maximal, estimates=maximal.estimates + step[data.problem.owners >= 0])
    return repeats.pick(replace(repeats.spec, data=resample, maximal=maximal), data.design_effects)


def draw_groups(rows: Rows, random: np.random.Generator) -> tuple[Ints, Floats]:
    """Rao and Wu's bootstrap: n − 1 of each stratum's n groups, with replacement, weighted by n / (n − 1).

    Gives the rows drawn, with repeats, and their factors. Strata with a single group are pooled.
    """
    groups = np.flatnonzero(np.bincount(rows.groups))
    strata = rows.grouping.unit_strata[groups]
    strata = np.where(np.bincount(strata)[strata] > 1, strata + 1, 0)
    order = np.argsort(strata, kind="stable")
    groups, strata, sizes = groups[order], strata[order], np.bincount(strata)
    starts, draws = np.cumsum(sizes) - sizes, np.where(sizes > 1, sizes - 1, sizes)
    within = np.repeat(np.arange(len(sizes)), draws)
    counts = np.bincount(groups[starts[within] + random.integers(sizes[within])], minlength=groups.max() + 1)
    factors = np.zeros(len(counts))
    factors[groups] = sizes[strata] / draws[strata]
    drawn = np.repeat(np.arange(len(rows)), counts[rows.groups])
    return drawn, factors[rows.groups[drawn]]
