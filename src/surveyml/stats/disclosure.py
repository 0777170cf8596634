"""What may be shown or saved of a variable without giving away one respondent's value."""

import math

import numpy as np

from surveyml.arrays import Floats, Ints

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


def varies_in_few_rows(values: Floats) -> bool:
    """Whether all the known values but a few are the same, so that a slope or correlation shows those few."""
    known = values[~np.isnan(values)]
    if not len(known):
        return False
    # If few rows differ from the rest, the rest hold the middle of any large enough handful.
    usual = np.median(known[: 2 * MIN_ROWS_SHOWN - 1])
    return bool(0 < np.count_nonzero(known != usual) < MIN_ROWS_SHOWN)


def far_enough_apart(cuts: Ints, total: int, least: int = MIN_ROWS_SHOWN) -> list[int]:
    """Of rising counts of rows, those that divide `total` rows into runs of at least `least`."""
    kept = [0]
    for cut in cuts.tolist():
        if kept[-1] + least <= cut <= total - least:
            kept.append(cut)
    return kept[1:]
