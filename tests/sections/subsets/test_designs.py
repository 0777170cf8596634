"""Under weights, strata and clusters, models are ranked by the design-based AIC."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

import surveyml
from surveyml.sections.subsets import searching
from tests.sections.subsets.brute import columns, survey

R = Path(__file__).parents[2] / "r"
TERMS = ["age", "trust", "female", "region", "income"]


@pytest.mark.parametrize("search", ["all", "bound"])
@pytest.mark.parametrize("answer", json.loads((R / "select_designs.json").read_text()))
def test_logistic_models_have_the_aic_of_rs_survey_package(answer, search):
    frame = pd.read_csv(R / "regression_sample.csv").dropna(subset=["voted", *TERMS])
    result = surveyml.select(frame, "voted", TERMS, search=search, checks="none", **answer["options"])
    listed, wanted = result.tables["subsets"], pd.Series(answer["aic"]).nsmallest(10)
    assert result.summary["exact"] and listed["bic"].isna().all()
    assert [" ".join(terms) for terms in listed["terms"]] == list(wanted.index)
    np.testing.assert_allclose(listed["aic"], wanted, atol=1e-4, rtol=0)


def clustered(logistic):
    random = np.random.default_rng(5)
    return survey(5, logistic=logistic, rows=240).assign(
        wt=random.gamma(3, size=240), school=np.arange(240) // 8
    )


def test_a_linear_model_is_charged_the_trace_of_its_clustered_covariance():
    frame = clustered(False)
    result = surveyml.select(
        frame, "y", ["a", "b", "c", "region"], weights="wt", cluster="school", checks="none"
    )
    weights = frame["wt"] / frame["wt"].mean()
    for row in result.tables["subsets"].head(4).itertuples():
        matrix = np.column_stack([np.ones(240), *(columns(frame, term) for term in row.terms)])
        options = {"groups": frame["school"], "use_correction": False}
        model = sm.WLS(frame["y"].to_numpy(), matrix, weights.to_numpy()).fit(
            cov_type="cluster", cov_kwds=options
        )
        plain, robust = model.normalized_cov_params * model.ssr / 240, model.cov_params() * 30 / 29
        trace = np.trace(np.linalg.solve(plain[1:, 1:], robust[1:, 1:]))
        assert row.aic == pytest.approx(240 * (np.log(2 * np.pi * model.ssr / 240) + 1) + 2 * trace, abs=1e-6)


def test_multiplying_the_weights_changes_nothing():
    frame = clustered(True)
    one, other = (
        surveyml.select(
            frame.assign(wt=frame["wt"] * factor), "y", ["a", "b", "c"], weights="wt", cluster="school"
        )
        for factor in (1, 1000)
    )
    assert one.summary["text"] == other.summary["text"]
    pd.testing.assert_frame_equal(one.tables["subsets"], other.tables["subsets"])


def test_a_ranking_that_is_not_proved_is_not_called_exact(monkeypatch):
    monkeypatch.setattr(searching, "DESIGN_WORK", 1.0)
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(200, 19))).add_prefix("x").assign(wt=random.gamma(3, size=200))
    result = surveyml.select(frame, "x0", weights="wt", search="bound", checks="none")
    assert not result.summary["exact"] and "not_exact" in set(result.tables["notes"]["code"])


@pytest.mark.parametrize("criterion", ["bic", "aicc"])
def test_criteria_that_count_rows_are_refused(criterion):
    with pytest.raises(surveyml.InputError, match="does not hold under weights"):
        surveyml.select(clustered(True), "y", ["a", "b"], weights="wt", criterion=criterion)
