"""Filling missing predictors from what the training rows show. The outcome is never seen."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from surveyml.arrays import Floats
from surveyml.sample.sample import Rows, Schema
from surveyml.solvers.univariate import weighted_quantiles


class Imputer(Protocol):
    """A frozen dataclass of what was learned."""

    def apply(self, values: Floats) -> Floats:
        """The values with every NaN filled."""
        ...


Filler = Callable[[Schema, Rows], Imputer]


@dataclass(frozen=True)
class MedianImputer:
    typical: Floats
    """Each predictor's weighted median, or its commonest level."""

    def apply(self, values: Floats) -> Floats:
        return np.where(np.isnan(values), self.typical, values)


def learn_medians(schema: Schema, rows: Rows) -> MedianImputer:
    # A predictor that no training row answers becomes a constant, which no model uses; 1 has a logarithm.
    typical = np.ones(len(schema.predictors))
    for position, predictor in enumerate(schema.predictors):
        known = ~np.isnan(rows.values[:, position])
        values, weights = rows.values[known, position], rows.weights[known]
        if known.any() and predictor.levels:
            typical[position] = np.bincount(values.astype(np.intp), weights).argmax()
        elif known.any():
            typical[position] = weighted_quantiles(values, weights, 0.5)
    return MedianImputer(typical)
