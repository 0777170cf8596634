"""The regression: least squares, or an unpenalised binary, multinomial or ordered logit."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from surveyml.arrays import Flags, Floats, Ints
from surveyml.errors import FitError, InputError
from surveyml.language.terms import Term
from surveyml.models.base import Fit, Grid, Learner, Model, Training
from surveyml.models.linear import Linear
from surveyml.sample.basis import Basis, term_basis
from surveyml.sample.sample import Rows, Schema
from surveyml.solvers.conditioning import Conditioned, condition
from surveyml.solvers.firth import firth
from surveyml.solvers.least_squares import Squares
from surveyml.solvers.logit import Logit
from surveyml.solvers.matrices import row_blocks
from surveyml.solvers.newton import Point, Separated, maximise, ruled_out
from surveyml.solvers.ordered import OrderedLogit, flattened

Method = Literal["linear", "logistic", "multinomial", "ordered"]

MAX_COEFFICIENTS = 3000

_NEVER = 1e30
"""The log odds against a class that the training rows lack."""


@dataclass(frozen=True)
class Regression:
    """A fitted regression, with what inference needs.

    `parameters`, `information` and `scores` belong to the well-conditioned working columns in
    `columns.matrix`; `transform` takes them to the variables' own units. They run over the kept columns,
    intercept first: once per class beyond the base if multinomial, and after the cut points if ordered.
    """

    method: Method
    basis: Basis
    rows: Rows
    intercept: bool
    columns: Conditioned
    parameters: Floats
    information: Floats
    """Minus the Hessian of the weighted log-likelihood; X'WX for least squares."""
    deviance: float
    """Weighted; the residual sum of squares for least squares."""
    likelihood: Squares | Logit | OrderedLogit
    classes: tuple[int, ...] = ()
    """The outcome's levels that were fitted, the base (or lowest) first."""
    levels: int = 0
    separation: Floats | None = None
    """Where the classes are separated, and the fit is penalised: the direction with no maximum."""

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
        return len(self.classes) - 1 if self.method == "multinomial" else 1

    @property
    def cuts(self) -> int:
        """The number of cut points; 0 unless ordered."""
        return len(self.classes) - 1 if self.method == "ordered" else 0

    @cached_property
    def positions(self) -> Ints:
        """Each parameter's column in the basis; −1 for an intercept or a cut point."""
        constants = self.cuts or int(self.intercept)
        return np.tile(np.concatenate([np.full(constants, -1), np.flatnonzero(self.kept)]), self.equations)

    @cached_property
    def transform(self) -> Floats:
        own = self.columns.transform
        if self.method != "ordered":
            return own if self.equations == 1 else np.kron(np.eye(self.equations), own)
        cuts, transform = self.cuts, np.eye(len(self.parameters))
        transform[:cuts, cuts:], transform[cuts:, cuts:] = -own[0, 1:], own[1:, 1:]
        return transform

    @property
    def estimates(self) -> Floats:
        """The parameters in the variables' own units."""
        return self.transform @ self.parameters

    @cached_property
    def model(self) -> Model:
        return Model(self.basis, _form(self))

    @cached_property
    def fitted(self) -> Floats:
        """Each row's fitted value or probability of the event; for least squares and two classes only."""
        if isinstance(self.likelihood, Logit):
            return np.asarray(self.likelihood.probabilities(self.parameters)[0])
        return self.columns.matrix @ self.parameters

    @property
    def residuals(self) -> Floats:
        return self.rows.outcome - self.fitted

    @property
    def ruled_out(self) -> Flags:
        """Rows × comparisons with other classes: where separation leaves the other class no chance."""
        if self.separation is None or isinstance(self.likelihood, Squares):
            return np.zeros((len(self.rows), 1), dtype=bool)
        return ruled_out(self.likelihood, self.separation)

    def scores(self, block: slice = slice(None)) -> Floats:
        """Rows × parameters: each row's weighted share of the gradient."""
        return self.likelihood.take(block).scores(self.parameters)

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
    method = method_of(schema)
    intercept, basis, columns = _columns(schema, rows, terms)
    if method == "linear":
        squares = Squares(columns.matrix, rows.outcome, rows.weights)
        point = squares.minimum(columns.gram)
        fit = (point.parameters, point.information, point.deviance)
        return Regression(method, basis, rows, intercept, columns, *fit, squares)
    classes = _classes(schema, rows)
    likelihood = _likelihood(method, columns.matrix, rows, classes, intercept)
    point, separation = _maximum(likelihood, columns.gram)
    fit = (point.parameters, point.information, point.deviance)
    return Regression(
        method, basis, rows, intercept, columns, *fit, likelihood, classes, schema.classes, separation
    )


