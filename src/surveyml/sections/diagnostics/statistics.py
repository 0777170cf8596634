"""The statistics behind the checks of a regression's assumptions."""

import numpy as np

from surveyml.arrays import Floats, Ints
from surveyml.inference.wald import Test
from surveyml.solvers.univariate import standard_scores
from surveyml.stats.design import Design


def skewness_and_kurtosis(residuals: Floats, weights: Floats) -> tuple[float, float]:
    """The kurtosis is the excess over a normal distribution's."""
    scores = standard_scores(residuals, weights)
    squares, shares = scores**2, weights / weights.sum()
    return float(shares @ (squares * scores)), float(shares @ squares**2 - 3)


def jarque_bera(rows: int, skewness: float, kurtosis: float) -> Test:
    return Test.of(rows * (skewness**2 / 6 + kurtosis**2 / 24), 2)


def durbin_watson(residuals: Floats) -> float:
    return float(np.square(np.diff(residuals)).sum() / (residuals @ residuals))


def autocorrelations(residuals: Floats, lags: int) -> Floats:
    """At lags from 1."""
    centred = residuals - residuals.mean()
    total = centred @ centred
    return np.array([centred[lag:] @ centred[:-lag] / total for lag in range(1, lags + 1)])


def association(first: Floats, second: Floats, weights: Floats, design: Design) -> Test:
    """The design-based test that two variables are uncorrelated."""
    products = weights * standard_scores(first, weights) * standard_scores(second, weights)
    error = design.standard_error(products) or np.nan
    return Test.of((products.sum() / error) ** 2, 1, design.degrees_of_freedom)


def quantile_bins(values: Floats, count: int) -> Ints:
    """Each value's bin, from 0: about equally full, or one per value if few. Ties share a bin."""
    ordered = np.sort(values)
    edges = ordered[1:][np.diff(ordered) > 0]
    if len(edges) >= count:
        edges = np.unique(
            ordered[np.ceil(np.arange(1, count) * (len(values) - 1) / count + 1e-9).astype(int)]
        )
    return np.searchsorted(edges[edges > ordered[0]], values, side="right")


def hosmer_lemeshow(bins: Ints, outcome: Floats, probabilities: Floats) -> Test:
    rows, observed, expected = (np.bincount(bins, each) for each in (None, outcome, probabilities))
    variances = np.maximum(expected * (1 - expected / rows), 1e-12)
    return Test.of(float(((observed - expected) ** 2 / variances).sum()), len(rows) - 2)
