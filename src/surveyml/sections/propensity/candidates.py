"""Each model's weights, the choice among them by balance, and what there is to say of the chosen ones."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from surveyml.arrays import Ints
from surveyml.errors import Note, listed
from surveyml.sample.sample import Records, Rows, Sample
from surveyml.sections.performance.scoring import Scored
from surveyml.sections.propensity.balance import Balance
from surveyml.sections.propensity.estimates import Propensities, calibrated
from surveyml.sections.propensity.overlap import overlap_findings
from surveyml.sections.result import Findings, marked
from surveyml.stats.metrics import auc
from surveyml.stats.weighting import MIN_IN_CLASS, Adjustment, adjust, design_effect
from surveyml.validation.challengers import with_article
from surveyml.validation.crossfit import CrossFit

WELL_BALANCED = 0.1
"""The customary limit for a standardised difference."""


@dataclass(frozen=True)
class Candidate:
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


def candidate_findings(
    sample: Sample, candidates: Mapping[str, Candidate], balance: Balance, chosen: str
) -> list[Findings]:
    rows, own = sample.rows, candidates[chosen]
    responded, factors = rows.outcome == 1, own.adjustment.factors
    scores = {name: balance.summary(name) | each.scores(rows) for name, each in candidates.items()}
    sharpest = min(candidates, key=lambda name: candidates[name].brier)
    overlap = overlap_findings(sample.schema, rows, candidates[sharpest].propensities.held_out, sharpest)
    summary = {
        "model": chosen,
        "respondents": int(responded.sum()),
        "response_rate": float(np.average(responded, weights=rows.weights)),
        **scores[chosen],
        **{f"{name}_before": value for name, value in balance.summary().items()},
        "design_effect_before": design_effect(rows.weights[responded]),
        "balance_terms": len(balance.before),
        "imbalance_by_chance": balance.by_chance(rows.weights, factors),
        "trimmed": own.adjustment.trimmed,
        "adjustments": np.quantile(factors[responded], [0, 0.25, 0.5, 0.75, 1]).tolist(),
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
    }
    notes = _notes(sample, {**summary, **overlap.summary}, len(tables["propensity_classes"]))
    return [
        overlap,
        Findings(summary | {"text": _sentence(summary, with_article(chosen, own.title))}, tables, notes),
    ]


def _classes(rows: Rows, candidate: Candidate) -> Records:
    if (classes := candidate.adjustment.classes) is None:
        return []
    propensities, records = candidate.propensities.held_out, []
    for number in range(classes.max() + 1):
        own = classes == number
        records.append(
            {
                "class": number + 1,
                "from": propensities[own].min(),
                "to": propensities[own].max(),
                "rows": int(own.sum()),
                "respondents": int(rows.outcome[own].sum()),
                "response_rate": np.average(rows.outcome[own], weights=rows.weights[own]),
                "adjustment": candidate.adjustment.factors[own].max(),
            }
        )
    return records


def _sentence(summary: Mapping[str, Any], title: str) -> str:
    return (
        f"Weights from {title} take the largest imbalance between the {summary['respondents']:,} "
        f"respondents and the whole sample from {summary['imbalance_before']:.2f} to "
        f"{summary['imbalance']:.2f} standard deviations, with a design effect of "
        f"{summary['design_effect']:.2f} (effective sample size {summary['effective_rows']:,.0f})."
    )


def _notes(sample: Sample, summary: Mapping[str, Any], classes: int) -> tuple[Note, ...]:
    study, notes = sample.study, []
    if summary["imbalance"] > max(WELL_BALANCED, summary["imbalance_by_chance"]):
        text = (
            f"After weighting, respondents still differ from the sample by {summary['imbalance']:.2f} "
            f"standard deviations on {summary['imbalance_on']}."
        )
        if summary["overlap"] != "poor":
            remedies = ["more --classes"] if classes else ["less trimming (--trim 1)"] * (study.trim < 1)
            text += f" Try {listed([*remedies, 'other --models', 'a term for it in -x'], 'or')}."
        notes.append(Note("imbalance_remains", text, caution=True))
    if 0 < classes < study.classes:
        text = (
            f"The {study.classes} classes were merged into {classes}, so that each has at least "
            f"{MIN_IN_CLASS} respondents and its own range of propensities."
        )
        notes.append(Note("classes_merged", text))
    return tuple(notes)
