"""Single columns that describe the rows, and the weighted means of all their products."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from surveyml.arrays import Flags, Floats
from surveyml.sample.sample import Column, Rows, Schema
from surveyml.solvers.matrices import row_blocks
from surveyml.solvers.univariate import mean_and_sd, weighted_quantiles


@dataclass(frozen=True)
class Feature:
    column: Column
    position: int
    kind: Literal["number", "level", "missing", "low", "high"]
    value: float = 0.0
    """The mean of a number, the index of a level, or where the low or high values begin."""
    spread: float = 1.0

    def of(self, values: Floats) -> Floats | Flags:
        """A missing value has no level, and stands at the mean."""
        x = values[:, self.position]
        if self.kind == "number":
            return np.nan_to_num((x - self.value) / self.spread)
        if self.kind == "missing":
            return np.isnan(x)
        compare = {"level": np.equal, "low": np.less_equal, "high": np.greater_equal}[self.kind]
        return np.asarray(compare(x, self.value))

    @property
    def name(self) -> str:
        return self.column.name + (f"[{self._level}]" if self._level else "")

    @property
    def label(self) -> str:
        sign = {"level": " = ", "missing": " is "}.get(self.kind, " ")
        return self.column.title + (sign + self._level if self._level else "")

    @property
    def _level(self) -> str:
        if self.kind == "level":
            return self.column.levels[int(self.value)]
        words = {"missing": "missing", "low": f"≤ {self.value:.6g}", "high": f"≥ {self.value:.6g}"}
        return words.get(self.kind, "")


def features_of(schema: Schema, rows: Rows, *, as_groups: bool = False) -> list[Feature]:
    """Every level, and every number: standardised, or `as_groups` its lowest and highest quarters."""

    def each(column: Column, position: int) -> Iterator[Feature]:
        known = ~np.isnan(rows.values[:, position])
        x, weights = rows.values[known, position], rows.weights[known]
        if column.levels:
            yield from (Feature(column, position, "level", level) for level in range(len(column.levels)))
        elif as_groups:
            low, high = weighted_quantiles(x, weights, np.array([0.25, 0.75]))
            yield from (Feature(column, position, "low", low), Feature(column, position, "high", high))
        else:
            yield Feature(column, position, "number", *mean_and_sd(x, weights))
        if not known.all():
            yield Feature(column, position, "missing")

    return [
        feature for position, column in enumerate(schema.predictors) for feature in each(column, position)
    ]


def product_totals(features: Sequence[Feature], values: Floats, sums: Sequence[tuple[Floats, int]]) -> Floats:
    """For each (weights, power), the weighted totals of that power of each product of two features.

    The last row and column pair each feature with a constant. Power 0 counts where a product is not zero.
    """
    totals = np.zeros((len(sums), len(features) + 1, len(features) + 1))
    for block in row_blocks(len(values), len(features) // 8):
        matrix = np.ones((len(features) + 1, len(values[block])))
        for place, feature in enumerate(features):
            matrix[place] = feature.of(values[block])
        for total, (weights, power) in zip(totals, sums, strict=True):
            rooted = (matrix**power if power else matrix != 0) * np.sqrt(weights[block])
            total += rooted @ rooted.T
    return totals
