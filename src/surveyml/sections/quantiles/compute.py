"""Quantile regressions on the regression's terms: the table `quantiles`."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from surveyml.errors import FitError, Note, listed
from surveyml.inference.estimates import Estimates
from surveyml.models.regression import Regression
from surveyml.models.regression.quantile import QuantileFit, fit_quantile
from surveyml.runtime import workers
from surveyml.sample.sample import Records, Schema
from surveyml.sections.coefficients.compute import coefficient_rows
from surveyml.sections.coefficients.notes import distinct_notes
from surveyml.sections.result import Findings
from surveyml.validation.pooled_regression import PooledRegression

_MIN_BEYOND, _TIED_SHARE = 10, 0.05


def quantile_findings(regression: PooledRegression, quantiles: Sequence[float]) -> Findings:
    """One row per quantile and coefficient, pooled as the regression is. Any number is taken as it stands."""
    schema, wanted = regression.schema, sorted(set(quantiles))
    if not schema.family.least_squares:
        schema = replace(schema, outcome=replace(schema.outcome, family=""))
        regression = PooledRegression.of(schema, regression.imputations, regression.terms)
    each = regression.each(lambda mean: _fit_all(schema, mean, wanted))
    means, table = regression.coefficients(), Records()
    standardisers = np.array([analysis.fit.standardisers for analysis in regression.analyses])
    for quantile in (q for q in wanted if all(q in fits for fits, _ in each)):
        own = [fits[quantile] for fits, _ in each]
        unknown = 0 if means.df else np.nan
        pooled = regression.pool(
            [Estimates(f.estimates, np.diag(f.variances + unknown), means.df) for f in own]
        )
        standardised = (standardisers * [fit.estimates for fit in own]).mean(axis=0)
        rows = coefficient_rows(schema, regression.first, pooled)
        table += [
            {"quantile": quantile} | row | {"standardised": beta, "least_squares": mean}
            for row, beta, mean in zip(rows, standardised.tolist(), means.values.tolist(), strict=True)
        ]
    return Findings(tables={"quantiles": table}, notes=distinct_notes(notes for _, notes in each))


def _fit_all(
    schema: Schema, mean: Regression, quantiles: Sequence[float]
) -> tuple[dict[float, QuantileFit], list[Note]]:
    attempts = workers.threaded(lambda quantile: _attempt(mean, quantile), quantiles)
    fits = {q: fit for q, fit in zip(quantiles, attempts, strict=True) if isinstance(fit, QuantileFit)}
    return fits, [each for each in attempts if isinstance(each, Note)] + _notes(schema, len(mean.rows), fits)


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
    return f"{'quantiles' if quantiles[1:] else 'quantile'} {listed([f'{each:g}' for each in quantiles])}"
