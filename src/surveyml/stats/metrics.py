"""Weighted measures of predictions, each as an estimate with its linearisation.

Targets and predictions have one column (a number, or the event), or one per class beyond two classes.
"""

import numpy as np

from surveyml.arrays import Flags, Floats, Ints
from surveyml.stats.intervals import Linearised, average, proportion, ratio

_SMALLEST_PROBABILITY = 1e-15
_POSITIVE = (0.0, np.inf)


def squared_errors(targets: Floats, predictions: Floats) -> Floats:
    """Each row's loss: the one that tuning, gains and importance share. For classes it is Brier's."""
    return np.asarray(np.square(targets - predictions).sum(axis=1))


def baseline_errors(targets: Floats, weights: Floats) -> Floats:
    """Each row's loss under the overall mean."""
    return squared_errors(targets, np.average(targets, axis=0, weights=weights))


def r2(targets: Floats, predictions: Floats, weights: Floats) -> Linearised:
    unexplained = ratio(squared_errors(targets, predictions), baseline_errors(targets, weights), weights)
    return unexplained.through(1 - unexplained.value, -1, (-np.inf, 1))


def numeric_metrics(targets: Floats, predictions: Floats, weights: Floats) -> dict[str, Linearised]:
    mse = ratio(squared_errors(targets, predictions), 1.0, weights)
    mae = ratio(np.abs(targets - predictions)[:, 0], 1.0, weights)
    rmse = np.sqrt(mse.value)
    return {
        "rmse": mse.through(rmse, 0.5 / rmse if rmse else 0.0, _POSITIVE),
        "mae": mae.through(mae.value, 1, _POSITIVE),
        "r2": r2(targets, predictions, weights),
        "correlation": correlation(targets[:, 0], predictions[:, 0], weights),
    }


def correlation(first: Floats, second: Floats, weights: Floats) -> Linearised:
    if np.ptp(first) == 0 or np.ptp(second) == 0:
        return Linearised(np.nan, np.zeros(len(weights)))
    shares = weights / weights.sum()
    x, y = (
        (centred := values - shares @ values) / np.sqrt(shares @ centred**2) for values in (first, second)
    )
    value = float(shares @ (x * y))
    return Linearised(value, shares * (x * y - value * (x**2 + y**2) / 2), bounds=(-1, 1))


def auc(is_event: Flags, scores: Floats, weights: Floats) -> Linearised:
    """The chance that an event outscores a non-event, ties counting half; linearised as by DeLong."""
    ranks = np.unique(scores, return_inverse=True)[1]
    events, others = (np.bincount(ranks, weights * side) for side in (is_event, ~is_event))
    if not (events.any() and others.any()):
        return Linearised(np.nan, np.zeros(len(weights)))
    beaten = ((np.cumsum(others) - others / 2) / others.sum())[ranks]
    beating = (1 - (np.cumsum(events) - events / 2) / events.sum())[ranks]
    of_events, of_others = (
        ratio(beaten * is_event, is_event, weights),
        ratio(beating * ~is_event, ~is_event, weights),
    )
    cases = min(int(is_event.sum()), int((~is_event).sum()))
    return Linearised(of_events.value, of_events.influence + of_others.influence, cases)


def class_probabilities(predictions: Floats) -> Floats:
    """A column for every class, for a binary outcome too."""
    return np.hstack([1 - predictions, predictions]) if predictions.shape[1] == 1 else predictions


def predicted_classes(predictions: Floats, threshold: float | Floats = 0.5) -> Ints:
    """The event from the threshold up; beyond two classes, the likeliest."""
    if predictions.shape[1] == 1:
        return (predictions[:, 0] >= threshold).astype(np.int64)
    return np.asarray(predictions.argmax(axis=1))


def one_class_metrics(actual: Flags, predicted: Flags, weights: Floats) -> dict[str, Linearised]:
    """How well one class is told from the rest."""
    return {
        "sensitivity": proportion(actual & predicted, actual, weights),
        "specificity": proportion(~actual & ~predicted, ~actual, weights),
        "precision": proportion(actual & predicted, predicted, weights),
        "f1": proportion(actual & predicted, (actual * 1.0 + predicted) / 2, weights),
    }


def class_metrics(
    targets: Floats, predictions: Floats, predicted: Ints, weights: Floats
) -> dict[str, Linearised]:
    """For two classes, the event's measures; for more, macro averages, and weighted ones beside them."""
    probabilities, actual = class_probabilities(predictions), class_probabilities(targets).argmax(axis=1)
    totals = np.bincount(actual, weights)
    present = np.flatnonzero(totals)
    judged = [1] if targets.shape[1] == 1 else list(present)
    by_class = [
        one_class_metrics(actual == k, predicted == k, weights)
        | {"auc": auc(actual == k, probabilities[:, k], weights)}
        for k in judged
    ]
    if targets.shape[1] == 1:
        metrics = by_class[0] | {
            "balanced_accuracy": average([by_class[0]["sensitivity"], by_class[0]["specificity"]])
        }
    else:
        metrics = {name: average([each[name] for each in by_class]) for name in by_class[0]}
        metrics["balanced_accuracy"] = metrics["sensitivity"]
        for name in ("precision", "f1"):
            metrics[f"weighted_{name}"] = average(
                [each[name] for each in by_class], totals[present].astype(float)
            )
    everyone = np.ones(len(actual), dtype=bool)
    surprise = -np.log(np.maximum(probabilities[np.arange(len(actual)), actual], _SMALLEST_PROBABILITY))
    losses = {
        "brier": ratio(squared_errors(targets, predictions), 1.0, weights),
        "log_loss": ratio(surprise, 1.0, weights),
    }
    return {
        "accuracy": proportion(actual == predicted, everyone, weights),
        "majority_accuracy": proportion(actual == totals.argmax(), everyone, weights),
        **metrics,
        **{name: loss.through(loss.value, 1, _POSITIVE) for name, loss in losses.items()},
        "r2": r2(targets, predictions, weights),
    }
