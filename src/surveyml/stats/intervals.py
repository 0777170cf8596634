"""Estimates that carry their own linearisation, so that any design can give them an interval."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr, stdtrit

from surveyml.arrays import Flags, Floats
from surveyml.stats.design import Design


@dataclass(frozen=True)
class Linearised:
    """An estimate with its influence function."""

    value: float
    """NaN where it is undefined."""
    influence: Floats
    """Each row's share of the error, to first order."""
    cases: int | None = None
    """For a proportion, the rows that it is a proportion of."""
    bounds: tuple[float, float] = (-np.inf, np.inf)

    def through(
        self, value: float, slope: float, bounds: tuple[float, float] = (-np.inf, np.inf)
    ) -> "Linearised":
        """A smooth function of this estimate, by its value and derivative."""
        return Linearised(float(value), self.influence * slope, bounds=bounds)

    def interval(self, design: Design) -> tuple[float, float]:
        return self.interval_with(design.standard_error(self.influence), design.degrees_of_freedom)

    def interval_with(self, error: float, df: float) -> tuple[float, float]:
        """95%: Wilson's on the effective sample size for a proportion, else symmetric within the bounds."""
        if np.isnan(self.value):
            return np.nan, np.nan
        t = float(stdtrit(max(df, 1), 0.975))
        if self.cases is None:
            return max(self.value - t * error, self.bounds[0]), min(self.value + t * error, self.bounds[1])
        share = min(max(self.value, 0.0), 1.0)
        spread = share * (1 - share)
        pull = t**2 * (error**2 / spread if min(spread, error) > 1e-12 else 1 / self.cases)
        middle, half = (share + pull / 2) / (1 + pull), np.sqrt(pull * spread + pull**2 / 4) / (1 + pull)
        return float(min(max(middle - half, 0), share)), float(max(min(middle + half, 1), share))


def ratio(numerator: Floats | Flags, denominator: Floats | Flags | float, weights: Floats) -> Linearised:
    """The ratio of two weighted totals; a mean, where the denominator is 1."""
    total = float(np.sum(weights * denominator))
    if total == 0:
        return Linearised(np.nan, np.zeros(len(weights)))
    value = float(np.sum(weights * numerator)) / total
    return Linearised(value, weights * (numerator - value * denominator) / total)


def proportion(hits: Floats | Flags, among: Floats | Flags, weights: Floats) -> Linearised:
    estimate = ratio(hits, among, weights)
    return Linearised(estimate.value, estimate.influence, int(np.count_nonzero(among)))


def average(estimates: Sequence[Linearised], shares: Floats | None = None) -> Linearised:
    """The mean of several proportions, in which an undefined one counts as zero."""
    value = np.average(np.nan_to_num([estimate.value for estimate in estimates]), weights=shares)
    influence = np.average([estimate.influence for estimate in estimates], axis=0, weights=shares)
    return Linearised(float(value), influence, len(influence))


def difference_of_means(
    values: Floats, first: Flags, weights: Floats, design: Design
) -> tuple[float, float, float]:
    """The weighted means of the `first` rows and of the rest, and the p-value of their difference."""
    one, other = ratio(values * first, first, weights), ratio(values * ~first, ~first, weights)
    error = design.standard_error(one.influence - other.influence)
    freedom = min(design.degrees_of_freedom, int(first.sum()) - 1)
    if error == 0 or freedom < 1:
        return one.value, other.value, np.nan
    return one.value, other.value, float(2 * stdtr(freedom, -abs(one.value - other.value) / error))
