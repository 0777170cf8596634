"""From response propensities to adjustments of the respondents' weights."""

from dataclasses import dataclass

import numpy as np

from surveyml.arrays import Flags, Floats, Ints
from surveyml.solvers.univariate import group_means, weighted_quantiles
from surveyml.stats.disclosure import far_enough_apart

MIN_IN_CLASS = 5
"""A class with fewer respondents is merged with its neighbour."""


@dataclass(frozen=True)
class Adjustment:
    factors: Floats
    """What each base weight is multiplied by; zero for a nonrespondent."""
    trimmed: int
    """How many respondents' factors were capped."""
    classes: Ints | None = None
    """Each row's propensity class, from 0 for the lowest."""


def adjust(
    propensities: Floats, responded: Flags, weights: Floats, trim: float, classes: int | None = None
) -> Adjustment:
    """Inverse propensities, or inverse response rates of propensity `classes`, capped at a quantile.

    One constant then brings the respondents' total weight to that of the whole sample.
    """
    groups = None if classes is None else propensity_classes(propensities, responded, weights, classes)
    if groups is not None:
        propensities = group_means(groups, responded * 1.0, weights)[groups]
    inverse = np.divide(1, propensities, out=np.zeros(len(weights)), where=responded)
    cap = np.quantile(inverse[responded], trim)
    factors = np.minimum(inverse, cap)
    return Adjustment(factors * weights.sum() / (factors @ weights), int((inverse > cap).sum()), groups)


def propensity_classes(propensities: Floats, responded: Flags, weights: Floats, count: int) -> Ints:
    """Classes of about equal weight, each with enough respondents to stand for it."""
    edges = weighted_quantiles(propensities, weights, np.arange(1, count) / count)
    below = np.searchsorted(np.sort(propensities[responded]), edges, side="right")
    kept = np.searchsorted(below, far_enough_apart(below, int(responded.sum()), MIN_IN_CLASS))
    return np.searchsorted(edges[kept], propensities)


def design_effect(weights: Floats) -> float:
    """Kish's: how much unequal weights inflate the variance of a mean."""
    return float(np.mean(weights**2) / np.mean(weights) ** 2)
