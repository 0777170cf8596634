"""Scores, gains and the verdict of a comparison that was run again on other rows."""

from collections.abc import Mapping
from dataclasses import asdict

from surveyml.arrays import Floats
from surveyml.sample.sample import Records
from surveyml.sections.verdict.gains import judged
from surveyml.stats.metrics import r2
from surveyml.validation.challengers import BASELINE
from surveyml.validation.stack import STACK, Stacking


def with_stack(stacking: Stacking) -> dict[str, Floats]:
    """Each model's held-out predictions, and the stack's where there is something to blend."""
    held_out = {name: stacking.held_out[name] for name in stacking.models}
    if BASELINE in held_out and len(held_out) > 1:
        held_out[STACK] = stacking.blended(stacking.models)
    return held_out


def standings(stacking: Stacking, held_out: Mapping[str, Floats]) -> Records:
    """A record for each model. Each repeats the `verdict` and its interval; `best` marks the stack."""
    plan = stacking.plan
    scored, (gains, verdict) = plan.rows.take(plan.scored), judged(stacking, held_out)
    targets = plan.schema.targets(scored.outcome)
    return [
        {"model": name, "held_out_r2": r2(targets, predictions, scored.weights).value}
        | (asdict(gains[name]) if name in gains else dict.fromkeys(("gain", "low", "high")))
        | {"best": name == STACK and bool(gains), "verdict": verdict and verdict.reading}
        | {"best_low": verdict and verdict.gain.low, "best_high": verdict and verdict.gain.high}
        for name, predictions in held_out.items()
    ]
