"""Measurement error: the coefficients extrapolated to none, and the comparison as more is added."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from surveyml.errors import FitError, Note
from surveyml.models.regression import Regression
from surveyml.models.regression.inference import uncertainty
from surveyml.sample.sample import Records, Schema
from surveyml.sections.coefficients.compute import coefficient_rows
from surveyml.sections.comparison import Comparison
from surveyml.sections.importance.compute import importance_findings
from surveyml.sections.measurement_error.reliabilities import Reliability, reliabilities_of
from surveyml.sections.measurement_error.simex import ADDED, errors_like, simex
from surveyml.sections.result import Findings, marked
from surveyml.sections.verdict.standings import standings, with_stack
from surveyml.validation.challengers import BASELINE
from surveyml.validation.crossfit import CrossFit, Plan, cross_fit
from surveyml.validation.stack import Stacking

REFITTED = (0.5, 1.0, 2.0)
"""The multiples of the present error variance at which the whole comparison is run again."""


def simex_findings(
    schema: Schema, fit: Regression, reliabilities: Mapping[str, Reliability], seed: int
) -> Findings:
    """The tables `reliabilities`, `simex` and `simex_path`."""
    tables: dict[str, Records] = {
        "reliabilities": [
            {"variable": name, "reliability": each.value, "source": "alpha" if each.is_alpha else "given"}
            for name, each in reliabilities.items()
        ]
    }
    try:
        found = simex(fit, _by_position(schema, reliabilities), seed)
    except (FitError, np.linalg.LinAlgError) as error:
        text = f"The coefficients cannot be corrected for measurement error: {str(error).rstrip('.')}."
        asked = any(each.asked for each in reliabilities.values())
        return Findings(tables=tables, notes=(Note("simex_failed", text, caution=asked),))
    rows = coefficient_rows(schema, fit, found.estimates, found.covariance, uncertainty(fit).df)
    unreliable = {term.name for term in schema.terms if reliabilities.keys() & term.variables}
    tables["simex"] = [
        {name: value for name, value in row.items() if name != "standardised"}
        | {"uncorrected": naive, "quadratic": quadratic, "has_error": row["whole_term"] in unreliable}
        for row, naive, quadratic in zip(rows, fit.estimates, found.quadratic, strict=True)
    ]
    tables["simex_path"] = [
        {"term": row["term"], "class": row.get("class"), "added": added, "estimate": estimate}
        for row, path in zip(rows, found.path.T, strict=True)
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
        fit = run.pooled.first.fit if run.pooled else run.regression
        yield simex_findings(plan.schema, fit, reliabilities, plan.study.seed)
    if any(each.asked for each in reliabilities.values()):
        yield added_error_findings(plan, run.fits, reliabilities, found.tables.get("importance", []))
