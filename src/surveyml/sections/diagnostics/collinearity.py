"""How much do the predictors overlap? Generalised variance inflation, by term and by variable."""

import numpy as np
from scipy.linalg import solve_triangular

from surveyml.arrays import Floats, Ints
from surveyml.errors import listed
from surveyml.inference.inflation import variance_inflation
from surveyml.models.regression import Regression
from surveyml.sample.sample import Records
from surveyml.sections.diagnostics.check import Check, CheckedModel

LARGE_INFLATION = 10**0.5
"""Of a standard error; for one column, a VIF of 10."""


def collinearity(model: CheckedModel) -> Check:
    """A variable always overlaps its own powers and products, so the verdict is on whole main effects."""
    fit, schema = model.fit, model.schema
    owners = fit.basis.owners[fit.kept]
    by_term = {int(owner): np.flatnonzero(owners == owner) for owner in np.unique(owners)}
    by_variable: dict[str, Ints] = {}
    for owner, places in by_term.items():
        if len(variables := schema.terms[owner].variables) == 1:
            by_variable[variables[0]] = np.append(by_variable.get(variables[0], places[:0]), places)
    if not fit.intercept:
        return Check("unchecked", "Variance inflation is not defined without an intercept.")
    if len(by_variable) < 2:
        return Check("unchecked", "With fewer than two predictors there is no overlap to check.")
    root = _information_root(fit)
    headings = dict(zip(fit.basis.owners.tolist(), fit.basis.headings, strict=True))
    terms = _table(root, {(headings[o].term, headings[o].label): p for o, p in by_term.items()}, "term")
    titles = {column.name: column.title for column in schema.predictors}
    wholes = _table(root, {(name, titles[name]): p for name, p in by_variable.items()}, "variable")
    tables, worst = {"collinearity": terms + wholes}, max(row["se_inflation"] for row in wholes)
    figures = {"largest_se_inflation": worst}
    if high := [row["term"] for row in wholes if row["se_inflation"] >= LARGE_INFLATION]:
        text = (
            f"Overlap among the predictors makes the standard errors of {listed(high)} up to {worst:,.1f} "
            "times as large. Predictions are unharmed; to read those coefficients, drop one of the "
            "overlapping variables or join them in a --scale."
        )
        return Check("failed", text, figures=figures, tables=tables, variable=high[0])
    text = "No predictor comes close to being a combination of the others."
    return Check("ok", text, figures=figures, tables=tables)


def _information_root(fit: Regression) -> Floats:
    """R, where R'R is the slopes' information in their own units, net of the intercept or cut points."""
    information = fit.information if fit.family.is_ranked else fit.columns.gram
    slopes = int(fit.kept.sum())
    working = np.linalg.cholesky(information).T[-slopes:, -slopes:]
    return np.asarray(solve_triangular(fit.columns.transform[1:, 1:], working.T, trans="T").T)


def _table(root: Floats, groups: dict[tuple[str, str], Ints], unit: str) -> Records:
    factors = variance_inflation(root, list(groups.values())).tolist()
    return [
        {"unit": unit, "term": name, "label": label, "df": len(places), "gvif": factor}
        | {"se_inflation": factor ** (0.5 / len(places))}
        for ((name, label), places), factor in zip(groups.items(), factors, strict=True)
    ]
