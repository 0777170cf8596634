"""Choosing a cell by cross-validation: racing away clear losers, and widening the grid around the winner."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from surveyml.arrays import Floats, Ints
from surveyml.errors import FitError
from surveyml.solvers.svm.engine import Engine, Machines
from surveyml.solvers.svm.grid import Axis, cells_of, neighbours
from surveyml.solvers.svm.paths import Paths
from surveyml.solvers.svm.task import TEST, Cell, Task

TOLERANCE = 0.02
"""For the folds' fits. The dual objective's error is about its square over ten."""
_MARKS = (0.15, 0.35)
_MIN_ROWS, _MIN_OF_A_CLASS = 100, 10


@dataclass(frozen=True)
class HeldOut:
    """The test rows of some splits, end to end."""

    outcome: Floats
    signs: Floats
    weights: Floats
    splits: Ints

    @classmethod
    def of(cls, task: Task, splits: Iterable[int] | None = None) -> "HeldOut":
        numbers = np.arange(len(task.roles)) if splits is None else np.array(list(splits), dtype=np.intp)
        which, rows = np.nonzero(task.roles[numbers] == TEST)
        return cls(task.outcome[rows], task.signs[rows], task.weights[rows], numbers[which])


Loss = Callable[[HeldOut, Floats], Floats]
"""Each held-out row's loss, given rows × machines of decision values."""


@dataclass(frozen=True)
class Effort:
    race: bool = True
    hurried: bool = False
    """Whether a race may skip the costs past one that overshot, and give no dropped cell a second look."""
    tolerance: float = TOLERANCE


