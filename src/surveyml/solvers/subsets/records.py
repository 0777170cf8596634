"""The records that the kernels read and write. They are named tuples, which Numba takes as they are."""

from typing import Any, NamedTuple

import numpy as np

from surveyml.arrays import Flags, Floats, Ints
from surveyml.solvers.subsets.bare import aligned

OUT, FREE, FIXED = 0, 1, 2
"""A term's state at a node: absent, present but droppable, or present throughout the subtree."""
FIRST = 1e9
"""The key that puts a free term ahead of the others."""
_BANKS = 3
"""How many fitted ancestors keep their directions for `dual_bound` at one time."""


class UnitVariance(NamedTuple):
    """The design-based variance of a total, as a quadratic form in the sampling units' totals t.

    It is Σ diagonal·t² + Σ sign·(contrast·t)². Each contrast covers a run of neighbouring units.
    """

    units: Ints
    """Each row's unit, as unsigned integers, padded as the rows are."""
    diagonal: Floats
    signs: Floats
    firsts: Ints
    """The first unit of each contrast."""
    starts: Ints
    """Where each contrast starts in `values`, and where the last one ends."""
    values: Floats
    largest: float
    """At least the variance of the weighted total of any variable whose weighted sum of squares is 1."""


_EMPTY, _NO_INTS = np.empty(0), np.empty(0, np.int64)
NO_DESIGN = UnitVariance(np.empty(0, np.uint32), _EMPTY, _EMPTY, _NO_INTS, _NO_INTS, _EMPTY, 0.0)


class SubsetProblem(NamedTuple):
    logistic: bool
    known_variance: bool
    """Whether the deviance is itself −2 log-likelihood: for logistic models, and for Wald or score statistics
    that are laid out as sums of squares."""
    x: Floats
    """Columns × rows, the intercept first. For a logistic model each row is signed by its outcome."""
    weights: Floats
    """Zero for the rows that only pad `x` to whole vectors."""
    gram: Floats
    """The weighted cross-products of the columns, with the outcome last."""
    rows: float
    """The sample size, before identical rows were merged."""
    total: float
    """The sum of the weights."""
    owners: Ints
    """Each column's term; −1 for the intercept and the kept terms. A term's columns are neighbours."""
    effective: Floats
    """The effective parameters of each column: 1, or a design effect."""
    by_trace: bool
    """Whether each model's effective parameters are its own trace under `design`. `effective` then only
    guides the walk."""
    design: UnitVariance
    tested_alone: Flags
    """The columns that are the whole of a candidate term which no other term needs."""
    signs: Floats
    """The sign expected of each coefficient; 0 for none."""
    needs: Flags
    """Terms × terms: whether the first may enter only with the second."""
    dependants: Ints
    """How many terms need each term."""
    tangled: Flags
    """The terms that take part in an exact linear dependency."""
    max_size: int
    stop: Ints


class Goal(NamedTuple):
    """What a walk looks for. The walk lowers `leaders` and `records` as it finds better models."""

    slope: float
    """The penalty per parameter."""
    shape: int
    step: float
    """The least that one more term adds to the penalty."""
    leaders: Floats
    """The best values so far, rising; a model must beat the last."""
    records: Floats
    """The value to beat for each number of terms."""
    by_size: bool
    """Whether `records` counts."""
    every: bool
    """Whether to report every model and prune nothing."""
    trusting: bool
    """False where the caller may reject a model or raise its value, so that it cannot lower the bar."""
    critical: float
    """The Wald statistic that each one-column term of a model must pass; 0 for no such rule."""
    tolerance: float
    """The Newton decrement at which a fit has converged."""
    starts: Floats
    """Where each root is one given model: their coefficients to start from, with NaN for none. Such models
    are reported even if they are `redundant`."""
    budget: float
    """The work after which subtrees are handed back, in nominal nanoseconds."""


