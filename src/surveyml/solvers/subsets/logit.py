"""A logistic fit that carries a proof of how low its deviance can go.

Each row of X is signed by its outcome, so every row is an event and its loss is log(1 + exp(−η)).

Steps use V = (X'W₀X)⁻¹ for curvatures W₀ that may date from an ancestor of the model. After a step δ, the
residuals r − W₀δ are exactly orthogonal to the columns, however stale W₀ is. That makes them feasible in the
dual problem, whose value is a lower bound on the deviance. The bound ends the iteration, and often shows
after one pass that a model is not worth fitting.
"""

import math

from surveyml.arrays import Floats
from surveyml.solvers.subsets.bare import merged_in, routine
from surveyml.solvers.subsets.dense import apply, combine, cross, invert, project
from surveyml.solvers.subsets.records import Goal, NodePath, SubsetProblem

ETA, RESIDUAL, PROBABILITY, SHIFT, CURVATURE = range(5)
"""What a logistic node holds for each row: its last evaluation, the step since, and the weights of V."""
FLAT = 1e6
"""A variance, times the number of rows, beyond which the likelihood is flat along some direction."""
SETTLED = 1e-13
"""Times the number of rows: a residual too small to matter. Separated rows end here."""
_SLOW = 0.003
"""A step that leaves more than this share of the last one's decrement calls for fresh curvatures. Wide
models, whose Hessians cost more passes, put up with more."""
_LONG_STRIDE = 6.0
_GOOD_BOUND = 0.05
_NEAR = 1e-3
_MAX_STEPS = 200


@routine
def link(eta: Floats, weights: Floats, residual: Floats, probability: Floats) -> float:
    """The deviance. Polynomials stand in for exp and log, whose library versions do not vectorise.

    They have a loop each, since together they need more registers than a processor has.
    """
    for i in range(len(eta)):
        t = -min(abs(eta[i]), 60.0) / 128
        e = 1 / 24 + t * (1 / 120 + t * (1 / 720 + t * (1 / 5040 + t * (1 / 40320))))
        e = 1 + t * (1 + t * (1 / 2 + t * (1 / 6 + t * e)))
        e = (e * e) * (e * e)
        e = (e * e) * (e * e)
        e = (e * e) * (e * e)
        residual[i] = e * e
    loss = 0.0
    for i in range(len(eta)):
        e = residual[i]
        shared = 1 / ((1 + e) * (2 + e))
        larger, z = (2 + e) * shared, e * (1 + e) * shared
        s = z * z
        series = 1 / 13 + s * (1 / 15 + s * (1 / 17 + s * (1 / 19 + s * (1 / 21 + s * (1 / 21)))))
        series = 1 + s * (1 / 3 + s * (1 / 5 + s * (1 / 7 + s * (1 / 9 + s * (1 / 11 + s * series)))))
        right = eta[i] > 0
        loss += weights[i] * (2 * z * series - (0.0 if right else eta[i]))
        probability[i] = larger if right else e * larger
        residual[i] = weights[i] * (e * larger if right else larger)
    return 2 * loss


@routine
def _dual_gap(rows: Floats, weights: Floats, size: float) -> float:
    """How far the dual value lies below the deviance, for the step in rows[SHIFT].

    Infinite where the step takes a probability out of (0, 1). The divergence of each row's new probability
    from its old one is bounded through the convexity of 1/(p(1 − p)).
    """
    eta, residual, probability = rows[ETA], rows[RESIDUAL], rows[PROBABILITY]
    shift, curvature, settled = rows[SHIFT], rows[CURVATURE], SETTLED * size
    gap = outside = 0.0
    for i in range(len(eta)):
        change, r = curvature[i] * shift[i], residual[i]
        fitted = weights[i] * probability[i]
        before, after = r * fitted, (r - change) * (fitted + change)
        divergence = change * change * weights[i] * (2 * after + before) / (3 * before * after)
        inside = after > 0.01 * before
        outside += 0.0 if inside | (r + abs(change) < settled) else 1.0
        gap += (divergence if inside else 2 * r) - 2 * (r - change) * eta[i]
    return math.inf if outside > 0 else gap


@routine
def _classify(rows: Floats, weights: Floats, band: float, share: float) -> tuple[float, float, float, float]:
    """After the last step: the weight classified rightly, and counts of the rows that one more step might
    flip, that are fitted almost perfectly, and whose curvature has more than doubled."""
    eta, shift, residual, probability = rows[ETA], rows[SHIFT], rows[RESIDUAL], rows[PROBABILITY]
    curvature = rows[CURVATURE]
    correct = close = perfect = drifted = 0.0
    for i in range(len(eta)):
        value, weight = eta[i] + shift[i], weights[i]
        correct += weight if value > 1e-11 else 0.5 * weight if value > -1e-11 else 0.0
        close += weight if abs(value) < band + share * abs(shift[i]) else 0.0
        perfect += weight if value > 12 else 0.0
        drifted += weight if residual[i] * probability[i] > 2 * curvature[i] else 0.0
    return correct, close, perfect, drifted


