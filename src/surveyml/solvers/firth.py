"""Firth's penalised logit, for two or more classes: the likelihood times the root of its information.

Its estimates are finite even where the classes are separated.
"""

from functools import partial

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from surveyml.arrays import Floats
from surveyml.errors import FitError
from surveyml.solvers.logit import Logit, add_information, softmax_beyond_base
from surveyml.solvers.matrices import blocks_of, quadratic_forms
from surveyml.solvers.newton import Evaluation
from surveyml.solvers.secant import lbfgs

_MAX_STEPS = 1000


def firth(logit: Logit) -> Floats:
    """The parameters at the penalised maximum.

    The penalty's exact curvature is costly, so secant (BFGS) updates learn what `penalised` leaves out.
    """
    parameters, converged = lbfgs(logit, partial(penalised, logit), _MAX_STEPS)
    if not converged:
        raise FitError("Firth's penalised likelihood did not converge")
    return parameters


def penalised(logit: Logit, parameters: Floats) -> Evaluation:
    """The penalised deviance and gradient, and the information of the rows with their leverages added.

    The penalty acts much like such pseudo-observations, which outweigh a rare category with small weights.
    """
    point = logit.at(parameters)
    try:
        factor = cho_factor(point.information, check_finite=False)
    except np.linalg.LinAlgError:
        return Evaluation(parameters, np.inf, point.gradient, point.information)
    equations, width = logit.equations, logit.matrix.shape[1]
    inverse = cho_solve(factor, np.eye(len(parameters))).reshape((equations, width) * 2)
    adjustment, added = np.zeros((equations, width)), np.zeros((equations, width) * 2)
    for block, x in blocks_of(logit.matrix):
        p = softmax_beyond_base(parameters.reshape(equations, width) @ x.T)[0]
        # The covariance of each row's log odds: equations × equations × rows.
        spread = np.empty((equations, *p.shape))
        for r, s in zip(*np.tril_indices(equations), strict=True):
            spread[r, s] = spread[s, r] = quadratic_forms(x, inverse[r, :, s])
        own, mixed = np.einsum("ssn->sn", spread), np.einsum("rsn,sn->rn", spread, p)
        pull = own - 2 * mixed
        adjustment += (logit.weights[block] * p * (pull - (p * pull).sum(axis=0)) / 2) @ x
        leverages = np.maximum(logit.weights[block] * (p * (own - mixed)).sum(axis=0), 0)
        add_information(added, x, leverages * (equations + 1) / (2 * equations), p)
    deviance = point.deviance - 2 * float(np.log(np.diag(factor[0])).sum())
    information = point.information + added.reshape(point.information.shape)
    return Evaluation(parameters, deviance, point.gradient + adjustment.ravel(), information)
