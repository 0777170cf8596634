"""Terms that are significant in no model under a node, for a search that requires every term to be.

Most models that fit well hold some weak term, so the criterion alone would rule out few of them. But dropping
free terms costs at most the fit that they all add together, and that limits how far a coefficient can move.
With a variance of V at the node and V₀ beside the fixed terms alone, a least-squares coefficient moves by at
most √((V − V₀)·rise), by the Cauchy–Schwarz inequality, and its variance stays at least V₀.
"""

import math

from surveyml.arrays import Floats
from surveyml.solvers.subsets.bare import merged_in, routine
from surveyml.solvers.subsets.dense import apply, combine, invert
from surveyml.solvers.subsets.logit import CURVATURE, ETA, PROBABILITY, RESIDUAL, SHIFT, link
from surveyml.solvers.subsets.records import FIRST, FREE, NodePath, SubsetProblem

_MARGIN = 0.01
"""In standard errors: more than a converged logistic coefficient can still be off."""


@merged_in
def _sweep_free(problem: SubsetProblem, path: NodePath, level: int) -> int:
    """Put the node's columns into `path.picks`, the free ones first, and sweep those in `path.block`.

    Gives their number, and leaves their coefficients in `path.vectors[1]`.
    """
    node, picks = path.nodes[level], path.picks
    free, fixed = 0, node.live
    for a in range(node.live):
        owner = problem.owners[path.columns[level, a]]
        if owner >= 0 and path.states[level, owner] == FREE:
            picks[free], path.vectors[1, free] = a, path.beta[level, a]
            free += 1
        else:
            fixed -= 1
            picks[fixed] = a
    for a in range(node.live):
        for b in range(node.live):
            path.block[a, b] = path.inverse[level, picks[a], picks[b]]
    invert(path.block, free, node.live, path.vectors[0], free < 0)
    path.tally[0].work += 0.3 * free * node.live**2
    return free


@merged_in
def find_hopeless(problem: SubsetProblem, path: NodePath, level: int, critical: float, limit: float) -> bool:
    """True if a fixed term fails its Wald test in every model under the node with a misfit below `limit`.

    A free term that always fails is marked and put first, since no child that holds it fixed matters. For a
    logistic node the formula only picks a term, a fixed one or else the strongest, for `_is_hopeless`.
    """
    node, free = path.nodes[level], _sweep_free(problem, path, level)
    room, needed, bend = max(limit - node.misfit, 0.0), math.sqrt(critical), 0.0
    if problem.logistic:
        needed, bend = 0.9 * needed, 4 / math.sqrt(problem.total)
    else:
        room = node.deviance * math.expm1(room / problem.rows)
        needed *= math.sqrt(node.deviance / problem.rows)
    rise = min(apply(path.block, free, path.vectors[1], path.vectors[2]), room)
    chosen, chosen_score = -1, -math.inf
    for a in range(node.live):
        at, column = path.picks[a], path.columns[level, path.picks[a]]
        if not problem.tested_alone[column]:
            continue
        least = 1 / path.block[a, a] if a < free else path.block[a, a]
        largest = abs(path.beta[level, at]) + math.sqrt(max(path.inverse[level, at, at] - least, 0.0) * rise)
        reached = largest / math.sqrt(least) + bend * rise
        if not reached < needed:
            continue
        if problem.logistic:
            score = reached if a < free else 2 * needed - reached
            chosen, chosen_score = (a, score) if score > chosen_score else (chosen, chosen_score)
        elif a >= free:
            return True
        else:
            info = path.terms[level, problem.owners[column]]
            info.hopeless, info.key = True, FIRST
    if chosen < 0 or not _is_hopeless(problem, path, level, free, chosen, critical, limit):
        return False
    info = path.terms[level, problem.owners[path.columns[level, path.picks[chosen]]]]
    info.hopeless, info.key = True, FIRST
    return chosen >= free


@merged_in
def _is_hopeless(
    problem: SubsetProblem, path: NodePath, level: int, free: int, chosen: int, critical: float, limit: float
) -> bool:
    """The proof for a converged logistic node and the column at place `chosen` of its picks.

    Let z be the coefficient's influence by row, and u the same beside the fixed terms alone, which every fit
    below leaves orthogonal to its residuals. The coefficient moves by Σ w(z − u)Δp, which Pinsker's
    inequality bounds, and by the link's curvature, which is at most max|z|·rise / 2.
    """
    node, picks, block, coefficients = path.nodes[level], path.picks, path.block, path.vectors[1]
    x, columns, scratch, at = problem.x, path.columns[level], path.rows[level + 1], picks[chosen]
    for a in range(node.live):
        coefficients[picks[a]] = path.beta[level, picks[a]] if a >= free else 0.0
        for b in range(free if a >= free else 0):
            coefficients[picks[a]] -= block[b, a] * path.beta[level, picks[b]]
    combine(x, columns, node.live, coefficients, scratch[ETA])
    without_free = link(scratch[ETA], problem.weights, scratch[RESIDUAL], scratch[PROBABILITY])
    rise = max(min(limit, without_free) - node.floor, 0.0)
    scale = 1 / block[chosen, chosen] if chosen < free else 1.0
    for a in range(node.live):
        coefficients[picks[a]] = scale * block[chosen, a] if a >= free else scale if a == chosen else 0.0
    combine(x, columns, node.live, coefficients, scratch[ETA])
    combine(x, columns, node.live, path.inverse[level, at], scratch[SHIFT])
    apart, peak, information, fourth = _influences(
        path.rows[level], problem.weights, scratch[SHIFT], scratch[ETA]
    )
    path.tally[0].work += len(problem.weights) * (3 + 0.15 * node.live)
    largest = abs(path.beta[level, at]) + (math.sqrt(apart * rise) + peak * rise) / 2
    precision = (information + math.sqrt(fourth * rise) / 2) / coefficients[at] ** 2
    return bool(largest * math.sqrt(precision) + _MARGIN < math.sqrt(critical))


@routine
def _influences(
    rows: Floats, weights: Floats, whole: Floats, fixed: Floats
) -> tuple[float, float, float, float]:
    """Σ w(z − u)², max|z|, Σ Wu² and Σ wu⁴. z is `whole`, corrected for the stale curvatures that gave it."""
    residual, probability, stale = rows[RESIDUAL], rows[PROBABILITY], rows[CURVATURE]
    apart = information = fourth = peak = 0.0
    for i in range(len(weights)):
        curvature, square = residual[i] * probability[i], fixed[i] * fixed[i]
        whole[i] *= stale[i] / (curvature + 1e-300)
        apart += weights[i] * (whole[i] - fixed[i]) ** 2
        information += curvature * square
        fourth += weights[i] * square * square
    for i in range(len(weights)):
        peak = max(peak, abs(whole[i]))
    return apart, peak, information, fourth
