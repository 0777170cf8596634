"""A regression's coefficients, tests of whole terms and fit, as tables for a journal."""

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from surveyml.errors import listed
from surveyml.outcomes.family import Family
from surveyml.render.blocks import Cell, Chapter, Number, Row, Table, under
from surveyml.render.numbers import (
    Style,
    bounded,
    count,
    degrees_of_freedom,
    finite,
    fixed,
    interval,
    p_value,
    significant,
)
from surveyml.sample.sample import Records
from surveyml.sections.coefficients import TABLES
from surveyml.sections.coefficients.compute import clustering_findings, coefficient_findings, with_directions
from surveyml.sections.coefficients.notes import count_notes
from surveyml.sections.comparison import Comparison
from surveyml.sections.imputation.report import is_pooled, missing_information, pooling_note
from surveyml.sections.records import Record, capitalised, family_of, records
from surveyml.sections.result import Findings, Result
from surveyml.sections.section import Section

_FIT: dict[str, tuple[str, Style]] = {
    "rows": ("Rows", count),
    "draws": ("Imputations", count),
    "plausible_values": ("Plausible values", count),
    "r2": ("R²", bounded),
    "adjusted_r2": ("Adjusted R²", bounded),
    "residual_sd": ("Residual standard deviation", significant),
    "mcfadden_r2": ("McFadden's R²", bounded),
    "cox_snell_r2": ("Cox and Snell's R²", bounded),
    "nagelkerke_r2": ("Nagelkerke's R²", bounded),
    "deviance_r2": ("Share of the deviance explained", bounded),
    "dispersion": ("Dispersion (Pearson χ²/df)", fixed),
    "theta": ("θ (variance = μ + μ²/θ)", significant),
    "log_likelihood": ("Log-likelihood", fixed),
    "aic": ("AIC", fixed),
    "bic": ("BIC", fixed),
    "design_df": ("Design degrees of freedom", count),
    "icc": ("Intraclass correlation of the outcome", bounded),
}
VARIANCE_CHECKS = {"constant_variance", "dispersion"}
_CHI_SQUARED = {"chi_squared": "Likelihood-ratio", "wald_chi_squared": "Wald"}


def coefficient_blocks(result: Result, model: str = "regression") -> list[Table]:
    """The coefficients (a table per class if multinomial), the tests of whole terms, and the fit."""
    family, fit, prefix = family_of(result), fit_statistics(result, model), errors_prefix(result)
    suffix = "" if model == "regression" else f"_{model}"
    blocks, is_main = [], model in ("regression", "selected") and "blocks" not in result.tables
    for number, contrast, rows in by_class(records(result, "coefficients", model=model)):
        title = f"{capitalised(family.title)} of {result.summary['outcome_label']}{contrast}"
        columns = ["", *_columns(family, prefix), *(["FMI"] if is_pooled(fit) else [])]
        body = term_rows(rows, lambda row: [*_cells(family, row, prefix), *missing_information(row)])
        note = _note(result, rows, fit, prefix)
        blocks.append(Table(f"coefficients{suffix}{number}", title, columns, body, note, for_paper=is_main))
    kind = "Design-based " if "design_df" in fit else f"{capitalised(family.robust)} " if prefix else ""
    if tests := [test for test in records(result, "term_tests", model=model) if test["df"] > 1]:
        blocks.append(_tests_table(f"term_tests{suffix}", tests, prefix, kind))
    return [*blocks, _fit_table(f"fit{suffix}", fit, prefix, kind if prefix else "")]


def fit_statistics(result: Result, model: str) -> Record:
    return {row["statistic"]: row["value"] for row in records(result, "fit", model=model)}


def errors_prefix(result: Result) -> str:
    """That of the columns to report: the robust ones, if the check of the model's variance failed."""
    failed = {row["check"] for row in records(result, "assumptions", status="failed")}
    return "robust_" if failed & VARIANCE_CHECKS else ""


def by_class(table: Records) -> Iterator[tuple[str, str, Records]]:
    """A multinomial model's rows class by class, or all of another's, with endings for a key and a title."""
    for number, (own, group) in enumerate(itertools.groupby(table, lambda row: row.get("class")), 1):
        rows = list(group)
        yield (f"_{number}", f": {own} against {rows[0]['base_class']}", rows) if own else ("", "", rows)


