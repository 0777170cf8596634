"""The verdict: does the stack predict better than the regression, and where does its gain come from?"""

import math
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np

from surveyml.arrays import Floats
from surveyml.validation.challengers import BASELINE
from surveyml.validation.gains import Gain, PairedComparison
from surveyml.validation.stack import MEAN, Stacking

Cause = Literal["overfitting", "missing_terms", "flexible"]
FARTHEST = 20
"""No sample size is forecast beyond this many times the present one."""


@dataclass(frozen=True)
class Verdict:
    gain: Gain
    """Of the stack over the regression."""
    over_mean: Gain
    """Of the stack over the overall mean. Beating a regression that is worse than the mean is no finding."""
    predicts: bool
    """Whether the stack's predictions go with the outcome at all."""
    margin: float

    @classmethod
    def of(cls, stacking: Stacking, stack: Floats) -> Self:
        """From the stack's held-out predictions.

        Cross-validation understates a gain when the search finds terms on all the rows that it misses on most
        folds. So the upper ends allow for what those terms add. Nor can it see how unlucky the regression's
        slopes were, which is what shrinkage mends. A holdout tests the final models themselves.
        """
        paired, mean = PairedComparison.of(stacking.plan), stacking.held_out[MEAN]
        gain, over_mean = paired.gain(stacking.held_out[BASELINE], stack), paired.gain(mean, stack)
        if not stacking.within:
            gain, over_mean = gain.allowing(stacking.terms_gain), over_mean.allowing(stacking.terms_gain)
            gain = replace(gain, high=max(gain.high, _luck_of_slopes(paired, stack, stacking.slopes)))
        # Clark and West (2007): where nothing predicts, a model loses the square of its own spread.
        spread = np.square(stack - mean)[paired.eligible].sum(axis=1, keepdims=True)
        adjusted = paired.gain_in(paired.saved_loss(mean, stack) + spread, paired.fitting_noise(stack))
        return cls(gain, over_mean, adjusted.is_clear or over_mean.is_clear, stacking.plan.study.margin)

    @property
    def bound(self) -> float:
        """The most that the stack may add to the better of the regression and the mean."""
        return min(self.gain.high, self.over_mean.high)

    @property
    def reading(self) -> Literal["ml_better", "no_meaningful_gain", "inconclusive"]:
        if self.gain.is_clear and self.over_mean.is_clear:
            return "ml_better"
        return "no_meaningful_gain" if self.bound < self.margin else "inconclusive"

    def growth_to_settle(self) -> float | None:
        """How many times the rows would settle the question, if the gain stayed and the interval narrowed
        with their root; None beyond `FARTHEST`."""
        least = min(self.gain, self.over_mean, key=lambda each: each.gain)
        expected = max(least.gain, 0)
        ways = [(least.gain - least.low, expected), (least.high - least.gain, self.margin - expected)]
        factor = min(((reach / room) ** 2 for reach, room in ways if room > 0), default=FARTHEST)
        return max(factor, 1.1) if factor < FARTHEST else None


def _luck_of_slopes(paired: PairedComparison, predictions: Floats, slopes: int) -> float:
    """Two standard deviations of the R² that estimating the slopes costs. Two need no shrinkage."""
    shares = paired.rows.weights / paired.rows.weights.sum()
    cost_of_one = (1 - paired.r2(predictions)) * float(shares @ shares)
    return 2 * math.sqrt(2 * max(slopes - 2, 0)) * cost_of_one


def gain_steps(stacking: Stacking, linear: Collection[str], extended: Collection[str]) -> dict[Cause, float]:
    """The stack's gain in three parts: from shrinking the regression, from added terms, and from the rest.

    Each part is what the best blend gains as more models join it: the overall mean and the `linear` models,
    then the `extended` regression, then all the models.
    """
    paired, regression = PairedComparison.of(stacking.plan), stacking.held_out[BASELINE]
    shrunken = [*linear, MEAN]
    blends = (stacking.blended(names) for names in (shrunken, [*shrunken, *extended], stacking.models))
    gains = [paired.gain(regression, blend).gain for blend in blends]
    shrinkage, terms, rest = np.diff(gains, prepend=0).tolist()
    return {"overfitting": shrinkage, "missing_terms": terms, "flexible": rest}
