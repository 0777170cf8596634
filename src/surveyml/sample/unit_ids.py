"""Recognising a column that only names a design's units, or the people or classes within them.

Each of its values lies in a single unit. A measure of the units, such as a school's size, differs in that two
units share a value about as often as chance has it.
"""

import numpy as np
import pandas as pd

from surveyml.arrays import Floats, Ints
from surveyml.codebook.survey import Variable

MIN_TIES_AVOIDED = 3
"""A measure avoids this many expected ties in one file of twenty, and ids avoid any number."""
MAX_SHARE_OF_EXPECTED_TIES = 0.1
"""Not zero, since agencies split their largest units when they make replicate weights."""


def names_units(variable: Variable, codes: Floats, units: Ints, *, have_an_id: bool) -> bool:
    """Whether a variable's `codes` name the `units` of the same rows, or groups within them.

    If the units `have_an_id` already, whole numbers that are too far apart to tie are taken for a measure.
    """
    known = ~np.isnan(codes)
    if variable.kind not in ("numeric", "nominal") or (codes[known] % 1).any():
        return False
    places, values = pd.factorize(codes[known])
    if not 2 < len(values) <= len(places) / 2:
        return False
    one_unit = np.zeros(len(values), dtype=units.dtype)
    one_unit[places] = units[known]
    ties = len(np.unique(places[one_unit[places] != units[known]]))
    if variable.kind == "nominal":
        return not ties
    expected = len(values) * (len(values) - 1) / 2 / (np.ptp(values) + 1)
    return bool(
        ties <= MAX_SHARE_OF_EXPECTED_TIES * expected and (expected > MIN_TIES_AVOIDED or not have_an_id)
    )
