"""The regression: the unpenalised model of the outcome's family, on the user's terms."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from surveyml.arrays import Flags, Floats, Ints
from surveyml.errors import InputError
from surveyml.inference.fit import LikelihoodFit
from surveyml.language.terms import Term
from surveyml.models.base import Fit, Grid, Learner, Model, Training
from surveyml.models.linear import Linear
from surveyml.outcomes.family import Classes
from surveyml.sample.basis import Basis, term_basis
from surveyml.sample.sample import Rows, Schema
from surveyml.solvers.conditioning import Conditioned, condition
from surveyml.solvers.matrices import row_blocks
from surveyml.solvers.newton import RowSum, Separated, maximise, ruled_out

MAX_FITTED_COEFFICIENTS = 3000


@dataclass(frozen=True)
class Regression(LikelihoodFit):
    """A fitted regression.

    `parameters`, `information` and `scores` belong to the well-conditioned working columns in
    `columns.matrix`; `transform` takes them to the variables' own units. They run over the kept columns,
    intercept first: once per class beyond the base if multinomial, and after the cut points if ordered.
    """

    basis: Basis
    intercept: bool
    columns: Conditioned
    classes: Classes
    levels: int
    """How many classes the outcome has, fitted or not."""

    @property
    def kept(self) -> Flags:
        """Which of the basis's columns were not dropped as collinear."""
        return self.columns.kept[int(self.intercept) :]

    @property
    def dropped(self) -> list[str]:
        return [
            heading.name for heading, kept in zip(self.basis.headings, self.kept, strict=True) if not kept
        ]

    @property
    def equations(self) -> int:
        return self.family.equations(len(self.classes))

    @property
    def cuts(self) -> int:
        return self.family.cuts(len(self.classes))

    @cached_property
    def positions(self) -> Ints:
        """Each parameter's column in the basis; −1 for an intercept or a cut point."""
        constants = self.cuts or int(self.intercept)
        return np.tile(np.concatenate([np.full(constants, -1), np.flatnonzero(self.kept)]), self.equations)

    @property
    def owners(self) -> Ints:
        """Each parameter's place among the terms; −1 for an intercept or a cut point."""
        return np.append(self.basis.owners, -1)[self.positions]

    @cached_property
    def transform(self) -> Floats:
        own = self.columns.transform
        if not self.cuts:
            return own if self.equations == 1 else np.kron(np.eye(self.equations), own)
        cuts, transform = self.cuts, np.eye(len(self.parameters))
        transform[:cuts, cuts:], transform[cuts:, cuts:] = -own[0, 1:], own[1:, 1:]
        return transform

    @property
    def estimates(self) -> Floats:
        """The parameters in the variables' own units."""
        return self.transform @ self.parameters

    @property
    def standardisers(self) -> Floats:
        """What standardises each estimate: its column's SD; for least squares, over the outcome's."""
        spreads = np.full(len(self.kept) + 1, np.nan)
        spreads[np.flatnonzero(self.kept)] = self.columns.spreads[int(self.intercept) :]
        outcome = np.sqrt(self.null_deviance / self.rows.weights.sum()) if self.family.least_squares else 1.0
        return np.asarray(spreads[self.positions] / (outcome or np.nan))

    @cached_property
    def model(self) -> Model:
        estimates, is_slope = self.estimates, self.positions >= 0
        slopes = np.zeros((len(self.kept), self.equations))
        slopes[self.kept] = estimates[is_slope].reshape(self.equations, -1).T
        constants = estimates[~is_slope] if self.intercept else np.zeros(self.equations)
        laid_out = self.family.for_all_levels(slopes, constants, self.classes, self.levels)
        return Model(self.basis, Linear(*laid_out, self.family.link))

    def statistics(self) -> dict[str, float]:
        """The rows of the table `fit` that need no standard errors, such as R² and AIC."""
        rows, own = (
            len(self.rows),
            self.family.fit_statistics(self.likelihood, self.parameters, self.deviance),
        )
        found = {"rows": rows, "parameters": len(self.parameters), "deviance": self.deviance}
        found |= {"null_deviance": self.null_deviance} | own
        if self.rows.design_based:
            del found["log_likelihood"]
            found["design_df"] = self.rows.design.degrees_of_freedom
        else:
            size, misfit = found["parameters"], -2 * found["log_likelihood"]
            found |= {"aic": misfit + 2 * size, "bic": misfit + size * np.log(rows)}
        return found | ({} if self.separation is None else {"penalised": 1})

    def with_values(self, values: Floats) -> Self:
        """The same parameters and working columns, over other values of the predictors for the same rows."""
        transform, first = self.columns.transform, int(self.intercept)
        matrix = self.basis.matrix(values)[:, self.kept] @ transform[first:] + transform[:first].sum(axis=0)
        return replace(
            self,
            rows=replace(self.rows, values=values),
            columns=replace(self.columns, matrix=matrix),
            likelihood=replace(self.likelihood, matrix=matrix[:, 1:] if self.cuts else matrix),
        )

    def contrasts(self, chosen: Flags) -> Floats:
        """Working parameters × contrasts, which are all zero just where the chosen estimates are.

        They are orthonormal, and so keep their digits where the terms are powers.
        """
        rows = self.transform[chosen]
        scaled = rows / np.abs(rows).max(axis=1, keepdims=True, initial=0)
        return np.asarray(np.linalg.qr(scaled[::-1].T)[0])

    def made_up_of(self, dropped: Ints, least: float) -> Flags:
        """Kept × some dropped columns: which add up to each, with over `least` of the largest part."""
        if not len(dropped):
            return np.zeros((self.kept.sum(), 0), dtype=bool)
        rows, columns = self.rows, self.columns
        first = self.basis.matrix(rows.values[:1])[:, dropped] * self.intercept
        products = np.zeros((len(columns.gram), len(dropped)))
        for block in row_blocks(*columns.matrix.shape):
            own = self.basis.matrix(rows.values[block])[:, dropped] - first
            products += columns.matrix[block].T * rows.weights[block] @ own
        slopes = columns.transform @ np.linalg.solve(columns.gram, products)
        parts = (np.abs(slopes) * columns.spreads[:, None])[int(self.intercept) :]
        return np.asarray(parts > least * parts.max(axis=0, initial=0))


