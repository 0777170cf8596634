"""The gain of one model over another on held-out rows, and its interval."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.special import stdtrit

from surveyml.arrays import Flags, Floats
from surveyml.inference.estimates import Estimates
from surveyml.inference.pooling import pool
from surveyml.sample.sample import Rows, Schema
from surveyml.stats.intervals import ratio
from surveyml.stats.metrics import baseline_errors, squared_errors
from surveyml.validation.crossfit import Plan

# Held-out losses are correlated through the training rows that folds share, and each fold's model has seen
# fewer rows than the final one. These constants widen the intervals to allow for both. They are empirical:
# benchmarks/verdict_simulation.py checks them.
MIN_COMPARISONS = 4
UPPER_STRETCH = 1.2
ERROR_STRETCH = 1.1
FITTING_NOISE = (2.25, 2.5)
"""How far the luck of fitting moves a gain down and up, in costs of one estimated parameter."""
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

    def allowing(self, other: float) -> Self:
        """With its upper end as far above another estimate of the gain, if that one is larger."""
        return replace(self, high=self.high + max(other - self.gain, 0))


@dataclass(frozen=True)
class PairedComparison:
    """The held-out rows on which models may be compared: those whose group their training never saw.

    Predictions cover the plan's scored rows. Losses are eligible rows × the outcome's plausible values, of
    which an ordinary outcome has one.
    """

    schema: Schema
    eligible: Flags
    """Among the plan's scored rows."""
    rows: Rows

    @classmethod
    def of(cls, plan: Plan) -> Self:
        scored = plan.rows.take(plan.scored)
        eligible = np.ones(len(scored), dtype=bool)
        if plan.part == "test":
            eligible = ~np.isin(scored.groups, plan.rows.groups[~plan.final.test])
        return cls(plan.schema, eligible, scored.take(eligible))

    def within(self, chosen: Flags) -> Self:
        """The same for a subpopulation of the scored rows."""
        return replace(self, eligible=self.eligible & chosen, rows=self.rows.take(chosen[self.eligible]))

    @property
    def able(self) -> bool:
        """Whether these rows can show a gain at all."""
        return bool(
            len(self.rows) > 1 and np.ptp(self.rows.outcome) > 0 and self.rows.grouping.degrees_of_freedom > 0
        )

    @cached_property
    def mean_losses(self) -> Floats:
        """The losses of the overall mean, whose total turns a change in loss into a change in R²."""
        each = [baseline_errors(self.schema.targets(y), self.rows.weights) for y in self.rows.outcomes]
        return np.column_stack(each)

    def losses(self, predictions: Floats) -> Floats:
        return losses_of(self.schema, self.rows, predictions[self.eligible])

    def r2(self, predictions: Floats) -> float:
        weights = self.rows.weights
        return float(1 - np.mean(weights @ self.losses(predictions) / (weights @ self.mean_losses)))

    def saved_loss(self, base: Floats, challenger: Floats) -> Floats:
        return self.losses(base) - self.losses(challenger)

    def gain(self, base: Floats, challenger: Floats) -> Gain:
        """How much better `challenger` predicts than `base`, in one comparison planned in advance."""
        return self.gain_in(self.saved_loss(base, challenger), self.fitting_noise(challenger))

    def gain_in(self, saved_loss: Floats, noise: tuple[float, float]) -> Gain:
        """The same from the loss that is saved.

        The standard error counts the luck of the held-out rows alone, and vanishes as two models agree. The
        luck of fitting them does not, and is added as `noise`.
        """
        value, error, df = self._estimate(saved_loss)
        below, above = stdtrit(df, 0.975) * np.hypot(ERROR_STRETCH * error, noise)
        return Gain(value, float(value - below), float(value + above))

    def gain_among(self, saved_loss: Floats, comparisons: int = 1) -> Gain:
        """The gain in one of several comparisons, with an interval that holds for all of them at once."""
        value, error, df = self._estimate(saved_loss)
        reach = error * float(stdtrit(df, 1 - 0.025 / max(comparisons, MIN_COMPARISONS)))
        return Gain(value, value - reach, value + UPPER_STRETCH * reach)

    def fitting_noise(self, predictions: Floats) -> tuple[float, float]:
        """How far the luck of fitting may move a gain downwards and upwards, given a model's predictions.

        The unit is what estimating one parameter costs in R²: the variance of the mean residual. It grows
        with heavy tails, as of rare events. Clusters raise it for some parameters and not for others, so half
        of their design effect counts.
        """
        weights, shares = self.rows.weights, self.rows.weights / self.rows.weights.sum()
        residuals = self.schema.targets(self.rows.outcome) - predictions[self.eligible]
        residuals -= shares @ residuals
        squares = np.square(residuals).sum(axis=1)
        if not (variance := shares @ squares):
            return 0.0, 0.0
        independent, kurtosis = variance * shares @ shares, shares @ (squares / variance) ** 2
        clustered = np.trace(self.rows.grouping.covariance(shares[:, None] * residuals))
        cost = (independent + max(clustered, independent)) / 2 * max(kurtosis / 3, 1)
        unit = float(cost / np.average(self.mean_losses[:, 0], weights=weights))
        return FITTING_NOISE[0] * unit, FITTING_NOISE[1] * unit

    def _estimate(self, saved_loss: Floats) -> tuple[float, float, float]:
        """The gain, its standard error and degrees of freedom, pooled over the plausible values."""
        design, each = self.rows.grouping, []
        for saved, of_mean in zip(saved_loss.T, self.mean_losses.T, strict=True):
            gain = ratio(saved, of_mean, self.rows.weights)
            variance = design.standard_error(gain.influence) ** 2
            each.append(
                Estimates(np.array([gain.value]), np.array([[variance]]), max(design.degrees_of_freedom, 1))
            )
        pooled = pool(each, plausible=True)
        return float(pooled.values[0]), float(pooled.se[0]), float(pooled.df_each[0])


def losses_of(schema: Schema, rows: Rows, predictions: Floats) -> Floats:
    """Rows × plausible values: the squared errors of predictions for these rows."""
    return np.column_stack([squared_errors(schema.targets(y), predictions) for y in rows.outcomes])
