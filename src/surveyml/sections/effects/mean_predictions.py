"""Any model's mean prediction under scenarios: effect curves, interactions and average marginal effects."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from surveyml.arrays import Floats
from surveyml.runtime import workers
from surveyml.sample.sample import Rows
from surveyml.sections.effects.scenarios import Contrast
from surveyml.validation.pipeline import Pipeline

_MAX_CELLS = 2**21


@dataclass(frozen=True)
class Effects:
    """Weighted means over some complete rows, with one figure for each output of the model."""

    pipeline: Pipeline
    rows: Rows

    def curve(self, points: Mapping[int, Floats]) -> Floats:
        """Points × outputs, with the variable at each position set to its value for that point."""
        values, count = self.rows.values, len(next(iter(points.values())))
        step, means = max(_MAX_CELLS // values.size, 1), []
        for start in range(0, count, step):
            workers.check()
            copies = np.tile(values, (min(step, count - start), 1))
            for position, x in points.items():
                copies[:, position] = np.repeat(x[start : start + step], len(values))
            predictions = self.pipeline.predict(copies).reshape(len(copies) // len(values), len(values), -1)
            means.append(np.average(predictions, axis=1, weights=self.rows.weights))
        return np.concatenate(means)

    def across(self, contrast: Contrast) -> Floats:
        copies = np.stack([self.rows.values] * 2)
        copies[0, :, contrast.position], copies[1, :, contrast.position] = contrast.low, contrast.high
        low, high = np.split(self.pipeline.predict(np.concatenate(copies)), 2)
        return np.asarray(self.rows.weights / contrast.step @ (high - low) / self.rows.weights.sum())
