"""Wald tests and intervals, from estimates and their covariance."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from surveyml.arrays import Floats

_SINGULAR = 1e-11


@dataclass(frozen=True)
class Test:
    """An F test; where `df_residual` is infinite, a chi-squared test. NaN where it cannot be made."""

    statistic: float
    df: float
    df_residual: float
    p: float

    @classmethod
    def of(cls, chi_squared: float, df: float, df_residual: float = np.inf) -> "Test":
        if not (df > 0 and df_residual > 0):
            return cls(np.nan, df, df_residual, np.nan)
        chi_squared = max(chi_squared, 0.0)
        if np.isinf(df_residual):
            return cls(chi_squared, df, df_residual, float(special.chdtrc(df, chi_squared)))
        return cls(chi_squared / df, df, df_residual, float(special.fdtrc(df, df_residual, chi_squared / df)))


def wald_statistic(estimates: Floats, covariance: Floats) -> float:
    """b'V⁻¹b, or NaN where the covariance is singular, as with fewer clusters than estimates."""
    errors = np.sqrt(np.maximum(np.diag(covariance), 0))
    if not len(errors) or not (errors > 0).all():
        return np.nan
    eigenvalues, vectors = np.linalg.eigh(covariance / np.outer(errors, errors))
    if eigenvalues[0] < _SINGULAR * eigenvalues[-1]:
        return np.nan
    return float((((estimates / errors) @ vectors) ** 2 / eigenvalues).sum())


def wald_intervals(estimates: Floats, errors: Floats, df: float | Floats) -> tuple[Floats, Floats, Floats]:
    """Two-sided p-values and the ends of 95% intervals, from t; infinite degrees of freedom give z."""
    with np.errstate(divide="ignore", invalid="ignore"):
        p = 2 * special.stdtr(df, -np.abs(estimates / errors))
    reach = special.stdtrit(df, 0.975) * errors
    return p, estimates - reach, estimates + reach
