"""A regression's coefficients, tests of whole terms and fit, as tables for a journal."""

from collections.abc import Iterator

from surveyml.errors import listed
from surveyml.outcomes.family import Family
from surveyml.render.blocks import Cell, Chapter, Row, Table
from surveyml.render.numbers import (
    Style,
    bounded,
    count,
    fixed,
    p_value,
    significant,
)
from surveyml.sample.sample import Records
from surveyml.sections.coefficients import TABLES
from surveyml.sections.coefficients.compute import clustering_findings, coefficient_findings, with_directions
from surveyml.sections.coefficients.notes import count_notes
from surveyml.sections.coefficients.wording import (
    POOLED_OVER,
    by_class,
    errors_note,
    errors_prefix,
    estimate_style,
    fit_statistics,
    inference_cells,
    outcome_note,
    ratio_cells,
    se_title,
    significance_cells,
    symbol_of,
    term_rows,
)
from surveyml.sections.comparison import Comparison
from surveyml.sections.records import Record, capitalised, family_of, in_prose, records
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
    "deviance_r2": ("Deviance R²", bounded),
    "dispersion": ("Dispersion (Pearson χ²/df)", fixed),
}
_LIKELIHOOD: dict[str, tuple[str, Style]] = {
    "log_likelihood": ("Log-likelihood", fixed),
    "aic": ("AIC", fixed),
    "bic": ("BIC", fixed),
    "design_df": ("Design degrees of freedom", count),
    "icc": ("Intraclass correlation of the outcome", bounded),
}
_CHI_SQUARED = {"chi_squared": "Likelihood-ratio", "wald_chi_squared": "Wald"}


def coefficient_blocks(result: Result, model: str = "regression") -> list[Table]:
    """The coefficients (a table per class if multinomial), the tests of whole terms, and the fit."""
    family, fit, prefix = family_of(result), fit_statistics(result, model), errors_prefix(result)
    suffix = "" if model == "regression" else f"_{model}"
    blocks, is_main = [], model in ("regression", "selected") and "blocks" not in result.tables
    for number, contrast, rows in by_class(records(result, "coefficients", model=model)):
        title = f"{capitalised(family.title)} of {result.summary['outcome_label']}{contrast}"
        columns = ["", *_columns(family, se_title(result, prefix)), *(["FMI"] if _is_pooled(fit) else [])]
        body = term_rows(rows, lambda row: _cells(family, row, prefix))
        note = _note(result, rows, fit, prefix)
        blocks.append(Table(f"coefficients{suffix}{number}", title, columns, body, note, for_paper=is_main))
    kind = "Design-based " if "design_df" in fit else f"{capitalised(family.robust)} " if prefix else ""
    if tests := [test for test in records(result, "term_tests", model=model) if test["df"] > 1]:
        blocks.append(_tests_table(result, f"term_tests{suffix}", tests, prefix, kind))
    return [*blocks, _fit_table(f"fit{suffix}", family, fit, prefix, kind if prefix else "")]


def _is_pooled(fit: Record) -> bool:
    return not POOLED_OVER.keys().isdisjoint(fit)


def _columns(family: Family, se: str) -> list[str]:
    if family.effect:
        return ["B", se, "p", capitalised(family.effect), "95% CI", "B per SD"]
    return ["B", se, "95% CI", "p", "β"]


def _cells(family: Family, row: Record, prefix: str) -> list[Cell]:
    estimate, se, ends, p = inference_cells(row, prefix)
    last: list[Cell] = [fixed(row["standardised"]) if row["role"] == "slope" else ""]
    if row.get("missing_information") is not None:
        last.append(bounded(row["missing_information"], 2))
    if row["role"] == "cut":
        return [estimate, se, "", "", "", *last]
    return [estimate, se, *([p, *ratio_cells(family, row, prefix)] if family.effect else [ends, p]), *last]


