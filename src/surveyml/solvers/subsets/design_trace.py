"""The penalty of Lumley and Scott's design-based AIC, and the bound that lets a search prove its ranking.

A model's effective parameters are the trace T of V₀⁻¹V over its slopes. With its columns made orthonormal,
each adds the design-based variance of its total score, so one sweep gives T for the fixed columns of every
child, and at the end for the node's own model.

A model further down has other residuals, and so another T. But T is convex in the scores and the information
together, and so lies above its tangent Σ wγΔp in the changes Δp of the fitted values. Those changes are paid
for in deviance, row by row, so that the penalty can fall by little more than the misfit rises. Moreover they
lie in the span of the node's columns, exactly so for a linear model, and very little of γ does.
"""

import math

import numpy as np

from surveyml.arrays import Floats
from surveyml.solvers.subsets.bare import merged_in, routine
from surveyml.solvers.subsets.bounds import TIE, allowance, chord_slope
from surveyml.solvers.subsets.dense import apply, combine, project
from surveyml.solvers.subsets.logit import CURVATURE, RESIDUAL, SHIFT
from surveyml.solvers.subsets.records import FREE, Goal, NodePath, SubsetProblem, UnitVariance

_RESIDUAL, _CURVATURE, _LEAN, _TANGENT, _SPARE = range(-5, 0)
"""The last rows of `NodePath.basis`. _LEAN is 1 − 2p, the slope of a logistic row's variance."""
_FLAT = 1e-4
"""Perfectly predicted rows have no residuals. A column that adds less than this to a separated model's trace
is held by such rows alone, and counts as one parameter, or else it would be free."""
_MAX_BEND = 0.8
_ROW_BEND = 0.1
"""The most that one row may add to the bend. The rest of its γ is paid for as if it were in the span."""


@merged_in
def _load_rows(problem: SubsetProblem, path: NodePath, level: int) -> None:
    """The node's weighted residuals and curvatures. A linear model's are in residual standard deviations."""
    node, weights, rows = path.nodes[level], problem.weights, path.rows[level]
    residual, curvature = path.basis[_RESIDUAL], path.basis[_CURVATURE]
    lean, tangent = path.basis[_LEAN], path.basis[_TANGENT]
    if problem.logistic:
        before, stale, shift = rows[RESIDUAL], rows[CURVATURE], rows[SHIFT]
        for i in range(len(weights)):
            residual[i] = min(max(before[i] - stale[i] * shift[i], 0.0), weights[i])
            missed = residual[i] / (weights[i] + 1e-300)
            curvature[i], lean[i], tangent[i] = residual[i] * (1 - missed), 2 * missed - 1, 0.0
    else:
        combine(problem.x, path.columns[level], node.live, path.beta[level], residual)
        outcome, scale = problem.x[-1], math.sqrt(problem.rows / node.deviance)
        for i in range(len(weights)):
            residual[i] = weights[i] * (outcome[i] - residual[i]) * scale
            curvature[i], lean[i], tangent[i] = weights[i], 0.0, 0.0


@merged_in
def _net_of_basis(path: NodePath, count: int, values: Floats, out: Floats) -> float:
    """The part of `values` that is orthogonal to the first `count` columns, and its sum of squares."""
    curvature, spare, squares = path.basis[_CURVATURE], path.basis[_SPARE], 0.0
    for i in range(len(spare)):
        spare[i] = curvature[i] * values[i] if count else 0.0
    project(path.basis, path.counting, count, spare, path.vectors[0])
    combine(path.basis, path.counting, count, path.vectors[0], spare)
    for i in range(len(spare)):
        spare[i] = values[i] - spare[i]
        squares += curvature[i] * spare[i] * spare[i]
    for i in range(len(spare)):
        out[i] = spare[i]
    path.tally[0].work += len(spare) * (0.8 + 0.1 * count)
    return squares


@routine
def _apply_variance(design: UnitVariance, totals: Floats, out: Floats) -> None:
    """out = the matrix of the quadratic form, times `totals`."""
    for unit in range(len(totals)):
        out[unit] = design.diagonal[unit] * totals[unit]
    for row in range(len(design.signs)):
        values, first = design.values[design.starts[row] : design.starts[row + 1]], design.firsts[row]
        own, own_out, contrast = totals[first:], out[first:], 0.0
        for at in range(len(values)):
            contrast += values[at] * own[at]
        for at in range(len(values)):
            own_out[at] += design.signs[row] * contrast * values[at]


