"""Any model's mean prediction under scenarios: effect curves, interactions and average marginal effects."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from surveyml.arrays import Floats
from surveyml.runtime import workers
from surveyml.sample.sample import Rows
from surveyml.sections.effects.scenarios import secant, with_value
from surveyml.validation.pipeline import Pipeline

_MAX_CELLS = 2**21


@dataclass(frozen=True)
class MeanPredictions:
    """Weighted means over some complete rows, with one figure for each output of the model."""

    pipeline: Pipeline
    rows: Rows
    everyone: Rows
    """All the training rows, whose values a slope is measured between."""

    def given(self, position: int, x: float) -> Self:
        """The same means with one variable set to `x` for everyone."""
        return replace(self, rows=with_value(self.rows, position, x))

    def curve(self, position: int, points: Floats) -> list[Floats]:
        values, means = self.rows.values, list[Floats]()
        step = max(_MAX_CELLS // values.size, 1)
        for some in np.split(points, range(step, len(points), step)):
            workers.check()
            copies = np.tile(values, (len(some), 1))
            copies[:, position] = np.repeat(some, len(values))
            predictions = self.pipeline.predict(copies).reshape(len(some), len(values), -1)
            means += list(np.average(predictions, axis=1, weights=self.rows.weights))
        return means

    def slope(self, position: int) -> Floats:
        contrast, copies = secant(self.everyone, self.rows, position), np.stack([self.rows.values] * 2)
        copies[0, :, position], copies[1, :, position] = contrast.low, contrast.high
        low, high = np.split(self.pipeline.predict(np.concatenate(copies)), 2)
        return np.asarray(self.rows.weights / contrast.step @ (high - low) / self.rows.weights.sum())
