"""Quantile regressions on the regression's terms: the table `quantiles`."""

from collections.abc import Sequence

import numpy as np

from surveyml.errors import FitError, Note, listed
from surveyml.models.regression import Regression, fit_regression
from surveyml.models.regression.inference import uncertainty
from surveyml.models.regression.quantile import QuantileFit, fit_quantile
from surveyml.runtime import workers
from surveyml.sample.sample import Records, Rows, Schema
from surveyml.sections.coefficients.compute import coefficient_rows
from surveyml.sections.result import Findings

_MIN_BEYOND, _TIED_SHARE = 10, 0.05


def quantile_findings(
    schema: Schema, rows: Rows, quantiles: Sequence[float], mean: Regression | None = None
) -> Findings:
    """One row per quantile and coefficient, for a numeric outcome. `mean` is the least-squares fit."""
    if not quantiles:
        return Findings()
    mean = mean or fit_regression(schema, rows)
    df, wanted = uncertainty(mean).df, sorted(quantiles)
    attempts = workers.threaded(lambda quantile: _attempt(mean, quantile), wanted)
    fits = {q: fit for q, fit in zip(wanted, attempts, strict=True) if isinstance(fit, QuantileFit)}
    notes = [failure for failure in attempts if isinstance(failure, Note)]
    table: Records = []
    for quantile, fit in fits.items():
        covariance = np.diag(fit.variances if df > 0 else fit.variances * np.nan)
        found = coefficient_rows(schema, mean, fit.estimates, covariance, df)
        for row, average in zip(found, mean.estimates, strict=True):
            del row["model"]
            table.append({"quantile": quantile} | row | {"least_squares": float(average)})
    return Findings(tables={"quantiles": table}, notes=(*notes, *_notes(schema, len(rows), fits)))


def _attempt(mean: Regression, quantile: float) -> QuantileFit | Note:
    try:
        return fit_quantile(mean, quantile)
    except FitError as error:
        return Note(
            "quantile_failed", f"There is no regression at quantile {quantile:g}: {error}.", caution=True
        )


def _notes(schema: Schema, rows: int, fits: dict[float, QuantileFit]) -> list[Note]:
    surplus = {quantile: int(fit.on_the_line.sum()) - len(fit.estimates) for quantile, fit in fits.items()}
    tied = [q for q in fits if surplus[q] > max(_TIED_SHARE * rows, 2)]
    thin = [q for q, fit in fits.items() if min(q, 1 - q) * rows < max(_MIN_BEYOND, len(fit.estimates))]
    open_ = [q for q in fits if surplus[q] < 0]
    outcome = schema.outcome
    texts = {
        "quantile_ties": (
            tied,
            f"many rows lie exactly on the fit, because {outcome.title} has few distinct values there. The "
            "coefficients then move in jumps, and their intervals and p-values are unreliable.",
        ),
        "quantile_thin": (
            thin,
            "too few rows lie beyond the fit for its intervals to be trusted. Choose quantiles nearer 0.5.",
        ),
        "quantile_not_unique": (
            open_,
            "a small range of coefficients fits equally well. The table gives one from its middle; other "
            "programs may give one from its edge.",
        ),
    }
    return [
        Note(code, f"At {_named(found)}, {text}", outcome.name, caution=code != "quantile_not_unique")
        for code, (found, text) in texts.items()
        if found
    ]


def _named(quantiles: Sequence[float]) -> str:
    return f"quantile{'s' * (len(quantiles) > 1)} {listed([f'{each:g}' for each in quantiles])}"
