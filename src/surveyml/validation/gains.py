"""The gain of one model over another on held-out rows, its interval, and the verdict."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

from surveyml.arrays import Flags, Floats
from surveyml.sample.sample import Rows
from surveyml.stats.intervals import ratio, t_quantile
from surveyml.stats.metrics import baseline_errors, squared_errors
from surveyml.validation.crossfit import Plan

# Held-out losses are correlated through the training rows that folds share, and each fold's model has
# seen fewer rows than the final one. These constants widen the interval to allow for both.
MIN_COMPARISONS = 4
UPPER_STRETCH = 1.2

Verdict = Literal["ml_better", "no_meaningful_gain", "inconclusive"]


@dataclass(frozen=True)
class Gain:
    """A difference in held-out R², with its approximate 95% interval."""

    gain: float
    low: float
    high: float


@dataclass(frozen=True)
class Judge:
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

    def gain(self, base: Floats, challenger: Floats, comparisons: int = 1) -> Gain:
        """How much better `challenger` predicts than `base`; both cover the plan's scored rows."""
        return self.gain_in(self.losses(base) - self.losses(challenger), comparisons)

    def gain_in(self, saved_loss: Floats, comparisons: int = 1) -> Gain:
        """The same, from the loss that is saved on each eligible row."""
        weights, design = self.rows.weights, self.rows.grouping
        estimate = ratio(saved_loss, baseline_errors(self.targets, weights), weights)
        quantile = t_quantile(1 - 0.025 / max(comparisons, MIN_COMPARISONS), design)
        reach = quantile * design.standard_error(estimate.influence)
        return Gain(estimate.value, estimate.value - reach, estimate.value + UPPER_STRETCH * reach)


def best_of(gains: Mapping[str, Gain]) -> tuple[str, Gain]:
    """The best challenger, with an interval for the best of them all."""
    name = max(gains, key=lambda name: gains[name].gain)
    return name, Gain(
        gains[name].gain, max(g.low for g in gains.values()), max(g.high for g in gains.values())
    )


def verdict_on(best: Gain, margin: float) -> Verdict:
    # Two models that agree exactly still differ by rounding error, which is no gain.
    if best.low > 1e-9:
        return "ml_better"
    return "no_meaningful_gain" if best.high < margin else "inconclusive"
