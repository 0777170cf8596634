"""Variance inflation factors."""

from collections.abc import Sequence

import numpy as np
from scipy.linalg import solve_triangular

from surveyml.arrays import Floats, Ints
from surveyml.solvers.matrices import r_factor


def variance_inflation(root: Floats, groups: Sequence[Ints]) -> Floats:
    """Fox and Monette's GVIF of each group of slopes, in a model of just these groups.

    `root` is a triangular R whose R'R is the slopes' information. A GVIF is the determinant of the group's
    information times that of its covariance; working from R keeps the digits that high powers would lose.
    """
    chosen = root[:, np.concatenate(groups)]
    factor = r_factor(chosen / np.linalg.norm(chosen, axis=0))
    inverse = solve_triangular(factor, np.eye(len(factor)))
    places = np.split(np.arange(len(factor)), np.cumsum([len(group) for group in groups])[:-1])
    logs = [_log_volume(factor[:, place]) + _log_volume(inverse[place].T) for place in places]
    return np.asarray(np.exp(np.minimum(logs, 700)))


def _log_volume(columns: Floats) -> float:
    """The log determinant of the columns' cross-products."""
    return 2 * float(np.log(np.abs(np.diag(r_factor(columns)))).sum())
