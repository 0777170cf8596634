"""Variables with gaps as a matrix, and which of them say most about another's missing values."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from surveyml.arrays import Floats, Ints
from surveyml.sample.basis import Basis, distance_basis
from surveyml.sample.sample import Rows, Schema
from surveyml.solvers.matrices import row_blocks
from surveyml.validation.missing.filling import learn_medians


def gap_basis(schema: Schema, rows: Rows) -> Basis:
    """`distance_basis` for rows with gaps."""
    return distance_basis(schema, replace(rows, values=learn_medians(schema, rows).apply(rows.values)))


def gap_matrix(basis: Basis, values: Floats) -> Floats:
    """The matrix of a `gap_basis`, with a gap at the centre of its variable."""
    return np.nan_to_num(basis.matrix(values), copy=False)


def relevance(basis: Basis, rows: Rows, targets: Sequence[int] | Ints) -> Floats:
    """Targets × variables: the squared correlation beyond chance, times the share of the target's gaps in
    which the variable is known. A target's own entry is minus infinity."""
    if not len(targets):
        return np.empty((0, len(basis.blocks)))
    own, gaps = np.isin(basis.owners, targets), np.isnan(rows.values)
    products, squares = np.zeros((own.sum(), len(own))), np.full(len(own), 1e-12)
    together = np.ones((len(targets), len(basis.blocks)))
    for block in row_blocks(len(rows), len(own)):
        known, roots = ~gaps[block], rows.weights[block, None] ** 0.5
        matrix = gap_matrix(basis, rows.values[block]) * known[:, basis.owners] * roots
        products += matrix[:, own].T @ matrix
        squares += np.square(matrix).sum(axis=0)
        together += gaps[block][:, targets].T.astype(float) @ known
    strength, whose = products**2 / np.outer(squares[own], squares) - 1 / len(rows), basis.owners[own]
    means = [strength[whose == each].sum(axis=0) / max((whose == each).sum(), 1) for each in targets]
    scores = np.array([np.bincount(basis.owners, mean, len(basis.blocks)) for mean in means])
    scores = np.maximum(scores, 0) * together / (1 + gaps[:, targets].sum(axis=0))[:, None]
    scores[np.arange(len(targets)), targets] = -np.inf
    return np.asarray(scores)


def most_relevant(scores: Floats) -> Ints:
    """The other variables, from one target's `relevance`, the most telling first."""
    return np.argsort(-scores, kind="stable")[:-1]
