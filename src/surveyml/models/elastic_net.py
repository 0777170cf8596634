"""The elastic net: the regression's straight lines, shrunk by as much as cross-validation asks for."""

from collections.abc import Iterable

import numpy as np

from surveyml.arrays import Floats
from surveyml.errors import FitError
from surveyml.models.base import Allowed, Fit, Grid, Learner, Model, Training, Trial
from surveyml.models.neutral import Targets, neutral_basis
from surveyml.models.tuning import InnerFolds, best, tune
from surveyml.runtime import workers
from surveyml.solvers.elastic_net import ElasticNet

SETTINGS = {"mix": Allowed(0, 1), "penalty": Allowed(0, 1e6)}
MIXES = (1.0, 0.5, 0.1)
PATH = np.geomspace(1, 1e-4, 21)
"""Penalties, as shares of the one that leaves no predictor in the model."""
MAX_COEFFICIENTS = 8_000

_TUNING_TOLERANCE = 1e-5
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
        paths = workers.threaded(
            lambda mix: _try_path(part, targets, folds, mix, _path(largest, mix, grid), "penalty" in grid),
            map(float, grid.get("mix", MIXES)),
        )
        return (trial for path in paths for trial in path)

    setting, trials, notes = tune(training, grid, SETTINGS, try_on)
    penalty, mix = float(setting["penalty"]), float(setting["mix"])
    for larger in _path(largest, mix, {})[::4]:
        if larger > penalty:
            net.solve(larger, mix, _TUNING_TOLERANCE)
    net.solve(penalty, mix)
    form = targets.linear(net.coefficients[:, :-1].T, net.coefficients[:, -1])
    return Fit(Model(basis, form), setting, trials, notes)


def _path(largest: float, mix: float, grid: Grid) -> list[float]:
    if "penalty" in grid:
        return sorted(map(float, grid["penalty"]), reverse=True)
    return [float(f"{penalty:.3g}") for penalty in PATH * max(largest, 1e-6) / max(mix, 0.01)]


def _try_path(
    matrix: Floats, targets: Targets, folds: InnerFolds, mix: float, penalties: list[float], whole: bool
) -> list[Trial]:
    """Each penalty in turn: the `whole` path, or until the held-out error has clearly turned upwards."""
    used, scored, trials = targets.take(folds.rows), targets.take(folds.scored), list[Trial]()
    nets = [ElasticNet(matrix, used.values, used.weights * ~held, used.link) for held in folds.held_out]
    for penalty in penalties:
        for net in nets:
            net.solve(penalty, mix, _TUNING_TOLERANCE)
        by_fold = [net.predicted[held] for net, held in zip(nets, folds.held_out, strict=True)]
        trials.append(Trial({"mix": mix, "penalty": penalty}, scored.error(np.concatenate(by_fold))))
        if not whole and min(trial.loss for trial in trials[-3:]) > _OVERFITTED * best(trials).loss:
            break
    return trials


LEARNERS = (Learner("elastic_net", "elastic net", fit, SETTINGS, linear=True, cost=0.3),)
