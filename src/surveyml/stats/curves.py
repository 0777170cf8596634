"""Curves of predictions against outcomes, thinned to as many points as a chart can show."""

import numpy as np

from surveyml.arrays import Flags, Floats, Ints
from surveyml.solvers.univariate import group_means, weighted_quantiles
from surveyml.stats.disclosure import MIN_ROWS_SHOWN, far_enough_apart


def totals_from(cuts: Floats, scores: Floats, weights: Floats) -> Floats:
    """For each of the rising cuts, the weight of the rows that score at least as much."""
    passed = np.bincount(np.searchsorted(cuts, scores, side="right"), weights, minlength=len(cuts) + 1)
    return np.cumsum(passed[::-1], dtype=float)[::-1][1:]


def roc_points(is_event: Flags, scores: Floats, weights: Floats) -> tuple[Floats, Floats, Floats]:
    """Every distinct cut, rising, with its false and true positive rates."""
    cuts = np.append(np.unique(scores), np.inf)
    false, true = (totals_from(cuts, scores, weights * side) for side in (~is_event, is_event))
    return cuts, false / false[0], true / true[0]


def roc_curve(is_event: Flags, scores: Floats, weights: Floats, points: int = 100) -> list[Floats]:
    """Cuts, with their false and true positive rates from (0, 0) to (1, 1), evenly spaced along the curve."""
    cuts, false, true = (values[::-1] for values in roc_points(is_event, scores, weights))
    kept = np.unique(np.minimum(np.searchsorted(false + true, np.linspace(0, 2, points + 1)), len(false) - 1))
    return [cuts[kept], false[kept], true[kept]]


def best_threshold(is_event: Flags, scores: Floats, weights: Floats) -> float:
    """The cut with the highest balanced accuracy, midway between the scores on either side."""
    cuts, false, true = roc_points(is_event, scores, weights)
    best = int(np.argmax(np.round(true - false, 12)[:-1]))
    below = cuts[max(best - 1, 0)]
    return float(middle if (middle := (below + cuts[best]) / 2) > below else cuts[best])


def bins_of(scores: Floats, weights: Floats, most: int) -> Ints:
    """Each row's bin, from 0: up to `most` of about equal weight, none too small to show its mean."""
    edges = weighted_quantiles(scores, weights, np.arange(1, most) / most)
    bins = np.searchsorted(edges, scores)
    ends = np.cumsum(np.bincount(bins))
    return np.searchsorted(far_enough_apart(ends, len(bins)), ends)[bins]


def predicted_against_observed(
    observed: Floats, predicted: Floats, weights: Floats
) -> list[dict[str, float]]:
    """In up to 20 bins of the predictions: their mean, and the outcome's mean and standard deviation."""
    groups = bins_of(predicted, weights, min(len(predicted) // (2 * MIN_ROWS_SHOWN) + 1, 20))
    means = group_means(groups, observed, weights)
    spreads = np.sqrt(group_means(groups, (observed - means[groups]) ** 2, weights))
    columns = zip(group_means(groups, predicted, weights), means, spreads, strict=True)
    return [{"predicted": x, "observed": y, "sd": sd} for x, y, sd in columns]
