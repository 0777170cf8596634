"""Do the residuals of least squares have one variance, and a normal shape?"""

import numpy as np
from scipy.linalg import pinvh
from scipy.special import ndtri

from surveyml.arrays import Floats
from surveyml.inference.wald import Test
from surveyml.sample.sample import Records
from surveyml.sections.diagnostics.check import Check, CheckedModel, Status, binned, judged, points
from surveyml.sections.diagnostics.linearity import numeric_lines
from surveyml.sections.diagnostics.statistics import (
    association,
    jarque_bera,
    quantile_bins,
    skewness_and_kurtosis,
)
from surveyml.solvers.matrices import row_blocks
from surveyml.solvers.univariate import group_means, standard_scores
from surveyml.stats.disclosure import far_enough_apart

LARGE_SPREAD_RATIO = 1.5
LARGE_ERROR_CHANGE = 0.1
SMALL_SAMPLE = 100
_MAX_QUANTILES = 100


def constant_variance(model: CheckedModel) -> Check:
    fit, rows = model.fit, model.rows
    if not fit.kept.any():
        return Check("unchecked", "There is no predictor for the variance to change with.")
    squares, plotted = fit.residuals**2, _spread_points(model)
    if rows.design_based:
        test = association(squares, fit.fitted, rows.weights, rows.design)
        text = "Design-based standard errors do not assume a constant variance. Nothing needs doing."
        return Check("handled", text, {"Squared residuals on fitted values": test}, points=plotted)
    tests, expected = _variance_regressions(model, squares)
    spreads = np.sqrt(group_means(quantile_bins(expected, 5), squares, rows.weights))
    ratio = spreads[-1] / max(spreads[0], 1e-6 * spreads.max())
    ratios = model.errors["robust_"].se / model.errors[""].se
    change = np.abs(ratios[fit.positions >= 0] - 1).max()
    is_large = ratio >= LARGE_SPREAD_RATIO or change >= LARGE_ERROR_CHANGE
    status = judged(min(test.p for test in tests.values()) * len(tests), is_large)
    figures = {"spread_ratio": ratio, "largest_error_change": change}
    return Check(status, _variance_text(status, change), tests, figures, plotted)


def _variance_regressions(model: CheckedModel, squares: Floats) -> tuple[dict[str, Test], Floats]:
    """Koenker's n·R² for the squared residuals on the columns, then with the numbers' squares as well.

    Also gives what the larger regression expects of each squared residual.
    """
    fit, weights = model.fit, model.rows.weights
    slopes, target = fit.columns.matrix[:, int(fit.intercept) :], standard_scores(squares, weights)
    numbers = [(line.values, line.values.mean(), line.values.std()) for line in numeric_lines(model)]
    means, width = slopes.mean(axis=0), slopes.shape[1] + len(numbers)

    def centred(block: slice) -> Floats:
        squared = [((values[block] - mean) / spread) ** 2 - 1 for values, mean, spread in numbers]
        return np.column_stack([slopes[block] - means, *squared])

    gram, products, tests = np.zeros((width, width)), np.zeros(width), {}
    for block in row_blocks(len(target), width):
        columns = centred(block)
        gram += columns.T @ columns
        products += target[block] @ columns
    for size, name in ({width: "White, without cross-products"} | {len(means): "Breusch–Pagan"}).items():
        inverse, rank = pinvh(gram[:size, :size], rtol=1e-11, return_rank=True)
        tests[name] = Test.of(products[:size] @ inverse @ products[:size], rank)
        if size == width:
            expected = [centred(block) @ (inverse @ products) for block in row_blocks(len(target), width)]
    return dict(sorted(tests.items())), np.concatenate(expected).round(9)


def _variance_text(status: Status, change: float) -> str:
    if status == "failed":
        return (
            "The residuals' variance changes with the predictors, and HC3 standard errors differ from the "
            f"classical ones by up to {max(change, 0.01):.0%}. Report HC3, as the coefficient table does."
        )
    if status == "minor":
        return (
            "The variance changes detectably but little: HC3 errors are within "
            f"{max(change, 0.01):.0%} of the classical ones. Either will do."
        )
    return "There is no clear sign that the residuals' variance changes with the predictors."


def _spread_points(model: CheckedModel) -> Records:
    """The residuals' standard deviation along the fitted values."""
    plotted = binned(model.rows, model.fit.fitted, model.fit.residuals**2)
    return [row | {name: max(row[name], 0) ** 0.5 for name in ("y", "low", "high")} for row in plotted]


def normal_residuals(model: CheckedModel) -> Check:
    rows, residuals = model.rows, model.fit.residuals
    skewness, kurtosis = skewness_and_kurtosis(residuals, rows.weights)
    is_small = len(rows) < SMALL_SAMPLE
    is_large = abs(skewness) >= (1 if is_small else 2) or kurtosis >= (3 if is_small else 7)
    test = jarque_bera(len(rows), skewness, kurtosis)
    status = "handled" if rows.design_based and not is_large else judged(test.p, is_large)
    tests = {} if rows.design_based else {"Jarque–Bera": test}
    figures = {"skewness": skewness, "excess_kurtosis": kurtosis}
    text = _normal_text(model, status, skewness, kurtosis)
    return Check(status, text, tests, figures, _quantile_points(residuals, rows.weights))


def _normal_text(model: CheckedModel, status: Status, skewness: float, kurtosis: float) -> str:
    if status == "handled":
        return "Design-based errors do not assume normal residuals, and these are not extreme."
    if status == "minor":
        return "The residuals are not exactly normal, but near enough for a sample of this size."
    if status != "failed":
        return "The residuals are consistent with a normal distribution."
    skewed, heavy = f"skewed (skewness {skewness:.1f})", f"heavy-tailed (excess kurtosis {kurtosis:.1f})"
    found = skewed if abs(skewness) >= 1 else heavy
    can_log = skewness >= 1 and model.rows.outcome.min() > 0
    return (
        f"The residuals are strongly {found}, so a few rows carry much of the fit. Check the outcome's "
        f"extreme values, and {'try its logarithm or ' if can_log else ''}compare a median regression "
        "(--quantiles 0.5)."
    )


def _quantile_points(residuals: Floats, weights: Floats) -> Records:
    """A Q–Q plot of the means of runs of residuals, which are as short as may be shown in the tails."""
    order = np.argsort(residuals)
    shares = weights[order] / weights.sum()
    expected = ndtri(np.clip(np.cumsum(shares) - shares / 2, 1e-12, 1 - 1e-12))
    places = np.searchsorted(expected, np.linspace(expected[0], expected[-1], _MAX_QUANTILES))
    runs = np.searchsorted(far_enough_apart(places, len(order)), np.arange(len(order)), side="right")
    pair = (expected, standard_scores(residuals, weights)[order])
    x, y = (group_means(runs, values, np.ones(len(order))) for values in pair)
    return points(x, y)
