"""Products over the rows of a sparse matrix, in compressed-row form.

A row of indicators has a dozen entries among a hundred columns, so its pairs are some fifty times fewer.
"""

import numpy as np

from surveyml.arrays import Floats, Ints
from surveyml.solvers.compiled import kernel


@kernel
def sparse_cross_products(starts: Ints, columns: Ints, values: Floats, weights: Floats, width: int) -> Floats:
    """X'WX. Each row's columns rise."""
    lower = np.zeros((width, width))
    for row in range(len(weights)):
        for first in range(starts[row], starts[row + 1]):
            weighted, line = weights[row] * values[first], lower[columns[first]]
            for second in range(starts[row], first + 1):
                line[columns[second]] += weighted * values[second]
    return lower + lower.T - np.diag(np.diag(lower))


@kernel
def sparse_quadratic_forms(starts: Ints, columns: Ints, values: Floats, middle: Floats) -> Floats:
    """x'Mx for each row x."""
    both_ways, forms = middle + middle.T - np.diag(np.diag(middle)), np.zeros(len(starts) - 1)
    for row in range(len(forms)):
        for first in range(starts[row], starts[row + 1]):
            total, line = 0.0, both_ways[columns[first]]
            for second in range(starts[row], first + 1):
                total += line[columns[second]] * values[second]
            forms[row] += total * values[first]
    return forms
