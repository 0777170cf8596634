"""Rubin's rules: one inference from the analyses of several imputations or plausible values."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from surveyml.arrays import Floats
from surveyml.inference.estimates import Estimates
from surveyml.inference.wald import Test, wald_statistic

_LARGE_DF = 1e12


def pool(each: Sequence[Estimates], *, plausible: bool = False) -> Estimates:
    """The pooled estimates; a single analysis is returned as it is.

    `plausible` says that the analyses are of plausible values, which changes the degrees of freedom a little.
    """
    first, count = each[0], len(each)
    if count == 1:
        return first
    draws = np.array([one.values for one in each])
    deviations = draws - draws.mean(axis=0)
    between = deviations.T @ deviations * (1 + 1 / count) / (count - 1)
    return Pooled(
        draws.mean(axis=0),
        np.mean([one.vcov for one in each], axis=0) + between,
        min(_LARGE_DF, *(one.df for one in each)),
        between,
        count,
        plausible,
        adjusted=first.adjusted,
        notes=next((one.notes for one in each if one.notes), ()),
    )


@dataclass(frozen=True)
class Pooled(Estimates):
    between: Floats
    """What the disagreement of the analyses adds to `vcov`."""
    count: int
    plausible: bool

    @property
    def df_each(self) -> Floats:
        return np.asarray(self._limited(self._shares**2 / (self.count - 1), self._shares))

    @property
    def missing_information(self) -> Floats:
        return np.asarray(1 - (1 - self._shares) * (self.df_each + 1) / (self.df_each + 3))

    def table(self) -> dict[str, Floats]:
        return super().table() | {"missing_information": self.missing_information}

    def linear(self, combinations: Floats) -> Self:
        return replace(super().linear(combinations), between=combinations @ self.between @ combinations.T)

    def test(self) -> Test:
        """The D1 of Li, Raghunathan and Rubin (1991).

        Its denominator degrees of freedom are limited by the complete data's, as those of each estimate are,
        so the test of one estimate is the square of its t test.
        """
        size, within = len(self.values), self.vcov - self.between
        statistic = wald_statistic(self.values, within)
        if np.isnan(statistic):
            return self._test(np.nan, self.df)
        units = np.outer(*[np.sqrt(np.diag(within))] * 2)
        increase = np.trace(np.linalg.solve(within / units, self.between / units)) / size
        share, t = increase / (1 + increase), size * (self.count - 1)
        if size == 1 or t <= 4:
            inverse = share**2 / (t * (1 + 1 / size) / 2)
        else:
            inverse = share**2 / (4 * share**2 + (t - 4) * (1 - 2 * (1 - share) / t) ** 2)
        return self._test(statistic / (1 + increase), float(self._limited(inverse, share)))

    @property
    def _shares(self) -> Floats:
        """The share of each variance that is due to the missing values."""
        total = np.diag(self.vcov)
        return np.asarray(np.diag(self.between) / np.where(total == 0, 1, total))

    def _limited(self, inverse_df: Floats | float, shares: Floats | float) -> Floats | float:
        """Large-sample degrees of freedom, given as their inverse, combined with the observed data's.

        For imputations these are Barnard and Rubin's (1999), as in R's mice. For plausible values they are
        those of R's mitools and survey, whose observed share leaves out the factor 1 + 1/m.
        """
        known = (1 - shares) / (1 - shares / (self.count + 1) if self.plausible else 1)
        observed = (self.df + 1) / (self.df + 3) * self.df * known
        return observed / (1 + observed * inverse_df)
