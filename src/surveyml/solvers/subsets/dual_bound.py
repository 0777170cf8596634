"""Lower bounds on the deviance of logistic models that are never fitted.

A fitted node, the anchor, holds a feasible point of the dual problem (see `logit`). Moving that point along
the directions X·V of some coefficients makes it feasible for the model without them, and its dual value then
bounds that model's deviance. Each direction is computed once, so a bound costs one short pass over the rows.

Near the bottom of the tree, where most nodes are, a whole subtree is bounded from one anchor. Its nodes are
only sketched: they follow the anchor's quadratic approximation, which orders their terms and proves nothing.
The passes are in single precision, and each bound gives up more than that can have cost.
"""

import math

import numpy as np

from surveyml.arrays import Floats, Ints
from surveyml.solvers.subsets.bare import merged_in, routine
from surveyml.solvers.subsets.dense import combine, solve
from surveyml.solvers.subsets.logit import CURVATURE, ETA, PROBABILITY, RESIDUAL, SETTLED, SHIFT
from surveyml.solvers.subsets.records import OUT, NodePath, SubsetProblem

_RESIDUAL, _FALL, _RISE, _SHIFT, _MOVE = range(-5, 0)
"""The last rows of a bank. A step of δ takes _FALL·δ of a row's residual, and adds _RISE·δ to its fit."""
_REACH = 1 / 10
"""Of the anchor's information: the rise in deviance within which moves stay feasible and bounds tight."""
_MAX_LOSS = 2.0
"""A node whose bound lies further than this below its estimate is fitted, and becomes an anchor."""
_MAX_DROPPED = 16
_SHORTER = 0.75
_TRIES = 3


@routine
def _load_anchor(rows: Floats, weights: Floats, bank: Floats) -> tuple[float, float]:
    """Fill a bank's last rows. Gives the linear part of the anchor's dual value, and its information."""
    eta, residual, probability = rows[ETA], rows[RESIDUAL], rows[PROBABILITY]
    shift, curvature = rows[SHIFT], rows[CURVATURE]
    own_residual, fall, rise, own_shift = bank[_RESIDUAL], bank[_FALL], bank[_RISE], bank[_SHIFT]
    tilt = information = 0.0
    for i in range(len(eta)):
        fitted = weights[i] * probability[i]
        ratio = curvature[i] / (residual[i] * fitted + 1e-300)
        own_residual[i], own_shift[i] = residual[i], shift[i]
        fall[i], rise[i] = ratio * fitted, ratio * residual[i]
        tilt += (residual[i] - curvature[i] * shift[i]) * eta[i]
        information += curvature[i]
    return tilt, information


@routine
def _keep_direction(direction: Floats, rows: Floats, kept: Floats) -> float:
    """Store a direction. Gives its part in the linear term of the dual value."""
    eta, curvature, tilt = rows[ETA], rows[CURVATURE], 0.0
    for i in range(len(eta)):
        kept[i] = direction[i]
        tilt += curvature[i] * direction[i] * eta[i]
    return tilt


@routine
def _divergence(bank: Floats, picks: Ints, count: int, pulls: Floats, share: float, settled: float) -> float:
    """The divergence of `logit._dual_gap`, for a share of the move against the picked coefficients."""
    move, shift, last = bank[_MOVE], bank[_SHIFT], count - 1
    for j in range(0, count, 3):
        z0, z1, z2 = bank[picks[j]], bank[picks[min(j + 1, last)]], bank[picks[min(j + 2, last)]]
        c0 = np.float32(share * pulls[j])
        c1 = np.float32(share * pulls[j + 1] if j + 1 < count else 0.0)
        c2 = np.float32(share * pulls[j + 2] if j + 2 < count else 0.0)
        for i in range(len(move)):
            move[i] = (move[i] if j else shift[i]) - (c0 * z0[i] + c1 * z1[i] + c2 * z2[i])
    residual, fall, rise = bank[_RESIDUAL], bank[_FALL], bank[_RISE]
    zero, one, two, six = np.float32(0), np.float32(1), np.float32(2), np.float32(6)
    edge, tiny, total, outside = np.float32(0.01), np.float32(settled), zero, zero
    for i in range(len(move)):
        r, down, up = residual[i], fall[i] * move[i], rise[i] * move[i]
        change, ratio = r * down, (one - down) * (one + up)
        inside = ratio > edge
        outside += zero if inside | (r + abs(change) < tiny) else one
        total += change * (down + up) * (two + one / ratio) if inside else six * r
    return float(total) / 3 if outside == 0 and total < math.inf else math.inf


