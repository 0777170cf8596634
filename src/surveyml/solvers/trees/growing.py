"""One histogram tree grower, which serves single trees, forests and boosting.

Each row brings a few sums (`MASS`, `CURVATURE`, `SQUARES`, then one per output). A node adds them up by
code, four at a time in one vector instruction, and reads every possible split off those histograms. Where
all columns are searched, only the smaller child is added up: the larger is its parent minus its sibling.

A tree is a run of nodes, each a column, the distance to its left child (0 in a leaf; the right child comes
next) and a rule: the highest code that goes left or, for a factor, a bit for each code that goes right.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, cast

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from surveyml.arrays import Flags, Floats, Ints
from surveyml.solvers.compiled import Function, inlined, kernel
from surveyml.solvers.trees.binning import MAX_BINS

MASS, CURVATURE, SQUARES, OUTPUTS = range(4)
COLUMN, CHILD, RULE = range(3)
ANY_DEPTH = 10_000

_LANES = 4
_EMPTY = 1e-7
"""Less mass than this is what rounding leaves after a subtraction."""
_TIE = 1e-10
"""Gains this close are equal, so that rounding never decides between two splits."""
_CHANCE = 2 / np.pi
"""The share of the chance variation between a factor's levels that their best division in two captures."""
_ROUTED = 512

signed = cast(Callable[[Any], int], np.int64)
"""Kernels index with unsigned numbers, which need no sign check, and come back with this to do sums."""


class Limits(NamedTuple):
    """Sizes are sums of weights."""

    outputs: int
    columns: int
    """How many columns a node draws to search."""
    depth: int
    min_split: float
    min_leaf: float
    ridge: float


