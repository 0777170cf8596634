"""The outcome and the factors in an order that no renaming of levels, or change of event, can alter.

Classes and levels are known only by where they first occur in the training rows. Random starts, ties and
rounding then fall the same way under any labels, and a class that is absent costs nothing.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from surveyml.arrays import Floats, Ints
from surveyml.models.linear import Linear
from surveyml.runtime import workers
from surveyml.sample.basis import Basis, Coding, distance_basis
from surveyml.sample.sample import Rows, Schema
from surveyml.solvers.links import Link, squared_error
from surveyml.solvers.univariate import in_order_of_appearance, mean_and_sd

_ABSENT = -30.0
"""The score of a class that no training row has."""


@dataclass(frozen=True)
class Targets:
    values: Floats
    """Rows × outputs: a standardised number, a count over its mean, or indicators of classes."""
    weights: Floats
    """With a mean of 1."""
    link: Link
    mapping: Floats
    shift: Floats
    """Scores × `mapping` + `shift` are the scores of the outcome as the schema has it."""

    @classmethod
    def of(cls, schema: Schema, rows: Rows) -> Self:
        y, weights = rows.outcome, rows.weights / rows.weights.mean()
        family, (mean, sd) = schema.family, mean_and_sd(y, weights)
        if family.link == "log":
            return cls(y[:, None] / (mean or 1), weights, "log", np.eye(1), np.log([mean or np.exp(_ABSENT)]))
        if family.is_number:
            sd = sd if np.ptp(y) else 1.0
            return cls((y[:, None] - mean) / sd, weights, "identity", np.array([[sd]]), np.array([mean]))
        if family.has_event:
            return cls((y[:, None] == y[0]) * 1.0, weights, "logit", np.array([[2 * y[0] - 1]]), np.zeros(1))
        present = in_order_of_appearance(y)
        mapping = np.eye(schema.classes)[present.astype(np.intp)]
        shift = np.where(mapping.any(axis=0), 0.0, _ABSENT)
        return cls((y[:, None] == present) * 1.0, weights, "softmax", mapping, shift)

    @property
    def outputs(self) -> int:
        return int(self.values.shape[1])

    @property
    def variance(self) -> float:
        """What puts a squared error back in the outcome's units."""
        if self.link == "log":
            return float(np.exp(2 * self.shift[0]))
        return float(self.mapping[0, 0] ** 2) if self.link == "identity" else 1.0

    def take(self, rows: Ints) -> Self:
        return replace(self, values=self.values[rows], weights=self.weights[rows])

    def error(self, predicted: Floats) -> float:
        """The loss that tuning minimises, in the outcome's own units."""
        return squared_error(predicted, self.values, self.weights) * self.variance

    def linear(self, coefficients: Floats, intercepts: Floats) -> Linear:
        """The form that predicts the outcome, from columns × outputs fitted to these targets."""
        return Linear(coefficients @ self.mapping, intercepts @ self.mapping + self.shift, self.link)


def neutral_basis(schema: Schema, rows: Rows) -> Basis:
    """`distance_basis`, with each factor's columns in the order in which its levels first occur."""
    values, predictors, orders = rows.values.copy(), list(schema.predictors), {}
    for position, predictor in enumerate(predictors):
        if predictor.levels:
            seen = in_order_of_appearance(values[:, position]).astype(np.intp)
            order = orders[position] = np.append(seen, np.setdiff1d(np.arange(len(predictor.levels)), seen))
            values[:, position] = np.argsort(order)[values[:, position].astype(np.intp)]
            predictors[position] = replace(
                predictor, levels=tuple(predictor.levels[i] for i in order), reference=0
            )
    basis = distance_basis(replace(schema, predictors=tuple(predictors)), replace(rows, values=values))
    workers.check()

    def restored(coding: Coding) -> Coding:
        if coding.position not in orders:
            return coding
        points = orders[coding.position][coding.points.astype(np.intp)].astype(float)
        rising = np.argsort(points)
        return replace(coding, points=points[rising], table=coding.table[np.append(rising, -1)])

    return replace(basis, blocks=tuple((restored(coding),) for (coding,) in basis.blocks))