@merged_in
def _refresh(problem: SubsetProblem, path: NodePath, level: int) -> None:
    """Take the curvatures of the present fit, and invert their Hessian."""
    rows, count = path.rows[level], path.nodes[level].live
    curvature, residual, probability = rows[CURVATURE], rows[RESIDUAL], rows[PROBABILITY]
    for i in range(len(curvature)):
        curvature[i] = residual[i] * probability[i]
    cross(problem.x, path.columns[level], count, curvature, path.inverse[level])
    invert(path.inverse[level], count, count, path.vectors[0], count < 0)
    path.tally[0].work += len(curvature) * count * count * 0.015 + 0.3 * count**3


@routine
def _move(rows: Floats, share: float, scale: float) -> None:
    """Move by a share of the last step, and then scale that step."""
    eta, shift = rows[ETA], rows[SHIFT]
    for i in range(len(eta)):
        eta[i] += share * shift[i]
        shift[i] *= scale


@merged_in
def _is_unbounded(problem: SubsetProblem, path: NodePath, level: int) -> bool:
    """Whether some coefficient's variance has no bound, as when only settled rows hold it in place."""
    largest = 0.0
    for a in range(path.nodes[level].live):
        largest = max(largest, path.inverse[level, a, a])
    return largest * problem.rows > max(FLAT, 0.01 / (SETTLED * problem.rows))


@merged_in
def converge(
    problem: SubsetProblem, goal: Goal, path: NodePath, level: int, fresh: bool, decrement: float
) -> bool:
    """Iterate from a node's coefficients, inverse Hessian, curvatures and η, renewing the Hessian first if
    `fresh`. It ends at the goal's tolerance, or once the deviance is proved too high to matter.

    `decrement` is that of the step that led here. It is 0 for a start from zero coefficients, which always
    succeeds; any other start is given up, with False, at the first step that does not descend.
    """
    node, rows, beta = path.nodes[level], path.rows[level], path.beta[level]
    x, columns, count, tolerance = problem.x, path.columns[level], node.live, goal.tolerance
    gradient, step = path.vectors[1], path.vectors[2]
    cold, refresh, previous = decrement == 0, fresh and decrement > 0, problem.total * 1.4
    slow = min(_SLOW * (1 + count * count / 200), 0.1)
    for _ in range(_MAX_STEPS):
        path.tally[0].work += len(problem.weights) * (1.2 + 0.1 * count)
        deviance = link(rows[ETA], problem.weights, rows[RESIDUAL], rows[PROBABILITY])
        if not deviance < previous + 1e-11 * problem.total:
            if not cold or problem.stop[0]:
                return False
            _move(rows, -0.5, 0.5)
            for a in range(count):
                step[a] *= 0.5
                beta[a] -= step[a]
            continue
        if refresh:
            _refresh(problem, path, level)
        project(x, columns, count, rows[RESIDUAL], gradient)
        last, decrement = decrement, apply(path.inverse[level], count, gradient, step)
        combine(x, columns, count, step, rows[SHIFT])
        decrement, gap = abs(decrement), math.inf
        # The bound costs a pass, and is of no use while it can neither end the fit nor show separation.
        if refresh or decrement < max(tolerance, _NEAR) or deviance > min(node.ceiling, node.limit):
            gap = abs(_dual_gap(rows, problem.weights, problem.rows))
        for a in range(count):
            beta[a] += step[a]
        node.linked, node.deviance = deviance, max(deviance - decrement, 0.0)
        node.floor = max(node.floor, deviance - gap)
        node.estimate = node.deviance
        if node.floor > node.ceiling or (node.floor > node.limit and gap < _GOOD_BOUND):
            node.deviance = math.inf
            return True
        stalled = refresh and decrement < 1e-3 * SETTLED * problem.rows
        if stalled or (decrement < tolerance and gap < 2 * tolerance + 1e-7):
            # The next step should shrink as this one did; rows within several times that could yet flip.
            shrinkage = min(math.sqrt(decrement / (last + 1e-300)), 0.2)
            band = 6 * shrinkage * math.sqrt(decrement / problem.rows)
            correct, close, perfect, drifted = _classify(rows, problem.weights, band, 3 * shrinkage)
            node.accuracy, node.drifted = correct / problem.total, drifted > 0
            node.separated = perfect > 0 and _is_unbounded(problem, path, level)
            if close == 0 or decrement < 1e-15 * problem.rows:
                return True
        if problem.stop[0]:
            return True
        # Under separation each Newton step adds 1 to the separated rows' η, so several are taken at once.
        creeping = refresh and gap == math.inf and 0.3 * last < decrement < min(0.45 * last, 0.1)
        stride = _LONG_STRIDE if creeping else 1.0
        for a in range(count if creeping else 0):
            beta[a] += (stride - 1) * step[a]
            step[a] *= stride
        previous, refresh = deviance, decrement > slow * last or (gap == math.inf and decrement < _NEAR)
        _move(rows, stride, stride)
    return cold
