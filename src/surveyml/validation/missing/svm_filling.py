"""Filling each variable's gaps with the best guess of a low-rank radial SVM on the most related variables."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from surveyml.arrays import Floats, Ints
from surveyml.runtime import workers
from surveyml.sample.basis import Basis
from surveyml.sample.sample import Rows, Schema
from surveyml.solvers.svm.calibration import contrasts
from surveyml.solvers.svm.engine import Engine, Machines
from surveyml.solvers.svm.grid import Axis
from surveyml.solvers.svm.low_rank import Approximation
from surveyml.solvers.svm.search import Effort, HeldOut, Search
from surveyml.solvers.svm.task import TEST, TRAIN, Task
from surveyml.solvers.univariate import nearest, weighted_quantiles
from surveyml.validation.missing.filling import MedianImputer, learn_medians
from surveyml.validation.missing.relevance import gap_basis, gap_matrix, most_relevant, relevance

MAX_INPUTS = 12
MIN_ANSWERS = 20
_MAX_CLASSES = 20
_MIN_RELEVANCE = 0.02**2
"""Of an input, as a share of the most relevant one's."""
_ENOUGH_FOR_ONE_FOLD = 300
_COSTS, _GAMMA, _EPSILON = (0.25, 2.0, 16.0), 0.5, 0.2


@dataclass(frozen=True)
class GapMachine:
    """The SVM of one variable."""

    position: int
    inputs: Ints
    """Its columns of the filling's matrix."""
    machines: Machines
    answers: Floats
    """What it may fill in: values that occur, in rising order, or the level of each machine."""
    categorical: bool

    def guess(self, matrix: Floats) -> Floats:
        decisions = self.machines.decisions(matrix[:, self.inputs])
        if not self.categorical:
            return nearest(self.answers, decisions[:, 0])
        places = (decisions[:, 0] > 0) * 1 if len(self.answers) == 2 else decisions.argmax(axis=1)
        return np.asarray(self.answers[places])


@dataclass(frozen=True)
class SvmImputer:
    medians: MedianImputer
    """For the variables that have no machine."""
    basis: Basis
    machines: tuple[GapMachine, ...]

    def apply(self, values: Floats) -> Floats:
        filled = self.medians.apply(values)
        incomplete = np.flatnonzero(np.isnan(values).any(axis=1))
        matrix = gap_matrix(self.basis, values[incomplete])
        for machine in self.machines:
            if (gaps := np.isnan(values[incomplete, machine.position])).any():
                filled[incomplete[gaps], machine.position] = machine.guess(matrix[gaps])
        return filled


@dataclass(frozen=True)
class SvmFiller:
    seed: int
    memory: float
    """Gigabytes for kernel matrices, over all threads."""
    most_rows: int = 2000
    """A machine learns from a random sample of at most this many rows."""

    def __call__(self, schema: Schema, rows: Rows, targets: Sequence[int] | None = None) -> SvmImputer:
        """Learn the `targets`; by default, the variables with a gap in these rows."""
        wanted = np.flatnonzero(np.isnan(rows.values).any(axis=0)).tolist() if targets is None else targets
        basis = gap_basis(schema, rows)
        tasks = zip(wanted, relevance(basis, rows, wanted), strict=True)
        machines = workers.threaded(lambda task: self._machine(schema, rows, basis, *task), tasks)
        return SvmImputer(learn_medians(schema, rows), basis, tuple(filter(None, machines)))

    def _machine(
        self, schema: Schema, rows: Rows, basis: Basis, position: int, scores: Floats
    ) -> GapMachine | None:
        helpers = [
            k for k in most_relevant(scores)[:MAX_INPUTS] if scores[k] >= _MIN_RELEVANCE * scores.max()
        ]
        known = np.flatnonzero(~np.isnan(rows.values[:, position]))
        part = rows.take(np.random.default_rng(self.seed).permutation(known)[: self.most_rows])
        target, categorical = part.values[:, position], bool(schema.predictors[position].levels)
        if not helpers or len(part) < MIN_ANSWERS or np.ptp(target) == 0:
            return None
        inputs = np.flatnonzero(np.isin(basis.owners, helpers))
        if categorical:
            part, answers, outcome = _commonest(part, target)
            sides, centre, spread = contrasts(len(answers), "one_against_all"), 0.0, 1.0
        else:
            centre, spread = float(weighted_quantiles(target, part.weights, 0.5)), float(target.std())
            answers, outcome, sides = np.unique(target), (target - centre) / spread, None
        thirds = np.arange(len(part)) % 3 == np.arange(3 if len(part) < _ENOUGH_FOR_ONE_FOLD else 1)[:, None]
        points = gap_matrix(basis, part.values)[:, inputs]
        roles = np.where(thirds, TEST, TRAIN).astype(np.int8)
        fitted = self._tuned(Task(points, outcome, part.weights / part.weights.mean(), roles, sides), helpers)
        return GapMachine(position, inputs, fitted.in_units(centre, spread), answers, categorical)

    def _tuned(self, task: Task, helpers: Sequence[int]) -> Machines:
        approximation = Approximation(max(len(task) // 32, 64), rounding=1.0, seed=self.seed)
        engine = Engine("rbf", self.memory * 1e9 / workers.current().jobs, approximation)
        axes = {"C": Axis(_COSTS), "gamma": Axis((_GAMMA / len(helpers),))}
        if task.sides is None:
            axes["epsilon"] = Axis((_EPSILON,))
        search = Search(task, engine, _absolute if task.sides is None else _hinge, Effort(race=False))
        return search.fit(search.run(axes), task)


def _commonest(rows: Rows, levels: Floats) -> tuple[Rows, Floats, Floats]:
    """The rows of the commonest levels, those levels, and each row's place among them."""
    present, first, counts = np.unique(levels, return_index=True, return_counts=True)
    answers = present[np.lexsort((first, -counts))[:_MAX_CLASSES]]
    kept, places = np.nonzero(levels[:, None] == answers)
    return rows.take(kept), answers, places.astype(float)


def _absolute(held: HeldOut, decisions: Floats) -> Floats:
    return np.asarray(np.abs(held.outcome - decisions[:, 0]))


def _hinge(held: HeldOut, decisions: Floats) -> Floats:
    """Squared, so that a machine that ranks the rows beats one that always gives the commonest level."""
    return np.asarray((np.maximum(1 - held.signs * decisions, 0) ** 2).sum(axis=1))
