"""The tables `blocks` and `block_coefficients`. Model k holds the first k blocks, on the same rows."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from surveyml.arrays import Floats
from surveyml.inference.wald import Test
from surveyml.language.terms import Term
from surveyml.sample.sample import Records
from surveyml.sections.coefficients.compute import coefficient_table, joint_test_columns, wald_tests
from surveyml.sections.comparison import Comparison
from surveyml.sections.result import Findings, marked
from surveyml.sections.verdict.gains import UNKNOWN_GAIN
from surveyml.validation.challengers import BASELINE
from surveyml.validation.crossfit import held_out_predictions
from surveyml.validation.gains import PairedComparison
from surveyml.validation.pooled_regression import PooledRegression


def findings(run: Comparison, _: Findings) -> Iterator[Findings]:
    if not (blocks := [block for block in run.sample.blocks if block]):
        return
    paired = PairedComparison.of(run.plan)
    table, coefficients, terms = Records(), Records(), list[Term]()
    earlier: PooledRegression | None = None
    earlier_held_out: Floats | None = run.plan.held_out_means()
    earlier_r2, measure = 0.0, run.plan.schema.family.r2
    for number, block in enumerate(blocks, 1):
        terms += block
        is_last = number == len(blocks)
        regression = run.regression if is_last else run.regression.refit(terms)
        held_out = run.fits[BASELINE].held_out if is_last else _held_out(run, terms)
        statistics, own = regression.statistics(), coefficient_table(regression)
        names = [term.name for term in block]
        row = {"block": number, "terms": names, "measure": measure, "r2": statistics[measure]}
        row["labels"] = list(dict.fromkeys(each["label"] for each in own if each["whole_term"] in names))
        row["r2_change"] = statistics[measure] - earlier_r2
        row |= _tests(regression, earlier, block) | _held_out_figures(paired, earlier_held_out, held_out)
        table.append(row)
        coefficients += marked(own, block=number)
        earlier, earlier_r2, earlier_held_out = regression, statistics[measure], held_out
    yield Findings(tables={"blocks": table, "block_coefficients": coefficients})


def _held_out(run: Comparison, terms: Sequence[Term]) -> Floats | None:
    plan = replace(run.plan, schema=replace(run.plan.schema, terms=tuple(terms)))
    return held_out_predictions(plan, run.recipes[:1]).get(BASELINE)


def _held_out_figures(
    paired: PairedComparison, before: Floats | None, after: Floats | None
) -> dict[str, float]:
    if before is None or after is None or not paired.able:
        return {"held_out_r2": np.nan, **asdict(UNKNOWN_GAIN)}
    return {"held_out_r2": paired.r2(after), **asdict(paired.gain(before, after))}


def _tests(
    regression: PooledRegression, earlier: PooledRegression | None, block: Sequence[Term]
) -> dict[str, Any]:
    """That the block adds nothing: by likelihood ratio where the whole model is so tested, else by Wald."""
    tests, fit = wald_tests(regression, block), regression.first
    without_slopes = fit.family.deviance_without_slopes(fit.likelihood, fit.intercept)
    if np.isinf(tests[""].df_residual) and without_slopes is not None and fit.separation is None:
        before = earlier.first.deviance if earlier else without_slopes
        tests[""] = Test.of(before - fit.deviance, tests[""].df)
    return joint_test_columns(tests)
