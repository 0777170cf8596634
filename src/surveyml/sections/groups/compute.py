"""The tables of `--by`. The held-out figures are of the models that were fitted to everyone."""

from collections.abc import Iterator
from dataclasses import asdict

import numpy as np

from surveyml.arrays import Flags, Floats
from surveyml.sample.sample import Records, Rows, Schema
from surveyml.sections.comparison import Comparison
from surveyml.sections.groups.regressions import MIN_GROUP_ROWS, group_regressions
from surveyml.sections.performance.scoring import Scored
from surveyml.sections.result import Findings, marked
from surveyml.sections.verdict.gains import gains_over_baseline
from surveyml.stats.intervals import ratio
from surveyml.validation.challengers import BASELINE
from surveyml.validation.gains import PairedComparison
from surveyml.validation.stack import STACK


def findings(run: Comparison, _: Findings) -> Iterator[Findings]:
    if run.sample.by is None:
        return
    plan, (by, codes) = run.plan, run.sample.by
    groups = {level: codes == index for index, level in enumerate(by.levels)}
    yield Findings({"by": by.name, "by_label": by.title, "by_missing": int((codes < 0).sum())})
    yield group_regressions(
        run.regression, by.name, {name: rows[~plan.final.test] for name, rows in groups.items()}
    )
    paired = PairedComparison.of(plan)
    for group, rows in groups.items():
        if (own := rows[plan.scored]).sum() >= MIN_GROUP_ROWS:
            tables = {"scores_by": _scores(run, own), "gains_by": _gains(run, paired.within(own))}
            yield Findings(tables=tables).marked(group=group)


def _scores(run: Comparison, own: Flags) -> Records:
    schema, rows, table = run.plan.schema, run.plan.rows.take(run.plan.scored[own]), Records()
    for name in (name for name in (BASELINE, STACK) if name in run.models):
        predictions, thresholds = run.models[name].held_out[own], run.models[name].thresholds[own]
        scores = Scored(schema, rows, predictions, thresholds).scores()
        table += marked([*scores, _bias(schema, rows, predictions)], model=name)
    return table


def _bias(schema: Schema, rows: Rows, predictions: Floats) -> dict[str, str | float]:
    """Calibration in the large: predicted less observed. Of several classes, that of the furthest out."""
    errors = predictions - np.mean([schema.targets(outcome) for outcome in rows.outcomes], axis=0)
    bias = max((ratio(column, 1.0, rows.weights) for column in errors.T), key=lambda each: abs(each.value))
    low, high = bias.interval(rows.grouping)
    return {"metric": "bias", "value": bias.value, "low": low, "high": high}


def _gains(run: Comparison, paired: PairedComparison) -> Records:
    gains = gains_over_baseline(paired, {name: fit.held_out for name, fit in run.models.items()})
    return [{"model": name, **asdict(gain)} for name, gain in gains.items()]
