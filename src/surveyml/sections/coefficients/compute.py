"""The regression's coefficient table, tests of whole terms and fit statistics."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from surveyml.arrays import Floats
from surveyml.inference.wald import Test, wald_intervals
from surveyml.language.terms import Term
from surveyml.models.regression import Regression, fit_regression
from surveyml.models.regression.inference import Uncertainty, robust_uncertainty, uncertainty
from surveyml.sample.basis import Heading
from surveyml.sample.sample import Records, Rows, Schema
from surveyml.sections.coefficients.notes import regression_notes
from surveyml.sections.result import Findings, as_records, marked

_LARGEST_LOG = 700


def regression_findings(
    schema: Schema, rows: Rows, terms: Sequence[Term] | None = None, model: str = "regression"
) -> Findings:
    """The tables `coefficients`, `term_tests` and `fit`, and notes on whatever was unusual."""
    fit = fit_regression(schema, rows, terms)
    each = uncertainties(fit)
    errors = each[""]
    coefficients = coefficient_rows(schema, fit, fit.estimates, errors.covariance, errors.df, model)
    tests, statistics = _term_tests(errors), _fit_statistics(errors)
    if robust := each.get("robust_"):
        add_robust(coefficients, _inferences(fit.estimates, robust.covariance, robust.df))
        add_robust(tests, _term_tests(robust))
        overall = robust.test(fit.positions >= 0)
        statistics |= {"robust_f": overall.statistic, "robust_p": overall.p}
    notes = regression_notes(schema, errors, schema.terms if terms is None else terms, model)
    return Findings(tables=regression_tables(model, coefficients, tests, statistics), notes=notes)


def uncertainties(fit: Regression) -> dict[str, Uncertainty]:
    """By the prefix of their columns: the usual errors, and for least squares without a design HC3 too."""
    has_hc3 = fit.method == "linear" and not fit.rows.design_based
    return {"": uncertainty(fit)} | ({"robust_": robust_uncertainty(fit)} if has_hc3 else {})


def regression_tables(
    model: str, coefficients: Records, tests: Records, statistics: Mapping[str, float]
) -> dict[str, Records]:
    fit = [{"model": model, "statistic": name, "value": float(value)} for name, value in statistics.items()]
    return {"coefficients": coefficients, "term_tests": marked(tests, model=model), "fit": fit}


def coefficient_rows(
    schema: Schema,
    fit: Regression,
    estimates: Floats,
    covariance: Floats,
    df: float | Floats,
    model: str = "regression",
) -> Records:
    """Rows of `coefficients` from estimates in the order of `fit.estimates`, which may be pooled ones.

    `df` is one number or one per estimate; infinite for z tests, and then missing in the table.
    """
    inferences, standardised = _inferences(estimates, covariance, df), estimates * standardisers(fit)
    records = []
    for words, numbers, beta in zip(_words(schema, fit), inferences, standardised.tolist(), strict=True):
        odds = {} if fit.method == "linear" else odds_ratios(words | numbers)
        records.append(
            {"model": model, "term": words["term"], **numbers, "standardised": beta} | odds | words
        )
    return records


def odds_ratios(row: Mapping[str, Any]) -> dict[str, float]:
    """The columns that give a logit's coefficient and its interval as odds ratios. A cut point has none."""
    logs = [np.nan if row["role"] == "cut" else row[name] for name in ("estimate", "low", "high")]
    odds = np.exp(np.where(np.less(logs, _LARGEST_LOG), logs, np.nan)).tolist()
    return dict(zip(("odds_ratio", "odds_ratio_low", "odds_ratio_high"), odds, strict=True))


def _inferences(estimates: Floats, covariance: Floats, df: float | Floats) -> Records:
    errors = np.sqrt(np.maximum(np.diag(covariance), 0))
    p, low, high = wald_intervals(estimates, errors, df)
    shown_df = np.broadcast_to(np.where(np.isinf(df), np.nan, df), estimates.shape)
    return as_records({"estimate": estimates, "se": errors, "p": p, "low": low, "high": high, "df": shown_df})


