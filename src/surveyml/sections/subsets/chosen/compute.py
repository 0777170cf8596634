"""One model's coefficients after a search, and the coefficients averaged over models."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy.special import stdtrit

from surveyml.arrays import Flags
from surveyml.errors import Note
from surveyml.sample.sample import Records
from surveyml.sections.coefficients.compute import coefficient_table, covariance_table, fit_table, ratios
from surveyml.sections.coefficients.notes import regression_notes
from surveyml.sections.result import Findings
from surveyml.sections.subsets import SELECTED
from surveyml.sections.subsets.search.candidates import hierarchy
from surveyml.sections.subsets.search.data import FullModelTests, SearchData
from surveyml.sections.subsets.search.requirements import LEVEL
from surveyml.sections.subsets.search.selection import Selection
from surveyml.validation.crossfit import Plan
from surveyml.validation.pooled_regression import regress


def model_findings(data: SearchData, plan: Plan, mask: Flags, tests: FullModelTests) -> Findings:
    """The tables `coefficients`, `covariance` and `fit`, pooled over imputations if there are gaps."""
    candidates = data.candidates
    regression = regress(plan, candidates.terms_of(mask))
    places = {candidates.basis.headings[source].name: at for at, source in enumerate(candidates.sources, 1)}
    searched, kept = int((data.problem.owners >= 0).sum()), {term.name for term in candidates.kept}
    needed = {regression.terms[at].name for at in np.flatnonzero(hierarchy(regression.terms).any(axis=0))}
    rows = []
    for row in coefficient_table(regression):
        is_slope = row["role"] == "slope"
        if is_slope and row["whole_term"] not in kept:
            row |= _corrected(row, searched)
            row |= ratios(data.family, row)
        # Beside its own power or product, a coefficient is the slope at zero, which is not tested there.
        tested = is_slope and row["term"] in places and row["whole_term"] not in needed
        rows.append(row | {"full_model_p": float(tests.columns[places[row["term"]]]) if tested else np.nan})
    statistics = {k: v for k, v in regression.statistics().items() if k in ("rows", "penalised", "draws")}
    tables = {"coefficients": rows, "covariance": covariance_table(regression), "fit": fit_table(statistics)}
    notes = list(regression_notes(regression))
    if np.isnan(tests.terms[mask]).any():
        text = (
            "Some terms have no test in the model with every candidate, which here has too few rows, "
            "separated classes or terms that overlap exactly, or would not fit in the time limit."
        )
        notes.append(Note("no_full_model", text))
    plain = {
        name: [
            {"model": SELECTED} | {k: v for k, v in row.items() if not k.startswith("robust_")}
            for row in table
        ]
        for name, table in tables.items()
    }
    return Findings(tables=plain, notes=tuple(notes))


def _corrected(row: Mapping[str, Any], comparisons: int) -> dict[str, float]:
    """A coefficient's own p-value and interval, both with Bonferroni's correction, so that they agree."""
    df = np.inf if np.isnan(row["df"]) else row["df"]
    reach = float(stdtrit(df, 1 - LEVEL / 2 / comparisons)) * row["se"]
    p = float(np.minimum(row["p"] * comparisons, 1))
    return {"p": p, "low": row["estimate"] - reach, "high": row["estimate"] + reach}


def averaged_rows(run: Selection) -> Records:
    """Coefficients averaged by Akaike weight: with zero where a term is absent, and where it is present."""
    data, averages, candidates = run.spec.data, run.averages, run.spec.data.candidates
    intercept, slopes = candidates.own_units(averages.beta / averages.total)
    intercept += data.offset
    weights = np.append(averages.terms / averages.total, 1.0)[data.problem.owners[1:]]
    words = {"term": "Intercept", "label": "Intercept", "level": ""}
    rows = [words | {"estimate": intercept, "when_present": intercept}]
    for source, weight in sorted(zip(candidates.sources.tolist(), weights.tolist(), strict=True)):
        heading, slope = candidates.basis.headings[source], float(slopes[source])
        words = {"term": heading.name, "label": heading.label, "level": heading.level}
        rows.append(words | {"estimate": slope, "when_present": slope / weight if weight > 1e-12 else np.nan})
    return rows
