"""Variance inflation factors."""

from collections.abc import Sequence

import numpy as np

from surveyml.arrays import Floats, Ints
from surveyml.solvers.matrices import r_factor


def variance_inflation(root: Floats, groups: Sequence[Ints]) -> Floats:
    """Fox and Monette's GVIF of each group of slopes, in a model of just these groups.

    `root` is a triangular R whose R'R is the slopes' information. A GVIF is the determinant of the group's
    information times that of its covariance; working from R keeps the digits that high powers would lose.
    Leading axes of `root` are separate models, and the groups are along the result's last axis.
    """
    chosen = root[..., np.concatenate(groups)]
    factor = r_factor(chosen / np.linalg.norm(chosen, axis=-2, keepdims=True))
    inverse = np.linalg.inv(factor).swapaxes(-1, -2)
    places = np.split(np.arange(factor.shape[-1]), np.cumsum([len(group) for group in groups])[:-1])
    logs = [_log_volume(factor[..., place]) + _log_volume(inverse[..., place]) for place in places]
    return np.asarray(np.exp(np.minimum(np.stack(logs, axis=-1), 700)))


def _log_volume(columns: Floats) -> Floats:
    """The log determinant of the columns' cross-products."""
    return np.asarray(2 * np.log(np.abs(np.diagonal(r_factor(columns), axis1=-2, axis2=-1))).sum(axis=-1))
