"""Ratios of weighted totals under any design, such as means and shares within groups."""

from collections.abc import Callable

import numpy as np

from surveyml.arrays import Floats
from surveyml.inference.estimates import Estimates
from surveyml.stats.design import Design
from surveyml.stats.intervals import Linearised


def ratios(
    scores: Callable[[slice], Floats], totals: Floats, above: Floats, below: Floats, design: Design
) -> Estimates:
    """The ratios `above @ totals / below @ totals`, as R's `svyratio` gives them. One over zero is NaN.

    `scores` gives the weighted values of a run of rows (rows × k), whose sums are `totals`. `above` and
    `below` are ratios × k. Many ratios of few totals cost little more than the totals do.
    """
    defined = below @ totals > 0
    above, below = above[defined], below[defined]
    values, vcov = np.full(len(defined), np.nan), np.zeros((len(defined), len(defined)))
    values[defined] = (above @ totals) / (below @ totals)
    residuals = above - values[defined, None] * below
    vcov[np.ix_(defined, defined)] = design.ratio_covariance(scores, totals, residuals, below)
    return Estimates(values, vcov, design.degrees_of_freedom)


def linearised(estimate: Linearised, design: Design) -> Estimates:
    """One ratio, score or gain with its design-based variance, ready to be pooled."""
    vcov = design.covariance(estimate.influence[:, None])
    return Estimates(np.array([estimate.value]), vcov, design.degrees_of_freedom)
