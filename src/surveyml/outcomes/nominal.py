"""Three or more unordered classes, fitted by a multinomial logit: an equation for each against the base."""

from collections.abc import Sequence

import numpy as np
from scipy.special import softmax

from surveyml.arrays import Floats
from surveyml.outcomes.categorical import NEVER, Categorical
from surveyml.outcomes.family import Classes

_MAX_RESIDUAL_SERIES = 4


class Nominal(Categorical):
    name = "nominal"
    title = "multinomial logit"
    link = "softmax"
    is_ranked = False

    def equations(self, classes: int) -> int:
        return classes - 1

    def classes(self, outcome: Floats, weights: Floats, levels: int, reference: int) -> Classes:
        present = super().classes(outcome, weights, levels, reference)
        commonest = int(np.bincount(outcome.astype(np.intp), weights).argmax())
        base = reference if reference in present else commonest
        return (base, *(level for level in present if level != base))

    def mean(self, index: Floats) -> Floats:
        return np.asarray(softmax(index, axis=1))

    def derivatives(
        self, index: Floats, constants: Floats, predictions: Floats, output: int, classes: Classes
    ) -> Floats:
        others = np.array(classes[1:])
        return np.asarray(predictions[:, output] * ((others[:, None] == output) - predictions.T[others]))

    def for_all_levels(
        self, slopes: Floats, constants: Floats, classes: Classes, levels: int
    ) -> tuple[Floats, Floats]:
        every, intercepts = np.zeros((len(slopes), levels)), np.full(levels, -NEVER)
        every[:, classes[1:]], intercepts[list(classes)] = slopes, np.r_[0, constants]
        return every, intercepts

    def class_columns(self, labels: Sequence[str], equation: int) -> dict[str, str]:
        return {"class": labels[1 + equation], "base_class": labels[0]}

    def residuals(self, outcome: Floats, predictions: Floats, labels: Sequence[str]) -> dict[str, Floats]:
        """One series for each of the commonest classes."""
        totals = predictions.sum(axis=0)
        commonest = np.argsort(-totals)[: min(_MAX_RESIDUAL_SERIES, np.count_nonzero(totals))]
        return {labels[level]: (outcome == level) - predictions[:, level] for level in np.sort(commonest)}
