"""The order of a node's children, and the bounds that rule them out.

A model's value is its misfit (−2 log-likelihood, less a constant) plus a penalty on its parameters. Dropping
terms never lowers the misfit, and the fixed terms are paid for throughout a subtree.
"""

import math

from surveyml.solvers.subsets.bare import merged_in, routine
from surveyml.solvers.subsets.criteria import penalty
from surveyml.solvers.subsets.dense import solve
from surveyml.solvers.subsets.records import FIRST, Goal, NodePath, SubsetProblem
from surveyml.solvers.subsets.significance import find_hopeless

TIE = 1e-6
"""Values this close to the bar are reported too, so that rounding decides no tie."""


@merged_in
def allowance(problem: SubsetProblem, goal: Goal, effective: float, least: int, most: int) -> float:
    """The misfit from which no model matters that has `least` to `most` terms, and at the least of those
    sizes `effective` parameters."""
    if goal.every:
        return math.inf
    base = penalty(goal.slope, goal.shape, problem.rows, effective)
    bar = goal.leaders[-1]
    if goal.by_size:
        for size in range(least, min(most, problem.max_size) + 1):
            bar = max(bar, goal.records[size] - goal.step * (size - least))
    return float(bar - base) if base < math.inf else -math.inf


@merged_in
def is_testing(problem: SubsetProblem, goal: Goal) -> bool:
    """Whether to look for terms that cannot be significant. For logistic models that takes full fits, which
    pay only where the criterion itself would let such terms in."""
    return not goal.every and goal.critical > (goal.slope if problem.logistic else 0.0)


@merged_in
def _measure(problem: SubsetProblem, path: NodePath, level: int) -> None:
    """Find each free term's columns and its Wald statistic."""
    node, terms, pull = path.nodes[level], path.terms[level], path.pull[level]
    inverse, beta = path.inverse[level], path.beta[level]
    for a in range(node.live - 1, -1, -1):
        column = path.columns[level, a]
        pull[a] = 0.0
        if problem.owners[column] >= 0:
            info = terms[problem.owners[column]]
            info.start, info.width = a, info.width + 1
            info.effective += problem.effective[column]
    for place in range(node.free):
        term = path.order[level, place]
        info = terms[term]
        start, width = info.start, info.width
        if node.deficient and problem.tangled[term]:
            info.key = FIRST
        elif width == 1:
            pull[start] = beta[start] / inverse[start, start]
            info.cost = beta[start] * pull[start]
        else:
            for a in range(width):
                for b in range(a + 1):
                    path.block[a, b] = inverse[start + a, start + b]
            cost = solve(path.block, width, beta[start:], pull[start:])
            info.cost = cost if cost > 0 else 0.0


@merged_in
def _share_out(path: NodePath, level: int, price: float) -> None:
    """Give each free term of a linear node a `gain`, such that dropping any set costs at least its sum.

    Dropping the set D costs b'V⁻¹b over D, which is at least 2u'b − u'Vu for any u. With u built from the
    terms' pulls, only the positive entries of u·V·u can hurt, and Gershgorin's bound debits each term for
    its own rows of them. Terms dearer than `price` are scaled down, so that they burden the others less.
    """
    node, terms, inverse, u = path.nodes[level], path.terms[level], path.inverse[level], path.vectors[1]
    order, by_gain = path.order[level], path.by_gain[level]
    for a in range(node.live):
        u[a] = 0.0
    for place in range(node.free):
        info = terms[order[place]]
        scale = math.sqrt(price / info.cost) if info.cost > price > 0 else 1.0
        info.gain = scale * info.cost
        for a in range(info.start, info.start + info.width):
            u[a] = scale * path.pull[level, a]
    for place in range(node.free):
        info, burden = terms[order[place]], 0.0
        for a in range(info.start, info.start + info.width):
            row, own = inverse[a], u[a]
            for b in range(node.live):
                product = own * row[b] * u[b]
                burden += product if product > 0 else 0.0
        info.gain = info.gain * info.gain / burden if burden > 0 else 0.0
        slot = place
        while slot > 0 and terms[by_gain[slot - 1]].gain < info.gain:
            by_gain[slot] = by_gain[slot - 1]
            slot -= 1
        by_gain[slot] = order[place]
    path.tally[0].work += 0.5 * node.live**2


