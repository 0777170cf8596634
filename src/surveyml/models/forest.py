"""The random forest, tuned and calibrated on the groups that each tree leaves out."""

import math
from collections.abc import Sequence

import numpy as np

from surveyml.arrays import Floats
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
MIN_TREES, MAX_TREES = 50, 300
SIZES = (2, 5, 10, 20, 40, 80, 160, 320, 640)
MIN_BINS, MAX_BINS = 32, 64

MAX_JUDGED = 20_000
_CHANCE_ERROR = 0.0015
"""A forest has enough trees once the variance of their average is this share of its squared error."""
_MAX_ROWS_GROWN = 4_000_000
"""Over all the trees. A very large sample is served as well by fewer trees with larger leaves."""
_TUNING_VOTES = 60_000
"""Each setting is tried with enough trees, from 10 to 30, to give so many out-of-bag predictions."""


def default_grid(rows: int, columns: int) -> Grid:
    root, drawn = math.sqrt(columns), min(IN_BAG * rows, MAX_ROWS_PER_TREE)
    variables = {max(round(size), 1) for size in (root / 2, root, min(max(2 * root, columns / 3), columns))}
    return {
        "variables": tuple(sorted(variables)),
        "min_split": tuple(size for size in SIZES if math.sqrt(drawn) / 3 <= size <= max(drawn / 4, 5)),
        "min_leaf": (1,),
        "calibrate": ("yes",),
    }


def fit(training: Training, grid: Grid) -> Fit:
    size, targets = len(training.rows), Targets.of(training.schema, training.rows)
    bins, data = binned(training, min(max(size // 40, MIN_BINS), MAX_BINS))
    groups = np.unique(training.rows.groups, return_inverse=True)[1]
    if not groups.any():
        raise FitError("its training rows form a single group, so no tree can leave any out")
    judged = tuning_rows(training, MAX_JUDGED)
    bagging = Bagging(
        data, squared_error_sums(targets.values, targets.weights), groups, judged, training.seed
    )
    full, trials = {**default_grid(size, data.columns), **grid}, []
    if (setting := fixed({"trees": (MAX_TREES,), **full}, SETTINGS)) is None:
        trials = _tune(bagging, targets, full, widen="min_split" not in grid)
        setting = best(trials).setting
    ensemble, out_of_bag = grow_forest(bagging, _limits(setting, targets), int(setting["trees"]))
    floor, slope = _floor(targets), 1.0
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
    """How near to zero or certainty the trees' vote may come: a hundredth of the mean or the rarest share."""
    means = np.average(targets.values, axis=0, weights=targets.weights)
    return max(float(means[0] if targets.link == "log" else np.minimum(means, 1 - means).min()) / 100, 1e-9)


def _tune(bagging: Bagging, targets: Targets, grid: Grid, widen: bool) -> list[Trial]:
    drawn = min(IN_BAG * len(bagging.groups), MAX_ROWS_PER_TREE)
    left_out = len(bagging.judged) * (1 - drawn / len(bagging.groups))
    most = min(round(_MAX_ROWS_GROWN / drawn), MAX_TREES)
    trees = min(max(round(_TUNING_VOTES / left_out), 10), 30)

    def tried(setting: Setting, sizes: Sequence[int]) -> list[Trial]:
        found = try_sizes(bagging, _limits({**setting, "min_split": sizes[0]}, targets), trees, sizes)
        return [
            _trial(out_of_bag, scored, {**setting, "min_split": size}, most)
            for size, out_of_bag in zip(sizes, found, strict=True)
        ]

    scored = targets.take(bagging.judged)
    sizes = sorted(map(int, grid["min_split"]))
    trials = [trial for setting in settings(grid, "min_split") for trial in tried(setting, sizes)]
    while widen and sizes and (winner := best(trials).setting)["min_split"] == sizes[0]:
        if sizes := [size for size in SIZES if size < sizes[0]][-2:]:
            trials += tried({name: winner[name] for name in grid}, sizes)
    return trials


def _trial(out_of_bag: OutOfBag, scored: Targets, setting: Setting, most: int) -> Trial:
    """The out-of-bag squared error that the whole forest would have, after a straight-line calibration.

    A row is judged by far fewer trees than the forest will have. Their extra variance is taken out, or it
    would count against deep trees. The same variance says how many trees are needed, unless that is set.
    """
    shares = scored.weights * (out_of_bag.trees > 1)
    shares /= shares.sum()
    actual, predicted, slope = scored.values, out_of_bag.means, 1.0
    if setting["calibrate"] == "yes":
        actual, predicted = actual - shares @ actual, predicted - shares @ predicted
    pairs = (actual, actual), (actual, predicted), (predicted, predicted)
    total, shared, spread = (float((shares @ (left * right)).sum()) for left, right in pairs)
    excess = float(shares @ (out_of_bag.variances / np.maximum(out_of_bag.trees, 1)))
    spread = max(spread - excess, spread / 4, 1e-12)
    if setting["calibrate"] == "yes":
        slope = min(max(shared / spread, 0), MAX_SLOPE)
    error = max(total - 2 * slope * shared + slope**2 * spread, 1e-12)
    chance = slope**2 * float(shares @ out_of_bag.variances)
    needed = min(max(10 * math.ceil(chance / (_CHANCE_ERROR * error) / 10), MIN_TREES), most)
    whole = {"trees": needed, **setting}
    return Trial(
        {name: whole[name] for name in SETTINGS}, (error + chance / int(whole["trees"])) * scored.variance
    )


def _notes(rows: int) -> tuple[Note, ...]:
    if rows <= MAX_JUDGED:
        return ()
    text = f"The sample is large, so the random forest is tuned and calibrated on {MAX_JUDGED:,} random rows"
    if IN_BAG * rows > MAX_ROWS_PER_TREE:
        text += f", and grows each tree on {MAX_ROWS_PER_TREE:,} rows"
    return (Note("large_sample_forest", f"{text}."),)


LEARNERS = (Learner("forest", "random forest", fit, SETTINGS, cost=2.0),)
