"""How any table of coefficients names its terms, prints its figures and explains them in its note."""

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from surveyml.outcomes.family import Family
from surveyml.render.blocks import Cell, Number, Row, under
from surveyml.render.numbers import (
    Style,
    count,
    degrees_of_freedom,
    finite,
    fixed,
    interval,
    p_value,
    significant,
)
from surveyml.sample.sample import Records
from surveyml.sections.records import Record, capitalised, family_of, records
from surveyml.sections.result import Result

VARIANCE_CHECKS = {"constant_variance", "dispersion"}
POOLED_OVER = {"draws": "imputations of the missing predictors", "plausible_values": "plausible values"}
"""By the row of the table `fit` that counts them."""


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


def significance_cells(test: Record, prefix: str = "") -> list[Number]:
    """A test's statistic, degrees of freedom and p-value."""
    df = degrees_of_freedom(test["df"], test.get(f"{prefix}df_residual") or test["df_residual"])
    return [fixed(test[f"{prefix}statistic"]), df, p_value(test[f"{prefix}p"])]


def ratio_cells(family: Family, row: Record, prefix: str) -> list[Number]:
    """A coefficient's odds or rate ratio and its interval."""
    style, (name, low, high) = _ratio_style(row[f"{prefix}se"]), family.ratio_columns
    return [style(row[name]), interval(row[prefix + low], row[prefix + high], style)]


def inference_cells(row: Record, prefix: str = "") -> list[Number]:
    """An estimate with its standard error, interval and p-value, all to the same decimals."""
    se, low, high, p = (row[prefix + name] for name in ("se", "low", "high", "p"))
    style = estimate_style(se)
    return [style(row["estimate"]), style(se), interval(low, high, style), p_value(p)]


def symbol_of(test: Record, prefix: str = "") -> str:
    """That of a test's statistic. A robust test is always an F test."""
    return "F" if prefix or test["test"] == "F" else "χ²"


def se_title(result: Result, prefix: str) -> str:
    return f"{capitalised(family_of(result).robust)} SE" if prefix else "SE"


def outcome_note(result: Result, first: Record) -> Iterator[str]:
    """Which way the outcome runs, given any row of the table."""
    summary = result.summary
    if result.study.holdout or result.study.split:
        yield "Fitted to the training rows."
    if "highest_class" in first:
        yield f"An odds ratio above 1 favours the classes towards “{first['highest_class']}”."
    elif summary.get("event") is not None:
        yield f"The event is “{summary['event']}”."
    if summary.get("outcome_direction"):
        yield f"The outcome runs {summary['outcome_direction']}."


def units_note(result: Result) -> str:
    scale = family_of(result).scale or "the variables' own units"
    return f"B is in {scale}."


def errors_note(result: Result, rows: Records, fit: Record, prefix: str) -> Iterator[str]:
    """Where the standard errors of these rows come from, given their model's fit statistics."""
    family = family_of(result)
    if design := result.summary.get("design"):
        each = {row["df"] for row in rows}
        df = f", on {count(rows[0]['df'])} degrees of freedom" if len(each) == 1 else ""
        yield f"Standard errors are design-based ({design}){df}."
    elif prefix or not family.assumes_variance:
        yield f"Standard errors are {family.robust}, and do not rest on the variance that the model assumes."
    if over := " and ".join(f"{fit[name]:.0f} {what}" for name, what in POOLED_OVER.items() if name in fit):
        yield f"Pooled by Rubin's rules over {over}, with Barnard–Rubin degrees of freedom."