@routine
def chord_slope(rise: float) -> float:
    """A slope s such that log(1 + x) ≥ s·x for as long as log(1 + x) ≤ `rise`."""
    return 1 - rise / 2 if rise < 0.3 else rise / math.expm1(rise)


@merged_in
def arrange(problem: SubsetProblem, goal: Goal, path: NodePath, level: int) -> None:
    """Order the free terms by what is at stake: the fit lost by dropping one, plus the price of keeping it.

    Either choice on such a term raises the bound most, and the largest subtrees then have the highest bounds.
    A term precedes those that need it, so every node respects the hierarchy.
    """
    node, terms, order = path.nodes[level], path.terms[level], path.order[level]
    for place in range(node.free):
        info = terms[order[place]]
        info.cost, info.gain, info.effective, info.key, info.width, info.start = 0.0, 0.0, 0.0, 0.0, 0, 0
        info.hopeless = False
    if node.fitted:
        _measure(problem, path, level)
    unit = 1.0 if problem.known_variance or not node.fitted else node.deviance / problem.rows
    fixed_effective = node.effective
    for place in range(node.free):
        info = terms[order[place]]
        info.key += min(FIRST / 2, info.cost / unit) + goal.slope * info.effective
        fixed_effective -= info.effective
    barred = False
    if is_testing(problem, goal) and not (node.deficient or node.separated):
        allowed = allowance(problem, goal, fixed_effective, node.size - node.free, node.size) + TIE
        barred = find_hopeless(problem, path, level, goal.critical, allowed)
    for place in range(node.free):
        if problem.dependants[order[place]]:
            info = terms[order[place]]
            for other in range(node.free):
                if problem.needs[order[other], order[place]]:
                    info.key = max(info.key, terms[order[other]].key)
    for place in range(node.free):
        term, slot = order[place], place
        terms[term].key += 1e-3 * problem.dependants[term]
        while slot > 0 and terms[order[slot - 1]].key < terms[term].key:
            order[slot] = order[slot - 1]
            slot -= 1
        order[slot] = term
    node.first_weak = node.free
    node.children = 0 if barred else min(node.free, problem.max_size - (node.size - node.free) + 1)
    for place in range(node.free):
        info = terms[order[place]]
        info.place, info.before = place, 0.0 if problem.by_trace else fixed_effective
        if info.hopeless:
            node.children = min(node.children, place + 1)
        if info.cost < unit * goal.slope * info.effective and problem.dependants[order[place]] == 0:
            node.first_weak = min(node.first_weak, place)
        fixed_effective += info.effective
    if not (problem.logistic or goal.every or problem.by_trace):
        _share_out(path, level, goal.slope * unit)
    node.turn = 0
    path.tally[0].work += 30 * node.free


@merged_in
def gains_rule_out(
    problem: SubsetProblem, goal: Goal, path: NodePath, level: int, place: int, allowed: float
) -> bool:
    """Whether the gains show that no model under a linear node's child can matter.

    Each later term is either paid for or dropped at its gain. Up to the `allowed` misfit, the logarithm
    lies above its chord, which turns sums of squares into misfit.
    """
    node, terms, order = path.nodes[level], path.terms[level], path.order[level]
    own, slack = terms[order[place]], (allowed - node.misfit) / problem.rows
    if not (slack < 20 or problem.known_variance):
        return False
    chord = 1.0 if problem.known_variance else problem.rows / node.deviance * chord_slope(slack)
    base = node.misfit + penalty(goal.slope, goal.shape, problem.rows, own.before)
    value = base + chord * own.gain
    for later in range(place + 1, node.free):
        info = terms[order[later]]
        value += min(chord * info.gain, goal.slope * info.effective)
    if value < goal.leaders[-1] + TIE:
        return False
    if not goal.by_size:
        return True
    least, size, summed, single = node.size - node.free + place, node.size - 1, own.gain, own.cost
    for slot in range(node.free, -1, -1):
        if slot < node.free:
            info = terms[path.by_gain[level, slot]]
            if info.place <= place:
                continue
            size, summed = size - 1, summed + info.gain
        value = base + chord * max(summed, single) + goal.step * (size - least)
        if size <= problem.max_size and value < goal.records[size] + TIE:
            return False
    return True
