"""The regression with powers of every number, up to the simplest degree that is about as good as any."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from surveyml.arrays import Floats
from surveyml.errors import FitError, InputError
from surveyml.language.terms import MAX_POWER, Part, Term
from surveyml.models.base import Allowed, Fit, Grid, Learner, Model, Training, Trial
from surveyml.models.regression import MAX_FITTED_COEFFICIENTS, fit_regression
from surveyml.models.tuning import InnerFolds, inner_folds
from surveyml.runtime import workers
from surveyml.sample.basis import raw_basis
from surveyml.sample.sample import Rows, Schema
from surveyml.solvers.links import squared_error
from surveyml.stats.intervals import ratio
from surveyml.stats.metrics import squared_errors

SETTINGS = {"degree": Allowed(1, MAX_POWER, whole=True)}
DEGREES = (1, 2, 3, 4, 5)


@dataclass(frozen=True)
class Polynomial:
    """A regression on powers of the standardised numbers, which keeps high powers of a year apart."""

    centre: Floats
    scale: Floats
    regression: Model

    def predict(self, matrix: Floats) -> Floats:
        return self.regression.predict((matrix - self.centre) / self.scale)


def fit(training: Training, grid: Grid) -> Fit:
    schema, rows = training.schema, training.rows
    degrees = sorted(map(int, grid.get("degree", _default_degrees(schema, rows))))
    if len(degrees) == 1:
        return Fit(Model(raw_basis(schema), _polynomial(schema, rows, degrees[0])), {"degree": degrees[0]})
    folds = inner_folds(training)
    if not (table := [row for row in workers.threaded(partial(_errors, training, folds), degrees) if row]):
        raise FitError("no degree could be fitted in every tuning fold")
    lowest = min(table, key=lambda row: row["held_out"])
    degree = next(row["degree"] for row in table if row["held_out"] <= lowest["held_out"] + lowest["se"])
    return Fit(
        Model(raw_basis(schema), _polynomial(schema, rows, degree)),
        {"degree": degree},
        tuple(Trial({"degree": row["degree"]}, row["held_out"]) for row in table),
        folds.notes,
        {"degrees": [row | {"chosen": row["degree"] == degree} for row in table]},
    )


def _highest_powers(schema: Schema, rows: Rows) -> list[int]:
    """Beyond one less than its number of values, a variable's powers repeat the lower ones."""
    columns = zip(schema.predictors, rows.values.T, strict=True)
    return [1 if predictor.levels else max(len(np.unique(x)) - 1, 1) for predictor, x in columns]


def _default_degrees(schema: Schema, rows: Rows) -> list[int]:
    """Those that add a term, and leave at least two rows for each."""
    highest = _highest_powers(schema, rows)
    sizes = {degree: int(np.minimum(highest, degree).sum()) for degree in DEGREES}
    return [d for d in DEGREES if d == 1 or sizes[d - 1] < sizes[d] <= len(rows) / 2]


def _polynomial(schema: Schema, rows: Rows, degree: int) -> Polynomial:
    numbers = np.array([not predictor.levels for predictor in schema.predictors])
    centre, spread = rows.values.mean(axis=0) * numbers, rows.values.std(axis=0) * numbers
    scale = np.where(spread > 0, spread, 1.0)
    highest = _highest_powers(schema, rows)
    terms = [
        Term((Part(predictor.name, power=power),))
        for power in range(1, degree + 1)
        for predictor, most in zip(schema.predictors, highest, strict=True)
        if power <= most
    ]
    standardised = replace(rows, values=(rows.values - centre) / scale)
    try:
        regression = fit_regression(replace(schema, intercept=True), standardised, terms)
    except InputError:  # too large, which is no reason to stop the other models
        raise FitError(f"degree {degree} would have over {MAX_FITTED_COEFFICIENTS:,} coefficients") from None
    return Polynomial(centre, scale, regression.model)


def _errors(training: Training, folds: InnerFolds, degree: int) -> dict[str, Any]:
    """A degree's mean squared error in and out of the folds' training rows; nothing if it fails in one."""
    schema, scored = training.schema, training.rows.take(folds.scored)
    predicted, fitted = [], []
    for held in folds.held_out:
        rows = training.rows.take(folds.rows[~held])
        try:
            form = _polynomial(schema, rows, degree)
        except FitError:
            return {}
        predicted.append(form.predict(training.rows.values[folds.rows[held]]))
        fitted.append(squared_error(form.predict(rows.values), schema.targets(rows.outcome), rows.weights))
    losses = squared_errors(schema.targets(scored.outcome), np.concatenate(predicted))
    loss = ratio(losses, 1.0, scored.weights)
    se = scored.grouping.standard_error(loss.influence)
    return {"degree": degree, "train": float(np.mean(fitted)), "held_out": loss.value, "se": se}


LEARNERS = (Learner("polynomial", "polynomial regression", fit, SETTINGS, cost=0.3),)
