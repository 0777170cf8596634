"""Raking, or iterative proportional fitting (Deming and Stephan, 1940).

Rows that share every raking category get the same adjustment, so the iterations run over the distinct
combinations of categories, which are usually a few hundred however many rows there are.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from surveyml.arrays import Floats, Ints
from surveyml.runtime import workers
from surveyml.stats.weighting import Adjustment

MAX_ITERATIONS = 2000
TOLERANCE = 1e-10
"""Iterations stop once no adjustment changes by more than this share of itself."""


@dataclass(frozen=True)
class PopulationMargin:
    categories: Ints
    """Each row's index into `shares`; one past the last where the row has no value."""
    shares: Floats
    """The population's, summing to 1. They apply among the rows that have a value."""

    def totals(self, weights: Floats | None) -> Floats:
        return np.bincount(self.categories, weights, len(self.shares) + 1)[:-1].astype(float)


def rake(margins: Sequence[PopulationMargin], weights: Floats, trim: float = 1) -> tuple[Adjustment, int]:
    """The factors that bring `weights` to the margins and keep their total, and the iterations taken.

    With `trim` under 1, the factors are capped at that quantile of the untrimmed ones and raked again, until
    that changes nothing. The cap always holds. The margins may not, so the caller must check them.
    """
    cells, firsts = _cells(margins)
    margins = [PopulationMargin(margin.categories[firsts], margin.shares) for margin in margins]
    totals = np.bincount(cells, weights).astype(float)
    factors, iterations = _iterate(margins, totals, np.ones(len(totals)), np.inf)
    if trim == 1:
        return Adjustment(factors[cells], 0), iterations
    # No cap under the mean adjustment can keep the total.
    cap = max(float(np.quantile(factors[cells], trim)), totals.sum() / totals[factors > 0].sum())
    factors, more = _iterate(margins, totals, factors, cap)
    trimmed = np.count_nonzero(factors[cells] >= cap * (1 - TOLERANCE))
    return Adjustment(factors[cells], int(trimmed)), iterations + more


def _cells(margins: Sequence[PopulationMargin]) -> tuple[Ints, Ints]:
    """Each row's combination of categories, from 0, and one row of each combination."""
    rows = len(margins[0].categories)
    cells = np.zeros(rows, dtype=np.int64)
    for margin in margins:
        cells = cells * (len(margin.shares) + 1) + margin.categories
        if cells.max() >= rows:
            cells = np.unique(cells, return_inverse=True)[1]
    examples = np.full(cells.max() + 1, -1)
    examples[cells] = np.arange(rows)
    return (np.cumsum(examples >= 0) - 1)[cells], examples[examples >= 0]


def _iterate(
    margins: Sequence[PopulationMargin], totals: Floats, factors: Floats, cap: float
) -> tuple[Floats, int]:
    for iteration in range(1, MAX_ITERATIONS + 1):
        workers.check()
        before, met = factors, True
        for margin in margins:
            current = margin.totals(totals * factors)
            wanted = margin.shares * current.sum()
            steps = np.divide(wanted, current, out=np.ones(len(current)), where=current > 0)
            factors = factors * np.append(steps, 1)[margin.categories]
            met &= bool(np.abs(steps - 1).max() <= TOLERANCE)
        met &= bool(factors.max() <= cap)
        factors = _capped(factors, totals, cap)
        if met or (np.abs(factors - before) <= TOLERANCE * before).all():
            return factors, iteration
    return factors, MAX_ITERATIONS


def _capped(factors: Floats, totals: Floats, cap: float) -> Floats:
    """None above the cap, with the rest scaled up to keep the total weight."""
    while (factors > cap).any():
        free = factors < cap
        rest = totals[free] @ factors[free]
        wanted = totals.sum() - cap * totals[~free].sum()
        factors = np.where(free, factors * (wanted / rest if rest > 0 else 0), cap)
    return factors
