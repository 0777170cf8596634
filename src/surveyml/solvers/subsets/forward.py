"""Forward selection from cross-products: a quick, good model where there are too many to search."""

import numpy as np

from surveyml.arrays import Flags, Floats, Ints
from surveyml.solvers.compiled import kernel
from surveyml.solvers.subsets.dense import ALIASED
from surveyml.solvers.subsets.records import SubsetProblem


def forward_selection(problem: SubsetProblem, slope: float) -> tuple[Ints, float]:
    """Add the term that lowers the penalised sum of squares most, with those that it needs, until none does.

    Gives the terms in their order of entry and, where the variance is known, the model's value. A logistic
    problem is treated as least squares on its two classes.
    """
    starts = np.searchsorted(problem.owners, np.arange(-1, len(problem.needs) + 1))
    rows = 0.0 if problem.known_variance and not problem.logistic else problem.rows
    by_needs = np.argsort(problem.needs.sum(axis=1), kind="stable")
    pairs = np.argwhere(problem.needs[:, by_needs])
    pairs[:, 1] = by_needs[pairs[:, 1]]
    first_pairs = np.searchsorted(pairs[:, 0], np.arange(len(by_needs) + 1))
    prices = slope * problem.effective
    return _forward(problem.gram, starts, prices, pairs[:, 1].copy(), first_pairs, problem.max_size, rows)


@kernel
def _gain(blocks: Floats, scores: Floats, smallest: Floats, start: int, end: int, spare: Floats) -> float:
    """The fall in the sum of squares from adding some columns, by elimination within their block."""
    width, gain = end - start, 0.0
    for a in range(width):
        spare[a, width] = scores[start + a]
        for b in range(width):
            spare[a, b] = blocks[start + a, b]
    for a in range(width):
        if spare[a, a] > smallest[start + a]:
            gain += spare[a, width] * spare[a, width] / spare[a, a]
            for later in range(a + 1, width):
                for b in range(a + 1, width + 1):
                    spare[later, b] -= spare[later, a] * spare[a, b] / spare[a, a]
    return gain


@kernel
def _forward(
    gram: Floats, starts: Ints, prices: Floats, needed: Ints, first_needed: Ints, max_size: int, rows: float
) -> tuple[Ints, float]:
    """Block 0 holds the kept columns and block t + 1 term t. Only the rows of the Cholesky factor for the
    columns that enter are computed, so a step costs columns × steps."""
    side, terms, widest = len(prices), len(starts) - 2, 1
    for block in range(1, terms + 1):
        widest = max(widest, starts[block + 1] - starts[block])
    blocks, spare = np.zeros((side, widest)), np.zeros((widest, widest + 1))
    factor, scores, smallest, nets = np.empty((side, side)), np.zeros(side), np.zeros(side), np.zeros(terms)
    for block in range(terms + 1):
        for a in range(starts[block], starts[block + 1]):
            scores[a], smallest[a] = gram[side, a], 10 * ALIASED * gram[a, a]
            for b in range(starts[block], starts[block + 1] if block else 0):
                blocks[a, b - starts[block]] = gram[a, b]
    order, present = np.zeros(terms, np.int64), np.zeros(terms, np.bool_)
    size, entered, rank, squares, paid = 0, -1, 0, gram[side, side], 0.0
    while entered <= size:
        if entered == size:
            unit = max(squares, 1e-12 * gram[side, side]) / rows if rows else 1.0
            for term in range(terms):
                start, end = starts[term + 1], starts[term + 2]
                nets[term] = (
                    0.0 if present[term] else _gain(blocks, scores, smallest, start, end, spare) / unit
                )
                for a in range(start, start if present[term] else end):
                    nets[term] -= prices[a]
            size = _choose(nets, present, needed, first_needed, order, size, max_size)
            if entered == size:
                break
        block = 0 if entered < 0 else order[entered] + 1
        for column in range(starts[block], starts[block + 1]):
            row = factor[rank]
            for b in range(side):
                row[b] = gram[column, b]
            for earlier in range(rank):
                above, weight = factor[earlier], factor[earlier, column]
                for b in range(side):
                    row[b] -= weight * above[b]
            if row[column] > smallest[column]:
                scale = row[column] ** -0.5
                score = scores[column] * scale
                for b in range(side):
                    row[b] *= scale
                    scores[b] -= score * row[b]
                for other in range(1, terms + 1):
                    for a in range(starts[other], starts[other + 1]):
                        for b in range(starts[other], starts[other + 1]):
                            blocks[a, b - starts[other]] -= row[a] * row[b]
                rank, squares, paid = rank + 1, squares - score * score, paid + prices[column]
        entered += 1
    return order[:size], squares + paid


@kernel
def _choose(
    nets: Floats, present: Flags, needed: Ints, first_needed: Ints, order: Ints, size: int, max_size: int
) -> int:
    """Append to `order` the term that gains most together with what it needs. Gives the new size."""
    best, best_net = -1, 0.0
    for term in range(len(nets)):
        net, added = nets[term], 1
        for at in range(first_needed[term], first_needed[term + 1]):
            net, added = net + nets[needed[at]], added + (not present[needed[at]])
        if net > best_net and not present[term] and size + added <= max_size:
            best, best_net = term, net
    if best >= 0:
        for at in range(first_needed[best], first_needed[best + 1] + 1):
            term = needed[at] if at < first_needed[best + 1] else best
            if not present[term]:
                order[size], present[term] = term, True
                size += 1
    return size
