"""From a model's scores to its predictions, and the losses of those."""

from typing import Literal

import numpy as np
from scipy.special import logit, xlogy

from surveyml.arrays import Floats

Link = Literal["identity", "logit", "softmax", "log"]

_MAX_LOG = 200


def predictions(scores: Floats, link: Link) -> Floats:
    """Outputs lie along the last axis."""
    if link == "identity":
        return scores
    if link == "logit":
        return np.asarray(0.5 + 0.5 * np.tanh(0.5 * scores))
    if link == "log":
        return np.exp(np.minimum(scores, _MAX_LOG))
    odds = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return np.asarray(odds / odds.sum(axis=-1, keepdims=True))


def scores_of(predicted: Floats, link: Link, floor: float) -> Floats:
    """The inverse of `predictions`, with probabilities and counts kept `floor` away from their limits."""
    if link == "identity":
        return predicted
    kept = np.clip(predicted, floor, None if link == "log" else 1 - floor)
    return np.asarray(logit(kept) if link == "logit" else np.log(kept))


def null_scores(targets: Floats, weights: Floats, link: Link) -> Floats:
    """The scores that predict the weighted mean."""
    return scores_of(weights @ targets / weights.sum(), link, 1e-6)


def squared_error(predicted: Floats, targets: Floats, weights: Floats) -> float:
    """The weighted mean squared error; for probabilities, the Brier score."""
    return float((weights @ np.square(predicted - targets)).sum() / weights.sum())


def fitting_loss(scores: Floats, targets: Floats, weights: Floats, link: Link) -> float:
    """The weighted mean of half the squared error, or of the negative log-likelihood."""
    if link == "identity":
        return squared_error(scores, targets, weights) / 2
    if link == "log":  # With what makes it half the deviance, and so never negative.
        normaliser = predictions(scores, link) + xlogy(targets, targets) - targets
    elif link == "logit":
        normaliser = np.maximum(scores, 0) + np.log1p(np.exp(-np.abs(scores)))
    else:
        top = scores.max(axis=1, keepdims=True)
        normaliser = top + np.log(np.exp(scores - top).sum(axis=1, keepdims=True))
    return float(((weights @ normaliser).sum() - (weights @ (targets * scores)).sum()) / weights.sum())
