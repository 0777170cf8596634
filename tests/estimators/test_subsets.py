"""The best-subset estimators behave as scikit-learn expects, and choose as brute force does."""

import numpy as np
import pytest
from sklearn.utils.estimator_checks import check_estimator

from surveyml import InputError
from surveyml.estimators import BestSubsetClassifier, BestSubsetRegressor
from tests.sections.subsets.brute import every_model, survey

NAMES = list("abcd")


@pytest.mark.parametrize("estimator", [BestSubsetClassifier, BestSubsetRegressor])
def test_scikit_learns_checks_pass(estimator):
    checks = check_estimator(estimator(n_jobs=1), on_fail=None, on_skip=None)
    assert {check["check_name"]: check["exception"] for check in checks if check["status"] == "failed"} == {}
    assert sum(check["status"] == "passed" for check in checks) > 40


@pytest.mark.parametrize("estimator", [BestSubsetClassifier, BestSubsetRegressor])
def test_the_subsets_and_coefficients_are_those_of_brute_force(estimator):
    frame = survey(0, logistic=estimator is BestSubsetClassifier)
    wanted = every_model(frame, NAMES[:3], keep=("d",)).nsmallest(3, "bic")
    fitted = estimator("bic", top=3, keep=["d"]).fit(frame[NAMES], frame["y"])
    assert [set(np.array(NAMES)[mask]) for mask in fitted.subsets_] == list(wanted["terms"])
    np.testing.assert_allclose(fitted.criteria_, wanted["bic"], atol=1e-5)
    predicted = (
        fitted.predict_proba(frame[NAMES])[:, 1]
        if estimator is BestSubsetClassifier
        else fitted.predict(frame[NAMES])
    )
    np.testing.assert_allclose(predicted, wanted["model"].iloc[0].fittedvalues, atol=1e-7)


def test_keeping_an_unknown_column_gets_a_message():
    frame = survey(0)
    with pytest.raises(InputError, match="'e' is neither"):
        BestSubsetClassifier(keep="e").fit(frame[NAMES], frame["y"])
