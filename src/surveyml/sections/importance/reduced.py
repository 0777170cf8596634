"""A regression refitted without each variable in turn, all from the full fit.

Dropping a variable holds its coefficients at zero. One step along the full fit's information matrix solves
that exactly for least squares. Otherwise more steps along the same matrix reach the maximum with
gradients alone, and one pass over the rows gives the gradients of all the reduced models.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from surveyml.arrays import Flags, Floats
from surveyml.models.regression import Regression
from surveyml.sections.effects.scenarios import columns_of
from surveyml.solvers.matrices import row_blocks

_CONVERGED = 1e-11
"""The squared length of the last step, in standard errors."""
_SLOWEST = 0.5
_INVOLVED = 1e-7

_Restriction = Callable[[Floats], Floats]


def reduced_predictions(fit: Regression, values: Floats) -> list[Floats | None]:
    """Predictions for `values` without each variable; None where only a fit from scratch will do."""
    variables = range(values.shape[1])
    if fit.separation is not None or not fit.intercept:
        return [None for _ in variables]
    inverse, parts = np.linalg.inv(fit.information), fit.made_up_of(np.flatnonzero(~fit.kept), _INVOLVED)
    columns = [columns_of(fit.basis, position) for position in variables]
    restrictions = [_restriction(fit, inverse, own) for own in columns]
    parameters = np.array([restrict(fit.parameters) for restrict in restrictions])
    # Without a variable that made another's column redundant, that column comes back.
    solved = np.array([not (parts[own[fit.kept]].any(axis=0) & ~own[~fit.kept]).any() for own in columns])
    if not fit.family.least_squares:
        solved &= _climb(fit, inverse, restrictions, parameters)
    matrix = fit.basis.matrix(values)
    return [
        replace(fit, parameters=own).model.form.predict(matrix) if able else None
        for own, able in zip(parameters, solved, strict=True)
    ]


def _restriction(fit: Regression, inverse: Floats, columns: Flags) -> _Restriction:
    """Takes parameters to the nearest, by the information, in which these columns' coefficients are zero."""
    contrasts = fit.contrasts(np.append(columns, False)[fit.positions])
    moved = inverse @ contrasts
    pull = np.linalg.solve(contrasts.T @ moved, moved.T)
    return lambda parameters: np.asarray(parameters - parameters @ contrasts @ pull)


def _climb(fit: Regression, inverse: Floats, restrictions: list[_Restriction], parameters: Floats) -> Flags:
    """Move each row of `parameters` to its maximum, and say which got there. A slow one is given up."""
    lengths, active = np.full(len(parameters), np.inf), np.arange(len(parameters))
    while active.size:
        with np.errstate(all="ignore"):
            free = _gradients(fit, parameters[active]) @ inverse
            moves = np.array([restrictions[model](own) for model, own in zip(active, free, strict=True)])
            latest = (moves @ fit.information * moves).sum(axis=1)
        parameters[active] += moves
        going = (latest > _CONVERGED) & (latest < _SLOWEST * lengths[active])
        lengths[active], active = latest, active[going]
    return lengths <= _CONVERGED


def _gradients(fit: Regression, parameters: Floats) -> Floats:
    """Models × parameters."""
    gradients = np.zeros_like(parameters)
    for block in row_blocks(len(fit.rows), parameters.shape[1]):
        gradients += fit.likelihood.take(block).gradients(parameters)
    return gradients
