"""Balancing the classes of a training part, and correcting the probabilities back afterwards."""

from dataclasses import replace

import numpy as np

from surveyml.arrays import Floats, Ints
from surveyml.models.base import Training
from surveyml.sample.basis import distance_basis
from surveyml.stats.metrics import class_probabilities

SMOTE_NEIGHBOURS = 5
_MAX_CANDIDATES = 2000


def balanced(training: Training, method: str | None) -> Training:
    """Training rows in which every class counts alike.

    Rows are drawn within each tuning fold, so that a copy or a synthetic row stays with those it came from.
    """
    if method is None:
        return training
    rows, random = training.rows, np.random.default_rng(training.seed)
    classes = rows.outcome.astype(np.intp)
    if method == "weights":
        weights = rows.weights / np.bincount(classes, rows.weights)[classes]
        return replace(training, rows=replace(rows, weights=weights / weights.mean()))
    chosen, values = [], []
    for fold in np.unique(training.folds):
        members = [np.flatnonzero((training.folds == fold) & (classes == k)) for k in np.unique(classes)]
        sizes = [len(rows_of_class) for rows_of_class in members if len(rows_of_class)]
        for own in filter(len, members):
            if method == "under":
                picked = np.sort(random.choice(own, min(sizes), replace=False))
            else:
                picked = np.concatenate([own, random.choice(own, max(sizes) - len(own))])
            chosen.append(picked)
            values.append(rows.values[picked])
            if method == "smote" and len(picked) > len(own) > 1:
                values[-1][len(own) :] = _synthetic(training, own, picked[len(own) :], random)
    order = np.concatenate(chosen)
    resampled = replace(rows.take(order), values=np.concatenate(values))
    return replace(training, rows=resampled, folds=training.folds[order])


def _synthetic(training: Training, members: Ints, parents: Ints, random: np.random.Generator) -> Floats:
    """SMOTE for mixed data: numbers lie between a row and a near neighbour; answers come from the nearer."""
    values = training.rows.values
    basis = distance_basis(training.schema, training.rows)
    candidates = random.permutation(members)[:_MAX_CANDIDATES]
    points, count = basis.matrix(values[candidates]), min(SMOTE_NEIGHBOURS, len(candidates) - 1)
    nearest = np.empty((len(members), count), dtype=np.int64)
    for start in range(0, len(members), _MAX_CANDIDATES):
        block = members[start : start + _MAX_CANDIDATES]
        distances = np.square(points).sum(axis=1) - 2 * basis.matrix(values[block]) @ points.T
        distances[block[:, None] == candidates] = np.inf
        nearest[start : start + len(block)] = candidates[
            np.argsort(distances, axis=1, kind="stable")[:, :count]
        ]
    neighbours = nearest[np.searchsorted(members, parents), random.integers(count, size=len(parents))]
    way = random.random((len(parents), 1))
    is_number = np.array([predictor.kind == "numeric" for predictor in training.schema.predictors])
    return np.where(
        is_number,
        values[parents] + way * (values[neighbours] - values[parents]),
        np.where(way < 0.5, values[parents], values[neighbours]),
    )


def reweighted(predictions: Floats, odds: Floats) -> Floats:
    """Probabilities with each class's odds multiplied."""
    scaled = class_probabilities(predictions) * odds
    return np.asarray(scaled / scaled.sum(axis=1, keepdims=True))[:, -predictions.shape[1] :]


def restoring_odds(targets: Floats, predictions: Floats, weights: Floats) -> Floats:
    """The odds under which held-out predictions average to the true prevalence.

    For a logistic model this is the usual prior correction. It also holds for a forest that learned its
    copied rows by heart, which that correction would push too far.
    """
    prevalence = np.average(class_probabilities(targets), axis=0, weights=weights)
    probabilities = np.maximum(class_probabilities(predictions), 1e-9)
    odds = np.maximum(prevalence, 1e-12)
    for _ in range(200):
        step = np.maximum(prevalence, 1e-12) / np.average(
            reweighted(probabilities, odds), axis=0, weights=weights
        )
        odds = odds * step / (odds * step).max()
        if np.abs(step - 1).max() < 1e-8:
            break
    return np.asarray(odds)
