"""Weighted means and shares with their covariance under any design, as R's `svymean` gives them."""

import numpy as np

from surveyml.arrays import Floats
from surveyml.inference.estimates import Estimates
from surveyml.inference.ratios import ratios
from surveyml.stats.design import Design
from surveyml.stats.intervals import Linearised


def means(columns: Floats, weights: Floats, design: Design) -> Estimates:
    """The mean of each column (rows × k) over the rows where it is not NaN.

    A share is the mean of an indicator, and a group's mean is that of a column with NaN outside the group.
    Without a declared design the standard error of a whole column is the usual SD / √n.
    """
    counted = weights[:, None] * ~np.isnan(columns)
    scores, size = np.hstack([counted * np.nan_to_num(columns), counted]), columns.shape[1]
    above, below = np.eye(size, 2 * size), np.eye(size, 2 * size, size)
    return ratios(lambda block: scores[block], scores.sum(axis=0), above, below, design)


def linearised(estimate: Linearised, design: Design) -> Estimates:
    """One ratio, score or gain with its design-based variance, ready to be pooled."""
    vcov = design.covariance(estimate.influence[:, None])
    return Estimates(np.array([estimate.value]), vcov, design.degrees_of_freedom)
