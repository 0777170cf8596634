"""An SVM on two predictors, as lines in their plane: its boundary, its margins and its support vectors."""

import itertools
from dataclasses import dataclass

import numpy as np

from surveyml.arrays import Flags, Floats
from surveyml.models.base import Training
from surveyml.models.svm_kernel import KernelSum, Sigmoids
from surveyml.models.svm_tuning import svm_outcome, tune_svm
from surveyml.sample.sample import Schema
from surveyml.solvers.svm.engine import Machines
from surveyml.solvers.univariate import mean_and_sd
from surveyml.stats.disclosure import MIN_ROWS_SHOWN
from surveyml.validation.balancing import balanced
from surveyml.validation.crossfit import CrossFit

MAX_GRID_STEPS = 80
_ON_MARGIN = 1e-3


@dataclass(frozen=True)
class PlaneDrawing:
    lines: list[tuple[str, float, Floats]]
    """Each line's kind (boundary, margin or contour), its level, and its segments as x, y, x2, y2."""
    supports: Flags
    """For each training row, whether it lies on or beyond a margin, or outside a regression's tube."""


def plane_of(crossed: CrossFit, training: Training) -> PlaneDrawing:
    schema, rows, fit = training.schema, training.rows, crossed.final.fit
    (machines, sides), basis = _machines(crossed, training), fit.model.basis
    xs, ys = [_axis(schema, rows.values, position) for position in range(2)]
    grid = np.array(list(itertools.product(xs, ys)))
    shape = len(xs), len(ys), -1
    predicted = crossed.final.pipeline.predict(grid).reshape(shape)
    decisions = machines.decisions(basis.matrix(rows.values))
    if sides is None:
        outcome = svm_outcome(schema, rows)
        tube = (float(fit.setting["epsilon"]) - _ON_MARGIN) * mean_and_sd(outcome, rows.weights)[1]
        low, high = np.quantile(fit.model.predict(rows.values), [0.02, 0.98])
        levels = _round_numbers(low, high, 6)[1:-1].tolist()
        lines = [("contour", level, contour(xs, ys, predicted[..., 0] - level)) for level in levels]
        return PlaneDrawing(lines, np.abs(outcome - decisions[:, 0]) >= tube)
    signs = sides[rows.outcome.astype(np.intp)]
    supports = ((signs != 0) & (signs * decisions <= 1 + _ON_MARGIN)).any(axis=1)
    if not schema.family.has_event:
        return PlaneDrawing(_borders(xs, ys, predicted), supports)
    surface = machines.decisions(basis.matrix(grid)).reshape(shape)
    # A machine that found nothing is flat along one margin, where rounding error would draw a line.
    kinds = {0.0: "boundary", -1.0: "margin", 1.0: "margin"} if np.ptp(surface) > 10 * _ON_MARGIN else {}
    towards_event = surface[..., 0] * sides[1, 0]
    return PlaneDrawing(
        [(kind, at, contour(xs, ys, towards_event - at)) for at, kind in kinds.items()], supports
    )


def contour(xs: Floats, ys: Floats, heights: Floats) -> Floats:
    """Segments along which heights on a grid cross zero, exact for a plane through each half of a cell."""
    corners = np.stack([*np.meshgrid(xs, ys, indexing="ij"), heights], axis=-1)
    near, far = corners[:-1, :-1], corners[1:, 1:]
    halves = [np.stack([near, side, far], axis=2) for side in (corners[1:, :-1], corners[:-1, 1:])]
    starts = np.concatenate(halves).reshape(-1, 3, 3)
    ends = np.roll(starts, -1, axis=1)
    crossed = (starts[..., 2] > 0) != (ends[..., 2] > 0)
    start, end = starts[crossed], ends[crossed]
    points = start + (end - start) * (start[:, 2:] / (start[:, 2:] - end[:, 2:]))
    return np.asarray(points[:, :2].reshape(-1, 4))


def _machines(crossed: CrossFit, training: Training) -> tuple[KernelSum | Machines, Floats | None]:
    """With the side that each class takes. A linear SVM keeps only its calibrated form, and is refitted."""
    fit = crossed.final.fit
    if isinstance(form := fit.model.form, KernelSum):
        return form, form.sigmoids.sides if form.sigmoids else None
    seen = balanced(training, crossed.recipe.balance)
    grid = crossed.recipe.holding(fit).grid
    tuned = tune_svm(seen, fit.model.basis.matrix(seen.rows.values), "linear", grid, Sigmoids.fitted)
    return tuned.machines, tuned.sides


def _axis(schema: Schema, values: Floats, position: int) -> Floats:
    """A factor's codes, or round numbers that span all but the few most extreme values."""
    x = np.sort(values[:, position])
    if schema.predictors[position].levels:
        return np.unique(x)
    return _round_numbers(x[MIN_ROWS_SHOWN - 1], x[-MIN_ROWS_SHOWN], MAX_GRID_STEPS)


def _borders(xs: Floats, ys: Floats, probabilities: Floats) -> list[tuple[str, float, Floats]]:
    """Where each class stops being the likeliest."""
    leads = (
        probabilities[..., k] - np.delete(probabilities, k, axis=-1).max(axis=-1)
        for k in range(probabilities.shape[-1])
    )
    return [("boundary", float(k), contour(xs, ys, lead)) for k, lead in enumerate(leads)]


def _round_numbers(low: float, high: float, most: int) -> Floats:
    """Evenly spaced round numbers from below `low` to above `high`, with up to `most` steps between those."""
    least = (high - low) / most or 1.0
    unit = 10 ** np.floor(np.log10(least))
    step = next(size * unit for size in (1, 2, 5, 10) if size * unit >= least)
    return np.asarray(step * np.arange(np.ceil(low / step) - 1, np.floor(high / step) + 2))
