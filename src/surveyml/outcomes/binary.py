"""An event that happens or does not, fitted by logistic regression."""

import numpy as np
from scipy.special import expit

from surveyml.arrays import Floats
from surveyml.outcomes.categorical import Categorical
from surveyml.outcomes.family import Classes


class Binary(Categorical):
    name = "binary"
    title = "logistic regression"
    link = "logit"
    separated = "the outcome is predicted perfectly"
    has_event = True
    single_index = True
    options = ("balance", "threshold")
    checks = ("calibration",)

    def classes(self, outcome: Floats, weights: Floats, levels: int, reference: int) -> Classes:
        return (0, 1)

    def mean(self, index: Floats) -> Floats:
        return np.asarray(expit(index))

    def derivative(self, mean: Floats) -> Floats:
        return mean * (1 - mean)
