"""Rubin's rules: one inference from the analyses of several random completions."""

from dataclasses import dataclass

import numpy as np

from surveyml.arrays import Flags, Floats
from surveyml.inference.wald import Test, wald_statistic


@dataclass(frozen=True)
class Pooled:
    draws: Floats
    """Completions × estimates."""
    within: Floats
    """The mean of the completions' covariance matrices."""
    complete_df: float
    """The finite degrees of freedom that complete data would have."""

    @property
    def estimates(self) -> Floats:
        return np.asarray(self.draws.mean(axis=0))

    @property
    def between(self) -> Floats:
        """What the completions' disagreement adds to the covariance."""
        count, deviations = len(self.draws), self.draws - self.estimates
        return np.asarray(deviations.T @ deviations * (1 + 1 / count) / (count - 1))

    @property
    def covariance(self) -> Floats:
        return self.within + self.between

    @property
    def df(self) -> Floats:
        """Barnard and Rubin's, for each estimate."""
        return np.asarray(self._limited(self._shares**2 / (len(self.draws) - 1), self._shares))

    @property
    def missing_information(self) -> Floats:
        return np.asarray(1 - (1 - self._shares) * (self.df + 1) / (self.df + 3))

    def test(self, chosen: Flags) -> Test:
        """That the chosen estimates are all zero: the D1 of Li, Raghunathan and Rubin (1991).

        Its denominator degrees of freedom are limited by the complete data's, as Barnard and Rubin's are, so
        the test of one estimate is the square of its t test.
        """
        size, block = int(chosen.sum()), np.ix_(chosen, chosen)
        statistic = wald_statistic(self.estimates[chosen], self.within[block])
        if np.isnan(statistic):
            return Test.of(np.nan, size, self.complete_df)
        units = np.outer(*[np.sqrt(np.diag(self.within)[chosen])] * 2)
        increase = np.trace(np.linalg.solve(self.within[block] / units, self.between[block] / units)) / size
        share, t = increase / (1 + increase), size * (len(self.draws) - 1)
        if size == 1 or t <= 4:
            inverse = share**2 / (t * (1 + 1 / size) / 2)
        else:
            inverse = share**2 / (4 * share**2 + (t - 4) * (1 - 2 * (1 - share) / t) ** 2)
        return Test.of(statistic / (1 + increase), size, float(self._limited(inverse, share)))

    @property
    def _shares(self) -> Floats:
        """The share of each variance that is due to the missing values."""
        with np.errstate(invalid="ignore"):
            return np.asarray(np.diag(self.between) / np.diag(self.covariance))

    def _limited(self, inverse_df: Floats | float, shares: Floats | float) -> Floats | float:
        """Large-sample degrees of freedom, given as their inverse, combined with the observed data's."""
        observed = (self.complete_df + 1) / (self.complete_df + 3) * self.complete_df * (1 - shares)
        return observed / (1 + observed * inverse_df)