@merged_in
def _add_column(problem: SubsetProblem, path: NodePath, count: int, column: int) -> tuple[float, float]:
    """Put a column into the basis, after `count` others. Gives its part of the trace, and its information."""
    own, totals, residual = path.basis[count], path.totals[count], path.basis[_RESIDUAL]
    units, quarter = problem.design.units, len(own) // 4
    information = _net_of_basis(path, count, problem.x[column], own)
    scale = 1 / math.sqrt(information + 1e-300)
    for i in range(len(own)):
        own[i] *= scale
    for unit in range(len(totals)):
        totals[unit] = 0.0
    for first in range(quarter):
        # Four distant rows at a time, since neighbours in one unit would each wait for the last sum.
        for part in range(4):
            row = np.uint64(first + part * quarter)
            totals[units[row]] += own[row] * residual[row]
    _apply_variance(problem.design, totals, path.totals[-1])
    project(path.totals, path.counting, count + 1, path.totals[-1], path.vectors[1])
    path.tally[0].work += len(own) + 0.3 * len(problem.design.values) + 0.1 * count * len(totals)
    return max(path.vectors[1, count], 0.0), information


@merged_in
def _extend_tangent(problem: SubsetProblem, path: NodePath, count: int) -> None:
    """Add to γ the part of the column that `_add_column` has just put at place `count`."""
    own, tangent, spare, lean = path.basis[count], path.basis[_TANGENT], path.basis[_SPARE], path.basis[_LEAN]
    units, pulls = problem.design.units, path.totals[-1]
    for i in range(len(units)):
        tangent[i] -= 2 * own[i] * pulls[units[i]]
    if problem.logistic:
        path.vectors[1, count] /= 2
        combine(path.basis, path.counting, count + 1, path.vectors[1], spare)
        for i in range(len(own)):
            tangent[i] -= 2 * lean[i] * own[i] * spare[i]
    path.tally[0].work += len(own) * (0.8 + 0.05 * count)


@routine
def _row_bend(tangent: float, lean: float) -> float:
    """A row's Δp departs from its linear approximation by between −p and 1 − p times half of its deviance
    from the node's fit. This is the most by which that lowers γΔp, for each unit of deviance."""
    return (abs(tangent) - tangent * lean) / 4 + 1e-300


@merged_in
def _project_tangent(problem: SubsetProblem, path: NodePath, level: int) -> float:
    """Put into _SPARE what is left of γ without a part that is orthogonal to the node's columns. That part
    meets only the link's curvature. Gives the most by which it can lower the trace, per unit of deviance."""
    tangent, curvature, lean = path.basis[_TANGENT], path.basis[_CURVATURE], path.basis[_LEAN]
    spare, columns, live = path.basis[_SPARE], path.columns[level], path.nodes[level].live
    most, bend = _ROW_BEND if problem.logistic else math.inf, 0.0
    for i in range(len(spare)):
        spare[i] = curvature[i] * tangent[i] * min(most / _row_bend(tangent[i], lean[i]), 1.0)
    project(problem.x, columns, live, spare, path.vectors[0])
    apply(path.inverse[level], live, path.vectors[0], path.vectors[2])
    combine(problem.x, columns, live, path.vectors[2], spare)
    stale = path.rows[level, CURVATURE]  # The node's inverse belongs to these; a linear node has none.
    for i in range(len(stale)):
        excess = tangent[i] * max(1 - most / _row_bend(tangent[i], lean[i]), 0.0)
        spare[i] = spare[i] * stale[i] / (curvature[i] + 1e-300) + excess
    for i in range(len(stale)):
        bend = max(bend, _row_bend(tangent[i] - spare[i], lean[i]))
    path.tally[0].work += len(spare) * (2 + 0.1 * live)
    return bend


@routine
def _largest_fall(basis: Floats, row: int, logistic: bool, slope: float, share: float) -> float:
    """The most by which slope·Σ wγΔp can fall further than `share` of the rise in deviance, with γ in `row`.

    For a logistic row that is the better of Bernstein's and Pinsker's inequalities.
    """
    tangent, curvature, lean, fall = basis[row], basis[_CURVATURE], basis[_LEAN], 0.0
    for i in range(len(tangent)):
        pull = tangent[i] * slope / (2 * share)
        room = max(1 - abs(pull), 1 - lean[i] * lean[i]) if logistic else 1.0
        fall += curvature[i] * pull * pull / room if room > 1e-9 else math.inf
    return share * fall


