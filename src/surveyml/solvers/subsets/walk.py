"""The walk through the drop-one tree.

A node is a model whose terms are fixed or free. With the free terms in order, child i drops the i-th and
fixes those before it, so each subset of the free terms appears exactly once. A child starts from its
parent's fit. Once its budget is spent, a walk hands back the subtrees that it has not entered, and any
thread or machine can take them up.
"""

import math

from surveyml.arrays import Floats, Ints
from surveyml.solvers.subsets.bare import entry, merged_in
from surveyml.solvers.subsets.bounds import TIE, allowance, arrange, gains_rule_out, is_testing
from surveyml.solvers.subsets.criteria import misfit, penalty
from surveyml.solvers.subsets.design_trace import apply_design
from surveyml.solvers.subsets.dual_bound import bound_child
from surveyml.solvers.subsets.fitting import gather_columns, inherit, start_cold, start_warm
from surveyml.solvers.subsets.logit import converge
from surveyml.solvers.subsets.records import FIXED, FREE, OUT, Goal, NodePath, SubsetProblem, WalkOutput

_LARGE_SUBTREE = 5


@entry
def walk(
    problem: SubsetProblem, goal: Goal, path: NodePath, out: WalkOutput, roots: Ints, floors: Floats
) -> None:
    """Search under each root, given as the states of its terms and a bound on its deviance."""
    tally, root, level = path.tally[0], 0, -1
    while (level >= 0 or root < len(roots)) and not problem.stop[0]:
        term = -1
        if level < 0:
            _plant(path, roots[root], floors[root])
            root += 1
        elif path.nodes[level].turn == path.nodes[level].children:
            level -= 1
            continue
        else:
            term = _next_child(problem, goal, path, level)
            if term < 0:
                continue
        node = path.nodes[level + 1]
        if tally.work >= goal.budget or tally.found == len(out.masks):
            for t in range(roots.shape[1]):
                out.states[tally.deferred, t] = path.states[level + 1, t]
            out.floors[tally.deferred] = node.floor
            tally.deferred += 1
            continue
        node.fitted = node.size <= problem.max_size or not goal.every
        if node.fitted and not _fit(problem, goal, path, level + 1, term):
            continue
        if node.free > 0:
            arrange(problem, goal, path, level + 1)
        if node.fitted and problem.by_trace:
            apply_design(problem, goal, path, level + 1)
        if node.size <= problem.max_size:
            _report(problem, goal, path, out, level + 1)
        if node.free > 0:
            level += 1


@merged_in
def _plant(path: NodePath, state: Ints, floor: float) -> None:
    node = path.nodes[0]
    node.size, node.free, node.floor, node.ceiling, node.sketched = 0, 0, floor, math.inf, False
    for term in range(len(state)):
        path.states[0, term] = state[term]
        node.size += state[term] != OUT
        if state[term] == FREE:
            path.order[0, node.free] = term
            node.free += 1


@merged_in
def _next_child(problem: SubsetProblem, goal: Goal, path: NodePath, level: int) -> int:
    """Lay out the next child one level down and give the term that it drops; −1 if a bound rules it out.

    The children that drop weak terms come first, so that the walk dives straight to a good model.
    """
    node, child, order = path.nodes[level], path.nodes[level + 1], path.order[level]
    place = min(node.first_weak, node.children - 1) + node.turn
    if place >= node.children:
        place = node.children - 1 - node.turn
    node.turn += 1
    term, fixed = int(order[place]), node.size - node.free + place
    info = path.terms[level, term]
    allowed = min(allowance(problem, goal, info.before, fixed, node.size - 1) + TIE, node.ceiling)
    child.floor, child.ceiling, child.sketched = node.floor, allowed, False
    if not goal.every:
        if node.misfit >= allowed:
            return -1
        if not problem.logistic:
            child.floor = node.floor + info.cost
            if misfit(problem.rows, problem.known_variance, child.floor) >= allowed:
                return -1
            if not problem.by_trace and gains_rule_out(problem, goal, path, level, place, allowed):
                return -1
        elif info.cost > 0:
            size = node.size - 1
            own = allowance(problem, goal, node.effective - info.effective, size, size) + TIE
            may_sketch = fixed < problem.max_size and problem.dependants[term] == 0
            may_sketch &= not (problem.by_trace or is_testing(problem, goal))
            bound_child(problem, path, level, term, goal.slope, own if may_sketch else math.inf)
            if child.floor >= allowed:
                return -1
    state, above = path.states[level + 1], path.states[level]
    for t in range(len(state)):
        state[t] = above[t]
    for earlier in range(place):
        state[order[earlier]] = FIXED
    state[term], child.free = OUT, 0
    for later in range(place + 1, node.free):
        if fixed == problem.max_size or (problem.dependants[term] > 0 and problem.needs[order[later], term]):
            state[order[later]] = OUT
        else:
            path.order[level + 1, child.free] = order[later]
            child.free += 1
    child.size = fixed + child.free
    return term


