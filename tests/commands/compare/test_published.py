"""The figures of the studies that surveyml implements, from their public data."""

import numpy as np
import pandas as pd
import pytest

import surveyml
from tests.support import shared

NHIS = ["age", "sex", "wborace", "hispanic2", "region", "educ3", "incgrp4", "telstat", "wrkcata", "ratcat2"]


def compared(file, outcome, predictors=None, models="regression", **options):
    return surveyml.compare(shared(file), outcome, predictors, models=models, importance="none", **options)


def scores(results):
    return results.tables["scores"].set_index(["model", "part", "metric"]).value


def test_income_on_age_as_a_line_and_as_a_cubic():
    line, cubic = (
        scores(compared("papers/age_income.csv", "income", terms, split="part")).regression
        for terms in (["age"], ["age", "age^2", "age^3"])
    )
    assert [line.train.rmse, cubic.train.rmse, cubic.test.rmse] == pytest.approx(
        [388.08, 283.32, 304.49], abs=0.005
    )


def test_the_diabetes_lecture_confusion_matrix():
    results = compared("papers/diabetes_split.csv", "class", models="forest", split="part")
    counts = (
        results.tables["confusion"]
        .query("model == 'regression' and part == 'test'")
        .set_index(["actual", "predicted"])["count"]
    )
    assert results.summary["event"] == "Positive"
    assert [
        counts.Positive.Positive,
        counts.Negative.Positive,
        counts.Negative.Negative,
        counts.Positive.Negative,
    ] == [98, 5, 49, 4]
    test = scores(results).regression.test
    assert [test.precision, test.sensitivity, test.accuracy] == pytest.approx([0.95, 0.96, 0.94], abs=0.005)
    assert results.summary["verdict_rows"] == 156 - 101


def test_the_diabetes_forest_loses_its_shine_once_repeats_share_a_fold():
    grouped = compared("papers/diabetes.csv", "class", models="forest")
    assert "269 of 520 rows repeat" in grouped.tables["notes"].set_index("code").text.repeated_records
    assert 0.905 <= scores(grouped).forest.cv.accuracy < 0.945
    data = pd.read_csv(shared("papers/diabetes.csv")).assign(row=np.arange(520))
    row_wise = surveyml.compare(data, "class", models="forest", cluster="row", importance="none")
    assert scores(row_wise).forest.cv.accuracy == pytest.approx(0.98, abs=0.015)


@pytest.mark.parametrize(("exact_rows", "auc"), [(10_000, 0.825), (None, 0.836)], ids=["exact", "low rank"])
def test_the_nhis_svm_beats_the_logit(exact_rows, auc):
    """The first AUC is an exact SVM's on these rows, and the second the article's on all of its own."""
    results = compared("papers/nhis_response.csv", "newrespond20", NHIS, "svm_rbf", exact_rows=exact_rows)
    logit, svm = scores(results).regression.cv, scores(results).svm_rbf.cv
    assert [logit.accuracy, logit.auc] == pytest.approx([0.69, 0.735], abs=0.005)
    assert [svm.accuracy, svm.auc] == pytest.approx([0.78, auc], abs=0.01)
    assert results.summary["verdict"] == "ml_better"


def test_the_ess_income_slope_ignores_undeclared_missing_codes():
    results = compared("surveys/ESS10_NO_raw.csv", "stflife", "hinctnta")
    assert results.summary["rows"] == 1340
    assert results.tables["coefficients"].set_index("term").estimate.hinctnta == pytest.approx(
        0.103517, abs=5e-7
    )
    assert results.study.missing_codes["hinctnta"] == (77, 88)
