"""Quasi-Newton search, for likelihoods whose exact curvature is costly but can be approximated."""

from collections.abc import Callable

import numpy as np

from surveyml.arrays import Floats
from surveyml.solvers.newton import SMALL_STEP, Evaluation, Likelihood, bounded, descend, newton_step

_MEMORY = 10


def lbfgs(
    likelihood: Likelihood,
    at: Callable[[Floats], Evaluation],
    max_steps: int,
    patience: float = np.inf,
    start: Floats | None = None,
) -> tuple[Floats, bool]:
    """The best parameters found, and whether they converged. `at` stands in for the likelihood's own.

    Secant (limited-memory BFGS) updates learn what the approximate information leaves out. The search gives
    up after `patience` steps that fail to cut the remaining gain tenfold.
    """
    point, gain = at(likelihood.start() if start is None else start), np.inf
    pairs: list[tuple[Floats, Floats]] = []
    for _ in range(max_steps):
        step = _secant_step(point, pairs)
        previous_gain, gain, length = gain, float(step @ point.gradient), np.abs(step).max(initial=0)
        if length < SMALL_STEP or gain < 1e-20:
            return point.parameters + step, True
        if (patience := patience - (gain > previous_gain / 10)) < 0:
            break
        previous, point = point, descend(at, point, bounded(likelihood, point.parameters, step))
        move, change = point.parameters - previous.parameters, previous.gradient - point.gradient
        # Over a long move the information changes too much for old secants to help.
        is_near = length < 0.5 and move @ change > 0
        pairs = [*pairs[1 - _MEMORY :], (move, change)] if is_near else []
    return point.parameters, False


def _secant_step(point: Evaluation, pairs: list[tuple[Floats, Floats]]) -> Floats:
    """The two loops of limited-memory BFGS, around the information matrix."""
    rest, shares = point.gradient.copy(), []
    for move, change in reversed(pairs):
        shares.append(move @ rest / (move @ change))
        rest -= shares[-1] * change
    step = newton_step(Evaluation(point.parameters, point.deviance, rest, point.information))
    for (move, change), share in zip(pairs, reversed(shares), strict=True):
        step += (share - change @ step / (move @ change)) * move
    return step