def _words(schema: Schema, fit: Regression) -> Records:
    """What each parameter is called."""
    classes = [schema.outcome.levels[level] for level in fit.classes]
    records = []
    for index, position in enumerate(fit.positions):
        if position >= 0:
            role, heading = "slope", fit.basis.headings[position]
        elif fit.method == "ordered":
            between = "|".join(pair := classes[index : index + 2])
            role, heading = "cut", Heading(f"Cut[{between}]", "Cut", "Cut points", " | ".join(pair))
        else:
            role, heading = "intercept", Heading("Intercept", "Intercept", "Intercept")
        words = {"term": heading.name, "whole_term": heading.term, "label": heading.label}
        words |= {"level": heading.level, "reference": heading.reference, "role": role}
        if fit.method == "multinomial":
            words |= {"class": classes[1 + index // len(fit.columns.gram)], "base_class": classes[0]}
        if fit.method == "ordered":
            words["highest_class"] = classes[-1]
        records.append(words)
    return records


def standardisers(fit: Regression) -> Floats:
    """Each column's standard deviation; for least squares, over the outcome's."""
    spreads = np.full(len(fit.kept) + 1, np.nan)
    spreads[np.flatnonzero(fit.kept)] = fit.columns.spreads[int(fit.intercept) :]
    outcome = np.sqrt(null_deviance(fit) / fit.rows.weights.sum()) if fit.method == "linear" else 1.0
    return np.asarray(spreads[fit.positions] / (outcome or np.nan))


def _term_tests(errors: Uncertainty) -> Records:
    fit = errors.fit
    owners = np.append(fit.basis.owners, -1)[fit.positions]
    records = []
    for owner in np.unique(owners[owners >= 0]):
        heading = fit.basis.headings[np.flatnonzero(fit.basis.owners == owner)[0]]
        records.append({"term": heading.term, "label": heading.label} | as_row(errors.test(owners == owner)))
    return records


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


def add_robust(records: Records, robust: Records) -> None:
    """Give each coefficient or test the HC3 figures of its counterpart."""
    for row, other in zip(records, robust, strict=True):
        row |= {f"robust_{n}": other[n] for n in ("se", "statistic", "p", "low", "high") if n in other}


def null_deviance(fit: Regression) -> float:
    """The deviance of the overall mean or shares, with or without an intercept in the model."""
    outcome, weights = fit.rows.outcome, fit.rows.weights
    if fit.method == "linear":
        return float(weights @ (outcome - np.average(outcome, weights=weights)) ** 2)
    totals = np.bincount(outcome.astype(np.intp), weights)
    return float(-2 * totals[totals > 0] @ np.log(totals[totals > 0] / totals.sum()))


def _fit_statistics(errors: Uncertainty) -> dict[str, float]:
    fit, rows = errors.fit, errors.fit.rows
    n, size, total, null = len(rows), len(fit.parameters), rows.weights.sum(), null_deviance(fit)
    unexplained = fit.deviance / null if null else np.nan
    statistics = {"rows": n, "parameters": size, "deviance": fit.deviance, "null_deviance": null}
    if fit.method == "linear":
        inflation = n / (n - size) if n > size else np.nan
        statistics |= {"r2": 1 - unexplained, "adjusted_r2": 1 - unexplained * inflation * (n - 1) / n}
        statistics["residual_sd"] = np.sqrt(fit.deviance / total * inflation)
        log_likelihood = -n / 2 * (np.log(2 * np.pi * (fit.deviance or np.nan) / n) + 1)
    else:
        cox_snell, log_likelihood = -np.expm1((fit.deviance - null) / total), -fit.deviance / 2
        statistics |= {"mcfadden_r2": 1 - unexplained, "cox_snell_r2": cox_snell}
        statistics["nagelkerke_r2"] = cox_snell / -np.expm1(-(null or np.nan) / total)
    if rows.design_based:
        statistics["design_df"] = rows.design.degrees_of_freedom
    else:
        statistics["log_likelihood"] = log_likelihood
        statistics |= {"aic": 2 * size - 2 * log_likelihood, "bic": size * np.log(n) - 2 * log_likelihood}
    if fit.separation is not None:
        statistics["penalised"] = 1
    return statistics | _overall_test(errors, null)


def _overall_test(errors: Uncertainty, null: float) -> dict[str, float]:
    """That every slope is zero: by likelihood ratio for a plain logit, otherwise by Wald's test."""
    fit, slopes = errors.fit, errors.fit.positions >= 0
    if not slopes.any():
        return {}
    if np.isfinite(errors.df):
        test = errors.test(slopes)
        return {"f": test.statistic, "df_model": test.df, "df_residual": test.df_residual, "p": test.p}
    without_slopes = null if fit.intercept else 2 * len(fit.rows) * np.log(len(fit.classes))
    test = Test.of(without_slopes - fit.deviance, int(slopes.sum()))
    return {"chi_squared": test.statistic, "df_model": test.df, "p": test.p}
