"""A regression's coefficients, tests of whole terms and fit, as tables for a journal."""

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from surveyml.errors import listed
from surveyml.render.blocks import Cell, Chapter, Number, Row, Table, under
from surveyml.render.numbers import Style, bounded, count, finite, fixed, interval, p_value, significant
from surveyml.sample.sample import Records
from surveyml.sections.coefficients import TABLES
from surveyml.sections.comparison import Comparison
from surveyml.sections.imputation.compute import coefficient_findings
from surveyml.sections.imputation.report import missing_information, pooling_note
from surveyml.sections.records import Record, records
from surveyml.sections.result import Findings, Result
from surveyml.sections.section import Section

_FIT: dict[str, tuple[str, Style]] = {
    "rows": ("Rows", count),
    "draws": ("Imputations", count),
    "r2": ("R²", bounded),
    "adjusted_r2": ("Adjusted R²", bounded),
    "residual_sd": ("Residual standard deviation", significant),
    "mcfadden_r2": ("McFadden's R²", bounded),
    "cox_snell_r2": ("Cox and Snell's R²", bounded),
    "nagelkerke_r2": ("Nagelkerke's R²", bounded),
    "log_likelihood": ("Log-likelihood", fixed),
    "aic": ("AIC", fixed),
    "bic": ("BIC", fixed),
    "design_df": ("Design degrees of freedom", count),
}


def coefficient_blocks(result: Result, model: str = "regression") -> list[Table]:
    """The coefficients (a table per class if multinomial), the tests of whole terms, and the fit."""
    fit, prefix = fit_statistics(result, model), errors_prefix(result)
    suffix = "" if model == "regression" else f"_{model}"
    blocks = []
    for number, contrast, rows in by_class(records(result, "coefficients", model=model)):
        title = f"{_method(rows[0])} of {result.summary['outcome_label']}{contrast}"
        columns = ["", *_columns(rows[0], prefix), *["FMI"] * ("draws" in fit)]
        body = term_rows(rows, lambda row: [*_cells(row, prefix), *missing_information(row)])
        note = _note(result, rows, fit, prefix)
        blocks.append(Table(f"coefficients{suffix}{number}", title, columns, body, note, for_paper=True))
    if tests := [test for test in records(result, "term_tests", model=model) if test["df"] > 1]:
        blocks.append(_tests_table(f"term_tests{suffix}", tests, prefix, "design_df" in fit))
    return [*blocks, _fit_table(f"fit{suffix}", fit, prefix)]


def fit_statistics(result: Result, model: str) -> Record:
    return {row["statistic"]: row["value"] for row in records(result, "fit", model=model)}


def errors_prefix(result: Result) -> str:
    """That of the columns to report: HC3's, if the check of constant variance failed."""
    return "robust_" if records(result, "assumptions", check="constant_variance", status="failed") else ""


def by_class(table: Records) -> Iterator[tuple[str, str, Records]]:
    """A multinomial model's rows class by class, or all of another's, with endings for a key and a title."""
    for number, (own, group) in enumerate(itertools.groupby(table, lambda row: row.get("class")), 1):
        rows = list(group)
        yield (f"_{number}", f": {own} against {rows[0]['base_class']}", rows) if own else ("", "", rows)


def term_name(row: Record) -> str:
    """One coefficient on a line of its own: "Region: West (ref. East)"."""
    level, reference = row["level"], row.get("reference")
    return f"{row['label']}" + f": {level}" * bool(level) + f" (ref. {reference})" * bool(reference)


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


def _is_logit(row: Record) -> bool:
    return "odds_ratio" in row


def _method(row: Record) -> str:
    if "base_class" in row:
        return "Multinomial logit"
    if "highest_class" in row:
        return "Ordered logit"
    return "Logistic regression" if _is_logit(row) else "Linear regression"


def _columns(row: Record, prefix: str) -> list[str]:
    if _is_logit(row):
        return ["B", "SE", "p", "Odds ratio", "95% CI", "B per SD"]
    if finite(row.get("robust_se")) is None:
        return ["B", "SE", "95% CI", "p", "β"]
    return ["B", "HC3 SE" if prefix else "SE", "95% CI", "p", "β", "Classical SE" if prefix else "HC3 SE"]


def _cells(row: Record, prefix: str) -> list[Cell]:
    se, p, low, high = (row[prefix + name] for name in ("se", "p", "low", "high"))
    style = _estimate_style(se)
    first: list[Cell] = [style(row["estimate"]), style(se)]
    standardised = fixed(row["standardised"]) if row["role"] == "slope" else ""
    if row["role"] == "cut":
        return [*first, "", "", "", ""]
    if _is_logit(row):
        style = _odds_style(row)
        ends = interval(row["odds_ratio_low"], row["odds_ratio_high"], style)
        return [*first, p_value(p), style(row["odds_ratio"]), ends, standardised]
    cells = [*first, interval(low, high, style), p_value(p), standardised]
    if finite(row.get("robust_se")) is not None:
        cells.append(style(row["se" if prefix else "robust_se"]))
    return cells


def _estimate_style(se: Any) -> Style:
    """Three decimals, or as many as give the standard error two digits; one style for a whole row."""
    if not 1e-6 <= (size := finite(se) or 0) < 1e6:
        return significant
    power = math.floor(math.log10(size))
    return lambda value: fixed(value, max(3, 1 - power) if power < 1 else max(2 - power, 0))


