"""Summaries of one variable, most of them weighted."""

import numpy as np

from surveyml.arrays import Floats, Ints
from surveyml.runtime import workers


def mean_and_sd(values: Floats, weights: Floats) -> tuple[float, float]:
    """The weighted mean and standard deviation, with the total weight as the divisor of both."""
    total = weights.sum()
    mean = (weights * values).sum() / total
    return float(mean), float(np.sqrt((weights * (values - mean) ** 2).sum() / total))


def standard_scores(values: Floats, weights: Floats) -> Floats:
    """Values less their weighted mean, over their standard deviation unless that is zero."""
    mean, sd = mean_and_sd(values, weights)
    return (values - mean) / (sd or 1.0)


def group_means(groups: Ints, values: Floats, weights: Floats) -> Floats:
    """The weighted mean in each group. Groups count from 0, and none is empty."""
    return np.bincount(groups, weights * values) / np.bincount(groups, weights)


def quantile_rows(values: Floats, weights: Floats, probabilities: Floats | float) -> Ints:
    """The rows at which the running weight reaches each share, whatever the weights' scale."""
    order = np.argsort(values, kind="stable")
    shares = np.cumsum(weights[order]) / weights.sum()
    places = np.searchsorted(shares, np.asarray(probabilities) - 1e-10)
    return np.asarray(order[np.minimum(places, len(order) - 1)])


def weighted_quantiles(values: Floats, weights: Floats, probabilities: Floats | float) -> Floats:
    """Always values that occur."""
    return np.asarray(values[quantile_rows(values, weights, probabilities)])


def nearest(rising: Floats, wanted: Floats) -> Floats:
    """The closest of some rising values to each wanted one."""
    return rising[np.searchsorted((rising[1:] + rising[:-1]) / 2, wanted)]


def in_order_of_appearance(x: Floats) -> Floats:
    """The distinct values as they first occur: an order that renaming them cannot change."""
    workers.check()
    return x[np.sort(np.unique(x, return_index=True)[1])]
