"""The whole search repeated on other rows: in each fold, and on bootstrap samples."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from surveyml.arrays import Flags, Floats, Ints
from surveyml.runtime import workers
from surveyml.sample.sample import Rows
from surveyml.sections.subsets.data import SearchData
from surveyml.sections.subsets.listing import split_data
from surveyml.sections.subsets.searching import Searched
from surveyml.sections.subsets.spec import SearchSpec
from surveyml.solvers.subsets.branching import Branching
from surveyml.solvers.subsets.exhaustive import fit_every_model
from surveyml.solvers.subsets.refit import refit
from surveyml.solvers.subsets.subtrees import SECOND
from surveyml.validation.crossfit import Plan, Split

BOOTSTRAPS = 200
MIN_BOOTSTRAPS = 50
_WORK = 10 * SECOND
"""For all the bootstrap samples, and again for all the folds."""
_LONGEST_CENSUS = 0.5
"""Of that work: the most for one search that has to fit every model and is still repeated."""


@dataclass(frozen=True)
class Pick:
    mask: Flags
    """The kept model, where no model qualifies."""
    proved: bool
    work: float


@dataclass(frozen=True)
class Repeats:
    """How the search is repeated, with the effort that its size allows."""

    spec: SearchSpec
    plan: Plan
    charges: Floats | None
    """Under a design, fixed design effects stand in for each model's own."""
    work: float
    bootstraps: int
    """0 where each repeat must fit every model, and that would take too long."""

    @classmethod
    def of(cls, spec: SearchSpec, plan: Plan, searched: Searched) -> Self:
        """One trial resample shows how many there is time for."""
        data, work = spec.data, min(_WORK, (spec.study.time_limit or math.inf) * SECOND / 2)
        charges = data.design_effects() if data.rows.design_based else None
        repeats = cls(spec, plan, charges, work, BOOTSTRAPS)
        if spec.needs_census and not (searched.complete and searched.work < _LONGEST_CENSUS * work):
            return replace(repeats, bootstraps=0)
        each = (
            workers.distribute(_resample, repeats, [0], "Bootstrapping the search")[0].work
            + 20 * data.columns.size
        )
        return replace(repeats, bootstraps=int(np.clip(work // each, MIN_BOOTSTRAPS, BOOTSTRAPS)))

    def pick(self, data: SearchData, budget: float) -> Pick:
        study = self.spec.study
        spec = SearchSpec(data, study, self.spec.root)
        request = replace(spec.request(charges=self.charges), top=1)
        if self.spec.needs_census:
            census = fit_every_model(request, keep_table=False)
            pool, left, work = census.shortlist, census.left, census.work
        else:
            branching = Branching.begin(request)
            branching.run(budget)
            pool, left, work = branching.pool, branching.left, branching.work
        best = pool.take(pool.ranking(request.values(pool), 1)).masks
        return Pick(best[0] if len(best) else np.zeros(pool.terms, bool), not len(left), work)

    def cross_validate(self) -> tuple[Floats, list[Pick]]:
        """Held-out predictions as `beside_rivals` gives them, and each fold's pick."""
        outcomes = workers.distribute(_fold, self, self.plan.splits, "Cross-validating the search")
        predictions, picks = zip(*outcomes, strict=True)
        return self.plan.in_order(predictions), list(picks)

    def bootstrap(self) -> list[Pick]:
        return workers.distribute(_resample, self, range(self.bootstraps), "Bootstrapping the search")


def beside_rivals(data: SearchData, mask: Flags, columns: Floats) -> Floats:
    """Rows × predictions of a model, the full model and the kept model, for rows with these columns."""
    masks = np.array([mask, np.ones_like(mask), np.zeros_like(mask)])
    return data.predict(refit(data.problem, masks, tolerance=1e-10).beta, columns).T


def _fold(repeats: Repeats, split: Split) -> tuple[Floats, Pick]:
    training, columns = split_data(repeats.spec.data, repeats.plan, split)
    pick = repeats.pick(training, repeats.work / len(repeats.plan.splits) / 2)
    return beside_rivals(training, pick.mask, columns), pick


def _resample(repeats: Repeats, number: int) -> Pick:
    data = repeats.spec.data
    drawn, factors = draw_groups(data.rows, np.random.default_rng([repeats.spec.study.seed, 2, number]))
    rows = data.rows.take(drawn)
    rows = replace(rows, weights=rows.weights * factors)
    resample = SearchData.of(
        data.candidates, rows, data.problem.logistic, data.columns[drawn], len(data.rows)
    )
    return repeats.pick(resample, repeats.work / repeats.bootstraps / 2)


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