@merged_in
def _dual_floor(problem: SubsetProblem, path: NodePath, level: int, count: int, enough: float) -> float:
    """A bound on the deviance of a node's anchor without the first `count` of `path.picks`.

    The move goes only as far as promises to reach `enough`, since a longer one may not be feasible.
    """
    top = path.nodes[level].anchor
    anchor, inverse, picks, length = path.nodes[top], path.inverse[top], path.picks, len(problem.weights)
    bank, tilts, tags = path.directions[anchor.bank], path.tilts[anchor.bank], path.tags[anchor.bank]
    spare, pulls = path.rows[level + 1, SHIFT], path.vectors[2]
    for a in range(count):
        at = picks[a]
        if tags[at] != anchor.serial:
            combine(problem.x, path.columns[top], anchor.live, inverse[at], spare)
            tilts[at], tags[at] = _keep_direction(spare, path.rows[top], bank[at]), anchor.serial
            path.tally[0].work += length * (0.3 + 0.05 * anchor.live)
        path.vectors[1, a] = path.beta[top, at]
        for b in range(a + 1):
            path.block[a, b] = inverse[at, picks[b]]
    needed, tilt = (enough - anchor.floor) / solve(path.block, count, path.vectors[1], pulls), 0.0
    for a in range(count):
        rounding = 1e-6 * abs(pulls[a]) * math.sqrt(inverse[picks[a], picks[a]] * problem.total)
        tilt += pulls[a] * tilts[picks[a]] - rounding
    share = 1 - math.sqrt(max(0.98 - 1.5 * max(needed, 0.0), 0.0))
    for _ in range(_TRIES):
        divergence = _divergence(bank, picks, count, pulls, share, SETTLED * problem.rows)
        path.tally[0].work += 100 + length * (0.2 + 0.03 * count)
        if divergence < math.inf:
            return float(anchor.linked + 2 * (tilts[-1] + share * tilt) - 1.001 * divergence)
        share *= _SHORTER
    return -math.inf


@merged_in
def bound_child(
    problem: SubsetProblem, path: NodePath, level: int, term: int, slope: float, own_limit: float
) -> None:
    """Raise the floor of the child that drops `term`, and say whether a sketch of it will do.

    It will if the floor passes `own_limit`, so that the child's own model does not matter, and its subtree
    stays within the anchor's reach.
    """
    node, child, top = path.nodes[level], path.nodes[level + 1], path.nodes[level].anchor
    anchor = path.nodes[top]
    child.estimate = node.estimate + path.terms[level, term].cost
    if child.estimate < min(child.ceiling, own_limit):
        return
    if path.tags[anchor.bank, -1] != anchor.serial:
        tilt, anchor.information = _load_anchor(path.rows[top], problem.weights, path.directions[anchor.bank])
        path.tilts[anchor.bank, -1], path.tags[anchor.bank, -1] = tilt, anchor.serial
        path.tally[0].work += 0.8 * len(problem.weights)
    within_reach = not anchor.deficient and child.ceiling - anchor.estimate < _REACH * anchor.information
    if child.estimate < child.ceiling:
        if not within_reach:
            return
        # A higher floor is of no use unless it leaves room for fewer of the free terms.
        room, known_room = (child.ceiling - child.estimate) / slope, (child.ceiling - child.floor) / slope
        if child.floor > own_limit and known_room < 100 and int(room) == int(known_room):
            child.sketched = True
            return
    count = 0
    for a in range(anchor.live):
        owner = problem.owners[path.columns[top, a]]
        path.picks[count] = a
        count += owner == term or (owner >= 0 and path.states[level, owner] == OUT)
    floor = _dual_floor(problem, path, level, count, child.ceiling)
    child.floor = floor if floor > child.floor else child.floor
    tight = child.floor > max(own_limit, child.estimate - _MAX_LOSS)
    child.sketched = within_reach and tight and count <= _MAX_DROPPED
