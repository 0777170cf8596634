"""The plot of each check of the regression's assumptions."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial

from surveyml.render import charts
from surveyml.render.blocks import Chart
from surveyml.render.charts import Estimate, Point
from surveyml.render.charts.style import Spec
from surveyml.sample.sample import Records
from surveyml.sections.diagnostics.collinearity import LARGE_INFLATION
from surveyml.sections.records import records
from surveyml.sections.result import Result

_MAX_BARS = 15
_CAPTIONS = {
    "linearity": (
        "Residuals along each predictor",
        "Means within bins, with 95% bands, the clearest bend first. A good fit stays near zero.",
    ),
    "constant_variance": (
        "Spread of the residuals",
        "Within bins, with a 95% band. A constant variance gives a flat line.",
    ),
    "normal_residuals": (
        "Normal Q–Q plot",
        "Means of five or more residuals. Normal ones follow the diagonal.",
    ),
    "dispersion": (
        "Dispersion of the counts",
        "Mean squared Pearson residuals within bins, with a 95% band.",
    ),
    "calibration": ("Observed against fitted", "By tenth of the fitted probability, with a 95% band."),
    "proportional_odds": (
        "Coefficients by cut point",
        "From a binary logit at each cut point, with 95% bands. Proportional odds give flat lines.",
    ),
    "independence": ("Correlation of residuals in the file's order", "With a 95% band."),
    "collinearity": (
        "Overlap of each variable with the others",
        "A variable's powers count as one; products are left out.",
    ),
}
_dotted = partial(charts.lines, dots=True)


def assumption_chart(result: Result, check: str) -> Iterator[Chart]:
    if check == "collinearity" and (table := records(result, check, unit="variable")):
        spec = _inflations(table)
    elif table := records(result, "assumption_plots", check=check):
        spec = _plot(check, table)
    else:
        return
    title, note = _CAPTIONS[check]
    yield Chart(f"{check}_plot", title, spec, note)


def _plot(check: str, table: Records) -> Spec:
    points = [Point(row["x"], row["y"], row["series"] or "", row["low"], row["high"]) for row in table]
    match check:
        case "constant_variance":
            return _dotted(
                points, "Fitted value", "Residual SD", y_range=(0, 1.1 * max(r["high"] for r in table))
            )
        case "dispersion":
            return _dotted(
                points, "Fitted count", "Observed over assumed variance", y_references={1.0: "as assumed"}
            )
        case "normal_residuals":
            return charts.scatter(points, "Normal quantile", "Standardised residual", diagonal=True)
        case "calibration":
            points = [
                each._replace(low=max(each.low or 0, 0), high=min(each.high or 0, 1)) for each in points
            ]
            return _dotted(points, "Fitted probability", "Observed rate", diagonal=True)
        case "independence":
            return _dotted(points, "Rows apart", "Correlation", y_references={0: ""})
    panels = defaultdict(list)
    for row, point in zip(table, points, strict=True):
        panels[row["panel"]].append(point)
    titles = ("", "Mean residual") if check == "linearity" else ("Share below the cut", "B")
    plots = [(name, _dotted(own, *titles, y_references={0: ""})) for name, own in panels.items()]
    return charts.panels(plots, share_y=check == "linearity")


def _inflations(table: Records) -> Spec:
    largest = sorted(table, key=lambda row: -row["se_inflation"])[:_MAX_BARS]
    estimates = [Estimate(row["label"], row["se_inflation"]) for row in largest]
    references = {1: "no overlap", LARGE_INFLATION: "VIF of 10"}
    return charts.intervals(estimates, "Inflation of the standard error", references=references)
