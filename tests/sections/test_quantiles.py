import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import linprog

from surveyml.render.blocks import Chart, Table
from surveyml.sample.prepare import prepare
from surveyml.sections.quantiles.compute import quantile_findings
from surveyml.sections.quantiles.report import quantile_sections
from surveyml.sections.result import gather
from surveyml.study import Study
from surveyml.validation.pooled_regression import regress_rows
from tests.support import training

R = Path(__file__).parents[1] / "r"
ANSWERS = json.loads((R / "quantiles.json").read_text())
DESIGN = {"weights": "weight", "strata": "stratum", "cluster": "psu"}
pytestmark = pytest.mark.filterwarnings("error")


def survey(**design):
    terms = ("age", "trust", "female", "region")
    study = Study(outcome="score", predictors=terms, reference={"region": "East"}, **design)
    return prepare(study, pd.read_csv(R / "regression_sample.csv"))


def table(schema, rows, *quantiles):
    return pd.DataFrame(quantile_findings(regress_rows(schema, rows), quantiles).tables["quantiles"])


def codes(data, outcome, *quantiles):
    findings = quantile_findings(regress_rows(data.schema, replace(data.rows, outcome=outcome)), quantiles)
    return {note.code for note in findings.notes}


@pytest.mark.parametrize("answer", ANSWERS, ids=lambda answer: str(answer["quantile"]))
def test_estimates_and_errors_match_quantreg(answer):
    sample = survey()
    found = table(sample.schema, sample.rows, answer["quantile"])
    for column in ("estimate", "se", "p"):
        np.testing.assert_allclose(found[column], answer[column], rtol=1e-6, atol=1e-9)


@pytest.mark.parametrize("answer", ANSWERS, ids=lambda answer: str(answer["quantile"]))
def test_a_design_matches_quantreg_and_survey(answer):
    sample = survey(**DESIGN)
    found = table(sample.schema, sample.rows, answer["quantile"])
    np.testing.assert_allclose(found["estimate"], answer["weighted"], rtol=1e-6)
    np.testing.assert_allclose(found["se"], answer["design_se"], rtol=1e-6)
    assert (found["df"] == 41 - 8 - 6).all()


@pytest.mark.parametrize("seed", range(8))
def test_the_loss_is_the_linear_programmes_with_heavy_tails_and_ties(seed):
    data, random = training(80, seed=seed, weighted=True), np.random.default_rng(seed)
    outcome, quantile = np.round(data.rows.outcome + random.standard_cauchy(80)), random.uniform(0.02, 0.98)
    values, weights = data.rows.values, data.rows.weights
    matrix = np.column_stack([np.ones(80), values[:, :4], values[:, 4:] == [1, 2, 3]])
    residuals = (
        outcome - matrix @ table(data.schema, replace(data.rows, outcome=outcome), quantile)["estimate"]
    )
    bounds = np.column_stack([(quantile - 1) * weights, quantile * weights])
    best = linprog(-outcome, A_eq=matrix.T, b_eq=np.zeros(8), bounds=bounds)
    assert weights @ (residuals * (quantile - (residuals < 0))) == pytest.approx(-best.fun, rel=1e-7)


def test_the_outcomes_units_and_sign_carry_through():
    sample = survey(**DESIGN)
    low = table(sample.schema, sample.rows, 0.1)
    high = table(sample.schema, replace(sample.rows, outcome=1e9 - 1e4 * sample.rows.outcome), 0.9)
    np.testing.assert_allclose(high["estimate"][1:], -1e4 * low["estimate"][1:], rtol=1e-6)
    np.testing.assert_allclose(high["se"], 1e4 * low["se"], rtol=1e-5)


def test_doubtful_fits_are_noted():
    data = training(300)
    assert not codes(data, data.rows.outcome, 0.25) - {"quantile_not_unique"}
    assert "quantile_thin" in codes(data, data.rows.outcome, 0.001)
    assert "quantile_ties" in codes(data, np.maximum(data.rows.outcome - 3, 0), 0.25)
    assert codes(data, 2 * data.rows.values[:, 0], 0.5) == {"quantile_failed"}


@pytest.mark.parametrize(("quantiles", "tables"), [((0.5,), 1), ((0.9, 0.1, 0.5, 0.25), 2)])
def test_the_report_shows_every_coefficient_and_plots_every_slope(quantiles, tables):
    sample = survey(**DESIGN)
    result = gather(sample, [quantile_findings(regress_rows(sample.schema, sample.rows), quantiles)], {})
    (section,) = quantile_sections(result)
    shown = [block for block in section.blocks if isinstance(block, Table)]
    (chart,) = [block for block in section.blocks if isinstance(block, Chart)]
    assert len(shown) == tables and "design-based" in shown[0].note
    assert shown[0].columns[1] == f"B at {min(quantiles)}"
    assert [len(shown[0].rows), shown[0].rows[-1].cells[0], len(chart.spec["concat"])] == [7, "Intercept", 6]
