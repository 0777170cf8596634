"""What the linear and the kernel SVMs share: their settings, their tuning and their calibration."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Generic, TypeVar

import numpy as np

from surveyml.arrays import Floats
from surveyml.errors import Note
from surveyml.models.base import Allowed, Form, Grid, Setting, Training, Trial
from surveyml.models.linear import Linear
from surveyml.models.neutral import Targets
from surveyml.models.tuning import inner_folds, settings
from surveyml.runtime import workers
from surveyml.sample.sample import Rows, Schema
from surveyml.solvers.recalibration import recalibrate
from surveyml.solvers.svm.calibration import SCHEMES, contrasts
from surveyml.solvers.svm.engine import Engine, Machines
from surveyml.solvers.svm.grid import Axis, cells_of, default_axes
from surveyml.solvers.svm.low_rank import Approximation
from surveyml.solvers.svm.search import Effort, HeldOut, Search
from surveyml.solvers.svm.task import TEST, TRAIN, Cell, Task
from surveyml.solvers.univariate import mean_and_sd
from surveyml.stats.metrics import squared_errors

SETTINGS = {
    "C": Allowed(1e-6, 1e6),
    "epsilon": Allowed(0, 10),
    "multiclass": Allowed(words=SCHEMES),
    "class_weight": Allowed(words=("none", "balanced")),
    "race": Allowed(words=("yes", "no")),
}
LANDMARKS = {128: 0.0, 256: 0.003, 512: 0.006, 1_024: 0.04}
"""The low-rank SVM's sizes, each with the share by which it must cut the error of the size before."""
ROUNDING = 2.0
"""Of the low-rank SVM's loss. So wide a corner is quicker to fit than a sharp one, and predicts better."""
TUNING_ROWS = (10_000, 30_000)
"""Tuning uses a tenth of a large sample, within these limits."""

_EPSILON = Axis((0.3,), (0.02, 0.1, 0.3, 0.6))
_RARE = 0.25
"""A class is rare below this share of the largest one."""

Probabilities = TypeVar("Probabilities", bound=Form)


@dataclass(frozen=True)
class Tuned(Generic[Probabilities]):
    """The chosen SVMs. For a number, their decision values are in the units of `svm_outcome`."""

    machines: Machines
    setting: Setting
    trials: tuple[Trial, ...]
    notes: tuple[Note, ...]
    sides: Floats | None
    """For classes: the side that each takes in each machine."""
    output: Probabilities | Linear | None
    """From decision values to probabilities or mean counts; None where they are the predictions."""


def svm_outcome(schema: Schema, rows: Rows) -> Floats:
    """What an SVM is fitted to: the outcome, but log(1 + y) for a count."""
    return np.log1p(rows.outcome) if schema.family.link == "log" else rows.outcome


def tune_svm(
    training: Training,
    points: Floats,
    kernel: str,
    grid: Grid,
    calibrate: Callable[[HeldOut, Floats, Floats], Probabilities],
) -> Tuned[Probabilities]:
    """Choose a setting by held-out squared error, and fit it to all the rows.

    `calibrate` maps to probabilities, given held-out rows, their decision values and the classes' sides.
    """
    tuners = [_Tuner(training, points, kernel, grid, words, calibrate) for words in _words(training, grid)]
    if len(tuners) == 1 and tuners[0].needs_no_folds:
        return tuners[0].fitted()
    for tuner in tuners:
        tuner.run()
    tuned = min(tuners, key=lambda tuner: tuner.loss).fitted()
    trials = tuple(trial for tuner in tuners for trial in tuner.trials)
    return replace(tuned, trials=trials if len(trials) > 1 else ())


def _words(training: Training, grid: Grid) -> list[Setting]:
    """How several classes are paired, and how they are weighted.

    Beside a rare class the plain SVM is nearly flat and cannot rank the rows, so the costs are balanced.
    """
    family, words = training.schema.family, {}
    if not family.single_index:
        words["multiclass"] = grid.get("multiclass", SCHEMES[:1])
    if not family.is_number:
        totals = _class_totals(training)
        if "class_weight" in grid or totals[totals > 0].min() < _RARE * totals.max():
            words["class_weight"] = grid.get("class_weight", ("balanced",))
    return list(settings(words))


def _class_totals(training: Training) -> Floats:
    rows = training.rows
    return np.asarray(np.bincount(rows.outcome.astype(np.intp), rows.weights, training.schema.classes))


