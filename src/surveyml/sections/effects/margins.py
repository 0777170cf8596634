"""A regression's mean prediction under a scenario, with its gradient for the delta method."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from surveyml.arrays import Floats
from surveyml.inference.wald import wald_intervals
from surveyml.models.linear import Linear
from surveyml.models.regression import Regression
from surveyml.sample.basis import Basis
from surveyml.sample.sample import Rows
from surveyml.sections.effects.scenarios import Contrast, columns_of, secant, with_value
from surveyml.solvers.univariate import mean_and_sd
from surveyml.validation.pooled_regression import PooledRegression

_NUDGE, _CURVED_NUDGE = 1e-4, 1e-6
"""In standard deviations. A curved link needs a shorter step, and loses no digits to a large mean."""


@dataclass(frozen=True)
class Margin:
    """One figure for each output of the model."""

    value: Floats
    gradient: Floats
    """Outputs × working parameters."""

    def __sub__(self, other: Self) -> Self:
        return replace(self, value=self.value - other.value, gradient=self.gradient - other.gradient)


class Margins:
    """Weighted means over some rows. A scenario recomputes only the columns of the variable that it sets."""

    def __init__(self, fit: Regression, rows: Rows) -> None:
        form = fit.model.form
        assert isinstance(form, Linear)
        self.fit, self.rows, self.form = fit, rows, form
        self.matrix = fit.basis.matrix(rows.values)
        self.index = self.matrix @ form.coefficients

    def at(self, position: int, x: Floats | float, step: Floats | float = 1.0) -> Margin:
        """The mean of each row's prediction over its `step`, with one variable set to `x`."""
        own = columns_of(self.fit.basis, position)
        change = _columns(self.fit.basis, self.rows.values, position, x) - self.matrix[:, own]
        index = self.index + change @ self.form.coefficients[own]
        family, constants = self.fit.family, self.form.intercepts
        predictions = family.predict(index, constants)
        shares, gradients = self.rows.weights / self.rows.weights.sum() / step, []
        for output in range(predictions.shape[1]):
            rates = shares * family.derivatives(index, constants, predictions, output, self.fit.classes)
            slopes = rates @ self.matrix
            slopes[:, own] += rates @ change
            gradients.append(self._by_parameter(rates.sum(axis=1), slopes[:, self.fit.kept]))
        return Margin(shares @ predictions, np.array(gradients) @ self.fit.transform)

    def given(self, position: int, x: float) -> Self:
        """The same means with one variable set to `x` for everyone."""
        return type(self)(self.fit, with_value(self.rows, position, x))

    def curve(self, position: int, points: Floats) -> list[Margin]:
        return [self.at(position, x) for x in points]

    def across(self, contrast: Contrast) -> Margin:
        position, step = contrast.position, contrast.step
        return self.at(position, contrast.high, step) - self.at(position, contrast.low, step)

    def slope(self, position: int) -> Margin:
        """The mean derivative; a secant for a number that enters as categories."""
        kinds = {c.kind for block in self.fit.basis.blocks for c in block if c.position == position}
        if "lookup" in kinds:
            return self.across(secant(self.fit.rows, self.rows, position))
        x = self.rows.values[:, position]
        size = mean_and_sd(x, self.rows.weights)[1] or 1.0
        share = _NUDGE if self.fit.family.least_squares else _CURVED_NUDGE
        nudge = share * (np.minimum(x, size) if "log" in kinds else size)
        low, high = x - nudge, x + nudge
        return self.across(Contrast(position, low, high, high - low))

    def _by_parameter(self, constants: Floats, slopes: Floats) -> Floats:
        if self.fit.cuts:
            return np.concatenate([constants, -slopes.sum(axis=0)])
        return (np.column_stack([constants, slopes]) if self.fit.intercept else slopes).ravel()


def _columns(basis: Basis, values: Floats, position: int, x: Floats | float) -> Floats:
    """The columns that depend on a variable, when it is `x`."""
    own = columns_of(basis, position)
    blocks = [basis.blocks[owner] for owner in np.unique(basis.owners[own])]
    used = sorted({position, *(coding.position for block in blocks for coding in block)})
    narrow = values[:, used]
    narrow[:, used.index(position)] = x
    part = Basis(
        tuple(tuple(replace(c, position=used.index(c.position)) for c in block) for block in blocks),
        tuple(basis.headings[column] for column in np.flatnonzero(own)),
        basis.owners[own],
        basis.centre[own],
        basis.scale[own],
    )
    return part.matrix(narrow)


def margin_figures(regression: PooledRegression, margin: Margin, name: str) -> dict[str, Floats]:
    """A margin as columns of a table, under `name`: "prediction", or "estimate" with its test.

    After pooling, the intervals have the fewest degrees of freedom that any coefficient has.
    """
    # A variable that was dropped as collinear has no effect to estimate, which is not an effect of zero.
    unknown = 0.0 if margin.gradient.any() or name == "prediction" else np.nan
    found = {name: margin.value + unknown}
    for prefix, working in regression.working.items():
        se = working.through(margin.value, margin.gradient).se + unknown
        p, low, high = wald_intervals(found[name], se, regression.least_df[prefix])
        if name == "prediction":
            low, high = np.clip([low, high], *regression.schema.family.bounds)
        tests = {"se": se, "p": p} if name == "estimate" else {}
        found |= {prefix + column: x for column, x in (tests | {"low": low, "high": high}).items()}
    return found