def blank_sums(rows: int, outputs: int) -> Floats:
    """Room for each row's sums, padded to whole vectors."""
    return np.zeros((rows, -(-(OUTPUTS + outputs) // _LANES) * _LANES))


def squared_error_sums(targets: Floats, weights: Floats) -> Floats:
    """The sums with which a tree minimises weighted squared error (for classes, Gini impurity)."""
    sums = blank_sums(*targets.shape)
    sums[:, MASS] = sums[:, CURVATURE] = weights
    sums[:, SQUARES] = weights * np.square(targets).sum(axis=1)
    sums[:, OUTPUTS : OUTPUTS + targets.shape[1]] = weights[:, None] * targets
    return sums


def parents(nodes: Ints) -> Ints:
    """Each node's parent; a root is its own."""
    above = np.arange(len(nodes))
    splits = np.flatnonzero(nodes[:, CHILD])
    left = splits + nodes[splits, CHILD]
    above[left] = above[left + 1] = splits
    return above


def _uncounted(function: Function) -> Function:
    """A kernel that allocates nothing, and so need not count the references to every slice that it takes."""
    return kernel(function, _nrt=False)


@intrinsic  # type: ignore[untyped-decorator]
def _add_lanes(typing: Any, target: Any, at: Any, numbers: Any) -> Any:
    """target.flat[at : at + 4] += numbers, which Numba would not vectorise."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        kind = ir.VectorType(ir.DoubleType(), _LANES)
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        address, vector = builder.bitcast(builder.gep(data, [arguments[1]]), kind.as_pointer()), kind(None)
        for lane in range(_LANES):
            number = builder.extract_value(arguments[2], lane)
            vector = builder.insert_element(vector, number, ir.IntType(32)(lane))
        builder.store(builder.fadd(builder.load(address, align=8), vector), address, align=8)

    return types.void(target, types.int64, numbers), generate


@inlined
def _lanes(table: Floats, row: int, lane: int) -> tuple[float, float, float, float]:
    a, b, c, d = np.uint64(lane), np.uint64(lane + 1), np.uint64(lane + 2), np.uint64(lane + 3)
    return table[row, a], table[row, b], table[row, c], table[row, d]


@inlined
def next_random(state: Any) -> Any:
    """The next state of Knuth's 64-bit linear congruential generator; its high bits are the random ones."""
    return state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)


@inlined
def goes_right(code: int, rule: int, factor: bool) -> int:
    bit, above = (rule >> (code & 63)) & 1, signed(code > rule)
    return above + (bit - above) * signed(factor)  # An `if` would be compiled to a branch.


@_uncounted
def _add_up(
    flat: Floats, base: int, codes: Ints, offsets: Ints, sums: Floats, rows: Ints, columns: Ints
) -> None:
    """The histograms of some rows in some columns, from bin `base` on."""
    width, whole = sums.shape[1], len(rows) - len(rows) % 4
    for column in columns:
        for cell in range((base + offsets[column]) * width, (base + offsets[column + 1]) * width):
            flat[np.uint64(cell)] = 0.0
    for lane in range(0, width, _LANES):
        for place in range(0, whole, 4):  # Reading four rows' codes before writing lets their waits overlap.
            a, b, c, d = rows[place], rows[place + 1], rows[place + 2], rows[place + 3]
            of_a, of_b = _lanes(sums, a, lane), _lanes(sums, b, lane)
            of_c, of_d = _lanes(sums, c, lane), _lanes(sums, d, lane)
            for column in columns:
                start = (base + offsets[column]) * width + lane
                at = codes[a, column], codes[b, column], codes[c, column], codes[d, column]
                _add_lanes(flat, start + at[0] * width, of_a)
                _add_lanes(flat, start + at[1] * width, of_b)
                _add_lanes(flat, start + at[2] * width, of_c)
                _add_lanes(flat, start + at[3] * width, of_d)
        for row in rows[whole:]:
            for column in columns:
                start = (base + offsets[column] + codes[row, column]) * width + lane
                _add_lanes(flat, start, _lanes(sums, row, lane))


@_uncounted
def _best_cut(
    bins: Floats, total: Floats, factor: bool, limits: Limits, used: Ints, scratch: Floats
) -> tuple[float, int, int]:
    """The best split of one column's histogram: its score, its rule and how many codes have rows.

    A factor's levels are cut in the order of their means, which finds the best of all divisions for one
    output; with several, each output's order is tried. Levels without rows follow the heavier side.
    """
    count = 0
    for code in range(len(bins)):
        used[np.uint64(count)] = code
        count += bins[code, MASS] > _EMPTY
    best, rule, least = 0.0, 0, limits.min_leaf - _EMPTY
    for output in range(OUTPUTS, OUTPUTS + (limits.outputs if factor and count > 2 else 1)):
        if factor and count > 2:
            mean = total[output] / total[CURVATURE]
            for place in range(count):
                code, curvature = used[place], bins[used[place], CURVATURE]
                key = (bins[code, output] - mean * curvature) / (curvature + limits.ridge)
                while place > 0 and scratch[place - 1] > key + _TIE:
                    scratch[place], used[place] = scratch[place - 1], used[place - 1]
                    place -= 1
                scratch[place], used[place] = key, code
        for other in range(1, limits.outputs):
            scratch[other] = 0.0
        mass, curvature, first, cut, left_mass = 0.0, 0.0, 0.0, -1, 0.0
        for place in range(count - 1):
            level = used[place]
            mass += bins[level, MASS]
            curvature += bins[level, CURVATURE]
            first += bins[level, OUTPUTS]
            left, right = first**2, (total[OUTPUTS] - first) ** 2
            for other in range(1, limits.outputs):
                scratch[other] += bins[level, OUTPUTS + other]
                left += scratch[other] ** 2
                right += (total[OUTPUTS + other] - scratch[other]) ** 2
            score = left / (curvature + limits.ridge) + right / (total[CURVATURE] - curvature + limits.ridge)
            if (score > best * (1 + _TIE)) & (mass >= least) & (total[MASS] - mass >= least):
                best, cut, left_mass = score, place, mass
        if cut >= 0 and factor:
            rule = 0 if 2 * left_mass >= total[MASS] - _EMPTY else -1
            for place in range(count):
                rule = rule & ~(1 << used[place]) | signed(place > cut) << used[place]
        elif cut >= 0:
            rule = (signed(used[cut]) + signed(used[cut + 1]) - 1) // 2
    return best, rule, count


@_uncounted
def _partition(rows: Ints, spare: Ints, codes: Ints, column: int, rule: int, factor: bool) -> int:
    """Put the rows that go left first, in order and without a branch, and count them."""
    left, right = np.uint64(0), np.uint64(0)
    for place in range(len(rows)):
        spare[place] = goes_right(signed(codes[rows[place], np.uint64(column)]), rule, factor)
    for place in range(len(rows)):
        row, side = rows[place], np.uint64(spare[place])
        rows[left] = spare[right] = row
        left += np.uint64(1) - side
        right += side
    for place in range(right):
        rows[left + place] = spare[place]
    return signed(left)


@kernel
def grow(
    codes: Ints,
    offsets: Ints,
    factors: Flags,
    sums: Floats,
    limits: Limits,
    rows: Ints,
    spans: Ints,
    state: Any,
    nodes: Ints,
    totals: Floats,
    roots: Ints,
) -> int:
    """Grow a tree on each span of `rows` (which are reordered), and count the nodes.

    Fills `nodes`, their `totals` of the rows' sums, and `roots`. Two nodes per row are always enough.
    """
    columns, width, size = codes.shape[1], sums.shape[1], offsets[-1]
    subtracting = limits.columns >= columns
    # The smaller child is grown first, so few nodes ever wait; each has a histogram if subtracting.
    waiting = np.empty((34, 4), np.int64)
    slots = min(limits.depth, int(np.log2(len(rows) + 1.0))) + 2 if subtracting else 1
    bins, scratch = np.empty((slots * size, width)), np.empty(MAX_BINS + width)
    spare, order = np.empty(len(rows), np.uint32), np.empty(columns, np.uint32)
    used, flat = np.empty(MAX_BINS + 1, np.uint32), bins.ravel()
    for column in range(columns):
        order[column] = column
    count = 0
    for tree in range(len(spans)):
        roots[tree], top = count, signed(0)
        waiting[0, 0], waiting[0, 1], waiting[0, 2], waiting[0, 3] = count, spans[tree, 0], spans[tree, 1], 0
        for lane in range(width):
            totals[count, lane] = 0.0
        for place in range(spans[tree, 0], spans[tree, 1]):
            for lane in range(0, width, _LANES):
                _add_lanes(totals, count * width + lane, _lanes(sums, rows[place], lane))
        count += 1
        while top >= 0:
            node, start, end, depth = waiting[top, 0], waiting[top, 1], waiting[top, 2], waiting[top, 3]
            total, base = totals[node], top * size if subtracting else signed(0)
            # Search the drawn columns for the node's best split.
            squares = 0.0
            for output in range(OUTPUTS, OUTPUTS + limits.outputs):
                squares += total[output] ** 2
            unsplit, spread = squares / (total[CURVATURE] + limits.ridge), total[SQUARES]
            spread -= squares / total[CURVATURE]
            splittable = depth < limits.depth and total[MASS] >= limits.min_split - _EMPTY and spread > _TIE
            best, chosen, rule, drawn = -np.inf, signed(-1), signed(0), 0
            while splittable and chosen < 0 and drawn < columns:  # Draw again if none of these can split.
                last = min(drawn + limits.columns, columns)
                for place in range(drawn, last):
                    state = next_random(state)
                    other = place + (signed(state >> np.uint64(33)) * (columns - place) >> 31)
                    order[place], order[other] = order[other], order[place]
                if depth == 0 or not subtracting:
                    _add_up(flat, base, codes, offsets, sums, rows[start:end], order[drawn:last])
                for place in range(drawn, last):
                    column = signed(order[place])
                    histogram = bins[base + offsets[column] : base + offsets[column + 1]]
                    score, cut, levels = _best_cut(histogram, total, factors[column], limits, used, scratch)
                    if score > unsplit * (1 + _TIE) + _TIE:
                        if factors[column]:  # Many levels would otherwise win by chance.
                            score -= _CHANCE * (levels - 2) * spread / total[MASS]
                        if score - _TIE * abs(score) > best:
                            best, chosen, rule = score, column, cut
                drawn = last
            nodes[node, COLUMN], nodes[node, RULE] = max(chosen, 0), rule
            nodes[node, CHILD] = count - node if chosen >= 0 else 0
            if chosen < 0:
                top -= 1
                continue
            # Read the children's totals off the histogram, and give them their rows and histograms.
            for lane in range(width):
                totals[count, lane] = totals[count + 1, lane] = 0.0
            for code in range(offsets[chosen + 1] - offsets[chosen]):
                child = count + goes_right(code, rule, factors[chosen])
                for lane in range(0, width, _LANES):
                    _add_lanes(
                        totals, child * width + lane, _lanes(bins, base + offsets[chosen] + code, lane)
                    )
            count += 2
            if depth + 1 < limits.depth:
                middle = start + _partition(rows[start:end], spare, codes, chosen, rule, factors[chosen])
            else:
                middle = start
            for side in range(2):
                slot = top + (side ^ signed(middle - start < end - middle))
                waiting[slot, 0], waiting[slot, 3] = count - 2 + side, depth + 1
                waiting[slot, 1], waiting[slot, 2] = (middle, end) if side else (start, middle)
            top += 1
            if subtracting and depth + 1 < limits.depth:
                _add_up(
                    flat, base + size, codes, offsets, sums, rows[waiting[top, 1] : waiting[top, 2]], order
                )
                larger, smaller = flat[base * width :], flat[(base + size) * width :]
                for cell in range(size * width):
                    larger[cell] -= smaller[cell]
    return count


@kernel
def add_leaves(
    codes: Ints,
    factors: Flags,
    nodes: Ints,
    values: Floats,
    roots: Ints,
    rows: Ints,
    spans: Ints,
    totals: Floats,
) -> None:
    """For each tree and each row in its span of `rows`, add the values of the row's leaf to its totals.

    A block of rows steps down together, so the processor overlaps their steps and guesses no branch. Rows
    that have reached a leaf stay in it, and leave the block once they are half of it.
    """
    moving, places = np.empty(_ROUTED, np.uint32), np.empty(_ROUTED, np.uint32)
    leaves = np.empty(_ROUTED, np.uint32)
    for tree in range(len(roots)):
        for start in range(spans[tree, 0], spans[tree, 1], _ROUTED):
            block = rows[start : min(start + _ROUTED, spans[tree, 1])]
            count = len(block)
            for each in range(count):
                moving[each], places[each] = each, roots[tree]
            while count:
                descending = 0
                for each in range(count):
                    node, row = places[each], block[moving[each]]
                    column, step = np.uint64(nodes[node, COLUMN]), nodes[node, CHILD]
                    side = goes_right(signed(codes[row, column]), nodes[node, RULE], factors[column])
                    places[each] = child = np.uint64(node + step + (side & signed(step != 0)))
                    descending += nodes[child, CHILD] != 0
                if 2 * descending <= count:
                    kept = np.uint64(0)
                    for each in range(count):
                        mover, node = moving[each], places[each]
                        leaves[mover], moving[kept], places[kept] = node, mover, node
                        kept += np.uint64(nodes[node, CHILD] != 0)
                    count = descending
            for output in range(values.shape[1]):
                for each in range(len(block)):
                    totals[block[each], output] += values[leaves[each], output]
