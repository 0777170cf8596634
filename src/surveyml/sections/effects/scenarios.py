"""Scenarios: the same respondents with one variable set to other values, and which values to try."""

import math
from dataclasses import dataclass, replace

import numpy as np

from surveyml.arrays import Flags, Floats
from surveyml.sample.basis import Basis
from surveyml.sample.sample import Rows
from surveyml.solvers.univariate import mean_and_sd, nearest, quantile_rows, weighted_quantiles
from surveyml.stats.disclosure import MIN_ROWS_SHOWN

CURVE_POINTS = 13
REACH = 0.25
"""In standard deviations: how far to each side a slope is measured where there is no derivative."""
_TAIL = 0.02


@dataclass(frozen=True)
class Contrast:
    """The change between two values of a variable, over `step`. Each is a number or one per row."""

    position: int
    low: Floats | float
    high: Floats | float
    step: Floats | float = 1.0


def columns_of(basis: Basis, position: int) -> Flags:
    """Which columns of a basis depend on a variable."""
    blocks = [any(coding.position == position for coding in block) for block in basis.blocks]
    return np.array(blocks, dtype=bool)[basis.owners]


def with_value(rows: Rows, position: int, x: float) -> Rows:
    values = rows.values.copy()
    values[:, position] = x
    return replace(rows, values=values)


def systematic_sample(rows: Rows, most: int, keys: Floats) -> Rows:
    """All the rows; or `most` at even steps of weight along the order of `keys`, which then count alike."""
    if len(rows) <= most:
        return rows
    drawn = quantile_rows(keys, rows.weights, (np.arange(most) + 0.5) / most)
    return Rows.plain(rows.values[drawn], rows.outcome[drawn])


def curve_points(rows: Rows, position: int, most: int = CURVE_POINTS) -> Floats:
    """All of a few values, or else an even spread between the tails. One that few rows share is rounded."""
    x = rows.values[:, position]
    seen, counts = np.unique(x, return_counts=True)
    if len(seen) <= most:
        return seen
    low, high = weighted_quantiles(x, rows.weights, np.array([_TAIL, 1 - _TAIL]))
    if low == high:
        low, high = seen[0], seen[-1]
    points, step = np.unique(nearest(seen, np.linspace(low, high, most))), (high - low) / most
    # Two digits of the step between points, or of a value that is smaller still, so that it keeps its sign.
    rounded = [round(x, 1 - math.floor(math.log10(min(step, abs(x) or step)))) for x in points.tolist()]
    return np.unique(np.where(counts[np.searchsorted(seen, points)] < MIN_ROWS_SHOWN, rounded, points))


def secant(everyone: Rows, rows: Rows, position: int) -> Contrast:
    """A slope between values that occur on either side of each row's own."""
    column, x = everyone.values[:, position], rows.values[:, position]
    seen, reach = np.unique(column), REACH * mean_and_sd(column, everyone.weights)[1]
    own = np.searchsorted(seen, x)
    low = np.minimum(nearest(seen, x - reach), seen[np.maximum(own - 1, 0)])
    high = np.maximum(nearest(seen, x + reach), seen[np.minimum(own + 1, len(seen) - 1)])
    return Contrast(position, low, high, np.where(high > low, high - low, 1.0))
