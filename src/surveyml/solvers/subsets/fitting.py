"""Fitting the model at a node: afresh from the cross-products, or from its parent's fit."""

import math

from surveyml.solvers.subsets.bare import merged_in, routine
from surveyml.solvers.subsets.dense import combine, eliminate, invert
from surveyml.solvers.subsets.logit import CURVATURE, ETA
from surveyml.solvers.subsets.records import FREE, OUT, NodePath, SubsetProblem

PERFECT = 1e-12
"""Residual sums of squares count as at least this share of the outcome's, below which they are rounding."""
_LOST_DIGITS = 1e5


@routine
def gather_columns(problem: SubsetProblem, path: NodePath, level: int) -> None:
    """Find a node's independent columns, with their least-squares fit and inverse cross-products."""
    node, state, columns = path.nodes[level], path.states[level], path.columns[level]
    inverse, owners, outcome = path.inverse[level], problem.owners, len(problem.owners)
    count = 0
    for column in range(outcome):
        if owners[column] < 0 or state[owners[column]] != OUT:
            columns[count] = column
            count += 1
    columns[count] = outcome
    for a in range(count + 1):
        for b in range(count + 1):
            inverse[a, b] = problem.gram[columns[a], columns[b]]
    invert(inverse, count, count + 1, path.vectors[0], count > 0)
    node.deviance = max(inverse[count, count], PERFECT * problem.gram[outcome, outcome])
    rank, terms, last, effective, peak = 0, 0, -1, 0.0, 0.0
    for a in range(count):
        if inverse[a, a] > 0:
            path.picks[rank], path.beta[level, rank], columns[rank] = a, inverse[a, count], columns[a]
            terms += owners[columns[a]] != last
            last = owners[columns[a]]
            effective, peak = effective + problem.effective[columns[a]], max(peak, inverse[a, a])
            rank += 1
    for a in range(rank if rank < count else 0):
        for b in range(rank):
            inverse[a, b] = inverse[path.picks[a], path.picks[b]]
    node.live, node.rank, node.effective, node.peak = rank, rank, effective, peak
    node.deficient, node.redundant = rank < count, terms < node.size
    path.tally[0].work += 100 + 2 * count**2 + 0.2 * count**3


@merged_in
def start_cold(problem: SubsetProblem, path: NodePath, level: int) -> None:
    """Turn a least-squares node into a logistic one with zero coefficients."""
    count, eta, curvature = path.nodes[level].live, path.rows[level, ETA], path.rows[level, CURVATURE]
    for a in range(count):
        path.beta[level, a] = 0.0
        for b in range(count):
            path.inverse[level, a, b] *= 4
    for i in range(len(eta)):
        eta[i], curvature[i] = 0.0, problem.weights[i] / 4


@merged_in
def inherit(problem: SubsetProblem, path: NodePath, level: int, above: int, lean: bool) -> float:
    """Sweep the dropped columns out of the fit at level `above`. Gives their Wald statistic, or −1 where the
    result cannot be trusted. A `lean` node forgets its fixed columns, which bounds do not need."""
    node, parent, state = path.nodes[level], path.nodes[above], path.states[level]
    columns, picks, owners = path.columns[above], path.picks, problem.owners
    live = 0
    for a in range(parent.live):
        owner = owners[columns[a]]
        picks[live], path.columns[level, live] = a, columns[a]
        live += (not lean) if owner < 0 else state[owner] == FREE if lean else state[owner] != OUT
    count, effective = live, parent.effective
    for a in range(parent.live):
        if owners[columns[a]] >= 0 and state[owners[columns[a]]] == OUT:
            picks[count] = a
            count += 1
            effective -= problem.effective[columns[a]]
    dropped = count - live
    if dropped == 0 or (dropped > 8 and dropped > parent.rank - dropped):
        return -1.0
    inverse, beta, source, rise = path.inverse[level], path.beta[level], above, 0.0
    for last in range(count - 1, live - 1, -1):
        rise += eliminate(path.inverse[source], path.beta[source], picks, last, inverse, beta)
        source = level
        for a in range(last if last > live else 0):
            picks[a] = a
    largest = 0.0
    for a in range(live):
        largest = max(largest, inverse[a, a] if inverse[a, a] > 0 else math.inf)
    node.live, node.rank, node.effective = live, parent.rank - dropped, effective
    node.deficient, node.redundant = parent.deficient, parent.redundant
    node.deviance, node.peak = parent.deviance + rise, max(parent.peak, largest)
    path.tally[0].work += 100 + 0.6 * dropped * count**2
    precise = node.peak < _LOST_DIGITS * max(largest, 1 / problem.total)
    return rise if precise and rise >= 0 else -1.0


@merged_in
def start_warm(problem: SubsetProblem, path: NodePath, level: int, above: int) -> None:
    """Give a swept logistic node its η, and the curvatures of the fit at level `above`."""
    curvature, inherited = path.rows[level, CURVATURE], path.rows[above, CURVATURE]
    combine(problem.x, path.columns[level], path.nodes[level].live, path.beta[level], path.rows[level, ETA])
    for i in range(len(curvature)):
        curvature[i] = inherited[i]
