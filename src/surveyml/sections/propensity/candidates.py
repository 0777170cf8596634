"""Each model's weights, the choice of those that balance best, and the findings on them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from surveyml.arrays import Ints
from surveyml.errors import InputError, Note, listed
from surveyml.models.regression_plus import NAME as SEARCHED
from surveyml.sample.sample import Records, Rows, Sample
from surveyml.sections.found_terms.compute import added_terms
from surveyml.sections.performance.compute import failure_findings, plan_findings
from surveyml.sections.performance.scoring import Scored
from surveyml.sections.propensity.balance import Balance
from surveyml.sections.propensity.estimates import Propensities, calibrated
from surveyml.sections.propensity.overlap import overlap_findings
from surveyml.sections.result import Findings, marked
from surveyml.sections.weights.compute import spread_of
from surveyml.stats.metrics import auc
from surveyml.stats.weighting import MIN_IN_CLASS, Adjustment, adjust, design_effect
from surveyml.validation.challengers import BASELINE
from surveyml.validation.crossfit import CrossFit, Plan
from surveyml.validation.pipeline import Recipe

MAX_USUAL_IMBALANCE = 0.1
"""The customary limit for a standardised difference."""


@dataclass(frozen=True)
class Candidate:
    """One model of response, with its held-out propensities and the weights that they give."""

    title: str
    propensities: Propensities
    adjustment: Adjustment
    brier: float

    @classmethod
    def of(cls, sample: Sample, crossed: CrossFit, flagged: Ints) -> Self:
        study, rows, estimates = sample.study, sample.rows, calibrated(sample, crossed, flagged)
        classes = study.classes if study.weighting == "class" else None
        adjustment = adjust(estimates.held_out, rows.outcome == 1, rows.weights, study.trim, classes)
        brier = float(np.average((rows.outcome - estimates.held_out) ** 2, weights=rows.weights))
        return cls(crossed.recipe.learner.title, estimates, adjustment, brier)

    def scores(self, rows: Rows) -> dict[str, Any]:
        responded = rows.outcome == 1
        effect = design_effect((rows.weights * self.adjustment.factors)[responded])
        return {
            "design_effect": effect,
            "effective_rows": responded.sum() / effect,
            "auc": auc(responded, self.propensities.held_out, rows.weights).value,
            "brier": self.brier,
            "calibration_slope": self.propensities.slope,
        }


@dataclass(frozen=True)
class ResponseModels:
    """What `propensity` has fitted, as its sections see it."""

    sample: Sample
    plan: Plan
    recipes: Sequence[Recipe]
    fits: Mapping[str, CrossFit]
    failures: Mapping[str, str]
    flagged: Ints
    """The positions of the predictors that have an indicator of their gaps."""

    @cached_property
    def candidates(self) -> dict[str, Candidate]:
        return {name: Candidate.of(self.sample, fit, self.flagged) for name, fit in self.fits.items()}

    @cached_property
    def balance(self) -> Balance:
        factors = {name: each.adjustment.factors for name, each in self.candidates.items()}
        return Balance.of(self.sample.schema, self.sample.rows, factors)

    @property
    def eligible(self) -> list[str]:
        """The models that may give the weights. If `--models` omits the regression, it is only shown."""
        asked = self.sample.study.models
        only_shown = asked and not any(model in (BASELINE, "all") for model in asked)
        if eligible := [name for name in self.fits if not (only_shown and name == BASELINE)]:
            return eligible
        reasons = "; ".join(f"{name}: {reason.rstrip('.')}" for name, reason in self.failures.items())
        raise InputError(f"No model of response could be fitted ({reasons}).", "models")

    @cached_property
    def chosen(self) -> str:
        """The eligible model whose weights leave the smallest maximum imbalance."""
        return min(self.eligible, key=lambda name: round(self.balance.summary(name)["imbalance"], 9))


def propensity_findings(run: ResponseModels, _: Findings) -> list[Findings]:
    sample, candidates, balance, chosen = run.sample, run.candidates, run.balance, run.chosen
    rows, own = sample.rows, candidates[chosen]
    responded, factors = rows.outcome == 1, own.adjustment.factors
    scores = {name: balance.summary(name) | each.scores(rows) for name, each in candidates.items()}
    sharpest = min(candidates, key=lambda name: candidates[name].brier)
    overlap = overlap_findings(sample.schema, rows, candidates[sharpest].propensities.held_out, sharpest)
    summary = {
        "model": chosen,
        "candidates": run.eligible,
        "flagged": [sample.schema.predictors[place].name for place in run.flagged],
        "response_rate": float(np.average(responded, weights=rows.weights)),
        **scores[chosen],
        **{f"{name}_before": value for name, value in balance.summary().items()},
        "balance_terms": len(balance.before),
        "imbalance_by_chance": balance.by_chance(rows.weights, factors),
        **spread_of(rows.weights[responded], factors[responded], own.adjustment.trimmed),
    }
    calibration = Scored(sample.schema, rows, own.propensities.held_out[:, None]).calibration()
    tables = {
        "models": [
            {"model": name, "title": each.title, "chosen": name == chosen, **scores[name], "reason": None}
            for name, each in candidates.items()
        ],
        "balance": [record for name in candidates for record in balance.records(name)],
        "calibration": marked(calibration, model=chosen),
        "propensity_classes": _classes(rows, own),
        "added_terms": added_terms(run.plan.schema, run.fits[SEARCHED]) if SEARCHED in run.fits else [],
    }
    notes = _notes(sample, {**summary, **overlap.summary}, len(tables["propensity_classes"]))
    return [
        overlap,
        Findings(summary, tables, notes),
        plan_findings(run.plan),
        failure_findings(run.plan, run.recipes, run.failures),
    ]


def _classes(rows: Rows, candidate: Candidate) -> Records:
    if (classes := candidate.adjustment.classes) is None:
        return []
    propensities, factors, records = candidate.propensities.held_out, candidate.adjustment.factors, Records()
    for number in range(classes.max() + 1):
        own = classes == number
        span = {"class": number + 1, "from": propensities[own].min(), "to": propensities[own].max()}
        sizes = {"rows": int(own.sum()), "respondents": int(rows.outcome[own].sum())}
        rate = np.average(rows.outcome[own], weights=rows.weights[own])
        records.append(span | sizes | {"response_rate": rate, "adjustment": factors[own].max()})
    return records


def _notes(sample: Sample, summary: Mapping[str, Any], classes: int) -> tuple[Note, ...]:
    study, notes = sample.study, []
    if summary["imbalance"] > max(MAX_USUAL_IMBALANCE, summary["imbalance_by_chance"]):
        text = (
            f"After weighting, respondents still differ from the sample by {summary['imbalance']:.2f} "
            f"standard deviations on {summary['imbalance_on']}."
        )
        if summary["overlap"] != "poor":
            remedies = ["more --classes"] if classes else []
            if not classes and study.trim < 1:
                remedies.append("less trimming (--trim 1)")
            text += f" Try {listed([*remedies, 'other --models', 'a term for it in -x'], 'or')}."
        notes.append(Note("imbalance_remains", text, caution=True))
    if 0 < classes < study.classes:
        text = (
            f"The {study.classes} classes were merged into {classes}, so that each has at least "
            f"{MIN_IN_CLASS} respondents and its own range of propensities."
        )
        notes.append(Note("classes_merged", text))
    return tuple(notes)
