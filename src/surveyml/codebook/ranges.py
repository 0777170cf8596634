"""The sizes of number that can be computed with."""

import numpy as np

from surveyml.arrays import Flags, Floats
from surveyml.errors import InputError, counted

LARGEST_VALUE = 1e30
SMALLEST_RANGE = 1e-30
LARGEST_TERM = 1e100
"""Within these, sums of squares and their variances neither overflow nor vanish."""
FINEST_RANGE = 1e-9
"""As a share of the values' size. Finer differences are lost to rounding."""


def require_finite(name: str, codes: Floats, used: Flags) -> None:
    wrong = used & (np.abs(codes) > LARGEST_VALUE)
    if wrong.any():
        what = "infinite" if np.isinf(codes[wrong]).any() else f"beyond ±{LARGEST_VALUE:g}"
        raise InputError(
            f"{name} is {what} in {counted(int(wrong.sum()), 'row')} (first in data row "
            f"{wrong.argmax() + 1:,}). Correct those cells or leave them empty, or leave the variable out."
        )


def require_range(name: str, codes: Floats) -> None:
    """Refuse a number that varies, but by too little to compute with."""
    spread, size = np.nanmax(codes) - np.nanmin(codes), np.nanmax(np.abs(codes))
    if spread < max(SMALLEST_RANGE, FINEST_RANGE * size):
        remedy = "Use smaller units" if spread >= FINEST_RANGE * size else "Subtract a typical value from it"
        raise InputError(
            f"{name} varies by only {spread:.3g} among values of size {size:.3g}, too little to compute "
            f"with. {remedy}, or leave it out."
        )
