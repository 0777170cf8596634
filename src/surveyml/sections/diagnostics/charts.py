"""The plot of each check of the regression's assumptions."""

from collections.abc import Iterator

from surveyml.render import charts
from surveyml.render.blocks import Chart
from surveyml.render.charts import Estimate, Point
from surveyml.render.charts.style import Spec
from surveyml.sample.sample import Records
from surveyml.sections.diagnostics.collinearity import LARGE_INFLATION
from surveyml.sections.records import records
from surveyml.sections.result import Result

_MAX_BARS = 15


def assumption_chart(result: Result, check: str) -> Iterator[Chart]:
    table = records(result, "assumption_plots", check=check)
    if check == "collinearity":
        table = records(result, check, unit="variable")
    if table and check in _DRAWINGS:
        title, spec, note = _DRAWINGS[check](table)
        yield Chart(f"{check}_plot", title, spec, note)


def _points(table: Records) -> list[Point]:
    return [Point(row["x"], row["y"], row["series"] or "", row["low"], row["high"]) for row in table]


def _panels(table: Records, x_title: str, y_title: str, *, share_y: bool) -> Spec:
    def draw(panel: str) -> Spec:
        own = _points([row for row in table if row["panel"] == panel])
        return charts.lines(own, x_title, y_title, dots=True, y_references={0: ""})

    names = dict.fromkeys(row["panel"] for row in table)
    return charts.panels([(name, draw(name)) for name in names], share_y=share_y)


def _linearity(table: Records) -> tuple[str, Spec, str]:
    note = "Means within bins, with 95% bands, the clearest bend first. A good fit stays near zero."
    return "Residuals along each predictor", _panels(table, "", "Mean residual", share_y=True), note


def _constant_variance(table: Records) -> tuple[str, Spec, str]:
    ends = (0, 1.1 * max(row["high"] for row in table))
    spec = charts.lines(_points(table), "Fitted value", "Residual SD", dots=True, y_range=ends)
    return (
        "Spread of the residuals",
        spec,
        "Within bins, with a 95% band. A constant variance gives a flat line.",
    )


def _dispersion(table: Records) -> tuple[str, Spec, str]:
    y_title, references = "Observed over assumed variance", {1.0: "as assumed"}
    spec = charts.lines(_points(table), "Fitted count", y_title, dots=True, y_references=references)
    return "Dispersion of the counts", spec, "Mean squared Pearson residuals within bins, with a 95% band."


def _normal_residuals(table: Records) -> tuple[str, Spec, str]:
    spec = charts.scatter(_points(table), "Normal quantile", "Standardised residual", diagonal=True)
    return "Normal Q–Q plot", spec, "Means of five or more residuals. Normal ones follow the diagonal."


def _calibration(table: Records) -> tuple[str, Spec, str]:
    points = [
        each._replace(low=max(each.low or 0, 0), high=min(each.high or 0, 1)) for each in _points(table)
    ]
    spec = charts.lines(points, "Fitted probability", "Observed rate", dots=True, diagonal=True)
    return "Observed against fitted", spec, "By tenth of the fitted probability, with a 95% band."


def _proportional_odds(table: Records) -> tuple[str, Spec, str]:
    note = "From a binary logit at each cut point, with 95% bands. Proportional odds give flat lines."
    return "Coefficients by cut point", _panels(table, "Share below the cut", "B", share_y=False), note


def _independence(table: Records) -> tuple[str, Spec, str]:
    spec = charts.lines(_points(table), "Rows apart", "Correlation", dots=True, y_references={0: ""})
    return "Correlation of residuals in the file's order", spec, "With a 95% band."


def _collinearity(table: Records) -> tuple[str, Spec, str]:
    largest = sorted(table, key=lambda row: -row["se_inflation"])[:_MAX_BARS]
    estimates = [Estimate(row["label"], row["se_inflation"]) for row in largest]
    references = {1: "no overlap", LARGE_INFLATION: "VIF of 10"}
    spec = charts.intervals(estimates, "Inflation of the standard error", references=references)
    note = "A variable's powers count as one; products are left out."
    return "Overlap of each variable with the others", spec, note


_DRAWINGS = {
    "linearity": _linearity,
    "constant_variance": _constant_variance,
    "normal_residuals": _normal_residuals,
    "dispersion": _dispersion,
    "calibration": _calibration,
    "proportional_odds": _proportional_odds,
    "independence": _independence,
    "collinearity": _collinearity,
}
