"""Are the rows independent? Undeclared clusters show as repeated records, or as alike neighbours."""

import numpy as np

from surveyml.arrays import Floats
from surveyml.inference.wald import Test
from surveyml.models.regression.score_tests import score_tests
from surveyml.sections.diagnostics.check import Check, CheckedModel, judged, points
from surveyml.sections.diagnostics.statistics import autocorrelations, durbin_watson

LARGE_CORRELATION = 0.1
MANY_REPEATS = 0.1
_MAX_LAGS = 20


def independence(model: CheckedModel) -> Check:
    rows = model.rows
    if rows.design.clustered or rows.design.variance != "taylor":
        return Check("handled", "Rows of one cluster may be alike: the standard errors allow for that.")
    repeats = len(rows) - int(np.count_nonzero(np.bincount(rows.groups)))
    if repeats >= MANY_REPEATS * len(rows):
        text = (
            "Many rows belong together, as the notes on the sample say, and the regression's standard errors "
            "count each as a new respondent. Name their id in --cluster."
        )
        return Check("failed", text)
    if len(rows.design.fractions) > 1:
        return Check("handled", "The design takes the rows of each stratum as drawn independently.")
    return _neighbours(model)


def _neighbours(model: CheckedModel) -> Check:
    order = np.argsort(model.positions, kind="stable")
    if _is_sorted(model.rows.outcome[order]):
        return Check("unchecked", "The file is sorted by the outcome, so neighbours cannot be compared.")
    residuals = max(model.residuals.values(), key=lambda each: float(each.std()))[order]
    previous = np.zeros(len(order))
    previous[order[1:]] = residuals[:-1] / residuals.std()
    (found,) = score_tests(model.fit, previous[:, None], [np.array([0])])
    is_plain = model.fit.family.least_squares and not model.rows.design_based
    test = Test.of(len(order) * found.share, 1) if is_plain else found.test
    correlations = autocorrelations(residuals, min(_MAX_LAGS, len(order) // 3))
    status = judged(test.p, abs(correlations[0]) >= LARGE_CORRELATION)
    found_text = f"Neighbouring rows have related residuals (r = {correlations[0]:.2f})"
    text = {
        "failed": f"{found_text}, so the standard errors may be too small. If the rows come in households, "
        "schools, areas or waves, name that column in --cluster.",
        "minor": f"{found_text}, but weakly. If the sample was clustered, declare it with --cluster.",
    }.get(status, "Neighbouring rows' residuals are not clearly related. That does not rule out clusters.")
    return Check(
        status,
        text,
        {"Breusch–Godfrey" if is_plain else "Score test of the previous residual": test},
        {"durbin_watson": durbin_watson(residuals), "lag_1_correlation": correlations[0]},
        points(np.arange(1.0, len(correlations) + 1), correlations, 1.96 / np.sqrt(len(order))),
    )


def _is_sorted(outcome: Floats) -> bool:
    """Whether the outcome runs one way through the file, or through a few long stretches of it."""
    steps = np.diff(outcome)
    return bool(min((steps > 0).sum(), (steps < 0).sum()) <= len(outcome) * _chance_of_a_fall(outcome) / 10)


def _chance_of_a_fall(outcome: Floats) -> float:
    """Between neighbours in a shuffled file."""
    shares = np.unique(outcome, return_counts=True)[1] / len(outcome)
    return float(1 - shares @ shares) / 2
