"""Tuning and fitting by gradient descent, as `sgd` and `neural_net` both do."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from surveyml.arrays import Floats, Ints
from surveyml.errors import FitError, Note, counted
from surveyml.models.base import Allowed, Fit, Grid, Model, Setting, Training, Trial
from surveyml.models.linear import Linear
from surveyml.models.neutral import Targets
from surveyml.models.tuning import InnerFolds, inner_folds, settings
from surveyml.runtime import workers
from surveyml.sample.basis import Basis
from surveyml.solvers.links import fitting_loss, null_scores, predictions
from surveyml.solvers.sgd import Layers, Schedule, activations, descend

SCHEDULE = {
    "rate": Allowed(1e-12, 1e12),
    "epochs": Allowed(1, 10_000, whole=True),
    "batch": Allowed(1, 1e9, whole=True),
}

_DIVERGED = 1.5
"""A fit has diverged if it ends with this many times the loss that it has without predictors."""


@dataclass(frozen=True)
class Network:
    hidden: Floats
    """Columns × rectified units, with the intercepts in the last row."""
    output: Linear

    def predict(self, matrix: Floats) -> Floats:
        return self.output.predict(activations(matrix, self.hidden))


class Descent:
    """The training rows in the columns of a basis, ready to be fitted with any setting."""

    def __init__(self, training: Training, basis: Basis) -> None:
        self.training, self.basis = training, basis
        self.matrix = basis.matrix(training.rows.values)
        self.targets = Targets.of(training.schema, training.rows)

    def epochs(self, setting: Setting, rows: Ints | None = None) -> Iterator[Layers]:
        rows, targets = np.arange(len(self.matrix)) if rows is None else rows, self.targets
        update, rate = str(setting.get("update", "adam")), float(setting["rate"])
        network = (float(setting.get("decay", 0)), int(setting.get("hidden", 0)))
        schedule = Schedule(update, rate, int(setting["epochs"]), int(setting["batch"]), *network)
        seed = self.training.seed
        return descend(self.matrix, targets.values, targets.weights, targets.link, rows, schedule, seed)

    def layers(self, setting: Setting, rows: Ints | None = None) -> Layers | None:
        """The fit to some rows, or to all; None if it diverged."""
        (layers,) = deque(self.epochs(setting, rows), maxlen=1)
        used = slice(None) if rows is None else rows
        fitted = (self.targets.values[used], self.targets.weights[used], self.targets.link)
        null = fitting_loss(np.tile(null_scores(*fitted), (len(fitted[0]), 1)), *fitted)
        with np.errstate(all="ignore"):
            loss = fitting_loss(layers.scores(self.matrix[used]), *fitted)
        return layers if loss <= _DIVERGED * null + 1e-3 else None

    def trial(self, folds: InnerFolds, setting: Setting) -> Trial:
        """A setting's held-out error; infinite if it diverged in a fold."""
        scores, scored = [], self.targets.take(folds.scored)
        for held in folds.held_out:
            if (layers := self.layers(setting, folds.rows[~held])) is None:
                return Trial(setting, np.inf)
            scores.append(layers.scores(self.matrix[folds.rows[held]]))
        return Trial(setting, scored.error(predictions(np.concatenate(scores), scored.link)))

    def model(self, layers: Layers) -> Model:
        output = self.targets.linear(layers.output[:-1], layers.output[-1])
        return Model(self.basis, Network(layers.hidden, output) if layers.hidden.size else output)


def tune_and_descend(descent: Descent, name: str, defaults: Grid, given: Grid) -> Fit:
    """The fit with the best setting that does not diverge."""
    grid = {**defaults, **given}
    candidates: Sequence[Setting] = settings(grid)
    trials, notes = list[Trial](), list[Note]()
    if len(candidates) > 1:
        folds = inner_folds(descent.training)
        tried = workers.threaded(partial(descent.trial, folds), candidates)
        trials, notes = [trial for trial in tried if np.isfinite(trial.loss)], list(folds.notes)
        if "rate" in given and (lost := len(tried) - len(trials)):
            text = (
                f"{name} diverged with {counted(lost, 'setting')} of {len(tried)}, which tuning passed over."
            )
            notes.append(Note("diverged", text))
        candidates = [trial.setting for trial in sorted(trials, key=lambda trial: trial.loss)]
    for setting in candidates:
        if (layers := descent.layers(setting)) is not None:
            return Fit(descent.model(layers), setting, tuple(trials), tuple(notes))
    smaller = min(min(map(float, grid["rate"])) / 100, 0.01)
    raise FitError(f"it diverged, as its learning rate is too high. Try --set {name}.rate={smaller:.2g}")
