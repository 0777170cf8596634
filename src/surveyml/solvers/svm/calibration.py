"""From decision values to probabilities, fitted on values that were held out."""

import itertools

import numpy as np

from surveyml.arrays import Flags, Floats
from surveyml.solvers.newton import Evaluation, climb
from surveyml.solvers.univariate import mean_and_sd

SCHEMES = ("one_against_one", "one_against_all")


def contrasts(classes: int, scheme: str) -> Floats:
    """Classes × machines: the side, +1 or −1, that a class takes in each machine, or 0 if it takes none."""
    if classes == 2:
        return np.array([[-1.0], [1.0]])
    identity = np.eye(classes)
    if scheme == "one_against_all":
        return 2 * identity - 1
    return np.column_stack([identity[a] - identity[b] for a, b in itertools.combinations(range(classes), 2)])


def class_scores(decisions: Floats, sides: Floats) -> Floats:
    """Rows × classes, highest for the predicted class. Pairs vote, and their margins break ties."""
    if len(sides) == 2:
        return decisions * sides.T / 2
    if sides.all():
        return decisions
    margins = decisions @ sides.T
    votes = (decisions > 0) @ (sides.T > 0).astype(float) + (decisions <= 0) @ (sides.T < 0).astype(float)
    return np.asarray(votes + margins / (3 * (np.abs(margins) + 1)))


def fit_sigmoids(decisions: Floats, signs: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Each machine's slope and shift, from the rows that take a side in it."""
    fitted = np.zeros((2, decisions.shape[1]))
    for machine, (values, sides) in enumerate(zip(decisions.T, signs.T, strict=True)):
        if (used := sides != 0).any():
            fitted[:, machine] = _platt(values[used], sides[used] > 0, weights[used])
    return fitted[0], fitted[1]


def _platt(values: Floats, events: Flags, weights: Floats) -> tuple[float, float]:
    """Platt's logistic fit, whose softened targets keep it finite under separation.

    The slope is never negative: held-out values that run against the outcome are an artefact of the folds.
    """
    total = weights.sum()
    positive = weights @ events
    targets = np.where(events, (positive + 1) / (positive + 2), 1 / (total - positive + 2))
    rate = weights @ targets / total
    flat = float(np.log(rate / (1 - rate)))
    centre, spread = mean_and_sd(values, weights)
    covariance = (weights * (targets - rate)) @ (values - centre) / total
    if not spread > 1e-9 or covariance <= 0:
        return 0.0, flat
    design = np.stack([(values - centre) / spread, np.ones(len(values))])

    def at(parameters: Floats) -> Evaluation:
        index = parameters @ design
        fitted = 0.5 + 0.5 * np.tanh(index / 2)
        loss = weights @ (np.maximum(index, 0) - np.log(np.maximum(fitted, 1 - fitted)) - targets * index)
        information = (design * (weights * fitted * (1 - fitted))) @ design.T + 1e-12 * np.eye(2)
        return Evaluation(parameters, 2 * float(loss), design @ (weights * (targets - fitted)), information)

    first = covariance / spread / (rate * (1 - rate))  # Newton's first step from a slope of zero
    slope, shift = climb(at, at(np.array([first, flat])), 1e-6 * total).parameters
    return slope / spread, shift - slope * centre / spread


def probabilities(log_odds: Floats, sides: Floats) -> Floats:
    """Rows × classes from each machine's calibrated log-odds.

    A class gets 1 / (1 + the odds against it, summed over its machines), which is exact when they agree.
    """
    bounded = np.clip(log_odds, -300, 300)
    against = np.exp(-bounded) @ (sides > 0).T
    if (np.count_nonzero(sides, axis=0) == 2).all():
        against += np.exp(bounded) @ (sides < 0).T
    shares = 1 / (1 + against)
    return np.asarray(shares / shares.sum(axis=1, keepdims=True))


def fit_temperature(scores: Floats, outcome: Floats, weights: Floats) -> float:
    """The factor that makes the softmax of rows × classes of scores fit best. It keeps their order."""
    total, classes = weights.sum(), scores.shape[1]
    targets = (total * np.eye(classes)[outcome.astype(np.intp)] + 1) / (total + classes)
    centred = (scores - scores.max(axis=1, keepdims=True)).T.copy()
    expected = weights @ (targets.T * centred).sum(axis=0)
    low, high = -12.0, 12.0
    for _ in range(20):
        middle = (low + high) / 2
        shares = np.exp(np.exp(middle) * centred)
        too_flat = weights @ ((shares * centred).sum(axis=0) / shares.sum(axis=0)) < expected
        low, high = (middle, high) if too_flat else (low, middle)
    return float(np.exp((low + high) / 2))
