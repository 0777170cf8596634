"""The regression's coefficient table, their covariance, tests of whole terms and fit statistics."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from surveyml.inference.estimates import Estimates
from surveyml.inference.wald import Test
from surveyml.language.terms import Term
from surveyml.models.regression import Regression
from surveyml.outcomes.family import Family
from surveyml.sample.basis import Heading
from surveyml.sample.sample import Records, Rows, Sample, Schema
from surveyml.sections.coefficients.notes import regression_notes
from surveyml.sections.result import Findings, as_records, marked
from surveyml.stats.design import intraclass_correlation
from surveyml.validation.pooled_regression import PooledRegression, regress_rows

MAX_COVARIANCE_COEFFICIENTS = 400
_LARGEST_LOG = 700


def coefficient_findings(regression: PooledRegression, model: str = "regression") -> Findings:
    """The tables `coefficients`, `covariance`, `term_tests` and `fit`, and notes on whatever was unusual."""
    statistics = regression.statistics() | _overall_tests(regression)
    tables = {
        "coefficients": coefficient_table(regression),
        "covariance": covariance_table(regression),
        "term_tests": _term_tests(regression),
        "fit": fit_table(statistics),
    }
    return Findings(tables=tables, notes=regression_notes(regression, model)).marked(model=model)


def regression_findings(
    schema: Schema, rows: Rows, terms: Sequence[Term] | None = None, model: str = "regression"
) -> Findings:
    """`coefficient_findings` for rows that have no gaps."""
    return coefficient_findings(regress_rows(schema, rows, terms), model)


def coefficient_table(regression: PooledRegression) -> Records:
    """The rows of `coefficients`, without the column `model`."""
    table = coefficient_rows(regression.schema, regression.first, regression.coefficients())
    standardised = np.mean([each.fit.estimates * each.fit.standardisers for each in regression.analyses], 0)
    columns: dict[str, Any] = {"standardised": standardised}
    if "robust_" in regression.working:
        robust = coefficient_rows(regression.schema, regression.first, regression.coefficients("robust_"))
        for name in ("se", "p", "low", "high", *regression.schema.family.ratio_columns[1:]):
            columns[f"robust_{name}"] = [row[name] for row in robust]
    return [row | more for row, more in zip(table, as_records(columns), strict=True)]


def with_directions(findings: Findings, sample: Sample) -> Findings:
    """With the direction of the outcome, and of each predictor that is a labelled scale with one slope."""
    as_numbers = [
        column for column in (sample.schema.outcome, *sample.schema.predictors) if not column.levels
    ]
    directions = {each.name: sample.variables[each.name].direction for each in as_numbers}
    rows = [
        row | {"direction": directions[row["term"]]} if directions.get(row["term"]) else row
        for row in findings.tables["coefficients"]
    ]
    outcome = directions.get(sample.schema.outcome.name)
    summary = {**findings.summary, **({"outcome_direction": outcome} if outcome else {})}
    return Findings(summary, {**findings.tables, "coefficients": rows}, findings.notes)


def coefficient_rows(schema: Schema, fit: Regression, estimates: Estimates) -> Records:
    """A row for each of some estimates that are in the order and units of `fit.estimates`."""
    return [
        {"term": words["term"]} | numbers | ratios(fit.family, words | numbers) | words
        for words, numbers in zip(_words(schema, fit), as_records(estimates.table()), strict=True)
    ]


def ratios(family: Family, row: Mapping[str, Any]) -> dict[str, float]:
    """A coefficient and its interval as odds or rate ratios, if the family has them. A cut point has none."""
    logs = [np.nan if row["role"] == "cut" else row[name] for name in ("estimate", "low", "high")]
    values = np.exp(np.where(np.less(logs, _LARGEST_LOG), logs, np.nan)).tolist()
    return dict(zip(family.ratio_columns, values, strict=False))


def covariance_table(regression: PooledRegression) -> Records:
    """The whole matrix, row by row, in the order of `coefficients`; nothing for a very large model."""
    names = _words(regression.schema, regression.first)
    if len(names) > MAX_COVARIANCE_COEFFICIENTS:
        return []
    columns: dict[str, Any] = {}
    for own, other in (("term", "other"), ("class", "other_class")):
        if names and own in names[0]:
            columns[own] = [name[own] for name in names for _ in names]
            columns[other] = [name[own] for _ in names for name in names]
    for prefix in regression.working:
        columns[f"{prefix}covariance"] = regression.coefficients(prefix).vcov.ravel()
    return as_records(columns)


def fit_table(statistics: Mapping[str, float]) -> Records:
    return [{"statistic": name, "value": float(value)} for name, value in statistics.items()]


def as_row(test: Test) -> dict[str, Any]:
    """A test as columns of a table."""
    is_f = np.isfinite(test.df_residual)
    return {
        "test": "F" if is_f else "chi_squared",
        "statistic": test.statistic,
        "df": test.df,
        "df_residual": test.df_residual if is_f else np.nan,
        "p": test.p,
    }


def joint_test_columns(tests: Mapping[str, Test]) -> dict[str, Any]:
    """The usual test and any robust one, which are given by their prefixes, as columns of a table."""
    robust = as_row(tests["robust_"]) if "robust_" in tests else {}
    shown = ("statistic", "df_residual", "p") if robust else ()
    return as_row(tests[""]) | {f"robust_{name}": robust[name] for name in shown}


def wald_tests(regression: PooledRegression, terms: Sequence[Term] | None = None) -> dict[str, Test]:
    """By prefix, that the coefficients of these terms are all zero; by default, of every term."""
    return {prefix: regression.test(terms, prefix) for prefix in regression.working}


def _words(schema: Schema, fit: Regression) -> Records:
    """What each parameter is called."""
    classes = [schema.outcome.levels[level] for level in fit.classes]
    records = []
    for index, position in enumerate(fit.positions):
        if position >= 0:
            role, heading = "slope", fit.basis.headings[position]
        elif fit.cuts:
            between = "|".join(pair := classes[index : index + 2])
            role, heading = "cut", Heading(f"Cut[{between}]", "Cut", "Cut points", " | ".join(pair))
        else:
            role, heading = "intercept", Heading("Intercept", "Intercept", "Intercept")
        words = {"term": heading.name, "whole_term": heading.term, "label": heading.label}
        words |= {"level": heading.level, "reference": heading.reference, "role": role}
        records.append(words | fit.family.class_columns(classes, index // fit.width))
    return records


def _term_tests(regression: PooledRegression) -> Records:
    fit, records = regression.first, []
    for owner in np.unique(fit.owners[fit.owners >= 0]):
        term, heading = regression.terms[owner], fit.basis.headings[np.argmax(fit.basis.owners == owner)]
        tests = joint_test_columns(wald_tests(regression, [term]))
        records.append({"term": heading.term, "label": heading.label} | tests)
    return records


def _overall_tests(regression: PooledRegression) -> dict[str, float]:
    """That every slope is zero: by likelihood ratio for a plain logit, otherwise by Wald's test."""
    fit = regression.first
    if not (fit.positions >= 0).any():
        return {}
    tests, without = wald_tests(regression), fit.family.deviance_without_slopes(fit.likelihood, fit.intercept)
    test, name = tests[""], "wald_chi_squared"
    if np.isfinite(test.df_residual):
        found = {"f": test.statistic, "df_model": test.df, "df_residual": test.df_residual, "p": test.p}
    else:
        if without is not None:
            test, name = Test.of(without - fit.deviance, test.df), "chi_squared"
        found = {name: test.statistic, "df_model": test.df, "p": test.p}
    if robust := tests.get("robust_"):
        found |= {
            "robust_f": robust.statistic,
            "robust_df_residual": robust.df_residual,
            "robust_p": robust.p,
        }
    return found


def clustering_findings(regression: PooledRegression) -> Findings:
    """The outcome's intraclass correlation, in the summary and the table `fit`, if the outcome has a mean."""
    rows = regression.imputations.rows
    if not (rows.design.clustered and regression.schema.family.is_ranked):
        return Findings()
    icc = {"icc": float(np.mean([intraclass_correlation(each, rows.design.units) for each in rows.outcomes]))}
    return Findings(icc, {"fit": marked(fit_table(icc), model="regression")})
