"""What the linear and the kernel SVMs share: their settings, their tuning and their calibration."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from surveyml.arrays import Floats
from surveyml.errors import Note
from surveyml.models.base import Allowed, Form, Grid, Setting, Training, Trial, Value
from surveyml.models.tuning import best, inner_folds, settings
from surveyml.runtime import workers
from surveyml.solvers.svm.calibration import SCHEMES, contrasts
from surveyml.solvers.svm.engine import Engine, Machines
from surveyml.solvers.svm.grid import Axis, cells_of, default_axes
from surveyml.solvers.svm.search import Effort, HeldOut, Loss, Search
from surveyml.solvers.svm.task import TEST, TRAIN, Cell, Task
from surveyml.solvers.univariate import mean_and_sd
from surveyml.stats.metrics import squared_errors

_CLASS_WEIGHTS = ("none", "balanced")
_RARE = 0.25
"""A class is rare below this share of the largest one."""
SETTINGS = {
    "C": Allowed(1e-6, 1e6),
    "epsilon": Allowed(0, 10),
    "multiclass": Allowed(words=SCHEMES),
    "class_weight": Allowed(words=_CLASS_WEIGHTS),
    "race": Allowed(words=("yes", "no")),
}
_EPSILON = Axis((0.3,), (0.02, 0.1, 0.3, 0.6))

Calibrate = Callable[[HeldOut, Floats, Floats], Form]
"""From held-out rows, their decision values and the classes' sides, a map from such values to predictions."""


@dataclass(frozen=True)
class Tuned:
    """The chosen SVMs. For a numeric outcome their decision values are in its own units."""

    machines: Machines
    setting: Setting
    trials: tuple[Trial, ...] = ()
    notes: tuple[Note, ...] = ()
    held_out: tuple[HeldOut, Floats, Floats] | None = None
    """For classes, what to calibrate on."""


def tune_svm(training: Training, points: Floats, kernel: str, grid: Grid, calibrate: Calibrate) -> Tuned:
    """Choose a setting by held-out squared error, and fit it to all the rows."""
    classes = training.schema.classes
    # Counting variables, not variances, gives every fold of a comparison the same grid.
    axes = default_axes(kernel, len(training.schema.predictors)) | ({} if classes else {"epsilon": _EPSILON})
    axes |= {name: Axis(tuple(map(float, grid[name]))) for name in axes if name in grid}
    memory = training.memory * 1e9 / workers.current().jobs
    engine = Engine(kernel, len(points) <= training.exact_rows, memory, training.seed)
    tuner = _Tuner(training, points, engine, axes, "no" not in grid.get("race", ()))
    if not classes:
        return _noted(tuner.regression())
    fits = [tuner.classification(words, calibrate) for words in settings(_word_grid(training, grid))]
    trials = tuple(trial for fit in fits for trial in fit.trials)
    winner = best(trial for fit in fits for trial in fit.trials if trial.setting == fit.setting)
    chosen = next(fit for fit in fits if fit.setting == winner.setting)
    return _noted(replace(chosen, trials=() if len(fits) == 1 and tuner.settled else trials))


def _word_grid(training: Training, grid: Grid) -> Grid:
    """How several classes are paired, and how they are weighted.

    Beside a rare class the plain SVM is nearly flat and cannot rank the rows, so balanced costs compete.
    """
    words = {"multiclass": grid.get("multiclass", SCHEMES[:1])} if training.schema.classes > 2 else {}
    totals = _class_totals(training)
    if "class_weight" in grid or totals[totals > 0].min() < _RARE * totals.max():
        words["class_weight"] = grid.get("class_weight", _CLASS_WEIGHTS)
    return words


def _class_totals(training: Training) -> Floats:
    rows = training.rows
    return np.asarray(np.bincount(rows.outcome.astype(np.intp), rows.weights, training.schema.classes))


@dataclass(frozen=True)
class _Tuner:
    training: Training
    points: Floats
    engine: Engine
    axes: Mapping[str, Axis]
    race: bool

    @property
    def settled(self) -> bool:
        return all(len(axis.values) == 1 and not axis.ladder for axis in self.axes.values())

    def regression(self) -> Tuned:
        """The outcome is standardised, so that C and ε mean the same in any units."""
        outcome, weights = self.training.rows.outcome, self.training.rows.weights
        mean, spread = mean_and_sd(outcome, weights)
        spread = spread or 1.0
        task = self._task((outcome - mean) / spread, None)
        if self.settled:
            cell = cells_of(self.axes)[0]
            tuned = Tuned(self.engine.fit(task, cell), self._setting(cell))
        else:
            tuned = self._search(task, lambda held, values: (spread * (held.outcome - values[:, 0])) ** 2, {})
        return replace(tuned, machines=tuned.machines.in_units(mean, spread))

    def classification(self, words: Setting, calibrate: Calibrate) -> Tuned:
        """Even a settled grid runs the folds, whose decision values calibrate the probabilities."""
        schema = self.training.schema
        sides = contrasts(schema.classes, str(words.get("multiclass")))

        def brier(held: HeldOut, decisions: Floats) -> Floats:
            predicted = calibrate(held, decisions, sides).predict(decisions)
            return squared_errors(schema.targets(held.outcome), predicted)

        task = self._task(self.training.rows.outcome, sides)
        if words.get("class_weight") == "balanced":
            totals = _class_totals(self.training)
            task = replace(
                task, class_weights=totals[totals > 0].mean() / np.where(totals > 0, totals, np.inf)
            )
        return self._search(task, brier, dict(words))

    def _task(self, outcome: Floats, sides: Floats | None) -> Task:
        no_splits = np.empty((0, len(outcome)), dtype=np.int8)
        return Task(self.points, outcome, self.training.rows.weights, no_splits, sides)

    def _search(self, task: Task, loss: Loss, words: dict[str, Value]) -> Tuned:
        folds = inner_folds(self.training)
        part = task if len(folds.rows) == len(task) else task.take(folds.rows)
        part = replace(part, roles=np.where(folds.held_out, TEST, TRAIN).astype(np.int8))
        search = Search(part, self.engine, loss, Effort(self.race and not self.settled))
        cell = search.run(self.axes)
        standings = sorted(search.standings().items())
        # A cell that stalled can score well by luck, but it loses to any that converged.
        lost = search.paths.stalled - {cell}
        trials = tuple(
            Trial(self._setting(each) | words, score) for each, score in standings if each not in lost
        )
        held_out = None if task.sides is None else (HeldOut.of(part), search.held_out(cell), task.sides)
        return Tuned(search.fit(cell, task), self._setting(cell) | words, trials, folds.notes, held_out)

    def _setting(self, cell: Cell) -> dict[str, Value]:
        return {name: getattr(cell, name) for name in self.axes}


def _noted(tuned: Tuned) -> Tuned:
    if tuned.machines.converged:
        return tuned
    text = (
        "An SVM reached its step limit before converging, so it may predict worse than it could. "
        "A smaller C, gamma or degree usually helps."
    )
    return replace(tuned, notes=(*tuned.notes, Note("svm_not_converged", text, caution=True)))