def _odds_style(row: Record) -> Style:
    """Enough decimals to tell an odds ratio from the ends of its interval: 1.0021 [1.0008, 1.0034]."""
    decimals = next((d for d in range(2, 8) if (finite(row["se"]) or 1) >= 2 * 10.0**-d), 8)

    def style(value: Any) -> Number:
        size = finite(value) or 0
        return fixed(value, decimals) if 0.1 <= size < 10 else significant(value, 2 if size < 1 else 3)

    return style


def _note(result: Result, rows: Records, fit: Record, prefix: str) -> str:
    summary, first = result.summary, rows[0]
    sentences = [f"N = {count(fit['rows'])}."]
    if result.study.holdout or result.study.split:
        sentences.append("Fitted to the training rows.")
    if "highest_class" in first:
        sentences.append(f"An odds ratio above 1 favours the classes towards “{first['highest_class']}”.")
    elif summary.get("event") is not None and _is_logit(first):
        sentences.append(f"The event is “{summary['event']}”.")
    if _is_logit(first):
        sentences.append("B is in log odds; B per SD is for one standard deviation of the predictor.")
        sentences.append("The interval is for the odds ratio.")
    else:
        sentences.append("B is in the variables' own units and β in standard deviations.")
    if "penalised" in fit:
        how = "pseudo-observations" if "highest_class" in first else "Firth's method"
        sentences.append(f"The classes are separated, so the estimates are penalised by {how}.")
    if summary.get("design"):
        df = f", on {count(first['df'])} degrees of freedom" * (len({row["df"] for row in rows}) == 1)
        sentences.append(f"Standard errors are design-based ({summary['design']}){df}.")
    elif prefix:
        sentences.append("The residual variance is not constant, so intervals and p-values use HC3 errors.")
    elif finite(first.get("robust_se")) is not None:
        sentences.append("Intervals and p-values use the classical SE; HC3 allows for unequal variance.")
    return " ".join([*sentences, *pooling_note(fit)])


def significance_cells(test: Record, prefix: str = "") -> list[Number]:
    """A test's statistic, degrees of freedom and p-value."""
    df = count(test["df"])
    if test["test"] == "F":
        df = Number(None, f"{test['df']:.0f}, {test['df_residual']:.0f}")
    return [fixed(test[f"{prefix}statistic"]), df, p_value(test[f"{prefix}p"])]


def _tests_table(key: str, tests: Records, prefix: str, design_based: bool) -> Table:
    is_f = tests[0]["test"] == "F"
    rows = [Row([test["label"], *significance_cells(test, prefix)]) for test in tests]
    kind = "Design-based " if design_based else "HC3 " if prefix else ""
    note = f"{kind}Wald tests that all of a term's coefficients are zero, given the other terms."
    if any(test["p"] is None for test in tests):
        note += " A dash means that the term has too many coefficients for the sampling units."
    return Table(key, "Tests of whole terms", ["", "F" if is_f else "χ²", "df", "p"], rows, note)


def _fit_table(key: str, fit: Record, prefix: str) -> Table:
    rows = [Row([label, style(fit[name])]) for name, (label, style) in _FIT.items() if name in fit]
    if "f" in fit:
        name = f"{'HC3 ' * bool(prefix)}F({fit['df_model']:.0f}, {fit['df_residual']:.0f})"
        rows.append(Row([name, fixed(fit[f"{prefix}f"])]))
    elif "chi_squared" in fit:
        rows.append(Row([f"Likelihood-ratio χ²({fit['df_model']:.0f})", fixed(fit["chi_squared"])]))
    if "p" in fit:
        rows.append(Row(["p (all slopes zero)", p_value(fit[f"{prefix}p"])]))
    pooled = " Means over the imputations, and a pooled Wald test." * ("draws" in fit)
    return Table(key, "Fit of the regression", ["", "Value"], rows, f"On the rows used to fit it.{pooled}")


_REGRESSIONS = {
    "numeric": "linear regression",
    "binary": "logistic regression",
    "nominal": "multinomial logit",
    "ordered": "ordered logit",
}


def regression_method(result: Result) -> list[str]:
    study, summary = result.study, result.summary
    plain = {row["variable"] for row in records(result, "variables")}
    slopes = records(result, "coefficients", model="regression", role="slope")
    shaped = list(dict.fromkeys(row["whole_term"] for row in slopes if row["whole_term"] not in plain))
    terms = f", including {listed(shaped, most=20)}" if shaped else " on the main effects"
    origin = ", through the origin" * study.no_intercept
    sentences = [f"The baseline was {_REGRESSIONS[summary['outcome_kind']]}{terms}{origin}."]
    if errors_prefix(result):
        sentences.append("Its residual variance was not constant, so we report HC3 standard errors.")
    if records(result, "fit", model="regression", statistic="penalised"):
        firth = summary["outcome_kind"] != "ordered"
        sentences.append(
            "Some predictors separated the classes, wholly or in part, so its likelihood was penalised"
            + " (Firth, 1993)" * firth
            + "."
        )
    return sentences


def _findings(run: Comparison, _: Findings) -> Iterator[Findings]:
    yield run.pooled.findings() if run.pooled else coefficient_findings(run.plan)


def _is_alone(result: Result) -> bool:
    """With nothing to compare, the coefficients are the answer."""
    return len(records(result, "models")) == 1


def _lead(result: Result) -> list[Table]:
    return coefficient_blocks(result) if _is_alone(result) else []


def _chapters(result: Result) -> Iterator[Chapter]:
    if not _is_alone(result):
        yield Chapter("The regression", coefficient_blocks(result), "coefficients and fit", folded=False)


COEFFICIENTS = Section(TABLES, _findings, _lead, _chapters, regression_method)
