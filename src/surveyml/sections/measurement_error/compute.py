"""Measurement error: the coefficients extrapolated to none, and the comparison as more is added."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from surveyml.errors import FitError, Note
from surveyml.inference.estimates import Estimates
from surveyml.sample.sample import Records, Schema
from surveyml.sections.coefficients.compute import coefficient_rows
from surveyml.sections.comparison import Comparison
from surveyml.sections.importance.compute import importance_findings
from surveyml.sections.measurement_error.reliabilities import Reliability, reliabilities_of
from surveyml.sections.measurement_error.simex import ADDED, errors_like, quadratic_extrapolation, simex
from surveyml.sections.result import Findings, marked
from surveyml.sections.verdict.standings import standings, with_stack
from surveyml.validation.challengers import BASELINE
from surveyml.validation.crossfit import CrossFit, Plan, cross_fit
from surveyml.validation.pooled_regression import PooledRegression
from surveyml.validation.stack import Stacking

REFITTED = (0.5, 1.0, 2.0)
"""The multiples of the present error variance at which the whole comparison is run again."""


def simex_findings(
    regression: PooledRegression, reliabilities: Mapping[str, Reliability], seed: int
) -> Findings:
    """The tables `reliabilities`, `simex` and `simex_path`, pooled as the regression is."""
    schema, naive = regression.schema, regression.coefficients()
    tables: dict[str, Records] = {
        "reliabilities": [
            {"variable": name, "reliability": each.value, "source": "alpha" if each.is_alpha else "given"}
            for name, each in reliabilities.items()
        ]
    }
    try:
        each = regression.each(lambda fit: simex(fit, _by_position(schema, reliabilities), seed))
    except (FitError, np.linalg.LinAlgError) as error:
        text = f"The coefficients cannot be corrected for measurement error: {str(error).rstrip('.')}."
        return Findings(tables=tables, notes=(Note("simex_failed", text, caution=True),))
    corrected = regression.pool([Estimates(one.estimates, one.covariance, naive.df) for one in each])
    rows = marked(coefficient_rows(schema, regression.first, corrected), model=BASELINE)
    paths = np.mean([one.path for one in each], axis=0)
    unreliable = {term.name for term in schema.terms if reliabilities.keys() & term.variables}
    tables["simex"] = [
        row | {"uncorrected": before, "quadratic": usual, "has_error": row["whole_term"] in unreliable}
        for row, before, usual in zip(rows, naive.values, quadratic_extrapolation(paths), strict=True)
    ]
    tables["simex_path"] = [
        {"term": row["term"], "class": row.get("class"), "added": added, "estimate": estimate}
        for row, path in zip(rows, paths.T, strict=True)
        for added, estimate in zip(ADDED, path, strict=True)
    ]
    return Findings(tables=tables)


def added_error_findings(
    plan: Plan,
    fits: Mapping[str, CrossFit],
    reliabilities: Mapping[str, Reliability],
    importance: Records,
) -> Findings:
    """The tables `error_scores` and `error_importance`. `importance` is that of the rows as they are."""
    by_position = _by_position(plan.schema, reliabilities)
    errors = errors_like(plan.rows, by_position, np.random.default_rng(plan.study.seed + 6))
    recipes = [replace(crossed.recipe, threshold=0.5) for crossed in fits.values()]
    scores, importances, notes = _scores(plan, fits, 0.0), marked(importance, added=0.0), []
    for added in REFITTED:
        values = plan.rows.values.copy()
        values[:, list(by_position)] += np.sqrt(added) * errors
        noisy = replace(plan, rows=replace(plan.rows, values=values))
        refits, failures = cross_fit(noisy, recipes)
        scores += _scores(noisy, refits, added)
        for name, reason in failures.items():
            text = f"With added error, {name} could not always be fitted: {reason.rstrip('.')}."
            notes.append(Note("added_error_failed", text))
        if importance and BASELINE in refits:
            methods = {row["model"]: row["method"] for row in importance if row["model"] in refits}
            found = importance_findings(noisy, refits, methods)
            importances += marked(found.tables["importance"], added=added)
    return Findings(tables={"error_scores": scores, "error_importance": importances}, notes=tuple(notes))


def _scores(plan: Plan, fits: Mapping[str, CrossFit], added: float) -> Records:
    stacking = Stacking.of(plan, fits)
    return marked(standings(stacking, with_stack(stacking)), added=added)


def _by_position(schema: Schema, reliabilities: Mapping[str, Reliability]) -> dict[int, float]:
    return {schema.position(name): each.value for name, each in reliabilities.items()}


def findings(run: Comparison, found: Findings) -> Iterator[Findings]:
    plan, reliabilities = run.plan, reliabilities_of(run.sample)
    if reliabilities:
        yield simex_findings(run.regression, reliabilities, plan.study.seed)
        yield added_error_findings(plan, run.fits, reliabilities, found.tables.get("importance", []))
