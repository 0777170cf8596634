"""What every check of an assumption takes and gives."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import numpy as np
from scipy import sparse

from surveyml.arrays import Floats, Ints
from surveyml.inference.estimates import Estimates
from surveyml.inference.wald import Test
from surveyml.models.regression import Regression
from surveyml.sample.sample import Records, Rows, Schema
from surveyml.sections.diagnostics.statistics import quantile_bins
from surveyml.sections.result import as_records, marked
from surveyml.solvers.univariate import group_means
from surveyml.stats.disclosure import MIN_ROWS_SHOWN

Status = Literal["ok", "minor", "failed", "handled", "unchecked"]
"""`minor` is clear but too small to matter; `handled` is an assumption that the design removes."""

LEVEL = 0.01
"""A departure is clear below this p-value, divided among a check's tests."""
LARGE_SHARE = 0.01
"""A misfit is large from this share of the variation that the regression leaves unexplained."""


@dataclass(frozen=True)
class CheckedModel:
    """The regression under examination."""

    schema: Schema
    fit: Regression
    errors: Mapping[str, Estimates]
    """Of its coefficients in their own units: "" for the usual standard errors, and perhaps "robust_"."""
    positions: Ints
    with_rows: bool = False
    """Whether tables may hold figures of single rows."""

    @property
    def rows(self) -> Rows:
        return self.fit.rows

    @cached_property
    def residuals(self) -> dict[str, Floats]:
        """Observed less predicted, in one or more named series."""
        if self.fit.family.single_index:
            return {"": self.fit.residuals}
        predictions = self.fit.model.predict(self.rows.values)
        return self.fit.family.residuals(self.rows.outcome, predictions, self.schema.outcome.levels)


@dataclass(frozen=True)
class Check:
    status: Status
    text: str
    """What was found and, if anything, what to do."""
    tests: Mapping[str, Test] = field(default_factory=dict)
    figures: Mapping[str, float] = field(default_factory=dict)
    points: Records = field(default_factory=list)
    tables: Mapping[str, Records] = field(default_factory=dict)
    variable: str | None = None


def judged(p: float, is_large: bool) -> Status:
    if np.isnan(p):
        return "unchecked"
    return "ok" if p >= LEVEL else "failed" if is_large else "minor"


def gravest(statuses: Iterable[Status]) -> Status:
    return min(statuses, key=("failed", "minor", "ok", "unchecked").index)


def points(
    x: Floats, y: Floats, reach: Floats | float = np.nan, panel: str = "", series: str = ""
) -> Records:
    """Rows of `assumption_plots`, with a band that reaches so far on each side."""
    return marked(
        as_records({"x": x, "y": y, "low": y - reach, "high": y + reach}), panel=panel, series=series
    )


def binned(rows: Rows, x: Floats, y: Floats, panel: str = "", series: str = "", count: int = 0) -> Records:
    """The mean of `y`, with its 95% band, within `count` bins of `x`, by default up to 20.

    A bin of few rows is left out, since it would give their values away.
    """
    bins = quantile_bins(x, count or int(np.clip(np.sqrt(len(x)) / 2, 4, 20)))
    across, means = group_means(bins, x, rows.weights), group_means(bins, y, rows.weights)
    by_unit = sparse.csr_array((rows.weights * (y - means[bins]), (rows.design.units, bins)))
    errors = np.sqrt(by_unit.power(2).sum(axis=0)) / np.bincount(bins, rows.weights)
    shown = np.bincount(bins) >= MIN_ROWS_SHOWN
    return points(across[shown], means[shown], 1.96 * errors[shown], panel, series)