class _Tuner(Generic[Probabilities]):
    """The search for C and the kernel's settings, under one choice of the settings that are words."""

    def __init__(
        self,
        training: Training,
        points: Floats,
        kernel: str,
        grid: Grid,
        words: Setting,
        calibrate: Callable[[HeldOut, Floats, Floats], Probabilities],
    ) -> None:
        schema, rows = training.schema, training.rows
        self.training, self.grid, self.words, self.calibrate = training, grid, words, calibrate
        # Counting variables, not variances, gives every fold of a comparison the same grid.
        axes, outcome = default_axes(kernel, len(schema.predictors)), svm_outcome(schema, rows)
        self.task = Task(points, outcome, rows.weights, np.empty((0, len(rows)), dtype=np.int8))
        self.centre, self.spread = 0.0, 1.0
        if schema.family.is_number:  # Standardised, so that C and ε mean the same in any units.
            axes["epsilon"], (self.centre, spread) = _EPSILON, mean_and_sd(outcome, rows.weights)
            self.spread = spread or 1.0
            self.task = replace(self.task, outcome=(outcome - self.centre) / self.spread)
        else:
            self.task = replace(self.task, sides=contrasts(schema.classes, str(words.get("multiclass"))))
        if words.get("class_weight") == "balanced":
            totals = _class_totals(training)
            costs = totals[totals > 0].mean() / np.where(totals > 0, totals, np.inf)
            self.task = replace(self.task, class_weights=costs)
        self.axes = axes | {name: Axis(tuple(map(float, grid[name]))) for name in axes if name in grid}
        self.settled = all(len(axis.values) == 1 and not axis.ladder for axis in self.axes.values())
        memory = training.memory * 1e9 / workers.current().jobs
        self.engines = [Engine(kernel, memory)]
        if kernel != "linear" and len(rows) > training.exact_rows:
            counts = sorted(map(int, grid.get("landmarks", LANDMARKS)))
            self.engines = [Engine(kernel, memory, Approximation(n, ROUNDING, training.seed)) for n in counts]
        self.search: Search | None = None
        self.cell, self.loss = cells_of(self.axes)[0], np.inf
        self.trials, self.notes = list[Trial](), list[Note]()

    @property
    def needs_no_folds(self) -> bool:
        """Even a settled grid runs the folds where their decision values must be calibrated."""
        return self.settled and len(self.engines) == 1 and self.training.schema.family.least_squares

    def run(self) -> None:
        """Search with the fewest landmarks, and then with more for as long as they help the best setting."""
        folds = inner_folds(self.training, int(np.clip(len(self.task) // 10, *TUNING_ROWS)))
        part = self.task if len(folds.rows) == len(self.task) else self.task.take(folds.rows)
        part = replace(part, roles=np.where(folds.held_out, TEST, TRAIN).astype(np.int8))
        effort = Effort(race="no" not in self.grid.get("race", ()) and not self.settled)
        self.notes += folds.notes
        gain = 1.0
        for engine in self.engines:
            search, axes = Search(part, engine, self._losses, effort), self.axes
            if self.search and engine.approximation and "landmarks" not in self.grid:
                needed = LANDMARKS[engine.approximation.landmarks]  # Each gain is less than the one before.
                if gain < needed or (gain := 1 - search.score(self.cell) / (self.loss or 1e-300)) < needed:
                    break
                axes = {name: axis.starting_at(getattr(self.cell, name)) for name, axis in axes.items()}
            cell = search.run(axes)
            # A cell that stalled can score well by luck, but it loses to any that converged.
            lost, standings = search.paths.stalled - {cell}, sorted(search.standings().items())
            self.trials += [
                Trial(self._setting(each, engine), loss) for each, loss in standings if each not in lost
            ]
            if search.scores[cell] < self.loss or not self.search:
                self.search, self.cell, self.loss = search, cell, search.scores[cell]

    def fitted(self) -> Tuned[Probabilities]:
        if search := self.search:
            engine, machines = search.engine, search.fit(self.cell, self.task)
            output = self._output(HeldOut.of(search.task), search.held_out(self.cell))
        else:
            engine, output = self.engines[0], None
            machines = engine.fit(self.task, self.cell)
        notes = tuple(self.notes) if machines.converged else (*self.notes, _NOT_CONVERGED)
        machines = machines.in_units(self.centre, self.spread)
        return Tuned(machines, self._setting(self.cell, engine), (), notes, self.task.sides, output)

    def _outcome(self, held: HeldOut) -> Floats:
        """The held-out rows' outcome in its own units."""
        outcome = self.centre + self.spread * held.outcome
        return np.maximum(np.expm1(outcome), 0) if self.training.schema.family.link == "log" else outcome

    def _output(self, held: HeldOut, decisions: Floats) -> Probabilities | Linear | None:
        schema = self.training.schema
        if self.task.sides is not None:
            return self.calibrate(held, decisions, self.task.sides)
        if schema.family.least_squares:
            return None
        # A count's mean is a Poisson regression on the held-out values, which are standardised for it.
        counts = Targets.of(schema, Rows.plain(decisions, self._outcome(held), held.weights))
        centre, spread = mean_and_sd(decisions[:, 0], held.weights)
        spread = max(spread, 1e-3)
        slope, shift = recalibrate((decisions - centre) / spread, counts.values, counts.weights, counts.link)
        slope /= spread * self.spread
        return counts.linear(np.array([[slope]]), shift - slope * (self.centre + self.spread * centre))

    def _losses(self, held: HeldOut, decisions: Floats) -> Floats:
        values, output = self.centre + self.spread * decisions, self._output(held, decisions)
        targets = self.training.schema.targets(self._outcome(held))
        predicted = output.predict(values) if output else values
        return squared_errors(targets, np.minimum(predicted, 1e50))  # A polynomial's mean count can run away.

    def _setting(self, cell: Cell, engine: Engine) -> Setting:
        own = {"landmarks": engine.approximation.landmarks} if engine.approximation else {}
        return {**{name: getattr(cell, name) for name in self.axes}, **own, **self.words}


_NOT_CONVERGED = Note(
    "svm_not_converged",
    "An SVM reached its step limit before converging, so it may predict worse than it could. "
    "A smaller C, gamma or degree usually helps.",
    caution=True,
)