@merged_in
def _fit(problem: SubsetProblem, goal: Goal, path: NodePath, level: int, term: int) -> bool:
    """Fit a node as closely as it deserves. False if that rules out its whole subtree."""
    node, parent = path.nodes[level], path.nodes[max(level - 1, 0)]
    usable = level > 0 and parent.fitted
    if usable and parent.deficient:
        usable = node.size == parent.size - 1 and not problem.tangled[term]
    lean = node.sketched or (goal.trusting and not (problem.logistic or goal.every or problem.by_trace))
    above = parent.anchor if parent.sketched and not node.sketched else level - 1
    rise = inherit(problem, path, level, above, lean) if usable else -1.0
    node.accuracy, node.separated, node.drifted = 0.0, False, False
    if node.sketched and rise >= 0:
        node.anchor, node.misfit, node.deviance = parent.anchor, node.floor, math.inf
        return True
    if rise < 0:
        gather_columns(problem, path, level)
    path.tally[0].fitted += 1
    node.sketched, node.anchor, node.serial = False, level, path.tally[0].fitted
    node.bank = (path.nodes[parent.anchor].bank + 1) % len(path.tags) if level > 0 else 0
    if problem.logistic:
        _fit_logistic(problem, goal, path, level, above, rise)
    else:
        node.floor = node.deviance
    node.misfit = misfit(problem.rows, problem.known_variance, node.floor)
    return bool(node.floor <= node.ceiling or not problem.logistic)


@merged_in
def _fit_logistic(
    problem: SubsetProblem, goal: Goal, path: NodePath, level: int, above: int, rise: float
) -> None:
    """Converge from the fit at level `above`, swept at a cost of about `rise`. If that is negative, start
    from the goal's coefficients if it has any. Otherwise, or if a start fails, start from zero."""
    node, columns, fixed = path.nodes[level], path.columns[level], 0.0
    for a in range(0 if problem.by_trace else node.live):
        owner = problem.owners[columns[a]]
        if owner < 0 or path.states[level, owner] == FIXED:
            fixed += problem.effective[columns[a]]
    node.ceiling = min(allowance(problem, goal, fixed, node.size - node.free, node.size) + TIE, node.ceiling)
    if node.floor > node.ceiling:
        return
    own = allowance(problem, goal, node.effective, node.size, node.size) + TIE
    node.limit = math.inf if problem.by_trace or is_testing(problem, goal) else own
    fresh, given = goal.every and node.free >= _LARGE_SUBTREE, path.tally[0].found
    if len(goal.starts) and not math.isnan(goal.starts[given, 0]):
        fresh, above, rise = True, level, 1.0
        for a in range(node.live):
            path.beta[level, a] = goal.starts[given, columns[a]]
    while True:
        if rise < 0:
            start_cold(problem, path, level)
        else:
            start_warm(problem, path, level, above)
        if converge(problem, goal, path, level, fresh, 0.0 if rise < 0 else rise + 1e-3) or rise < 0:
            break
        gather_columns(problem, path, level)
        rise = -1.0
    node.peak = 0.0
    for a in range(node.live):
        node.peak = max(node.peak, path.inverse[level, a, a])


@merged_in
def _report(problem: SubsetProblem, goal: Goal, path: NodePath, out: WalkOutput, level: int) -> None:
    """Write out a model that beats a bar, and lower the bars."""
    node, tally, leaders = path.nodes[level], path.tally[0], goal.leaders
    value = node.deviance if problem.logistic else node.misfit
    value += penalty(goal.slope, goal.shape, problem.rows, node.effective)
    bar = max(leaders[-1], goal.records[node.size]) if goal.by_size else leaders[-1]
    redundant = node.redundant or node.rank >= problem.rows
    matters = value < math.inf and (goal.every or value < bar + TIE)
    if not len(goal.starts) and (redundant or not matters):
        return
    if goal.trusting and not goal.every:
        goal.records[node.size] = min(goal.records[node.size], value)
        slot = len(leaders)
        while slot > 0 and leaders[slot - 1] > value:
            slot -= 1
            if slot + 1 < len(leaders):
                leaders[slot + 1] = leaders[slot]
            leaders[slot] = value
    figures, mask, state = out.figures[tally.found], out.masks[tally.found], path.states[level]
    figures.deviance, figures.effective, figures.accuracy = node.deviance, node.effective, node.accuracy
    figures.size, figures.rank, figures.separated = node.size, node.rank, node.separated
    figures.weakest, figures.wrong_sign, figures.redundant = math.inf, False, redundant
    for term in range(len(mask)):
        mask[term] = state[term] != OUT
    if goal.every or not goal.trusting:
        _report_coefficients(problem, path, out, level, math.nan if len(goal.starts) else 0.0)
        if figures.weakest < goal.critical and not goal.every:
            return
    tally.found += 1
    tally.work += 200


@merged_in
def _report_coefficients(
    problem: SubsetProblem, path: NodePath, out: WalkOutput, level: int, absent: float
) -> None:
    node, found = path.nodes[level], path.tally[0].found
    figures, weakest = out.figures[found], math.inf
    for column in range(len(problem.owners)):
        out.beta[found, column] = absent
    for a in range(node.live):
        column, beta = int(path.columns[level, a]), path.beta[level, a]
        out.beta[found, column] = beta
        figures.wrong_sign |= beta * problem.signs[column] < 0
        if problem.tested_alone[column]:
            weakest = min(weakest, beta * beta / path.inverse[level, a, a])
    if not (node.drifted or problem.by_trace):
        # A logistic node's curvatures may be stale, but unless they have drifted none has doubled since.
        figures.weakest = 2 * weakest if problem.logistic else weakest * problem.rows / node.deviance
