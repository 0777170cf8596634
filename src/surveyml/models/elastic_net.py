"""The elastic net: the regression's straight lines, shrunk by as much as cross-validation asks for."""

from collections.abc import Iterable

import numpy as np

from surveyml.arrays import Floats
from surveyml.errors import FitError
from surveyml.models.base import Allowed, Fit, Grid, Learner, Model, Training, Trial
from surveyml.models.neutral import Targets, neutral_basis
from surveyml.models.tuning import InnerFolds, tune
from surveyml.solvers.elastic_net import ElasticNet
from surveyml.solvers.links import predictions

SETTINGS = {"mix": Allowed(0, 1), "penalty": Allowed(0, 1e6)}
MIXES = (1.0, 0.5, 0.1)
PATH = np.geomspace(1, 1e-4, 21)
"""Penalties, as shares of the one that leaves no predictor in the model."""
MAX_COEFFICIENTS = 8_000

_TUNING_TOLERANCE = 3e-3
_OVERFITTED = 1.002


def fit(training: Training, grid: Grid) -> Fit:
    basis, targets = neutral_basis(training.schema, training.rows), Targets.of(training.schema, training.rows)
    if (size := len(basis.headings) * targets.outputs) > MAX_COEFFICIENTS:
        raise FitError(f"it would have {size:,} coefficients, and its limit is {MAX_COEFFICIENTS:,}")
    matrix = basis.matrix(training.rows.values)
    net = ElasticNet(matrix, targets.values, targets.weights, targets.link)
    largest = net.largest_penalty()

    def try_on(folds: InnerFolds) -> Iterable[Trial]:
        part = matrix if len(folds.rows) == len(matrix) else matrix[folds.rows]
        paths = {mix: _path(largest, mix, grid) for mix in map(float, grid.get("mix", MIXES))}
        return _try_paths(part, targets, folds, paths, "penalty" in grid)

    setting, trials, notes = tune(training, grid, SETTINGS, try_on)
    net.solve(float(setting["penalty"]), float(setting["mix"]))
    form = targets.linear(net.coefficients[:, :-1].T, net.coefficients[:, -1])
    return Fit(Model(basis, form), setting, trials, notes)


def _path(largest: float, mix: float, grid: Grid) -> list[float]:
    if "penalty" in grid:
        return sorted(map(float, grid["penalty"]), reverse=True)
    return [float(f"{penalty:.3g}") for penalty in PATH * max(largest, 1e-6) / max(mix, 0.01)]


def _try_paths(
    matrix: Floats, targets: Targets, folds: InnerFolds, paths: dict[float, list[float]], whole: bool
) -> list[Trial]:
    """Each mix's penalties in step: the `whole` paths, or until the held-out error has clearly risen.

    Only the middle mix is fitted to the rows. The others lie near it, and are one Newton step from its fit.
    """
    used, scored = targets.take(folds.rows), targets.take(folds.scored)
    nets = [ElasticNet(matrix, used.values, used.weights * ~held, used.link) for held in folds.held_out]
    tests, middle = [matrix[held] for held in folds.held_out], sorted(paths)[len(paths) // 2]
    fits = np.array([[net.coefficients] * len(paths) for net in nets])
    trials: dict[float, list[Trial]] = {mix: [] for mix in paths}
    lowest = []
    for step, middle_penalty in enumerate(paths[middle]):
        for net in nets if used.link != "identity" else ():  # Squared error is its own quadratic model.
            net.solve(middle_penalty, middle, _TUNING_TOLERANCE)
        scores = []
        for net, test, own in zip(nets, tests, fits, strict=True):
            for place, (mix, path) in enumerate(paths.items()):
                own[place] = net.quadratic_minimum(path[step], mix, own[place], _TUNING_TOLERANCE)
            scores.append(test @ own[:, :, :-1].swapaxes(1, 2) + own[:, None, :, -1])
        for mix, predicted in zip(paths, predictions(np.concatenate(scores, axis=1), used.link), strict=True):
            trials[mix].append(Trial({"mix": mix, "penalty": paths[mix][step]}, scored.error(predicted)))
        lowest.append(min(own[-1].loss for own in trials.values()))
        if not whole and min(lowest[-3:]) > _OVERFITTED * min(lowest):
            break
    return [trial for own in trials.values() for trial in own]


LEARNERS = (Learner("elastic_net", "elastic net", fit, SETTINGS, linear=True, cost=0.3),)
