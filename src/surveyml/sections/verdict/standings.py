"""Scores, gains and the verdict of a comparison that was run again on other rows."""

from collections.abc import Mapping
from dataclasses import asdict

from surveyml.arrays import Floats
from surveyml.sample.sample import Records
from surveyml.sections.verdict.gains import gains_over_baseline
from surveyml.stats.metrics import r2
from surveyml.validation.crossfit import Plan
from surveyml.validation.gains import Judge, best_of, verdict_on


def standings(plan: Plan, held_out: Mapping[str, Floats]) -> Records:
    """A record for each model. Each repeats the `verdict` and its interval; `best` marks the winner."""
    judge, scored = Judge.of(plan), plan.rows.take(plan.scored)
    gains = gains_over_baseline(judge, held_out)
    best, gain = best_of(gains) if gains else (None, None)
    verdict = verdict_on(gain, plan.study.margin) if gain else None
    targets = plan.schema.targets(scored.outcome)
    return [
        {"model": name, "held_out_r2": r2(targets, predictions, scored.weights).value}
        | (asdict(gains[name]) if name in gains else dict.fromkeys(("gain", "low", "high")))
        | {"best": name == best, "verdict": verdict}
        | {"best_low": gain and gain.low, "best_high": gain and gain.high}
        for name, predictions in held_out.items()
    ]