class Search:
    def __init__(self, task: Task, engine: Engine, loss: Loss, effort: Effort) -> None:
        self.task, self.engine, self.loss, self.effort = task, engine, loss, effort
        self.paths = Paths(task, engine, effort.tolerance, effort.race)
        self.scores: dict[Cell, float] = {}
        """The weighted mean loss of the cells that ran on every split."""
        self._marks = _marks(task) if effort.race else [len(task.roles)]
        self._held = {mark: HeldOut.of(task, range(mark)) for mark in self._marks}
        self._losses: dict[tuple[Cell, int], Floats] = {}

    def run(self, axes: Mapping[str, Axis]) -> Cell:
        """The best cell, after widening the grid for as long as the winner has untried neighbours."""
        cells, tried = cells_of(axes), set[Cell]()
        while cells:
            self._race([cell for cell in cells if cell not in self.scores])
            tried.update(cells)
            if not self.scores:
                raise FitError(min(self.paths.failures))
            while not self.effort.hurried and (cell := self._leader(self.standings())) not in self.scores:
                self._finish(cell)
            cells = [cell for cell in neighbours(self._best(), axes) if cell not in tried]
        return self._best()

    def score(self, cell: Cell) -> float:
        """One cell's loss on every split; infinite if it cannot be fitted."""
        self._race([cell])
        return self.scores.get(cell, np.inf)

    def standings(self) -> dict[Cell, float]:
        """Every cell's loss. A dropped one gets the winner's, plus its own excess on the splits it ran."""
        winner, standings = self._best(), dict(self.scores)
        for cell, found in self.paths.decisions.items():
            reached = [mark for mark in self._marks if all(split in found for split in range(mark))]
            if reached and cell not in standings:
                standings[cell] = (
                    standings[winner] + self._mean(cell, reached[-1]) - self._mean(winner, reached[-1])
                )
        return standings

    def fit(self, cell: Cell, task: Task) -> Machines:
        """A cell's fit to all the rows of a task, which may be more than were tuned on."""
        return self.engine.fit(task, cell, self.paths.release(cell, task.points))

    def held_out(self, cell: Cell, splits: int | None = None) -> Floats:
        """A cell's decision values for the test rows of the first splits, or of all."""
        found = self.paths.decisions[cell]
        return np.concatenate([found[split] for split in range(splits or len(self.task.roles))])

    def _best(self) -> Cell:
        return self._leader(self.scores)

    def _leader(self, losses: Mapping[Cell, float]) -> Cell:
        """The lowest loss, but first a cell that converged, and the smoother of two that tie."""
        return min(losses, key=lambda cell: (cell in self.paths.stalled, float(f"{losses[cell]:.11e}"), cell))

    def _race(self, cells: list[Cell]) -> None:
        champion, done, last = [self._best()] if self.scores else [], 0, self._marks[-1]
        for mark in self._marks:
            shorten = self.effort.hurried and not done and mark < last
            self.paths.run(cells, range(done, mark), champion, self._overshot if shorten else None)
            cells, done = [cell for cell in cells if len(self.paths.decisions.get(cell, ())) == mark], mark
            if cells and mark < last:
                cells = [cell for cell in self._contenders(cells + champion, mark) if cell not in champion]
            if not cells:
                return
        self.scores |= {cell: self._mean(cell, last) for cell in cells}

    def _finish(self, cell: Cell) -> None:
        """Run the remaining splits of a dropped cell that had been ahead of the eventual winner."""
        found, last = self.paths.decisions[cell], self._marks[-1]
        missing = [split for split in range(last) if split not in found]
        self.paths.run([cell], missing, [self._best()], None)
        self.scores[cell] = self._mean(cell, last)

    def _loss(self, cell: Cell, splits: int) -> Floats:
        if (cell, splits) not in self._losses:
            self._losses[cell, splits] = self.loss(self._held[splits], self.held_out(cell, splits))
        return self._losses[cell, splits]

    def _mean(self, cell: Cell, splits: int) -> float:
        weights = self._held[splits].weights
        return float(weights @ self._loss(cell, splits) / weights.sum())

    def _contenders(self, cells: list[Cell], splits: int) -> list[Cell]:
        """The leader, and the cells that might yet beat it by a quarter of its score's standard error."""
        held, losses = self._held[splits], {cell: self._loss(cell, splits) for cell in cells}
        leader = self._leader({cell: self._mean(cell, splits) for cell in cells})
        share = splits / len(self.task.roles)
        worthwhile = 0.25 * _mean_and_error(losses[leader], held.weights)[1] * np.sqrt(share)

        def may_win(cell: Cell) -> bool:
            behind, error = _mean_and_error(losses[cell] - losses[leader], held.weights)
            return cell not in self.paths.stalled and behind - 1.5 * error * np.sqrt(1 - share) < -worthwhile

        return [cell for cell in cells if cell == leader or may_win(cell)]

    def _overshot(self, split: int, found: list[Floats]) -> bool:
        """Whether the last step up in C clearly made things worse. The steps after it are the dearest."""
        held = HeldOut.of(self.task, [split])
        if not _telling(self.task, held):
            return False
        worse, error = _mean_and_error(self.loss(held, found[-1]) - self.loss(held, found[-2]), held.weights)
        return worse > error > 0


def _marks(task: Task) -> list[int]:
    """After how many splits to drop losers, ending with the number of splits."""
    seen, marks = np.cumsum((task.roles == TEST).sum(axis=1)), {len(task.roles)}
    for share in _MARKS:
        counts = range(int(np.searchsorted(seen, share * seen[-1])) + 1, len(seen))
        marks.add(
            next((count for count in counts if _telling(task, HeldOut.of(task, range(count)))), len(seen))
        )
    return sorted(marks)


def _telling(task: Task, held: HeldOut) -> bool:
    """Whether there are enough rows, and enough of two classes, to judge a cell by."""
    if len(held.outcome) < _MIN_ROWS or task.sides is None:
        return len(held.outcome) >= _MIN_ROWS
    return bool(np.sort(np.bincount(held.outcome.astype(np.intp), minlength=2))[-2] >= _MIN_OF_A_CLASS)


def _mean_and_error(values: Floats, weights: Floats) -> tuple[float, float]:
    shares = weights / weights.sum()
    mean = float(shares @ values)
    return mean, float(np.linalg.norm(shares * (values - mean)))