def term_name(row: Record) -> str:
    """One coefficient on a line of its own: "Region: West (ref. East)", or a scale with its direction."""
    level, reference = row["level"], row.get("reference")
    name = f"{row['label']}: {level}" if level else str(row["label"])
    if aside := f"ref. {reference}" if reference else row.get("direction"):
        return f"{name} ({aside})"
    return name


def term_rows(table: Records, cells: Callable[[Record], Sequence[Cell]]) -> list[Row]:
    """Slopes in the user's order, a factor's levels under its name; then the intercept or cut points."""
    lines, ordered = [], sorted(table, key=lambda row: row["role"] != "slope")
    for _, (first, *rest) in itertools.groupby(ordered, lambda row: (row["role"], row["whole_term"])):
        if rest:
            levels = ([row["level"], *cells(row)] for row in (first, *rest))
            lines += under(term_name(first | {"level": ""}), levels)
        else:
            lines.append(Row([term_name(first), *cells(first)]))
    return lines


def _columns(family: Family, prefix: str) -> list[str]:
    se = f"{capitalised(family.robust)} SE" if prefix else "SE"
    if family.effect:
        return ["B", se, "p", capitalised(family.effect), "95% CI", "B per SD"]
    return ["B", se, "95% CI", "p", "β"]


def _cells(family: Family, row: Record, prefix: str) -> list[Cell]:
    se, p, low, high = (row[prefix + name] for name in ("se", "p", "low", "high"))
    style = estimate_style(se)
    first: list[Cell] = [style(row["estimate"]), style(se)]
    standardised = fixed(row["standardised"]) if row["role"] == "slope" else ""
    if row["role"] == "cut":
        return [*first, "", "", "", ""]
    if not family.effect:
        return [*first, interval(low, high, style), p_value(p), standardised]
    style, name = _ratio_style(se), family.effect_column
    ends = interval(row[f"{prefix}{name}_low"], row[f"{prefix}{name}_high"], style)
    return [*first, p_value(p), style(row[name]), ends, standardised]


def both_errors_table(result: Result) -> Iterator[Table]:
    """The regression's classical standard errors beside its robust ones, where it has both."""

    def cells(row: Record) -> list[Cell]:
        style = estimate_style(row["se"])
        return [style(row["se"]), p_value(row["p"]), style(row["robust_se"]), p_value(row["robust_p"])]

    rows, robust = records(result, "coefficients", model="regression"), family_of(result).robust
    if rows and rows[0].get("robust_se") is not None:
        columns = ["", "Classical SE", "p", f"{capitalised(robust)} SE", "p"]
        yield Table("both_errors", f"Classical and {robust} standard errors", columns, term_rows(rows, cells))


def estimate_style(se: Any) -> Style:
    """Three decimals, or as many as give the standard error two digits; one style for a whole row."""
    if not 1e-6 <= (size := finite(se) or 0) < 1e6:
        return significant
    power = math.floor(math.log10(size))
    return lambda value: fixed(value, max(3, 1 - power) if power < 1 else max(2 - power, 0))


def _ratio_style(se: Any) -> Style:
    """Enough decimals to tell a ratio from the ends of its interval: 1.0021 [1.0008, 1.0034]."""
    decimals = next((d for d in range(2, 8) if (finite(se) or 1) >= 2 * 10.0**-d), 8)

    def style(value: Any) -> Number:
        size = finite(value) or 0
        return fixed(value, decimals) if 0.1 <= size < 10 else significant(value, 2 if size < 1 else 3)

    return style


def _note(result: Result, rows: Records, fit: Record, prefix: str) -> str:
    summary, family, first = result.summary, family_of(result), rows[0]
    sentences = [f"N = {count(fit['rows'])}."]
    if result.study.holdout or result.study.split:
        sentences.append("Fitted to the training rows.")
    if "highest_class" in first:
        sentences.append(f"An odds ratio above 1 favours the classes towards “{first['highest_class']}”.")
    elif summary.get("event") is not None:
        sentences.append(f"The event is “{summary['event']}”.")
    if summary.get("outcome_direction"):
        sentences.append(f"The outcome runs {summary['outcome_direction']}.")
    if family.effect:
        sentences.append(f"B is in {family.scale}; B per SD is for one standard deviation of the predictor.")
        sentences.append(f"The interval is for the {family.effect}.")
    else:
        sentences.append("B is in the variables' own units and β in standard deviations.")
    if "penalised" in fit:
        sentences.append(f"Because of separation, the estimates were found by {family.penalty}.")
    if summary.get("design"):
        df = f", on {count(first['df'])} degrees of freedom" if len({row["df"] for row in rows}) == 1 else ""
        sentences.append(f"Standard errors are design-based ({summary['design']}){df}.")
    elif prefix:
        sentences.append(
            f"The residual variance is not as the model assumes, so intervals and p-values use "
            f"{family.robust} errors."
        )
    elif family.variances[""] != "classical":
        sentences.append("Standard errors are robust, and so allow for any dispersion.")
    return " ".join([*sentences, *pooling_note(fit)])