def both_errors_table(result: Result) -> Iterator[Table]:
    """The regression's classical standard errors beside its robust ones, where it has both."""

    def cells(row: Record) -> list[Cell]:
        style = estimate_style(row["se"])
        return [style(row["se"]), p_value(row["p"]), style(row["robust_se"]), p_value(row["robust_p"])]

    rows, robust = records(result, "coefficients", model="regression"), family_of(result).robust
    if rows and rows[0].get("robust_se") is not None:
        columns = ["", "Classical SE", "p", f"{capitalised(robust)} SE", "p"]
        yield Table("both_errors", f"Classical and {robust} standard errors", columns, term_rows(rows, cells))


def _note(result: Result, rows: Records, fit: Record, prefix: str) -> str:
    family, sentences = family_of(result), [f"N = {count(fit['rows'])}.", *outcome_note(result, rows[0])]
    if family.effect:
        sentences.append(f"B is in {family.scale}; B per SD is for one standard deviation of the predictor.")
        sentences.append(f"The interval is for the {family.effect}.")
    else:
        sentences.append("B is in the variables' own units and β in standard deviations.")
    if "penalised" in fit:
        sentences.append(f"Because of separation, the estimates were found by {family.penalty}.")
    sentences += errors_note(result, rows, fit, prefix)
    if _is_pooled(fit):
        sentences.append("FMI is the fraction of missing information.")
    return " ".join(sentences)


def _tests_table(result: Result, key: str, tests: Records, prefix: str, kind: str) -> Table:
    rows = [Row([test["label"], *significance_cells(test, prefix)]) for test in tests]
    note = f"{kind}Wald tests that all of a term's coefficients are zero, given the other terms."
    if any(test["p"] is None for test in tests) and not records(result, "notes", code="figures_withheld"):
        note += " A dash means that the term has too many coefficients for the sampling units."
    return Table(key, "Tests of whole terms", ["", symbol_of(tests[0], prefix), "df", "p"], rows, note)


def _fit_table(key: str, family: Family, fit: Record, prefix: str, kind: str) -> Table:
    shown = (
        _FIT | {name: (title, significant) for name, title in family.statistic_titles.items()} | _LIKELIHOOD
    )
    rows = [Row([label, style(fit[name])]) for name, (label, style) in shown.items() if name in fit]
    if f"{prefix}f" in fit:
        df = fit.get(f"{prefix}df_residual", fit.get("df_residual"))
        rows.append(Row([f"{kind}F({fit['df_model']:.0f}, {df:.0f})", fixed(fit[f"{prefix}f"])]))
    elif name := next((name for name in _CHI_SQUARED if name in fit), None):
        rows.append(Row([f"{_CHI_SQUARED[name]} χ²({fit['df_model']:.0f})", fixed(fit[name])]))
    if "p" in fit:
        rows.append(Row(["p (all slopes zero)", p_value(fit[f"{prefix}p"])]))
    pooled = " Means over the pooled fits, and a pooled Wald test." if _is_pooled(fit) else ""
    return Table(key, "Fit of the regression", ["", "Value"], rows, f"On the rows used to fit it.{pooled}")


def regression_method(result: Result) -> list[str]:
    family, plain = family_of(result), {row["variable"] for row in records(result, "variables")}
    slopes = records(result, "coefficients", model="regression", role="slope")
    shaped = list(dict.fromkeys(in_prose(row["label"]) for row in slopes if row["whole_term"] not in plain))
    terms = f", including {listed(shaped, most=20)}" if shaped else " on the main effects"
    origin = ", through the origin" if result.study.no_intercept else ""
    sentences = [f"The baseline was {family.title}{terms}{origin}."]
    if errors_prefix(result):
        sentences.append(
            f"Its residual variance was not as assumed, so we report {family.robust} standard errors."
        )
    elif not family.assumes_variance and not result.summary.get("design"):
        sentences.append(f"We report {family.robust} standard errors, which allow for any dispersion.")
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
