"""Each model's gain over the regression, the stack's weights, and the verdict with its cause."""

from collections.abc import Iterator
from dataclasses import asdict

import numpy as np

from surveyml.models import regression_plus
from surveyml.sections.comparison import Comparison
from surveyml.sections.result import Findings
from surveyml.sections.verdict.gains import (
    UNKNOWN_GAIN,
    few_groups_notes,
    judged,
    seen_rows_notes,
)
from surveyml.validation.challengers import BASELINE
from surveyml.validation.gains import PairedComparison
from surveyml.validation.stack import STACK
from surveyml.validation.verdict import Verdict, gain_steps

_UNDECIDED = {"verdict": "inconclusive", **dict.fromkeys(("cause", "best", "gain", "low", "high"))}


def findings(run: Comparison, _: Findings) -> Iterator[Findings]:
    paired = PairedComparison.of(run.plan)
    gains, verdict = judged(run.stacking, {name: fit.held_out for name, fit in run.models.items()})
    table = [
        {"model": name, **asdict(gains.get(name, UNKNOWN_GAIN)), "reason": run.failures.get(name)}
        for name in [*run.models, *run.failures]
        if name != BASELINE
    ]
    summary = _UNDECIDED | {"verdict_rows": len(paired.rows)}
    yield Findings(summary, {"gains": table}, seen_rows_notes(paired))
    if run.stack:
        weights = [{"model": name, "weight": run.stack.final.fit.setting[name]} for name in run.fits]
        yield Findings(tables={"stack_weights": weights})
    if verdict:
        yield Findings(
            {"best": max((name for name in gains if name != STACK), key=lambda name: gains[name].gain)}
        )
        yield _findings(run, verdict)
    if paired.able:
        yield Findings(notes=few_groups_notes(len(np.unique(paired.rows.groups)), "The verdict's interval"))


def _findings(run: Comparison, verdict: Verdict) -> Findings:
    extended = [name for name in run.fits if name == regression_plus.NAME]
    linear = [name for name, fit in run.fits.items() if name == BASELINE or fit.recipe.learner.linear]
    steps = gain_steps(run.stacking, linear, extended)
    cause: str | None = None if verdict.predicts else "nothing_predicts"
    if verdict.reading == "ml_better":
        named = any(
            regression_plus.found_terms(run.plan.schema, run.fits[n].final.fit.setting) for n in extended
        )
        cause = max(
            (step for step in steps if named or step != "missing_terms"), key=lambda step: steps[step]
        )
    growth = verdict.growth_to_settle() if verdict.reading == "inconclusive" else None
    summary = asdict(verdict.gain) | {
        "verdict": verdict.reading,
        "cause": cause,
        "bound": verdict.bound,
        "over_mean": asdict(verdict.over_mean),
        "rows_needed": growth and round(growth * len(run.plan.rows)),
    }
    return Findings(summary, {"gain_steps": [{"cause": step, "gain": gain} for step, gain in steps.items()]})
