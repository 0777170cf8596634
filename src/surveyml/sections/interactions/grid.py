"""The values at which an interaction of two variables is shown."""

from typing import Any

import numpy as np

from surveyml.arrays import Floats
from surveyml.language.terms import Part
from surveyml.sample.sample import Rows, Schema
from surveyml.sections.effects.averaging import point_words
from surveyml.sections.effects.scenarios import curve_points
from surveyml.solvers.univariate import mean_and_sd, nearest

MAX_POINTS = 9
MAX_LINES = 4


def curve_grid(schema: Schema, rows: Rows, pair: tuple[int, ...]) -> tuple[int, int, Floats]:
    """The variable along the axis, the one that makes the lines, and the axis's values.

    A number, or else the variable with more values, runs along the axis.
    """
    by, along = sorted(
        pair, key=lambda p: (not schema.predictors[p].levels, len(np.unique(rows.values[:, p])))
    )
    is_factor = schema.predictors[along].levels
    return (
        along,
        by,
        _commonest(rows, along, MAX_POINTS) if is_factor else curve_points(rows, along, MAX_POINTS),
    )


def moderator_values(schema: Schema, rows: Rows, position: int, most: int = MAX_LINES) -> Floats:
    """The commonest categories, or a number's mean and an SD either side, kept within its range."""
    column, seen = schema.predictors[position], np.unique(rows.values[:, position])
    if column.levels or len(seen) <= MAX_LINES:
        return _commonest(rows, position, most)
    mean, sd = mean_and_sd(rows.values[:, position], rows.weights)
    mean = 0.0 if abs(mean) < 1e-9 * sd else mean  # A centred variable's is zero but for rounding.
    values = mean + sd * np.array([-1, 0, 1])
    if any(Part(column.name, "factor") in term.parts for term in schema.terms):
        return np.unique(nearest(seen, values))
    ends = curve_points(rows, position)[[0, -1]]
    return np.unique(np.where(values < seen[0], ends[0], np.where(values > seen[-1], ends[1], values)))


def curve_words(schema: Schema, along: int, x: float, by: int, line: float) -> dict[str, Any]:
    """The columns of `interaction_curves` that say where a point is."""
    other = point_words(schema, by, line)
    return point_words(schema, along, x) | {
        "by": other["variable"],
        "by_x": other["x"],
        "by_level": other["level"],
    }


def _commonest(rows: Rows, position: int, most: int) -> Floats:
    seen, codes = np.unique(rows.values[:, position], return_inverse=True)
    return np.sort(seen[np.argsort(-np.bincount(codes, rows.weights), kind="stable")[:most]])
