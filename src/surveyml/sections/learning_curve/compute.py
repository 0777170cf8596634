"""The table `learning_curve`: each model's error by the size of its training sample."""

from collections.abc import Iterator, Mapping

import numpy as np

from surveyml.errors import Note, listed
from surveyml.sections.comparison import Comparison
from surveyml.sections.learning_curve.subsamples import PARTS, SIZES, Step, learning_curve
from surveyml.sections.result import Findings
from surveyml.sections.verdict.standings import standings
from surveyml.stats.metrics import squared_errors
from surveyml.validation.challengers import BASELINE
from surveyml.validation.crossfit import CrossFit, Plan
from surveyml.validation.gains import Judge


def learning_findings(plan: Plan, fits: Mapping[str, CrossFit]) -> Findings:
    curve, judge, scored = learning_curve(plan, fits), Judge.of(plan), plan.rows.take(plan.scored)
    targets, records = plan.schema.targets(scored.outcome), []
    for size, steps, before in zip(SIZES, curve, [{}, *curve], strict=False):
        for record in standings(plan, {name: step.held_out for name, step in steps.items()}):
            step = steps[record["model"]]
            loss = float(np.average(squared_errors(targets, step.held_out), weights=scored.weights))
            sizes = {"model": record["model"], "share": size / PARTS, "rows": round(step.rows)}
            losses = {"training_loss": step.training_loss, "held_out_loss": loss}
            record["linear"] = fits[record["model"]].recipe.learner.linear
            records.append(sizes | losses | record | _growth(judge, record["model"], before, steps))
    notes = []
    if gaps := [name for name in fits if any(name not in steps for steps in curve)]:
        text = f"The learning curve leaves out the sample sizes at which {listed(gaps)} could not be fitted."
        notes.append(Note("learning_curve_gaps", text))
    return Findings(tables={"learning_curve": records}, notes=tuple(notes))


def _growth(
    judge: Judge, name: str, before: Mapping[str, Step], after: Mapping[str, Step]
) -> dict[str, float]:
    """How far a challenger's gain moved when the sample doubled, on the same held-out rows."""
    if name == BASELINE or not judge.able or not {name, BASELINE} <= before.keys() & after.keys():
        return dict.fromkeys(("growth", "growth_low", "growth_high"), np.nan)
    old, new = (
        judge.losses(at[BASELINE].held_out) - judge.losses(at[name].held_out) for at in (before, after)
    )
    growth = judge.gain_in(new - old, len(after) - 1)
    return {"growth": growth.gain, "growth_low": growth.low, "growth_high": growth.high}


def findings(run: Comparison, _: Findings) -> Iterator[Findings]:
    if run.plan.study.learning_curve:
        yield learning_findings(run.plan, run.fits)