@merged_in
def _largest_rise(
    problem: SubsetProblem, basis: Floats, row: int, slope: float, trace: float, bend: float, room: float
) -> float:
    """The rise in misfit from which a model with the basis's columns has a value of `room` above the node's
    misfit. Its trace may fall below the tangent in `row` by `bend` times the rise."""
    chord = 1.0 if problem.logistic else chord_slope(room / problem.rows)
    slope = min(slope, _MAX_BEND * chord / (bend + 1e-300))
    share, slack = chord - slope * bend, room - slope * trace
    fall = _largest_fall(basis, row, problem.logistic, slope, share)
    if slack + fall <= 0 or not fall < math.inf:
        return 0.0 if slack + fall <= 0 else room
    spent = share * min(max(math.sqrt(fall) / (math.sqrt(fall) + math.sqrt(slack + fall)), 0.01), 0.9)
    rise = chord * (slack + _largest_fall(basis, row, problem.logistic, slope, spent)) / (share - spent)
    return rise if rise < room else room


@merged_in
def _bend(problem: SubsetProblem, trace: float, intercept: float, information: float, room: float) -> float:
    """How far the trace can fall below its tangent, for each unit of a rise in deviance up to `room`.

    A linear trace is divided by the residual variance. A logistic one is less the intercept's own, which is
    convex too and so has to be bounded from above. The fitted probabilities keep their sum, so the
    intercept's information changes by at most `swing` × √rise, which depends only on their spread.
    """
    if not problem.logistic:
        return trace / problem.rows
    spread = (problem.total - problem.gram[0, -1] ** 2 / problem.total) / 4 - information
    swing = math.sqrt(max(spread, 0.0)) + math.sqrt(room) / 4
    least = information - min(swing, math.sqrt(information)) * math.sqrt(room)
    change = math.sqrt(problem.design.largest) / 2 + swing * math.sqrt(intercept / information)
    return change * change / least + intercept / information / 4 if least > 0 else math.inf


@merged_in
def apply_design(problem: SubsetProblem, goal: Goal, path: NodePath, level: int) -> None:
    """Set a fitted node's effective parameters, and the least that each child pays for. The sweep stops at
    the first child whose fixed columns rule it out, as they do all later ones and the node's own model."""
    node = path.nodes[level]
    _load_rows(problem, path, level)
    room = allowance(problem, goal, 0.0, node.size - node.free, node.size) + TIE - node.misfit
    bounding = 0 < room < 20 * problem.rows and node.free > 0
    reach = max(min(room, node.ceiling - node.misfit), 0.0)
    count, flat, trace, intercept, information = 0, 0, 0.0, 0.0, 0.0
    node.effective = math.inf
    for place in range(node.free + 1):
        added = -1 if place == 0 else int(path.order[level, place - 1])
        for a in range(node.live):
            column = path.columns[level, a]
            owner = problem.owners[column]
            if (owner if owner >= 0 and path.states[level, owner] == FREE else -1) != added:
                continue
            part, own_information = _add_column(problem, path, count, column)
            if count == 0:
                intercept, information = part, own_information
            elif node.separated and part < _FLAT:
                flat += 1
                continue
            else:
                trace += part
                if bounding:
                    _extend_tangent(problem, path, count)
            count += 1
        if place == node.free or not bounding:
            continue
        info = path.terms[level, path.order[level, place]]
        cost = info.cost if problem.logistic else info.cost * problem.rows / node.deviance
        bend = _bend(problem, trace, intercept, information, reach)
        if cost + goal.slope * trace > room and bend < math.inf:
            _net_of_basis(path, count, path.basis[_TANGENT], path.basis[_TANGENT])
            rise = _largest_rise(problem, path.basis, _TANGENT, goal.slope, trace, bend, room)
            if rise > 0 and not node.separated:
                bend += _project_tangent(problem, path, level)
                rise = min(rise, _largest_rise(problem, path.basis, _SPARE, goal.slope, trace, bend, room))
            info.before = (room - rise) / goal.slope
            if rise <= 0:
                node.children = min(node.children, place)
                return
        if place + 1 >= node.children and node.size > problem.max_size:
            return
    node.effective = trace + flat
