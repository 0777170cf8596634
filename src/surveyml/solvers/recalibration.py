"""Recalibrating scores that are too timid or too bold, with one slope and an intercept for each output."""

import numpy as np

from surveyml.arrays import Floats
from surveyml.solvers.links import Link, fitting_loss, predictions
from surveyml.solvers.newton import Evaluation, climb

MAX_SLOPE = 3.0


def recalibrate(
    scores: Floats, targets: Floats, weights: Floats, link: Link, slope: float | None = None
) -> tuple[float, Floats]:
    """The slope (unless given; from 0 to `MAX_SLOPE`) and the intercepts that fit `scores` best."""
    shares = weights / weights.sum()
    if link != "identity":  # Half a row of doubt for each class keeps a perfect fit finite.
        classes = 2 if link == "logit" else targets.shape[1]
        targets = (targets * weights.sum() + 0.5) / (weights.sum() + 0.5 * classes)

    def at(parameters: Floats) -> Evaluation:
        """The parameters are the slope and then the intercepts."""
        index = parameters[0] * scores + parameters[1:]
        p = predictions(index, link)
        variance = np.ones_like(p) if link == "identity" else p * (1 - p) if link == "logit" else p
        information = np.diag(np.append((shares @ (variance * scores**2)).sum(), shares @ variance))
        information[0, 1:] = information[1:, 0] = shares @ (variance * scores)
        if link == "softmax":
            means = np.column_stack([(p * scores).sum(axis=1), p])
            information -= means.T @ (shares[:, None] * means)
        gradient = np.append((shares @ ((targets - p) * scores)).sum(), shares @ (targets - p))
        # Constant scores, and a softmax's intercepts, leave a direction in which nothing changes.
        information += 1e-11 * (1 + information.max()) * np.eye(len(gradient))
        return Evaluation(parameters, 2 * fitting_loss(index, targets, shares, link), gradient, information)

    if slope is None:
        best = climb(at, at(np.append(1.0, np.zeros(scores.shape[1]))), 1e-8).parameters
        if (slope := min(max(float(best[0]), 0.0), MAX_SLOPE)) == best[0]:
            return slope, best[1:]

    def at_that_slope(intercepts: Floats) -> Evaluation:
        point = at(np.append(slope, intercepts))
        return Evaluation(intercepts, point.deviance, point.gradient[1:], point.information[1:, 1:])

    return slope, climb(at_that_slope, at_that_slope((1 - slope) * (shares @ scores)), 1e-8).parameters
