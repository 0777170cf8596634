"""The checks of the regression's assumptions: an overview, then each check with its plot."""

from collections.abc import Iterator

from surveyml.errors import listed
from surveyml.render.blocks import Block, Caution, Chapter, Paragraph, Row, Table
from surveyml.render.numbers import Style, bounded, count, fixed, p_phrase, percent, significant
from surveyml.sections.coefficients.report import both_errors_table
from surveyml.sections.coefficients.wording import VARIANCE_CHECKS, significance_cells, symbol_of
from surveyml.sections.diagnostics import TABLES
from surveyml.sections.diagnostics.charts import assumption_chart
from surveyml.sections.diagnostics.compute import findings
from surveyml.sections.records import records
from surveyml.sections.result import Result
from surveyml.sections.section import Section

_TITLES = {
    "linearity": "Linearity",
    "constant_variance": "Constant variance",
    "normal_residuals": "Normal residuals",
    "calibration": "Calibration",
    "proportional_odds": "Proportional odds",
    "dispersion": "Dispersion",
    "independence": "Independence",
    "collinearity": "Collinearity",
    "influential_rows": "Influential rows",
}
_STATUSES = {
    "ok": "Fine",
    "minor": "Negligible",
    "failed": "Needs attention",
    "handled": "Allowed for",
    "unchecked": "Not checked",
}
_FIGURES: dict[str, tuple[str, Style]] = {
    "spread_ratio": ("Widest to narrowest residual SD", fixed),
    "dispersion": ("Observed over assumed variance", fixed),
    "skewness": ("Skewness", fixed),
    "excess_kurtosis": ("Excess kurtosis", fixed),
    "durbin_watson": ("Durbin–Watson", fixed),
    "largest_gap": ("Largest gap", bounded),
    "largest_se_inflation": ("Largest inflation of an SE", fixed),
    "largest_cooks_distance": ("Largest Cook's distance, about", lambda value: significant(value, 1)),
}


def assumption_sections(result: Result) -> list[Chapter]:
    checks = records(result, "assumptions")
    if not checks:
        return []
    overview = [
        Row([_TITLES[row["check"]], _STATUSES[row["status"]], ". ".join(_evidence(result, row["check"]))])
        for row in checks
    ]
    note = "A check needs attention only where the departure is both clear and large enough to matter."
    blocks: list[Block] = [Table("assumptions", "Checks", ["", "Finding", "Evidence"], overview, note)]
    for row in checks:
        text = f"{_TITLES[row['check']]}. {row['text']}"
        blocks.append(Caution(text) if row["status"] == "failed" else Paragraph(text))
        blocks += [*assumption_chart(result, row["check"]), *_details(result, row["check"])]
    failed = [_TITLES[row["check"]].lower() for row in checks if row["status"] == "failed"]
    gist = f"Look at {listed(failed)}" if failed else "Nothing needs attention"
    return [Chapter("The regression's assumptions", blocks, gist)]


def _evidence(result: Result, check: str) -> Iterator[str]:
    for test in records(result, "assumption_tests", check=check):
        if test["p"] is not None:
            statistic, df, _ = significance_cells(test)
            yield f"{test['name']}: {symbol_of(test)}({df}) = {statistic}, {p_phrase(test['p'])}"
    for figure in records(result, "assumption_figures", check=check):
        if figure["name"] in _FIGURES:
            label, style = _FIGURES[figure["name"]]
            yield f"{label} {style(figure['value'])}"
    if check in ("linearity", "proportional_odds") and (tests := records(result, check)):
        smallest = min((test["p"] for test in tests if test["p"] is not None), default=1)
        adjusted = p_phrase(min(smallest * len(tests), 1))
        yield f"Smallest of {len(tests)} tests: {adjusted} (Bonferroni)" if tests[1:] else adjusted


def _details(result: Result, check: str) -> Iterator[Table]:
    """The table behind a check, which has the check's own name."""
    if check in VARIANCE_CHECKS:
        yield from both_errors_table(result)
    if not (table := records(result, check)):
        return
    if check == "linearity":
        rows = [Row([row["label"], *significance_cells(row), percent(row["share"], 1)]) for row in table]
        note = (
            "Each tests the next two powers of one variable. The share is of the variation that the "
            "regression leaves unexplained. The p-values are not adjusted for their number; the finding is."
        )
        yield Table(check, "Tests for a bend", ["", symbol_of(table[0]), "df", "p", "Share"], rows, note)
    elif check == "proportional_odds":
        rows = [Row([row["label"], *significance_cells(row), fixed(row["difference"])]) for row in table]
        columns = ["", symbol_of(table[0]), "df", "p", "Difference"]
        note = "The difference is the widest between cut points, in log odds per standard deviation."
        yield Table(check, "Tests of one effect at every cut point", columns, rows, note)
    elif check == "collinearity":
        rows = [
            Row([row["label"], fixed(row["gvif"]), count(row["df"]), fixed(row["se_inflation"])])
            for row in table
            if row["unit"] == "term"
        ]
        note = (
            "For one degree of freedom the GVIF is the VIF, and the SE inflation, GVIF^(1/2df), is its "
            "root. Powers and products always overlap their own variables, which does no harm."
        )
        yield Table(check, "Variance inflation", ["", "GVIF", "df", "SE inflation"], rows, note)
    elif check == "influential_rows" and table[0]["cooks_distance"] is not None:
        styles: dict[str, Style] = {"cooks_distance": significant, "leverage": bounded, "dfbetas": fixed}
        rows = [
            Row([str(row["row"]), *(style(row[name]) for name, style in styles.items()), row["term"] or ""])
            for row in table
        ]
        columns = ["Data row", "Cook's distance", "Leverage", "DFBETAS", "Coefficient"]
        note = "DFBETAS is the most that the row moves a numeric predictor's coefficient, in standard errors."
        yield Table(check, "The most influential rows", columns, rows, note)


DIAGNOSTICS = Section(TABLES, findings, chapters=assumption_sections)
