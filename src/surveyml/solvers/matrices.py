"""Sums and products over the rows of a tall matrix."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import sparse

from surveyml.arrays import Floats, Ints
from surveyml.runtime import workers

_BLOCK_CELLS = 2**16
_MAX_DENSITY = 0.35


def row_blocks(rows: int, columns: int) -> Iterator[slice]:
    """Runs of rows that fit in the processor's cache. Cancelling is heard between them."""
    step = max(_BLOCK_CELLS // max(columns, 1), 4 * columns, 256)
    for start in range(0, rows, step):
        workers.check()
        yield slice(start, start + step)


def blocks_of(matrix: Floats, thinner: int = 1) -> Iterator[tuple[slice, Floats]]:
    """The runs of a matrix's rows, `thinner` times as long as usual. A sparse matrix comes whole."""
    if sparse.issparse(matrix):
        workers.check()
        return iter([(slice(None), matrix)])
    return ((block, matrix[block]) for block in row_blocks(len(matrix), matrix.shape[1] // thinner))


def cross_products(matrix: Any, weights: Floats) -> Floats:
    """X'WX for weights that are not negative. X may be a sparse array of compressed rows."""
    if sparse.issparse(matrix):
        from surveyml.solvers.sparse_rows import sparse_cross_products

        return sparse_cross_products(matrix.indptr, matrix.indices, matrix.data, weights, matrix.shape[1])
    total, is_weighted = np.zeros((matrix.shape[1],) * 2), (weights != 1).any()
    for block in row_blocks(*matrix.shape):
        rooted = matrix[block] * np.sqrt(weights[block])[:, None] if is_weighted else matrix[block]
        total += rooted.T @ rooted
    return total


def quadratic_forms(matrix: Any, middle: Floats) -> Floats:
    """x'Mx for each row x. The matrix may be a sparse array of compressed rows."""
    if sparse.issparse(matrix):
        from surveyml.solvers.sparse_rows import sparse_quadratic_forms

        return sparse_quadratic_forms(matrix.indptr, matrix.indices, matrix.data, middle.copy())
    return np.concatenate([np.einsum("nk,nk->n", rows @ middle, rows) for _, rows in blocks_of(matrix)])


def less_commonest(matrix: Floats) -> tuple[Any, Floats] | None:
    """The matrix less each column's commonest value, as a sparse array, and those values.

    The first column is left as it is. None unless most cells then vanish, as they do among indicators.
    """
    specimen = np.sort(matrix[:: max(len(matrix) // 200, 1)], axis=0)
    commonest = specimen[len(specimen) // 2] * (np.arange(matrix.shape[1]) > 0)
    if np.mean(specimen != commonest) > _MAX_DENSITY:
        return None
    by_column = [np.flatnonzero(column != value) for column, value in zip(matrix.T, commonest, strict=True)]
    values = [
        column[rows] - value for column, rows, value in zip(matrix.T, by_column, commonest, strict=True)
    ]
    starts = np.cumsum([0, *map(len, by_column)])
    columns = sparse.csc_array((np.concatenate(values), np.concatenate(by_column), starts), matrix.shape)
    return columns.tocsr(), commonest


def row_products(left: Floats, right: Floats) -> Floats:
    """Each column of `left` times each column of `right`, with those of `right` running fastest."""
    return (left[:, :, None] * right[:, None, :]).reshape(len(left), left.shape[1] * right.shape[1])


def group_sums(groups: Ints, matrix: Floats, count: int, weights: Floats | None = None) -> Floats:
    """`count` groups × columns: the totals of each group's rows."""
    rows = len(groups)
    weights = np.ones(rows) if weights is None else weights
    return np.asarray(sparse.csc_array((weights, groups, np.arange(rows + 1)), (count, rows)) @ matrix)


def r_factor(matrix: Floats) -> Floats:
    """The R of a matrix's QR factors."""
    return np.asarray(np.linalg.qr(matrix, mode="r"))
