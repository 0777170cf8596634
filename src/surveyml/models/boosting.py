"""Gradient boosting, with its depth and its number of trees chosen along the cross-validated path.

Stopping early leaves the scores too timid, so they are stretched by a factor that is tuned with the rest.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from surveyml.arrays import Flags, Floats
from surveyml.errors import Note
from surveyml.models.base import Allowed, Fit, Grid, Learner, Model, Setting, Training, Trial
from surveyml.models.neutral import Targets
from surveyml.models.tree_form import Trees, binned
from surveyml.models.tuning import InnerFolds, best, settings, tune
from surveyml.runtime import workers
from surveyml.sample.basis import raw_basis
from surveyml.solvers.links import predictions
from surveyml.solvers.recalibration import MAX_SLOPE, recalibrate
from surveyml.solvers.trees.binning import MAX_BINS
from surveyml.solvers.trees.boosting import Booster, Steps
from surveyml.solvers.trees.ensemble import Coded

SETTINGS = {
    "depth": Allowed(1, 12, whole=True),
    "trees": Allowed(1, 20_000, whole=True),
    "stretch": Allowed(0, MAX_SLOPE),
    "rate": Allowed(1e-4, 1),
    "min_leaf": Allowed(1, 1e6, whole=True),
    "subsample": Allowed(0.01, 1),
}
DEPTHS = (1, 2, 4, 6)
TREES = (6, 18, 30, 42, 60, 84, 108, 138, 174, 222, 282, 360, 462, 600, 780, 1_002)
"""The stops along the path. At a rate under 0.05, each has twice as many trees."""
RIDGE = 2.0
MAX_ROWS_PER_TREE = 100_000

_ENOUGH_HELD_OUT = 5_000
"""More than other learners need, since the trees' own randomness blurs the differences between settings."""
_MIN_TO_STRETCH = 1_000
"""With fewer rows, tuning the stretch adds more noise than it removes."""
_MIN_STOPS = 5
_PROGRESS = 3e-4
"""A path ends once its last two stops have cut the held-out error by less than this share."""


def _pace(rows: int) -> tuple[float, float, tuple[int, int, int]]:
    """The learning rate, the share of the rows that a tree sees, and the strides at depths 1, 2 and more.

    A slow rate averages out the noise of a small sample's draws. In tuning, one tree with a longer step
    stands for a stride of trees; on many rows, a deep tree's long step would overshoot.
    """
    if rows < 5_000:
        return 0.025, 0.5, (12, 6, 6)
    if rows < 20_000:
        return 0.05, 0.5, (6, 3, 2)
    return (0.1, 0.75, (3, 2, 1)) if rows < 200_000 else (0.15, 0.75, (2, 1, 1))