def fit_regression(schema: Schema, rows: Rows, terms: Sequence[Term] | None = None) -> Regression:
    """Fit the schema's terms, or the given ones; with none at all, the intercept alone."""
    return fit_on_basis(schema, rows, regression_basis(schema, rows, terms))


def fit_on_basis(schema: Schema, rows: Rows, basis: Basis, wanted: Flags | None = None) -> Regression:
    """Fit the columns of a basis, or only the `wanted` ones, so that several fits can share it."""
    columns, classes, likelihood = _lay_out(schema, rows, basis, wanted)
    found = schema.family.maximise(likelihood, columns.gram)
    return Regression(
        family=schema.family,
        rows=rows,
        likelihood=found.likelihood,
        parameters=found.parameters,
        point=found.point,
        separation=found.separation,
        width=len(columns.gram),
        basis=basis,
        intercept=_has_intercept(schema),
        columns=columns,
        classes=classes,
        levels=schema.classes,
    )


def regression_basis(schema: Schema, rows: Rows, terms: Sequence[Term] | None = None) -> Basis:
    basis = term_basis(replace(schema, intercept=_has_intercept(schema)), rows, terms)
    equations = schema.family.equations(schema.classes)
    if (count := equations * len(basis.headings)) > MAX_FITTED_COEFFICIENTS:
        widest, columns = Counter(heading.term for heading in basis.headings).most_common(1)[0]
        raise InputError(
            f"The regression would have {count:,} coefficients, and the limit is "
            f"{MAX_FITTED_COEFFICIENTS:,}. Its widest term is {widest}, with {equations * columns:,}. Use "
            "fewer terms, or merge categories.",
            "predictors",
        )
    return basis


def separated_rows(schema: Schema, rows: Rows, terms: Sequence[Term]) -> Flags:
    """The rows for which these terms rule out some outcome; none where there is a maximum."""
    *_, likelihood = _lay_out(schema, rows, regression_basis(schema, rows, terms))
    found = maximise(likelihood)
    if isinstance(found, Separated):
        return np.asarray(ruled_out(likelihood, found.direction).any(axis=1))
    return np.zeros(len(rows), dtype=bool)


def _has_intercept(schema: Schema) -> bool:
    """Cut points count as one."""
    return schema.intercept or schema.family.cuts(schema.classes) > 0


def _lay_out(
    schema: Schema, rows: Rows, basis: Basis, wanted: Flags | None = None
) -> tuple[Conditioned, Classes, RowSum]:
    family, intercept = schema.family, _has_intercept(schema)
    matrix = np.empty((len(rows), intercept + len(basis.headings)), order="F")
    matrix[:, : int(intercept)] = 1
    with np.errstate(all="ignore"):
        for block in row_blocks(len(rows), rows.values.shape[1]):
            basis.fill(rows.values[block], matrix[block, int(intercept) :])
    if wanted is not None:
        matrix[:, intercept + np.flatnonzero(~wanted)] = 0
    columns = condition(matrix, rows.weights, intercept)
    classes = family.classes(rows.outcome, rows.weights, schema.classes, schema.outcome.reference)
    return columns, classes, family.likelihood(columns.matrix, rows.outcome, rows.weights, classes, intercept)


def _fit(training: Training, grid: Grid) -> Fit:
    return Fit(fit_regression(training.schema, training.rows).model)


LEARNERS = (Learner("regression", "regression", _fit, linear=True, cost=0.01),)
