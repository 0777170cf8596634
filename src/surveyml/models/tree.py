"""One decision tree, pruned by cross-validation."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from surveyml.arrays import Flags, Floats, Ints
from surveyml.models.base import Allowed, Fit, Grid, Learner, Model, Setting, Training, Trial
from surveyml.models.neutral import Targets
from surveyml.models.tree_form import Trees, binned
from surveyml.models.tuning import InnerFolds, settings, tune
from surveyml.runtime import workers
from surveyml.sample.basis import raw_basis
from surveyml.sample.sample import Records
from surveyml.solvers.trees.ensemble import Coded, Ensemble, grow_trees
from surveyml.solvers.trees.growing import CURVATURE, MASS, OUTPUTS, Limits, squared_error_sums
from surveyml.solvers.trees.pruning import pruned, stops
from surveyml.stats.disclosure import MIN_ROWS_SHOWN

SETTINGS = {
    "complexity": Allowed(0, 1),
    "min_leaf": Allowed(1, 1e6, whole=True),
    "depth": Allowed(1, 30, whole=True),
}
COMPLEXITIES = tuple(float(f"{value:.2g}") for value in np.geomspace(1, 1e-5, 31))
"""The share of the outcome's variance that a split must explain to be kept."""

_FLOOR = 1e-12


def fit(training: Training, grid: Grid) -> Fit:
    size, targets = len(training.rows), Targets.of(training.schema, training.rows)
    bins, data = binned(training)
    min_leaf = max(round(math.sqrt(size) / 10), MIN_ROWS_SHOWN)
    full: Grid = {"complexity": COMPLEXITIES, "min_leaf": (min_leaf,), "depth": (30,), **grid}
    setting, trials, notes = tune(training, full, SETTINGS, partial(_try_pruning, data, targets, full))
    tree = pruned(_grown(data, targets, np.arange(size), setting), float(setting["complexity"]))
    output = targets.linear(np.eye(targets.outputs), np.zeros(targets.outputs))
    form = Trees(bins, replace(tree, values=_estimates(tree, targets)), output, _FLOOR)
    tables = {"tree": _described(form, data, training)}
    return Fit(Model(raw_basis(training.schema), form), setting, trials, notes, tables)


def _grown(data: Coded, targets: Targets, rows: Ints, setting: Setting) -> Ensemble:
    min_leaf = float(setting["min_leaf"])
    limits = Limits(targets.outputs, data.columns, int(setting["depth"]), 2 * min_leaf, min_leaf, 0.0)
    sums = squared_error_sums(targets.values, targets.weights)
    sums[:, MASS] = 1  # Sizes count rows, so that no heavy row makes a leaf of its own.
    return grow_trees(data, sums, limits, [rows], 0)


def _estimates(tree: Ensemble, targets: Targets) -> Floats:
    """Each node's mean. Shares of classes count one average row more, so that none is exactly 0 or 1."""
    sums, mass = tree.values[:, OUTPUTS : OUTPUTS + targets.outputs], tree.values[:, [CURVATURE]]
    return sums / mass if targets.link == "identity" else (sums + sums[0] / mass[0]) / (mass + 1)


def _try_pruning(data: Coded, targets: Targets, grid: Grid, folds: InnerFolds) -> Iterator[Trial]:
    """One tree in each fold serves every complexity."""
    complexities, scored = sorted(map(float, grid["complexity"]), reverse=True), targets.take(folds.scored)

    def predict(others: Setting, held: Flags) -> Floats:
        tree = _grown(data, targets, folds.rows[~held], others)
        estimates = _estimates(tree, targets)[stops(tree, np.array(complexities))]
        return replace(tree, values=estimates.reshape(len(estimates), -1)).totals(data.take(folds.rows[held]))

    for others in settings(grid, "complexity"):
        predicted = np.concatenate(workers.threaded(partial(predict, others), folds.held_out))
        for complexity, own in zip(complexities, np.split(predicted, len(complexities), axis=1), strict=True):
            yield Trial({"complexity": complexity, **others}, scored.error(own))


def _described(form: Trees, data: Coded, training: Training) -> Records:
    """A row for each node, depth first, with the condition that leads to it from its parent.

    A split that parts off too few rows to be shown is left out, and its node is described as a leaf.
    """
    schema, rows, predicted = training.schema, training.rows, form.from_totals(form.ensemble.values)
    records, total = Records(), rows.weights.sum()
    names = schema.outcome.levels[-predicted.shape[1] :] or (
        "",
    )  # Of two classes, only the event is predicted.

    def visit(node: int, members: Ints, way_in: Mapping[str, object], depth: int) -> None:
        column, child, rule = form.ensemble.nodes[node].tolist()
        place, likeliest = len(records), int(predicted[node].argmax())
        row = {"node": place, **way_in, "depth": depth, "leaf": True, "rows": len(members)}
        row["share"] = float(rows.weights[members].sum() / total)
        row |= {"prediction": float(predicted[node, likeliest]), "class": names[likeliest]}
        records.append(row)
        if not child:
            return
        source, codes = form.bins.sources[column], data.codes[members, column].astype(np.int64)
        predictor, x = schema.predictors[source], rows.values[members, source]
        right = (rule >> codes) & 1 > 0 if predictor.levels else codes > rule
        if min(right.sum(), (~right).sum()) < MIN_ROWS_SHOWN:
            return
        row["leaf"] = False
        if predictor.levels:
            conditions = [_among(predictor.levels, x[side]) for side in (~right, right)]
        else:
            conditions = _sides(float(form.bins.points[column][rule]), x[~right].max(), x[right].min())
        for side, condition in enumerate(conditions):
            way = {"parent": place, "variable": predictor.name, "label": predictor.title, **condition}
            visit(node + child + side, members[right == side], way, depth + 1)

    root = {"parent": -1, "variable": "", "label": "", "relation": "", "cut": math.nan, "levels": ""}
    visit(0, np.arange(len(rows)), root, 0)
    return records


def _among(levels: tuple[str, ...], x: Floats) -> dict[str, object]:
    return {"relation": "in", "levels": " / ".join(levels[int(level)] for level in np.unique(x))}


def _sides(cut: float, below: float, above: float) -> list[dict[str, object]]:
    """The two conditions, with the cut in as few digits as still part the same rows."""
    if below % 1 == 0 and above == below + 1:
        return [{"relation": "≤", "cut": below}, {"relation": "≥", "cut": above}]
    rounded = (round(cut, digits) for digits in range(-17, 18))
    shown = next((value for value in rounded if below < value < above), cut)
    return [{"relation": "≤", "cut": shown}, {"relation": ">", "cut": shown}]


LEARNERS = (Learner("tree", "decision tree", fit, SETTINGS, cost=0.1),)