def default_grid(rows: int) -> Grid:
    """The settings that are not searched along the path."""
    rate, subsample, _ = _pace(rows)
    return ({"stretch": (1.0,)} if rows < _MIN_TO_STRETCH else {}) | {
        "rate": (rate,),
        "min_leaf": (min(max(rows // 50, 2), 10),),
        "subsample": (max(round(min(subsample, MAX_ROWS_PER_TREE / rows), 2), 0.01),),
    }


def fit(training: Training, grid: Grid) -> Fit:
    size, targets = len(training.rows), Targets.of(training.schema, training.rows)
    bins, data = binned(training, min(max(size // 64, 64), MAX_BINS))
    full = {**default_grid(size), **grid}
    strides = (1,) if "trees" in grid or "rate" in grid else _pace(size)[2]

    def try_on(folds: InnerFolds) -> Iterator[Trial]:
        for others in settings(full, "depth", "trees", "stretch"):
            yield from _try_depths(data, targets, folds, others, full, strides, training.seed)

    setting, trials, notes = tune(training, full, SETTINGS, try_on, _ENOUGH_HELD_OUT)
    if "subsample" not in grid and 0.75 * size > MAX_ROWS_PER_TREE:
        text = f"The sample is large, so each boosted tree grows on about {MAX_ROWS_PER_TREE:,} of the rows."
        notes += (Note("large_sample_boosting", text),)
    fitted = (targets.values, targets.weights, targets.link)
    booster = Booster(data, *fitted, size, _steps(setting), training.seed)
    ensemble = booster.advance(int(setting["trees"]))
    slope, shift = recalibrate(booster.scores, *fitted, float(setting["stretch"]))
    output = targets.linear(slope * np.eye(targets.outputs), slope * booster.start + shift)
    form = Trees(bins, ensemble, output)
    return Fit(Model(raw_basis(training.schema), form), setting, trials, notes)


def _steps(setting: Setting) -> Steps:
    rate, min_leaf, subsample = (float(setting[name]) for name in ("rate", "min_leaf", "subsample"))
    return Steps(int(setting["depth"]), rate, min_leaf, RIDGE, subsample)


def _try_depths(
    data: Coded,
    targets: Targets,
    folds: InnerFolds,
    others: Setting,
    grid: Grid,
    strides: tuple[int, ...],
    seed: int,
) -> list[Trial]:
    """The user's depths; else 2 and 4, and then the neighbour on the better one's side."""
    stops = [2 * count for count in TREES] if float(others["rate"]) < 0.05 else TREES
    counts = sorted(map(int, grid.get("trees", stops)))
    scored = targets.take(folds.scored)
    observed = scored.values, scored.weights, scored.link

    def tried(depth: int) -> list[Trial]:
        trials, lowest = list[Trial](), list[float]()
        steps, stride = _steps({**others, "depth": depth}), strides[min(depth, len(strides)) - 1]
        # A long step draws more rows, so that it is no noisier than the short ones together.
        share = stride * steps.subsample / (1 + (stride - 1) * steps.subsample)
        steps = replace(steps, rate=stride * steps.rate, subsample=share)
        path = _held_out_scores(data, targets, folds, steps, [count // stride for count in counts], seed)
        for trees, scores in zip(counts, path, strict=True):
            for given in grid.get("stretch", [None]):
                known = None if given is None else float(given)
                slope, shift = (1.0, 0.0) if known == 1 else recalibrate(scores, *observed, known)
                loss = scored.error(predictions(slope * scores + shift, scored.link))
                stretch = round(slope, 2) if given is None else given
                trials.append(Trial({"depth": depth, "trees": trees, "stretch": stretch, **others}, loss))
            lowest.append(best(trials).loss)
            if (
                "trees" not in grid
                and len(lowest) >= _MIN_STOPS
                and lowest[-1] >= lowest[-3] * (1 - _PROGRESS)
            ):
                break
        return trials

    if "depth" in grid:
        return [trial for depth in grid["depth"] for trial in tried(int(depth))]
    stump, shallow, deep, deepest = DEPTHS
    trials = tried(shallow) + tried(deep)
    return tried(stump) + trials if best(trials).setting["depth"] == shallow else trials + tried(deepest)


def _held_out_scores(
    data: Coded, targets: Targets, folds: InnerFolds, steps: Steps, counts: list[int], seed: int
) -> Iterator[Floats]:
    """The scores of the held-out rows as each of some rising numbers of trees is reached."""

    def start(held: Flags) -> Booster:
        rows = np.concatenate([folds.rows[~held], folds.rows[held]])
        values, weights = targets.values[rows], targets.weights[rows]
        return Booster(data.take(rows), values, weights, targets.link, int((~held).sum()), steps, seed)

    boosters = [start(held) for held in folds.held_out]
    for rounds in np.diff([0, *counts]).tolist():
        workers.threaded(partial(Booster.advance, rounds=rounds), boosters)
        yield np.concatenate([booster.scores[booster.fitted :] for booster in boosters])


LEARNERS = (Learner("boosting", "gradient boosting", fit, SETTINGS, cost=2.0),)
