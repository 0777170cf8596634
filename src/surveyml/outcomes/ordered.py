"""Ordered classes, fitted by a proportional-odds logit: one set of slopes, and cut points."""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit

from surveyml.arrays import Floats
from surveyml.outcomes.categorical import NEVER, Categorical, places_among
from surveyml.outcomes.family import Classes, Maximum
from surveyml.solvers.newton import RowSum, Separated, maximise
from surveyml.solvers.ordered import OrderedLogit, with_pseudo_observations


class Ordered(Categorical):
    name = "ordered"
    title = "ordered logit"
    link = "cumulative"
    penalty = "adding a small pseudo-observation of every class to each row"
    checks = ("proportional_odds",)

    def cuts(self, classes: int) -> int:
        return classes - 1

    def likelihood(
        self, matrix: Floats, outcome: Floats, weights: Floats, classes: Classes, intercept: bool
    ) -> RowSum:
        return OrderedLogit(matrix[:, 1:], places_among(classes, outcome), weights, len(classes) - 1)

    def maximise(self, likelihood: RowSum, gram: Floats) -> Maximum:
        assert isinstance(likelihood, OrderedLogit)
        found = maximise(likelihood)
        if isinstance(found, Separated):
            return Maximum(likelihood, with_pseudo_observations(likelihood), separation=found.direction)
        return Maximum(likelihood, found.parameters, found)

    def predict(self, index: Floats, constants: Floats) -> Floats:
        return np.asarray(np.diff(expit(constants - index), axis=1, prepend=0.0, append=1.0))

    def derivatives(
        self, index: Floats, constants: Floats, predictions: Floats, output: int, classes: Classes
    ) -> Floats:
        below = expit(constants[list(classes[:-1]), None] - index.T)
        return np.asarray(below * (1 - below) * -np.diff(1.0 * (np.array(classes) == output))[:, None])

    def for_all_levels(
        self, slopes: Floats, constants: Floats, classes: Classes, levels: int
    ) -> tuple[Floats, Floats]:
        """A class that is absent lies between two equal cut points."""
        classes_up_to = np.searchsorted(classes, np.arange(levels - 1), side="right")
        return slopes, np.r_[-NEVER, constants, NEVER][classes_up_to]

    def class_columns(self, labels: Sequence[str], equation: int) -> dict[str, str]:
        return {"highest_class": labels[-1]}

    def residuals(self, outcome: Floats, predictions: Floats, labels: Sequence[str]) -> dict[str, Floats]:
        """Of the class's number."""
        return {"": outcome - predictions @ np.arange(len(labels))}