_NODE = np.dtype(
    [(name, np.float64) for name in ("deviance", "estimate", "floor", "ceiling", "linked", "misfit")]
    + [(name, np.float64) for name in ("effective", "accuracy", "peak", "information", "limit")]
    + [(name, np.int64) for name in ("live", "rank", "size", "free", "children", "first_weak", "turn")]
    + [(name, np.int64) for name in ("anchor", "bank", "serial")]
    + [(name, np.bool_) for name in ("fitted", "sketched", "deficient", "redundant", "separated", "drifted")],
    align=True,
)
"""A node of the tree. `floor` is a proved bound on its deviance, `estimate` a close guess at it, and `linked`
the deviance at the last evaluation. Nothing under it matters beyond a misfit of `ceiling`, nor does its own
model beyond `limit`. `live` counts the columns that it tracks, and `peak` is the largest variance since its
inverse was computed afresh. `anchor` is the level of the nearest logistic fit to the rows: its own, unless it
is `sketched`."""

_TERM = np.dtype(
    [(name, np.float64) for name in ("cost", "gain", "effective", "key", "before")]
    + [("start", np.int64), ("width", np.int64), ("place", np.int32), ("hopeless", np.bool_)],
    align=True,
)
"""A free term at a node, in one cache line. `cost` is its Wald statistic, and `gain` a part of that which
adds up over any set of dropped terms. Every model under the child that drops it pays for at least `before`
effective parameters. A `hopeless` term is significant in no model under the node."""

_TALLY = np.dtype([("work", np.float64), ("fitted", np.int64), ("found", np.int64), ("deferred", np.int64)])

FIGURES = np.dtype(
    [(name, np.float64) for name in ("deviance", "effective", "accuracy")]
    + [("weakest", np.float32), ("size", np.int16), ("rank", np.int16)]
    + [(name, np.bool_) for name in ("separated", "wrong_sign", "redundant")],
    align=True,
)
"""One model. `rank` counts its coefficients. `weakest` is at least the smallest Wald statistic among its
one-column terms, which spares most models an exact test. A `redundant` model has a term that adds nothing to
the others, or as many coefficients as rows."""


class NodePath(NamedTuple):
    """The path from a root to the present node, one level to a row, and some scratch space."""

    nodes: Any
    terms: Any
    states: Ints
    order: Ints
    """The free terms, with the most at stake first."""
    by_gain: Ints
    columns: Ints
    beta: Floats
    pull: Floats
    """For each free term, its coefficients times the inverse of their covariance."""
    inverse: Floats
    rows: Floats
    picks: Ints
    vectors: Floats
    block: Floats
    tally: Any
    directions: Any
    """Banks × (columns + 5) × rows, in single precision: see `dual_bound`."""
    tilts: Floats
    tags: Ints
    basis: Floats
    """Under a design, (columns + 5) × rows: see `design_trace`."""
    totals: Floats
    counting: Ints
    """0, 1, 2 and so on."""


class WalkOutput(NamedTuple):
    """The models that a walk found, and the subtrees that it left."""

    masks: Flags
    figures: Any
    beta: Floats
    states: Ints
    floors: Floats


def new_path(problem: SubsetProblem, depth: int) -> NodePath:
    terms, side, rows = len(problem.needs), len(problem.gram), len(problem.weights)
    units = len(problem.design.diagonal)
    return NodePath(
        nodes=np.zeros(depth, _NODE),
        terms=np.zeros((depth, terms), _TERM),
        states=np.empty((depth, terms), np.int8),
        order=np.empty((depth, terms), np.uint32),
        by_gain=np.empty((depth, terms), np.uint32),
        columns=np.empty((depth, side), np.uint32),
        beta=np.empty((depth, side)),
        pull=np.empty((depth, side)),
        inverse=np.empty((depth, side + 1, side + 1)),
        rows=aligned(depth, 5, rows if problem.logistic else 0),
        picks=np.empty(side, np.uint32),
        vectors=np.empty((3, 2 * side)),
        block=np.empty((side, side)),
        tally=np.zeros(1, _TALLY),
        directions=aligned(_BANKS, side + 4, rows // 2 if problem.logistic else 0).view(np.float32),
        tilts=np.empty((_BANKS, side)),
        tags=np.zeros((_BANKS, side), np.int64),
        basis=aligned(side + 4, rows if units else 0),
        totals=np.empty((side, units)),
        counting=np.arange(side, dtype=np.uint32),
    )
