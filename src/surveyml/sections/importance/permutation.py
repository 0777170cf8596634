"""Permuting one variable among rows that are alike on the others.

A free permutation also breaks a variable's ties to the other predictors, and so credits a useless one for
what its correlates know. Permuting within narrow bands of its value as predicted from the others leaves
those ties, and takes away only what a refit without it would lose.
"""

import numpy as np

from surveyml.arrays import Floats, Ints
from surveyml.models.neutral import neutral_basis
from surveyml.sample.sample import Rows, Schema

MAX_BANDS = 100
MIN_BAND_ROWS = 6
_RIDGE = 1e-6


def bands_of(schema: Schema, rows: Rows, seed: int) -> Ints:
    """Variables × complete rows: each row's band. A factor is banded on its best-predicted contrast."""
    basis = neutral_basis(schema, rows)
    matrix = basis.matrix(rows.values)
    gram = matrix.T @ matrix / len(rows)
    precision = np.linalg.inv(gram + _RIDGE * np.eye(len(gram)))
    count = max(min(len(rows) // MIN_BAND_ROWS, MAX_BANDS), 1)
    ties, bands = np.random.default_rng(seed).random(len(rows)), []
    for position in range(len(schema.predictors)):
        own = basis.owners == position
        slopes = -np.linalg.solve(precision[np.ix_(own, own)], precision[own]).T
        slopes[own] = 0
        contrasts = np.linalg.eigh(slopes.T @ gram @ slopes)[1][:, -1:]
        expected = (matrix @ (slopes @ contrasts)).sum(axis=1)
        # Neither the contrast's arbitrary sign nor rounding error may decide a band.
        expected = np.round(expected * np.copysign(1, expected[0]), 9)
        bands.append(np.argsort(np.lexsort((ties, expected))) * count // len(rows))
    return np.array(bands)


def permuted(values: Floats, bands: Ints, random: np.random.Generator) -> Floats:
    """Each value replaced by that of another row in its band."""
    order = np.lexsort((random.random(len(bands)), bands))
    donors, ends = np.roll(order, -1), np.cumsum(np.bincount(bands))
    donors[ends - 1] = order[np.append(0, ends[:-1])]
    exchanged = np.empty_like(values)
    exchanged[order] = values[donors]
    return exchanged
