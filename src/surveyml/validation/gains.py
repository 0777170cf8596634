"""The gain of one model over another on held-out rows, and its interval."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from surveyml.arrays import Flags, Floats
from surveyml.sample.sample import Rows
from surveyml.stats.intervals import ratio, t_quantile
from surveyml.stats.metrics import baseline_errors, squared_errors
from surveyml.validation.crossfit import Plan

# Held-out losses are correlated through the training rows that folds share, and each fold's model has seen
# fewer rows than the final one. These constants widen the intervals to allow for both; the simulation in
# benchmarks/ checks them.
MIN_COMPARISONS = 4
UPPER_STRETCH = 1.2
FITTING_NOISE = (5.0, 3.0)
"""How far the luck of fitting moves a gain downwards and upwards, in costs of one estimated parameter."""
ROUNDING = 1e-9
"""Two models that agree exactly still differ by this much."""


@dataclass(frozen=True)
class Gain:
    """A difference in held-out R², with its approximate 95% interval."""

    gain: float
    low: float
    high: float

    @property
    def is_clear(self) -> bool:
        """Whether the interval lies above zero."""
        return self.low > ROUNDING


@dataclass(frozen=True)
class PairedComparison:
    """The held-out rows on which models may be compared: those whose group their training never saw."""

    eligible: Flags
    """Among the plan's scored rows."""
    rows: Rows
    targets: Floats

    @classmethod
    def of(cls, plan: Plan) -> Self:
        scored = plan.rows.take(plan.scored)
        eligible = np.ones(len(scored), dtype=bool)
        if plan.part == "test":
            eligible = ~np.isin(scored.groups, plan.rows.groups[~plan.final.test])
        rows = scored.take(eligible)
        return cls(eligible, rows, plan.schema.targets(rows.outcome))

    @property
    def able(self) -> bool:
        """Whether these rows can show a gain at all."""
        return bool(
            len(self.rows) > 1 and np.ptp(self.rows.outcome) > 0 and self.rows.grouping.degrees_of_freedom > 0
        )

    @property
    def baseline_loss(self) -> float:
        """The loss of the overall mean, which turns a gain in R² into a change in loss."""
        weights = self.rows.weights
        return float(np.average(baseline_errors(self.targets, weights), weights=weights))

    def losses(self, predictions: Floats) -> Floats:
        return squared_errors(self.targets, predictions[self.eligible])

    def saved_loss(self, base: Floats, challenger: Floats) -> Floats:
        """How much smaller each eligible row's loss is under `challenger`; both cover the scored rows."""
        return self.losses(base) - self.losses(challenger)

    def gain(self, saved_loss: Floats) -> Gain:
        """The gain in one comparison that was planned in advance.

        The standard error counts the luck of the held-out rows alone, and vanishes as two models agree. The
        luck of fitting them does not, and is added as a multiple of the cost of one estimated parameter.
        """
        value, error = self._estimate(saved_loss)
        weights, quantile = self.rows.weights, t_quantile(0.975, self.rows.grouping)
        cost = weights @ weights / weights.sum() ** 2
        below, above = (quantile * float(np.hypot(error, noise * cost)) for noise in FITTING_NOISE)
        return Gain(value, value - below, value + above)

    def gain_among(self, saved_loss: Floats, comparisons: int = 1) -> Gain:
        """The gain in one of several comparisons, with an interval that holds for all of them at once."""
        value, error = self._estimate(saved_loss)
        reach = error * t_quantile(1 - 0.025 / max(comparisons, MIN_COMPARISONS), self.rows.grouping)
        return Gain(value, value - reach, value + UPPER_STRETCH * reach)

    def _estimate(self, saved_loss: Floats) -> tuple[float, float]:
        weights = self.rows.weights
        estimate = ratio(saved_loss, baseline_errors(self.targets, weights), weights)
        return estimate.value, self.rows.grouping.standard_error(estimate.influence)
