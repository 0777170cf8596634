"""Given models fitted to full precision, for their coefficients."""

import math
from typing import NamedTuple

import numpy as np

from surveyml.arrays import Flags, Floats
from surveyml.runtime import workers
from surveyml.solvers.subsets.bare import entry
from surveyml.solvers.subsets.dense import combine
from surveyml.solvers.subsets.fitting import finish_logistic, gather_columns
from surveyml.solvers.subsets.records import ETA, FIXED, OUT, NodePath, SubsetProblem, Wanted, new_path


class Refits(NamedTuple):
    """One row for each model, and a column for each of the problem's."""

    beta: Floats
    estimated: Flags
    """False for the absent and the aliased columns, whose coefficients are zero."""
    separated: Flags


def refit(
    problem: SubsetProblem, masks: Flags, starts: Floats | None = None, tolerance: float = 1e-14
) -> Refits:
    """Fit the models, from the coefficients in `starts` if there are any."""
    count, side = len(masks), len(problem.owners)
    beta = np.zeros((count, side)) if starts is None else starts.copy()
    fits = Refits(beta, np.zeros((count, side), bool), np.zeros(count, bool))
    running, path = problem._replace(stop=workers.stop_flag()), new_path(problem, 1)
    _refit(running, path, np.ascontiguousarray(masks), fits, starts is not None, tolerance)
    workers.check()
    return fits


@entry
def _refit(
    problem: SubsetProblem, path: NodePath, masks: Flags, fits: Refits, warm: bool, tolerance: float
) -> None:
    level = len(path.nodes) - 1
    node, columns, beta = path.nodes[level], path.columns[level], path.beta[level]
    for model in range(len(masks)):
        if problem.stop[0]:
            return
        for term in range(masks.shape[1]):
            path.states[level, term] = FIXED if masks[model, term] else OUT
        gather_columns(problem, path, level)
        if problem.logistic:
            if warm:
                for a in range(node.live):
                    beta[a] = fits.beta[model, columns[a]]
                combine(problem.x, columns, node.live, beta, path.rows[level, ETA])
            node.floor, node.separated = 0.0, False
            wanted = Wanted(math.inf, math.inf, tolerance * problem.rows, warm)
            finish_logistic(problem, path, level, wanted, 1.0 if warm else -1.0)
        fits.separated[model] = node.separated
        for column in range(len(problem.owners)):
            fits.beta[model, column] = 0.0
        for a in range(node.live):
            fits.beta[model, columns[a]], fits.estimated[model, columns[a]] = beta[a], True
