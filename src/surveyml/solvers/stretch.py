"""Calibrating scores that are too timid or too bold, with one slope and an intercept for each output."""

import numpy as np

from surveyml.arrays import Floats
from surveyml.solvers.links import Link, fitting_loss, predictions

MAX_STRETCH = 3.0


def fit_stretch(
    scores: Floats, targets: Floats, weights: Floats, link: Link, slope: float | None = None
) -> tuple[float, Floats]:
    """The slope (unless given; from 0 to `MAX_STRETCH`) and the intercepts that fit `scores` best."""
    shares = weights / weights.sum()
    if link != "identity":  # Half a row of doubt for each class keeps a perfect fit finite.
        classes = 2 if link == "logit" else targets.shape[1]
        targets = (targets * weights.sum() + 0.5) / (weights.sum() + 0.5 * classes)
    if slope is None:
        point = _newton(scores, targets, shares, link, 1.0, free=True)
        if (slope := min(max(float(point[0]), 0.0), MAX_STRETCH)) == point[0]:
            return slope, point[1:]
    return slope, _newton(scores, targets, shares, link, slope, free=False)[1:]


def _newton(
    scores: Floats, targets: Floats, shares: Floats, link: Link, slope: float, *, free: bool
) -> Floats:
    """The slope and then the intercepts. The slope moves only if it is `free`."""

    def loss(point: Floats) -> float:
        return fitting_loss(point[0] * scores + point[1:], targets, shares, link)

    point, moving = np.append(slope, (1 - slope) * (shares @ scores)), slice(0 if free else 1, None)
    before = loss(point)
    for _ in range(50):
        p = predictions(point[0] * scores + point[1:], link)
        variance = np.ones_like(p) if link == "identity" else p * (1 - p) if link == "logit" else p
        hessian = np.diag(np.append((shares @ (variance * scores**2)).sum(), shares @ variance))
        hessian[0, 1:] = hessian[1:, 0] = shares @ (variance * scores)
        if link == "softmax":
            means = np.column_stack([(p * scores).sum(axis=1), p])
            hessian -= means.T @ (shares[:, None] * means)
        descent = np.append((shares @ ((targets - p) * scores)).sum(), shares @ (targets - p))
        step = np.zeros_like(point)
        step[moving] = np.linalg.lstsq(hessian[moving, moving], descent[moving], rcond=1e-10)[0]
        if step @ descent < 1e-8:
            return np.asarray(point + step)
        while (after := loss(point + step)) > before + 1e-12:
            step /= 2
        point, before = point + step, after
    return point
