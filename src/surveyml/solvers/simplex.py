"""Least squares over weights that are not negative and sum to 1."""

import numpy as np

from surveyml.arrays import Flags, Floats

_TOLERANCE = 1e-10


def simplex_weights(gram: Floats) -> Floats:
    """The weights w that minimise w′Gw, for a positive semi-definite G (k × k).

    This is Wolfe's (1976) nearest point of a polytope: add the column that helps most, solve among those in
    use, and step back whenever a weight would turn negative. Of columns that tie, the first gets the weight.
    """
    # On the simplex a constant changes no solution, and this one keeps every system regular.
    gram = gram / (np.diag(gram).min() or 1.0) + 1
    weights = np.eye(len(gram))[_first_least(np.diag(gram))]
    for _ in range(10 * len(gram)):
        slopes = gram @ weights
        # In each column's own units, so that the rounding errors of a huge one do not pass for a descent.
        descents = (slopes - weights @ slopes) / np.sqrt(np.diag(gram))
        if descents.min() > -_TOLERANCE:
            break
        used = weights > 0
        used[_first_least(descents)] = True
        while (blocked := (target := _unbounded(gram, used)) < 0).any():
            steps = np.where(blocked, weights, np.inf) / np.where(blocked, weights - target, 1)
            weights = np.maximum(weights + steps.min() * (target - weights), 0)
            used[steps.argmin()] = False
        weights = target
    return np.asarray(weights)


def _unbounded(gram: Floats, used: Flags) -> Floats:
    """The best weights on the `used` columns that sum to 1, of either sign."""
    weights = np.zeros(len(gram))
    weights[used] = np.linalg.solve(gram[np.ix_(used, used)], np.ones(used.sum()))
    return np.asarray(weights / weights.sum())


def _first_least(values: Floats) -> int:
    return int(np.argmax(values <= values.min() + _TOLERANCE / 100))
