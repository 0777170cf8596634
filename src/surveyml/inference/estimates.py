"""Estimates with their covariance, from which every standard error, interval and Wald test follows."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from surveyml.arrays import Flags, Floats, Ints
from surveyml.errors import Note
from surveyml.inference.wald import Test, wald_intervals, wald_statistic


@dataclass(frozen=True)
class Estimates:
    values: Floats
    vcov: Floats
    df: float
    """For t and F, with complete data; infinite where the tests are z and chi-squared."""
    adjusted: bool = field(default=False, kw_only=True)
    """Whether `df` is a design's own, not less the model's, so that joint tests are adjusted as in Stata."""
    notes: tuple[Note, ...] = field(default=(), kw_only=True)
    """What the variance method has to say."""

    @property
    def se(self) -> Floats:
        return np.asarray(np.sqrt(np.maximum(np.diag(self.vcov), 0)))

    @property
    def df_each(self) -> Floats:
        """The degrees of freedom of each estimate, which differ after pooling."""
        return np.full(len(self.values), self.df, dtype=float)

    def table(self) -> dict[str, Floats]:
        """The columns estimate, se, p, low, high (95%) and df, which is missing for a z test."""
        df = self.df_each
        p, low, high = wald_intervals(self.values, self.se, df)
        shown = np.where(np.isinf(df), np.nan, df)
        return {"estimate": self.values, "se": self.se, "p": p, "low": low, "high": high, "df": shown}

    def linear(self, combinations: Floats) -> Self:
        """The estimates of some linear combinations, one to a row."""
        return replace(
            self, values=combinations @ self.values, vcov=combinations @ self.vcov @ combinations.T
        )

    def through(self, values: Floats, gradient: Floats) -> Self:
        """The estimates of a smooth function by the delta method. `gradient` is values × these estimates."""
        return replace(self.linear(gradient), values=values)

    def take(self, chosen: Flags | Ints) -> Self:
        return self.linear(np.eye(len(self.values))[chosen])

    def test(self) -> Test:
        """The Wald test that they are all zero."""
        return self._test(wald_statistic(self.values, self.vcov), self.df)

    def _test(self, chi_squared: float, df_residual: float) -> Test:
        """With Korn and Graubard's (1990) adjustment where it applies."""
        size = len(self.values)
        share = max(1 - (size - 1) / self.df, 0) if self.adjusted and self.df else 1
        return Test.of(chi_squared * share, size, df_residual * share)
