"""The checks of a regression's assumptions. One fails only where a departure is both clear and large."""

from collections.abc import Iterator

import numpy as np

from surveyml.arrays import Ints
from surveyml.errors import Note
from surveyml.models.regression import fit_regression
from surveyml.models.regression.inference import uncertainty
from surveyml.sample.sample import Records, Rows, Schema
from surveyml.sections.coefficients.compute import as_row, null_deviance
from surveyml.sections.comparison import Comparison
from surveyml.sections.diagnostics.calibration import calibration
from surveyml.sections.diagnostics.check import Check, CheckedModel
from surveyml.sections.diagnostics.collinearity import collinearity
from surveyml.sections.diagnostics.independence import independence
from surveyml.sections.diagnostics.influence import influential_rows
from surveyml.sections.diagnostics.linearity import linearity
from surveyml.sections.diagnostics.proportional_odds import proportional_odds
from surveyml.sections.diagnostics.residuals import constant_variance, normal_residuals
from surveyml.sections.found_terms.compute import deferring_to_search
from surveyml.sections.result import Findings, marked

_CHECKS = {
    "linear": (linearity, constant_variance, normal_residuals, independence, collinearity, influential_rows),
    "logistic": (linearity, calibration, independence, collinearity, influential_rows),
    "ordered": (linearity, proportional_odds, independence, collinearity, influential_rows),
    "multinomial": (linearity, independence, collinearity, influential_rows),
}
_MIN_SPARE_ROWS = 5


def assumption_findings(schema: Schema, rows: Rows, positions: Ints | None = None) -> Findings:
    """The table `assumptions`, the tables behind it, and a caution for each check that failed.

    `positions` says where each row stands in the file, from 0; by default they are the file's rows in order.
    """
    fit = fit_regression(schema, rows)
    is_exact = fit.deviance <= 1e-20 * null_deviance(fit) or not np.ptp(rows.outcome) or fit.ruled_out.all()
    if is_exact or not len(fit.parameters) or len(rows) - len(fit.parameters) < _MIN_SPARE_ROWS:
        text = "The regression's assumptions were not checked: it leaves too little residual variation."
        return Findings(notes=(Note("assumptions_unchecked", text),))
    model = CheckedModel(schema, uncertainty(fit), np.arange(len(rows)) if positions is None else positions)
    checks = {check.__name__: check(model) for check in _CHECKS[fit.method]}
    tables: dict[str, Records] = {}
    for name, check in checks.items():
        for table, records in _tables(name, check):
            tables.setdefault(table, []).extend(marked(records, model="regression"))
    notes = tuple(
        Note(name, check.text, check.variable, caution=True)
        for name, check in checks.items()
        if check.status == "failed"
    )
    return Findings(tables=tables, notes=notes)


def _tables(name: str, check: Check) -> Iterator[tuple[str, Records]]:
    named = {"check": name}
    yield "assumptions", [named | {"status": check.status, "variable": check.variable, "text": check.text}]
    yield "assumption_tests", [named | {"name": title} | as_row(test) for title, test in check.tests.items()]
    yield "assumption_figures", [named | {"name": k, "value": float(v)} for k, v in check.figures.items()]
    yield "assumption_plots", [named | point for point in check.points]
    yield from check.tables.items()


def findings(run: Comparison, found: Findings) -> Iterator[Findings]:
    plan = run.plan
    # The checks see a random completion, since a pile of equal guesses would pass for a curve.
    training = run.pooled.first.fit.rows if run.pooled else plan.complete(plan.final)
    checks = assumption_findings(plan.schema, training, run.sample.positions[~plan.final.test])
    yield deferring_to_search(checks, found)
