"""Given models fitted in full: coefficients, covariances and linear predictors."""

import math
from typing import NamedTuple

import numpy as np

from surveyml.arrays import Flags, Floats
from surveyml.runtime import workers
from surveyml.solvers.subsets.bare import aligned, entry
from surveyml.solvers.subsets.dense import combine
from surveyml.solvers.subsets.fitting import finish_logistic, gather_columns
from surveyml.solvers.subsets.records import ETA, FIXED, OUT, Problem, Stack, Wanted, new_stack


class Fits(NamedTuple):
    """One row for each model. Absent and aliased columns hold zeros."""

    beta: Floats
    inverse: Floats
    """Of the Hessian, or of the cross-products for a linear model."""
    eta: Floats
    """For each of the problem's rows, those of zero weight too, and signed as they are."""
    separated: Flags


def refit(
    problem: Problem,
    masks: Flags,
    starts: Floats | None = None,
    tolerance: float = 1e-14,
    exact: bool = False,
) -> Fits:
    """Fit the models, from the coefficients in `starts` if there are any.

    A logistic model's inverse may date from an earlier step, unless it is to be `exact`.
    """
    count, side = len(masks), len(problem.owners)
    beta = np.zeros((count, side)) if starts is None else starts.copy()
    fits = Fits(
        beta, np.zeros((count, side, side)), aligned(count, problem.x.shape[1]), np.zeros(count, bool)
    )
    running, stack = problem._replace(stop=workers.stop_flag()), new_stack(problem, 1)
    for warm in [starts is not None] + [True] * (exact and problem.logistic):
        _refit(running, stack, np.ascontiguousarray(masks), fits, warm, tolerance)
    workers.check()
    return fits


@entry
def _refit(problem: Problem, stack: Stack, masks: Flags, fits: Fits, warm: bool, tolerance: float) -> None:
    level = len(stack.nodes) - 1
    node, columns, beta = stack.nodes[level], stack.columns[level], stack.beta[level]
    for model in range(len(masks)):
        if problem.stop[0]:
            return
        for term in range(masks.shape[1]):
            stack.states[level, term] = FIXED if masks[model, term] else OUT
        gather_columns(problem, stack, level)
        if problem.logistic:
            if warm:
                for a in range(node.live):
                    beta[a] = fits.beta[model, columns[a]]
                combine(problem.x, columns, node.live, beta, stack.rows[level, ETA])
            node.floor, node.separated = 0.0, False
            wanted = Wanted(math.inf, math.inf, tolerance * problem.rows, warm)
            finish_logistic(problem, stack, level, wanted, 1.0 if warm else -1.0)
        combine(problem.x, columns, node.live, beta, fits.eta[model])
        fits.separated[model] = node.separated
        for column in range(len(problem.owners)):
            fits.beta[model, column] = 0.0
        for a in range(node.live):
            fits.beta[model, columns[a]] = beta[a]
            for b in range(node.live):
                fits.inverse[model, columns[a], columns[b]] = stack.inverse[level, a, b]
