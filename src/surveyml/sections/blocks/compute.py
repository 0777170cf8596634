"""The tables `blocks` and `block_coefficients`. Model k holds the first k blocks, on the same rows."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from surveyml.arrays import Floats
from surveyml.inference.wald import Test
from surveyml.language.terms import Term
from surveyml.sample.sample import Records
from surveyml.sections.coefficients.compute import as_row, coefficient_table
from surveyml.sections.comparison import Comparison
from surveyml.sections.result import Findings, marked
from surveyml.sections.verdict.gains import UNKNOWN_GAIN
from surveyml.validation.challengers import BASELINE
from surveyml.validation.crossfit import held_out_predictions
from surveyml.validation.gains import PairedComparison
from surveyml.validation.pooled_regression import PooledRegression

_MEASURES = ("r2", "mcfadden_r2", "deviance_r2")
"""A model's R² is the first of these that it has."""


def findings(run: Comparison, _: Findings) -> Iterator[Findings]:
    if not (blocks := [block for block in run.sample.blocks if block]):
        return
    paired = PairedComparison.of(run.plan)
    table, coefficients, terms = Records(), Records(), list[Term]()
    earlier: PooledRegression | None = None
    earlier_held_out: Floats | None = run.plan.held_out_means()
    earlier_r2 = 0.0
    for number, block in enumerate(blocks, 1):
        terms += block
        is_last = number == len(blocks)
        regression = run.regression if is_last else run.regression.refit(terms)
        held_out = run.fits[BASELINE].held_out if is_last else _held_out(run, terms)
        statistics, own = regression.statistics(), coefficient_table(regression)
        measure = next(name for name in _MEASURES if name in statistics)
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
    test, fit = regression.test(block), regression.first
    without_slopes = fit.family.deviance_without_slopes(fit.likelihood, fit.intercept)
    if np.isinf(test.df_residual) and without_slopes is not None and fit.separation is None:
        test = Test.of((earlier.first.deviance if earlier else without_slopes) - fit.deviance, test.df)
    found = as_row(test)
    if "robust_" in regression.working:
        robust = as_row(regression.test(block, "robust_"))
        found |= {f"robust_{name}": robust[name] for name in ("statistic", "df_residual", "p")}
    return found
