"""What may be shown or saved of a variable without giving away one respondent's value."""

import math

import numpy as np

from surveyml.arrays import Floats

MIN_ROWS_SHOWN = 5
"""A value, a text or a group's mean is shown only if it describes at least this many rows."""


def shown_range(values: Floats) -> tuple[float, float]:
    """Limits that hold all the finite values; NaN if there are none.

    An end that few rows share is moved outwards to a round number, by at most a tenth of the range.
    """
    values = values[np.isfinite(values)]
    if not len(values):
        return math.nan, math.nan
    low, high = float(values.min()), float(values.max())
    digits = 1 - math.floor(math.log10(high / 2 - low / 2 or abs(high) / 2 or 1) + math.log10(2))
    step = 10.0 ** -min(digits, 307)
    if np.count_nonzero(values == low) < MIN_ROWS_SHOWN:
        low = min(round(math.floor(low / step) * step, digits), low)
    if np.count_nonzero(values == high) < MIN_ROWS_SHOWN:
        high = max(round(math.ceil(high / step) * step, digits), high)
    return low, high
