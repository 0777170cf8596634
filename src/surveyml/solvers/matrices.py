"""Sums and products over the rows of a tall matrix."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from surveyml.arrays import Floats, Ints
from surveyml.runtime import workers

_BLOCK_CELLS = 2**16


def row_blocks(rows: int, columns: int) -> Iterator[slice]:
    """Runs of rows that fit in the processor's cache. Cancelling is heard between them."""
    step = max(_BLOCK_CELLS // max(columns, 1), 4 * columns, 256)
    for start in range(0, rows, step):
        workers.check()
        yield slice(start, start + step)


def cross_products(matrix: Floats, weights: Floats) -> Floats:
    """X'WX for weights that are not negative."""
    total, is_weighted = np.zeros((matrix.shape[1],) * 2), (weights != 1).any()
    for block in row_blocks(*matrix.shape):
        rooted = matrix[block] * np.sqrt(weights[block])[:, None] if is_weighted else matrix[block]
        total += rooted.T @ rooted
    return total


def quadratic_forms(matrix: Floats, middle: Floats) -> Floats:
    """x'Mx for each row x."""
    blocks = row_blocks(*matrix.shape)
    return np.concatenate([np.einsum("nk,nk->n", matrix[block] @ middle, matrix[block]) for block in blocks])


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
