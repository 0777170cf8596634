"""A design's variance of a total, in the form that the subset kernels read."""

import numpy as np

from surveyml.arrays import Floats, Ints
from surveyml.solvers.subsets.records import UnitVariance
from surveyml.stats.design import Design
from surveyml.stats.replicates import ReplicateDesign

_Contrast = tuple[float, int, Floats]
"""Its sign, its first unit and its values."""


def unit_variance(design: Design, weights: Floats) -> UnitVariance:
    """The same variance as `design.covariance` gives, over the units that have rows.

    `weights` are the search's, which run on with zeros beyond the design's rows.
    """
    parts = _replicates(design) if isinstance(design, ReplicateDesign) else _strata(design)
    units, diagonal, contrasts = np.pad(parts[0], (0, len(weights) - len(design.units))), *parts[1:]
    totals = np.bincount(units, weights)
    largest = float((diagonal * totals).max())
    if added := [values * np.sqrt(totals) for sign, _, values in contrasts if sign > 0]:
        largest += float(np.linalg.eigvalsh(np.inner(added, added))[-1])
    signs, firsts, values = zip(*contrasts, strict=True)
    places = np.array(firsts, np.int64), np.cumsum([0, *map(len, values)], dtype=np.int64)
    return UnitVariance(
        units.astype(np.uint32), diagonal, np.array(signs), *places, np.concatenate(values), largest
    )


def _replicates(design: ReplicateDesign) -> tuple[Ints, Floats, list[_Contrast]]:
    """Rows with the same replicate factors are one unit, and each replicate is a contrast of them all."""
    factors, units = np.unique(design.factors(slice(None)), axis=1, return_inverse=True)
    contrasts = [(1.0, 0, row) for row in (factors - 1) * np.sqrt(design.scale)]
    return units.ravel(), np.zeros(factors.shape[1]), contrasts


def _strata(design: Design) -> tuple[Ints, Floats, list[_Contrast]]:
    """A stratum's sum of squares about its mean, or for a single unit about the mean of all the units."""
    every = len(design.unit_strata)
    keys, units = np.unique(design.strata.astype(np.int64) * every + design.units, return_inverse=True)
    sizes, diagonal, contrasts = np.bincount(design.unit_strata), np.zeros(len(keys)), []
    runs = np.unique(keys // every, return_index=True, return_counts=True)
    for stratum, first, count in zip(*runs, strict=True):
        size, unsampled = sizes[stratum], 1 - design.fractions[stratum]
        if size > 1:
            diagonal[first : first + count] = unsampled * size / (size - 1)
            contrasts.append((-1.0, first, np.full(count, np.sqrt(unsampled / (size - 1)))))
        else:
            contrasts.append((1.0, 0, np.sqrt(unsampled) * ((np.arange(len(keys)) == first) - 1 / every)))
    return units, diagonal, contrasts
