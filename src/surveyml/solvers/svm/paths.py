"""Running cells on splits: one matrix per kernel for every cost and fold, and warm starts along C."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import zip_longest

import numpy as np

from surveyml.arrays import Floats
from surveyml.errors import FitError
from surveyml.runtime import workers
from surveyml.solvers.svm.engine import Engine
from surveyml.solvers.svm.problem import Solution, Space, Start
from surveyml.solvers.svm.task import TEST, Cell, Task

Overshot = Callable[[int, list[Floats]], bool]
"""Whether a split's decision values, for the costs so far, show that larger costs are not worth trying."""


@dataclass
class Paths:
    task: Task
    engine: Engine
    tolerance: float
    revisited: bool
    """Whether kernels will be wanted again. If not, few are held, since fresh memory is slow to come by."""
    decisions: dict[Cell, dict[int, Floats]] = field(default_factory=dict)
    """Held-out rows × machines, by cell and split."""
    stalled: set[Cell] = field(default_factory=set)
    """Cells that met the solver's step limit. Larger costs on their path are not tried."""
    failures: list[str] = field(default_factory=list)
    _spaces: dict[Cell, Space] = field(default_factory=dict)
    _latest: dict[tuple[Cell, int], tuple[float, list[Solution]]] = field(default_factory=dict)
    """For each path and split, the last cost that was solved, with its machines."""

    def run(
        self, cells: Sequence[Cell], splits: Sequence[int], spared: Iterable[Cell], overshot: Overshot | None
    ) -> None:
        """As many kernels at a time as the budget holds. The kernels of `spared` stay if there is room."""
        paths: dict[Cell, list[Cell]] = {}
        for cell in sorted(cells):
            paths.setdefault(cell._replace(C=0), []).append(cell)
        keys = sorted(set(map(_kernel_of, cells)), key=lambda key: (key not in self._spaces, -key.gamma, key))
        capacity = self.engine.capacity(len(self.task))
        capacity = capacity if self.revisited else min(capacity, workers.current().jobs)
        for start in range(0, len(keys), capacity):
            wave = keys[start : start + capacity]
            wanted = list(dict.fromkeys([*wave, *map(_kernel_of, spared)]))[:capacity]
            self._spaces = {key: self._spaces[key] for key in wanted if key in self._spaces}
            workers.threaded(self._prepare, [key for key in wave if key not in self._spaces])
            ready = [key for key in wave if key in self._spaces]
            jobs = [
                (path, split)
                for key in ready
                for path in paths.values()
                if _kernel_of(path[0]) == key
                for split in splits
            ]
            climbs = workers.threaded(partial(self._climb, overshot), jobs)
            for (path, split), found in zip(jobs, climbs, strict=True):
                for cell, decisions in zip(path, found, strict=False):
                    self.decisions.setdefault(cell, {})[split] = decisions

    def release(self, cell: Cell, points: Floats) -> Space | None:
        """Free the kernel matrices, but hand over a cell's own if it is the one for these points."""
        space = self._spaces.get(_kernel_of(cell)) if points is self.task.points else None
        self._spaces = {}
        return space

    def _prepare(self, key: Cell) -> None:
        try:
            self._spaces[key] = self.engine.space(key, self.task.points)
        except FitError as error:
            self.failures.append(str(error))

    def _climb(self, overshot: Overshot | None, job: tuple[list[Cell], int]) -> list[Floats]:
        """One split's decision values along rising C, each fit starting from the last."""
        path, split = job
        space, test = self._spaces[_kernel_of(path[0])], self.task.roles[split] == TEST
        found: list[Floats] = []
        key = path[0]._replace(C=0), split
        for step, cell in enumerate(path):
            problems = self.task.problems(cell, split)
            cost, last = self._latest.pop(key, (cell.C, []))
            starts = [Start(each, cell.C / cost) for each in last]
            last = [space.solve(*pair, self.tolerance) for pair in zip_longest(problems, starts)]
            found.append(np.column_stack([each.decisions[test] for each in last]))
            if not all(each.converged for each in last):
                self.stalled.add(cell)
                break
            self._latest[key] = cell.C, last
            if overshot and 0 < step < len(path) - 1 and overshot(split, found):
                break
        if not self.revisited:
            self._latest.pop(key, None)
        return found


def _kernel_of(cell: Cell) -> Cell:
    return cell._replace(C=0, epsilon=0)
