"""One model's coefficients, with the p-values and intervals that hold after a search."""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from surveyml.arrays import Flags, Floats
from surveyml.errors import Note
from surveyml.language.terms import Term
from surveyml.models.base import Model
from surveyml.models.regression import fit_regression
from surveyml.outcomes.family import Family
from surveyml.sample.sample import Records
from surveyml.sections.coefficients.compute import coefficient_table, fit_table, ratios
from surveyml.sections.coefficients.notes import regression_notes
from surveyml.sections.result import Findings, marked
from surveyml.sections.subsets.candidates import hierarchy
from surveyml.sections.subsets.data import SearchData
from surveyml.sections.subsets.suitability import LEVEL
from surveyml.solvers.subsets.found import Averages
from surveyml.solvers.subsets.logit import FLAT
from surveyml.validation.crossfit import Plan
from surveyml.validation.pooled_regression import regress

SELECTED = "selected"


@dataclass(frozen=True)
class AfterSearch:
    """Bonferroni-corrected p-values from the full model, which no search chose. NaN where it has none."""

    terms: Floats
    columns: Floats


def after_search(data: SearchData, wanted: Flags) -> AfterSearch:
    """A term is tested without the terms that need it, beside which its coefficient depends on an origin."""
    owners, needs = data.problem.owners, data.problem.needs
    terms, columns = np.full(len(needs), np.nan), np.full(len(owners), np.nan)
    if len(owners) >= data.problem.rows - 1:
        return AfterSearch(terms, columns)
    needed = data.problem.dependants > 0
    for own in [~needed, *np.eye(len(needs), dtype=bool)[wanted & needed]]:
        inference = data.infer(~(needs @ own)[None])
        if inference.fits.separated[0] and _unbounded(data, inference.fits.inverse[0]).all():
            continue
        usable = ~(_unbounded(data, inference.fits.inverse[0]) & inference.fits.separated[0])
        own_columns = np.append(own, (own == ~needed).all())[owners]
        columns[own_columns] = np.where(usable, inference.column_p()[0], np.nan)[own_columns]
        trusted = np.bincount(owners[owners >= 0], ~usable[owners >= 0]) == 0
        terms[own] = np.where(trusted | (not data.rows.design_based), inference.term_p()[0], np.nan)[own]
    columns[owners >= 0] *= (owners >= 0).sum()
    return AfterSearch(np.minimum(terms * len(needs), 1), np.minimum(columns, 1))


def _unbounded(data: SearchData, inverse: Floats) -> Flags:
    """The coefficients that separation sends to infinity."""
    return np.asarray(np.diag(inverse) * data.problem.rows > FLAT)


def model_findings(data: SearchData, plan: Plan, mask: Flags, p: AfterSearch) -> tuple[Findings, Model]:
    """The tables `coefficients` and `fit`, pooled over imputations where the variables have gaps."""
    schema, terms = plan.schema, data.candidates.terms_of(mask)
    regression = regress(plan, terms)
    statistics = {k: v for k, v in regression.statistics().items() if k in ("rows", "penalised", "draws")}
    rows = [
        {k: v for k, v in row.items() if not k.startswith("robust_")} for row in coefficient_table(regression)
    ]
    _correct(rows, data, terms, p, schema.family)
    notes = list(regression_notes(regression))
    if np.isnan(p.terms[mask]).any():
        text = (
            "Some p-values are missing. After a search they come from the model with every candidate, which "
            "here has too few rows, separated classes or terms that overlap exactly."
        )
        notes.append(Note("no_full_model", text))
    tables = {
        "coefficients": marked(rows, model=SELECTED),
        "fit": marked(fit_table(statistics), model=SELECTED),
    }
    return Findings(tables=tables, notes=tuple(notes)), fit_regression(schema, data.rows, terms).model


def _correct(rows: Records, data: SearchData, terms: list[Term], p: AfterSearch, family: Family) -> None:
    """Put in the corrected p-values, and widen the searched terms' intervals by the same correction.

    Beside its own power or product, a coefficient is the slope at zero, which no corrected p-value tests.
    """
    candidates, owners = data.candidates, data.problem.owners
    places = {candidates.basis.headings[source].name: at for at, source in enumerate(candidates.sources, 1)}
    built_on = {terms[place].name for place in np.flatnonzero(hierarchy(terms).any(axis=0)).tolist()}
    for row in rows:
        place = places.get(row["term"]) if row["role"] == "slope" else None
        row["p"] = np.nan if place is None or row["whole_term"] in built_on else float(p.columns[place])
        if place is not None and owners[place] >= 0:
            df = np.inf if np.isnan(row["df"]) else row["df"]
            reach = float(stdtrit(df, 1 - LEVEL / 2 / (owners >= 0).sum())) * row["se"]
            row["low"], row["high"] = row["estimate"] - reach, row["estimate"] + reach
            row |= ratios(family, row)


def term_rows(
    data: SearchData, mask: Flags, averages: Averages, p: AfterSearch, shares: Floats | None
) -> Records:
    """The table `terms`, in the user's order. `shares` are of the bootstrap samples that chose each term."""
    candidates = data.candidates
    labels = {heading.term: heading.label for heading in candidates.basis.headings}
    numbers = {int(place): number for number, place in enumerate(candidates.optional)}
    return [
        {
            "term": term.name,
            "label": labels[term.name],
            "kept": at is None,
            "chosen": at is None or bool(mask[at]),
            "inclusion_weight": 1.0 if at is None else min(float(averages.terms[at] / averages.total), 1.0),
            "bootstrap_share": np.nan if shares is None else 1.0 if at is None else float(shares[at]),
            "p": np.nan if at is None else float(p.terms[at]),
        }
        for term, at in ((term, numbers.get(place)) for place, term in enumerate(candidates.every))
    ]


def averaged_rows(data: SearchData, averages: Averages) -> Records:
    """Coefficients averaged by Akaike weight: with zero where a term is absent, and where it is present."""
    candidates = data.candidates
    intercept, slopes = candidates.own_units(averages.beta / averages.total)
    intercept += 0 if data.problem.logistic else data.mean
    weights = np.append(averages.terms / averages.total, 1.0)[data.problem.owners[1:]]
    words = {"term": "Intercept", "label": "Intercept", "level": ""}
    rows = [words | {"estimate": intercept, "when_present": intercept}]
    for source, weight in sorted(zip(candidates.sources.tolist(), weights.tolist(), strict=True)):
        heading, slope = candidates.basis.headings[source], float(slopes[source])
        words = {"term": heading.name, "label": heading.label, "level": heading.level}
        rows.append(words | {"estimate": slope, "when_present": slope / weight if weight > 1e-12 else np.nan})
    return rows
