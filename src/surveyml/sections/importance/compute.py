"""The table `importance`: what each variable is worth to each model."""

from collections.abc import Iterator, Mapping

import numpy as np

from surveyml.errors import Note, listed
from surveyml.sample.sample import Records
from surveyml.sections.comparison import Comparison
from surveyml.sections.importance.budget import method_for
from surveyml.sections.importance.drop_one import Changes, Method, Panel, changes_of
from surveyml.sections.result import Findings
from surveyml.sections.verdict.gains import UNKNOWN_GAIN
from surveyml.validation.challengers import BASELINE
from surveyml.validation.crossfit import CrossFit, Plan

_ROUNDING = 1e-12
_SLIGHT = 0.25


def importance_findings(plan: Plan, fits: Mapping[str, CrossFit], methods: Mapping[str, Method]) -> Findings:
    """For the models in `methods`, the regression first."""
    panel = Panel.of(plan)
    if not panel.paired.able:
        text = "Importance was not measured: too few test rows are independent of the training rows."
        return Findings(notes=(Note("no_importance", text),))
    measured = {name: changes_of(panel, fits[name], method) for name, method in methods.items()}
    records, notes = [], []
    for name, changes in measured.items():
        noise = panel.noise(fits[name])
        own = _records(panel, changes, noise)
        if not fits[name].recipe.learner.linear:
            _mark_flexible_only(panel, own, changes, measured[BASELINE], noise)
        records += [{"model": name, **record, "method": methods[name]} for record in own]
        notes += _failures(name, own)
    return Findings({"importance_rows": len(panel.paired.rows)}, {"importance": records}, tuple(notes))


def _records(panel: Panel, changes: Changes, noise: tuple[float, float]) -> Records:
    paired = panel.paired
    unit = float(np.average(paired.mean_losses.mean(axis=1), weights=paired.rows.weights))
    gains = [UNKNOWN_GAIN if isinstance(change, str) else paired.gain_in(change, noise) for change in changes]
    total = float(np.nansum([abs(gain.gain) for gain in gains]))
    return [
        {
            "variable": predictor.name,
            "loss_change": gain.gain * unit,
            "low": gain.low * unit,
            "high": gain.high * unit,
            "rvi": abs(gain.gain) / total if total > _ROUNDING else np.nan,
            "r2_change": gain.gain,
            "r2_low": gain.low,
            "r2_high": gain.high,
            "useful": gain.is_clear,
            "flexible_only": False,
            "reason": change if isinstance(change, str) else None,
        }
        for predictor, gain, change in zip(panel.plan.schema.predictors, gains, changes, strict=True)
    ]


def _mark_flexible_only(
    panel: Panel, records: Records, changes: Changes, of_regression: Changes, noise: tuple[float, float]
) -> None:
    """Useful here and not to the regression, by a clear and large difference: a near miss does not count."""
    for record, own, base in zip(records, changes, of_regression, strict=True):
        if record["useful"] and not isinstance(own, str) and not isinstance(base, str):
            plain, beyond = panel.paired.gain_in(base, noise), panel.paired.gain_in(own - base, noise)
            is_slight = not plain.is_clear and plain.gain < _SLIGHT * record["r2_change"]
            record["flexible_only"] = is_slight and beyond.is_clear


def _failures(model: str, records: Records) -> list[Note]:
    if not (failed := [record for record in records if record["reason"]]):
        return []
    text = (
        f"The importance of {listed([record['variable'] for record in failed])} to {model} is unknown, and "
        f"left out of its RVI: {failed[0]['reason'].rstrip('.')}."
    )
    return [Note("importance_failed", text, caution=True)]


def findings(run: Comparison, found: Findings) -> Iterator[Findings]:
    if explained := run.explained(found.summary):
        methods = {name: method_for(run.plan, run.models, name) for name in explained}
        yield importance_findings(run.plan, run.models, methods)
