"""Linear algebra on some of a matrix's columns, each stored as a contiguous row of `x`."""

from surveyml.arrays import Floats, Ints
from surveyml.solvers.subsets.bare import routine

ALIASED = 1e-10
"""A column is redundant when the ones before it leave less than this share of its sum of squares."""
_SMALLEST_PIVOT = 1e-14
_CACHED_ROWS = 1024


@routine
def combine(x: Floats, columns: Ints, count: int, coefficients: Floats, out: Floats) -> None:
    """out = X·coefficients, four columns to a pass."""
    last = count - 1
    for j in range(0, count, 4):
        j1, j2, j3 = min(j + 1, last), min(j + 2, last), min(j + 3, last)
        x0, x1, x2, x3 = x[columns[j]], x[columns[j1]], x[columns[j2]], x[columns[j3]]
        c0 = coefficients[j]
        c1 = coefficients[j1] if j1 > j else 0.0
        c2 = coefficients[j2] if j2 > j1 else 0.0
        c3 = coefficients[j3] if j3 > j2 else 0.0
        for i in range(len(out)):
            out[i] = (out[i] if j else 0.0) + c0 * x0[i] + c1 * x1[i] + c2 * x2[i] + c3 * x3[i]


@routine
def project(x: Floats, columns: Ints, count: int, values: Floats, out: Floats) -> None:
    """out = X'·values, four columns to a pass."""
    last = count - 1
    for j in range(0, count, 4):
        j1, j2, j3 = min(j + 1, last), min(j + 2, last), min(j + 3, last)
        x0, x1, x2, x3 = x[columns[j]], x[columns[j1]], x[columns[j2]], x[columns[j3]]
        s0 = s1 = s2 = s3 = 0.0
        for i in range(len(values)):
            s0 += x0[i] * values[i]
            s1 += x1[i] * values[i]
            s2 += x2[i] * values[i]
            s3 += x3[i] * values[i]
        out[j3], out[j2], out[j1], out[j] = s3, s2, s1, s0


@routine
def cross(x: Floats, columns: Ints, count: int, weights: Floats, out: Floats) -> None:
    """out = X'·diag(weights)·X, three columns by three to a pass, over runs of rows that stay in the cache.

    `out` needs two spare rows and columns.
    """
    last = count - 1
    for a in range(count + 2):
        for b in range(count + 2):
            out[a, b] = 0.0
    for start in range(0, len(weights), _CACHED_ROWS):
        end = start + _CACHED_ROWS
        w = weights[start:end]
        for a in range(0, count, 3):
            u0, u1 = x[columns[a]][start:end], x[columns[min(a + 1, last)]][start:end]
            u2 = x[columns[min(a + 2, last)]][start:end]
            for b in range(0, a + 1, 3):
                v0, v1 = x[columns[b]][start:end], x[columns[min(b + 1, last)]][start:end]
                v2 = x[columns[min(b + 2, last)]][start:end]
                s00 = s01 = s02 = s10 = s11 = s12 = s20 = s21 = s22 = 0.0
                for i in range(len(w)):
                    w0, w1, w2 = w[i] * u0[i], w[i] * u1[i], w[i] * u2[i]
                    s00, s01, s02 = s00 + w0 * v0[i], s01 + w0 * v1[i], s02 + w0 * v2[i]
                    s10, s11, s12 = s10 + w1 * v0[i], s11 + w1 * v1[i], s12 + w1 * v2[i]
                    s20, s21, s22 = s20 + w2 * v0[i], s21 + w2 * v1[i], s22 + w2 * v2[i]
                _add_three(out[a], b, s00, s01, s02)
                _add_three(out[a + 1], b, s10, s11, s12)
                _add_three(out[a + 2], b, s20, s21, s22)
    for a in range(count):
        for b in range(a):
            out[b, a] = out[a, b]


@routine
def _add_three(row: Floats, at: int, first: float, second: float, third: float) -> None:
    row[at] += first
    row[at + 1] += second
    row[at + 2] += third


@routine
def invert(matrix: Floats, pivots: int, size: int, spare: Floats, drop_aliased: bool) -> None:
    """Gauss-Jordan elimination of a positive semi-definite matrix's first `pivots` columns, in place.

    That block becomes its inverse. A further column becomes its regression on them, with the residual sum of
    squares on the diagonal. An aliased column is zeroed, or else given the smallest pivot that is safe.
    `spare` needs room for two rows: loops vectorise only over a pivot row that is outside the matrix.
    """
    diagonal, pivot_row = spare[size:], spare[:size]
    for j in range(pivots):
        diagonal[j] = matrix[j, j]
    for j in range(pivots):
        aliased = drop_aliased and not matrix[j, j] > ALIASED * diagonal[j]
        reciprocal = 0.0 if aliased else 1 / max(matrix[j, j], _SMALLEST_PIVOT * diagonal[j])
        matrix[j, j] = 1.0
        for b in range(size):
            pivot_row[b] = matrix[j, b] = matrix[j, b] * reciprocal
        for a in range(size):
            if a != j:
                row = matrix[a]
                factor = row[j]
                for b in range(size):
                    row[b] -= factor * pivot_row[b]
                row[j] = -factor * reciprocal


@routine
def solve(matrix: Floats, count: int, vector: Floats, out: Floats) -> float:
    """out = matrix⁻¹·vector, for a small positive definite matrix whose lower triangle is overwritten.

    Gives the quadratic form, and leaves the reciprocals of the pivots on the diagonal.
    """
    form = 0.0
    for a in range(count):
        row, left = matrix[a], vector[a]
        for b in range(a):
            factor = row[b] * matrix[b, b]
            left -= factor * out[b]
            for later in range(b + 1, a + 1):
                row[later] -= factor * matrix[later, b]
        row[a], out[a] = 1 / row[a], left
        form += left * left * row[a]
    for a in range(count - 1, -1, -1):
        out[a] *= matrix[a, a]
        for b in range(a):
            out[b] -= matrix[a, b] * out[a]
    return form


@routine
def apply(matrix: Floats, count: int, vector: Floats, out: Floats) -> float:
    """out = matrix·vector. Gives the quadratic form."""
    form = 0.0
    for a in range(count):
        total = 0.0
        for b in range(count):
            total += matrix[a, b] * vector[b]
        out[a] = total
        form += total * vector[a]
    return form


@routine
def eliminate(
    inverse: Floats, beta: Floats, picks: Ints, last: int, new_inverse: Floats, new_beta: Floats
) -> float:
    """Hold coefficient `picks[last]` at zero, and write what that leaves of `picks[:last]`.

    Gives the rise in the quadratic loss. The output may be the input where `picks` counts from zero.
    """
    pivot, dropped = picks[last], new_inverse[last]
    reciprocal, coefficient = 1 / inverse[pivot, pivot], beta[pivot]
    for a in range(last):
        dropped[a] = inverse[pivot, picks[a]]
        row, factor = inverse[picks[a]], dropped[a] * reciprocal
        new_beta[a] = beta[picks[a]] - factor * coefficient
        for b in range(a + 1):
            new_inverse[a, b] = new_inverse[b, a] = row[picks[b]] - factor * dropped[b]
    return float(coefficient * coefficient * reciprocal)
