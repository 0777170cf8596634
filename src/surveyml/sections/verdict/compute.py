"""Each challenger's gain over the regression, and the verdict in a sentence."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict

import numpy as np

from surveyml.models.base import Learner
from surveyml.sections.comparison import Comparison
from surveyml.sections.result import Findings
from surveyml.sections.verdict.gains import (
    UNKNOWN_GAIN,
    few_groups_notes,
    figure,
    gains_over_baseline,
    seen_rows_notes,
)
from surveyml.stats.metrics import r2
from surveyml.validation.challengers import BASELINE
from surveyml.validation.crossfit import CrossFit, Plan
from surveyml.validation.gains import Gain, Judge, Verdict, best_of, verdict_on


def verdict_findings(plan: Plan, fits: Mapping[str, CrossFit], failures: Mapping[str, str]) -> Findings:
    judge, challengers = Judge.of(plan), [name for name in fits if name != BASELINE]
    gains = gains_over_baseline(judge, {name: fit.held_out for name, fit in fits.items()})
    records = [
        {"model": name, **asdict(gains.get(name, UNKNOWN_GAIN)), "reason": failures.get(name)}
        for name in [*challengers, *failures]
    ]
    if gains:
        best, gain = best_of(gains)
        verdict = verdict_on(gain, plan.study.margin)
        summary = {"verdict": verdict, "best": best, **asdict(gain)}
        text = _sentence(verdict, fits[best].recipe.learner, gain, plan.study.margin)
        if all(
            r2(judge.targets, fit.held_out[judge.eligible], judge.rows.weights).value <= 0
            for fit in fits.values()
        ):
            text += " No model predicts better than the overall mean."
    else:
        summary = {"verdict": "inconclusive", "best": None, "gain": None, "low": None, "high": None}
        if challengers:
            text = "Too few test rows are independent of the training rows. Cross-validate instead."
        else:
            text = f"No challenger {'could be' if failures else 'was'} fitted, so there is no verdict."
    notes = seen_rows_notes(judge)
    if judge.able:
        notes += few_groups_notes(len(np.unique(judge.rows.groups)), "The verdict's interval")
    return Findings(summary | {"text": text, "verdict_rows": len(judge.rows)}, {"gains": records}, notes)


def _sentence(verdict: Verdict, best: Learner, gain: Gain, margin: float) -> str:
    size, low, high = (figure(value) for value in (abs(gain.gain), gain.low, gain.high))
    finding = (
        f"the best challenger, {best.title}, {'raises' if gain.gain >= 0 else 'lowers'} held-out R² by "
        f"{size} (95% interval for the best gain of any challenger: {low} to {high})."
    )
    if verdict == "no_meaningful_gain":
        return (
            f"Machine learning brings no meaningful gain: {finding} A gain of {figure(margin)} is unlikely "
            "for these models."
        )
    if verdict == "inconclusive":
        return f"The comparison is inconclusive: {finding} There may be no gain, or one as large as {high}."
    text = f"Machine learning predicts better than the regression: {finding}"
    if gain.high < margin:
        text += f" The gain is real but small: under the margin of {figure(margin)}."
    if best.linear:
        text += (
            " That model is linear too, so the gain comes from shrinkage, not from curves or interactions."
        )
    return text


def findings(run: Comparison, _: Findings) -> Iterator[Findings]:
    yield verdict_findings(run.plan, run.fits, run.failures)
