"""What the search of `regression_plus` found, and how much of the flexible models' gain it recovers."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from surveyml.errors import listed
from surveyml.language.terms import Part, Term
from surveyml.models.base import Fit
from surveyml.models.regression_plus import NAME, found_terms, with_terms
from surveyml.sample.sample import Records, Schema
from surveyml.sections.coefficients.compute import coefficient_findings
from surveyml.sections.comparison import Comparison
from surveyml.sections.result import Findings
from surveyml.sections.verdict.gains import gains_over_baseline
from surveyml.validation.challengers import BASELINE
from surveyml.validation.crossfit import CrossFit, Plan
from surveyml.validation.gains import PairedComparison
from surveyml.validation.pooled_regression import regress

_STATISTICS = ("rows", "penalised", "draws", "plausible_values")
_INFERENCES = ("p", "low", "high")
"""What would overstate the evidence for terms that were chosen on the same rows."""


def findings(run: Comparison, earlier: Findings) -> Iterator[Findings]:
    """The table `added_terms`, the found model's coefficients, and the terms that refit it."""
    if NAME not in run.fits:
        return
    plan, crossed, paired = run.plan, run.fits[NAME], PairedComparison.of(run.plan)
    found = found_terms(plan.schema, crossed.final.fit.setting)
    terms, is_cause = with_terms(plan.schema.terms, found), earlier.summary["cause"] == "missing_terms"
    gains = is_cause or (paired.able and paired.gain(run.fits[BASELINE].held_out, crossed.held_out).is_clear)
    summary = {"refit_terms": [term.name for term in terms], "terms_gain": bool(found and gains)}
    yield Findings(summary | _recovery(plan, run.fits), {"added_terms": added_terms(plan.schema, crossed)})
    if found:
        yield _coefficients(plan, terms, found)


def deferring_to_search(assumptions: Findings, earlier: Findings) -> Findings:
    """The checks, with a failed linearity check leaving the advice to the search, which held-out rows judge.

    The check tests one variable at a time, so an interaction or another variable's curve can pass for a bend.
    """
    if "terms_gain" not in earlier.summary or not any(note.code == "linearity" for note in assumptions.notes):
        return assumptions
    bent = [row["variable"] for row in assumptions.tables["linearity"] if row["status"] == "failed"]
    found = [row["term"] for row in earlier.tables["added_terms"] if row["in_model"]]
    advice = (
        f"adds {listed(found)}"
        if earlier.summary["terms_gain"]
        else "finds no term that clearly gains on held-out rows"
    )
    text = (
        f"The residuals bend with {listed([name or 'the fitted values' for name in bent])}. The search, "
        f"which weighs curves and interactions together, {advice}."
    )
    checks = [
        row | {"text": text} if row["check"] == "linearity" else row
        for row in assumptions.tables["assumptions"]
    ]
    notes = [replace(n, text=text, caution=False) if n.code == "linearity" else n for n in assumptions.notes]
    return replace(assumptions, tables={**assumptions.tables, "assumptions": checks}, notes=tuple(notes))


def added_terms(schema: Schema, crossed: CrossFit) -> Records:
    """Every term that some fit chose: the final model's first, in the order found."""
    final = _path(schema, crossed.final.fit)
    folds = [_path(schema, fold.fit) for fold in crossed.folds]
    variables = [[set(term.variables) for term, _ in path.values()] for path in folds]
    records: Records = []
    for key, (term, gain) in {key: path[key] for path in [final, *folds, final] for key in path}.items():
        gains = [path[key][1] for path in folds if key in path]
        titles = [schema.predictors[schema.position(part.variable)].title for part in term.parts]
        records.append(
            {
                "term": term.name,
                "folds_chosen": len(gains),
                "gain": gain if key in final else float(np.mean(gains)),
                "in_model": key in final,
                "kind": _kind(term),
                "folds_in_any_form": sum(set(term.variables) in each for each in variables),
                "variables": list(term.variables),
                "labels": titles,
            }
        )
    return records[: len(final)] + sorted(records[len(final) :], key=lambda row: -row["folds_chosen"])


def _path(schema: Schema, fit: Fit) -> dict[frozenset[Part], tuple[Term, float]]:
    """A fit's found terms with their gains, by their parts, since `a:b` and `b:a` are one."""
    steps = zip(found_terms(schema, fit.setting), fit.tables["term_search_path"], strict=True)
    return {frozenset(term.parts): (term, step["gain"]) for term, step in steps}


def _kind(term: Term) -> str:
    if len(term.parts) > 1:
        return "interaction"
    return "categories" if term.parts[0].transform == "factor" else "curve"


def _recovery(plan: Plan, fits: Mapping[str, CrossFit]) -> dict[str, Any]:
    """The share of the best other challenger's gain, which means something only if that gain is clear."""
    gains = gains_over_baseline(PairedComparison.of(plan), {name: fit.held_out for name, fit in fits.items()})
    if len(gains) > 1:
        own = gains.pop(NAME).gain
        best = max(gains, key=lambda name: gains[name].gain)
        if gains[best].is_clear:
            return {"recovered": own / gains[best].gain, "recovered_from": best}
    return {"recovered": None, "recovered_from": None}


def _coefficients(plan: Plan, terms: Sequence[Term], found: Sequence[Term]) -> Findings:
    findings = coefficient_findings(regress(plan, terms), NAME)
    names = {term.name for term in found}
    coefficients = [
        {name: np.nan if name.rpartition("_")[2] in _INFERENCES else value for name, value in row.items()}
        | {"found_by_search": row["whole_term"] in names}
        for row in findings.tables["coefficients"]
    ]
    fit = [row for row in findings.tables["fit"] if row["statistic"] in _STATISTICS]
    # These notes are about one table; whatever also afflicts the user's regression is a caution there.
    notes = tuple(replace(note, caution=False) for note in findings.notes)
    return Findings(tables={"coefficients": coefficients, "fit": fit}, notes=notes)
