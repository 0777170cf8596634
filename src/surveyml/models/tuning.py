"""What the learners share when they tune: the settings to try, the inner folds and the choice."""

import itertools
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from surveyml.arrays import Flags, Ints
from surveyml.errors import FitError, Note
from surveyml.models.base import Grid, Setting, Training, Trial, Value

MAX_TUNING_ROWS = 100_000
ENOUGH_HELD_OUT = 1_500
"""So many independent rows tell two settings apart to about .001 of R²."""
MAX_HELD_OUT = 10_000


@dataclass(frozen=True)
class InnerFolds:
    rows: Ints
    """The training rows that tuning uses."""
    held_out: tuple[Flags, ...]
    """For each fold, which of those rows it holds out."""
    notes: tuple[Note, ...]

    @property
    def scored(self) -> Ints:
        """The training rows that are held out, fold after fold."""
        return np.concatenate([self.rows[held] for held in self.held_out])


def tune(
    training: Training,
    grid: Grid,
    names: Iterable[str],
    try_on: Callable[[InnerFolds], Iterable[Trial]],
    enough: int = ENOUGH_HELD_OUT,
) -> tuple[Setting, tuple[Trial, ...], tuple[Note, ...]]:
    """The setting that the grid fixes, or else the best trial on the inner folds; and the rest of a `Fit`."""
    if (setting := fixed(grid, names)) is not None:
        return setting, (), ()
    folds = inner_folds(training, enough=enough)
    trials = tuple(try_on(folds))
    return best(trials).setting, trials, folds.notes


def inner_folds(training: Training, most: int = MAX_TUNING_ROWS, enough: int = ENOUGH_HELD_OUT) -> InnerFolds:
    """As many tuning folds as hold out `enough` independent rows, among at most `most` of the rows."""
    rows = tuning_rows(training, min(most, MAX_TUNING_ROWS))
    folds = training.folds[rows]
    names, sizes = np.unique(folds, return_counts=True)
    if len(names) < 2:
        raise FitError("its training rows form a single group, so none can be held out for tuning")
    needed = min(enough * len(rows) / _effective_size(training, rows), MAX_HELD_OUT)
    used = names[: np.searchsorted(np.cumsum(sizes), needed) + 1]
    text = (
        "The sample is large, so models that tune by cross-validation do so on a random part of it. "
        "The chosen settings are then fitted to all the training rows."
    )
    notes = (Note("large_sample_tuning", text),) if len(rows) < len(training.rows) else ()
    return InnerFolds(rows, tuple(folds == name for name in used), notes)


def _effective_size(training: Training, rows: Ints) -> float:
    """What some rows are worth: no more than their groups, Kish's effective size, or five for each row that
    does not have the commonest outcome."""
    weights, groups = training.rows.weights[rows], len(np.unique(training.rows.groups[rows]))
    uncommon = len(rows) - np.unique(training.rows.outcome[rows], return_counts=True)[1].max()
    return float(min(groups, weights.sum() ** 2 / (weights @ weights), 5 * uncommon + 1))


def tuning_rows(training: Training, most: int) -> Ints:
    size = len(training.rows)
    if size <= most:
        return np.arange(size)
    return np.sort(np.random.default_rng(training.seed).choice(size, most, replace=False))


def settings(grid: Mapping[str, Sequence[Value]], *without: str) -> list[dict[str, Value]]:
    """Every combination of a grid's values, leaving out the settings that are tuned along a path."""
    names = [name for name in grid if name not in without]
    combinations = itertools.product(*(grid[name] for name in names))
    return [dict(zip(names, values, strict=True)) for values in combinations]


def fixed(grid: Grid, names: Iterable[str]) -> Setting | None:
    """The setting, if the grid leaves nothing to tune."""
    wanted = list(names)
    if all(len(grid.get(name, ())) == 1 for name in wanted):
        return {name: grid[name][0] for name in wanted}
    return None


def best(trials: Iterable[Trial]) -> Trial:
    """The first of the trials with the lowest loss."""
    finite = [trial for trial in trials if np.isfinite(trial.loss)]
    if not finite:
        raise FitError("no setting gave finite predictions")
    lowest = min(trial.loss for trial in finite)
    return next(trial for trial in finite if trial.loss <= lowest + 1e-10 * abs(lowest))
