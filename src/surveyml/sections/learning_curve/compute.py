"""The table `learning_curve`: each model's error by the size of its training sample."""

from collections.abc import Iterator, Mapping

import numpy as np

from surveyml.errors import Note, listed
from surveyml.sections.comparison import Comparison
from surveyml.sections.learning_curve.subsamples import PARTS, SIZES, Step, learning_curve
from surveyml.sections.result import Findings
from surveyml.sections.verdict.standings import standings, with_stack
from surveyml.stats.metrics import squared_errors
from surveyml.validation.challengers import BASELINE
from surveyml.validation.gains import PairedComparison
from surveyml.validation.stack import STACK


def findings(run: Comparison, _: Findings) -> Iterator[Findings]:
    if not run.plan.study.learning_curve:
        return
    plan, fits = run.plan, run.fits
    curve, paired, scored = learning_curve(plan, fits), PairedComparison.of(plan), plan.rows.take(plan.scored)
    targets, records = plan.schema.targets(scored.outcome), []
    for size, steps, before in zip(SIZES, curve, [{}, *curve], strict=False):
        stacking = run.stacking.of_others({name: step.held_out for name, step in steps.items()})
        if STACK in (held_out := with_stack(stacking)):
            steps[STACK] = Step(steps[BASELINE].rows, np.nan, held_out[STACK])
        for record in standings(stacking, held_out):
            step = steps[record["model"]]
            loss = float(np.average(squared_errors(targets, step.held_out), weights=scored.weights))
            sizes = {"model": record["model"], "share": size / PARTS, "rows": round(step.rows)}
            losses = {"training_loss": step.training_loss, "held_out_loss": loss}
            record["linear"] = run.models[record["model"]].recipe.learner.linear
            records.append(sizes | losses | record | _growth(paired, record["model"], before, steps))
    notes = []
    if gaps := [name for name in fits if any(name not in steps for steps in curve)]:
        text = f"The learning curve leaves out the sample sizes at which {listed(gaps)} could not be fitted."
        notes.append(Note("learning_curve_gaps", text))
    yield Findings(tables={"learning_curve": records}, notes=tuple(notes))


def _growth(
    paired: PairedComparison, name: str, before: Mapping[str, Step], after: Mapping[str, Step]
) -> dict[str, float]:
    """How far a challenger's gain moved when the sample doubled, on the same held-out rows."""
    if name == BASELINE or not paired.able or not {name, BASELINE} <= before.keys() & after.keys():
        return dict.fromkeys(("growth", "growth_low", "growth_high"), np.nan)
    old, new = (
        paired.losses(at[BASELINE].held_out) - paired.losses(at[name].held_out) for at in (before, after)
    )
    growth = paired.gain_among(new - old, len(after) - 1)
    return {"growth": growth.gain, "growth_low": growth.low, "growth_high": growth.high}
