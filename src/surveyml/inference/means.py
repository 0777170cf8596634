"""Weighted means and shares with their covariance under any design, as R's `svymean` gives them."""

import numpy as np

from surveyml.arrays import Floats
from surveyml.inference.estimates import Estimates
from surveyml.stats.design import Design
from surveyml.stats.intervals import Linearised


def means(columns: Floats, weights: Floats, design: Design) -> Estimates:
    """The mean of each column (rows × k) over the rows where it is not NaN.

    A share is the mean of an indicator, and a group's mean is that of a column with NaN outside the group.
    Without a declared design the standard error of a whole column is the usual SD / √n.
    """
    counted = weights[:, None] * ~np.isnan(columns)
    with np.errstate(invalid="ignore"):
        values = (counted * np.nan_to_num(columns)).sum(axis=0) / counted.sum(axis=0)
    deviations = design.ratio_deviations(np.nan_to_num(counted * (columns - values)), counted)
    return Estimates(values, deviations.T @ deviations, design.degrees_of_freedom)


def linearised(estimate: Linearised, design: Design) -> Estimates:
    """One ratio, score or gain with its design-based variance, ready to be pooled."""
    vcov = design.covariance(estimate.influence[:, None])
    return Estimates(np.array([estimate.value]), vcov, design.degrees_of_freedom)
