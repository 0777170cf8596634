"""The random forest, tuned and calibrated on the groups that each tree leaves out."""

import math
from collections.abc import Sequence

import numpy as np

from surveyml.arrays import Floats, Ints
from surveyml.errors import FitError, Note
from surveyml.models.base import Allowed, Fit, Grid, Learner, Model, Setting, Training, Trial
from surveyml.models.neutral import Targets
from surveyml.models.tree_form import Trees, binned
from surveyml.models.tuning import best, fixed, settings, tuning_rows
from surveyml.sample.basis import raw_basis
from surveyml.solvers.links import scores_of
from surveyml.solvers.recalibration import MAX_SLOPE, recalibrate
from surveyml.solvers.trees.forest import (
    IN_BAG,
    MAX_ROWS_PER_TREE,
    Bagging,
    OutOfBag,
    grow_forest,
    try_sizes,
)
from surveyml.solvers.trees.growing import ANY_DEPTH, Limits, squared_error_sums

SETTINGS = {
    "variables": Allowed(1, 1e6, whole=True),
    "min_split": Allowed(2, 1e6, whole=True),
    "min_leaf": Allowed(1, 1e6, whole=True),
    "trees": Allowed(1, 10_000, whole=True),
    "calibrate": Allowed(words=("yes", "no")),
}
TREES = 300
SIZES = (2, 5, 10, 20, 40, 80, 160, 320, 640)
BINS = 64

_TUNING_TREES = 50
MAX_JUDGED = 20_000


def default_grid(rows: int, columns: int) -> Grid:
    root, drawn = math.sqrt(columns), min(IN_BAG * rows, MAX_ROWS_PER_TREE)
    variables = {max(round(size), 1) for size in (root / 2, root, min(max(2 * root, columns / 3), columns))}
    return {
        "variables": tuple(sorted(variables)),
        "min_split": tuple(size for size in SIZES if math.sqrt(drawn) / 10 <= size <= max(drawn / 4, 2)),
        "min_leaf": (1,),
        "trees": (TREES,),
        "calibrate": ("yes",),
    }


def fit(training: Training, grid: Grid) -> Fit:
    size, targets = len(training.rows), Targets.of(training.schema, training.rows)
    bins, data = binned(training, BINS)
    groups = np.unique(training.rows.groups, return_inverse=True)[1]
    if not groups.any():
        raise FitError("its training rows form a single group, so no tree can leave any out")
    judged = tuning_rows(training, MAX_JUDGED)
    bagging = Bagging(
        data, squared_error_sums(targets.values, targets.weights), groups, judged, training.seed
    )
    full, trials = {**default_grid(size, data.columns), **grid}, []
    if (setting := fixed(full, SETTINGS)) is None:
        trials = _tune(bagging, targets, full, widen="min_split" not in grid)
        setting = best(trials).setting
    ensemble, out_of_bag = grow_forest(bagging, _limits(setting, targets), int(setting["trees"]))
    floor = 0.0 if targets.link == "identity" else _floor(targets)
    slope = 1.0
    intercepts: Floats = np.zeros(targets.outputs)
    if setting["calibrate"] == "yes":
        seen = out_of_bag.trees > 0
        scores = scores_of(out_of_bag.means[seen], targets.link, floor)
        rows = judged[seen]
        slope, intercepts = recalibrate(scores, targets.values[rows], targets.weights[rows], targets.link)
    form = Trees(bins, ensemble, targets.linear(slope * np.eye(targets.outputs), intercepts), floor)
    return Fit(Model(raw_basis(training.schema), form), setting, tuple(trials), _notes(size))


def _limits(setting: Setting, targets: Targets) -> Limits:
    sizes = float(setting["min_split"]), float(setting["min_leaf"])
    return Limits(targets.outputs, int(setting["variables"]), ANY_DEPTH, *sizes, 0.0)


def _floor(targets: Targets) -> float:
    """How near to certainty the trees' vote may come: a hundredth of the rarest class's share."""
    shares = np.average(targets.values, axis=0, weights=targets.weights)
    return max(float(np.minimum(shares, 1 - shares).min()) / 100, 1e-9)


def _tune(bagging: Bagging, targets: Targets, grid: Grid, widen: bool) -> list[Trial]:
    def tried(setting: Setting, sizes: Sequence[int]) -> list[Trial]:
        candidates = [{name: {**setting, "min_split": size}[name] for name in SETTINGS} for size in sizes]
        found = try_sizes(bagging, _limits(candidates[0], targets), _TUNING_TREES, sizes)
        return [
            Trial(candidate, _loss(out_of_bag, targets, bagging.judged, candidate))
            for candidate, out_of_bag in zip(candidates, found, strict=True)
        ]

    sizes = sorted(map(int, grid["min_split"]))
    trials = [trial for setting in settings(grid, "min_split") for trial in tried(setting, sizes)]
    winner = best(trials).setting
    if widen and winner["min_split"] == sizes[0] and (smaller := [s for s in SIZES if s < sizes[0]][-2:]):
        trials += tried(winner, smaller)
    return trials


def _loss(out_of_bag: OutOfBag, targets: Targets, judged: Ints, setting: Setting) -> float:
    """The out-of-bag squared error that the whole forest would have, after a straight-line calibration.

    A row is judged by far fewer trees than the forest will have. Their extra variance is taken out, or it
    would count against deep trees.
    """
    shares = targets.weights[judged] * (out_of_bag.trees > 1)
    shares /= shares.sum()
    excess = shares @ (
        out_of_bag.variances * (1 / np.maximum(out_of_bag.trees, 1) - 1 / int(setting["trees"]))
    )

    def product(left: Floats, right: Floats) -> float:
        return float((shares @ (left * right)).sum())

    actual, predicted = targets.values[judged], out_of_bag.means
    if setting["calibrate"] == "no":
        return max(product(actual - predicted, actual - predicted) - float(excess), 0) * targets.variance
    actual, predicted = actual - shares @ actual, predicted - shares @ predicted
    shared, spread = product(actual, predicted), product(predicted, predicted)
    spread = max(spread - float(excess), spread / 4, 1e-12)
    slope = min(max(shared / spread, 0), MAX_SLOPE)
    return max(product(actual, actual) - 2 * slope * shared + slope**2 * spread, 0) * targets.variance


def _notes(rows: int) -> tuple[Note, ...]:
    savings = [f"is tuned and calibrated on {MAX_JUDGED:,} rows drawn at random"] * (rows > MAX_JUDGED)
    savings += [f"grows each tree on {MAX_ROWS_PER_TREE:,} rows"] * (IN_BAG * rows > MAX_ROWS_PER_TREE)
    text = f"The sample is large, so the random forest {', and '.join(savings)}."
    return (Note("large_sample_forest", text),) if savings else ()


LEARNERS = (Learner("forest", "random forest", fit, SETTINGS, cost=2.0),)
