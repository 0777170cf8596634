"""Forward selection from cross-products: a quick, good model where there are too many to search."""

import numpy as np

from surveyml.arrays import Flags, Floats, Ints
from surveyml.solvers.compiled import kernel
from surveyml.solvers.subsets.dense import ALIASED, invert
from surveyml.solvers.subsets.records import SubsetProblem


def forward_selection(problem: SubsetProblem, slope: float) -> tuple[Flags, float]:
    """Add the term that lowers the penalised sum of squares most, with those that it needs, until none does.

    Gives the model's terms and, where the variance is known, its value. A logistic problem is treated as
    least squares on its two classes.
    """
    starts = np.searchsorted(problem.owners, np.arange(-1, len(problem.needs) + 1))
    rows = 0.0 if problem.known_variance and not problem.logistic else problem.rows
    prices, parents = slope * problem.effective, np.flatnonzero(problem.dependants)
    return _forward(problem.gram, starts, prices, problem.needs, parents, problem.max_size, rows)


@kernel
def _forward(
    gram: Floats, starts: Ints, prices: Floats, needs: Flags, parents: Ints, max_size: int, rows: float
) -> tuple[Flags, float]:
    """Block 0 holds the kept columns and block t + 1 term t. `left` is `gram` net of the columns that have
    entered, but only within blocks and for the outcome, so a step costs columns × steps."""
    side, terms = len(prices), len(needs)
    left, factor, spare = gram.copy(), np.empty((side, side + 1)), np.empty((side, side))
    held, nets, size, rank, paid = np.zeros(terms, np.bool_), np.zeros(terms), 0, 0, 0.0
    two_rows = np.empty(2 * side)
    while True:
        for block in range(terms + 1):
            for column in range(starts[block], starts[block + 1]):
                if (block == 0 or held[block - 1]) and left[column, column] > 10 * ALIASED * gram[
                    column, column
                ]:
                    _enter(gram, left, factor, starts, rank, column)
                    rank, paid = rank + 1, paid + prices[column]
        unit = max(left[side, side], 1e-12 * gram[side, side]) / rows if rows else 1.0
        for term in range(terms):
            start, width = starts[term + 1], 0 if held[term] else starts[term + 2] - starts[term + 1]
            spare[width, width] = price = 0.0
            for a in range(width):
                spare[a, width] = spare[width, a] = left[side, start + a]
                price += prices[start + a]
                for b in range(width):
                    spare[a, b] = left[start + a, start + b]
            invert(spare, width, width + 1, two_rows, width > 0)
            nets[term] = -spare[width, width] / unit - price
        best, best_net, best_size = -1, 0.0, size
        for term in range(terms):
            net, new_size = nets[term], size + 1
            for parent in parents:
                if needs[term, parent] and not held[parent]:
                    net, new_size = net + nets[parent], new_size + 1
            if net > best_net and new_size <= max_size:
                best, best_net, best_size = term, net, new_size
        if best < 0:
            return held, left[side, side] + paid
        held[best], size = True, best_size
        for parent in parents:
            held[parent] |= needs[best, parent]


@kernel
def _enter(gram: Floats, left: Floats, factor: Floats, starts: Ints, rank: int, column: int) -> None:
    """Compute a column's row of the Cholesky factor, after `rank` others, and take it out of `left`."""
    row, scale = factor[rank], left[column, column] ** -0.5
    for b in range(len(row)):
        row[b] = gram[column, b] * scale
    for earlier in range(rank):
        above, weight = factor[earlier], factor[earlier, column] * scale
        for b in range(len(row)):
            row[b] -= weight * above[b]
    for b in range(len(row)):
        left[-1, b] -= row[-1] * row[b]
    for block in range(len(starts) - 1):
        for a in range(starts[block], starts[block + 1]):
            for b in range(starts[block], starts[block + 1]):
                left[a, b] -= row[a] * row[b]