def significance_cells(test: Record, prefix: str = "") -> list[Number]:
    """A test's statistic, degrees of freedom and p-value."""
    df = degrees_of_freedom(test["df"], test.get(f"{prefix}df_residual") or test["df_residual"])
    return [fixed(test[f"{prefix}statistic"]), df, p_value(test[f"{prefix}p"])]


def _tests_table(key: str, tests: Records, prefix: str, kind: str) -> Table:
    is_f = tests[0]["test"] == "F" or bool(prefix)
    rows = [Row([test["label"], *significance_cells(test, prefix)]) for test in tests]
    note = f"{kind}Wald tests that all of a term's coefficients are zero, given the other terms."
    if any(test["p"] is None for test in tests):
        note += " A dash means that the term has too many coefficients for the sampling units."
    return Table(key, "Tests of whole terms", ["", "F" if is_f else "χ²", "df", "p"], rows, note)


def _fit_table(key: str, fit: Record, prefix: str, kind: str) -> Table:
    rows = [Row([label, style(fit[name])]) for name, (label, style) in _FIT.items() if name in fit]
    if f"{prefix}f" in fit:
        df = fit.get(f"{prefix}df_residual", fit.get("df_residual"))
        rows.append(Row([f"{kind}F({fit['df_model']:.0f}, {df:.0f})", fixed(fit[f"{prefix}f"])]))
    elif name := next((name for name in _CHI_SQUARED if name in fit), None):
        rows.append(Row([f"{_CHI_SQUARED[name]} χ²({fit['df_model']:.0f})", fixed(fit[name])]))
    if "p" in fit:
        rows.append(Row(["p (all slopes zero)", p_value(fit[f"{prefix}p"])]))
    pooled = " Means over the pooled fits, and a pooled Wald test." if is_pooled(fit) else ""
    return Table(key, "Fit of the regression", ["", "Value"], rows, f"On the rows used to fit it.{pooled}")


def regression_method(result: Result) -> list[str]:
    family, plain = family_of(result), {row["variable"] for row in records(result, "variables")}
    slopes = records(result, "coefficients", model="regression", role="slope")
    shaped = list(dict.fromkeys(row["whole_term"] for row in slopes if row["whole_term"] not in plain))
    terms = f", including {listed(shaped, most=20)}" if shaped else " on the main effects"
    origin = ", through the origin" if result.study.no_intercept else ""
    sentences = [f"The baseline was {family.title}{terms}{origin}."]
    if errors_prefix(result):
        sentences.append(
            f"Its residual variance was not as assumed, so we report {family.robust} standard errors."
        )
    elif family.variances[""] != "classical" and not result.summary.get("design"):
        sentences.append("We report robust standard errors, which allow for any dispersion.")
    if records(result, "fit", model="regression", statistic="penalised"):
        sentences.append(f"Some predictors separated the outcomes, so it was fitted by {family.penalty}.")
    return sentences


def _findings(run: Comparison, _: Findings) -> Iterator[Findings]:
    yield with_directions(coefficient_findings(run.regression), run.sample)
    yield Findings(notes=tuple(count_notes(run.sample)))
    if run.plan.study.cluster:
        yield clustering_findings(run.regression)


def _is_alone(result: Result) -> bool:
    """With nothing to compare, the coefficients are the answer."""
    return len(records(result, "models")) == 1


def _lead(result: Result) -> list[Table]:
    return coefficient_blocks(result) if _is_alone(result) else []


def _chapters(result: Result) -> Iterator[Chapter]:
    if not _is_alone(result):
        yield Chapter("The regression", coefficient_blocks(result), "tests of whole terms, and fit")


COEFFICIENTS = Section(TABLES, _findings, _lead, _chapters, regression_method)