def separated_rows(schema: Schema, rows: Rows, terms: Sequence[Term]) -> Flags:
    """The rows for which these terms rule out some class; none where the classes overlap."""
    intercept, _, columns = _columns(schema, rows, terms)
    likelihood = _likelihood(method_of(schema), columns.matrix, rows, _classes(schema, rows), intercept)
    found = maximise(likelihood)
    if isinstance(found, Separated):
        return np.asarray(ruled_out(likelihood, found.direction).any(axis=1))
    return np.zeros(len(rows), dtype=bool)


def method_of(schema: Schema) -> Method:
    if schema.classes <= 2:
        return "logistic" if schema.classes else "linear"
    return "ordered" if schema.outcome.kind == "ordered" else "multinomial"


def equations_of(schema: Schema) -> int:
    """How many coefficients each column has, if every class is present."""
    return schema.classes - 1 if method_of(schema) == "multinomial" else 1


def has_intercept(schema: Schema) -> bool:
    """An ordered logit's cut points count as one."""
    return schema.intercept or method_of(schema) == "ordered"


def _columns(schema: Schema, rows: Rows, terms: Sequence[Term] | None) -> tuple[bool, Basis, Conditioned]:
    """Whether there is an intercept, the basis, and its working columns."""
    intercept = has_intercept(schema)
    basis = term_basis(replace(schema, intercept=intercept), rows, terms)
    _require_moderate(schema, basis)
    matrix = np.empty((len(rows), intercept + len(basis.headings)), order="F")
    matrix[:, : int(intercept)] = 1
    with np.errstate(all="ignore"):
        for block in row_blocks(len(rows), rows.values.shape[1] // 2):
            basis.fill(rows.values[block], matrix[block, int(intercept) :])
    return intercept, basis, condition(matrix, rows.weights, intercept)


def _require_moderate(schema: Schema, basis: Basis) -> None:
    equations = equations_of(schema)
    if (count := equations * len(basis.headings)) > MAX_COEFFICIENTS:
        widest, columns = Counter(heading.term for heading in basis.headings).most_common(1)[0]
        raise InputError(
            f"The regression would have {count:,} coefficients, and the limit is {MAX_COEFFICIENTS:,}. Its "
            f"widest term is {widest}, with {equations * columns:,}. Use fewer terms, or merge categories.",
            "predictors",
        )


def _classes(schema: Schema, rows: Rows) -> tuple[int, ...]:
    if schema.classes == 2:
        return (0, 1)
    totals = np.bincount(rows.outcome.astype(np.intp), rows.weights, schema.classes)
    present = np.flatnonzero(totals).tolist()
    if len(present) < 2:
        raise FitError("the training rows hold only one class of the outcome")
    if schema.outcome.kind == "ordered":
        return tuple(present)
    base = schema.outcome.reference if totals[schema.outcome.reference] else int(totals.argmax())
    return (base, *(level for level in present if level != base))


def _likelihood(
    method: Method, matrix: Floats, rows: Rows, classes: tuple[int, ...], intercept: bool
) -> Logit | OrderedLogit:
    codes = np.zeros(max(classes) + 1, dtype=np.intp)
    codes[list(classes)] = np.arange(len(classes))
    outcome = codes[rows.outcome.astype(np.intp)]
    if method == "ordered":
        return OrderedLogit(matrix[:, 1:], outcome, rows.weights, len(classes) - 1)
    return Logit(matrix, outcome, rows.weights, len(classes) - 1, intercept)


def _maximum(likelihood: Logit | OrderedLogit, gram: Floats) -> tuple[Point, Floats | None]:
    found = maximise(likelihood, likelihood.approach(gram) if isinstance(likelihood, Logit) else None)
    if not isinstance(found, Separated):
        return found, None
    return firth(likelihood) if isinstance(likelihood, Logit) else flattened(likelihood), found.direction


def _form(fit: Regression) -> Linear:
    estimates, slopes = fit.estimates, fit.positions >= 0
    coefficients = np.zeros((len(fit.kept), fit.equations))
    coefficients[fit.kept] = estimates[slopes].reshape(fit.equations, -1).T
    constants = estimates[~slopes] if fit.intercept else np.zeros(fit.equations)
    if fit.method == "ordered":
        # A class that is absent lies between two equal cut points.
        classes_up_to = np.searchsorted(fit.classes, np.arange(fit.levels - 1), side="right")
        return Linear(coefficients, np.r_[-_NEVER, constants, _NEVER][classes_up_to], "cumulative")
    if fit.method == "multinomial":
        every, intercepts = np.zeros((len(fit.kept), fit.levels)), np.full(fit.levels, -_NEVER)
        every[:, fit.classes[1:]], intercepts[list(fit.classes)] = coefficients, np.r_[0, constants]
        return Linear(every, intercepts, "softmax")
    return Linear(coefficients, constants, "identity" if fit.method == "linear" else "logit")


def _fit(training: Training, grid: Grid) -> Fit:
    return Fit(fit_regression(training.schema, training.rows).model)


LEARNERS = (Learner("regression", "regression", _fit, linear=True, cost=0.01),)
