"""Laying data out for the search."""

import math
from dataclasses import dataclass

import numpy as np

from surveyml.arrays import Flags, Floats, Ints
from surveyml.solvers.matrices import cross_products
from surveyml.solvers.subsets.bare import aligned
from surveyml.solvers.subsets.dense import ALIASED
from surveyml.solvers.subsets.records import NO_DESIGN, SubsetProblem

_VECTOR_ROWS = 32


@dataclass(frozen=True)
class ModelSpace:
    """The models that a search may choose from. Columns count from the intercept, which is the first."""

    owners: Ints
    """Each column's term; −1 for those in every model, which come first. Wider terms precede narrower ones,
    so that where columns are dependent it is the narrow term that is found redundant."""
    needs: Flags
    """Terms × terms: whether the first may enter only with the second. It is transitive."""
    signs: Floats


@dataclass(frozen=True)
class Observations:
    columns: Floats
    """Rows × columns, centred and scaled, without the intercept."""
    outcome: Floats
    """0 or 1 for a logistic model."""
    weights: Floats
    logistic: bool


def lay_out(space: ModelSpace, data: Observations, rows: float | None = None) -> SubsetProblem:
    """The problem for some data. `rows` is the sample size, if it is not the number of rows."""
    count, side = len(data.outcome), len(space.owners)
    padded = -(-count // _VECTOR_ROWS) * _VECTOR_ROWS
    x, weights = aligned(side + 1, padded), aligned(padded)
    x[:, count:], weights[count:] = 0, 0
    x[0, :count], x[1:side, :count], weights[:count] = 1, data.columns.T, data.weights
    if data.logistic:
        x[:side, :count] *= 2 * data.outcome - 1
        x[side, :count] = 1
    else:
        x[side, :count] = data.outcome - np.average(data.outcome, weights=data.weights)
    gram = cross_products(x.T, weights)
    gram[-1, -1] = max(gram[-1, -1], 1e-200)  # A resample may hold one value of the outcome.
    terms, owners = np.arange(len(space.needs)), space.owners.astype(np.int64)
    alone = (np.bincount(owners + 1)[1:] == 1) & ~space.needs.any(axis=0)
    return SubsetProblem(
        logistic=data.logistic,
        known_variance=data.logistic,
        x=x,
        weights=weights,
        gram=gram,
        rows=float(rows or count),
        total=float(weights.sum()),
        owners=owners,
        effective=np.ones(side),
        by_trace=False,
        design=NO_DESIGN,
        tested_alone=np.append(alone, False)[owners],
        signs=space.signs,
        needs=np.ascontiguousarray(space.needs),
        dependants=space.needs.sum(axis=0, dtype=np.int64),
        tangled=np.isin(terms, owners[dependent_columns(gram[:-1, :-1])], kind="table"),
        max_size=len(terms),
        stop=np.zeros(1, np.int8),
    )


def dependent_columns(gram: Floats) -> Flags:
    """The columns that take part in a linear dependency."""
    scale = np.sqrt(np.maximum(np.diag(gram), 1e-300))
    correlations = gram / scale / scale[:, None]
    try:
        np.linalg.cholesky(correlations - 10 * ALIASED * np.eye(len(gram)))
    except np.linalg.LinAlgError:
        values, vectors = np.linalg.eigh(correlations)
        return np.asarray((np.abs(vectors[:, values < 20 * ALIASED]) > 1e-9).any(axis=1))
    return np.zeros(len(gram), bool)


def merged(data: Observations) -> Observations:
    """The same likelihood from fewer rows, where many are identical in their columns and outcome."""
    mix = np.sqrt(np.arange(2.0, data.columns.shape[1] + 2) + math.pi)
    keys = np.round(data.columns @ mix + data.outcome, 9)
    if len(np.unique(keys)) > 0.8 * len(keys):
        return data
    _, first, groups = np.unique(keys, return_index=True, return_inverse=True)
    twins = first[groups]
    apart = (data.columns != data.columns[twins]).any(axis=1) | (data.outcome != data.outcome[twins])
    twins[apart] = np.flatnonzero(apart)
    kept = np.flatnonzero(twins == np.arange(len(twins)))
    weights = np.bincount(twins, data.weights)[kept].astype(float)
    return Observations(data.columns[kept], data.outcome[kept], weights, data.logistic)
