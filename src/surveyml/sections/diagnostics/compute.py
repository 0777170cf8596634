"""The checks of a regression's assumptions. One fails only where a departure is both clear and large."""

from collections.abc import Iterator

import numpy as np

from surveyml.arrays import Ints
from surveyml.errors import Note
from surveyml.sections.coefficients.compute import as_row
from surveyml.sections.comparison import Comparison
from surveyml.sections.diagnostics.calibration import calibration
from surveyml.sections.diagnostics.check import Check, CheckedModel
from surveyml.sections.diagnostics.collinearity import collinearity
from surveyml.sections.diagnostics.dispersion import dispersion
from surveyml.sections.diagnostics.independence import independence
from surveyml.sections.diagnostics.influence import influential_rows
from surveyml.sections.diagnostics.linearity import linearity
from surveyml.sections.diagnostics.proportional_odds import proportional_odds
from surveyml.sections.diagnostics.residuals import constant_variance, normal_residuals
from surveyml.sections.found_terms.compute import deferring_to_search
from surveyml.sections.result import Findings, joined, marked
from surveyml.validation.pooled_regression import PooledRegression

CHECKS = {
    check.__name__: check
    for check in (
        *(linearity, independence, collinearity, influential_rows),
        *(constant_variance, normal_residuals, calibration, proportional_odds, dispersion),
    )
}
"""By name. Every regression gets the first four, and its family asks for any others."""
_MIN_SPARE_ROWS = 5


def assumption_findings(
    regression: PooledRegression, positions: Ints | None = None, *, with_rows: bool = False
) -> Findings:
    """The table `assumptions`, the tables behind it, and a caution for each check that failed.

    `positions` says where each row stands in the file, from 0; by default they are the file's rows in order.
    The checks see one random imputation, since a pile of equal guesses would pass for a curve.
    """
    fit, rows = regression.first, regression.first.rows
    is_exact = fit.deviance <= 1e-20 * fit.null_deviance or not np.ptp(rows.outcome) or fit.ruled_out.all()
    if is_exact or not len(fit.parameters) or len(rows) - len(fit.parameters) < _MIN_SPARE_ROWS:
        text = "The regression's assumptions were not checked: it leaves too little residual variation."
        return Findings(notes=(Note("assumptions_unchecked", text),))
    errors = {name: each.linear(fit.transform) for name, each in regression.analyses[0].estimates.items()}
    positions = np.arange(len(rows)) if positions is None else positions
    model = CheckedModel(regression.schema, fit, errors, positions, with_rows)
    names = ("linearity", *fit.family.checks, "independence", "collinearity", "influential_rows")
    return joined(_findings(name, CHECKS[name](model)) for name in names)


def _findings(name: str, check: Check) -> Findings:
    own = {
        "assumptions": [{"status": check.status, "variable": check.variable, "text": check.text}],
        "assumption_tests": [{"name": title} | as_row(test) for title, test in check.tests.items()],
        "assumption_figures": [{"name": title, "value": float(x)} for title, x in check.figures.items()],
        "assumption_plots": check.points,
    }
    tables = {table: marked(rows, check=name) for table, rows in own.items()} | dict(check.tables)
    notes = (Note(name, check.text, check.variable, caution=True),) if check.status == "failed" else ()
    return Findings(tables=tables, notes=notes).marked(model="regression")


def findings(run: Comparison, found: Findings) -> Iterator[Findings]:
    positions = run.sample.positions[~run.plan.final.test]
    checks = assumption_findings(run.regression, positions, with_rows=run.plan.study.save_rows)
    yield deferring_to_search(checks, found)
