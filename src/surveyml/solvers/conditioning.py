"""Turn a model matrix into well-conditioned working columns, leaving out those that repeat earlier ones.

Most matrices need only centring, scaling and the removal of exact repeats, after which their cross-products
lose nothing. The others, such as high powers, are rotated to orthogonal columns by a QR factor. Either way
the solvers can then work from cross-products, a block of rows at a time, with no second copy of the matrix.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import solve_triangular
from scipy.linalg.blas import dtrsm

from surveyml.arrays import Flags, Floats
from surveyml.errors import FitError
from surveyml.solvers.matrices import cross_products, r_factor, row_blocks

COLLINEAR = 1e-10
"""A column is dropped when earlier ones leave less than this share of its standard deviation unexplained."""

_WELL_CONDITIONED = 1e5
_ROUNDING = 8 * np.finfo(float).eps
_SUSPECT = 1e-3
_MIN_NEW_VARIANCE = 1e-2


@dataclass(frozen=True)
class Conditioned:
    matrix: Floats
    """Rows × working columns. With an intercept, the first is all ones and the others have a mean of 0."""
    transform: Floats
    """Upper triangular: times the working coefficients, it gives those of the kept original columns."""
    kept: Flags
    spreads: Floats
    """Each kept original column's weighted standard deviation."""
    gram: Floats
    """The weighted cross-products of the working columns."""


def condition(matrix: Floats, weights: Floats, intercept: bool) -> Conditioned:
    """Condition `matrix` in place. With an `intercept`, its first column must be all ones."""
    total, width = weights.sum(), matrix.shape[1]
    specimen = matrix[:: max(len(matrix) // 128, 1)].copy()
    with np.errstate(all="ignore"):
        means = weights @ matrix / total
        centre = means * (np.arange(width) > 0) * intercept
        matrix -= centre
        gram = cross_products(matrix, weights)
    if not np.isfinite(gram).all():
        raise FitError("a term has values that are infinite, undefined or too large to square")
    variances = np.diag(gram) / total
    sizes = np.sqrt(variances + centre**2)
    varies = np.sqrt(variances) > 1e3 * _ROUNDING * sizes
    inverse_scale = np.divide(1, np.sqrt(variances), out=np.zeros(width), where=varies)
    matrix *= inverse_scale
    gram *= np.outer(inverse_scale, inverse_scale)
    transform = np.diag(inverse_scale)
    spreads = np.sqrt(np.maximum(variances - (means - centre) ** 2, 0))
    if _is_well_conditioned(gram):
        return Conditioned(matrix, _uncentred(transform, centre), varies, spreads, gram)
    if (kept := _plainly_independent(matrix, weights, gram)) is not None:
        own = np.ix_(kept, kept)
        for place, column in enumerate(np.flatnonzero(kept).tolist()):
            matrix[:, place] = matrix[:, column]
        transform = _uncentred(transform[own], centre[kept])
        return Conditioned(matrix[:, : kept.sum()], transform, kept, spreads[kept], gram[own])
    kept, factor = _independent(_triangle(matrix, weights / total), sizes * inverse_scale, specimen)
    factor = _rotating_fewest(factor)
    for block in row_blocks(*matrix.shape):
        matrix[block, : len(factor)] = dtrsm(1.0, factor, matrix[block][:, kept], side=1)
    matrix = matrix[:, : len(factor)]
    transform = solve_triangular(factor, transform[np.ix_(kept, kept)].T, trans="T").T
    gram = cross_products(matrix, weights)
    return Conditioned(matrix, _uncentred(transform, centre[kept]), kept, spreads[kept], gram)


def _is_well_conditioned(gram: Floats) -> bool:
    eigenvalues = np.linalg.eigvalsh(gram)
    return not len(gram) or bool(eigenvalues[0] * _WELL_CONDITIONED > eigenvalues[-1])


def _plainly_independent(matrix: Floats, weights: Floats, gram: Floats) -> Flags | None:
    """The columns to keep, if the others repeat them exactly and they need no rotation; otherwise None."""
    rest, kept = gram / weights.sum(), np.zeros(len(gram), dtype=bool)
    for column in range(len(gram)):
        if rest[column, column] > _SUSPECT**2:
            kept[column], later = True, rest[column, column:]
            rest[column:, column:] -= np.outer(later, later / later[0])
    own = gram[np.ix_(kept, kept)]
    if not _is_well_conditioned(own):
        return None
    combinations = np.eye(len(gram))[:, ~kept]
    combinations[kept] = -np.linalg.solve(own, gram[np.ix_(kept, ~kept)])
    squares = sum(weights[block] @ (matrix[block] @ combinations) ** 2 for block in row_blocks(*matrix.shape))
    return kept if np.all(squares < COLLINEAR**2 * weights.sum()) else None


def _rotating_fewest(factor: Floats) -> Floats:
    """An R factor that leaves alone the columns that need no rotation, so that indicators stay sparse."""
    is_rotated, identity = np.diag(factor) ** 2 < _MIN_NEW_VARIANCE, np.eye(len(factor))
    working = np.where(is_rotated, identity, factor)
    if not _is_well_conditioned(working.T @ working):
        return factor
    return np.where(is_rotated, solve_triangular(working, factor), identity)


def _uncentred(transform: Floats, centre: Floats) -> Floats:
    """The intercept comes last, from the slopes as rounded: a large mean would magnify any disagreement."""
    transform[:1] -= centre @ transform
    return transform


def _triangle(matrix: Floats, shares: Floats) -> Floats:
    """The R of the weighted matrix's QR factors, taking in a block of rows at a time."""
    factor: Floats = np.empty((0, matrix.shape[1]))
    for block in row_blocks(*matrix.shape):
        rooted = matrix[block] * np.sqrt(shares[block])[:, None]
        factor = r_factor(np.vstack([factor, rooted]))
    return factor


def _independent(triangle: Floats, sizes: Floats, specimen: Floats) -> tuple[Flags, Floats]:
    """From left to right, the columns that add something beyond rounding error; and their own R factor.

    `sizes` are the columns' uncentred sizes, to which rounding is proportional. Stata stores numbers in
    single precision, so its mean of some items differs from their exact mean by that coarser rounding.
    """
    width, (is_single, is_rounded) = triangle.shape[1], _single_precision(specimen)
    kept, directions, rank = np.zeros(width, dtype=bool), np.zeros((width, len(triangle))), 0
    for index, column in enumerate(triangle.T):
        earlier = directions[:rank]
        rest = column - (earlier @ column) @ earlier
        rest -= (earlier @ rest) @ earlier
        size, least = np.linalg.norm(rest), COLLINEAR
        if least < size < _SUSPECT:
            rounding = sizes * np.where(is_rounded & is_single[index], np.finfo(np.float32).eps, _ROUNDING)
            parts = solve_triangular(earlier @ triangle[:, kept], earlier @ column)
            least = rounding[index] + np.abs(parts) @ rounding[kept]
        if size > least:
            kept[index], directions[rank] = True, rest / size
            rank += 1
    factor = r_factor(triangle[:, kept])
    return kept, factor * np.sign(np.diag(factor))[:, None]


def _single_precision(specimen: Floats) -> tuple[Flags, Flags]:
    """Which columns fit single precision, and which of those have fractions that were rounded to fit it."""
    mantissas = np.frexp(specimen)[0]
    is_single = (mantissas * 2**24 % 1 == 0).all(axis=0)
    return is_single, is_single & ((mantissas * 2**21 % 1 != 0) & (specimen % 1 != 0)).any(axis=0)
