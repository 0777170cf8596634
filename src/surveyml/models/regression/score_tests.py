"""Would more columns improve a fitted regression? Score tests answer without refitting it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from surveyml.arrays import Floats, Ints
from surveyml.inference.wald import Test, wald_statistic
from surveyml.models.regression import Regression
from surveyml.solvers.matrices import row_blocks

_NOTHING_NEW = 1e-9


@dataclass(frozen=True)
class Addition:
    test: Test
    """The exact F test for plain least squares, Rao's for another likelihood, or the robust score test."""
    share: float
    """The share of the model's unexplained variation that the columns would explain."""


def score_tests(fit: Regression, added: Floats, groups: Sequence[Ints]) -> list[Addition]:
    """Test each group of the `added` columns alone. The columns should be of moderate size, about 1."""
    parameters = np.pad(fit.parameters.reshape(fit.equations, -1), [(0, 0), (0, added.shape[1])]).ravel()
    gradient, information = np.zeros(len(parameters)), np.zeros((len(parameters),) * 2)
    for block in row_blocks(len(added), len(parameters) // fit.equations):
        point = fit.likelihood.take(block).widened(added[block]).at(parameters)
        gradient += point.gradient
        information += point.information
    net, sizes = net_scores(information, fit.equations, added.shape[1])
    places = np.arange(len(sizes)).reshape(fit.equations, -1)
    contrasts = [
        net[:, own] @ whitening(net[:, own].T @ information @ net[:, own], sizes[own])
        for own in (places[:, group].ravel() for group in groups)
    ]
    variance = None
    if fit.rows.design_based or not fit.family.assumes_variance:
        variance = fit.rows.design.covariance_of(
            lambda block: fit.likelihood.take(block).widened(added[block]).scores(parameters), len(parameters)
        )
    return [
        _addition(fit, gradient @ each, None if variance is None else each.T @ variance @ each)
        for each in contrasts
    ]


def net_scores(information: Floats, equations: int, added: int) -> tuple[Floats, Floats]:
    """Contrasts for each new parameter's score, net of what the old absorb; and its information before that.

    The new parameters are the last `added` of each equation.
    """
    places = np.arange(len(information)).reshape(equations, -1)
    old, new = places[:, :-added].ravel(), places[:, -added:].ravel()
    net = np.eye(len(information))[:, new]
    net[old] = -np.linalg.solve(information[np.ix_(old, old)], information[np.ix_(old, new)])
    return net, np.diag(information)[new]


def whitening(information: Floats, sizes: Floats, least: float = _NOTHING_NEW) -> Floats:
    """Combinations of net scores with unit information, less those that keep little of their `sizes`."""
    scales = np.divide(1, np.sqrt(sizes), out=np.zeros(len(sizes)), where=sizes > 0)
    eigenvalues, vectors = np.linalg.eigh(information * np.outer(scales, scales))
    useful = eigenvalues > least
    return np.asarray(scales[:, None] * vectors[:, useful] / np.sqrt(eigenvalues[useful]))


def _addition(fit: Regression, score: Floats, variance: Floats | None) -> Addition:
    fall, size = float(score @ score), len(score)
    share = fall / (fit.deviance if fit.family.is_number else float(fit.rows.weights.sum()))
    if variance is not None:
        test = Test.of(wald_statistic(score, variance), size, fit.rows.design.model_df(fit.width)[0])
    elif fit.family.least_squares:
        df = len(fit.rows) - len(fit.parameters) - size
        test = Test.of(df * share / max(1 - share, 1e-15), size, df)
    else:
        test = Test.of(fall, size)
    return Addition(test, share)
